//! The instances that left: one by one, or summed up.

use asgsim_scenario::Words;

use super::bars;
use super::page::Page;
use crate::line::{FAINT, Line, NAME, PLAIN, WARNING, plain, styled};
use crate::story::{Departure, Departures, Tally};
use crate::words::departures::{how_it_ended, rule_in_words, where_time_went, why_picked};
use crate::words::{Clock, count, drains, length, number, phrases};

/// Up to this many departures are told one by one. More are summed up.
const TOLD: u64 = 8;

pub fn departures(page: &mut Page, departures: &Departures, clock: Clock, words: Words) {
    let Some(slowest) = departures.slowest() else { return };
    let sample = departures.sample();
    let mut remark = count(departures.instances, "instance");
    if departures.rolled_back > 0 {
        remark += &format!(", {}, {} rolled back", count(departures.count, "attempt"), number(departures.rolled_back));
    } else if departures.count > departures.instances {
        remark += &format!(", {}", count(departures.count, "departure"));
    }
    if (sample.len() as u64) < departures.count && !slowest.length().is_zero() {
        remark += &format!("; the bars are a sample of {}, with the slowest", sample.len());
    }
    page.heading("Departures", &remark);
    bars::bars(page, departures, clock);
    if departures.count <= TOLD {
        sample.into_iter().for_each(|departure| one(page, departure, "", words));
    } else {
        summary(page, departures, words);
        one(page, slowest, ", the slowest", words);
        let worst_node = departures.worst_node().filter(|it| it.place != slowest.place);
        worst_node.into_iter().for_each(|departure| one(page, departure, ", the hardest to drain", words));
    }
}

fn row(label: &str, text: Line) -> (Line, Line) {
    (styled(FAINT, label).pad(6), text)
}

fn one(page: &mut Page, departure: &Departure, remark: &str, words: Words) {
    let about = format!(" in zone {}{remark}: {}", departure.zone, phrases::motive(departure.motive));
    page.blank();
    page.wrap(plain("  "), styled(NAME.bold(), &departure.instance).and(PLAIN, about));
    let mut rows: Vec<_> = departure.choice.iter().map(|choice| row("picked", why_picked(choice))).collect();
    let node = departure.node.as_deref();
    rows.extend(node.iter().flat_map(|node| &node.drains).map(|drain| row("drain", drains::in_full(drain))));
    rows.extend(departure.waits.iter().map(|wait| row("hook", how_it_ended(wait))));
    rows.extend(node.iter().flat_map(|node| &node.kills).map(|kills| row("killed", drains::kills(kills, "", words))));
    rows.push(row("time", where_time_went(departure)));
    page.table(4, rows);
}

fn summary(page: &mut Page, departures: &Departures, words: Words) {
    let spread = |tally: &Tally| {
        Line::default().aside(format!("mean {}, longest {}", length(tally.mean()), length(tally.longest)))
    };
    let causes = departures.motives.iter().map(|(motive, n)| ("cause", *n, plain(phrases::motive(*motive))));
    let choices = departures.choices.iter().map(|(&(rule, tied), n)| {
        let text = match (rule, tied) {
            (None, false) => plain("the only candidate"),
            (None, true) => styled(WARNING, "chosen at random"),
            (Some(rule), false) => rule_in_words(rule, false),
            (Some(rule), true) => rule_in_words(rule, false).and(PLAIN, ", then ").and(WARNING, "chosen at random"),
        };
        ("picked", *n, text)
    });
    let endings = departures
        .endings
        .iter()
        .map(|(ending, tally)| ("hook", tally.count, phrases::ending(ending).then(spread(tally))));
    let drains = departures.drains.iter();
    let drains = drains.map(|(&(by, end), tally)| ("drain", tally.count, drains::outcome(by, end).then(spread(tally))));
    let kills = departures.kills.iter().map(|(by, n)| {
        (
            "killed",
            *n,
            plain(format!("{}{}, {}", words.replica, if *n > 1 { "s" } else { "" }, drains::killer(*by, words))),
        )
    });
    let stages = departures.stages.iter();
    let stages = stages.map(|(stage, tally)| ("time", tally.count, plain(phrases::stage(*stage)).then(spread(tally))));

    let most = departures.kills.values().copied().fold(departures.count, u64::max);
    let (width, mut previous) = (number(most).len(), "");
    page.blank();
    let rows =
        causes.chain(choices).chain(drains).chain(endings).chain(kills).chain(stages).map(|(label, how_many, text)| {
            let (label, text) = row(if std::mem::replace(&mut previous, label) == label { "" } else { label }, text);
            (label.and(PLAIN, format!("  {:>width$}", number(how_many))), text)
        });
    page.table(2, rows);
}
