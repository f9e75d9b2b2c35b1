//! The cheapest point of a study that passes.

use asgsim_study::{About, Point, Refusals};

use super::{Quantity, number, percent};
use crate::line::{GOOD, Line, NAME, PLAIN, plain, styled};

/// What it takes for a point to pass.
#[derive(Clone, Copy)]
pub enum Passing {
    /// Every one of its runs meets `[expect]`, and together they keep its bounds across runs.
    EveryRun,
    /// The lower bound of its pass rate reaches this.
    Rate(f64),
}

/// The point to mark, if any passes, and a sentence that says which it is or that none does.
pub struct Cheapest<'a> {
    pub point: Option<&'a Point>,
    pub sentence: Line,
}

impl Passing {
    pub fn admits(self, point: &Point) -> bool {
        match self {
            Self::EveryRun => point.runs > 0 && point.passed == point.runs && point.unmet_across_runs().is_none(),
            Self::Rate(target) => point.reaches(target),
        }
    }

    fn in_words(self) -> String {
        match self {
            Self::EveryRun => "passes every run".into(),
            Self::Rate(target) => format!("reaches {}", percent(target)),
        }
    }
}

/// There is none to look for among fewer than two points, or where nothing is expected. The sentence gives its `name`.
pub fn cheapest<'a>(
    about: &About,
    points: &[&'a Point],
    passing: Passing,
    name: fn(&Point) -> String,
) -> Option<Cheapest<'a>> {
    if points.len() < 2 || about.expected.is_empty() {
        return None;
    }
    let refusals = Refusals::among(points);
    let passed: Vec<_> = points.iter().copied().filter(|point| passing.admits(point)).collect();
    let price = Quantity::price(points);
    let paid = |point: &Point| price.at(point).mean.unwrap_or(f64::INFINITY);
    let (refused, accepted): (Vec<&Point>, Vec<&Point>) = passed.iter().partition(|point| refusals.is_refused(point));
    let point = accepted.iter().copied().min_by(|a, b| paid(a).total_cmp(&paid(b)));
    let passes_over = refused.iter().any(|other| point.is_none_or(|point| paid(other) <= paid(point)));
    let noun = if matches!(passing, Passing::Rate(_)) { "value" } else { "point" };
    let accepted_and = if passes_over { "the provider would accept and that " } else { "" };
    let has_bounds = points.iter().any(|point| !point.across_runs.is_empty());
    let within_bounds = if has_bounds { " within the bounds across runs" } else { "" };
    let which = format!("{noun} that {accepted_and}{}{within_bounds}", passing.in_words());
    let Some(point) = point else {
        return Some(Cheapest { point, sentence: plain(format!("There is no {which}.")) });
    };
    let equals = match accepted.iter().filter(|other| paid(other) == paid(point)).count() - 1 {
        0 => String::new(),
        1 => format!("; 1 other {noun} costs the same"),
        others => format!("; {} other {noun}s cost the same", number(others)),
    };
    let sentence = styled(GOOD, format!("The cheapest {which}"))
        .and(PLAIN, " is ")
        .and(NAME, name(point))
        .and(PLAIN, format!(", with {} ", price.name()))
        .then(price.mean(point))
        .and(PLAIN, format!("{equals}."));
    Some(Cheapest { point: Some(point), sentence })
}
