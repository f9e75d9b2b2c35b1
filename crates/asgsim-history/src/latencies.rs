//! How long the group took over each step, as far as its activities tell.

use asgsim_scenario::Span;

use crate::wording::{Description, Purpose, Reason};
use crate::{Activity, Effect, History, Why, between};

/// A wait that is longer than this was for something else, such as a suspended process or a checkpoint.
const LONGEST_WAIT: Span = Span::from_secs(180);

/// A step whose length a history gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Latency {
    /// From a change of the desired capacity to the group's decision.
    Reaction,
    /// From that decision to the start of a launch.
    LaunchDelay,
    /// A launch of a new machine, with its hooks and its warmup.
    Launch,
    /// A launch from the warm pool, with its hooks and its warmup.
    WarmStart,
    /// An attachment, or a return from Standby.
    Rejoin,
    /// From the end of a refresh's launch to the termination that follows it.
    RefreshDelay,
    /// The same for a zone rebalance.
    RebalanceDelay,
    /// A termination: its draining, its hooks and its shutdown.
    Termination,
}

impl Latency {
    /// Every one.
    pub const ALL: [Self; 8] = [
        Self::Reaction,
        Self::LaunchDelay,
        Self::Launch,
        Self::WarmStart,
        Self::Rejoin,
        Self::RefreshDelay,
        Self::RebalanceDelay,
        Self::Termination,
    ];

    /// Its name in JSON.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Reaction => "reaction",
            Self::LaunchDelay => "launch_delay",
            Self::Launch => "launch",
            Self::WarmStart => "warm_start",
            Self::Rejoin => "rejoin",
            Self::RefreshDelay => "refresh_delay",
            Self::RebalanceDelay => "rebalance_delay",
            Self::Termination => "termination",
        }
    }
}

impl History {
    /// Every measurement of a latency, each with the activity that gives it.
    pub fn samples(&self, latency: Latency) -> Vec<(Span, &Activity)> {
        let each = |measure: fn(&Activity) -> Option<Span>| {
            self.activities.iter().filter_map(|activity| Some((measure(activity)?, activity))).collect()
        };
        match latency {
            Latency::Reaction => self.reactions(),
            Latency::LaunchDelay => each(|it| {
                let decided = it.instance_if(Effect::Launch).and(it.decided())?;
                Some(between(decided, it.start)).filter(|delay| *delay <= LONGEST_WAIT)
            }),
            Latency::Launch => each(|it| it.length().filter(|_| matches!(it.description, Description::Launch { .. }))),
            Latency::WarmStart => {
                each(|it| it.length().filter(|_| matches!(it.description, Description::LaunchFromPool { .. })))
            }
            Latency::Rejoin => {
                each(|it| it.instance_if(Effect::Attach).or(it.instance_if(Effect::ExitStandby)).and(it.length()))
            }
            Latency::RefreshDelay => {
                self.waits_after_launch(Why::Launched(&Purpose::Refresh), Why::TakenOut(&Reason::Refresh))
            }
            Latency::RebalanceDelay => self.waits_after_launch(Why::Zones, Why::Zones),
            Latency::Termination => each(|it| {
                let is_return = matches!(it.description, Description::ReturnToPool { .. });
                it.instance_if(Effect::Terminate).and(it.length()).filter(|_| !is_return)
            }),
        }
    }

    /// Only the first decision after a change measures the reaction to it.
    fn reactions(&self) -> Vec<(Span, &Activity)> {
        let triggered = self.desired.iter().filter(|change| change.trigger.is_some());
        let reactions = triggered.filter_map(|change| {
            let activity = &self.activities[change.activity];
            // A launch from the warm pool waits for the pool.
            let is_prompt = !matches!(activity.description, Description::LaunchFromPool { .. });
            Some((between(change.at, activity.decided().filter(|_| is_prompt)?), activity))
        });
        reactions.filter(|(length, _)| *length <= LONGEST_WAIT).collect()
    }

    /// From the end of the last launch of one kind to the first termination of another that follows it.
    fn waits_after_launch(&self, launch: Why<'_>, termination: Why<'_>) -> Vec<(Span, &Activity)> {
        let (mut waits, mut launch_ended) = (Vec::new(), None);
        for activity in &self.activities {
            match activity.effect() {
                Some((_, Effect::Launch)) if activity.why() == launch => launch_ended = launch_ended.max(activity.end),
                Some((_, Effect::Terminate)) if activity.why() == termination => {
                    let ended = launch_ended.take().filter(|ended| *ended <= activity.start);
                    waits.extend(ended.map(|ended| (between(ended, activity.start), activity)));
                }
                _ => {}
            }
        }
        waits.retain(|(length, _)| *length <= LONGEST_WAIT);
        waits
    }
}
