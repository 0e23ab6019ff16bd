//! The client of a cluster's public API, and the transport that clients and nodes are handed.
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! use inquest_client::{Client, Dialer, Tcp, v1::TaskSpec};
//!
//! # async fn example() -> Result<(), inquest_client::ClientError> {
//! let client = Client::new(&["127.0.0.1:7700"], &Dialer::new(Arc::new(Tcp)))?;
//! let spec = TaskSpec { symptom: "Checkout returns 503".into(), ..TaskSpec::default() };
//! let task = client.submit_pasted(spec, "$ kubectl get pods\n...").await?;
//!
//! let verdict = client.wait(&task.id).await?.verdict.unwrap_or_default();
//! for candidate in verdict.candidates {
//!     println!("{:.2} {} {}", candidate.confidence, candidate.object, candidate.cause);
//! }
//! # Ok(())
//! # }
//! ```

mod client;
mod dialer;
mod error;
mod transport;
mod watch;

pub use client::{Client, root_cause};
pub use dialer::{Channel, Dialer, KEEPALIVE_INTERVAL, KEEPALIVE_TIMEOUT};
pub use error::ClientError;
pub use inquest_proto::{Record, v1};
pub use tonic::Code;
pub use transport::{Connection, Io, Listener, Pipes, Tcp, Transport};
pub use watch::Watch;
