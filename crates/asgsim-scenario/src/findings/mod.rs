//! What is valid in a scenario but worth a warning, found without a run.
//!
//! `wait` and `departure` work out how long a leaving instance is kept, `in_flight` how long its work needs, `exposure`
//! what can remove a busy instance, and `hook_fixes` what would keep it long enough. Each other file has the findings
//! on one topic.

mod departure;
mod exposure;
mod fix;
mod fleet;
mod hook_fixes;
mod hooks;
mod in_flight;
mod market;
mod queue;
mod scaling;
mod settings;
mod setup;
mod sizes;
mod spot;
mod stalls;
mod traces;
mod wait;
mod work;

use serde::Serialize;

use crate::Scenario;
use setup::Setup;

/// The label that joins a hazard to its fix in [`Finding::message`].
const FIX_LABEL: &str = " Fix: ";

/// A hazard, or a limit of the model, that bears on a scenario's results.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// A stable name for its kind, such as `heartbeat-timeout-above-api-limit`.
    pub code: &'static str,
    /// What was found, with the numbers involved and the fix.
    pub message: String,
    /// How to remove a hazard, which is also the end of `message`. Other kinds of finding have none.
    pub fix: Option<String>,
}

/// A finding's message in two parts, for a view that shows the fix apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FindingText<'a> {
    /// What was found, without the fix.
    pub problem: &'a str,
    /// How to remove it.
    pub fix: Option<&'a str>,
}

impl<'a> FindingText<'a> {
    /// The parts of a finding with this [`message`](Finding::message) and [`fix`](Finding::fix).
    pub fn new(message: &'a str, fix: Option<&'a str>) -> Self {
        let problem = fix.and_then(|fix| message.strip_suffix(fix)?.strip_suffix(FIX_LABEL));
        Self { problem: problem.unwrap_or(message), fix }
    }
}

impl Finding {
    /// The code for a custom policy that has no model, which does not apply if a program answers for it.
    pub const UNANSWERED_POLICY: &str = "custom-policy-unanswered";

    /// The code for a heartbeat timeout that can be simulated, but that the provider's API would refuse.
    pub const ABOVE_API_LIMIT: &str = "heartbeat-timeout-above-api-limit";

    /// Every code, those that only a run gives included, in the order in which findings are listed.
    pub const CODES: &[&str] = &[
        "no-terminating-hook",
        "work-outlasts-hook",
        "work-outlasts-deregistration",
        "zone-rebalance-cuts-work",
        "spot-outlasted-by-drain",
        "heartbeat-too-slow",
        "global-timeout-too-short",
        "hook-never-completed",
        "handler-falls-behind",
        Self::ABOVE_API_LIMIT,
        "grace-shorter-than-startup",
        "hook-stalls-simple-scaling",
        "all-instances-protected",
        "fleet-overloaded",
        "metric-without-data",
        "metric-not-proportional",
        "policy-never-invoked",
        "schedule-never-due",
        "action-after-end",
        "capacity-out-of-bounds",
        "fail-app-without-balancer",
        "lifetime-with-unknown-age",
        "trace-converted-twice",
        "trace-gaps",
        "trace-longer-than-run",
        "trace-shorter-than-run",
        "spot-never-interrupted",
        "no-spot-to-interrupt",
        "spot-price-missing",
        Self::UNANSWERED_POLICY,
        "not-modelled",
        "action-refused",
        "custom-policy-failed",
        "price-missing",
        "version-unknown",
    ];

    /// A finding of this kind.
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        debug_assert!(Self::CODES.contains(&code), "{code} is not listed");
        Self { code, message: message.into(), fix: None }
    }

    fn hazard(code: &'static str, harm: &str, fix: impl std::fmt::Display) -> Self {
        let fix = format!("{fix}.");
        let message = format!("{harm}{FIX_LABEL}{fix}");
        Self { fix: Some(fix), ..Self::new(code, message) }
    }

    /// Its message, with the fix apart.
    pub fn text(&self) -> FindingText<'_> {
        FindingText::new(&self.message, self.fix.as_deref())
    }
}

/// Everything worth a warning that can be seen without running `scenario`, with lost work first.
pub fn findings(scenario: &Scenario) -> Vec<Finding> {
    let setup = Setup::new(scenario);
    let mut found = work::findings(&setup);
    found.extend(spot::outlasted_by_drain(&setup));
    found.extend(hooks::findings(&setup));
    found.extend(fleet::findings(&setup));
    found.extend(sizes::findings(&setup));
    found.extend(stalls::of_simple_scaling(&setup));
    found.extend(settings::findings(scenario, &setup.groups));
    found.extend(traces::findings(scenario));
    found.extend(scaling::findings(scenario));
    found.extend(market::findings(&setup));
    found.sort_by_key(|finding| Finding::CODES.iter().position(|code| *code == finding.code));
    found
}
