//! What the scripts of a run's page draw, as JSON. Times are seconds, and every sentence is worded here.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Scenario, Words, capitalised, printable};
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::json::Json;
use crate::Chronicle;
use crate::chronicle::{Capacity, Lane, Load, Mark, Phase, Reservations, Steps};
use crate::line::{ID_TONE, Line, plain};
use crate::picture::ROUND_SECONDS;
use crate::story::{Departure, Entry, NodeStory, Scope};
use crate::words::{Clock, departures, drains, happenings, phrases};

pub fn of(scenario: &Scenario, chronicle: &Chronicle) -> Json {
    let mut sentences = Sentences::default();
    let lanes = chronicle.lanes.values().map(|it| lane(scenario, it, chronicle, &mut sentences)).collect();
    let mark = |mark: Mark| json!({ "colour": mark.colour(), "name": mark.name(), "shape": mark.shape(), "edge": mark.edge() });
    let phase = |phase: Phase| json!({ "colour": phase.colour(), "name": phase.name() });
    let strips = strips(scenario, chronicle, &mut sentences);
    let calendar = match chronicle.story.clock {
        Clock::Stopwatch => Value::Null,
        Clock::Calendar { start, shows_day } => json!({ "start": start.0.as_second(), "showsDay": shows_day }),
    };
    Json::object([
        ("calendar", calendar.into()),
        ("stopped", seconds(chronicle.stopped).into()),
        ("end", seconds(chronicle.end).into()),
        ("roundSeconds", json!(ROUND_SECONDS).into()),
        ("phases", Json::from_iter(Phase::ALL.map(phase))),
        ("marks", Json::from_iter(Mark::ALL.map(mark))),
        ("lanes", lanes),
        ("withoutLane", chronicle.without_lane.into()),
        ("first", chronicle.worst_lane().into()),
        ("opening", json!(chronicle.opening().map(seconds)).into()),
        ("sentences", Json::from_iter(sentences.0)),
        ("charts", Json::from_iter(charts(chronicle, scenario.words()))),
        ("nodeTitle", if scenario.ecs.is_some() { "Its tasks" } else { "Its node" }.into()),
        ("strips", strips),
    ])
}

fn seconds(t: Time) -> f64 {
    t.elapsed().round_to(Span::from_millis(1)).as_secs_f64()
}

/// Sentences as runs of a tone and a text, each kept once. The instance's own id is left for the page to fill in.
#[derive(Default)]
struct Sentences(IndexSet<Json>);

impl Sentences {
    fn number(&mut self, lane: &Lane, line: &Line) -> usize {
        let id = printable(lane.instance.as_str());
        self.add(line.tones().map(|run| if run.0 == ID_TONE && run.1 == id { ("it", String::new()) } else { run }))
    }

    fn add(&mut self, runs: impl Iterator<Item = (&'static str, String)>) -> usize {
        self.0.insert_full(runs.map(|(tone, text)| Json::from_iter([tone, &text])).collect()).0
    }
}

fn lane(scenario: &Scenario, lane: &Lane, chronicle: &Chronicle, sentences: &mut Sentences) -> Value {
    let (end, clock) = (chronicle.end, chronicle.story.clock);
    let log = lane.happenings.iter().map(|(t, happening)| {
        let sentence = happenings::in_full(&Entry::once(*t, happening.clone(), Some(&lane.instance)), scenario, clock);
        json!([seconds(*t), sentences.number(lane, &sentence)])
    });
    json!({
        "id": printable(lane.instance.as_str()),
        "about": printable(&lane.about),
        "log": log.collect::<Value>(),
        "stretches": lane.stretches(end).map(|(from, to, phase)| json!([seconds(from), seconds(to), phase as u8])).collect::<Value>(),
        "marks": lane.marks.iter().map(|(t, mark)| json!([seconds(*t), *mark as u8])).collect::<Value>(),
        "troubled": lane.has(Mark::Loss) || lane.has(Mark::Timeout) || lane.has_troubled_node(),
        "departure": lane.departure.as_ref().map(|it| departure(it, scenario.words(), |line| sentences.number(lane, &line))),
    })
}

fn departure(departure: &Departure, words: Words, mut number: impl FnMut(Line) -> usize) -> Value {
    let stages =
        departure.stretches.iter().map(|it| json!([seconds(it.from), seconds(it.to), Phase::of(it.stage) as u8]));
    let told = |node: &NodeStory| {
        let drains = node.drains.iter().map(|drain| plain("The drain ").then(drains::in_full(drain)));
        drains.chain(node.kills.iter().map(|kills| drains::kills(kills, " killed", words))).collect::<Vec<_>>()
    };
    let node: Value = departure.node.as_deref().into_iter().flat_map(told).map(&mut number).collect();
    json!({
        "node": node,
        "from": seconds(departure.began),
        "to": seconds(departure.ended),
        "cause": number(plain(phrases::motive(departure.motive))),
        "picked": departure.choice.as_ref().map(|choice| number(departures::why_picked(choice))),
        "hooks": departure.waits.iter().map(|wait| number(departures::how_it_ended(wait))).collect::<Value>(),
        "time": number(departures::where_time_went(departure)),
        "stages": stages.collect::<Value>(),
    })
}

/// A series has either `steps`, each a time and the value from then on, or `means`, one for each `period` in turn.
fn charts(chronicle: &Chronicle, words: Words) -> Vec<Json> {
    let sampled = |title, name, unit, colour, read: fn(&Load) -> Option<f64>| {
        let means: Vec<_> = chronicle.loads.iter().map(|it| read(it).map(|mean| (mean * 1e6).round() / 1e6)).collect();
        let period = chronicle.period.as_secs_f64();
        let series = json!({ "name": name, "colour": colour, "style": "area", "period": period, "means": means });
        means.iter().any(Option::is_some).then(|| chart(title, unit, [series.into()]))
    };
    let capacity = &chronicle.capacity;
    let capacities = [
        stepped("in service", "supply", "area", &capacity.in_service),
        stepped("leaving", "held", "line", &capacity.leaving),
        stepped("desired", "ink", "dashes", &capacity.desired),
    ];
    let replicas = chronicle.story.cluster().into_iter().flat_map(|cluster| chronicle.replicas.worst(cluster));
    let replicas = replicas.map(|(gauge, series)| {
        let (noun, target) = match gauge.scope {
            Scope::Budget => ("budget", "needed"),
            _ => (words.app, if words == Words::ECS { "desired" } else { "wanted" }),
        };
        // The floor is often the desired count too, so it is a solid line under the dashes.
        let series = [
            Some(stepped(&format!("{} {}s", words.ready, words.replica), "supply", "area", &series.ready)),
            gauge.floor.map(|_| stepped("floor", "loss", "line", &series.floor)),
            Some(stepped(target, "ink", "dashes", &series.target)),
        ];
        chart(&format!("{} {}", capitalised(noun), printable(gauge.name.as_str())), "", series.into_iter().flatten())
    });
    let loads = [
        sampled("Load", "arrivals", "/s", "accent", |load| load.arrival_rate),
        sampled("CPU", "busy slots", "%", "accent", |load| load.cpu),
        sampled("Queue", "waiting", "", "shutdown", |load| load.queue_length),
    ];
    [chart("Capacity", "", capacities)]
        .into_iter()
        .chain(warm_pool(capacity))
        .chain(managed_scaling(chronicle))
        .chain(replicas)
        .chain(loads.into_iter().flatten())
        .collect()
}

fn chart(title: &str, unit: &str, series: impl IntoIterator<Item = Json>) -> Json {
    Json::object([("title", title.into()), ("unit", unit.into()), ("series", Json::from_iter(series))])
}

fn stepped(name: &str, colour: &str, style: &str, steps: &Steps) -> Json {
    series_of(name, colour, style, points(steps).collect())
}

fn series_of(name: &str, colour: &str, style: &str, steps: Json) -> Json {
    Json::object([("name", name.into()), ("colour", colour.into()), ("style", style.into()), ("steps", steps)])
}

fn points(steps: &Steps) -> impl Iterator<Item = Value> {
    steps.points.iter().map(|(t, value)| json!([seconds(*t), value]))
}

/// A real history does not say how many the pool was to hold.
fn warm_pool(Capacity { pool_size, warm, warming, .. }: &Capacity) -> Option<Json> {
    let all = [
        ("ready", "warming", "area", warm),
        ("launching", "launching", "line", warming),
        ("wanted", "ink", "dashes", pool_size),
    ];
    let shown = all.into_iter().filter(|(.., steps)| steps.is_ever_above_zero());
    let series: Vec<_> = shown.map(|(name, colour, style, steps)| stepped(name, colour, style, steps)).collect();
    (!series.is_empty()).then(|| chart("Warm pool", "", series))
}

/// The instances that managed scaling needs and, if there ever are any, the tasks that wait for one.
fn managed_scaling(chronicle: &Chronicle) -> impl Iterator<Item = Json> {
    let Reservations { running, needed, waiting, too_large } = &chronicle.reservations;
    // It has no value before its first datapoint, or after the duration.
    let series = |name, colour, style, steps| {
        let gap = |t| [json!([seconds(t), null])];
        let steps = gap(Time::ZERO).into_iter().chain(points(steps)).chain(gap(chronicle.stopped)).collect();
        series_of(name, colour, style, steps)
    };
    let instances = (!running.points.is_empty())
        .then(|| vec![series("instances", "supply", "area", running), series("needed", "ink", "dashes", needed)]);
    let tasks = [("for an instance", "accent", waiting), ("too large for the type", "loss", too_large)];
    let tasks = tasks.into_iter().filter(|(.., steps)| steps.is_ever_above_zero());
    let tasks = tasks.map(|(name, colour, steps)| series(name, colour, "area", steps)).collect();
    let charts = [("Managed scaling", instances.unwrap_or_default()), ("Waiting tasks", tasks)];
    let charts = charts.into_iter().filter(|(_, series)| !series.is_empty());
    charts.map(|(title, series)| chart(title, "", series))
}

/// A strip's `remarks` are each a time and a sentence on why its state changed then.
fn strips(scenario: &Scenario, chronicle: &Chronicle, sentences: &mut Sentences) -> Json {
    let charts = chronicle.tracks.charts.iter().map(|(chart, tracks)| {
        let tracks = tracks.iter().map(|(name, turns)| {
            let turns = turns.iter().map(|turn| json!([seconds(turn.t), turn.state, turn.colour])).collect();
            Json::object([("name", printable(name).into()), ("turns", turns)])
        });
        let remarks = chronicle.tracks.remarks_on(chart).iter().map(|(t, happening)| {
            let sentence =
                happenings::in_full(&Entry::once(*t, happening.clone(), None), scenario, chronicle.story.clock);
            json!([seconds(*t), sentences.add(sentence.tones())])
        });
        let title = chronicle.tracks.title(chart);
        Json::object([("title", title.into()), ("tracks", tracks.collect()), ("remarks", remarks.collect())])
    });
    charts.collect()
}
