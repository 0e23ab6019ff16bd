//! What is compared.

pub mod automerge;
pub mod crdts;
mod document;
pub mod inquest;
pub mod loro;
pub mod yrs;

use anyhow::Result;

use crate::work::{Edit, Totals};

/// One replica.
pub trait Side: Sized {
    /// All the replicas, level with each other, before the first step.
    fn replicas() -> Result<Vec<Self>>;

    /// Applies some edits as one change, and encodes it.
    fn make(&mut self, step: usize, edits: &[Edit]) -> Result<Vec<u8>>;

    /// Decodes and applies the changes of other replicas.
    fn receive(&mut self, changes: &[Vec<u8>]) -> Result<()>;

    /// What the first replica must still tell the others when a step ends.
    fn close(&mut self) -> Option<Vec<u8>> {
        None
    }

    /// Reads every hypothesis.
    fn read(&self) -> Result<Vec<Totals>>;
}
