//! A sweep as CSV. Times are in seconds, an empty cell has no value, and no cell can be taken for a formula.

use asgsim_scenario::{MetricKey, printable};
use asgsim_study::{Estimate, Finished, Standing, Sweep};
use indexmap::IndexSet;
use serde_json::Value;

/// A heading, and a row for each point: its values, its pass rate and metrics, their differences from the first's, and
/// its bounds across runs.
pub fn points(sweep: &Sweep) -> String {
    let metrics = || sweep.points.iter().take(1).flat_map(|point| point.metrics.keys());
    let names = || ["pass_rate".into()].into_iter().chain(metrics().map(MetricKey::to_string));
    let estimated = names().chain(names().map(|name| format!("{name}_diff")));
    let ends = estimated.flat_map(|name| ["", "_low", "_high"].map(|end| text(&format!("{name}{end}"))));
    let bounded: IndexSet<_> =
        sweep.points.iter().flat_map(|it| &it.across_runs).map(|it| &it.expectation.metric).collect();
    let bounds = bounded
        .iter()
        .flat_map(|key| ["", "_low", "_high", "_held"].map(|end| text(&format!("{key}_across_runs{end}"))));
    let keys = sweep.about.keys.iter().map(|key| text(key));
    let heading = line(keys.chain(["runs".into(), "passed".into()]).chain(ends).chain(bounds));
    let rows = sweep.points.iter().map(|point| {
        let mut estimates: Vec<_> = [&point.pass_rate].into_iter().chain(point.metrics.values()).copied().collect();
        match &point.difference {
            Some(difference) => {
                estimates.extend([&difference.pass_rate].into_iter().chain(difference.metrics.values()))
            }
            None => estimates.resize(2 * estimates.len(), Estimate::default()),
        }
        let ends = estimates.into_iter().flat_map(|it| [it.mean, it.low, it.high]).map(number);
        let bounds = bounded.iter().flat_map(|key| {
            let bound = point.across_runs.iter().find(|bound| bound.expectation.metric == **key);
            let estimate = bound.map(|bound| bound.estimate).unwrap_or_default();
            [estimate.mean, estimate.low, estimate.high, bound.map(|it| (it.standing == Standing::Held).into())]
                .map(number)
        });
        let counts = [point.runs, point.passed].map(|n| n.to_string());
        line(point.values.values().map(value).chain(counts).chain(ends).chain(bounds))
    });
    [heading].into_iter().chain(rows).collect()
}

/// The heading of the rows that [`run`] gives.
pub fn run_heading(keys: &[String], metrics: &[MetricKey]) -> String {
    let names = ["run", "seed", "passed"].map(String::from).into_iter().chain(metrics.iter().map(MetricKey::to_string));
    line(keys.iter().cloned().chain(names).map(|name| text(&name)))
}

/// One run's row, with these of its metrics.
pub fn run(Finished { values, row, .. }: Finished<'_>, metrics: &[MetricKey]) -> String {
    let about = [row.run, row.seed, row.passed.into()].map(|whole| whole.to_string());
    line(values.values().map(value).chain(about).chain(metrics.iter().map(|key| number(row.metrics.get_key(key)))))
}

fn line(cells: impl Iterator<Item = String>) -> String {
    let mut bytes = Vec::new();
    csv::WriterBuilder::new()
        .buffer_capacity(512)
        .from_writer(&mut bytes)
        .write_record(cells)
        .expect("memory takes it");
    String::from_utf8(bytes).expect("the cells are text")
}

fn number(value: Option<f64>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn value(value: &Value) -> String {
    match value {
        Value::Number(number) => number.to_string(),
        Value::String(words) => text(words),
        other => text(&other.to_string()),
    }
}

/// Puts an apostrophe where a formula could start: at the front and, since many locales split cells there, after a
/// semicolon.
fn text(words: &str) -> String {
    let defused = |part: &str| {
        let is_formula =
            part.trim_start_matches(|c: char| c.is_whitespace() || c == '"').starts_with(['=', '+', '-', '@']);
        if is_formula { format!("'{part}") } else { part.into() }
    };
    printable(words).split_inclusive(';').map(defused).collect()
}

#[test]
fn text_that_could_be_a_formula_is_defused_and_numbers_are_not() {
    let cells = serde_json::json!(["=1+1", " @A1", "-2", -2, "a;+b", "\t=1", "web-2", ["x", 1]]);
    let written = line(cells.as_array().unwrap().iter().map(value));
    assert_eq!(written, "'=1+1,' @A1,'-2,-2,a;'+b,\\t=1,web-2,\"[\"\"x\"\",1]\"\n");
}
