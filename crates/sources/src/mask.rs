//! Masks passwords, tokens and keys, and leaves the words around them for the diagnosis.

mod assignments;
mod manifests;
#[cfg(test)]
mod tests;
mod tokens;

use std::ops::Range;

/// What stands in place of a secret. It is a plain scalar in YAML and needs no escape in JSON.
pub const MASK: &str = "<masked>";

/// `text` with its secrets replaced by [`MASK`]. Masking twice changes nothing more.
///
/// ```
/// let masked = inquest_sources::mask("dial postgres://app:hunter2@db:5432 failed");
/// assert_eq!(masked, "dial postgres://app:<masked>@db:5432 failed");
/// ```
pub fn mask(text: &str) -> String {
    let mut secrets = Vec::new();
    assignments::find(text, &mut secrets);
    manifests::find(text, &mut secrets);
    tokens::find(text, &mut secrets);
    secrets.retain(|secret: &Range<usize>| !secret.is_empty());
    secrets.sort_by_key(|secret| secret.start);

    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in secrets {
        if secret.start >= copied {
            let before = &text[copied..secret.start];
            masked.push_str(before);
            // A bare JSON value, such as a number, has to become a string for the JSON to parse.
            let quote = if before.trim_end().ends_with("\":") { "\"" } else { "" };
            masked.extend([quote, MASK, quote]);
        }
        copied = copied.max(secret.end);
    }
    masked + &text[copied..]
}

/// Whether a command prints the bare value of a Secret, which nothing in its output gives away.
pub(crate) fn prints_a_secret(command: &str) -> bool {
    let extracts = ["jsonpath", "template", "custom-columns", "base64", "jq", "yq", "grep", "awk"];
    let is_listing = !command.contains(" -o")
        && !command.contains(" --output")
        && !command.contains("--template");
    let reads_secret = command.split([' ', '/']).any(|word| word == "secret" || word == "secrets");
    command.contains("base64 -d")
        || command.contains("base64 --decode")
        || reads_secret && !is_listing && extracts.iter().any(|word| command.contains(word))
}

/// Masks every string in a JSON value, with its key as the context.
pub(crate) fn mask_json(key: &str, value: &mut serde_json::Value) {
    use serde_json::Value;
    match value {
        Value::String(text) => {
            let label = format!("{key}=");
            *text = mask(&format!("{label}{text}")).strip_prefix(&label).unwrap_or(MASK).to_owned();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mask_json(key, item)),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| mask_json(key, field)),
        _ => {}
    }
}

/// The end of the run of bytes from `start` that satisfy `within`.
fn run(text: &str, start: usize, within: impl Fn(u8) -> bool) -> usize {
    start + text.as_bytes()[start..].iter().take_while(|&&b| within(b)).count()
}

/// The start of the run of bytes up to `end` that satisfy `within`, looking at most `limit` back.
fn run_back(text: &str, end: usize, limit: usize, within: impl Fn(u8) -> bool) -> usize {
    let length =
        text.as_bytes()[..end].iter().rev().take(limit).take_while(|&&b| within(b)).count();
    text.ceil_char_boundary(end - length)
}

fn is_blank(b: u8) -> bool {
    b == b' ' || b == b'\t'
}

fn is_word(b: u8) -> bool {
    b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-' | b'.')
}

/// The inside of the quotes that open at `start`, be they `"`, `'` or the `\"` of nested JSON.
fn quoted(text: &str, start: usize) -> Option<Range<usize>> {
    let quote = ["\\\"", "\"", "'"].into_iter().find(|quote| text[start..].starts_with(quote))?;
    let inside = start + quote.len();
    let mut escaped = false;
    let mut rest = text[inside..].char_indices();
    let end = rest.find(|&(offset, c)| {
        let closes = !escaped && text[inside + offset..].starts_with(quote);
        escaped = !escaped && c == '\\';
        closes || c == '\n' || c == '\r'
    });
    Some(inside..end.map_or(text.len(), |(offset, _)| inside + offset))
}
