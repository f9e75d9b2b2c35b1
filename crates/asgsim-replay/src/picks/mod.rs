//! Why each instance of a scale-in went, and whether the model would have taken it.

mod fleet;
mod scale_ins;

use std::collections::BTreeSet;

use asgsim_engine::event::Step;
use asgsim_engine::{ById, PickStep, selector_policy, selector_zone_ties};
use asgsim_history::{History, Settings};
use asgsim_scenario::{Date, InstanceId, Span, Zone};
use asgsim_select::{self as select, Policy, Rule, TerminationPolicy};
use serde::Serialize;

use self::scale_ins::{Removal, Walk};

/// Picks are explained until their fleets add up to this many instances, since each lists its whole fleet.
const MOST_LISTED: usize = 50_000;

/// Other settings are tried on this many of the first picks, and on as many of those outside the model's ties.
const MOST_RETRIED: usize = 1000;

/// One instance that a scale-in took.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Pick {
    /// When its scale-in's first termination began.
    pub time: Date,
    /// The instance.
    pub instance: InstanceId,
    /// Its zone, if known.
    pub zone: Option<Zone>,
    /// Its age then, if known.
    pub age: Option<Span>,
    /// Whether the model could have taken it.
    pub agrees: bool,
    /// How much that shows.
    pub fit: Fit,
    /// Every instance that the model could have taken. It is empty if there are several and the pick is not explained.
    pub tied: Vec<InstanceId>,
    /// How many those are.
    pub ties: usize,
    /// Every rule that the model applied, in order.
    pub steps: Vec<PickStep>,
    /// If the model disagrees, what could explain that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub could_explain: Vec<String>,
    /// The age of each instance in the group then, where it is known. It is empty unless the pick is explained.
    #[serde(skip)]
    pub ages: ById<Option<Span>>,
    #[serde(skip)]
    pub(crate) applied: Vec<Step>,
}

/// How a real pick stands to the model's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fit {
    /// The model would have taken it, and no other.
    OnlyChoice,
    /// It is one of several among which the model draws.
    Tied,
    /// The model could have taken it, but ages or zones that would decide are not in the files.
    Undecided,
    /// The model would have taken another.
    Outside,
}

impl Pick {
    /// How many of the first picks outside the model's ties, and of the last picks, are always explained.
    pub const ALWAYS_EXPLAINED: usize = 3;
}

/// A setting under which the model agrees with more of the picks.
pub(crate) struct BetterSetting {
    pub setting: &'static str,
    pub agrees_with: usize,
    /// How many of the first picks it was tried on.
    pub of: usize,
}

pub(crate) fn judge(
    history: &History,
    settings: &Settings,
    wanted: Option<&InstanceId>,
) -> (Vec<Pick>, Option<BetterSetting>) {
    let group = &settings.scenario.group;
    let policies: Vec<_> = group.termination_policies.iter().map(|listed| selector_policy(listed.policy)).collect();
    let zone_ties = selector_zone_ties(group.zone_ties);
    let (walk, policy) = (Walk::new(history, settings), Policy { zone_ties, ..Policy::aws(&policies) });
    let has_one_zone = settings.known.group && group.availability_zones.len() == 1;
    let (mut picks, mut listed, mut misses, victims) = (Vec::new(), 0, 0, walk.victims());
    walk.each_removal(
        &policy,
        |_| true,
        |mut removal| {
            // Zone balance may have spared the model's choice, unless both its zone and the victim's are known.
            let has_zones =
                removal.fleet.has_zone(removal.choice.instance) && history.zone_of(&removal.victim).is_some();
            removal.agrees |= !has_zones && !has_one_zone;
            listed += removal.fleet.len();
            misses += usize::from(!removal.agrees);
            let is_early_miss = !removal.agrees && misses <= Pick::ALWAYS_EXPLAINED;
            let is_among_last = picks.len() + Pick::ALWAYS_EXPLAINED >= victims;
            if listed <= MOST_LISTED || is_early_miss || is_among_last || wanted == Some(&removal.victim) {
                removal.choice = removal.explained(&policy);
            }
            let lacks_zones = removal.fleet.lacks_zones() && !has_one_zone && removal.fleet.len() > 1;
            let mut pick = pick(history, &removal, removal.choice.unknown_ages || lacks_zones || policy.is_custom());
            let zone_steps = pick.steps.iter_mut().filter(|step| lacks_zones && step.rule == Rule::ZoneBalance);
            zone_steps.for_each(|step| step.unknown = Some("zone"));
            picks.push(pick);
        },
    );
    let better = if misses > 0 { try_other_settings(&walk, &policy, wanted, &mut picks) } else { None };
    (picks, better)
}

fn pick(history: &History, removal: &Removal<'_, '_>, lacks_facts: bool) -> Pick {
    let Removal { at, victim, choice, agrees, excess, fleet, .. } = removal;
    let ids = |numbers: &[usize]| numbers.iter().map(|number| fleet.id(*number).clone()).collect::<Vec<_>>();
    let is_only_for_unknown_zones = *agrees && !fleet.is_victim(choice.instance);
    let ties = choice.ties + usize::from(is_only_for_unknown_zones);
    let mut tied =
        choice.tied.as_deref().or((choice.ties == 1).then_some(std::slice::from_ref(&choice.instance))).map(ids);
    tied.iter_mut().filter(|_| is_only_for_unknown_zones).for_each(|tied| tied.push(victim.clone()));
    let mut could_explain = Vec::new();
    if !agrees {
        could_explain.extend((*excess > 0).then(|| {
            format!("its cause counts {excess} fewer than the rebuilt fleet, so a termination may be missing")
        }));
        could_explain
            .push("scale-in protection, template versions or purchase options, which no history records".into());
    }
    Pick {
        time: Date(*at),
        instance: victim.clone(),
        zone: history.zone_of(victim).cloned(),
        age: fleet.age(victim, *at),
        agrees: *agrees,
        fit: match choice.ties {
            _ if !agrees => Fit::Outside,
            _ if lacks_facts => Fit::Undecided,
            1 => Fit::OnlyChoice,
            _ => Fit::Tied,
        },
        tied: tied.unwrap_or_default(),
        ties,
        steps: choice.steps.iter().map(|step| PickStep::new(step, ids)).collect(),
        could_explain,
        ages: if choice.tied.is_some() { fleet.ages(*at) } else { ById::default() },
        applied: choice.steps.iter().map(Step::from).collect(),
    }
}

/// Tells each pick outside the model's ties which other settings allow it, and returns the best of them if it beats the
/// group's own.
fn try_other_settings(
    walk: &Walk<'_>,
    own: &Policy<'_>,
    wanted: Option<&InstanceId>,
    picks: &mut [Pick],
) -> Option<BetterSetting> {
    let others = [
        ("group.zone_ties=random", Policy { zone_ties: select::ZoneTies::Random, ..*own }),
        ("group.termination_policies=[\"Default\"]", Policy::aws(&[TerminationPolicy::Default])),
        ("group.termination_policies=[\"NewestInstance\"]", Policy::aws(&[TerminationPolicy::NewestInstance])),
        ("group.termination_policies=[\"OldestInstance\"]", Policy::aws(&[TerminationPolicy::OldestInstance])),
    ];
    let sample = &picks[..picks.len().min(MOST_RETRIED)];
    let (of, mut most, mut best) = (sample.len(), sample.iter().filter(|pick| pick.agrees).count(), None);
    let misses = picks.iter().filter(|pick| !pick.agrees).take(MOST_RETRIED);
    let retried: ById<()> =
        sample.iter().chain(misses).map(|it| &it.instance).chain(wanted).map(|id| (id.clone(), ())).collect();
    for (setting, policy) in others.iter().filter(|(_, policy)| policy != own) {
        let mut allowed = BTreeSet::new();
        let is_retried = |id: &InstanceId| retried.contains_key(id);
        walk.each_removal(policy, is_retried, |removal| allowed.extend(removal.agrees.then_some(removal.victim)));
        for pick in picks.iter_mut().filter(|pick| !pick.agrees && allowed.contains(&pick.instance)) {
            pick.could_explain.insert(0, format!("the setting {setting}, under which the model could take it"));
        }
        let agrees_with = picks[..of].iter().filter(|pick| allowed.contains(&pick.instance)).count();
        if agrees_with > most {
            (most, best) = (agrees_with, Some(BetterSetting { setting, agrees_with, of }));
        }
    }
    best
}
