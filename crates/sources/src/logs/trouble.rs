//! Whether a line tells of trouble. In a log whose lines all differ, this is asked of every one.

use std::{iter, sync::LazyLock};

use aho_corasick::{AhoCorasick, Input, MatchKind};
use memchr::memmem::Finder;

/// What programs write when something has gone wrong, whatever level they give it.
const TROUBLE: &str = "error,errors:,exception,fail,failed,failure,failing,fatal,panic,traceback,\
    refused,denied,forbidden,unauthorized,timed out,i/o timeout,timeout exceeded,deadline exceeded,\
    unable to,cannot,can't,could not,couldn't,unavailable,unreachable,killed,out of memory,\
    no space left,too many,no such,not found,invalid,caused by,reset by peer,broken pipe,\
    already in use,read-only,not permitted,has expired,no route to host,segmentation fault,\
    deadlock,does not exist,connection slots,econnrefused,enotfound,etimedout,eaddrinuse,eacces";

/// For a line in lower case: a search that ignores case cannot use SIMD, and takes twice as long.
static TROUBLE_WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostLongest);
    builder.build(TROUBLE.split(',')).expect("a few words always fit")
});

static HTTP: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(" HTTP/"));

pub(super) fn tells_of_trouble(line: &[u8]) -> bool {
    let goes_on = |b: &u8| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-');
    let denials =
        [&b"=0"[..], b": 0", b"=nil", b"=<nil>", b"=null", b"=false", b"\":null", b"\":0"];
    let lower = line.to_ascii_lowercase();
    let from = |start: usize| TROUBLE_WORDS.find(Input::new(&lower).range(start..));
    let is_told = iter::successors(from(0), |word| from(word.start() + 1)).any(|word| {
        let (upto, after) = line.split_at(word.end());
        // As in `--log-level=misc:error`.
        let is_setting = upto.ends_with(b":error");
        !is_setting
            && !after.first().is_some_and(goes_on)
            && !denials.iter().any(|denial| after.starts_with(denial))
    });
    is_told || has_server_error(line)
}

/// An access log's `"GET / HTTP/1.1" 503 `.
fn has_server_error(line: &[u8]) -> bool {
    let status = HTTP.find(line).and_then(|at| line.get(at + 9..at + 15));
    status.is_some_and(|status| status.starts_with(b"\" 5") && status.ends_with(b" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_word_in_any_case_tells_of_trouble_unless_it_is_denied() {
        for line in
            ["Upload FAILED", "failover: Timed Out", "errors: 3", "\"GET / HTTP/1.1\" 503 9"]
        {
            assert!(tells_of_trouble(line.as_bytes()), "{line}");
        }
        for line in ["failover done", "errors=0 failed=0", "error=nil", "--log=misc:error", ""] {
            assert!(!tells_of_trouble(line.as_bytes()), "{line}");
        }
    }
}
