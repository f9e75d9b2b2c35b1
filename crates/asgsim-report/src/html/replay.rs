//! The page of a real history. All of it but the charts reads without a script.

use asgsim_replay::Replay;

use super::chronicle::{explorer, page, timeline};
use super::document::{card, finding, findings, headline};
use crate::Chronicle;
use crate::line::Line;
use crate::markup::{Element, el};
use crate::words::replay::{self as words, LATENCY_COLUMNS};
use crate::words::{Clock, count};

/// A history's report: its findings, a lane for each instance, why each scale-in took whom it did, and its latencies.
pub fn replay(replay: &Replay<'_>, chronicle: &Chronicle) -> String {
    let (scenario, (word, summary)) = (&replay.settings.scenario, words::headline(replay));
    let header =
        el("header").child(headline((word, summary))).child(el("p").class("faint").text(words::which_history(replay)));
    let found = replay.findings.iter().map(|it| finding(it.code.as_str(), "", &[it.text()]));
    let assumed = el("ul").class("findings").children(replay.assumptions.iter().map(|text| el("li").text(text)));
    let mut content = vec![header];
    content.extend(findings(found.collect()));
    content.push(explorer(chronicle));
    content.extend(scale_ins(replay, chronicle.story.clock));
    content.extend(latencies(replay));
    content.push(timeline(scenario, &chronicle.story));
    content.extend((!replay.assumptions.is_empty()).then(|| card("Assumed", "").child(assumed)));
    page(format!("History of {}", replay.history.group), content, scenario, chronicle)
}

fn scale_ins(replay: &Replay<'_>, clock: Clock) -> Option<Element> {
    let pairs = |rows: Vec<(Line, Line)>| table(&[], rows.into_iter().map(<[Line; 2]>::from));
    let in_full = words::picks_in_full(replay).into_iter();
    let in_full = in_full
        .flat_map(|pick| [el("h3").line(&words::pick_title(replay, pick, clock)), pairs(words::pick_rows(pick))]);
    let card = card("Scale-ins", &count(replay.picks.len(), "instance"));
    (!replay.picks.is_empty()).then(|| card.child(pairs(words::fits(&replay.picks))).children(in_full))
}

fn latencies(replay: &Replay<'_>) -> Option<Element> {
    let rows = words::latencies(replay);
    let card = card("Latencies", "compared with the model's range for this group's settings");
    (!rows.is_empty()).then(|| card.child(table(&LATENCY_COLUMNS, rows)))
}

fn table<const N: usize>(titles: &[&str], rows: impl IntoIterator<Item = [Line; N]>) -> Element {
    let head = (!titles.is_empty()).then(|| el("tr").children(titles.iter().map(|title| el("th").text(title))));
    let rows = rows.into_iter().map(|row| el("tr").children(row.iter().map(|cell| el("td").line(cell))));
    el("div").class("facts").child(el("table").children(head).children(rows))
}
