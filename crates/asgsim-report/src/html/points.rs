//! A study's points as a table, which the page's script sorts by any column.

use asgsim_study::{About, Point};

use super::charts::Goal;
use crate::line::Line;
use crate::markup::{Element, el};
use crate::words::Quantity;
use crate::words::sweep::name;
use crate::words::tuning::value;

pub fn table(about: &About, points: &[&Point], quantities: &[Quantity<'_>], goal: Goal<'_>) -> Element {
    let keys = el("th").set("scope", "col").text(about.keys.join(" × "));
    let metrics =
        quantities.iter().map(|it| el("th").set("scope", "col").set("title", it.name()).text(it.title(goal.words)));
    // Values that are not single numbers have no order but the one in which they were given.
    let has_order = about.keys.len() == 1 && points.iter().all(|point| value(point).is_some());
    let row = |(place, point): (usize, &&Point)| {
        let rank = value(point).filter(|_| has_order).unwrap_or(place as f64);
        el("tr")
            .child(label(point, goal).set("data-value", rank))
            .children(quantities.iter().map(|it| cell(*it, point)))
    };
    let table = el("table")
        .class("points")
        .child(el("thead").child(el("tr").child(keys).children(metrics)))
        .child(el("tbody").children(points.iter().enumerate().map(row)));
    el("div").class("scrolls").child(table)
}

fn label(point: &Point, goal: Goal<'_>) -> Element {
    let sign = goal.passing.map(|passing| match passing.admits(point) {
        true => el("span").class("good").text("✓ "),
        false => el("span").class("bad").text("✗ "),
    });
    let marks = goal.marks(point).into_iter().map(|mark| el("mark").text(mark));
    el("th").set("scope", "row").children(sign).text(name(point)).children(marks)
}

fn cell(quantity: Quantity<'_>, point: &Point) -> Element {
    let [change, interval] = quantity.difference(point);
    let change = point.difference.as_ref().map(|_| el("div").line(&change).text(" ").line(&interval));
    (quantity.at(point).mean.into_iter().fold(el("td"), |cell, mean| cell.set("data-value", mean)))
        .line(&quantity.judged(point))
        .text(" ")
        .child(el("small").line(&quantity.interval(point)))
        .children(change)
}

/// A table of rows that are already in words. The first is its heading, and the first cell of each is its name.
pub fn listing(rows: &[Vec<Line>]) -> Element {
    let heading = rows.iter().take(1).flatten().map(|cell| el("th").set("scope", "col").text(cell.to_plain()));
    let row = |cells: &Vec<Line>| {
        let name = cells.iter().take(1).map(|cell| el("th").set("scope", "row").line(cell));
        el("tr").children(name).children(cells.iter().skip(1).map(|cell| el("td").line(cell)))
    };
    let table = el("table").class("listing").child(el("thead").child(el("tr").children(heading)));
    el("div").class("scrolls").child(table.child(el("tbody").children(rows.iter().skip(1).map(row))))
}
