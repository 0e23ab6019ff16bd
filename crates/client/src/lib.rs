//! The client of a cluster's public API, and the transport that clients and nodes are handed.

mod dialer;
mod error;
mod transport;

pub use dialer::{Channel, Dialer, KEEPALIVE_INTERVAL, KEEPALIVE_TIMEOUT};
pub use error::ClientError;
pub use transport::{Connection, Io, Listener, Pipes, Tcp, Transport};
