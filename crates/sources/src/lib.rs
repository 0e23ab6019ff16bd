//! Cases, and the tools that read them.

mod case;
mod mask;
mod metrics;
mod prometheus;
mod references;
mod sheet;
mod text;
mod time;
mod tool;
mod toolbox;
mod topology;

pub use case::{
    Case, CaseError, CaseFile, MAX_CASE_BYTES, MAX_FILE_BYTES, MAX_FILES, MAX_PACKED_BYTES,
    Manifest,
};
pub use mask::{MASK, mask};
pub use metrics::{Measure, Shift, Trend};
pub use prometheus::{Prometheus, PrometheusError, PrometheusSettings};
pub use references::References;
pub use text::printable;
pub use time::parse_time;
pub use tool::{Output, Status, Tool, blocking};
pub use toolbox::{MAX_OUTPUT_BYTES, Toolbox};
pub use topology::Dependency;
