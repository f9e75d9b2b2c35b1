//! A run's lanes as a picture of their own.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::Scenario;

use super::{palette, round_span, shortened};
use crate::Chronicle;
use crate::chronicle::{Lane, Mark, Phase};
use crate::markup::{Element, el, tenths};
use crate::words::{Clock, count};

const WIDTH: f64 = 880.0;
const MARGIN: f64 = 20.0;
const TOP: f64 = 66.0;
const ROW: f64 = 24.0;
/// Lanes get thinner so as not to take more height than this.
const TALLEST: f64 = 720.0;
const THINNEST_NAMED: f64 = 12.0;
/// About how wide a character is.
const LETTER: f64 = 6.6;

/// Where times and lanes lie.
struct Frame {
    left: f64,
    row: f64,
    end: Time,
}

impl Frame {
    fn x(&self, t: Time) -> f64 {
        self.left + (WIDTH - MARGIN - 8.0 - self.left) * t.as_secs_f64() / self.end.as_secs_f64()
    }
}

/// A run as an SVG image: a lane for each instance, coloured by its state.
pub fn timeline_svg(scenario: &Scenario, chronicle: &Chronicle) -> String {
    let lanes = chronicle.lanes.len();
    let row = ROW.min(TALLEST / lanes.max(1) as f64);
    let longest_name = chronicle.lanes.keys().map(|id| shortened(id, 22).chars().count()).max().unwrap_or(0);
    let left = MARGIN + 8.0 + if row < THINNEST_NAMED { 0.0 } else { LETTER * longest_name as f64 + 4.0 };
    let frame = Frame { left, row, end: chronicle.end };
    let bottom = TOP + row * lanes as f64 + 4.0;
    let (legend, height) = legend(chronicle, bottom + 24.0);
    let which = match chronicle.story.clock {
        Clock::Stopwatch => format!("seed {}", scenario.seed),
        Clock::Calendar { start, .. } => format!("from {start}"),
    };
    let title = format!("{} · {} · {which}", shortened(&scenario.group.name, 60), count(lanes, "instance"));
    let placed = || chronicle.lanes.values().enumerate().map(|(place, lane)| (lane, TOP + row * (place as f64 + 0.5)));
    let (phases, _) = chronicle.legend();
    let can_occur = |phase: &Phase| match phase {
        Phase::Draining => scenario.kubernetes.is_some(),
        Phase::Warm | Phase::Warming | Phase::AppFails => phases.contains(phase),
        _ => true,
    };
    el("svg")
        .set("xmlns", "http://www.w3.org/2000/svg")
        .set("viewBox", format!("0 0 {WIDTH} {}", tenths(height)))
        .at([("width", WIDTH), ("height", height), ("font-size", 12.0)])
        .set("font-family", "system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif")
        .set("role", "img")
        .child(el("title").text(format!("A lane for each instance of {title}")))
        .child(el("style").code(&palette::dark_overrides()))
        .child(filled("rect", "card").at([("width", WIDTH), ("height", height), ("rx", 8.0)]))
        .child(label("ink", MARGIN, 28.0, title).set("font-size", 14).set("font-weight", 600))
        .child(axis(&frame, bottom))
        .children(Phase::ALL.into_iter().filter(can_occur).map(|phase| {
            filled("g", phase.colour()).children(placed().flat_map(|(lane, y)| bars(&frame, lane, y, phase)))
        }))
        .children(placed().map(|(lane, y)| annotations(&frame, lane, y)))
        .child(legend)
        .to_string()
}

fn filled(tag: &'static str, colour: &str) -> Element {
    el(tag).class(format!("fill-{colour}")).set("fill", palette::light(colour))
}

fn label(colour: &str, x: f64, y: f64, text: String) -> Element {
    filled("text", colour).at([("x", x), ("y", y)]).text(text)
}

/// A mark, around the origin.
pub(crate) fn glyph(mark: Mark) -> Element {
    let colour = mark.colour();
    let path = el("path").set("d", mark.shape()).set("fill", palette::light(colour));
    match mark.edge() {
        Some(edge) => path.class(format!("fill-{colour} edge-{edge}")).set("stroke", palette::light(edge)),
        None => path.class(format!("fill-{colour}")),
    }
}

/// A phase's colour, around the origin.
pub(crate) fn swatch(phase: Phase) -> Element {
    filled("rect", phase.colour()).at([("x", -6.0), ("y", -6.0), ("width", 12.0), ("height", 12.0), ("rx", 3.0)])
}

fn axis(frame: &Frame, bottom: f64) -> Element {
    let step = round_span(Span::from_nanos(frame.end.as_nanos() / 10));
    let ticks = (0..).map(|n| step * n).take_while(|tick| *tick <= frame.end.elapsed());
    el("g").set("text-anchor", "middle").children(ticks.flat_map(|tick| {
        let x = frame.x(Time::ZERO + tick);
        let line = filled("rect", "rule").at([
            ("x", x - 0.5),
            ("y", TOP - 6.0),
            ("width", 1.0),
            ("height", bottom - TOP + 6.0),
        ]);
        [line, label("faint", x, TOP - 12.0, tick.to_string())]
    }))
}

fn bars(frame: &Frame, lane: &Lane, y: f64, phase: Phase) -> impl Iterator<Item = Element> {
    let height = (frame.row * 0.62).max(1.0);
    lane.stretches(frame.end).filter(move |stretch| stretch.2 == phase).map(move |(from, to, _)| {
        let width = (frame.x(to) - frame.x(from)).max(1.0);
        el("rect").at([("x", frame.x(from)), ("y", y - height / 2.0), ("width", width), ("height", height)])
    })
}

/// A lane's name and marks. A mark that would only cover another of its kind is left out.
fn annotations(frame: &Frame, lane: &Lane, y: f64) -> Element {
    let is_named = frame.row >= THINNEST_NAMED;
    let name = label("faint", frame.left - 8.0, y + 4.0, shortened(&lane.instance, 22)).set("text-anchor", "end");
    let mut marks: Vec<_> = lane.marks.iter().map(|(t, mark)| (*mark, frame.x(*t))).collect();
    marks.retain(|(mark, _)| is_named || *mark != Mark::Heartbeat);
    marks.sort_by_key(|(mark, _)| *mark);
    marks.dedup_by(|later, earlier| later.0 == earlier.0 && later.1 - earlier.1 < 3.0);
    let size = tenths((frame.row / 20.0).clamp(0.6, 1.0));
    let place =
        |(mark, x)| glyph(mark).set("transform", format!("translate({} {}) scale({size})", tenths(x), tenths(y)));
    el("g").children(is_named.then_some(name)).children(marks.into_iter().map(place))
}

/// The key and any notes under it, and where the picture ends.
fn legend(chronicle: &Chronicle, mut y: f64) -> (Element, f64) {
    let (phases, marks) = chronicle.legend();
    let phases = phases.into_iter().map(|phase| (swatch(phase), 0.0, phase.name()));
    let marks = marks.into_iter().map(|mark| (glyph(mark), f64::from(mark.middle()), mark.name()));
    let (mut legend, mut x) = (el("g"), MARGIN);
    for (symbol, middle, meaning) in phases.chain(marks) {
        let width = 30.0 + LETTER * meaning.len() as f64;
        if x + width > WIDTH {
            (x, y) = (MARGIN, y + 20.0);
        }
        let symbol = symbol.set("transform", format!("translate({} {})", tenths(x + 6.0 - middle), tenths(y - 4.0)));
        legend = legend.child(symbol).child(label("faint", x + 17.0, y, meaning.into()));
        x += width;
    }
    for note in chronicle.omissions() {
        y += 20.0;
        legend = legend.child(label("warning", MARGIN, y, note));
    }
    (legend, y + MARGIN)
}
