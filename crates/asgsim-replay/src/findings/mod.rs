//! What a post-mortem looks for. Each finding says what the history shows, and no more than that.

mod churn;
mod failures;
mod gaps;
mod hooks;

use std::fmt;

use asgsim_history::{History, Settings};
pub use asgsim_scenario::HistoryCode as Code;
use asgsim_scenario::{FindingText, InstanceId, Span, count, listed_in_part, shell_quoted, with_commas};
use jiff::Timestamp;
use serde::Serialize;

use crate::Pick;
use crate::picks::BetterSetting;

/// How many cases a finding names before it counts the rest.
const NAMED: usize = 3;

/// Something in a history that is worth a look.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub code: Code,
    /// What was found.
    pub message: String,
    /// What to do about it, if there is anything.
    pub fix: Option<String>,
    /// All the instances that it is about, where the message names only the first few.
    pub instances: Vec<InstanceId>,
}

impl Finding {
    fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), fix: None, instances: Vec::new() }
    }

    fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    fn about<'a>(self, instances: impl IntoIterator<Item = &'a InstanceId>) -> Self {
        Self { instances: instances.into_iter().cloned().collect(), ..self }
    }

    /// Its message and its fix, as views take them.
    pub fn text(&self) -> FindingText<'_> {
        FindingText { problem: &self.message, fix: self.fix.as_deref() }
    }
}

pub(crate) fn all(
    history: &History,
    settings: &Settings,
    picks: &[Pick],
    better: Option<&BetterSetting>,
) -> Vec<Finding> {
    let mut found = hooks::timeouts(history, settings);
    found.extend(churn::replacement_loop(history));
    found.extend(failures::launches(history));
    found.extend(failures::blocked_scale_ins(history));
    found.extend(churn::flapping(history));
    found.extend(churn::rebalancing(history));
    found.extend(disagreement(picks, better));
    found.extend(gaps::gaps(history));
    found.extend(gaps::unknown_wording(history));
    found
}

fn disagreement(picks: &[Pick], better: Option<&BetterSetting>) -> Option<Finding> {
    let misses: Vec<_> = picks.iter().filter(|pick| !pick.agrees).collect();
    let who = some_of(&misses, |pick| format!("{} at {}", pick.instance, when(pick.time.0)))?;
    let (missed, all) = (with_commas(misses.len()), count(picks.len(), "instance"));
    let message = format!("Of {all} that scale-ins took, the model would have kept {missed}: {who}.");
    let finding = Finding::new(Code::PickOutsideTies, message).about(misses.iter().map(|pick| &pick.instance));
    Some(match better {
        None => finding,
        Some(BetterSetting { setting, agrees_with, of }) => finding.with_fix(format!(
            "see whether the group had another setting then. The model agrees with {} of {} under --set {}",
            with_commas(agrees_with),
            if *of < picks.len() { format!("the first {}", with_commas(of)) } else { "them".into() },
            shell_quoted(setting)
        )),
    })
}

/// The first few cases and how many more there are, if there are any.
fn some_of<T>(cases: &[T], describe: impl Fn(&T) -> String) -> Option<String> {
    (!cases.is_empty()).then(|| listed_in_part(cases.iter().take(NAMED).map(describe), cases.len()))
}

/// A time as a cause gives it, so that it can be searched for in the files and given to `--since`.
fn when(at: Timestamp) -> impl fmt::Display {
    fmt::from_fn(move |f| write!(f, "{at:.0}"))
}

/// `at` one time, or `from` one `to` another.
fn period(first: Timestamp, last: Timestamp) -> String {
    match first.as_second() == last.as_second() {
        true => format!("at {}", when(first)),
        false => format!("from {} to {}", when(first), when(last)),
    }
}

fn to_the_second(length: Span) -> Span {
    length.round_to(Span::SECOND)
}
