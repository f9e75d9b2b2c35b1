//! What is valid in a scenario but worth a warning.
//!
//! Only plain lint is found here: bounds, and keys that have no effect. What the group would do is left to runs.

mod catalogue;
mod ecs;
mod fix;
mod kubernetes;
mod market;
mod rollouts;
mod scaling;
mod settings;
mod sizes;
mod traces;

use serde::Serialize;

use crate::Scenario;
pub use catalogue::{FindingKind, FindingTopic, HistoryCode};
pub use fix::{Fix, entry_key};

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
    /// The command of a run that shows it, quoted for a POSIX shell, if a probe found it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<String>,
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

    /// The code for a run whose results can depend on a `timing.startup` that the scenario does not give.
    pub const STARTUP_ASSUMED: &str = "startup-assumed";

    /// The code for an ECS service whose floor and ceiling let a drain neither stop a task nor start one.
    pub const SERVICE_CANNOT_DRAIN: &str = "service-cannot-drain";

    /// Every code, those that only a run gives included, in the order in which findings are listed.
    /// [`FindingKind`] describes each.
    pub const CODES: &[&str] = &catalogue::CODES;

    /// A finding of this kind.
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        debug_assert!(Self::CODES.contains(&code), "{code} is not in the catalogue");
        Self { code, message: message.into(), fix: None, replay: None }
    }

    /// A finding with a way to remove it.
    pub fn hazard(code: &'static str, harm: &str, fix: impl std::fmt::Display) -> Self {
        let fix = format!("{fix}.");
        let message = format!("{harm}{FIX_LABEL}{fix}");
        Self { fix: Some(fix), ..Self::new(code, message) }
    }

    /// The place of a code in [`CODES`](Self::CODES). One that another release gave comes last.
    pub fn rank(code: &str) -> usize {
        Self::CODES.iter().position(|listed| *listed == code).unwrap_or(usize::MAX)
    }

    /// Its message, with the fix apart.
    pub fn text(&self) -> FindingText<'_> {
        FindingText::new(&self.message, self.fix.as_deref())
    }
}

/// The lint of a scenario: everything worth a warning that can be seen without running it.
pub fn findings(scenario: &Scenario) -> Vec<Finding> {
    let groups = scenario.groups();
    let mut found = sizes::findings(scenario, &groups);
    found.extend(settings::findings(scenario, &groups));
    found.extend(kubernetes::findings(scenario));
    found.extend(ecs::findings(scenario));
    found.extend(traces::findings(scenario));
    found.extend(scaling::findings(scenario));
    found.extend(market::findings(scenario, &groups));
    found.extend(rollouts::findings(scenario, &groups));
    found.sort_by_key(|finding| Finding::rank(finding.code));
    found
}
