//! Secrets that the name beside them gives away: `password=…`, `"token": "…"`, `--api-key …`.

use std::{ops::Range, sync::LazyLock};

use aho_corasick::AhoCorasick;

use super::{is_blank, is_word, quoted, run, run_back};
use crate::text::indent;

/// How the names of secrets end. `key` alone is too common: selectors and tolerations have one.
const ENDINGS: &str = "password passwd passphrase _pass -pass .pass _pwd ;pwd requirepass \
    masterauth secret token apikey api_key api-key accesskey access_key access-key secretkey \
    secret_key secret-key secret_key_base privatekey private_key private-key accountkey \
    account_key encryption_key encryptionkey signing_key license_key licensekey master_key \
    app_key auth_key client-key-data credential credentials authorization cookie \"auth";

/// Values that say something about a secret and are not one.
const HARMLESS: [&str; 12] =
    ["yes", "no", "true", "false", "null", "nil", "none", "{}", "[]", "optional", "required", "-"];

/// Longer than any real name; it bounds the look back on a line with no spaces.
const MAX_NAME: usize = 128;

static NAMES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(ENDINGS.split_whitespace())
        .expect("a few short words always fit")
});

pub(super) fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    let mut done = 0;
    for ending in NAMES.find_overlapping_iter(text) {
        if ending.start() < done {
            continue;
        }
        let name = run_back(text, ending.start(), MAX_NAME, is_word)..ending.end();
        if let Some(secret) = value_of(text, name) {
            done = secret.end;
            secrets.push(secret);
        }
    }
}

fn value_of(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    let closed = run(text, name.end, |b| matches!(b, b'"' | b'\'' | b'\\'));
    let sign = run(text, closed, is_blank);
    let rest = &text[sign..];
    if let Some(operator) = ["=>", ":=", ":", "="].into_iter().find(|op| rest.starts_with(op)) {
        let after = sign + operator.len();
        let start = run(text, after, is_blank);
        let is_tight = closed == name.end && sign == closed;
        return match operator {
            // `NAME= next` is empty, and `secret:v1` is an image's tag or part of an ARN.
            "=" if is_tight && start > after => None,
            ":" if is_tight && start == after && !is_password(&text[name.clone()]) => None,
            ":" if is_tight => after_colon(text, &name, start),
            _ => value(text, start),
        };
    }
    if let Some(start) = paired_value(text, &name, closed) {
        return value(text, start);
    }
    let word = &text[name.clone()];
    let is_flag = word.starts_with("--") && !word.ends_with("secret");
    let takes_word = is_flag || ["requirepass", "masterauth"].contains(&word);
    let is_sql = word == "PASSWORD" && rest.starts_with('\'');
    let follows = sign > closed && closed == name.end && !rest.starts_with('-');
    ((takes_word || is_sql) && follows).then(|| value(text, sign)).flatten()
}

fn is_password(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with("password")
}

/// `NAME: …` is a setting at the start of a line. Further on it is as often a chain of errors, as
/// in "failed to fetch token: unexpected status", which has to stay readable.
fn after_colon(text: &str, name: &Range<usize>, start: usize) -> Option<Range<usize>> {
    let margin = run_back(text, name.start, MAX_NAME, |b| is_blank(b) || b == b'-');
    let starts_line = margin == 0 || text[..margin].ends_with('\n');
    if starts_line && text[start..].starts_with(['|', '>']) {
        return block(text, start, name.start - margin);
    }
    let secret = value(text, start)?;
    if secret.start > start {
        return Some(secret);
    }
    if starts_line {
        let line = text[secret.start..run(text, start, |b| b != b'\n')].trim_end();
        let is_size = line.strip_suffix(" bytes").is_some_and(|n| n.parse::<u64>().is_ok());
        return (!is_size).then_some(start..start + line.len());
    }
    let word = &text[secret.clone()];
    let goes_on = text[secret.end..].starts_with(' ');
    let is_prose =
        word.ends_with(':') || word.bytes().all(|b| b.is_ascii_alphabetic() || b == b'[');
    let is_status = word.len() == 3 && word.bytes().all(|b| b.is_ascii_digit());
    let is_sentence = goes_on || !is_password(&text[name.clone()]) && word.len() < 16;
    (!((is_prose || is_status) && is_sentence)).then_some(secret)
}

/// A YAML block scalar: its marker, and the lines that are indented deeper than its key.
pub(super) fn block(text: &str, marker: usize, depth: usize) -> Option<Range<usize>> {
    let first = run(text, marker, |b| b != b'\n');
    let lines = text.get(first + 1..)?.split_inclusive('\n');
    let body = lines.take_while(|line| indent(line) > depth || line.trim().is_empty());
    let end = first + 1 + body.map(str::len).sum::<usize>();
    Some(marker..text[..end].trim_end().len())
}

/// Where the value starts in an environment entry: `name: DB_PASSWORD`, and then `value: …`.
fn paired_value(text: &str, name: &Range<usize>, closed: usize) -> Option<usize> {
    let is_mark = |b| is_blank(b) || matches!(b, b'"' | b'\'' | b'\\');
    let colon = run_back(text, name.start, MAX_NAME, is_mark);
    let label = text[..colon].strip_suffix(':')?.trim_end_matches(['"', '\\']);
    if !label.ends_with("name") && !label.ends_with("Name") {
        return None;
    }
    let key = run(text, closed, |b| is_mark(b) || matches!(b, b',' | b'\n' | b'\r'));
    text.get(key..key + "value".len()).filter(|word| word.eq_ignore_ascii_case("value"))?;
    let colon = run(text, key + "value".len(), is_mark);
    text[colon..].starts_with(':').then(|| run(text, colon + 1, is_blank))
}

fn value(text: &str, start: usize) -> Option<Range<usize>> {
    let (mut range, is_quoted) = match quoted(text, start) {
        Some(inside) => (inside, true),
        None => (start..bare_end(text, start), false),
    };
    if ["bearer", "basic", "token"].iter().any(|s| text[range.clone()].eq_ignore_ascii_case(s))
        && text[range.end..].starts_with(' ')
        && text[..start].trim_end_matches([' ', ':', '=']).ends_with("uthorization")
    {
        range = range.end + 1..bare_end(text, range.end + 1);
    }
    let value = &text[range.clone()];
    let is_reference = value.starts_with("$(")
        || value.starts_with("${")
        || value.starts_with('<') && (!is_quoted || value.ends_with('>'))
        || !is_quoted && value.starts_with(['{', '[']);
    let is_path = ["/var/", "/etc/", "/run/", "/mnt/"].iter().any(|root| value.starts_with(root));
    let is_harmless = HARMLESS.iter().any(|word| value.eq_ignore_ascii_case(word));
    (!value.is_empty() && !is_reference && !is_path && !is_harmless).then_some(range)
}

/// Punctuation ends a bare value only where it parts it from what follows, so `p&ss,w0rd` is whole.
fn bare_end(text: &str, start: usize) -> usize {
    let in_json = text[..start].trim_end_matches(' ').ends_with("\":");
    let bytes = text.as_bytes();
    let starts_pair = |at: usize| bytes.get(run(text, at, is_word)) == Some(&b'=');
    let mut end = start;
    while let Some(&b) = bytes.get(end) {
        let ends = match b {
            b'"' | b'\'' | b'\\' => true,
            b',' | b'}' | b']' if in_json => true,
            b'&' | b';' | b',' => starts_pair(end + 1),
            _ => b.is_ascii_whitespace(),
        };
        if ends {
            break;
        }
        end += 1;
    }
    start + text[start..end].trim_end_matches([',', ';', ')', ']', '}', '.']).len()
}
