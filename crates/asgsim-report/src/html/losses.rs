//! The work that a run lost: a summary of each kind, and every single loss folded away below it.

use asgsim_scenario::Scenario;

use super::document::card;
use crate::markup::{Element, el};
use crate::story::{Loss, Losses};
use crate::words::losses::{first, one, rest, what_and_why};
use crate::words::number;

pub fn lost_work(scenario: &Scenario, all: &[Losses]) -> Option<Element> {
    let item = |losses: &Losses| {
        let named = first(losses).iter().enumerate().fold(el("p"), |paragraph, (place, loss)| {
            paragraph.text(if place > 0 { ", " } else { "" }).child(timed(el("span"), loss))
        });
        el("li")
            .child(el("p").line(&what_and_why(scenario, losses)))
            .child(named.line(&rest(losses)))
            .children((losses.times > first(losses).len() as u64).then(|| every_loss(losses)))
    };
    let total = format!("{} in all", number(all.iter().map(|losses| losses.count).sum::<u64>()));
    (!all.is_empty())
        .then(|| card("Work lost", &total).child(el("ul").class("findings losses").children(all.iter().map(item))))
}

fn every_loss(losses: &Losses) -> Element {
    let (listed, all) = (number(losses.listed.len()), number(losses.times));
    let summary = if listed == all {
        format!("List all {all} losses")
    } else {
        format!("List the first {listed} of {all} losses; --events writes them all")
    };
    let items = losses.listed.iter().map(|loss| timed(el("li"), loss));
    el("details").child(el("summary").text(summary)).child(el("ol").class("every-loss").children(items))
}

/// The time lets a link to the instance's lane bring that moment into view.
fn timed(element: Element, loss: &Loss) -> Element {
    element.set("data-t", loss.t.elapsed().as_secs()).line(&one(loss))
}
