//! Cuts the text of a case's tests into statements.
//!
//! The text is an outline, most often with its line breaks lost, or a printed Python dictionary.

use std::sync::LazyLock;

use regex::Regex;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is fixed, and tested")
}

/// A Python string, and the colon that makes it a key.
static STRING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")(:\s*(?:[\[{]|([0-9.]+))?)?"#)
});

/// The places where a line break was lost: each pattern has the text before it, and after.
static SEAMS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        r"(\S) {2,}(\S)",
        r"(\S)([-•] [A-Z0-9])",
        r"([a-z).:])([1-9]\. [A-Z])",
        r"([a-z]{2}|[0-9).:%]|/L|/[dm]L)([A-Z][a-z]{3,}(?: [A-Za-z0-9]+){0,3}:)",
        r"(\.) ([A-Z][a-z]+(?: [A-Za-z]+){0,2}:)",
    ]
    .map(pattern)
});

static BULLET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:[-*•]\s*|[0-9]{1,2}[.)](?:\s+|$))+"));

pub(super) fn split(tests: &str) -> Vec<String> {
    let mut text = if tests.starts_with(['{', '[']) { outline(tests) } else { tests.to_owned() };
    for seam in SEAMS.iter() {
        text = seam.replace_all(&text, "$1\n$2").into_owned();
    }
    let statements = text.lines().map(|line| BULLET.replace(line.trim(), "").into_owned());
    statements.filter(|line| line.chars().any(char::is_alphanumeric)).collect()
}

/// A dictionary as an outline: a key heads its value.
fn outline(dictionary: &str) -> String {
    let mut outline = String::new();
    for string in STRING.captures_iter(dictionary) {
        let text = string.get(1).or(string.get(2)).map_or("", |text| text.as_str());
        outline += &text.replace("\\n", "\n").replace("\\'", "'").replace("\\xa0", " ");
        outline += &match (string.get(3), string.get(4)) {
            (_, Some(number)) => format!(": {}\n", number.as_str()),
            (Some(colon), _) if colon.as_str().ends_with(['[', '{']) => ":\n".to_owned(),
            (Some(_), _) => ": ".to_owned(),
            (None, _) => "\n".to_owned(),
        };
    }
    outline.replace(": - ", ":\n- ")
}
