//! Estimates with their intervals, between two axes.

use super::shortened;
use crate::markup::{Element, el, tenths};

const WIDTH: f64 = 400.0;
const HEIGHT: f64 = 230.0;
const TOP: f64 = 22.0;
const BOTTOM: f64 = HEIGHT - 42.0;
const RIGHT: f64 = WIDTH - 18.0;
/// About how wide a character is.
const LETTER: f64 = 6.6;

/// A chart. Every place in it is a share of its axis, from 0 to 1.
#[derive(Default)]
pub(crate) struct Plot {
    pub title: String,
    pub x_title: String,
    pub x_ticks: Vec<(f64, String)>,
    pub y_ticks: Vec<(f64, String)>,
    pub dots: Vec<Dot>,
    /// Whether the dots lie along a quantity, so that a line can join them.
    pub joined: bool,
    /// A level to reach, and its name.
    pub target: Option<(f64, String)>,
}

/// One estimate.
pub(crate) struct Dot {
    /// Each is the low end, the mean and the high end.
    pub x: [f64; 3],
    pub y: [f64; 3],
    /// What pointing at it tells.
    pub tip: String,
    /// What is written beside it, where there is room.
    pub label: Option<String>,
    pub stands_out: bool,
    /// Whether it is a point that the report names, whose label must not give way to another.
    pub is_marked: bool,
}

/// Where the axes lie.
#[derive(Clone, Copy)]
struct Frame {
    left: f64,
}

impl Frame {
    fn x(self, share: f64) -> f64 {
        tenths(self.left + 12.0 + share * (RIGHT - self.left - 24.0))
    }

    fn y(self, share: f64) -> f64 {
        tenths(BOTTOM - share * (BOTTOM - TOP))
    }

    fn level(self, share: f64, class: &str) -> Element {
        el("path").class(class).set("d", format!("M{} {}H{RIGHT}", tenths(self.left), self.y(share)))
    }
}

fn text(x: f64, y: f64, anchor: &str, content: &str) -> Element {
    el("text").at([("x", x), ("y", y)]).set("text-anchor", anchor).text(content)
}

fn width(label: &str) -> f64 {
    LETTER * label.chars().count() as f64
}

impl Plot {
    pub fn render(mut self) -> Element {
        let frame = Frame { left: 10.0 + self.y_ticks.iter().map(|(_, label)| width(label)).fold(0.0, f64::max) };
        self.dots.sort_by(|a, b| a.x[1].total_cmp(&b.x[1]));
        let target = self.target.iter().flat_map(|(share, name)| {
            [frame.level(*share, "target"), text(frame.left + 2.0, frame.y(*share) - 5.0, "start", name)]
        });
        el("svg")
            .class("plot")
            .set("viewBox", format!("0 0 {WIDTH} {HEIGHT}"))
            .set("role", "img")
            .set("aria-label", format!("{} against {}", self.title, self.x_title))
            .child(self.axes(frame))
            .children(self.joined.then(|| self.curve(frame)))
            .children(target)
            .children(self.dots.iter().map(|it| dot(it, frame)))
            .child(self.labels(frame))
    }

    fn axes(&self, frame: Frame) -> Element {
        let levels = self.y_ticks.iter().flat_map(|(share, label)| {
            [frame.level(*share, "grid"), text(frame.left - 6.0, frame.y(*share) + 4.0, "end", label)]
        });
        let most_letters = (56 / self.x_ticks.len().max(1)).max(8);
        let mut taken_to = f64::MIN;
        let ticks = self.x_ticks.iter().filter_map(|(share, label)| {
            let (x, label) = (frame.x(*share), shortened(label, most_letters));
            (x - width(&label) / 2.0 > taken_to).then(|| {
                taken_to = x + width(&label) / 2.0 + 4.0;
                text(x, BOTTOM + 18.0, "middle", &label)
            })
        });
        let title = text(frame.x(0.5), HEIGHT - 5.0, "middle", &shortened(&self.x_title, 54));
        el("g").children(levels).children(ticks).child(title)
    }

    fn curve(&self, frame: Frame) -> Element {
        let corner = |dot: &Dot, end: usize| format!("{},{} ", frame.x(dot.x[1]), frame.y(dot.y[end]));
        let band = self.dots.iter().map(|dot| corner(dot, 2)).chain(self.dots.iter().rev().map(|dot| corner(dot, 0)));
        let line = self.dots.iter().map(|dot| corner(dot, 1));
        el("g")
            .child(el("polygon").class("band").set("points", band.collect::<String>()))
            .child(el("polyline").class("curve").set("points", line.collect::<String>()))
    }

    /// The dots' labels, less those that would cover another. Dots that stand out get theirs first.
    fn labels(&self, frame: Frame) -> Element {
        let mut dots: Vec<_> = self
            .dots
            .iter()
            .filter_map(|dot| Some((dot, shortened(dot.label.as_ref()?, if dot.is_marked { 44 } else { 20 }))))
            .collect();
        dots.sort_by_key(|(dot, _)| (!dot.is_marked, !dot.stands_out));
        let mut taken: Vec<(f64, f64, f64)> = Vec::new();
        el("g").class("labels").children(dots.into_iter().filter_map(|(dot, label)| {
            let (x, y) = ((frame.x(dot.x[1]) + 5.0).min(WIDTH - width(&label)), frame.y(dot.y[1]) - 8.0);
            let end = x + width(&label) + 4.0;
            taken.iter().all(|&(from, to, level)| end < from || x > to || (y - level).abs() > 12.0).then(|| {
                taken.push((x, end, y));
                text(x, y, "start", &label)
            })
        }))
    }
}

fn dot(dot: &Dot, frame: Frame) -> Element {
    let ([left, x, right], [low, y, high]) = (dot.x.map(|it| frame.x(it)), dot.y.map(|it| frame.y(it)));
    el("g")
        .class(if dot.stands_out { "dot chosen" } else { "dot" })
        .child(el("title").text(&dot.tip))
        .child(el("path").set("d", format!("M{left} {y}H{right}M{x} {low}V{high}")))
        .child(el("circle").at([("cx", x), ("cy", y), ("r", if dot.stands_out { 5.5 } else { 3.5 })]))
}
