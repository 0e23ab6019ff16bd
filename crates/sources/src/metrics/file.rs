//! Reads `metrics.csv` and `baseline.csv`.

use std::collections::BTreeSet;

use super::{Series, Table, names};
use crate::{
    CaseError, CaseFile, parse_time,
    sheet::{Numbers, PREAMBLE_ROWS, Row, Sheet, Times, is_gap},
    text::{clip, one_line},
};

const TIME_COLUMNS: [&str; 6] = ["time", "timestamp", "datetime", "date", "ts", "@timestamp"];

/// What a spreadsheet's user adds under the last sample.
const SUMMARY_ROWS: [&str; 8] = ["total", "totals", "sum", "average", "avg", "mean", "min", "max"];

/// Every cell is held as a number, gaps too, so short rows under a wide header could fill memory.
const MAX_CELLS: usize = 32 << 20;

/// Enough of a cell to recognise it in an error.
const SHOWN_BYTES: usize = 60;

const LAYOUT: &str = "write a time column, then a column for each series, named OBJECT/METRIC";
const TIME_HINT: &str = "write times as 2025-01-31T10:00:00Z, or as seconds since 1970";
const NUMBER_HINT: &str =
    "give each series a column, write numbers as 1234.5, and leave a gap empty";

pub(super) fn read(file: &CaseFile, known: &BTreeSet<&str>) -> Result<Table, CaseError> {
    let sheet = Sheet::read(file)?;
    let mut layout = Layout::find(&sheet)?;
    let samples = layout.samples()?;
    // Where times repeat, a column of words names each row's series, and must not be passed over.
    if samples.windows(2).all(|pair| pair[0].0 != pair[1].0) {
        layout.drop_columns_of_words(&samples);
    }
    let cells = samples.iter().flat_map(|(_, row)| layout.columns.iter().map(|&at| row.cell(at)));
    let numbers = Numbers::learn(cells, sheet.comma_separated);
    let mut series = layout.empty_series(known, samples.len())?;
    for (_, row) in &samples {
        for (series, &column) in series.iter_mut().zip(&layout.columns) {
            let value = numbers.parse(row.cell(column));
            series.values.push(value.map_err(|why| layout.bad(row, column, why, NUMBER_HINT))?);
        }
    }
    Ok(Table { times: samples.iter().map(|(time, _)| *time).collect(), series })
}

/// Where a sheet has its header, its times and its series.
struct Layout<'a> {
    sheet: &'a Sheet,
    header: &'a Row,
    body: &'a [Row],
    time: usize,
    columns: Vec<usize>,
}

impl<'a> Layout<'a> {
    fn find(sheet: &'a Sheet) -> Result<Self, CaseError> {
        let is_value = |cell: &str| cell.parse::<f64>().is_ok() || parse_time(cell).is_some();
        let rows = sheet.rows.iter().take(PREAMBLE_ROWS).enumerate().rev();
        let named = rows.filter(|(_, row)| row.width() > 1 && !row.cells().take(2).any(is_value));
        let worded = named
            .filter(|(_, row)| row.cell(1).contains(char::is_alphabetic) || row.cell(1).is_empty());
        let header = worded.max_by_key(|(_, row)| (time_column(row).is_some(), row.width()));
        let Some((at, header)) = header else {
            return Err(sheet.error(sheet.rows.first(), "no header names the series").hint(LAYOUT));
        };
        let time = time_column(header).unwrap_or(0);
        let is_series = |&at: &usize| at != time && !["", "#"].contains(&header.cell(at));
        let columns = (0..header.width()).filter(is_series).collect();
        Ok(Self { sheet, header, body: &sheet.rows[at + 1..], time, columns })
    }

    /// The rows of values, in order of time.
    fn samples(&self) -> Result<Vec<(jiff::Timestamp, &'a Row)>, CaseError> {
        let times = Times::learn(self.body.iter().map(|row| row.cell(self.time)));
        let mut samples = Vec::new();
        for row in self.body {
            match times.parse(row.cell(self.time)) {
                Ok(_) if row.width() > self.header.width() => {
                    let message =
                        format!("{} cells under {} names", row.width(), self.header.width());
                    let hint = "name every column, and put a number with a comma in quotes";
                    return Err(self.sheet.error(Some(row), message).hint(hint));
                }
                Ok(time) => samples.push((time, row)),
                Err(_) if self.is_remark(row) => {}
                Err(why) => return Err(self.bad(row, self.time, why, TIME_HINT)),
            }
        }
        samples.sort_by_key(|(time, _)| *time);
        Ok(samples)
    }

    /// Remarks beside the series are no series. A table of nothing else is left to be refused.
    fn drop_columns_of_words(&mut self, samples: &[(jiff::Timestamp, &Row)]) {
        let is_number =
            |cell: &str| cell.trim_start_matches(['-', '+', '.']).starts_with(char::is_numeric);
        let has_numbers =
            |column: &usize| samples.iter().any(|(_, row)| is_number(row.cell(*column)));
        if self.columns.iter().any(has_numbers) {
            let is_blank =
                |column: &usize| samples.iter().all(|(_, row)| is_gap(row.cell(*column)));
            self.columns.retain(|column| has_numbers(column) || is_blank(column));
        }
    }

    /// A footer, a row of units or totals, or the header again.
    fn is_remark(&self, row: &Row) -> bool {
        let label = row.cell(self.time).trim_end_matches(':');
        row.filled() == 1
            || row.repeats(self.header)
            || SUMMARY_ROWS.iter().any(|word| word.eq_ignore_ascii_case(label))
            || !row.cells().any(|cell| cell.contains(|c: char| c.is_ascii_digit()))
    }

    fn empty_series(
        &self,
        known: &BTreeSet<&str>,
        samples: usize,
    ) -> Result<Vec<Series>, CaseError> {
        let error = |message| self.sheet.error(Some(self.header), message);
        if samples.saturating_mul(self.columns.len()) > MAX_CELLS {
            let message = format!("has more than the limit of {MAX_CELLS} cells");
            return Err(error(message).hint("keep the time around the incident"));
        }
        let columns: Vec<String> =
            self.columns.iter().map(|&c| one_line(self.header.cell(c))).collect();
        let mut seen = BTreeSet::new();
        let series = names::split(&columns, known).into_iter().map(|(object, metric)| {
            let series = Series { object, metric, values: Vec::with_capacity(samples) };
            if seen.insert(series.name()) {
                return Ok(series);
            }
            Err(error(format!("two columns are named {}", series.name())).hint(LAYOUT))
        });
        series.collect()
    }

    fn bad(&self, row: &Row, column: usize, why: &str, hint: &str) -> CaseError {
        let [cell, name] = [row, self.header].map(|row| clip(row.cell(column), SHOWN_BYTES));
        self.sheet.error(Some(row), format!("{cell:?} in column {name:?} {why}")).hint(hint)
    }
}

fn time_column(header: &Row) -> Option<usize> {
    let is_named = |cell: &str, name: &str| {
        cell.split([' ', '(']).next().is_some_and(|word| word.eq_ignore_ascii_case(name))
    };
    TIME_COLUMNS.iter().find_map(|name| header.cells().position(|cell| is_named(cell, name)))
}
