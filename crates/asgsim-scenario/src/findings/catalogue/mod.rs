//! Every finding code, with what it means and how to fix it. The manual's page of findings is generated from here.
//!
//! A description is Markdown whose last paragraph begins with `**Fix:**`. Its links are relative to `docs/reference`.

/// Lists codes, each after its description and with its topics. A code without either does not compile.
macro_rules! catalogue {
    ($($(#[doc = $line:literal])+ $code:literal in $($topic:ident),+;)+) => {
        pub(super) const KINDS: &[super::FindingKind] = &[$(super::FindingKind {
            code: $code,
            topics: &[$(super::FindingTopic::$topic),+],
            description: concat!($($line, "\n"),+),
        }),+];
    };
}

mod hazards;
mod history;
mod warnings;

pub use history::HistoryCode;

/// What one [`Finding::code`](crate::Finding::code) means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FindingKind {
    /// The code.
    pub code: &'static str,
    /// The topics that the code belongs to. The first is the main one.
    pub topics: &'static [FindingTopic],
    /// Its meaning and its fix, as the lines of a doc comment in Markdown.
    pub description: &'static str,
}

/// What a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FindingTopic {
    /// Jobs, requests or connections that are cut off.
    LostWork,
    /// Kubernetes pods.
    Pods,
    /// ECS tasks.
    Tasks,
    /// Lifecycle hooks and their handlers.
    Hooks,
    /// The group's capacity, health checks and scaling policies.
    Capacity,
    /// Rollouts and warm pools.
    Rollouts,
    /// A likely mistake in the scenario, which can be seen without running it.
    Lint,
    /// Something that happened in a run.
    Run,
}

impl FindingKind {
    /// Every kind, in the order in which findings are listed.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        hazards::KINDS.iter().chain(warnings::KINDS)
    }
}

/// The code of every kind, in the same order.
pub(super) const CODES: [&str; hazards::KINDS.len() + warnings::KINDS.len()] = {
    let (mut codes, mut index) = ([""; _], 0);
    while index < hazards::KINDS.len() + warnings::KINDS.len() {
        codes[index] = match index.checked_sub(hazards::KINDS.len()) {
            None => hazards::KINDS[index].code,
            Some(past) => warnings::KINDS[past].code,
        };
        index += 1;
    }
    codes
};
