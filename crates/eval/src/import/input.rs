//! Reads a benchmark's files, with errors that name them.

use std::fs::{self, File};
use std::path::Path;

use csv::StringRecord;
use serde::de::DeserializeOwned;

use crate::EvalError;

pub(super) fn json<T: DeserializeOwned>(path: &Path) -> Result<T, EvalError> {
    let bytes = fs::read(path).map_err(|error| EvalError::read(path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| EvalError::malformed(path, error))
}

/// A file that some cases do not have.
pub(super) fn json_or_default<T: DeserializeOwned + Default>(path: &Path) -> Result<T, EvalError> {
    if path.exists() { json(path) } else { Ok(T::default()) }
}

/// Every row of a CSV file, its header included.
pub(super) fn rows(path: &Path) -> Result<Vec<StringRecord>, EvalError> {
    let file = File::open(path).map_err(|error| EvalError::read(path, error))?;
    let rows = csv::ReaderBuilder::new().has_headers(false).from_reader(file).into_records();
    rows.collect::<Result<_, _>>().map_err(|error| EvalError::malformed(path, error))
}
