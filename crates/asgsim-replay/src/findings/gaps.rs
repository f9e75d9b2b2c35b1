//! What the files lack, and what in them is not understood.

use asgsim_history::{History, Resize};
use asgsim_scenario::count;
use indexmap::IndexMap;

use super::{Code, Finding, some_of, when};

/// As much of an unknown sentence as is shown.
const SHOWN_CHARS: usize = 200;

pub(super) fn gaps(history: &History) -> impl Iterator<Item = Finding> {
    [cut_short(history), lost_changes(history), short_batches(history)].into_iter().flatten()
}

fn cut_short(history: &History) -> Option<Finding> {
    let message =
        format!("The files end in a NextToken, so they lack what came before {}.", when(history.recorded_since));
    let fix = "run describe-scaling-activities again, without --max-items or --no-paginate.";
    history.is_cut_short.then(|| Finding::new(Code::HistoryGap, message).with_fix(fix))
}

fn lost_changes(history: &History) -> Option<Finding> {
    let before = history.desired_at_start.into_iter().chain(history.desired.iter().map(|change| change.to));
    let lost: Vec<_> = before.zip(&history.desired).filter(|(before, change)| *before != change.from).collect();
    let each = some_of(&lost, |(before, change)| format!("from {before} to {} by {}", change.from, when(change.at)))?;
    let message = format!(
        "The desired capacity changed with no matching activity: {each}. A change that launches and terminates nothing \
         leaves no trace, or else activities are missing."
    );
    Some(Finding::new(Code::HistoryGap, message))
}

/// A launch that failed is one of its batch too, but has no instance, so it is counted apart.
fn short_batches(history: &History) -> Option<Finding> {
    let mut failed = IndexMap::<_, usize>::new();
    for activity in history.activities.iter().filter(|activity| activity.is_failed_launch()) {
        *failed.entry(activity.cause.as_str()).or_default() += 1;
    }
    let short = history.batches().into_iter().filter(|_| !history.is_weighted).filter_map(|batch| {
        let first = &history.activities[batch[0]];
        let (resize, listed) = (first.resize()?, batch.len() + failed.get(first.cause.as_str()).unwrap_or(&0));
        (listed < resize.from.abs_diff(resize.to) as usize).then_some((first.start, resize, listed))
    });
    let each = some_of(&Vec::from_iter(short), |(at, Resize { from, to }, listed)| {
        format!("from {from} to {to} at {}, with {listed} listed", when(*at))
    })?;
    let message = format!(
        "The capacity changed by more than the activities add up to: {each}. Some are missing, or else instances weigh \
         more than one unit."
    );
    Some(Finding::new(Code::HistoryGap, message))
}

pub(super) fn unknown_wording(history: &History) -> Option<Finding> {
    let (mut first_seen, mut activities) = (IndexMap::new(), 0);
    for activity in &history.activities {
        let mut unknown = activity.unknown_words().peekable();
        activities += usize::from(unknown.peek().is_some());
        unknown.for_each(|words| _ = first_seen.entry(words).or_insert(activity.start));
    }
    let each =
        some_of(&Vec::from_iter(first_seen), |(words, at)| format!("\"{words:.SHOWN_CHARS$}\" at {}", when(*at)))?;
    let message = format!(
        "asgsim does not recognise some wording in {}: {each}. They are shown as they are, and an unknown status is \
         taken as open.",
        count(activities, "activity"),
    );
    Some(Finding::new(Code::UnknownWording, message))
}
