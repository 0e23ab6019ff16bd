//! The time limit of a check.

use std::time::Duration;

use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::error::{Error, Result};

/// Time for a check that has missed its limit to end the processes that it started.
const GRACE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub struct Limit(pub Duration);

impl Limit {
    /// Runs a check on a thread of its own, since one that reads a file can hang without yielding.
    pub async fn run<T: Send + 'static>(
        self,
        check: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let thread = spawn_blocking(move || Handle::current().block_on(timeout(self.0, check)));
        match timeout(self.0.saturating_add(GRACE), thread).await {
            Ok(Ok(Ok(found))) => found,
            Ok(Err(error)) => Err(Error::failure(error)),
            Ok(Ok(Err(_))) | Err(_) => Err(Error::failure(format!("no answer in {:?}", self.0))
                .hint("check that it runs and can be reached, or allow a longer --timeout")),
        }
    }
}
