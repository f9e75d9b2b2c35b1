//! A study's points as charts: a quantity against a key, and lost work or risk against cost.

use asgsim_kernel::Span;
use asgsim_scenario::{Metric, MetricKey, Unit, Words};
use asgsim_study::{Contender, Estimate, Optimum, Point};

use super::document::card;
use crate::markup::{Element, el};
use crate::picture::{Dot, Measure, Nines, Plot, Scale};
use crate::words::cheapest::Passing;
use crate::words::expected::bounds_of;
use crate::words::optimum::is_answer;
use crate::words::sweep::name;
use crate::words::{Quantity, percent};

/// A chart has room for no more dots than this.
const MOST_DOTS: usize = 1000;

/// What a study's points are judged by, and those of them that stand out.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    /// Nothing passes or fails where nothing is expected.
    pub passing: Option<Passing>,
    pub nines: Nines,
    /// What a search found.
    pub answer: Option<&'a Point>,
    pub cheapest: Option<&'a Point>,
    /// Those that the metrics' titles use.
    pub words: Words,
}

impl Goal<'_> {
    /// What sets a point apart, in a word or two each.
    pub fn marks(self, point: &Point) -> Vec<&'static str> {
        let marked = [(self.answer, "found"), (self.cheapest, "cheapest passing")].into_iter();
        marked.filter(|(it, _)| it.is_some_and(|it| it.labels == point.labels)).map(|(_, mark)| mark).collect()
    }

    /// `1h (cheapest passing)`, if the point stands out.
    fn label(self, point: &Point) -> Option<String> {
        let marks = self.marks(point);
        (!marks.is_empty()).then(|| format!("{} ({})", name(point), marks.join(", ")))
    }
}

/// A card for a quantity, under its name in words and any bounds that it has.
pub fn card_of(quantity: Quantity<'_>, points: &[&Point], words: Words) -> Element {
    let remark = match quantity.metric() {
        None => "the scale is expanded near 100%".into(),
        Some(metric) => {
            let is_across = points.iter().flat_map(|it| &it.across_runs).any(|it| it.expectation.metric == metric);
            let scope = if is_across { "across runs" } else { "in each run" };
            bounds_of(&metric, points).map(|it| format!("expected {it} {scope}")).unwrap_or_default()
        }
    };
    card(&quantity.title(words), &remark)
}

/// The low end, the mean and the high end.
fn ends(estimate: Estimate) -> Option<[f64; 3]> {
    estimate.mean.map(|mean| [estimate.low.unwrap_or(mean), mean, estimate.high.unwrap_or(mean)])
}

/// A scale for a metric's estimates at these points. The pass rate has none.
fn scale(quantity: Quantity<'_>, points: &[&Point]) -> Option<Scale> {
    Some(scale_over(points.iter().filter_map(|point| ends(quantity.at(point))).flatten(), &quantity.metric()?))
}

/// Lost work and its like start from zero, and what is always large does not.
#[deny(clippy::wildcard_enum_match_arm)]
fn scale_over(values: impl Iterator<Item = f64>, metric: &MetricKey) -> Scale {
    match metric.unit() {
        Unit::Seconds => Scale::over(values.chain([0.0]), Measure::Seconds),
        Unit::Count => Scale::over(values.chain([0.0]), Measure::Number),
        Unit::Share => Scale::over(values.chain([0.0]), Measure::Share),
        Unit::Hours | Unit::Money => Scale::over(values, Measure::Number),
        _ => unreachable!("this unit is not handled"),
    }
}

/// A scale for the one varied key, and each point's value on it, if they are all numbers or times.
fn key_scale(points: &[&Point]) -> Option<(Scale, Vec<f64>)> {
    let value = |point: &&Point| point.values.values().next().filter(|_| point.values.len() == 1)?.as_f64();
    let values: Vec<_> = points.iter().map(value).collect::<Option<_>>()?;
    let is_time = |label: &String| label.parse::<f64>().is_err() && label.parse::<Span>().is_ok();
    let timed = points.iter().flat_map(|point| &point.labels).any(is_time);
    Some((Scale::over(values.iter().copied(), if timed { Measure::Seconds } else { Measure::Number }), values))
}

/// A chart's vertical axis: a metric's own scale, or the nines of a pass rate.
enum Heights {
    Metric(Scale),
    PassRate(Nines),
}

impl Heights {
    fn of(quantity: Quantity<'_>, points: &[&Point], nines: Nines) -> Self {
        scale(quantity, points).map_or(Self::PassRate(nines), Self::Metric)
    }

    fn place(&self, value: f64) -> f64 {
        match self {
            Self::Metric(scale) => scale.place(value),
            Self::PassRate(nines) => nines.place(value),
        }
    }

    fn ticks(&self) -> Vec<(f64, String)> {
        match self {
            Self::Metric(scale) => scale.ticks(),
            Self::PassRate(nines) => nines.ticks(),
        }
    }

    /// The place and the name of a line at the pass rate to reach, if this is the axis of one.
    fn target(&self, rate: f64) -> Option<(f64, String)> {
        matches!(self, Self::PassRate(_)).then(|| (self.place(rate), format!("target {}", percent(rate))))
    }
}

/// A quantity at each point, with its interval.
pub fn against_key(quantity: Quantity<'_>, key: &str, points: &[&Point], goal: Goal<'_>) -> Element {
    let (card, stride) = (card_of(quantity, points, goal.words), points.len().div_ceil(MOST_DOTS));
    let chosen = points.iter().enumerate().filter(|(n, point)| n % stride == 0 || !goal.marks(point).is_empty());
    let points: Vec<_> = chosen.map(|(_, point)| *point).collect();
    let (y, x) = (Heights::of(quantity, &points, goal.nines), key_scale(&points));
    let place =
        |n: usize| x.as_ref().map_or((n as f64 + 0.5) / points.len() as f64, |(scale, values)| scale.place(values[n]));
    let dots = points.iter().enumerate().filter_map(|(n, point)| {
        Some(Dot {
            x: [place(n); 3],
            y: ends(quantity.at(point))?.map(|value| y.place(value)),
            tip: format!("{}: {}", name(point), quantity.in_words(point)),
            label: goal.label(point),
            stands_out: !goal.marks(point).is_empty(),
            is_marked: !goal.marks(point).is_empty(),
        })
    });
    let named = || points.iter().enumerate().map(|(n, point)| (place(n), name(point))).collect();
    let target = match goal.passing {
        Some(Passing::Rate(rate)) => y.target(rate),
        _ => None,
    };
    let plot = Plot {
        title: quantity.title(goal.words),
        x_title: key.into(),
        x_ticks: x.as_ref().map_or_else(named, |(scale, _)| scale.ticks()),
        y_ticks: y.ticks(),
        dots: dots.collect(),
        joined: x.is_some(),
        target,
    };
    card.child(plot.render())
}

/// Lost work against cost or, with no price, against hours. The points that no other beats on both stand out.
pub fn trade_off(points: &[&Point], goal: Goal<'_>) -> Option<Element> {
    let (price, loss) = (Quantity::price(points), Quantity::mean_of(Metric::WorkLost, points));
    let mut known: Vec<_> =
        points.iter().filter_map(|it| Some((*it, ends(price.at(it))?, ends(loss.at(it))?))).collect();
    if known.len() < 2 {
        return None;
    }
    known.sort_by(|a, b| a.1[1].total_cmp(&b.1[1]).then(a.2[1].total_cmp(&b.2[1])));
    let (x, y) = (scale(price, points)?, scale(loss, points)?);
    let (mut least_loss, stride) = (f64::INFINITY, known.len().div_ceil(MOST_DOTS));
    let dots = known.iter().enumerate().filter_map(|(n, (point, paid, lost))| {
        let stands_out = lost[1] < least_loss;
        least_loss = least_loss.min(lost[1]);
        let both = [loss, price].map(|it| format!("{} {}", it.name(), it.in_words(point)));
        (stands_out || n % stride == 0 || !goal.marks(point).is_empty()).then(|| Dot {
            x: paid.map(|value| x.place(value)),
            y: lost.map(|value| y.place(value)),
            tip: format!("{}: {}", name(point), both.join(", ")),
            label: goal.label(point).or_else(|| Some(name(point))),
            stands_out,
            is_marked: !goal.marks(point).is_empty(),
        })
    });
    let (title, x_title) = (loss.title(goal.words), price.title(goal.words));
    let plot = Plot { title, x_title, x_ticks: x.ticks(), y_ticks: y.ticks(), dots: dots.collect(), ..Plot::default() };
    let note =
        el("p").class("note faint").text("Large dots: no other point loses less work for the same cost or less.");
    Some(
        card(&format!("{} against {}", loss.title(goal.words), price.title(goal.words).to_lowercase()), "")
            .child(plot.render())
            .child(note),
    )
}

/// The pass rate, and each bound across runs, along a search's frontier.
pub fn frontier(optimum: &Optimum, words: Words) -> Vec<Element> {
    let placed: Vec<_> =
        optimum.frontier.iter().filter_map(|contender| Some((contender, contender.adjusted_mean?))).collect();
    let points: Vec<_> = placed.iter().map(|(contender, _)| &contender.point).collect();
    let (x, nines) =
        (scale_over(placed.iter().map(|(_, mean)| *mean), &optimum.minimize), Nines::for_runs(optimum.about.runs));
    let minimized = Quantity::mean_of_key(&optimum.minimize, &points);
    let chart = |quantity: Quantity<'_>| {
        let y = Heights::of(quantity, &points, nines);
        let dot = |&(contender, mean): &(&Contender, f64)| {
            let (point, is_answer) = (&contender.point, is_answer(optimum, contender));
            Some(Dot {
                x: [x.place(mean); 3],
                y: ends(quantity.at(point))?.map(|value| y.place(value)),
                tip: format!(
                    "{}: {}, {} {}",
                    name(point),
                    quantity.in_words(point),
                    minimized.name(),
                    minimized.write(mean)
                ),
                label: Some(name(point) + if is_answer { " (best)" } else { "" }),
                stands_out: contender.passes,
                is_marked: is_answer,
            })
        };
        let plot = Plot {
            title: quantity.title(words),
            x_title: minimized.title(words),
            x_ticks: x.ticks(),
            y_ticks: y.ticks(),
            dots: placed.iter().filter_map(dot).collect(),
            joined: true,
            target: y.target(optimum.target),
        };
        let note = el("p").class("note faint").text("Each dot is less risky than all cheaper ones. Large dots pass.");
        card_of(quantity, &points, words).child(plot.render()).child(note)
    };
    let quantities = [Quantity::PassRate].into_iter().chain(Quantity::across_runs(&points));
    quantities.filter(|_| points.len() > 1).map(chart).collect()
}
