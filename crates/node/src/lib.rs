//! The coordinator, the worker and the store.

mod coordinator;
mod error;
mod host;
mod ids;
mod life;
mod local;
mod observer;
mod port;
mod scheduler;
#[cfg(feature = "security")]
pub mod security;
#[cfg(feature = "sql")]
pub mod sql;
pub mod store;
mod sync;
#[cfg(feature = "telemetry")]
pub mod telemetry;
mod worker;

pub use coordinator::{Coordinator, CoordinatorConfig, task_spec};
pub use error::StartError;
pub use host::{Audience, Clock, Guard, Host, Ids};
pub use ids::{Epoch, TaskId};
pub use local::{LocalCluster, SubmitError};
pub use observer::{Event, Observer};
pub use worker::{Worker, WorkerConfig};

/// Plans, briefs and journal entries are carried and stored as JSON.
fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("no map in these types has a key that JSON cannot hold")
}
