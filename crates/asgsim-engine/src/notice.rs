//! What the instances tell the other parts. Every part hears every change, in the order that they happened.

use std::sync::Arc;

use asgsim_scenario::{Hook, Trigger, WorkKind};

use crate::event::{Cause, EventKind, HealthCause, LossCause};
use crate::keys::{HookKey, Key};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Notice {
    /// An event shares the queue with the changes, so that it comes out before whatever the other parts say of them.
    Event(EventKind),
    Changed(Key, Change),
}

/// Something that has happened to one instance. More may have happened to it by the time a part hears of this.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Change {
    /// Something in its `Status` is different.
    Status,
    Role(Role),
    /// Its work of these kinds is cut off. It has lost its role first, so that a retry does not come back to it.
    WorkCutOff(&'static [WorkKind], LossCause),
    /// It could go on at once if it had no work, and needs to be told whether it has.
    AwaitsIdle,
    /// Its machine has begun to run in the group.
    MachineRunning,
    MachineDown,
    MachineTerminated,
    /// Its application has started, or has left a running warm pool already started.
    AppStarted,
    /// It has passed its launching hooks, if there are any.
    LaunchSucceeded,
    LaunchAbandoned,
    AttachedWithoutHooks,
    EnteredService,
    /// It has begun a warmup as long as the default cooldown, because neither its policy nor the group sets one.
    UnstatedWarmupStarted,
    /// It has been marked Unhealthy before it has passed a health check.
    NeverHealthy(HealthCause),
    /// Something has happened that this hook's handler may be listening for.
    HookTriggered(HookKey, Arc<Hook>, Trigger),
    /// This hook has no more to do with it.
    HookDone(HookKey),
    /// No hook has any more to do with it.
    AllHooksDone,
    /// It has been terminated, detached or stopped. A detachment without hooks has no cause.
    Departed(Option<Cause>),
    /// Its machine is gone. Once every part has heard this, its key finds nothing.
    Forgotten,
}

/// The kinds of work that come through a load balancer.
pub(crate) const ROUTED_WORK: &[WorkKind] = &[WorkKind::Requests, WorkKind::Connections];

/// What an instance is to the work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Role {
    pub takes_jobs: bool,
    pub traffic: Traffic,
    pub response: Response,
    pub in_service: bool,
    /// Whether it counts in the group's CPU metric.
    pub measured: bool,
    /// Whether the work must report when it turns busy or idle, since a drain, a handler or a shutdown may wait for that.
    pub reports_idle: bool,
}

/// Whether requests and connections are routed to an instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Traffic {
    #[default]
    None,
    /// Only while no instance is healthy.
    LastResort,
    Routed,
}

/// What becomes of a request that is routed to an instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Response {
    /// Its application has not started.
    #[default]
    Rejected,
    Served,
    /// It is a replica that has been sent SIGTERM, and takes nothing new.
    Stopping,
    /// Its machine is down, which the balancer has yet to find out.
    Lost(LossCause),
}

/// How much work is queued or in flight on an instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Held {
    pub jobs: u64,
    pub requests: u64,
    pub connections: u64,
}

impl Held {
    /// The work that came through the load balancer.
    pub fn routed(self) -> u64 {
        self.requests + self.connections
    }

    pub fn total(self) -> u64 {
        self.jobs + self.routed()
    }

    pub fn is_idle(self) -> bool {
        self.total() == 0
    }
}

/// A read-only view of the work, for the parts that must know what an instance holds.
pub(crate) trait HeldWork {
    fn held_by(&self, key: Key) -> Held;
}
