//! The pages of a comparison, and of a search over several keys.

use asgsim_scenario::{Finding, MetricKey};
use asgsim_study::{Comparison, Optimum};

use super::charts::frontier;
use super::document::{card, command, finding, headline, messages};
use super::points::listing;
use super::study::{effect, notes, page, replay, words_of};
use crate::line::{STRONG, plain, styled};
use crate::markup::el;
use crate::words::expected::conditions;
use crate::words::notes::kinds;
use crate::words::{comparison as comparisons, optimum as optima};

/// A comparison's report: whether the change is safe, what it is, and what it does to the `chosen` or the usual metrics.
pub fn comparison(comparison: &Comparison, chosen: &[MetricKey]) -> String {
    let header = el("header")
        .child(headline(comparisons::verdict(comparison)))
        .child(el("p").class("faint").text(comparisons::size(comparison)))
        .children(comparisons::actions_and_conditions(comparison).map(|line| el("p").line(&line)))
        .child(effect(&comparison.about, &comparisons::sides(comparison, chosen)));
    let mut content = vec![header];
    content.extend(messages("Keep in mind", &comparisons::caveats(comparison)));

    let (changes, remark) = comparisons::changes(comparison);
    let mut rows = vec![["setting", "before", "after"].map(plain).to_vec()];
    rows.extend(changes.into_iter().map(|[key, old, new]| vec![plain(key), plain(old), styled(STRONG, new)]));
    let changed = card("Changed", "").children((rows.len() > 1).then(|| listing(&rows)));
    content.push(changed.children(remark.map(|remark| el("p").text(remark))));

    let see_it = |run: &str| el("p").class("faint").text("See it:").child(command(run));
    let item = |it: &Finding| finding(it.code, "", &[it.text()]).children(it.replay.as_deref().map(see_it));
    for (title, findings) in comparisons::hazards(comparison) {
        content.push(card(title, "").child(el("ul").class("findings").children(findings.iter().map(item))));
    }
    content.extend(comparisons::other_hazards(comparison).map(|line| el("p").class("faint").prose(&line.to_plain())));
    content
        .extend(comparisons::replay(comparison).map(|(title, remark, run)| card(title, &remark).child(command(run))));
    content.extend(messages("Assumed in the import", &comparison.import_notes));
    page(format!("Change to {}", comparison.about.group), content)
}

/// The report of a search over several keys: the values to take, what they save, and the frontier of cost against risk.
pub fn optimum(optimum: &Optimum, chosen: &[MetricKey]) -> String {
    let (about, noted) = (&optimum.about, optima::of_note(optimum));
    let (word, lines) = optima::verdict(optimum);
    let header = el("header")
        .child(
            lines.iter().fold(el("h1").line(&word), |title, line| title.child(el("small").class("setting").line(line))),
        )
        .children(optima::explanation(optimum).iter().map(|line| el("p").line(line)))
        .child(el("p").class("faint").text(optima::size(optimum)))
        .children(conditions(about, noted.as_slice()).map(|line| el("p").line(&line)))
        .children(optima::sides(optimum, chosen).map(|sides| effect(about, &sides)));
    let mut content = vec![header];
    content.extend(messages("Advice", &optima::advice(optimum)));
    content
        .extend(optima::contenders(optimum).map(|(title, remark, rows)| card(&title, &remark).child(listing(&rows))));
    content.push(el("div").class("charts").children(frontier(optimum, words_of(about))));
    let tried = [(plain("key"), plain("values"))].into_iter().chain(optima::tried(optimum));
    content
        .push(card("Values tried", "").child(listing(&Vec::from_iter(tried.map(|(key, values)| vec![key, values])))));
    content.extend(notes(&kinds(noted.as_slice()), 1));
    content.extend(noted.and_then(replay));
    page(format!("Tuning of {}", about.group), content)
}
