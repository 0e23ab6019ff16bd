//! Phrases compared without regard to case, spacing or punctuation.

/// The lower-case words of a phrase.
pub(crate) fn words(phrase: &str) -> impl Iterator<Item = String> {
    phrase
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// The one spelling of all phrases that have the same words.
pub(crate) fn fold(phrase: &str) -> String {
    words(phrase).collect::<Vec<_>>().join(" ")
}
