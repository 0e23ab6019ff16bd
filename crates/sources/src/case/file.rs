//! One file of a case.

use std::{
    fs::File,
    io::{Cursor, Read},
    path::PathBuf,
};

use bytes::Bytes;
use encoding_rs_io::DecodeReaderBytes;
use flate2::read::MultiGzDecoder;

use super::{
    CaseError,
    limits::{MAX_FILE_BYTES, too_large},
};

/// A file of a case, on disk or in memory. One whose name ends in `.gz` is unzipped as it is read.
#[derive(Clone, Debug)]
pub struct CaseFile {
    pub(super) path: String,
    pub(super) content: Content,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    Disk(PathBuf),
    Memory(Bytes),
}

impl CaseFile {
    /// The path inside the case, with `/` between its parts and without `.gz`.
    pub fn path(&self) -> &str {
        self.path.strip_suffix(".gz").unwrap_or(&self.path)
    }

    /// The name under which the user knows the file, for errors.
    pub fn origin(&self) -> String {
        match &self.content {
            Content::Disk(path) => path.display().to_string(),
            Content::Memory(_) => self.path.clone(),
        }
    }

    /// Streams the file's text.
    pub fn reader(&self) -> Result<impl Read + Send + use<>, CaseError> {
        let mut bytes: Box<dyn Read + Send> = match &self.content {
            Content::Disk(path) => {
                Box::new(File::open(path).map_err(|error| CaseError::io(self.origin(), &error))?)
            }
            Content::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
        };
        if self.path.ends_with(".gz") {
            bytes = Box::new(MultiGzDecoder::new(bytes));
        }
        Ok(DecodeReaderBytes::new(bytes))
    }

    /// The file's whole text.
    pub fn text(&self) -> Result<String, CaseError> {
        self.text_within(MAX_FILE_BYTES)
    }

    pub(super) fn text_within(&self, limit: u64) -> Result<String, CaseError> {
        let mut bytes = Vec::new();
        let read = self.reader()?.take(limit + 1).read_to_end(&mut bytes);
        if read.map_err(|error| CaseError::io(self.origin(), &error))? as u64 > limit {
            return Err(too_large(self.origin(), limit));
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
