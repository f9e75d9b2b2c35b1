//! Delimited text as rows of cells.

use std::ops::Range;

use super::{TraceError, dates, numbers};
use crate::limits;

/// How many rows are looked at to learn a file's layout.
pub const PROBED_ROWS: usize = 200;

/// A separator that no text file holds, to read each line as one cell.
pub const NO_SEPARATOR: u8 = 0;

/// The rows that are not blank. All cells share one buffer, since a file can have millions.
#[derive(Default)]
pub struct Grid {
    text: String,
    cells: Vec<Range<u32>>,
    rows: Vec<(usize, Range<usize>)>,
    /// The first line whose cells were cut off at the limit.
    too_wide: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// The line that it starts on, from 1.
    pub number: usize,
    text: &'a str,
    cells: &'a [Range<u32>],
}

impl<'a> Row<'a> {
    /// The cell in a column, which is empty past the row's end.
    pub fn cell(self, column: usize) -> &'a str {
        self.cells.get(column).map_or("", |cell| &self.text[cell.start as usize..cell.end as usize])
    }

    pub fn cells(self) -> impl Iterator<Item = &'a str> {
        (0..self.width()).map(move |column| self.cell(column))
    }

    /// The number of cells, up to the last that is not empty.
    pub fn width(self) -> usize {
        self.cells.len()
    }

    pub fn filled(self) -> impl Iterator<Item = &'a str> {
        self.cells().filter(|cell| !cell.is_empty())
    }
}

impl Grid {
    /// Reads all of `text`, unless it has more than `most` rows or too many columns.
    pub fn read_whole(text: &str, separator: u8, most: usize) -> Result<Self, TraceError> {
        let grid = Self::read(text, separator, most + 1)?;
        if let Some(line) = grid.too_wide {
            let cause = format!("row {line}: is above asgsim's limit of {} columns", limits::TRACE_COLUMNS);
            return Err(TraceError::new(cause, "put each time on a row of its own, and keep only the columns in use"));
        }
        if grid.rows.len() > most {
            let cause = format!("is above asgsim's limit of {most} rows");
            return Err(TraceError::new(cause, "count the arrivals by period, and give that as `trace`"));
        }
        Ok(grid)
    }

    /// Reads `text`, stopping after `most` rows.
    pub fn read(text: &str, separator: u8, most: usize) -> Result<Self, TraceError> {
        let mut builder = csv::ReaderBuilder::new();
        let mut reader = builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
        let (mut grid, mut record) = (Self::default(), csv::StringRecord::new());
        let (mut line, mut counted, mut end) = (1, 0, 0);
        while grid.rows.len() < most
            && reader.read_record(&mut record).map_err(|error| TraceError::new(error.to_string(), "save it as CSV"))?
        {
            // The reader's own line count is that of the blank lines before a record, and ignores a lone CR.
            let start = text.len() - text[end..].trim_start_matches(['\r', '\n']).len();
            line += text[counted..start].replace("\r\n", "\n").matches(['\r', '\n']).count();
            (counted, end) = (start, reader.position().byte() as usize);
            let written = text[start.min(end)..end].trim_end();
            if written.contains(['\r', '\n']) && written.matches('"').count() % 2 == 1 {
                return Err(TraceError::new(format!("row {line}: a quote is never closed"), "close it, or remove it"));
            }
            grid.too_wide = grid.too_wide.or((record.len() > limits::TRACE_COLUMNS).then_some(line));
            grid.push(line, record.iter(), separator == b' ');
        }
        Ok(grid)
    }

    /// Adds a row, unless it is blank. Where spaces separate the cells, a date and its time of day become one, as do
    /// their names, and a `#` joins the word after it.
    pub fn push<'a>(&mut self, line: usize, cells: impl Iterator<Item = &'a str>, is_spaced: bool) {
        let first = self.cells.len();
        let mut before = "";
        let cells = cells.take(limits::TRACE_COLUMNS).map(|cell| cell.trim_matches(is_padding));
        for cell in cells.filter(|cell| !is_spaced || !cell.is_empty()) {
            let mut start = self.text.len() as u32;
            let is_time_of_day = || dates::clock(cell).is_some() && dates::parse_date(before).is_some();
            let names_it =
                || before.trim_start_matches('#').eq_ignore_ascii_case("date") && cell.eq_ignore_ascii_case("time");
            if is_spaced && (is_time_of_day() || names_it() || before == "#") {
                start = self.cells.pop().map_or(start, |date| date.start);
                self.text.push(' ');
            }
            self.text.push_str(cell);
            self.cells.push(start..self.text.len() as u32);
            before = cell;
        }
        let width = self.cells[first..].iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        self.cells.truncate(first + width);
        self.rows.extend((width > 0).then_some((line, first..first + width)));
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        self.rows.iter().map(|(number, cells)| Row {
            number: *number,
            text: &self.text,
            cells: &self.cells[cells.clone()],
        })
    }
}

/// Spaces, and the quotes that the CSV reader leaves on a cell when a space comes before them.
fn is_padding(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | '\'' | '\u{feff}' | '\u{200b}')
}

/// The separator that splits most rows into dates and numbers, if any does. A comma loses ties: it may be a decimal.
pub fn separator(text: &str, candidates: &[u8]) -> Option<u8> {
    let score = |separator| {
        // A quote that this separator leaves open says nothing yet about the file.
        let grid = Grid::read(text, separator, PROBED_ROWS).or_else(|_| {
            let lines: Vec<_> = text.lines().take(PROBED_ROWS).collect();
            Grid::read(&lines.join("\n").replace('"', ""), separator, PROBED_ROWS)
        });
        let is_data = |cell| numbers::is_number(cell) || dates::is_time(cell);
        grid.as_ref().map_or(0, |grid| grid.rows().filter(|row| row.width() > 1 && row.cells().any(is_data)).count())
    };
    let scores = candidates.iter().rev().map(|separator| (score(*separator), *separator));
    scores.filter(|(score, _)| *score > 0).max_by_key(|(score, _)| *score).map(|(_, separator)| separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_read_up_to_the_limit_and_blank_ones_do_not_count() {
        assert_eq!(Grid::read_whole("1\n\n2\n3\n", b',', 3).unwrap().rows().len(), 3);
        let error = Grid::read_whole("1\n2\n3\n4\n", b',', 3).err().unwrap();
        assert_eq!(error.cause, "is above asgsim's limit of 3 rows");
    }
}
