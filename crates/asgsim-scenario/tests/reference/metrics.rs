//! `docs/reference/metrics.md`: the prose of `metrics.md.in`, with a row for each metric.

use std::collections::BTreeMap;

use asgsim_scenario::{Metric, Unit};

use crate::assert_current;
use crate::template::fill;

#[test]
fn the_page_of_metrics_is_current() {
    let mut metrics = Metric::ALL.to_vec();
    metrics.sort_by_key(|metric| metric.as_str());
    let mut tables = BTreeMap::<String, String>::new();
    for metric in metrics {
        let table = tables.entry(section(metric).into());
        *table.or_insert_with(|| "| Metric | Unit | Meaning |\n|---|---|---|".into()) += &row(metric);
    }
    assert_current("metrics.md", &fill(include_str!("metrics.md.in"), tables));
}

fn section(metric: Metric) -> &'static str {
    use Metric::*;
    match metric {
        _ if metric.is_of_cluster() => "Replicas",
        _ if metric.is_wait() || metric.is_latency() => "Times",
        _ if !metric.work_kinds().is_empty() => "Work",
        _ if matches!(metric.unit(), Unit::Hours | Unit::Money) => "Cost",
        MinServing | OutageTime | OutagesUnfinished | RolloutsFailed | RolloutsUnfinished | RolloutTime => "Service",
        _ => "Lifecycle",
    }
}

fn row(metric: Metric) -> String {
    let meaning = Vec::from_iter(metric.description().split_whitespace()).join(" ");
    assert!(meaning.ends_with('.'), "describe {metric} in whole sentences");
    let per_app = if Metric::OF_APPS.contains(&metric) { format!(", `{metric}.APP`") } else { String::new() };
    let unit = format!("{:?}", metric.unit()).to_lowercase();
    format!("\n| `{metric}`{per_app} | {unit} | {meaning} |")
}
