//! How long the application takes to start, which depends on its version and on whether its machine was in a warm pool.

use asgsim_scenario::*;
use indexmap::IndexSet;

use crate::remedies::nearly_longest;
use crate::variant::{Variant, written};

/// Of the later versions that start differently, the last so many are probed.
const MOST_VERSIONS: usize = 4;

/// One way for an instance to start.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Start {
    /// Its entry in `[[versions]]`, if it has one.
    version: Option<usize>,
    pub is_warm: bool,
}

impl Start {
    pub fn new(given: &Scenario, source: Option<&LaunchSource>, is_warm: bool) -> Self {
        Self { version: source.and_then(|source| given.versions.iter().position(|it| it.describes(source))), is_warm }
    }

    /// Those that the group's settings allow, with a cold start of its first version first. A version whose application
    /// fails has no startup, and stands for one like any other.
    pub fn all(given: &Scenario, groups: &[Group]) -> Vec<Self> {
        let cold = groups.iter().map(|group| Self::new(given, group.launch_source().as_ref(), false));
        let versions: IndexSet<_> = cold.map(|start| start.version.filter(|_| !start.fails(given))).collect();
        let kept = versions.iter().take(1).chain(versions.iter().skip(1).rev().take(MOST_VERSIONS));
        let warm_or_cold: &[bool] = if groups.iter().any(can_fill_pool) { &[false, true] } else { &[false] };
        kept.flat_map(|&version| warm_or_cold.iter().map(move |&is_warm| Self { version, is_warm })).collect()
    }

    pub fn fails(&self, given: &Scenario) -> bool {
        self.version(given).is_some_and(|version| version.app_fails)
    }

    /// Has every launch of a variant take this long.
    pub fn impose(&self, variant: &mut Variant, given: &Scenario) {
        variant.clear("versions", &given.versions);
        if let Some(own) = self.own_length(given) {
            variant.set(format!("timing.{}", self.key()), written(own));
        }
    }

    pub fn length<'a>(&self, given: &'a Scenario) -> &'a Distribution {
        self.own_length(given).unwrap_or(if self.is_warm { &given.timing.warm_startup } else { &given.timing.startup })
    }

    /// As a sentence, with its length in these words.
    pub fn describe(&self, given: &Scenario, time: &str) -> String {
        let (key, whence) = (self.key(), if self.is_warm { " from the warm pool" } else { "" });
        let is_assumed = if self.is_warm { given.warm_startup_is_assumed() } else { given.startup_is_assumed() };
        match self.version(given) {
            Some(version) if version.app_fails => format!("The application of {} never starts.", version.name),
            Some(version) if self.own_length(given).is_some() => {
                format!("Version {} takes {time} to start{whence} (its `{key}`).", version.name)
            }
            _ if is_assumed => {
                format!("The application is assumed to take {time} to start{whence} (the default of `timing.{key}`).")
            }
            _ => format!("The application takes {time} to start{whence} (`timing.{key}`)."),
        }
    }

    fn version<'a>(&self, given: &'a Scenario) -> Option<&'a AppVersion> {
        self.version.map(|index| &given.versions[index])
    }

    fn own_length<'a>(&self, given: &'a Scenario) -> Option<&'a Distribution> {
        self.version(given)?.own_startup(self.is_warm)
    }

    fn key(&self) -> &'static str {
        if self.is_warm { "warm_startup" } else { "startup" }
    }
}

/// The longest that any version takes to start, warm or cold. A group with no pool has no warm start.
pub fn longest_startup(given: &Scenario, is_warm: bool) -> Option<Span> {
    let starts = Start::all(given, &given.groups()).into_iter().filter(|start| start.is_warm == is_warm);
    starts.map(|start| nearly_longest(start.length(given))).max()
}

/// The same, whichever way it starts.
pub fn slowest_start(given: &Scenario) -> Span {
    longest_startup(given, false).max(longest_startup(given, true)).unwrap_or_default()
}

fn can_fill_pool(group: &Group) -> bool {
    let prepared = |pool: &WarmPool| pool.min_size > 0 || pool.prepared_capacity(group) > group.min_size;
    group.warm_pool_configuration.as_ref().is_some_and(prepared)
}
