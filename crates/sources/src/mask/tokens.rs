//! Secrets that their own form gives away: private keys, URLs with a password, vendors' tokens.

use std::{ops::Range, sync::LazyLock};

use aho_corasick::AhoCorasick;

use super::{is_word, quoted, run, run_back};

type Finder = fn(&str, Range<usize>) -> Option<Range<usize>>;

/// A mark in the text, and what finds the secret from there.
const MARKS: [(&str, Finder); 23] = [
    ("PRIVATE KEY-----", private_key),
    ("://", url_password),
    ("@tcp(", dsn_password),
    ("Bearer ", credential),
    ("bearer ", credential),
    ("Basic ", credential),
    ("IDENTIFIED BY ", |text, mark| quoted(text, mark.end)),
    ("hooks.slack.com/services/", |text, mark| Some(mark.end..run(text, mark.end, is_base64))),
    (" -p", mysql_password),
    (" -u ", curl_password),
    ("eyJ", token),
    ("AKIA", token),
    ("ASIA", token),
    ("AIza", token),
    ("ghp_", token),
    ("gho_", token),
    ("ghs_", token),
    ("github_pat_", token),
    ("glpat-", token),
    ("xoxb-", token),
    ("xoxp-", token),
    ("sk_live_", token),
    ("sk-", token),
];

/// The shortest of the vendors' tokens, an AWS key id, has this many characters.
const MIN_TOKEN: usize = 20;

/// How far back a user's name or a program's name is looked for.
const LOOK_BACK: usize = 200;

static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::new(MARKS.map(|(mark, _)| mark)).expect("a few short words always fit")
});

pub(super) fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    let mut done = 0;
    for mark in FINDER.find_iter(text) {
        if mark.start() >= done
            && let Some(secret) = MARKS[mark.pattern().as_usize()].1(text, mark.range())
        {
            done = secret.end;
            secrets.push(secret);
        }
    }
}

fn is_base64(b: u8) -> bool {
    b.is_ascii_alphanumeric() || matches!(b, b'+' | b'/' | b'=')
}

fn is_unquoted(b: u8) -> bool {
    !b.is_ascii_whitespace() && !matches!(b, b'"' | b'\'' | b'\\')
}

/// The body of a PEM block, up to its end or to where the paste was cut.
fn private_key(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let label = run_back(text, mark.start, LOOK_BACK, |b| b != b'-');
    text[label..].starts_with("BEGIN").then_some(())?;
    let start = run(text, mark.end, |b| b.is_ascii_whitespace());
    let rest = &text[start..];
    let closing = rest.find("-----").filter(|&at| rest[at..].starts_with("-----END"));
    let length = closing.unwrap_or_else(|| {
        let lines = rest.split_inclusive('\n');
        lines.take_while(|line| line.trim().bytes().all(is_base64)).map(str::len).sum()
    });
    Some(start..start + rest[..length].trim_end().len())
}

fn url_password(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let authority = &text[mark.end..run(text, mark.end, |b| is_unquoted(b) && b != b'/')];
    let at = authority.rfind('@')?;
    let colon = authority[..at].find(':')?;
    Some(mark.end + colon + 1..mark.end + at)
}

/// Go's MySQL driver: `user:password@tcp(host)`.
fn dsn_password(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let start = run_back(text, mark.start, LOOK_BACK, is_unquoted);
    let user = text[start..mark.start].find("://").map_or(start, |at| start + at + "://".len());
    Some(user + text[user..mark.start].find(':')? + 1..mark.start)
}

/// What follows `Bearer` or `Basic`, unless it is a word of a sentence.
fn credential(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let end = run(text, mark.end, |b| is_word(b) || is_base64(b));
    let value = text[mark.end..end].trim_end_matches('.');
    let is_word = value.bytes().skip(1).all(|b| b.is_ascii_lowercase() || b == b'-');
    (value.len() >= 8 && !is_word && !value.starts_with("realm="))
        .then_some(mark.end..mark.end + value.len())
}

fn is_argument_of(text: &str, at: usize, programs: &[&str]) -> bool {
    let line = &text[run_back(text, at, LOOK_BACK, |b| b != b'\n')..at];
    line.split([' ', '/', '"', '[']).any(|word| programs.contains(&word))
}

fn mysql_password(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let value = quoted(text, mark.end).unwrap_or(mark.end..run(text, mark.end, is_unquoted));
    let clients = ["mysql", "mysqladmin", "mysqldump", "mariadb"];
    (is_argument_of(text, mark.start, &clients) && !text[value.clone()].starts_with('$'))
        .then_some(value)
}

fn curl_password(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let pair = quoted(text, mark.end).unwrap_or(mark.end..run(text, mark.end, is_unquoted));
    let colon = text[pair.clone()].find(':')?;
    is_argument_of(text, mark.start, &["curl"]).then_some(pair.start + colon + 1..pair.end)
}

/// A word that starts with a vendor's prefix. Names in Kubernetes have no capitals, so they stay.
fn token(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    if run_back(text, mark.start, 1, is_word) < mark.start {
        return None;
    }
    let word = text[mark.start..run(text, mark.end, is_word)].trim_end_matches('.');
    let is_name = word.starts_with("sk-") && !word.bytes().any(|b| b.is_ascii_uppercase());
    (word.len() >= MIN_TOKEN && !is_name).then_some(mark.start..mark.start + word.len())
}
