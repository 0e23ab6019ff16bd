//! How bytes get from one node to another. TLS and simulated faults are wrappers around this.

mod pipes;
mod tcp;

use std::io;

use async_trait::async_trait;
use tokio::io::{AsyncRead, AsyncWrite};

pub use pipes::Pipes;
pub use tcp::Tcp;

/// A two-way stream of bytes.
pub trait Io: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

/// One end of a connection.
pub type Connection = Box<dyn Io>;

/// A network. An address is `HOST:PORT`.
#[async_trait]
pub trait Transport: Send + Sync {
    /// Opens a connection.
    async fn connect(&self, address: &str) -> io::Result<Connection>;

    /// Listens on an address. Port 0 picks a free port.
    async fn listen(&self, address: &str) -> io::Result<Box<dyn Listener>>;
}

/// An open port. Dropping it closes the port.
#[async_trait]
pub trait Listener: Send {
    /// The address that was bound.
    fn address(&self) -> String;

    /// Waits for the next connection. After an error it is called again.
    async fn accept(&mut self) -> io::Result<Connection>;
}
