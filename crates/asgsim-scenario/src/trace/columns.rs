//! Finds the header, the data, and the columns of times and counts in a table.

use super::grid::{self, Grid, NO_SEPARATOR, PROBED_ROWS, Row};
use super::names::{has_word, name_matches};
use super::{
    Decimals, Entry, ReadOptions, RowKind, Series, TraceError, dates, listed, numbers, quantity, quoted,
    require_complete, times,
};
use crate::{Span, limits};

pub(super) fn series(text: &str, options: &ReadOptions) -> Result<Series, TraceError> {
    let spaced = || grid::separator(text, b" ").filter(|_| options.row_kind == RowKind::Period);
    let mut separator = grid::separator(text, b"\t;|,").or_else(spaced).unwrap_or(NO_SEPARATOR);
    if separator == b',' && options.row_kind == RowKind::Arrival && has_one_column(text) {
        separator = NO_SEPARATOR;
    }
    let grid = Grid::read_whole(text, separator, limits::TRACE_ROWS)?;
    let decimals = if matches!(separator, b',' | NO_SEPARATOR) { Decimals::LikelyPoint } else { Decimals::Unknown };
    Table::of_lines(&grid, separator == b' ')?.series(options, decimals)
}

/// Whether the commas in a file are within its times, as in `12,5` under a header of one cell.
fn has_one_column(text: &str) -> bool {
    let Ok(grid) = Grid::read(text, NO_SEPARATOR, PROBED_ROWS) else { return false };
    let mut lines = grid.rows().map(|row| row.cell(0));
    let is_time = |line| numbers::is_number(line) || dates::parse_date(line).is_some();
    lines.next().is_some_and(|header| !header.contains(',') && !is_time(header)) && lines.all(is_time)
}

pub(super) struct Table<'a> {
    /// What a message calls a row.
    noun: &'static str,
    /// The name of the metric that every column is a statistic of.
    label: Option<&'a str>,
    /// The line above the table, which is used to describe a column that has no name.
    title: Option<String>,
    /// The rows that name the columns, the chief one first. The CloudWatch console writes several.
    headers: Vec<Row<'a>>,
    /// The console's row that says whether each series is complete.
    status_codes: Option<Row<'a>>,
    rows: Vec<Row<'a>>,
    width: usize,
}

impl<'a> Table<'a> {
    /// A table that is known to have nothing else in it, and at least one row.
    pub fn of_datapoints(noun: &'static str, header: &'a Grid, rows: &'a Grid, label: Option<&'a str>) -> Self {
        let width = header.rows().chain(rows.rows()).map(Row::width).max().unwrap_or(0);
        let (headers, rows) = (header.rows().collect(), rows.rows().collect());
        Self { noun, label, title: None, headers, status_codes: None, rows, width }
    }

    /// The table among a file's lines, without the titles, notes and totals around it.
    fn of_lines(grid: &'a Grid, is_spaced: bool) -> Result<Self, TraceError> {
        let mut rows: Vec<_> = grid.rows().collect();
        let (start, anchor) = first_data_row(&rows).ok_or_else(|| {
            let found = rows.last().map_or("is empty".into(), |row| {
                format!("has no row with a time; row {} has {}", row.number, listed(row.cells()))
            });
            TraceError::new(found, "give each row a time, such as 2026-01-05T09:30:00Z or a number of seconds")
        })?;
        let above: Vec<_> = rows.drain(..start).collect();
        let headed = |word: &str| above.iter().copied().find(|row| row.cell(0).eq_ignore_ascii_case(word));
        let headers: Vec<_> = match (headed("Id"), headed("StatusCode")) {
            (Some(id), Some(_)) => above.last().copied().into_iter().chain([id]).chain(headed("Full label")).collect(),
            _ => headers_among(&above, &rows, is_spaced)?,
        };
        let title = above.iter().rev().nth(headers.len()).map(|row| row.cells().collect::<Vec<_>>().join(" "));
        let is_note = |row: &Row| row.width() == 1 && row.cell(0).starts_with(char::is_alphabetic);
        while rows[0].width() > 1 && rows.last().is_some_and(|row| is_note(row) && !is_datum(row.cell(0))) {
            rows.pop();
        }
        let repeats_header = |row: &Row| headers.iter().any(|header| header.cells().eq(row.cells()));
        rows.retain(|row| is_datum(row.cell(anchor)) || !(is_comment_or_total(*row) || repeats_header(row)));
        let width = headers.iter().map(|header| header.width()).max();
        if let Some((row, width)) = width.and_then(|width| Some((rows.iter().find(|row| row.width() > width)?, width)))
        {
            return Err(TraceError::new(
                format!("row {}: has more cells than the header's {width}: {}", row.number, listed(row.cells())),
                "name every column, and put quotes around a value that holds the separator",
            ));
        }
        let width = rows.iter().map(|row| row.width()).chain(width).max().unwrap_or(0);
        Ok(Self { noun: "row", label: None, title, headers, status_codes: headed("StatusCode"), rows, width })
    }

    pub fn series(&self, options: &ReadOptions, decimals: Decimals) -> Result<Series, TraceError> {
        let time = self.time_column(options)?;
        let clock = self.time_of_day_column(time);
        let count = (options.row_kind == RowKind::Period).then(|| self.count_column(time, options)).transpose()?;
        let rate_unit = count.map_or(Ok(None), |count| self.rate_unit(count, options))?;
        let entries = self.rows.iter().map(|row| Entry {
            number: row.number,
            time: clock
                .map_or_else(|| row.cell(time).into(), |clock| format!("{} {}", row.cell(time), row.cell(clock))),
            count: count.map_or("", |count| row.cell(count)).into(),
        });
        let (time_name, column) = (self.name(time), self.name(count.unwrap_or(time)));
        Ok(Series { noun: self.noun, time_name, column, rate_unit, decimals, entries: entries.collect() })
    }

    /// Judges a column of values by all that the table says of it, which may be in a column beside it.
    fn rate_unit(&self, column: usize, options: &ReadOptions) -> Result<Option<Span>, TraceError> {
        self.status_codes.map_or(Ok(()), |codes| require_complete(codes.cell(column)))?;
        let descriptions = ["unit", "units", "statistic", "stat", "metric", "metricname", "label", "series", "query"];
        let describes = |other: &usize| {
            let is_named_so = self.names(*other).any(|name| has_word(name, &descriptions));
            (is_named_so || self.headers.is_empty()) && !is_datum(self.rows[0].cell(*other))
        };
        let beside = (0..self.width).filter(describes).map(|other| self.rows[0].cell(other));
        let title = self.title.as_deref().filter(|_| self.names(column).all(|name| name_matches(name, "value")));
        let names = self.names(column).chain(self.label).chain(beside).chain(title);
        quantity::rate_unit(&self.name(column), names, options)
    }

    fn names(&self, column: usize) -> impl Iterator<Item = &'a str> {
        self.headers.iter().map(move |header| header.cell(column)).filter(|name| !name.is_empty())
    }

    fn name(&self, column: usize) -> String {
        self.names(column).next().map_or_else(|| (column + 1).to_string(), String::from)
    }

    fn listed(&self, columns: impl IntoIterator<Item = usize>) -> String {
        listed(columns.into_iter().map(|column| self.name(column)))
    }

    /// The column that `key` picks, by name or by its number from 1.
    fn picked(&self, key: &str, wanted: &str) -> Result<usize, TraceError> {
        let is_it = |column: &usize| self.names(*column).any(|name| name_matches(name, wanted));
        let named: Vec<_> = (0..self.width).filter(is_it).collect();
        match (&named[..], wanted.parse::<usize>()) {
            ([column], _) => Ok(*column),
            ([], Ok(number)) if (1..=self.width).contains(&number) => Ok(number - 1),
            ([], _) => Err(TraceError::new(
                format!("has no column {}", quoted(wanted)),
                format!("set `{key}` to one of {}", self.listed(0..self.width)),
            )),
            ([first, ..], _) => Err(TraceError::new(
                format!("has {} columns named {}", named.len(), quoted(wanted)),
                format!("pick one by its number, as in {key} = \"{}\"", first + 1),
            )),
        }
    }

    fn mostly(&self, column: usize, is: impl Fn(&str) -> bool) -> bool {
        let probed = &self.rows[..self.rows.len().min(PROBED_ROWS)];
        2 * probed.iter().filter(|row| is(row.cell(column))).count() >= probed.len()
    }

    fn has_bare_dates(&self, column: usize) -> bool {
        self.mostly(column, |cell| !cell.contains(':') && dates::parse_date(cell).is_some())
    }

    /// The column of times of day that completes a column of bare dates.
    fn time_of_day_column(&self, dates: usize) -> Option<usize> {
        let is_clock = |column: &usize| self.mostly(*column, |cell| dates::clock(cell).is_some());
        [dates + 1].into_iter().chain(0..self.width).find(is_clock).filter(|_| self.has_bare_dates(dates))
    }

    fn time_column(&self, options: &ReadOptions) -> Result<usize, TraceError> {
        if let Some(wanted) = &options.time_column {
            return self.picked("trace_time_column", wanted);
        }
        let columns_of =
            |is: &dyn Fn(&str) -> bool| (0..self.width).filter(|at| self.mostly(*at, is)).collect::<Vec<_>>();
        let says_time = |column: &usize| self.names(*column).any(times::names_time);
        let numeric = columns_of(&numbers::is_number);
        let kinds = [
            columns_of(&|cell| dates::parse_date(cell).is_some()),
            columns_of(&times::is_epoch)
                .into_iter()
                .filter(|at| self.headers.is_empty() || *at == 0 || says_time(at))
                .collect(),
            columns_of(&|cell| dates::clock(cell).is_some()),
            numeric.iter().copied().filter(says_time).collect(),
        ];
        let mut found = kinds.iter().find(|found| !found.is_empty()).cloned().unwrap_or_default();
        // A column of dates without times is not preferred to a numeric column, which may give the time more precisely.
        if let [date] = found[..]
            && self.has_bare_dates(date)
            && self.time_of_day_column(date).is_none()
        {
            found = (0..self.width).filter(|column| kinds.iter().any(|kind| kind.contains(column))).collect();
        }
        if found.len() > 1 {
            let starts = ["timestamp", "start", "from", "arrival", "arrived", "created", "submitted", "queued"];
            let is_start = |column: &usize| self.names(*column).any(|name| has_word(name, &starts));
            found = Some(found.iter().copied().filter(is_start).collect::<Vec<_>>())
                .filter(|f| f.len() == 1)
                .unwrap_or(found);
        }
        let is_plain =
            self.width == 1 || self.headers.is_empty() && self.width == 2 && options.row_kind == RowKind::Period;
        match found[..] {
            [column] => Ok(column),
            [] if is_plain => Ok(0),
            [] => Err(TraceError::new(
                format!(
                    "no column is clearly the time; {} {} has {}",
                    self.noun,
                    self.rows[0].number,
                    listed(self.rows[0].cells())
                ),
                format!(
                    "write times like 2026-01-05T09:30:00Z, or set `trace_time_column` to one of {}",
                    self.listed(0..self.width)
                ),
            )),
            _ => Err(TraceError::new(
                format!("has several columns of times: {}", self.listed(found)),
                "set `trace_time_column` to the one that says when work arrives",
            )),
        }
    }

    fn count_column(&self, time: usize, options: &ReadOptions) -> Result<usize, TraceError> {
        if let Some(wanted) = &options.column {
            return match self.picked("trace_column", wanted)? {
                column if column == time => Err(TraceError::new(
                    format!("column {} holds the times", quoted(wanted)),
                    "set `trace_column` to the column of counts",
                )),
                column => Ok(column),
            };
        }
        // Data frames are saved with their row numbers in a first column that has no name.
        let is_index = |column| column == 0 && !self.headers.is_empty() && self.names(0).next().is_none();
        let mut found: Vec<_> = (0..self.width).filter(|column| *column != time && !is_index(*column)).collect();
        if found.len() > 1 {
            found.retain(|column| self.rows.iter().any(|row| numbers::is_number(row.cell(*column))));
        }
        let sums: Vec<_> = found.iter().copied().filter(|column| name_matches(&self.name(*column), "Sum")).collect();
        match (if sums.is_empty() { &found } else { &sums })[..] {
            [column] => Ok(column),
            [] => Err(TraceError::new(
                "has no column of counts",
                "if each row is one arrival, give the file as `arrivals`",
            )),
            _ => Err(TraceError::new(
                format!("has several columns of numbers: {}", self.listed(found)),
                "set `trace_column` to the one that counts arrivals\nif each row is one arrival, give the file as `arrivals`",
            )),
        }
    }
}

/// The rows that name the columns, among those `above` the data, the nearest first. A lone cell above wider rows is a
/// title, and a row of units may stand under the names.
fn headers_among<'a>(above: &[Row<'a>], data: &[Row], is_spaced: bool) -> Result<Vec<Row<'a>>, TraceError> {
    let is_header = |row: &&Row| row.width() > 1 || data[0].width() == 1;
    let mut headers: Vec<_> = above.iter().rev().take_while(is_header).take(2).copied().collect();
    // Between spaces, a name of several words would move every later name to the wrong column.
    let width = data.iter().take(PROBED_ROWS).map(|row| row.width()).max().unwrap_or(0);
    if let Some(at) = headers.iter().position(|header| is_spaced && header.width() > width) {
        if at == 0 && !headers[0].cell(0).starts_with('#') {
            let cause = format!("row {}: has more words than the {width} columns under it", headers[0].number);
            return Err(TraceError::new(
                cause,
                "name each column in one word, such as req/s, or separate them by commas",
            ));
        }
        headers.truncate(at);
    }
    let names_time = |row: &Row| row.cells().any(times::names_time);
    if matches!(&headers[..], [nearest, above] if names_time(nearest) && !names_time(above)) {
        headers.pop();
    }
    Ok(headers)
}

fn is_datum(cell: &str) -> bool {
    numbers::is_number(cell) || dates::is_time(cell)
}

/// Whether a row that has no time is a comment, a Markdown fence or a total.
fn is_comment_or_total(row: Row) -> bool {
    let summaries = ["total", "totals", "subtotal", "sum", "average", "mean"];
    row.filled().next().is_some_and(|first| first.starts_with(['#', '`']) || has_word(first, &summaries))
}

/// The first row of data, and the column used to find it: the one with the most times or, failing that, the most
/// numbers.
fn first_data_row(rows: &[Row]) -> Option<(usize, usize)> {
    let rows = &rows[..rows.len().min(PROBED_ROWS)];
    let width = rows.iter().map(|row| row.width()).max()?;
    let fullest = |is: fn(&str) -> bool| {
        let tallies = (0..width).rev().map(|at| (rows.iter().filter(|row| is(row.cell(at))).count(), at, is));
        tallies.max_by_key(|(tally, ..)| *tally)
    };
    let (timed, numbered) = (fullest(dates::is_time)?, fullest(numbers::is_number)?);
    let (_, anchor, is) = if 2 * timed.0 > numbered.0 { timed } else { numbered };
    let is_names = |row: &Row| row.width() > 1 && !row.cells().any(is_datum);
    let is_title = |at: usize| rows[at].filled().count() == 1 && rows.get(at + 1).is_some_and(is_names);
    let mut start = (0..rows.len()).find(|at| is(rows[*at].cell(anchor)) && !is_title(*at))?;
    // A first row whose time is damaged must be reported, not taken for the header.
    let is_damaged = |at: usize| {
        let (row, cell) = (rows[at], rows[at].cell(anchor));
        let is_under_names = rows[..at].last().is_some_and(|above| is_names(above) && above.width() >= row.width());
        let has_data = row.cells().any(is_datum) && row.cell(0) != "Label";
        has_data && is_under_names || cell.starts_with(|c: char| c.is_ascii_digit()) && (has_data || width == 1)
    };
    start = (0..start)
        .find(|at| (*at..start).all(|at| rows[at].cells().any(is_datum) || width == 1) && is_damaged(*at))
        .unwrap_or(start);
    Some((start, anchor))
}
