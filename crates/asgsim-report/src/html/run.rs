//! The page of one run. All of it but the charts reads without a script.

use asgsim_engine::{Metrics, Outcome, Unjudged, Verdict};
use asgsim_scenario::{Metric, MetricKey, Scenario, Words};

use super::apps::apps;
use super::chronicle::{explorer, page, timeline};
use super::document::{card, finding, findings, headline, messages, tile};
use super::losses::lost_work;
use crate::Chronicle;
use crate::line::Line;
use crate::markup::{Element, el};
use crate::words::notable::{notable, place};
use crate::words::{amount, replicas, results, unserved};

/// What is shown beside the expectations, while there is room.
const KEY_METRICS: [Metric; 12] = [
    Metric::OutageTime,
    Metric::WorkLost,
    Metric::ReplicasKilled,
    Metric::RolloutTime,
    Metric::TimeBelowBudget,
    Metric::MinReady,
    Metric::HookTimeouts,
    Metric::DrainTimeMax,
    Metric::MinServing,
    Metric::Cost,
    Metric::LatencyP99,
    Metric::InstanceHours,
];
const TILES: usize = 6;

/// A run's report: its verdict, a lane for each instance, the charts under them, and what was measured.
pub fn run(scenario: &Scenario, chronicle: &Chronicle, outcome: &Outcome) -> String {
    let no_verdict = chronicle.interrupted_at().map(results::no_verdict).or_else(|| results::incomplete(outcome));
    let seed_caveat = results::seed_caveat(&chronicle.story, outcome).filter(|_| no_verdict.is_none());
    let (verdict, judged) = match no_verdict {
        Some(why) => (why, &[][..]),
        None => (results::verdict(scenario, &chronicle.story, outcome), &outcome.expectations[..]),
    };
    let header = el("header")
        .child(headline(verdict))
        .children(
            seed_caveat
                .map(|(sentence, sweep)| el("p").class("faint").text(sentence).text(" ").child(el("code").text(sweep))),
        )
        .child(el("p").class("faint").text(results::which_run(scenario)))
        .children(scenario.traces().map(|trace| el("p").class("faint").text(trace)))
        .child(tiles(judged, &outcome.unjudged, &notable(scenario, outcome), scenario.words()));
    let mut content = vec![header];
    content.extend(explanations(scenario, &outcome.metrics, judged));
    content.extend(cluster(&replicas::summary(scenario, &chronicle.story, &outcome.metrics)));
    content.extend(lost_work(scenario, chronicle.story.losses()));
    content.extend(work_not_done(&unserved(scenario, &chronicle.story, &outcome.metrics)));
    content.extend(findings(outcome.findings.iter().map(|it| finding(it.code, "", &[it.text()])).collect()));
    content.push(explorer(chronicle));
    content.extend([metrics(scenario, &outcome.metrics), timeline(scenario, &chronicle.story)]);
    page(format!("Run of {}", scenario.group.name), content, scenario, chronicle)
}

fn tiles(judged: &[Verdict], unjudged: &[Unjudged], notable: &[(MetricKey, f64)], words: Words) -> Element {
    let mut verdicts: Vec<_> = judged.iter().collect();
    verdicts.sort_by_key(|verdict| verdict.passed);
    let tile = |tone, key: &MetricKey, value: &str, remark: &str| {
        tile(tone, [&key.title(words), &key.to_string()], value, remark)
    };
    let expected = |verdict: &Verdict| {
        let (tone, sign) = if verdict.passed { ("good", '✓') } else { ("bad", '✗') };
        let remark = format!("{sign} {}", results::expected(verdict));
        tile(tone, &verdict.expectation.metric, &results::measured(verdict), &remark)
    };
    let across_runs = unjudged.iter().map(|bound| {
        let [value, remark] = results::unjudged(bound);
        tile("plain", &bound.expectation.metric, &value, &remark)
    });
    let bounded = || judged.iter().map(|it| &it.expectation).chain(unjudged.iter().map(|it| &it.expectation));
    let others = KEY_METRICS.into_iter().filter(|metric| bounded().all(|it| it.metric != *metric));
    let others = others.filter_map(|metric| notable.iter().find(|(key, _)| *key == metric));
    let others = others.map(|(key, value)| tile("plain", key, &amount(*value, key.unit()), ""));
    // An implied expectation that was met tells little, so it crowds nothing out.
    let room = TILES.saturating_sub(verdicts.iter().filter(|it| !(it.expectation.implied && it.passed)).count());
    el("ul").class("tiles").children(verdicts.into_iter().map(expected).chain(across_runs).chain(others.take(room)))
}

fn explanations(scenario: &Scenario, metrics: &Metrics, judged: &[Verdict]) -> Option<Element> {
    let texts = judged.iter().filter_map(|verdict| results::explanation(scenario, metrics, verdict));
    messages("Why it failed", &Vec::from_iter(texts))
}

fn cluster(sentences: &[Line]) -> Option<Element> {
    (!sentences.is_empty()).then(|| card("Cluster", "").children(sentences.iter().map(|line| el("p").line(line))))
}

fn work_not_done(sentences: &[Line]) -> Option<Element> {
    let items = el("ul").class("findings losses").children(sentences.iter().map(|sentence| el("li").line(sentence)));
    (!sentences.is_empty()).then(|| card("Work not done", "").child(items))
}

/// Every metric that has a value. Where there are several workloads, each one's are folded away below, as are the
/// apps'.
fn metrics(scenario: &Scenario, metrics: &Metrics) -> Element {
    let mut measured: Vec<_> = metrics.iter_keys().filter_map(|(key, value)| Some((key, value?))).collect();
    // An app may have the name of a workload, but none of its metrics.
    measured.retain(|(key, _)| key.subject.is_none() || !Metric::OF_APPS.contains(&key.metric));
    measured.sort_by_key(|(key, _)| place(key.metric));
    let row = |(key, value): &(MetricKey, f64)| {
        let name = el("dt").text(key.metric.title(scenario.words())).child(el("code").text(key));
        el("div").child(name).child(el("dd").text(amount(*value, key.unit())))
    };
    let list = |workload| {
        el("dl").class("metrics").children(measured.iter().filter(|(key, _)| key.subject.as_ref() == workload).map(row))
    };
    let several = scenario.workloads.iter().filter(|_| scenario.workloads.len() > 1);
    let workloads = several.map(|workload| {
        el("details").child(el("summary").text(format!("Workload {}", workload.name))).child(list(Some(&workload.name)))
    });
    card("Metrics", "").child(list(None)).children(workloads).children(apps(scenario, metrics))
}
