//! Finds the files of a case folder, and reads none of them.

use std::{fs, path::Path};

use super::{
    CaseError, CaseFile,
    file::Content,
    limits::{MAX_CASE_BYTES, MAX_FILE_BYTES, MAX_FILES, too_large, too_many_files},
};

/// Only these are part of a case, so whatever else lies in the folder is never uploaded.
const ENTRIES: [&str; 11] = [
    "case.toml",
    "alerts.json",
    "commands.jsonl",
    "commands",
    "logs",
    "metrics.csv",
    "baseline.csv",
    "topology.csv",
    "record",
    "phenopacket.json",
    "references",
];

/// Deeper than any export of logs, and it ends a loop of links.
const MAX_DEPTH: usize = 8;

pub(super) fn list(folder: &Path) -> Result<Vec<CaseFile>, CaseError> {
    let case = || folder.display().to_string();
    let mut files = Vec::new();
    let (mut bytes, mut entries) = (0, 0);
    let mut pending = vec![(folder.to_owned(), String::new())];
    while let Some((directory, prefix)) = pending.pop() {
        let unreadable = |error| CaseError::io(directory.display().to_string(), &error);
        for entry in fs::read_dir(&directory).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let (name, location) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            let origin = || location.display().to_string();
            if name.starts_with('.') {
                continue;
            }
            if prefix.is_empty() && !ENTRIES.contains(&name.trim_end_matches(".gz")) {
                tracing::info!("{:?} is no part of a case, and is not read", origin());
                continue;
            }
            entries += 1;
            let path = format!("{prefix}{name}");
            let metadata = fs::metadata(&location).map_err(|e| CaseError::io(origin(), &e))?;
            if metadata.is_dir() && path.matches('/').count() < MAX_DEPTH {
                pending.push((location, path + "/"));
            } else if !metadata.is_file() {
                return Err(CaseError::new(origin(), "is not a plain file, or lies too deep")
                    .hint("save its content to a file"));
            } else if metadata.len() > MAX_FILE_BYTES && !path.starts_with("logs/") {
                return Err(too_large(origin(), MAX_FILE_BYTES));
            } else {
                bytes += metadata.len();
                files.push(CaseFile { path, content: Content::Disk(location) });
            }
            if bytes > MAX_CASE_BYTES {
                return Err(too_large(case(), MAX_CASE_BYTES));
            }
            if entries > MAX_FILES {
                return Err(too_many_files(case()));
            }
        }
    }
    Ok(files)
}
