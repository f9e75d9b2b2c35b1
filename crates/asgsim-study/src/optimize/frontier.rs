//! The frontier of cost against risk: what each saving beyond the answer would put at stake.

use super::Contender;
use super::field::{Field, Halt};
use super::race::{Race, first_runs, order};

/// A dearer point is on the frontier only if it risks less than this share of what the one before it does.
const LEAST_GAIN: f64 = 0.7;
/// The frontier takes no more runs than so many points would take to pass.
const BUDGET: u64 = 3;

/// The points that each risk less than any cheaper one. The search left most with few runs, so these first get more.
pub(super) fn trace(field: &mut Field<'_>, race: &Race, best: Option<usize>) -> Result<Vec<Contender>, Halt> {
    let risk = |field: &Field<'_>, point: usize| field.point(point).risk(field.target);
    let mut risks: Vec<_> = (0..field.size()).map(|point| risk(field, point)).collect();
    let safest = race.accepted.iter().copied().min_by(|one, other| risks[*one].total_cmp(&risks[*other]));
    let Some(reference) = best.or(safest) else { return Ok(Vec::new()) };
    let (full, limit) = (field.full_runs(), field.runs_made + BUDGET * field.full_runs());
    let some = (full / 8).max(first_runs(full));
    field.extend([reference], some)?;
    risks[reference] = risk(field, reference);
    // A point that looks as if it passes needs every run, or the reader would wonder why it is not the answer.
    let needs = |risk: f64| if risk <= 1.0 { full } else { some };
    let level = |field: &Field<'_>, point: usize| order(field.level(point, reference).unwrap_or(f64::INFINITY));
    let is_wanted = |point: &usize| best.is_none_or(|best| level(field, *point) < level(field, best));
    let mut candidates: Vec<_> = race.accepted.iter().copied().filter(is_wanted).collect();
    let mut levels: Vec<_> = (0..field.size()).map(|point| level(field, point)).collect();
    let mut frontier = loop {
        candidates.sort_by(|one, other| levels[*one].cmp(&levels[*other]).then(risks[*one].total_cmp(&risks[*other])));
        let frontier = gaining(&candidates, f64::INFINITY, &risks);
        let Some(&short) = frontier.iter().find(|point| field.runs(**point) < needs(risks[**point])) else {
            break frontier;
        };
        let runs = field.runs(short);
        let next = (2 * runs).max(some).min(needs(risks[short]));
        if field.runs_made + next - runs > limit {
            candidates.retain(|point| field.runs(*point) >= needs(risks[*point]));
            continue;
        }
        field.extend([short], next)?;
        (risks[short], levels[short]) = (risk(field, short), level(field, short));
    };
    if let Some(best) = best {
        frontier.retain(|point| levels[*point] < levels[best] && risks[*point] > risks[best]);
        frontier.push(best);
        frontier.extend(gaining(&race.passed()[1..], risks[best], &risks));
    }
    Ok(frontier.into_iter().map(|point| field.contender(point, reference, race.passed().contains(&point))).collect())
}

/// Those of some points, cheapest first, that each risk a good deal less than the last, starting from a risk `above`.
fn gaining(points: &[usize], mut above: f64, risks: &[f64]) -> Vec<usize> {
    let gains = |point: &usize| {
        let gains = risks[*point] < LEAST_GAIN * above;
        above = if gains { risks[*point] } else { above };
        gains
    };
    points.iter().copied().filter(gains).collect()
}
