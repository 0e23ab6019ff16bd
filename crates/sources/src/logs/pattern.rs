//! What stays the same when a line is logged again: its words, without numbers, ids and addresses.
//!
//! This runs on every byte of every log, so it allocates nothing and parses nothing.

/// A byte that belongs to a word.
const WORD: u8 = 1;
/// A byte that makes its word a value.
const VALUE: u8 = 2;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut b = 0;
    while b < 256 {
        classes[b] = match b as u8 {
            b'0'..=b'9' | b'@' => WORD | VALUE,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'-' | b'.' | 128.. => WORD,
            _ => 0,
        };
        b += 1;
    }
    classes
};

/// The odd constant of Fibonacci hashing, which spreads small differences over all bits.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// A hash that is equal for lines that differ only in their values.
pub(super) fn pattern(line: &[u8]) -> u64 {
    let mut hash = 0_u64;
    let mut at = 0;
    while at < line.len() {
        let start = at;
        let (mut word, mut classes) = (0_u64, 0);
        while let Some(&b) = line.get(at)
            && CLASSES[usize::from(b)] != 0
        {
            word = word.rotate_left(7) ^ u64::from(b);
            classes |= CLASSES[usize::from(b)];
            at += 1;
        }
        if classes == WORD || at - start <= 3 && classes != 0 && is_verdict(line, start) {
            hash = (hash.rotate_left(5) ^ word).wrapping_mul(SPREAD);
        }
        at += 1;
    }
    hash
}

/// Whether the number at `start` says how things went: an HTTP status, or a numeric level.
fn is_verdict(line: &[u8], start: usize) -> bool {
    let before = &line[..start];
    [&b"\" "[..], b"tus=", b"tus\":", b"vel\":", b"vel\": "]
        .iter()
        .any(|mark| before.ends_with(mark))
}

/// The count in syslog's `last message repeated 3 times`.
pub(super) fn repeats(line: &[u8]) -> Option<u64> {
    let line = std::str::from_utf8(line.strip_suffix(b" times")?).ok()?;
    line.rsplit_once("last message repeated ")?.1.parse().ok()
}
