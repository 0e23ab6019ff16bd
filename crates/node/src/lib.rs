//! The coordinator, the worker and the store.

mod host;
mod ids;
mod observer;
pub mod store;

pub use host::{Audience, Clock, Guard, Host, Ids};
pub use ids::{Epoch, TaskId};
pub use observer::{Event, Observer};
