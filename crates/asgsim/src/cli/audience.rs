//! Everyone who follows a run, alike for `run` and `serve`.

use asgsim_engine::event::RunPhase;
use asgsim_engine::{Event, EventKind, Observer, Question, Reply};
use asgsim_kernel::{Span, Time};
use asgsim_report::{Chronicle, Story};
use asgsim_scenario::{Finding, Scenario};
use asgsim_verify::Checker;

use super::exit::Failure;
use super::interrupt;
use super::out_file::OutFile;
use super::policy::Program;
use super::progress::Progress;

/// A look for the reader of the events costs a system call, which is more than most steps do.
const STEPS_BETWEEN_LOOKS: u64 = 32;

#[derive(Default)]
pub struct Audience {
    pub checker: Checker,
    pub events: Option<OutFile>,
    /// Whether `events` is the run's only result: there is no report, and no verdict for the exit status to give.
    pub only_for_events: bool,
    /// The period of the samples that go to `events`.
    pub samples: Option<Span>,
    pub policy: Option<Program>,
    pub progress: Progress,
    /// Whether Ctrl-C ends the duration from here. A server has its own way to stop.
    pub heeds_interrupt: bool,
    pub account: Account,
    /// How many steps the run has taken.
    pub steps: u64,
}

/// What is left to tell of a run once it is over.
#[derive(Default)]
pub struct Account {
    pub story: Option<Story>,
    pub chronicle: Option<Chronicle>,
    /// When the duration ended, and whether Ctrl-C ended it.
    pub stopped: Time,
    pub interrupted: bool,
    had_policy: bool,
}

impl Audience {
    /// Closes the file of events, and fails if the policy's program or an invariant did.
    pub fn dismiss(self, seed: u64) -> Result<Account, Failure> {
        drop(self.progress);
        let had_policy = self.policy.map(Program::finish).transpose()?.is_some();
        self.events.map_or(Ok(()), OutFile::finish)?;
        Failure::unless_sound(&self.checker.finish(), seed)?;
        Ok(Account { had_policy, ..self.account })
    }
}

impl Account {
    pub fn new(story: Option<Story>, chronicle: Option<Chronicle>) -> Self {
        Self { story, chronicle, ..Self::default() }
    }

    /// The scenario's findings, less the one that a policy's program has answered.
    pub fn findings(&self, scenario: &Scenario) -> Vec<Finding> {
        let mut findings = asgsim_scenario::findings(scenario);
        findings.retain(|finding| !self.had_policy || finding.code != Finding::UNANSWERED_POLICY);
        findings
    }
}

impl Observer for Audience {
    fn observe(&mut self, event: &Event) {
        self.checker.observe(event);
        self.account.story.iter_mut().for_each(|story| story.observe(event));
        self.account.chronicle.iter_mut().for_each(|chronicle| chronicle.observe(event));
        self.policy.iter_mut().for_each(|program| program.observe(event));
        match &event.kind {
            EventKind::Sample(sample) if Some(sample.period) != self.samples => return,
            EventKind::Run { phase: RunPhase::Stopped } => self.account.stopped = event.t,
            _ => {}
        }
        self.events.iter_mut().for_each(|file| file.json_line(event));
    }

    fn sample_periods(&self) -> Vec<Span> {
        self.account.chronicle.iter().flat_map(Chronicle::sample_periods).chain(self.samples).collect()
    }

    fn has_policy(&self) -> bool {
        self.policy.is_some()
    }

    fn ask_policy(&mut self, question: &Question) -> Reply {
        let program = self.policy.as_mut().expect("only an observer with a policy is asked");
        // Under `serve`, this is called from within a runtime.
        tokio::task::block_in_place(|| program.ask_policy(question))
    }

    fn keep_going(&mut self, now: Time) -> bool {
        self.progress.set(now.as_nanos());
        self.steps += 1;
        if self.only_for_events && self.steps.is_multiple_of(STEPS_BETWEEN_LOOKS) {
            self.events.iter_mut().for_each(OutFile::look_for_reader);
        }
        self.account.interrupted = self.heeds_interrupt && interrupt::asked();
        !self.account.interrupted
            && self.events.as_ref().is_none_or(|file| file.is_worth_going_on(self.only_for_events))
            && self.policy.as_mut().is_none_or(|program| program.keep_going(now))
    }
}
