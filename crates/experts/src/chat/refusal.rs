//! Reads a response that holds no completion.

use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde_json::Value;

/// How servers word a request that does not fit the context.
const OVERFLOW: [&str; 9] = [
    "context length",
    "context_length",
    "context size",
    "context window",
    "maximum model length",
    "prompt is too long",
    "input is too long",
    "tokens is too large",
    "too many tokens",
];

/// A server's explanation fits in this; the rest is a stack trace or an echo of the prompt.
const LONGEST_COMPLAINT: usize = 300;

/// What a server said instead of answering.
#[derive(Debug)]
pub(super) struct Refusal {
    pub status: StatusCode,
    pub complaint: String,
    pub retry_after: Option<Duration>,
    code: String,
}

impl Refusal {
    pub fn read(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let complaint = ["/error/message", "/0/error/message", "/error", "/message", "/detail"]
            .into_iter()
            .find_map(|field| json.pointer(field)?.as_str())
            .unwrap_or(body);
        // A gateway that has sent its 200 already puts the real status in the body.
        let inner = json["error"]["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let inner = inner.and_then(|code| StatusCode::from_u16(code).ok());
        Self {
            status: inner.filter(|_| status.is_success()).unwrap_or(status),
            complaint: complaint.to_owned(),
            retry_after: retry_after(headers),
            code: json["error"]["code"].as_str().unwrap_or_default().to_owned(),
        }
    }

    pub fn is_overflow(&self) -> bool {
        self.status == StatusCode::PAYLOAD_TOO_LARGE
            || self.is_about_the_request() && OVERFLOW.into_iter().any(|words| self.says(words))
    }

    /// llama.cpp answers 500 to a request that its chat template cannot take.
    pub fn is_about_the_request(&self) -> bool {
        matches!(self.status.as_u16(), 400 | 422 | 500 | 501)
    }

    pub fn is_unknown_model(&self) -> bool {
        const UNKNOWN: [&str; 5] =
            ["not found", "not_found", "not exist", "invalid model", "unknown model"];

        self.says("model")
            && (self.status == StatusCode::NOT_FOUND
                || self.status.is_client_error() && UNKNOWN.into_iter().any(|w| self.says(w)))
    }

    /// An empty account also answers 429, and waiting does not fill it.
    pub fn may_pass(&self) -> bool {
        (matches!(self.status.as_u16(), 408 | 409 | 429) || self.status.is_server_error())
            && !self.says("insufficient_quota")
    }

    fn says(&self, words: &str) -> bool {
        self.code.contains(words) || self.complaint.to_lowercase().contains(words)
    }

    /// The status and the start of the complaint, on one line.
    pub fn summary(&self) -> String {
        let start: String = self.complaint.chars().take(LONGEST_COMPLAINT).collect();
        let words: Vec<_> = start.split_whitespace().collect();
        let status = self.status.as_u16();
        if words.is_empty() {
            format!("HTTP {status}")
        } else {
            format!("HTTP {status}: {}", words.join(" "))
        }
    }
}

/// `Retry-After` is a number of seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?;
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(value: &str) -> Option<Duration> {
        retry_after(&HeaderMap::from_iter([(RETRY_AFTER, value.parse().unwrap())]))
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        assert_eq!(wait("1.5"), Some(Duration::from_millis(1500)));
        let hour = Duration::from_secs(3600);
        let until = wait(&httpdate::fmt_http_date(SystemTime::now() + hour)).unwrap();
        assert!(until > hour / 2 && until <= hour);
        for useless in ["-1", "NaN", "soon", "Sun, 06 Nov 1994 08:49:37 GMT"] {
            assert_eq!(wait(useless), None);
        }
    }
}
