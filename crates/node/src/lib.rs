//! The coordinator, the worker and the store.

mod host;
mod ids;
mod observer;
#[cfg(feature = "security")]
pub mod security;
#[cfg(feature = "sql")]
pub mod sql;
pub mod store;
#[cfg(feature = "telemetry")]
pub mod telemetry;

pub use host::{Audience, Clock, Guard, Host, Ids};
pub use ids::{Epoch, TaskId};
pub use observer::{Event, Observer};
