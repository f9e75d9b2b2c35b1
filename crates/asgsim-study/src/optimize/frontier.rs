//! The frontier of cost against risk: what each saving beyond the answer would put at stake.

use super::Contender;
use super::candidates::{Candidates, SearchError};
use super::race::{Race, first_runs, sort_key};

/// A dearer point is on the frontier only if it risks less than this share of what the one before it does.
const MOST_RISK_RATIO: f64 = 0.7;
/// The frontier takes no more runs than so many points would take to pass.
const BUDGET: u64 = 3;

/// Where a point lies, by its runs so far.
#[derive(Clone, Copy)]
struct Position {
    point: usize,
    /// The sort key of its adjusted mean.
    cost: u64,
    risk: f64,
}

impl Position {
    fn of(point: usize, reference: usize, candidates: &Candidates<'_>) -> Self {
        let cost = sort_key(candidates.adjusted_mean(point, reference).unwrap_or(f64::INFINITY));
        Self { point, cost, risk: candidates.point(point).risk(candidates.target) }
    }

    /// The runs that it takes to be shown. A point that looks as if it passes needs them all, or the reader would wonder
    /// why it is not the answer.
    fn runs_needed(self, candidates: &Candidates<'_>) -> u64 {
        if self.risk <= 1.0 { candidates.full_runs() } else { least_runs(candidates) }
    }
}

fn least_runs(candidates: &Candidates<'_>) -> u64 {
    (candidates.full_runs() / 8).max(first_runs(candidates.full_runs()))
}

/// The points that each risk less than any cheaper one. Their costs are measured from the `best` or else the safest.
pub(super) fn trace(
    candidates: &mut Candidates<'_>,
    race: &Race,
    best: Option<usize>,
) -> Result<Vec<Contender>, SearchError> {
    let risks = race.accepted.iter().map(|point| Position::of(*point, *point, candidates));
    let safest = || risks.min_by(|one, other| one.risk.total_cmp(&other.risk)).map(|safest| safest.point);
    let Some(reference) = best.or_else(safest) else { return Ok(Vec::new()) };
    candidates.extend([reference], least_runs(candidates))?;

    let positions = |points: &[usize]| Vec::from_iter(points.iter().map(|it| Position::of(*it, reference, candidates)));
    let (mut others, passed) = (positions(&race.accepted), positions(race.passed()));
    let best = passed.first().copied().filter(|_| best.is_some());
    let is_cheaper = |other: &Position| best.is_none_or(|best| other.cost < best.cost);
    others.retain(is_cheaper);
    let mut frontier = measured_frontier(others, reference, candidates)?;
    if let Some(best) = best {
        frontier.retain(|other| is_cheaper(other) && other.risk > best.risk);
        frontier.extend(with_falling_risk(&passed));
    }
    let contender = |it: &Position| candidates.contender(it.point, reference, race.passed().contains(&it.point));
    Ok(frontier.iter().map(contender).collect())
}

/// The race left most points with few runs. So those on the frontier get more, until it is settled or the budget is spent.
fn measured_frontier(
    mut positions: Vec<Position>,
    reference: usize,
    candidates: &mut Candidates<'_>,
) -> Result<Vec<Position>, SearchError> {
    let limit = candidates.runs_made + BUDGET * candidates.full_runs();
    loop {
        positions.sort_by(|one, other| one.cost.cmp(&other.cost).then(one.risk.total_cmp(&other.risk)));
        let frontier = with_falling_risk(&positions);
        let is_measured = |it: &Position| candidates.runs(it.point) >= it.runs_needed(candidates);
        let Some(short) = frontier.iter().copied().find(|it| !is_measured(it)) else { return Ok(frontier) };
        let runs = candidates.runs(short.point);
        let next = (2 * runs).clamp(least_runs(candidates), short.runs_needed(candidates));
        if candidates.runs_made + next - runs > limit {
            positions.retain(is_measured);
            continue;
        }
        candidates.extend([short.point], next)?;
        positions.retain(|other| other.point != short.point);
        positions.push(Position::of(short.point, reference, candidates));
    }
}

/// Of some points, cheapest first, the first and each that risks a good deal less than the last one taken.
fn with_falling_risk(positions: &[Position]) -> Vec<Position> {
    let mut taken: Vec<Position> = Vec::new();
    for position in positions {
        if taken.last().is_none_or(|last| position.risk < MOST_RISK_RATIO * last.risk) {
            taken.push(*position);
        }
    }
    taken
}
