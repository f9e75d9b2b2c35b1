//! A warm pool that holds, or has put into service, another version than the group launches.

use asgsim_engine::event::*;
use asgsim_engine::{Engine, InstanceView};
use asgsim_scenario::*;

use super::{Harms, rounded};
use crate::hazard::Hazard;

pub(super) struct Pool {
    /// What the group launches, once an event has said.
    source: Option<Option<LaunchSource>>,
    /// Whether that has changed, or the pool is listed with another version.
    may_be_stale: bool,
    /// The first stale instance that a launch took, since a rollout last renewed both the fleet and the pool.
    taken: Option<(Time, InstanceView)>,
}

impl Pool {
    pub fn new(given: &Scenario) -> Self {
        let source = given.group.launch_source();
        // Nothing says which number `$Latest` or `$Default` stands for.
        let is_known = given.group.launch_template.as_ref().is_none_or(|it| matches!(it.version, Version::Number(_)));
        let mut pooled = given.instances.iter().filter(|instance| instance.state.is_pooled());
        let may_be_stale = is_known && pooled.any(|instance| instance.origin != Origin::Launched(source.clone()));
        Self { source: None, may_be_stale, taken: None }
    }

    pub fn observe(&mut self, event: &EventKind, engine: &Engine, now: Time) {
        match event {
            EventKind::Group(group) => {
                let before = self.source.replace(group.launches_from.clone());
                self.may_be_stale |= before.is_some_and(|before| before != group.launches_from);
            }
            EventKind::State(change @ StateChange { instance, .. })
                if change.is_warm_start() && self.may_be_stale && self.taken.is_none() =>
            {
                self.taken = engine.instance(instance).filter(|it| self.is_stale(it)).map(|it| (now, it));
            }
            EventKind::Rollout(RolloutChange { kind, to, .. }) => {
                let renews = matches!(kind, RolloutKind::InstanceRefresh | RolloutKind::ReplacingUpdate);
                if *to == RolloutStatus::RollbackSuccessful || renews && *to == RolloutStatus::Successful {
                    self.taken = None;
                }
            }
            _ => {}
        }
    }

    /// Judges the pool as the run leaves it, with no rollout under way that could still renew it.
    pub fn conclude(&self, engine: &Engine, harms: &mut Harms) {
        if !self.may_be_stale || engine.group().warm_pool_configuration.is_none() {
            return;
        }
        let name = |source: Option<&LaunchSource>| source.map_or("the first version".into(), ToString::to_string);
        let mut stale = engine.view().instances;
        stale.retain(|it| (it.state.is_warm() || it.state.is_warming()) && self.is_stale(it));
        let what = match (&self.taken, stale.first()) {
            (Some((at, it)), _) => {
                let (at, version) = (rounded(at.elapsed()), name(it.launched_from.as_ref()));
                format!("At {at}, a launch takes {} from the warm pool, and so puts {version} into service", it.id)
            }
            (None, Some(it)) => {
                let version = name(it.launched_from.as_ref());
                format!("The warm pool ends with {} of {version}, which later launches will take", stale.len())
            }
            (None, None) => return,
        };
        harms.add(Hazard::StalePool, || {
            format!(
                "{what}, though the group has moved to {}. Neither a new template nor a rolling update renews the pool.",
                name(engine.group().launch_source().as_ref())
            )
        });
    }

    fn is_stale(&self, instance: &InstanceView) -> bool {
        self.source.as_ref().is_some_and(|source| instance.launched_from != *source)
    }
}
