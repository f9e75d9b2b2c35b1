//! The cheapest combination that passes, what it saves, and what else came near.

use asgsim_scenario::MetricKey;
use asgsim_study::{Contender, Optimum, Point, Tried, Verdict, least_risky};

use super::advice::{RAISE_RUNS, passes, too_few_runs};
use super::side_by_side::SideBySide;
use super::sweep::{name, skipped};
use super::tuning::goal;
use super::{Quantity, count, fixed, number, percent};
use crate::line::{BAD, FAINT, GOOD, Line, NAME, PLAIN, STRONG, WARNING, plain, styled};

/// A key with no more values than this has them all listed.
const VALUES_LISTED: usize = 4;

/// How the search ended, in a word, and then a line for each value to take, or why there is none.
pub fn verdict(optimum: &Optimum) -> (Line, Vec<Line>) {
    let (style, word, reason) = match (optimum.verdict, &optimum.confirmation) {
        (Verdict::Confirmed, Some(best)) => {
            let setting = |(place, (key, label)): (usize, (&String, &String))| {
                let line = plain(format!("{key} = ")).and(STRONG, label);
                match optimum.today.as_ref().map(|today| today.labels[place].as_str()) {
                    None => line,
                    Some("") => line.aside("not set today"),
                    Some(today) if today == label => line.aside("as today"),
                    Some(today) => line.aside(format!("today {today}")),
                }
            };
            let settings = optimum.about.keys.iter().zip(&best.labels).enumerate().map(setting);
            return (styled(GOOD.bold(), "✓ Confirmed"), settings.collect());
        }
        (Verdict::Interrupted, _) => (WARNING, "! Partial", "the search was interrupted, and has no answer".into()),
        (Verdict::TooFewRuns, _) => (BAD, "✗ Too few runs", "to tune these keys".into()),
        (Verdict::Untested, _) => (BAD, "✗ Untested", "every combination gave the same results".into()),
        (Verdict::Unconfirmed, _) => {
            (BAD, "✗ Unconfirmed", format!("no combination {} on fresh seeds", goal(optimum.target)))
        }
        _ => (BAD, "✗ No combination", format!("was found that {}", goal(optimum.target))),
    };
    (styled(style.bold(), word), vec![plain(reason)])
}

/// What the answer saves against today, and what it means.
pub fn explanation(optimum: &Optimum) -> Vec<Line> {
    let Some(best) = &optimum.confirmation else { return Vec::new() };
    let meaning = format!(
        "Of the combinations found to meet [expect] in {} of runs, this has the least {}. On fresh seeds it passes {}.",
        percent(optimum.target),
        optimum.minimize,
        Quantity::PassRate.in_words(best)
    );
    optimum.today.iter().filter_map(|today| saving(optimum, today, best)).chain([plain(meaning)]).collect()
}

fn saving(optimum: &Optimum, today: &Point, best: &Point) -> Option<Line> {
    let quantity = Quantity::mean_of_key(&optimum.minimize, &[today, best]);
    let (old, new) = (quantity.at(today).mean?, quantity.at(best).mean?);
    let share = if old > 0.0 { format!(" {}%", fixed(100.0 * (new - old).abs() / old, 1)) } else { String::new() };
    let lead = match best.difference.as_ref()?.metrics.get(&optimum.minimize)? {
        change if !change.differs_from_zero() => styled(STRONG, "No clear saving against today"),
        _ if new < old => styled(GOOD, format!("Saves{share} against today")),
        _ => styled(WARNING, format!("Uses{share} more than today")),
    };
    let figures = format!(": {} goes from {} to {} a run.", optimum.minimize, quantity.write(old), quantity.write(new));
    let missed = match today.risk(optimum.target) > 1.0 {
        _ if today.reaches(optimum.target) => "",
        true => " Today's values do not pass.",
        false => " Today's values are not shown to pass.",
    };
    Some(lead.and(PLAIN, figures).and(PLAIN, missed))
}

pub fn size(Optimum { about, combinations, runs_made, .. }: &Optimum) -> String {
    let (runs, all) = (count(*runs_made, "run"), about.runs * *combinations as u64);
    let sweep = if all > *runs_made { format!(", against {} for a full sweep", number(all)) } else { String::new() };
    format!("{} · {} in {runs}{sweep} · means with 95% intervals", about.group, count(*combinations, "combination"))
}

/// Each thing that the reader of the answer should know besides it.
pub fn advice(optimum: &Optimum) -> Vec<String> {
    let Optimum { about, target, fell_short, refused, .. } = optimum;
    let ending = match optimum.verdict {
        Verdict::TooFewRuns => Some(too_few_runs(about.runs, *target, optimum.runs_needed)),
        Verdict::Untested => Some(
            "So no combination is recommended. Use `asgsim run` to check that the actions take effect, and that work \
             is in flight when they do."
                .into(),
        ),
        Verdict::NoValue | Verdict::Unconfirmed => closest(optimum).map(|closest| {
            let next = match closest.risk(*target) <= 1.0 {
                true => RAISE_RUNS,
                false => "Widen the ranges, or replay a run to see why it fails.",
            };
            format!("At best, {}. {next}", passes(closest))
        }),
        _ => fell_short.first().map(|first| {
            let others = count(fell_short.len(), "cheaper combination");
            format!("{others} passed in the search but not on fresh seeds, where {}.", passes(first))
        }),
    };
    let refused = (*refused > 0).then(|| {
        format!("Ignored {}, where the provider would refuse a timeout or a call.", count(*refused, "combination"))
    });
    let labels = optimum.confirmation.iter().flat_map(|best| &best.labels);
    let keys = about.keys.iter().zip(&optimum.tried).zip(labels).filter(|((_, tried), _)| tried.labels.len() > 1);
    let doubts = keys.filter_map(|((key, tried), label)| doubt(key, tried, label));
    let findings = optimum.confirmation.iter().flat_map(|best| &best.findings);
    let late = findings.filter(|note| note.code == "action-after-end").take(1);
    let late =
        late.map(|_| "With these values an action comes after the end of the run, so it is never tested.".into());
    ending.into_iter().chain(late).chain(doubts).chain(refused).chain(skipped(&optimum.skipped)).collect()
}

/// Why the answer's value of one key may not be the one to take.
fn doubt(key: &str, Tried { labels, matters, .. }: &Tried, label: &String) -> Option<String> {
    if !matters {
        return Some(format!(
            "No value of `{key}` changed any metric that [expect] checks, so the runs do not test that key, and do not \
             show that {label} is safe in other conditions."
        ));
    }
    let is_at_end = labels.len() > VALUES_LISTED && [labels.first(), labels.last()].contains(&Some(label));
    is_at_end
        .then(|| format!("{label} is at one end of the range tried for `{key}`, so a value beyond it may do better."))
}

/// The combination that came nearest to passing.
fn closest(optimum: &Optimum) -> Option<&Point> {
    least_risky(&optimum.fell_short, optimum.target).or(optimum.frontier.last().map(|safest| &safest.point))
}

/// The point whose findings and failing run are worth showing.
pub fn of_note(optimum: &Optimum) -> Option<&Point> {
    optimum.confirmation.as_ref().or(closest(optimum))
}

/// Each key, and the values of it that were tried.
pub fn tried(optimum: &Optimum) -> impl Iterator<Item = (Line, Line)> {
    optimum.about.keys.iter().zip(&optimum.tried).map(|(key, Tried { labels, .. })| match labels.as_slice() {
        [first, .., last] if labels.len() > VALUES_LISTED => {
            (plain(key), plain(format!("{} values, {first} to {last}", number(labels.len()))))
        }
        few => (plain(key), plain(few.join(", "))),
    })
}

/// The answer beside today's values, with the `chosen` metrics or the usual ones, and always the minimized one.
pub fn sides<'a>(optimum: &'a Optimum, chosen: &'a [MetricKey]) -> Option<SideBySide<'a>> {
    let (best, today) = (optimum.confirmation.as_ref()?, optimum.today.as_ref().map(|point| ("today".into(), point)));
    let mut sides = SideBySide::new(&optimum.about, today, (name(best), best), chosen);
    if sides.quantities.iter().all(|it| it.metric().as_ref() != Some(&optimum.minimize)) {
        sides
            .quantities
            .push(Quantity::mean_of_key(&optimum.minimize, &Vec::from_iter(optimum.today.iter().chain([best]))));
    }
    Some(sides)
}

/// The tables of other combinations that have any rows, each with its title and a remark.
pub fn contenders(optimum: &Optimum) -> impl Iterator<Item = (String, String, Vec<Vec<Line>>)> {
    let seeds = format!("on seeds from {}", optimum.about.seed);
    let tables = [
        ("Runners-up".into(), format!("the next best that pass, {seeds}"), &optimum.runners_up),
        (
            format!("Frontier of {} against risk", optimum.minimize),
            format!("each is less risky than all cheaper ones, {seeds}; ✓ passes"),
            &optimum.frontier,
        ),
    ];
    let tables = tables.into_iter().filter(|(.., contenders)| !contenders.is_empty());
    tables.map(|(title, remark, contenders)| (title, remark, rows(optimum, contenders)))
}

pub fn is_answer(optimum: &Optimum, contender: &Contender) -> bool {
    optimum.confirmation.as_ref().is_some_and(|best| best.labels == contender.point.labels)
}

fn rows(optimum: &Optimum, contenders: &[Contender]) -> Vec<Vec<Line>> {
    let points: Vec<_> = optimum.frontier.iter().chain(&optimum.runners_up).map(|it| &it.point).collect();
    let (minimized, rate) = (Quantity::mean_of_key(&optimum.minimize, &points), Quantity::PassRate);
    let bounds = Quantity::across_runs(&points);
    let names = [String::new(), minimized.name(), "change".into(), "runs".into(), rate.name()];
    let heading = names.into_iter().chain(bounds.iter().map(|it| it.name())).map(|name| styled(NAME, name));
    let row = |contender: &Contender| {
        let Contender { point, passes, adjusted_mean, .. } = contender;
        let mark = if *passes { styled(GOOD, "✓ ") } else { styled(BAD, "✗ ") };
        let mean = adjusted_mean.map_or_else(|| styled(FAINT, "none"), |mean| styled(STRONG, minimized.write(mean)));
        let [change, _] = minimized.difference(point);
        let change = if is_answer(optimum, contender) { styled(GOOD, "best") } else { change };
        let with_interval = |it: Quantity<'_>| match it.interval(point).to_plain() {
            interval if interval.is_empty() => it.judged(point),
            interval => it.judged(point).aside(interval.trim()),
        };
        let cells = [mark.and(NAME, name(point)), mean, change, plain(number(point.runs)), with_interval(rate)];
        cells.into_iter().chain(bounds.iter().copied().map(with_interval)).collect()
    };
    [heading.collect()].into_iter().chain(contenders.iter().map(row)).collect()
}
