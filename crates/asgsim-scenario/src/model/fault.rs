//! The `[[faults]]` list: faults that strike at random.

use asgsim_kernel::{Distribution, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Command, Name, Target, Zone};

/// A fault that recurs at random on every running machine in the group or, for an outage, in every zone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// A name by which `--set` and overlays can refer to the entry. Default: none.
    pub name: Option<Name>,
    /// The fault, which behaves as the action of the same name does.
    #[serde(rename = "do")]
    pub kind: FaultKind,
    /// The mean time between faults on one instance or in one zone. The gaps are exponentially distributed. Range: at
    /// least 1s.
    pub every: Span,
    /// How long an `impair-instance`, `fail-app` or `zone-outage` lasts. For the first two, a repeat while the fault
    /// lasts does nothing. Default: for ever; required for `zone-outage`.
    pub lasts: Option<Span>,
    /// For `zone-outage` only. The zone that fails. Default: each zone that the group starts with.
    pub zone: Option<Zone>,
    /// For `rebalance-recommendation` only. The time until the Spot interruption notice follows. Default: no notice
    /// follows.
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
