//! The forms of a report. Each escapes all that it is given: no text is trusted.

mod diagram;
mod markdown;
mod message;
mod text;
mod tree;

pub use text::Layout;
