//! The JSON of `aws cloudwatch get-metric-data` and `get-metric-statistics`, whole or as `--query` leaves it.
//!
//! Values stay slices of the text until they are used, so that memory follows the size of the file.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::columns::Table;
use super::grid::Grid;
use super::names::name_matches;
use super::{Decimals, Entry, ReadOptions, RowKind, Series, TraceError, listed, quantity, quoted, require_complete};
use crate::limits;

const EXPECTED: &str =
    "save the output of `aws cloudwatch get-metric-data` or `get-metric-statistics`, or a list of its datapoints";
/// What a message calls an entry.
const NOUN: &str = "datapoint";
/// CloudWatch gives a datapoint its time, its unit, and at most five statistics and ten percentiles.
const MOST_MEMBERS: usize = 32;

/// Any object that holds series: a command's whole output, or one of the results of `get-metric-data`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Output<'a> {
    #[serde(borrow)]
    metric_data_results: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    datapoints: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    timestamps: Option<&'a RawValue>,
    label: Option<String>,
}

/// One page of a series. The AWS CLI lists a long series once for each page.
#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page<'a> {
    #[serde(default)]
    id: String,
    #[serde(default)]
    label: String,
    #[serde(borrow)]
    timestamps: Vec<&'a RawValue>,
    #[serde(borrow)]
    values: Vec<&'a RawValue>,
    status_code: Option<String>,
}

pub(super) fn is_json(text: &str) -> bool {
    // JSON under a comment or a Markdown fence is refused, but as JSON, so that the message names the cause.
    let mut text = text.trim_start();
    while let Some((_, rest)) = text.split_once('\n').filter(|_| text.starts_with("//") || text.starts_with("```")) {
        text = rest.trim_start();
    }
    let has_key = [r#""Datapoints":"#, r#""MetricDataResults":"#].iter().any(|key| text.contains(key));
    has_key
        || text.starts_with('{')
        || text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', '[', '"', ']']))
}

pub(super) fn series(text: &str, options: &ReadOptions) -> Result<Series, TraceError> {
    let whole: &RawValue = parse(text)?;
    if options.row_kind == RowKind::Arrival {
        return Err(TraceError::new("holds values by period, not single arrivals", "give it as `trace`"));
    }
    if !whole.get().starts_with('[') {
        return match parse(text)? {
            Output { metric_data_results: Some(pages), .. } => metric_data(&pages_of(&pages)?, options),
            Output { datapoints: Some(points), label, .. } => datapoints(&points, label.as_deref(), options),
            Output { timestamps: Some(_), .. } => metric_data(&[parse(text)?], options),
            _ => Err(TraceError::new("has neither MetricDataResults nor Datapoints", EXPECTED)),
        };
    }
    let list: Vec<&RawValue> = parse(text)?;
    let is_page = |item: &RawValue| item.get().starts_with('{') && parse::<Page>(item.get()).is_ok();
    let list_of = |item, is: fn(&str) -> bool| {
        parse::<Vec<&RawValue>>(RawValue::get(item)).ok().filter(|values| values.iter().all(|value| is(value.get())))
    };
    // `--query 'MetricDataResults[0].[Timestamps, Values]'` leaves a list of times beside a list of numbers.
    if let [times, counts] = list[..]
        && let Some(timestamps) = list_of(times, |time| time.starts_with('"'))
        && let Some(values) = list_of(counts, |count| !count.starts_with('"'))
    {
        return metric_data(&[Page { timestamps, values, ..Page::default() }], options);
    }
    match list.first() {
        Some(first) if is_page(first) => metric_data(&pages_of(&list)?, options),
        _ => datapoints(&list, None, options),
    }
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, TraceError> {
    serde_json::from_str(text).map_err(|error| {
        TraceError::new(format!("is not CloudWatch's JSON: {}", error.to_string().escape_debug()), EXPECTED)
    })
}

fn pages_of<'a>(results: &[&'a RawValue]) -> Result<Vec<Page<'a>>, TraceError> {
    let page = |(number, result): (usize, &&'a RawValue)| {
        let unread =
            |_| TraceError::new(format!("result {number}: is not a series with Timestamps and Values"), EXPECTED);
        serde_json::from_str(result.get()).map_err(unread)
    };
    (1..).zip(results).map(page).collect()
}

/// A value as a cell of CSV would hold it.
fn cell(value: &RawValue) -> String {
    let text = Some(value.get()).filter(|json| json.starts_with('"')).and_then(|json| parse::<String>(json).ok());
    text.as_deref().unwrap_or(value.get()).trim().into()
}

fn require_some(datapoints: usize) -> Result<(), TraceError> {
    match datapoints {
        0 => Err(TraceError::new("has no datapoints", "check the metric's dimensions, its region and the time range")),
        1..=limits::TRACE_ROWS => Ok(()),
        _ => Err(TraceError::new(
            format!("is above asgsim's limit of {} datapoints", limits::TRACE_ROWS),
            "export it with a longer period",
        )),
    }
}

fn metric_data(pages: &[Page], options: &ReadOptions) -> Result<Series, TraceError> {
    let mut all = IndexMap::<_, Vec<&Page>>::new();
    pages.iter().for_each(|page| all.entry((page.id.as_str(), page.label.as_str())).or_default().push(page));
    let names = listed(all.keys().flat_map(|(id, label)| [id, label]).filter(|name| !name.is_empty()));
    let fix = format!("set `trace_column` to the Id or Label of one: {names}");
    // A series whose names `--query` has dropped is picked by the name of its list.
    let label_of = |(id, label)| [label, id].into_iter().find(|name: &&str| !name.is_empty()).unwrap_or("Values");
    if let Some(wanted) = &options.column {
        all.retain(|&(id, label), _| name_matches(id, wanted) || name_matches(label_of((id, label)), wanted));
        if all.is_empty() {
            return Err(TraceError::new(format!("has no series {}", quoted(wanted)), fix));
        }
    }
    if all.len() > 1 {
        return Err(TraceError::new(format!("has {} series to choose from", all.len()), fix));
    }
    let ((id, label), pages) = all.pop().unwrap_or_default();
    // Every page but the last is marked PartialData.
    pages.last().and_then(|page| page.status_code.as_deref()).map_or(Ok(()), require_complete)?;
    if let Some(page) = pages.iter().find(|page| page.timestamps.len() != page.values.len()) {
        let cause = format!("has {} Timestamps but {} Values", page.timestamps.len(), page.values.len());
        return Err(TraceError::new(cause, "export it again"));
    }
    require_some(pages.iter().map(|page| page.values.len()).sum())?;
    let column = label_of((id, label));
    let rate_unit = quantity::rate_unit(column, [label, id], options)?;
    let points = (1..).zip(pages.iter().flat_map(|page| page.timestamps.iter().zip(&page.values)));
    Ok(Series {
        noun: NOUN,
        time_name: String::new(),
        column: column.into(),
        rate_unit,
        decimals: Decimals::Point,
        entries: points.map(|(number, (time, count))| Entry { number, time: cell(time), count: cell(count) }).collect(),
    })
}

/// Datapoints are the rows of a table, whatever `--query` has named their members, and also as lists with no names.
fn datapoints(points: &[&RawValue], label: Option<&str>, options: &ReadOptions) -> Result<Series, TraceError> {
    require_some(points.len())?;
    let (mut header, mut rows) = (Grid::default(), Grid::default());
    let names: Vec<_> = members(points[0]).into_iter().flatten().map(|(name, _)| name).collect();
    header.push(0, names.iter().map(String::as_str), false);
    for (number, point) in (1..).zip(points) {
        let values = match members(point) {
            Some(members) => Some(names.iter().map(|name| members.get(name).copied()).collect()),
            None => parse::<Vec<Option<&RawValue>>>(point.get()).ok().filter(|_| names.is_empty()),
        };
        let Some(values) = values.filter(|values| (2..=MOST_MEMBERS).contains(&values.len())) else {
            let cause = format!("{NOUN} {number}: {} is not a time with its statistics", quoted(point.get()));
            return Err(TraceError::new(cause, EXPECTED));
        };
        let cells: Vec<_> = values.into_iter().map(|value| value.map_or("null".into(), cell)).collect();
        rows.push(number, cells.iter().map(String::as_str), false);
    }
    require_some(rows.rows().len())?;
    Table::of_datapoints(NOUN, &header, &rows, label).series(options, Decimals::Point)
}

/// An object's members, with CloudWatch's percentiles lifted to where its other statistics are.
fn members(point: &RawValue) -> Option<IndexMap<String, &RawValue>> {
    let object = |value| Some(RawValue::get(value)).filter(|json| json.starts_with('{')).and_then(|it| parse(it).ok());
    let mut members: IndexMap<_, _> = object(point)?;
    let percentiles = members.shift_remove("ExtendedStatistics").and_then(object);
    members.extend(percentiles.into_iter().flatten());
    Some(members)
}
