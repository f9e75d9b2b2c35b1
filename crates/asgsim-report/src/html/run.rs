//! The page of one run. All of it but the charts reads without a script.

use asgsim_engine::{Metrics, Outcome, Verdict};
use asgsim_scenario::{Metric, MetricKey, Scenario};

use super::document::{Document, card, finding, findings, message, tile};
use super::losses::lost_work;
use super::run_data;
use crate::Chronicle;
use crate::line::Line;
use crate::markup::{Element, el};
use crate::picture::{glyph, swatch};
use crate::story::Timeline;
use crate::words::notable::{notable, place};
use crate::words::{amount, clock, happenings, results, unserved};

/// They are joined into one module, so each can use what those before it define.
const SCRIPTS: [&str; 8] = [
    include_str!("../../assets/words.js"),
    include_str!("../../assets/view.js"),
    include_str!("../../assets/plot.js"),
    include_str!("../../assets/lanes.js"),
    include_str!("../../assets/charts.js"),
    include_str!("../../assets/instance.js"),
    include_str!("../../assets/find.js"),
    include_str!("../../assets/controls.js"),
];

/// What is shown beside the expectations, while there is room.
const KEY_METRICS: [Metric; 9] = [
    Metric::OutageTime,
    Metric::WorkLost,
    Metric::RolloutTime,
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
    let ((verdict, explanation), judged) = match chronicle.interrupted_at() {
        Some(at) => (results::no_verdict(at), &[][..]),
        None => (results::verdict(&chronicle.story, outcome), &outcome.expectations[..]),
    };
    let seed_caveat = results::seed_caveat(&chronicle.story, outcome).filter(|_| chronicle.interrupted_at().is_none());
    let header = el("header")
        .child(el("h1").line(&verdict).text(" ").child(el("small").line(&explanation)))
        .children(
            seed_caveat
                .map(|(sentence, sweep)| el("p").class("faint").text(sentence).text(" ").child(el("code").text(sweep))),
        )
        .child(el("p").class("faint").text(results::which_run(scenario)))
        .children(scenario.traces().map(|trace| el("p").class("faint").text(trace)))
        .child(tiles(judged, &notable(scenario, outcome)));
    let mut content = vec![header];
    content.extend(explanations(judged));
    content.extend(lost_work(scenario, chronicle.story.losses()));
    content.extend(work_not_done(&unserved(scenario, chronicle.story.work(), &outcome.metrics)));
    content.extend(findings(outcome.findings.iter().map(|it| finding(it.code, "", &[it.text()])).collect()));
    content.push(explorer(chronicle));
    content.extend([metrics(scenario, &outcome.metrics), timeline(scenario, chronicle.story.timeline())]);
    content
        .push(el("script").set("type", "application/json").set("id", "run").json(&run_data::of(scenario, chronicle)));
    let title = format!("Run of {}", scenario.group.name);
    Document { title, style: include_str!("../../assets/run.css"), scripts: &SCRIPTS, content }.render()
}

fn tiles(judged: &[Verdict], notable: &[(MetricKey, f64)]) -> Element {
    let mut verdicts: Vec<_> = judged.iter().collect();
    verdicts.sort_by_key(|verdict| verdict.passed);
    let tile =
        |tone, key: &MetricKey, value: &str, remark: &str| tile(tone, [&key.title(), &key.to_string()], value, remark);
    let expected = |verdict: &Verdict| {
        let (tone, sign) = if verdict.passed { ("good", '✓') } else { ("bad", '✗') };
        let remark = format!("{sign} {}", results::expected(verdict));
        tile(tone, &verdict.expectation.metric, &results::measured(verdict), &remark)
    };
    let others = KEY_METRICS.into_iter().filter(|metric| judged.iter().all(|it| it.expectation.metric != *metric));
    let others = others.filter_map(|metric| notable.iter().find(|(key, _)| *key == metric));
    let others = others.map(|(key, value)| tile("plain", key, &amount(*value, key.unit()), ""));
    // An implied expectation that was met tells little, so it crowds nothing out.
    let room = TILES.saturating_sub(verdicts.iter().filter(|it| !(it.expectation.implied && it.passed)).count());
    el("ul").class("tiles").children(verdicts.into_iter().map(expected).chain(others.take(room)))
}

fn explanations(judged: &[Verdict]) -> Option<Element> {
    let items: Vec<_> = judged.iter().filter_map(results::explanation).map(|text| message(el("li"), &text)).collect();
    (!items.is_empty()).then(|| card("Why it failed", "").child(el("ul").class("findings").children(items)))
}

fn work_not_done(sentences: &[Line]) -> Option<Element> {
    let items = el("ul").class("findings losses").children(sentences.iter().map(|sentence| el("li").line(sentence)));
    (!sentences.is_empty()).then(|| card("Work not done", "").child(items))
}

/// The frame that the scripts draw in.
fn explorer(chronicle: &Chronicle) -> Element {
    let buttons = [
        ("earlier", "←", "Earlier"),
        ("zoom-out", "−", "Zoom out"),
        ("zoom-in", "+", "Zoom in"),
        ("later", "→", "Later"),
        ("reset", "Whole run", "Show the whole run"),
    ];
    let buttons = buttons
        .map(|(id, face, name)| el("button").set("id", id).set("title", name).set("aria-label", name).text(face));
    let switch = |id, name| el("label").child(el("input").set("type", "checkbox").set("id", id)).text(name);
    let find = el("input").set("type", "search").set("id", "find").set("placeholder", "Find an id or zone");
    let toolbar = el("div")
        .class("toolbar")
        .child(find.set("aria-label", "Find an id or zone"))
        .child(switch("troubled", "Only timeouts and lost work"))
        .child(switch("tall", "Full-size lanes"))
        .child(el("div").class("buttons").children(buttons));
    let plots = el("div")
        .set("id", "plots")
        .set("tabindex", 0)
        .set("role", "group")
        .set("aria-label", "Timeline. Up and down choose an instance, left and right move, plus and minus zoom.");
    let hint = "Click a lane for its story. Drag across a stretch of time to zoom in, and double-click to zoom out.";
    let timeline = el("section")
        .class("card")
        .child(el("h2").text("Instances").children(["shown", "zoomed"].map(|id| el("small").set("id", id))))
        .child(toolbar)
        .child(el("p").set("id", "found").set("role", "status"))
        .child(legend(chronicle))
        .child(el("noscript").child(el("p").class("warning").text("The lanes and charts need JavaScript.")))
        .child(plots)
        .children(chronicle.omissions().into_iter().map(|note| el("p").class("note warning").text(note)))
        .child(el("p").class("note faint").text(hint));
    let instance = el("aside").class("card").set("id", "instance").set("aria-live", "polite");
    el("div").class("explorer").child(timeline).child(instance)
}

fn legend(chronicle: &Chronicle) -> Element {
    let (phases, marks) = chronicle.legend();
    let item = |symbol, left: i8, meaning| {
        el("li").child(el("svg").set("viewBox", format!("{left} -7 14 14")).child(symbol)).text(meaning)
    };
    let marks = marks.into_iter().map(|mark| item(glyph(mark), mark.middle() - 7, mark.name()));
    el("ul")
        .class("legend")
        .children(phases.into_iter().map(|phase| item(swatch(phase), -7, phase.name())))
        .children(marks)
}

fn timeline(scenario: &Scenario, told: &Timeline) -> Element {
    let rows = told.entries().into_iter().map(|entry| {
        el("li")
            .child(el("time").text(clock(entry.first)))
            .child(el("span").line(&happenings::in_full(&entry, scenario)))
    });
    card("What happened", happenings::grouping(told))
        .child(el("ol").class("log").children(rows))
        .children(happenings::omission(told).map(|more| el("p").class("note faint").text(more)))
}

/// Every metric that has a value. Where there are several workloads, each one's are folded away below.
fn metrics(scenario: &Scenario, metrics: &Metrics) -> Element {
    let mut measured: Vec<_> = metrics.iter_keys().filter_map(|(key, value)| Some((key, value?))).collect();
    measured.sort_by_key(|(key, _)| place(key.metric));
    let row = |(key, value): &(MetricKey, f64)| {
        let name = el("dt").text(key.metric.title()).child(el("code").text(key));
        el("div").child(name).child(el("dd").text(amount(*value, key.unit())))
    };
    let list = |workload| {
        el("dl")
            .class("metrics")
            .children(measured.iter().filter(|(key, _)| key.workload.as_ref() == workload).map(row))
    };
    let several = scenario.workloads.iter().filter(|_| scenario.workloads.len() > 1);
    card("Metrics", "").child(list(None)).children(several.map(|workload| {
        el("details").child(el("summary").text(format!("Workload {}", workload.name))).child(list(Some(&workload.name)))
    }))
}
