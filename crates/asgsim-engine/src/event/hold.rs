//! What holds a drain up, in one attempt and over several.

use std::fmt;

use asgsim_kernel::Span;
use asgsim_scenario::{Name, listed_in_part};
use serde::Serialize;

use super::words::words;

/// How many of the budgets that cover one app are named.
const NAMED: usize = 4;

/// What held a drain up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Hold {
    /// A disruption budget refused evictions.
    Budget {
        /// Which.
        budget: Name,
        /// From its first refusal until it allowed the last eviction, or the drain ended.
        lasted: Span,
        /// Why it allowed none, for most of that time.
        reason: HoldReason,
    },
    /// Several budgets cover one app, so that none of its replicas can be evicted.
    OverlappingBudgets {
        /// Which app.
        app: Name,
        /// The budgets.
        budgets: Vec<Name>,
    },
    /// An evicted replica took its time to stop.
    Stopping {
        /// Its app.
        app: Name,
        /// For how long it was Terminating.
        lasted: Span,
    },
    /// An ECS service's floor kept its tasks running.
    Service {
        /// Which.
        service: Name,
        /// From the start of the drain until it let the last of them stop, or the drain ended.
        lasted: Span,
        /// Why it let none stop, for most of that time.
        reason: HoldReason,
    },
    /// An ECS task took its time to stop.
    TaskStopping {
        /// Its service.
        service: Name,
        /// For how long it was Terminating.
        lasted: Span,
        /// The part of a whole stop that comes before SIGTERM, if the service has a target group.
        #[serde(skip_serializing_if = "Option::is_none")]
        deregistration_delay: Option<Span>,
    },
    /// Jobs, which stand for standalone ECS tasks, were running.
    Jobs {
        /// For how long.
        lasted: Span,
    },
    /// The drain would not begin, since the node has a kind of pod that it was not told to accept.
    MissingFlag {
        /// The pod's app.
        app: Name,
        /// The flag of `kubectl drain` that accepts it.
        flag: &'static str,
    },
}

words! {
    /// Why a budget allows no eviction, or a service lets no task stop.
    #[non_exhaustive]
    pub enum HoldReason {
        /// It would allow none even with every replica Ready. For a service, no replacement may start either.
        NeedsAll = "needs-all",
        /// A replacement fits on no node.
        NoRoom = "no-room",
        /// A replacement is on its way to being Ready.
        Starting = "starting",
        /// A service may start no replacement until a task that is stopping is gone.
        Ceiling = "ceiling",
        /// Replicas are not Ready or not there, and no replacement is on its way.
        Unhealthy = "unhealthy",
    }
}

impl Hold {
    /// A hold that no wait would end has no length.
    pub fn length(&self) -> Option<Span> {
        match self {
            Self::Budget { lasted, .. }
            | Self::Stopping { lasted, .. }
            | Self::Service { lasted, .. }
            | Self::TaskStopping { lasted, .. }
            | Self::Jobs { lasted } => Some(*lasted),
            Self::OverlappingBudgets { .. } | Self::MissingFlag { .. } => None,
        }
    }

    /// Adds the time of a `later` hold, if it is otherwise the same, and says whether it is.
    fn prolong(&mut self, later: &Self) -> bool {
        match (self, later) {
            (
                Self::Budget { budget, reason, lasted },
                Self::Budget { budget: its, reason: its_reason, lasted: more },
            ) if budget == its && reason == its_reason => {
                *lasted += *more;
            }
            (Self::Stopping { app, lasted }, Self::Stopping { app: its, lasted: more }) if app == its => {
                *lasted += *more
            }
            (hold, _) => return hold == later,
        }
        true
    }
}

/// A clause, such as "budget api allowed no eviction for 9m: its replacement fits on no node".
impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded = |time: &Span| time.round_to(Span::SECOND);
        match self {
            Self::Budget { budget, lasted, reason } => {
                let why = match reason {
                    HoldReason::NeedsAll => "it allows none even with every replica ready",
                    HoldReason::NoRoom => "its replacement fits on no node",
                    HoldReason::Starting => "its replacement was not ready yet",
                    HoldReason::Ceiling | HoldReason::Unhealthy => {
                        "too few replicas were ready, and no replacement was on its way"
                    }
                };
                write!(f, "budget {budget} allowed no eviction for {}: {why}", rounded(lasted))
            }
            Self::Service { service, lasted, reason } => {
                let why = match reason {
                    HoldReason::NeedsAll => {
                        "its minimum healthy percent lets none stop, and its maximum percent lets none start"
                    }
                    HoldReason::NoRoom => "its replacement fits on no instance",
                    HoldReason::Starting => "its replacement was not healthy yet",
                    HoldReason::Ceiling => {
                        "its maximum percent let no replacement start until another task had stopped"
                    }
                    HoldReason::Unhealthy => "its replacement was placed on an instance that was down",
                };
                write!(f, "service {service} let no task stop for {}: {why}", rounded(lasted))
            }
            Self::TaskStopping { service, lasted, deregistration_delay } => {
                write!(f, "it waited {} for a task of {service} to stop", rounded(lasted))?;
                let delay = deregistration_delay.filter(|delay| !delay.is_zero());
                delay.map_or(Ok(()), |delay| write!(f, ", which begins with a deregistration delay of {delay}"))
            }
            Self::Jobs { lasted } => write!(f, "it waited {} for jobs to finish", rounded(lasted)),
            Self::OverlappingBudgets { app, budgets } => {
                let budgets = listed_in_part(budgets.iter().take(NAMED), budgets.len());
                write!(f, "no replica of {app} can be evicted, as more than one budget covers it: {budgets}")
            }
            Self::Stopping { app, lasted } => write!(f, "it waited {} for a replica of {app} to stop", rounded(lasted)),
            Self::MissingFlag { app, flag } => write!(f, "a node with a replica of {app} is drained only with {flag}"),
        }
    }
}

/// What held up several attempts to drain one node, with the times of like holds summed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Holds(Vec<Hold>);

impl Holds {
    /// What held them up the most. A budget's time is that of all its refusals, and its reason that of most of them.
    pub fn worst(&self) -> Option<Hold> {
        let mut worst = self.0.iter().max_by_key(|hold| hold.length().unwrap_or(Span::LONGEST))?.clone();
        if let Hold::Budget { budget, lasted, .. } = &mut worst {
            let own = self.0.iter().filter(|hold| matches!(hold, Hold::Budget { budget: its, .. } if its == budget));
            *lasted = own.filter_map(Hold::length).fold(Span::ZERO, |sum, part| sum + part);
        }
        Some(worst)
    }
}

impl Extend<Hold> for Holds {
    fn extend<T: IntoIterator<Item = Hold>>(&mut self, later: T) {
        for hold in later {
            if !self.0.iter_mut().any(|earlier| earlier.prolong(&hold)) {
                self.0.push(hold);
            }
        }
    }
}

impl IntoIterator for Holds {
    type Item = Hold;
    type IntoIter = std::vec::IntoIter<Hold>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
