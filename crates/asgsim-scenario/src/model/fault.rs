//! The `[[faults]]` list: faults that strike at random.

use asgsim_kernel::{Distribution, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Command, Name, Target, Zone};

/// A fault that strikes each instance at random, again and again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// A name by which `--set` can address it.
    pub name: Option<Name>,
    /// What happens.
    #[serde(rename = "do")]
    pub kind: FaultKind,
    /// The mean time between strikes, for one instance or, for an outage, one zone.
    pub every: Span,
    /// How long it lasts, where it can pass. Default: for good.
    pub lasts: Option<Span>,
    /// The zone that an outage strikes. Default: each of those that the group starts with.
    pub zone: Option<Zone>,
    /// How long after a rebalance recommendation its interruption notice follows. Default: none does.
    pub notice_after: Option<Distribution>,
}

impl Fault {
    /// The command by which it strikes one instance. An outage has none, as it strikes a zone.
    pub fn on_instance(&self, instance_id: Target) -> Option<Command> {
        match self.kind {
            FaultKind::RebalanceRecommendation => {
                Some(Command::RebalanceRecommendation { instance_id, notice_after: self.notice_after.clone() })
            }
            kind => kind.on_instance(instance_id, self.lasts),
        }
    }
}

keyword_enum! {
    /// A fault, named as its action is.
    #[non_exhaustive]
    pub enum FaultKind {
        CrashInstance = "crash-instance",
        ImpairInstance = "impair-instance",
        FailApp = "fail-app",
        SpotInterruption = "spot-interruption",
        RebalanceRecommendation = "rebalance-recommendation",
        ZoneOutage = "zone-outage",
    }
}

impl FaultKind {
    /// As [`Fault::on_instance`], for a fault that has no key but `lasts`.
    pub fn on_instance(self, instance_id: Target, lasts: Option<Span>) -> Option<Command> {
        match self {
            Self::CrashInstance => Some(Command::CrashInstance { instance_id }),
            Self::ImpairInstance => Some(Command::ImpairInstance { instance_id, lasts }),
            Self::FailApp => Some(Command::FailApp { instance_id, lasts }),
            Self::SpotInterruption => Some(Command::SpotInterruption { instance_id }),
            Self::RebalanceRecommendation => Some(Command::RebalanceRecommendation { instance_id, notice_after: None }),
            Self::ZoneOutage => None,
        }
    }
}
