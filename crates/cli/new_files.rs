//! Files that a command makes for the user to keep.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// Writes all of the files, or none if one of them is there already.
pub fn write(files: &[(PathBuf, &str)]) -> Result<()> {
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        let error = Error::input(format!("{} exists", path.display()));
        return Err(error.hint("name another folder: nothing is overwritten"));
    }
    files.iter().try_for_each(|(path, text)| {
        path.parent().map_or(Ok(()), folder)?;
        let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|e| Error::failure(e).context(format!("cannot write {}", path.display())))
    })
}

/// Makes a folder, unless it is there.
pub fn folder(path: &Path) -> Result<()> {
    let refuse = |e: io::Error| Error::input(e).context(format!("cannot make {}", path.display()));
    fs::create_dir_all(path).map_err(refuse)
}
