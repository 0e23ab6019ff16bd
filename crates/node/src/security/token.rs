//! A shared secret that a caller sends as `authorization: Bearer TOKEN`.

use std::path::Path;
use std::{fmt, fs};

use super::SecurityError;

/// Nothing slows a caller that guesses, so a token must be too long to guess.
const MIN_LENGTH: usize = 16;

#[derive(Clone)]
pub(super) struct Token {
    text: String,
    digest: blake3::Hash,
}

impl Token {
    pub(super) fn read(path: &Path) -> Result<Self, SecurityError> {
        let text = fs::read_to_string(path).map_err(|e| SecurityError::Read(path.into(), e))?;
        let text = text.trim();
        if text.len() < MIN_LENGTH || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            let rule =
                format!("must hold one token: {MIN_LENGTH} or more visible ASCII characters");
            return Err(SecurityError::Malformed(path.into(), rule));
        }
        Ok(Self { text: text.to_owned(), digest: blake3::hash(text.as_bytes()) })
    }

    /// Digests compare in constant time, so the answer's timing says nothing of the token.
    pub(super) fn matches(&self, offered: &[u8]) -> bool {
        self.digest == blake3::hash(offered)
    }

    pub(super) fn reveal(&self) -> &str {
        &self.text
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}
