//! What a database's errors mean to a coordinator.

use std::io;

use crate::store::StoreError;

/// Why a store was not opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// A later release wrote it.
    #[error("it has format {found}, from a newer version of Inquest; this one reads up to {known}")]
    Newer {
        /// The store's format.
        found: i64,
        /// The latest format that this release knows.
        known: i64,
    },
    /// Another process has the SQLite file.
    #[error("another coordinator holds it")]
    Held,
    /// The file belongs to some other program.
    #[error("it is not a store of Inquest's")]
    Foreign,
    /// The file or its folder cannot be used.
    #[error(transparent)]
    File(#[from] io::Error),
    /// The database cannot be reached, or refused.
    #[error(transparent)]
    Database(Box<dyn std::error::Error + Send + Sync>),
}

impl From<sqlx::Error> for OpenError {
    fn from(error: sqlx::Error) -> Self {
        const SQLITE_NOTADB: &str = "26";
        match code(&error).as_deref() {
            Some(SQLITE_NOTADB) => Self::Foreign,
            _ => Self::Database(error.into()),
        }
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        const SQLITE_FULL: &str = "13";
        /// The log's index could not grow, which is the other way that a full disk shows.
        const SQLITE_IOERR_SHMSIZE: &str = "4874";
        const POSTGRES_DISK_FULL: &str = "53100";
        match code(&error).as_deref() {
            Some(SQLITE_FULL | SQLITE_IOERR_SHMSIZE | POSTGRES_DISK_FULL) => Self::Full,
            _ => Self::Unavailable(error.to_string()),
        }
    }
}

fn code(error: &sqlx::Error) -> Option<String> {
    Some(error.as_database_error()?.code()?.into_owned())
}
