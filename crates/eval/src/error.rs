//! Why a benchmark could not be imported or scored.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// Why a benchmark could not be imported or scored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EvalError {
    /// An input is missing or cannot be opened.
    #[error("cannot read {}: {error}", path.display())]
    Read {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// An input is not in the form that the benchmark publishes.
    #[error("{}: {problem}", path.display())]
    Malformed {
        /// The file.
        path: PathBuf,
        /// What is wrong, and on which line where that is known.
        problem: String,
    },
    /// There is nothing to import or to score.
    #[error("no cases under {}", path.display())]
    NoCases {
        /// Where cases were looked for.
        path: PathBuf,
        /// What would have counted as one.
        expected: &'static str,
    },
    /// The output cannot be written.
    #[error("cannot write {}: {error}", path.display())]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
}

impl EvalError {
    /// Whether the input is at fault, and not the machine.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Write { .. })
    }

    /// What to try next.
    pub fn hint(&self) -> &'static str {
        match self {
            Self::Read { .. } => "check the path and its permissions",
            Self::Malformed { .. } => "correct the file, or unpack the benchmark again",
            Self::NoCases { expected, .. } => expected,
            Self::Write { .. } => "choose a folder that you can write to, on a disk with room",
        }
    }

    pub(crate) fn read(path: &Path, error: io::Error) -> Self {
        Self::Read { path: path.to_owned(), error }
    }

    pub(crate) fn malformed(path: &Path, problem: impl Display) -> Self {
        Self::Malformed { path: path.to_owned(), problem: problem.to_string() }
    }

    pub(crate) fn write(path: &Path, error: impl Into<io::Error>) -> Self {
        Self::Write { path: path.to_owned(), error: error.into() }
    }
}
