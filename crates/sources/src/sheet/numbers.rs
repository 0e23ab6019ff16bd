//! Numbers with either decimal mark, grouped digits and the units that Grafana appends.

/// How exporters spell a missing value.
const GAPS: [&str; 15] = [
    "",
    "-",
    "--",
    "\u{2013}",
    "\u{2014}",
    "?",
    "na",
    "n/a",
    "#n/a",
    "#div/0!",
    "nan",
    "null",
    "none",
    "undefined",
    "no data",
];

/// Units that change with the size of a value. Times become milliseconds, and sizes bytes.
const SCALES: [(&[&str], f64); 14] = [
    (&["ns"], 1e-6),
    (&["us", "µs", "μs"], 1e-3),
    (&["s", "sec"], 1e3),
    (&["min", "mins"], 6e4),
    (&["h", "hour", "hours"], 3.6e6),
    (&["m"], 1e-3),
    (&["k", "K", "kB", "KB", "kb"], 1e3),
    (&["M", "Mil", "MB", "Mb"], 1e6),
    (&["G", "Bil", "GB", "Gb"], 1e9),
    (&["TB"], 1e12),
    (&["Ki", "KiB"], 1024.0),
    (&["Mi", "MiB"], 1_048_576.0),
    (&["Gi", "GiB"], 1_073_741_824.0),
    (&["Ti", "TiB"], 1_099_511_627_776.0),
];

/// Units that say what is counted, and leave the number as it is.
const PLAIN_UNITS: [&str; 14] =
    ["", "%", "ms", "B", "b", "req", "ops", "c", "p", "io", "rps", "pps", "cores", "core"];

/// The way that one file writes its numbers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Numbers {
    /// `None` where no cell shows which mark it is.
    decimal: Option<char>,
    comma_separated: bool,
}

impl Numbers {
    /// Learns the decimal mark from the first cell that can be read in only one way.
    pub fn learn<'a>(mut cells: impl Iterator<Item = &'a str>, comma_separated: bool) -> Self {
        Self { decimal: cells.find_map(|cell| decimal_mark(split_unit(cell).0)), comma_separated }
    }

    /// The value of a cell, NaN for a gap, or what is wrong with it.
    pub fn parse(self, cell: &str) -> Result<f64, &'static str> {
        let finite = |value: f64| if value.is_finite() { value } else { f64::NAN };
        if self.decimal == Some('.')
            && let Ok(value) = cell.parse()
        {
            return Ok(finite(value));
        }
        let is_infinite = || cell.parse().is_ok_and(f64::is_infinite);
        if is_gap(cell) || is_infinite() {
            return Ok(f64::NAN);
        }
        let (number, unit) = split_unit(cell);
        let decimal = match decimal_mark(number).or(self.decimal) {
            Some(mark) => mark,
            None if !number.contains([',', '.']) => '.',
            None if self.comma_separated && !number.contains(',') => '.',
            None => return Err("can be read with decimals or with thousands"),
        };
        let plain = number.chars().filter_map(|c| match c {
            c if c == decimal => Some('.'),
            '\u{2212}' => Some('-'),
            c if is_mark(c) => None,
            c => Some(c),
        });
        let value =
            plain.collect::<String>().parse::<f64>().ok().filter(|_| is_grouped(number, decimal));
        value.zip(scale(unit)).map(|(value, scale)| finite(value * scale)).ok_or("is not a number")
    }
}

/// Whether a cell says that there is no value.
pub(crate) fn is_gap(cell: &str) -> bool {
    GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(cell))
}

fn is_mark(c: char) -> bool {
    matches!(c, '.' | ',' | '\'' | '\u{2019}') || c.is_whitespace()
}

fn split_unit(cell: &str) -> (&str, &str) {
    let end = cell.rfind(|c: char| c.is_ascii_digit()).map_or(0, |last| last + 1);
    (&cell[..end], cell[end..].trim())
}

fn scale(unit: &str) -> Option<f64> {
    let unit = unit.strip_suffix("/s").unwrap_or(unit);
    let scaled = |unit| SCALES.iter().find(|(names, _)| names.contains(&unit)).map(|(_, by)| *by);
    let is_plain = |unit| PLAIN_UNITS.contains(&unit);
    match unit.split_once(' ') {
        Some((prefix, unit)) => scaled(prefix).filter(|_| is_plain(unit)),
        None => scaled(unit).or(is_plain(unit).then_some(1.0)),
    }
}

/// The decimal mark that a number must have been written with; `None` for `1,234` and `17`.
fn decimal_mark(number: &str) -> Option<char> {
    let at = number.rfind([',', '.'])?;
    let (whole, fraction) = (&number[..at], &number[at + 1..]);
    let (mark, other) = if number[at..].starts_with(',') { (',', '.') } else { ('.', ',') };
    if whole.contains(mark) {
        return Some(other);
    }
    let whole = whole.trim_start_matches(['-', '+', '\u{2212}']);
    let could_group = fraction.len() == 3
        && fraction.bytes().all(|byte| byte.is_ascii_digit())
        && (1..=3).contains(&whole.len())
        && !whole.starts_with('0');
    (!could_group).then_some(mark)
}

/// Whether the marks before the decimal one stand between groups of digits, and not in a date.
fn is_grouped(number: &str, decimal: char) -> bool {
    let whole = number.split(decimal).next().unwrap_or_default();
    let mut groups = whole.split(is_mark).skip(1).collect::<Vec<_>>().into_iter().rev();
    groups.next().is_none_or(|last| last.len() == 3) && groups.all(|g| (2..=3).contains(&g.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(cells: &[&str]) -> Result<Vec<f64>, &'static str> {
        let numbers = Numbers::learn(cells.iter().copied(), false);
        cells.iter().map(|cell| numbers.parse(cell)).collect()
    }

    #[test]
    fn one_clear_cell_decides_the_decimal_mark_of_the_others() {
        assert_eq!(parse(&["1,234", "0,5", "1.234"]), Ok(vec![1.234, 0.5, 1234.0]));
        assert_eq!(parse(&["1,234", "0.5", "1.234"]), Ok(vec![1234.0, 0.5, 1.234]));
        assert_eq!(
            parse(&["1.234,5", "1\u{202f}234,5", "1,5E3"]),
            Ok(vec![1234.5, 1234.5, 1500.0])
        );
    }

    #[test]
    fn a_number_that_nothing_decides_is_refused() {
        assert_eq!(parse(&["1,234", "17"]), Err("can be read with decimals or with thousands"));
    }

    #[test]
    fn units_that_change_down_a_column_are_brought_to_one() {
        assert_eq!(parse(&["950 ms", "1.5 s", "45%"]), Ok(vec![950.0, 1500.0, 45.0]));
        assert_eq!(parse(&["2 KiB/s", "1.5K req/s"]), Ok(vec![2048.0, 1500.0]));
    }

    #[test]
    fn gaps_are_not_zero_and_words_are_not_gaps() {
        assert!(parse(&["", "N/A", "+Inf", "null"]).unwrap().iter().all(|value| value.is_nan()));
        for cell in ["high", "3 apples", "1.2.2025"] {
            assert_eq!(parse(&[cell]), Err("is not a number"), "{cell}");
        }
    }
}
