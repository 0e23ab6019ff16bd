//! What a node tells its operator: logs, metrics, probes and traces.

mod logs;
mod metrics;
mod monitor;
mod traces;

pub use logs::{LogFormat, Telemetry, TelemetryError};
pub use monitor::Monitor;
