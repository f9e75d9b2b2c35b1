//! A quantity over two keys, as a table whose cells are shaded by their values.

use std::cmp::Reverse;

use asgsim_study::Point;
use indexmap::IndexSet;

use super::charts::{Goal, card_of};
use crate::markup::{Element, el};
use crate::words::Quantity;
use crate::words::sweep::name;

/// How many shades the style sheet has, less one.
const DEEPEST: f64 = 7.0;

/// A map of the last two keys, for each value of any keys before them. All share one scale.
pub fn heat_maps(quantity: Quantity<'_>, keys: &[String], points: &[&Point], goal: Goal<'_>) -> Element {
    let (down, across) = (keys.len() - 2, keys.len() - 1);
    let on_scale = |mean| if matches!(quantity, Quantity::PassRate) { goal.nines.place(mean) } else { mean };
    let mean = |point: &Point| quantity.at(point).mean.map(on_scale);
    let known = || points.iter().filter_map(|point| Some((mean(point)?, *point)));
    let range = known().min_by(|a, b| a.0.total_cmp(&b.0)).zip(known().max_by(|a, b| a.0.total_cmp(&b.0)));
    let is_marked = |point: &Point| !goal.marks(point).is_empty();
    let cell = |point: &Point| {
        let share =
            mean(point).zip(range).map_or(0.0, |(mean, ((least, _), (most, _)))| (mean - least) / (most - least));
        // Where all values are equal the share is not a number, which converts to 0.
        el("td")
            .class(format!(
                "shade-{}{}",
                (share * DEEPEST).round() as u8,
                if is_marked(point) { " marked" } else { "" }
            ))
            .set("title", format!("{}: {}", name(point), quantity.in_words(point)))
            .text(quantity.mean(point).to_plain())
    };
    // A row lacks the points that were skipped, so the fullest rows set the order.
    let mut rows: Vec<_> = points.chunk_by(|a, b| a.labels[..across] == b.labels[..across]).collect();
    rows.sort_by_key(|row| Reverse(row.len()));
    let columns: IndexSet<_> = rows.into_iter().flatten().map(|point| &point.labels[across]).collect();
    let map = |points: &[&Point]| {
        let rows: Vec<_> = points.chunk_by(|a, b| a.labels[down] == b.labels[down]).collect();
        let heading = columns.iter().map(|label| el("th").set("scope", "col").text(label));
        let body = rows.iter().map(|row| {
            let at =
                |label: &&String| row.iter().find(|point| point.labels[across] == **label).map(|point| cell(point));
            let cells = columns.iter().map(|label| at(label).unwrap_or_else(|| el("td").set("title", "not run")));
            el("tr").child(el("th").set("scope", "row").text(&row[0].labels[down])).children(cells)
        });
        let fixed = keys[..down].iter().zip(&points[0].labels).map(|(key, label)| format!("{key} = {label}"));
        let table = el("table")
            .class("heat")
            .children((down > 0).then(|| el("caption").text(fixed.collect::<Vec<_>>().join(", "))))
            .child(el("tr").child(el("td")).children(heading));
        el("div").class("scrolls").child(table.children(body))
    };
    let remark = range.map(|((_, least), (_, most))| [least, most].map(|it| quantity.mean(it).to_plain()).join(" to "));
    let outline = points.iter().any(|point| is_marked(point)).then_some("; the cheapest passing point is outlined");
    card_of(quantity, points, goal.words)
        .children(points.chunk_by(|a, b| a.labels[..down] == b.labels[..down]).map(map))
        .child(
            el("p")
                .class("note faint")
                .text(format!("↓ {}", keys[down]))
                .child(el("br"))
                .text(format!("→ {}", keys[across]))
                .child(el("br"))
                .text(format!("Shaded from {}{}", remark.unwrap_or_default(), outline.unwrap_or_default())),
        )
}
