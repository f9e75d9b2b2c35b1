//! What a page shows of a chronicle, whether of a run or of a real history: the lanes, the charts and the timeline.

use asgsim_scenario::Scenario;

use super::document::{Document, card};
use super::run_data;
use crate::markup::{Element, el};
use crate::picture::{glyph, swatch};
use crate::words::happenings;
use crate::{Chronicle, Story};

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

/// A page that has an [`explorer`] among its `content`, with the data and the scripts that draw it.
pub fn page(title: String, mut content: Vec<Element>, scenario: &Scenario, chronicle: &Chronicle) -> String {
    let data = el("script").set("type", "application/json").set("id", "run");
    content.push(data.json(run_data::of(scenario, chronicle).as_str()));
    Document { title, style: include_str!("../../assets/run.css"), scripts: &SCRIPTS, content }.render()
}

/// The frame that the scripts draw in.
pub fn explorer(chronicle: &Chronicle) -> Element {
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
    let troubled = match chronicle.story.cluster() {
        Some(_) => "Only timeouts, failed drains and losses",
        None => "Only timeouts and lost work",
    };
    let toolbar = el("div")
        .class("toolbar")
        .child(find.set("aria-label", "Find an id or zone"))
        .child(switch("troubled", troubled))
        .child(switch("tall", "Full-size lanes"))
        .child(el("div").class("buttons").children(buttons));
    let plots = el("div")
        .set("id", "plots")
        .set("tabindex", 0)
        .set("role", "group")
        .set("aria-label", "Timeline. Up and down choose an instance, left and right move, plus and minus zoom.");
    let hint =
        "Click a lane for that instance's details. Drag across a period to zoom in, and double-click to zoom out.";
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

pub fn timeline(scenario: &Scenario, story: &Story) -> Element {
    let (told, clock) = (story.timeline(), story.clock);
    let rows = told.entries().into_iter().map(|entry| {
        el("li")
            .child(el("time").text(clock.show(entry.first)))
            .child(el("span").line(&happenings::in_full(&entry, scenario, clock)))
    });
    card("What happened", happenings::grouping(told))
        .child(el("ol").class("log").children(rows))
        .children(happenings::omission(told).map(|more| el("p").class("note faint").text(more)))
}
