//! Times, as people and programs spell them.

use jiff::{Timestamp, civil::DateTime, fmt::rfc2822, tz::TimeZone};

/// Reads a time: ISO 8601, RFC 2822, `2025/01/31 10:00:00`, or an epoch in seconds, milliseconds,
/// microseconds or nanoseconds. A time with no zone is UTC.
///
/// `01/02/2025` gives `None`, since it names two different days.
pub fn parse_time(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    if let Ok(number) = text.parse::<f64>() {
        return from_epoch(number);
    }
    if let Ok(zoned) = rfc2822::parse(text) {
        return Some(zoned.timestamp());
    }
    let text = text.trim_end_matches(" UTC").trim_end_matches(" GMT");
    let iso = text.replacen('/', "-", 2).replace(" +", "+").replace(" -", "-");
    iso.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(iso.parse::<DateTime>().ok()?).ok())
}

/// The unit follows from the size: only one of them gives a date between 1973 and 5138.
pub(crate) fn from_epoch(number: f64) -> Option<Timestamp> {
    let seconds = [1.0, 1e3, 1e6, 1e9]
        .into_iter()
        .map(|per_second| number / per_second)
        .find(|seconds| (1e8..1e11).contains(seconds))?;
    Timestamp::from_millisecond((seconds * 1e3).round() as i64).ok()
}

/// The time that a line starts with, with its brackets and the one space or tab after it.
pub(crate) fn stamp(line: &str) -> Option<&str> {
    const MONTHS: &str = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec";
    let is_numeric = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_digit())
            && word.bytes().all(|b| b.is_ascii_digit() || b"-/:.,+TZ".contains(&b))
    };
    let mut end = 0;
    // A date takes at most four words before the clock, as in `Mar  1 2025 10:00:00`.
    for part in line.split_inclusive([' ', '\t']).take(5) {
        end += part.len();
        let word = part.trim_end().trim_start_matches('[').trim_end_matches([']', ':', '|']);
        // Kubernetes' own logs put a level before the date.
        let word =
            word.strip_prefix(['I', 'W', 'E', 'F']).filter(|w| is_numeric(w)).unwrap_or(word);
        if is_numeric(word) && word.matches(':').count() >= 2 {
            let zone = line[end..].split_inclusive(' ').next().filter(|zone| is_zone(zone));
            return Some(&line[..end + zone.map_or(0, str::len)]);
        }
        let is_month = word.len() == 3 && MONTHS.contains(word);
        if !(is_numeric(word) || is_month || word.is_empty() && end > part.len()) {
            break;
        }
    }
    None
}

fn is_zone(word: &str) -> bool {
    let word = word.trim_end_matches([' ', ']']);
    let offset = word.strip_prefix(['+', '-']).map(|offset| offset.replace(':', ""));
    word == "UTC" || offset.is_some_and(|digits| digits.len() == 4 && digits.parse::<u16>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_time() {
        for text in [
            "2025-03-01T10:00:00Z",
            "2025-03-01 10:00:00",
            "2025-03-01 10:00:00,000",
            "2025-03-01 10:00",
            "2025/03/01 10:00:00",
            "2025-03-01 10:00:00 UTC",
            "2025-03-01 10:00:00 +0000 UTC",
            "2025-03-01T18:00:00+08:00",
            "2025-03-01 05:00:00 -0500",
            "Sat, 01 Mar 2025 18:00:00 +0800",
            "1740823200",
            "1740823200000",
            "1740823200000000000",
        ] {
            assert_eq!(parse_time(text).map(|t| t.as_second()), Some(1_740_823_200), "{text}");
        }
    }

    #[test]
    fn an_ambiguous_day_or_a_small_number_is_no_time() {
        for text in ["01/02/2025 10:00", "42", "NaN", ""] {
            assert_eq!(parse_time(text), None, "{text}");
        }
    }
}
