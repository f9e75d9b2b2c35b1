//! One instance's way out of the group.

use asgsim_engine::event::{Cause, Drainer, EndedBy, HandlerPhase, Rule, Step};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{HookResult, InstanceId, Name, State, Zone};

use super::NodeStory;

/// An instance that left: why, and where the time went.
#[derive(Clone, Debug, PartialEq)]
pub struct Departure {
    /// How many began to leave before it.
    pub place: u64,
    /// Which.
    pub instance: InstanceId,
    /// Its zone.
    pub zone: Zone,
    /// Why it left.
    pub motive: Motive,
    /// How the policies chose it, if they did.
    pub choice: Option<Choice>,
    /// When it began to leave.
    pub began: Time,
    /// When it was no longer leaving.
    pub ended: Time,
    /// The state that it was in then.
    pub state: State,
    /// The stages that took any time. They follow each other from `began` to `ended`.
    pub stretches: Vec<Stretch>,
    /// The hooks that held it, in the order in which they let go.
    pub waits: Vec<Wait>,
    /// The drains of its node and the replicas that were killed there, if there were any.
    pub node: Option<Box<NodeStory>>,
}

/// Why an instance leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Motive {
    /// It was already leaving when the run began.
    Unknown,
    /// What the group gives as the cause.
    Cause(Cause),
    /// A controller of the cluster named it in a call, which the group cannot tell from a user's.
    Controller(Drainer),
}

impl From<Option<Cause>> for Motive {
    fn from(cause: Option<Cause>) -> Self {
        cause.map_or(Self::Unknown, Self::Cause)
    }
}

/// How the policies chose an instance.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// The rules that dropped a candidate, in order.
    pub steps: Box<[Step]>,
    /// How many instances a draw could have chosen.
    pub ties: usize,
}

/// What a leaving instance is held up by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// The load balancer's deregistration delay.
    Deregistering,
    /// A terminating hook.
    Waiting,
    /// Only its machine's shutdown.
    ShuttingDown,
    /// Any of those, in a real history, which does not say.
    Undivided,
}

/// A time spent in one stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch {
    /// The stage.
    pub stage: Stage,
    /// When it began.
    pub from: Time,
    /// When it ended.
    pub to: Time,
}

/// One hook's hold on one instance.
#[derive(Clone, Debug, PartialEq)]
pub struct Wait {
    /// How it ended.
    pub ending: Ending,
    /// How long it lasted.
    pub lasted: Span,
    /// How many heartbeats extended it.
    pub heartbeats: u32,
}

/// How a wait ended.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ending {
    /// The hook.
    pub hook: Name,
    /// What ended it.
    pub by: EndedBy,
    /// Who completed it, or was to.
    pub completer: Completer,
    /// With what result.
    pub result: HookResult,
    /// If it timed out, why.
    pub timeout_reason: Option<TimeoutReason>,
}

/// Who completes a hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Completer {
    /// Its handler, if it has one.
    Handler,
    /// A handler that waited only until no ECS task was RUNNING, and so was done while some were still stopping.
    HastyHandler,
    /// ECS's managed draining.
    Ecs,
}

/// Why no handler completed a hook in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TimeoutReason {
    /// The hook has none.
    NoHandler,
    /// It had not been triggered yet.
    NotStarted,
    /// It never got the notice.
    Missed,
    /// It was busy with other instances.
    Queued,
    /// It was still at work.
    Unfinished,
    /// It had not finished draining the node.
    Draining,
    /// ECS had not finished draining the instance in the 48 hours for which a hook can hold one.
    DrainLimit,
    /// It had given up.
    GaveUp,
    /// It ran on the machine, which was down.
    Died,
}

impl TimeoutReason {
    pub(super) fn after(last_seen: HandlerPhase) -> Self {
        match last_seen {
            HandlerPhase::Missed => Self::Missed,
            HandlerPhase::Queued => Self::Queued,
            HandlerPhase::GaveUp => Self::GaveUp,
            HandlerPhase::Died => Self::Died,
            _ => Self::Unfinished,
        }
    }
}

impl Choice {
    pub(super) fn new(applied: &[Step], ties: usize) -> Self {
        Self { steps: applied.iter().filter(|step| step.kept < step.saw).copied().collect(), ties }
    }

    /// The last rule that dropped a candidate, if any did.
    pub fn deciding_rule(&self) -> Option<Rule> {
        self.steps.last().map(|step| step.rule)
    }
}

impl Stretch {
    /// How long it lasted.
    pub fn length(&self) -> Span {
        self.to - self.from
    }
}

impl Departure {
    /// Its drain time.
    pub fn length(&self) -> Span {
        self.ended - self.began
    }

    /// Whether any of its hooks timed out.
    pub fn timed_out(&self) -> bool {
        self.waits.iter().any(|wait| wait.ending.timeout_reason.is_some())
    }
}
