//! All that observes a run, alike for `run` and `serve`.

use asgsim_engine::event::RunPhase;
use asgsim_engine::{Event, EventKind, Observer};
use asgsim_kernel::{Span, Time};
use asgsim_report::{Chronicle, Story};
use asgsim_scenario::{Finding, Scenario};
use asgsim_verify::Checker;

use super::exit::Failure;
use super::interrupt;
use super::out_file::OutFile;
use super::policy::Program;
use super::progress::RunProgress;

/// Checking that the events still have a reader costs a system call, which is more than most steps do.
const STEPS_BETWEEN_CHECKS: u64 = 32;

#[derive(Default)]
pub struct Observers {
    pub checker: Checker,
    pub story: Option<Story>,
    pub chronicle: Option<Chronicle>,
    pub policy: Option<Program>,
    pub events: Option<EventFile>,
    pub progress: Option<RunProgress>,
    pub end: End,
}

/// What is needed to report on a run once it is over.
pub struct Observed {
    pub story: Option<Story>,
    pub chronicle: Option<Chronicle>,
    pub end: End,
    had_policy: bool,
}

impl Observers {
    /// All of them as one observer.
    pub fn all(&mut self) -> impl Observer {
        let Self { checker, story, chronicle, policy, events, progress, end } = self;
        let reports = (story.by_ref(), chronicle.by_ref());
        (checker.by_ref(), reports, policy.by_ref(), events.by_ref(), progress.by_ref(), end.by_ref())
    }

    /// Closes the file of events, and fails if the policy's program or an invariant did.
    pub fn finish(self, seed: u64) -> Result<Observed, Failure> {
        drop(self.progress);
        self.policy.as_ref().map_or(Ok(()), Program::check)?;
        self.events.map_or(Ok(()), |events| events.file.finish())?;
        Failure::if_any_violation(&self.checker.finish(), seed)?;
        Ok(Observed { story: self.story, chronicle: self.chronicle, end: self.end, had_policy: self.policy.is_some() })
    }
}

impl Observed {
    /// The scenario's findings, less the one that a policy's program has answered.
    pub fn findings(&self, scenario: &Scenario) -> Vec<Finding> {
        let mut findings = asgsim_scenario::findings(scenario);
        findings.retain(|finding| !self.had_policy || finding.code != Finding::UNANSWERED_POLICY);
        findings
    }
}

/// Writes `--events`, and ends the run once there is no use in going on.
pub struct EventFile {
    file: OutFile,
    samples: Option<Span>,
    is_only_result: bool,
    steps: u64,
}

impl EventFile {
    /// Adds `samples` of this period. It `is_only_result` if there is no report, and no verdict for the exit status.
    pub fn new(file: OutFile, samples: Option<Span>, is_only_result: bool) -> Self {
        Self { file, samples, is_only_result, steps: 0 }
    }
}

impl Observer for EventFile {
    fn observe(&mut self, event: &Event) {
        self.file.json_line(event);
    }

    fn sample_periods(&self) -> Vec<Span> {
        self.samples.into_iter().collect()
    }

    fn keep_going(&mut self, _: Time) -> bool {
        self.steps += 1;
        if self.is_only_result && self.steps.is_multiple_of(STEPS_BETWEEN_CHECKS) {
            self.file.check_for_reader();
        }
        self.file.is_worth_going_on(self.is_only_result)
    }
}

/// When the duration ended, and whether Ctrl-C ended it.
#[derive(Default)]
pub struct End {
    pub at: Time,
    pub interrupted: bool,
    /// A server leaves this off, as it has its own way to stop.
    stops_on_ctrl_c: bool,
}

impl End {
    pub fn or_on_ctrl_c() -> Self {
        Self { stops_on_ctrl_c: true, ..Self::default() }
    }
}

impl Observer for End {
    fn observe(&mut self, event: &Event) {
        if let EventKind::Run { phase: RunPhase::Stopped } = event.kind {
            self.at = event.t;
        }
    }

    fn keep_going(&mut self, _: Time) -> bool {
        self.interrupted = self.stops_on_ctrl_c && interrupt::asked();
        !self.interrupted
    }
}
