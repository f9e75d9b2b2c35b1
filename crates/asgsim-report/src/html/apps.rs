//! The metrics of each app or service in a run, as a table that is folded away.

use asgsim_engine::Metrics;
use asgsim_scenario::{Metric, Scenario, Unit, capitalised};

use crate::markup::{Element, el};
use crate::words::replicas::{AppResult, worst_apps};
use crate::words::{amount, count};

/// The most apps in the table.
const LISTED: usize = 200;

pub fn apps(scenario: &Scenario, metrics: &Metrics) -> Option<Element> {
    let (apps, words) = (worst_apps(scenario, metrics), scenario.words());
    let summary = match apps.len() {
        0 => return None,
        all @ 1..=LISTED => format!("{}, the worst first", count(all, words.app)),
        all => format!("The {LISTED} worst of {}; --format json lists them all", count(all, words.app)),
    };
    let heading = |text: &str| el("th").set("scope", "col").text(text);
    let of_metric = |metric: Metric| {
        let key = format!("{metric}.{}", words.app.to_uppercase());
        heading(metric.title(words)).text(" ").child(el("code").text(key))
    };
    let headings = el("tr")
        .children([&capitalised(words.app), "Kind"].map(heading))
        .children([Metric::MinReady, Metric::OutageTime].map(of_metric));
    let row = |AppResult { app, fewest, outage }: &AppResult<'_>| {
        let fewest = fewest.map_or("none wanted".into(), |fewest| amount(fewest, Unit::Count));
        let cells = [app.name().to_string(), app.kind().to_string(), fewest, amount(*outage, Unit::Seconds)];
        el("tr").children(cells.map(|text| el("td").text(text)))
    };
    let table =
        el("table").child(el("thead").child(headings)).child(el("tbody").children(apps.iter().take(LISTED).map(row)));
    Some(el("details").child(el("summary").text(summary)).child(el("div").class("facts").child(table)))
}
