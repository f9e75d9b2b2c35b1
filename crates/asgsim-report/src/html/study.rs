//! The pages of a sweep and of a search, and the parts that every study's page shares. They need a script only to sort
//! their tables.

use asgsim_scenario::{Metric, MetricKey, Words};
use asgsim_study::{About, Point, Sweep, Tuning};

use super::charts::{Goal, against_key, trade_off};
use super::document::{Document, card, command, finding, findings, headline, messages, tile};
use super::heat_map::heat_maps;
use super::points::table;
use crate::advice;
use crate::markup::{Element, el};
use crate::picture::Nines;
use crate::words::cheapest::{Passing, cheapest};
use crate::words::expected::conditions;
use crate::words::notes::{Kind, Wording, kinds, place};
use crate::words::side_by_side::SideBySide;
use crate::words::{Quantity, count, gate, number, percent, sweep as sweeps, tuning as tunings};

/// The most points in a table or a heat map, and the most wordings of one finding.
const LISTED: usize = 2500;

/// What is charted for each of several workloads without being asked for.
const WORKLOAD_METRICS: [Metric; 4] = [Metric::LostShare, Metric::UnservedShare, Metric::WaitP99, Metric::LatencyP99];

/// For how many apps each of an app's metrics is charted without being asked for.
const APPS_CHARTED: usize = 4;

/// A sweep's report. The `chosen` metrics or, if none is chosen, the usual ones come first.
pub fn sweep(sweep: &Sweep, chosen: &[MetricKey]) -> String {
    let (about, points) = (&sweep.about, Vec::from_iter(&sweep.points));
    let cheapest = cheapest(about, &points, gate::passing(sweep), sweeps::settings);
    let header = el("header")
        .children(sweeps::verdicts(sweep).into_iter().chain([sweeps::subject(sweep)]).map(headline))
        .children(cheapest.iter().map(|cheapest| el("p").line(&cheapest.sentence)))
        .child(el("p").class("faint").text(sweeps::size(sweep)))
        .children(conditions(about, &points).map(|line| el("p").line(&line)))
        .children(gate::explanation(sweep).map(|line| el("p").line(&line)))
        .children(sweeps::skipped(&sweep.skipped).map(|text| el("p").class("warning").prose(&text)));
    let goal = Goal {
        passing: (!about.expected.is_empty()).then_some(gate::passing(sweep)),
        nines: Nines::for_runs(about.runs),
        answer: None,
        cheapest: cheapest.and_then(|cheapest| cheapest.point),
        words: words_of(about),
    };
    let key = match goal.passing {
        Some(Passing::EveryRun) => "; ✓ where every run passed".into(),
        Some(Passing::Rate(target)) => format!("; ✓ where the lower bound reaches {}", percent(target)),
        None => String::new(),
    };
    let card =
        card("Points", &format!("each mean with its interval and, below, its difference from the first point{key}"));
    let mut content = vec![header];
    content.extend(notes(&kinds(&points), points.len()));
    content.extend(results(about, &points, chosen, goal, card));
    content.extend(sweeps::rarest_failure(sweep).and_then(replay));
    page(format!("Sweep of {}", about.group), content)
}

/// A search's report: the value to take, what that costs against today, and the values that were tried.
pub fn tuning(tuning: &Tuning, chosen: &[MetricKey]) -> String {
    let about = &tuning.about;
    let (taken, trials) = (tunings::taken(tuning), Vec::from_iter(&tuning.trials));
    let header = el("header")
        .child(headline(tunings::verdict(tuning)))
        .children(tunings::explanation(tuning).map(|line| el("p").line(&line)))
        .children(tunings::size(tuning).map(|size| el("p").class("faint").text(size)))
        .children(conditions(about, &trials).map(|line| el("p").line(&line)))
        .children(taken.iter().map(|best| effect(about, &tunings::sides(tuning, best, chosen))));
    let mut content = vec![header];
    content.extend(messages("Advice", &advice(tuning)));
    content.extend(notes(&tunings::notes(tuning, taken.as_ref()), 1));
    if !trials.is_empty() {
        let cheapest = tunings::cheapest_trial(tuning);
        let intro = el("p").text(format!("The values tried, on the search's own seeds, from {}. ", about.seed));
        content.push(cheapest.iter().fold(intro, |intro, cheapest| intro.line(&cheapest.sentence)));
        let goal = Goal {
            passing: Some(Passing::Rate(tuning.target)),
            nines: Nines::for_runs(about.runs),
            answer: tuning.answer(),
            cheapest: cheapest.and_then(|cheapest| cheapest.point),
            words: words_of(about),
        };
        let card = card("Values tried", &tunings::key_to_trials(about.seed, tuning.target));
        content.extend(results(about, &trials, chosen, goal, card));
    }
    content.extend(tunings::failing(tuning, taken.as_ref()).and_then(replay));
    page(format!("Tuning of {}", about.group), content)
}

pub(super) fn words_of(about: &About) -> Words {
    if about.ecs { Words::ECS } else { Words::default() }
}

pub(super) fn page(title: String, content: Vec<Element>) -> String {
    let (style, scripts) = (include_str!("../../assets/study.css"), &[include_str!("../../assets/sort.js")]);
    Document { title, style, scripts, content }.render()
}

/// A tile for each of the new point's results, with the old one's below it.
pub(super) fn effect(about: &About, SideBySide { old, new: (_, new), quantities }: &SideBySide<'_>) -> Element {
    let tiles = quantities.iter().map(|quantity| {
        let tile = tile(
            "plain",
            [&quantity.title(words_of(about)), &quantity.name()],
            &quantity.judged(new).to_plain(),
            &quantity.interval(new).to_plain(),
        );
        tile.children(old.iter().map(|(name, old)| {
            let [change, interval] = quantity.difference(new);
            let before = el("div").text(format!("{name}: ")).line(&quantity.judged(old));
            el("div").class("change").child(before).child(el("div").line(&change).text(" ").line(&interval))
        }))
    });
    el("ul").class("tiles").children(tiles)
}

/// The main quantities as charts, the other metrics folded away, and the numbers in their `card`.
fn results(about: &About, points: &[&Point], chosen: &[MetricKey], goal: Goal<'_>, card: Element) -> Vec<Element> {
    let listed = &points[..points.len().min(LISTED)];
    let chart = |quantity: Quantity<'_>| match about.keys.len() {
        0 | 1 => against_key(quantity, &about.keys.concat(), points, goal),
        _ => heat_maps(quantity, &about.keys, listed, goal),
    };
    let mut main = Quantity::shown(about, points, chosen);
    let all_main = main.clone();
    // A flat line tells nothing that the table does not.
    let moves = |it: &Quantity<'_>| points.iter().any(|point| it.at(point).mean != it.at(points[0]).mean);
    if chosen.is_empty() && main.iter().any(moves) {
        main.retain(|it| matches!(it, Quantity::PassRate) || moves(it));
    }
    // With one workload, its metrics are those of the whole run again.
    let keys: Vec<_> = points.iter().take(1).flat_map(|point| point.metrics.keys()).collect();
    let has_several =
        keys.iter().filter(|key| key.metric == Metric::UnservedShare && key.subject.is_some()).count() > 1;
    let is_offered =
        |key: &&MetricKey| key.subject.is_none() || (has_several && WORKLOAD_METRICS.contains(&key.metric));
    let offered = keys.iter().copied().filter(is_offered).chain(of_worst_apps(&keys, points));
    let others = offered.map(|key| Quantity::mean_of_key(key, points));
    let others = others.filter(|it| !main.contains(it) && points.iter().any(|point| it.at(point).mean.is_some()));
    let others: Vec<_> = others.map(chart).collect();
    let summary = el("summary").text(count(others.len(), "more metric"));
    let cut = format!(
        "Tables have the first {} of {} points; --format csv lists them all.",
        number(LISTED),
        number(points.len())
    );
    let mut parts = Vec::from_iter((listed.len() < points.len()).then(|| el("p").class("warning").prose(&cut)));
    parts.push(el("div").class("charts").children(main.iter().copied().map(chart)).children(trade_off(points, goal)));
    parts.extend(
        (!others.is_empty()).then(|| el("details").child(summary).child(el("div").class("charts").children(others))),
    );
    parts.push(card.child(table(about, listed, &all_main, goal)));
    parts
}

/// The metrics of the few apps that fare worst at any point: those with the longest outages, and the fewest ready.
fn of_worst_apps<'a>(keys: &[&'a MetricKey], points: &[&Point]) -> Vec<&'a MetricKey> {
    let worst = |metric: Metric, sign: f64| {
        let harm = |key: &MetricKey| {
            points.iter().filter_map(|point| point.metrics.get(key)?.mean).map(|mean| sign * mean).reduce(f64::max)
        };
        let own = keys.iter().filter(|key| key.metric == metric && key.subject.is_some());
        let mut ranked: Vec<_> = own.filter_map(|key| Some((*key, harm(key)?))).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked.into_iter().take(APPS_CHARTED)
    };
    let down = worst(Metric::OutageTime, 1.0).filter(|(_, outage)| *outage > 0.0);
    down.chain(worst(Metric::MinReady, -1.0)).map(|(key, _)| key).collect()
}

/// The findings of a study of `total` points. Past the first few wordings of one, the others are folded away.
pub(super) fn notes(kinds: &[Kind<'_>], total: usize) -> Option<Element> {
    let mut items = Vec::new();
    for kind in kinds {
        let item = |wording: &[Wording<'_>]| finding(kind.code, &place(wording, total), &wording[0].messages);
        let (shown, others) = kind.shown_and_others();
        items.extend(shown.chunks(1).map(item));
        if !others.is_empty() {
            let cut =
                if others.len() > LISTED { format!("; these are the first {}", number(LISTED)) } else { String::new() };
            let summary = el("summary").text(format!("The same {}, with different numbers{cut}", place(others, total)));
            let folded = el("ul").class("findings").children(others.chunks(1).take(LISTED).map(item));
            items.push(el("li").child(el("details").child(summary).child(folded)));
        }
    }
    findings(items)
}

pub(super) fn replay(point: &Point) -> Option<Element> {
    Some(card("Replay a failing run", &sweeps::name(point)).child(command(&point.first_failure.as_ref()?.command)))
}
