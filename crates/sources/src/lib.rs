//! Cases, and the tools that read them.

mod tool;

pub use tool::{Output, Status, Tool};
