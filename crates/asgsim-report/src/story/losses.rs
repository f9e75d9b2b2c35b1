//! The work that a run lost, by what cut it off.

use asgsim_engine::event::LossCause;
use asgsim_kernel::Time;
use asgsim_scenario::{InstanceId, Name};

use super::Ending;

/// How many losses of each kind are listed in any case.
pub const ALWAYS_LISTED: usize = 3;

/// What cut work off.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LossReason {
    /// The deregistration delay ended: that of the ECS service that served it, or else the group's.
    Deregistration,
    /// The machine shut down once this hook had let it go.
    AfterHook(Ending),
    /// The machine shut down, and no hook had held it.
    NoHook,
    /// The replica that held it exited, or was killed at the end of its grace period.
    ReplicaStopped,
    /// It was sent to a replica on an instance that had gone, before the control plane noticed.
    StillRouted,
    /// The machine went down for a reason that was not the group's.
    Outside(LossCause),
}

/// All the work of one workload that was cut off in one way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Losses {
    /// Whose.
    pub workload: Name,
    /// By what.
    pub cut: LossReason,
    /// How many jobs, requests or connections.
    pub count: u64,
    /// On how many occasions.
    pub times: u64,
    /// The first of those, as far as there was room.
    pub listed: Vec<Loss>,
    /// When the last was.
    pub last: Time,
}

/// The work that one instance lost at one time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    /// When.
    pub t: Time,
    /// Where.
    pub instance: InstanceId,
    /// How many jobs, requests or connections.
    pub count: u64,
}

/// Every loss of a run, by workload and by what cut it off.
#[derive(Debug, Default)]
pub(super) struct LossLog {
    pub kinds: Vec<Losses>,
    /// How many more losses can be listed, beyond the first few of each kind.
    pub room: usize,
}

impl LossLog {
    pub fn add(&mut self, workload: &Name, cut: LossReason, loss: Loss) {
        let kinds = &mut self.kinds;
        let place = kinds.iter().position(|kind| kind.workload == *workload && kind.cut == cut).unwrap_or_else(|| {
            kinds.push(Losses {
                workload: workload.clone(),
                cut,
                count: 0,
                times: 0,
                listed: Vec::new(),
                last: loss.t,
            });
            kinds.len() - 1
        });
        let kind = &mut kinds[place];
        (kind.count, kind.times, kind.last) = (kind.count + loss.count, kind.times + 1, loss.t);
        if kind.listed.len() < ALWAYS_LISTED {
            kind.listed.push(loss);
        } else if self.room > 0 {
            self.room -= 1;
            kind.listed.push(loss);
        }
    }
}
