//! What is known so far of one instance's waits and of its departure.
//!
//! A whole fleet can leave at once, so this is small, and a departure through one hook allocates only for its choice.

use asgsim_engine::event::{EndedBy, HandlerPhase, StateChange};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{HookResult, Name};
use smallvec::{SmallVec, smallvec};

use super::departure::Stretch;
use super::{Choice, Completer, Departure, Ending, Motive, Stage, TimeoutReason, Wait};

#[derive(Debug, Default)]
pub struct Tracked {
    pub choice: Option<Choice>,
    leaving: Option<Leaving>,
    /// Those that have ended are in the order in which they did, and are kept only while the instance is leaving.
    waits: SmallVec<[HookWait; 1]>,
}

#[derive(Debug)]
struct Leaving {
    place: u64,
    motive: Motive,
    /// Each lasts until the next begins.
    stages: SmallVec<[(Time, Stage); 2]>,
}

/// One instance's wait for one hook.
#[derive(Debug)]
pub struct HookWait {
    /// Its place in the tracker's list of hooks.
    hook: u32,
    progress: Progress,
    pub heartbeats: u32,
    /// What the handler last did.
    pub handler: Option<HandlerPhase>,
}

#[derive(Clone, Copy, Debug)]
enum Progress {
    /// A handler can start before the wait does.
    NotBegun,
    Since(Time),
    Lasted(Span, Conclusion),
}

/// An [`Ending`] without its hook's name.
#[derive(Clone, Copy, Debug)]
pub struct Conclusion {
    pub by: EndedBy,
    pub completer: Completer,
    pub result: HookResult,
    pub timeout_reason: Option<TimeoutReason>,
}

impl Conclusion {
    pub fn of(self, hook: &Name) -> Ending {
        let Self { by, completer, result, timeout_reason } = self;
        Ending { hook: hook.clone(), by, completer, result, timeout_reason }
    }
}

impl HookWait {
    pub fn begin(&mut self, t: Time) {
        self.progress = Progress::Since(t);
    }

    /// When it began, if it is under way.
    pub fn since(&self) -> Option<Time> {
        if let Progress::Since(since) = self.progress { Some(since) } else { None }
    }
}

impl Tracked {
    pub fn is_leaving(&self) -> bool {
        self.leaving.is_some()
    }

    pub fn is_waiting(&self) -> bool {
        self.waits.iter().any(|wait| wait.since().is_some())
    }

    /// Whether there is nothing to remember.
    pub fn is_idle(&self) -> bool {
        self.choice.is_none() && !self.is_leaving() && self.waits.is_empty()
    }

    /// The instance is in this `stage` until an event tells of something that holds it.
    pub fn leave(&mut self, t: Time, place: u64, motive: Motive, stage: Stage) {
        self.leaving = Some(Leaving { place, motive, stages: smallvec![(t, stage)] });
    }

    pub fn enter(&mut self, t: Time, stage: Stage) {
        let Some(Leaving { stages, .. }) = &mut self.leaving else { return };
        if let Some(&(from, current)) = stages.last()
            && current != stage
        {
            stages.truncate(stages.len() - usize::from(from >= t));
            stages.push((t, stage));
        }
    }

    /// Its wait for this hook, which is new unless one has yet to end.
    pub fn wait(&mut self, hook: u32) -> &mut HookWait {
        let place = self.place_of_wait(hook).unwrap_or_else(|| {
            self.waits.push(HookWait { hook, progress: Progress::NotBegun, heartbeats: 0, handler: None });
            self.waits.len() - 1
        });
        &mut self.waits[place]
    }

    pub fn take_wait(&mut self, hook: u32) -> Option<HookWait> {
        self.place_of_wait(hook).map(|place| self.waits.remove(place))
    }

    pub fn keep_wait(&mut self, wait: HookWait, lasted: Span, conclusion: Conclusion) {
        self.waits.push(HookWait { progress: Progress::Lasted(lasted, conclusion), ..wait });
    }

    /// The waits that have held it since it began to leave, in the order in which they let go.
    pub fn ended_waits(&self, hooks: &[Name]) -> impl DoubleEndedIterator<Item = Wait> {
        self.waits.iter().filter_map(|&HookWait { hook, progress, heartbeats, .. }| {
            let Progress::Lasted(lasted, conclusion) = progress else { return None };
            Some(Wait { ending: conclusion.of(&hooks[hook as usize]), lasted, heartbeats })
        })
    }

    /// Its departure, if it is leaving, as this change ends it.
    pub fn departure(&self, t: Time, change: &StateChange, hooks: &[Name]) -> Option<Departure> {
        let Leaving { place, motive, stages } = self.leaving.as_ref()?;
        let ends = stages.iter().skip(1).map(|(from, _)| *from).chain([t]);
        let stretches = stages.iter().zip(ends).map(|(&(from, stage), to)| Stretch { stage, from, to });
        Some(Departure {
            place: *place,
            instance: change.instance.clone(),
            zone: change.zone.clone(),
            motive: *motive,
            choice: self.choice.clone(),
            began: stages[0].0,
            ended: t,
            state: change.to,
            stretches: stretches.filter(|it| it.from < it.to).collect(),
            waits: self.ended_waits(hooks).collect(),
            node: None,
        })
    }

    fn place_of_wait(&self, hook: u32) -> Option<usize> {
        self.waits.iter().position(|wait| wait.hook == hook && !matches!(wait.progress, Progress::Lasted(..)))
    }
}

#[test]
fn a_departure_through_one_hook_stays_small() {
    let mut tracked = Tracked::default();
    tracked.leave(Time::ZERO, 0, Motive::Unknown, Stage::ShuttingDown);
    tracked.wait(0).begin(Time::ZERO);
    tracked.enter(Time::ZERO, Stage::Waiting);
    tracked.enter(Time::from_secs(60), Stage::ShuttingDown);
    assert!(!tracked.waits.spilled() && !tracked.leaving.unwrap().stages.spilled());
    assert!(size_of::<Tracked>() <= 136, "{}", size_of::<Tracked>());
}
