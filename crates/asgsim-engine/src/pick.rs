//! Who would go next, without running the clock.

use std::collections::BTreeSet;

use asgsim_kernel::{Seed, Span, Time};
use asgsim_scenario::{Date, Footprint, InstanceId, Process, Scenario, State, Zone};
use asgsim_select::{Rule, Selection, Unknown};
use serde::Serialize;

use crate::event::{Cause, as_text};
use crate::group::{Candidates, Chooser, Scope, View, offered_by_model, offered_in};
use crate::keys::Key;
use crate::{ById, Engine, LazyQuestion, Observer, Reply};

/// How many moments are tried in the search for a change of answer. Where every age is known, the first is the one.
const MOMENTS_TRIED: usize = 8;

/// The instances that a scale-in would take, in order.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Picks {
    /// Each pick is made with the earlier ones gone.
    pub picks: Vec<Pick>,
    /// How many of those asked for could not be chosen.
    pub shortfall: usize,
    /// With a shortfall, the steps of the attempt that failed.
    pub blocked: Vec<PickStep>,
    /// What was set aside to answer, and would bear on a real scale-in.
    pub notes: Vec<String>,
    /// The time that the answer is for: the scenario's `start`.
    pub at: Date,
    /// The age of each instance at that time, where it is known.
    pub ages: ById<Option<Span>>,
    /// How the answer first changes as the same fleet grows older, if it does within the hour.
    pub change: Option<Change>,
}

/// A later answer to the same question.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// How long the present answer holds.
    pub after: Span,
    /// An instance that begins a new billing hour then, and so falls to the back of `ClosestToNextInstanceHour`.
    pub new_hour: InstanceId,
    /// The instances that this seed chooses from then on, in order.
    pub picks: Vec<InstanceId>,
    /// The instances that tie from then on, in the first pick that changes. Empty unless that pick is explained.
    pub tied: Vec<InstanceId>,
}

/// One instance that would go, and why.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Pick {
    /// The instance that this seed chooses.
    pub instance: InstanceId,
    /// Its zone.
    pub zone: Zone,
    /// Every instance that some seed could have chosen, this one included. Empty unless the pick is explained.
    pub tied: Vec<InstanceId>,
    /// How many those are.
    pub ties: usize,
    /// Whether knowing the instances' ages could change the choice.
    pub unknown_ages: bool,
    /// Every rule that was applied, in order.
    pub steps: Vec<PickStep>,
}

/// What one rule did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PickStep {
    /// The rule.
    #[serde(serialize_with = "as_text")]
    pub rule: Rule,
    /// Whether it ran as a part of AWS's `Default` policy.
    pub in_default: bool,
    /// The instances still in the running after it. Empty unless the pick is explained.
    pub kept: Vec<InstanceId>,
    /// The instances that it spared. Empty unless the pick is explained.
    pub dropped: Vec<InstanceId>,
    /// How many it kept.
    pub kept_count: usize,
    /// How many it spared.
    pub dropped_count: usize,
    /// The fact that it lacked to tell apart those it kept: `age`, `price` or `version`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unknown: Option<&'static str>,
}

impl PickStep {
    /// A step of the selector's, given the ids of the instances that it numbers.
    pub fn new(step: &asgsim_select::Step, ids: impl Fn(&[usize]) -> Vec<InstanceId>) -> Self {
        Self {
            rule: step.rule,
            in_default: step.in_default,
            kept: step.instances.as_ref().map_or_else(Vec::new, |instances| ids(&instances.kept)),
            dropped: step.instances.as_ref().map_or_else(Vec::new, |instances| ids(&instances.dropped)),
            kept_count: step.kept,
            dropped_count: step.saw - step.kept,
            unknown: step.unknown.map(Unknown::name),
        }
    }
}

/// Chooses `count` instances from a scenario's starting fleet, whatever `min_size` and suspended processes say.
///
/// The first `explained` picks name every instance that each rule kept and dropped, which costs a pass over the fleet
/// for each.
pub fn pick(scenario: &Scenario, count: usize, explained: usize) -> Picks {
    pick_with(scenario, count, explained, &mut ())
}

/// As [`pick`], but an observer that [has a policy](Observer::ask_policy) is asked, once, in place of the model.
pub fn pick_with(scenario: &Scenario, count: usize, explained: usize, observer: &mut impl Observer) -> Picks {
    let mut engine = Engine::with_starting_fleet(scenario, scenario.seed, Footprint::LIMIT);
    // A custom policy may ask who is idle.
    engine.start_cluster();
    engine.start_work();
    let (view, mut chooser) = (engine.group_view(), Chooser::new(Seed::new(scenario.seed)));
    let fleet = view.fleet;
    // The selector removes capacity; this much leaves room for `count` instances of any weight.
    let heaviest = fleet.iter().map(|(_, instance)| instance.status.weight).max().unwrap_or(1);
    let amount = (count as u64).saturating_mul(heaviest.into());
    // The group asks only if there is an instance to suggest.
    let asks = view.settings.group().has_custom_policy() && amount > 0 && fleet.totals().lightest_removable().is_some();
    let question = || chooser.question(view, Cause::ScaleIn, amount, Candidates::Removable);
    let reply = asks.then(|| observer.ask_policy(&LazyQuestion::new(&question))).flatten();
    let offered =
        reply.as_ref().map_or_else(|| offered_by_model(view, engine.work()), |reply| offered_in(fleet, reply));
    let scope = Scope { candidates: Candidates::Removable, offered: Some(offered) };
    let mut select_at = |now| {
        let mut chosen = chooser.dry_run(View { now, ..view }, amount, &scope, explained);
        chosen.selection.picks.truncate(count);
        (chosen.keys.to_vec(), chosen.selection)
    };
    let (keys, selection) = select_at(Time::ZERO);
    let change = first_change(view, &keys, &selection, |now| select_at(now).1);
    let ids = |indices: &[usize]| indices.iter().map(|&index| fleet[keys[index]].id.clone()).collect::<Vec<_>>();
    let step = |step| PickStep::new(step, ids);
    let picks = selection.picks.iter().map(|pick| Pick {
        instance: fleet[keys[pick.instance]].id.clone(),
        zone: view.settings.zone(fleet[keys[pick.instance]].status.zone).clone(),
        tied: ids(pick.tied.as_deref().unwrap_or_default()),
        ties: pick.ties,
        unknown_ages: pick.unknown_ages,
        steps: pick.steps.iter().map(step).collect(),
    });
    let shortfall = count - selection.picks.len();
    let picked: Vec<_> = selection.picks.iter().map(|pick| keys[pick.instance]).collect();
    Picks {
        picks: picks.collect(),
        shortfall,
        blocked: selection.blocked.iter().filter(|_| shortfall > 0).map(step).collect(),
        notes: notes(view, &picked, reply.as_ref()),
        at: scenario.start,
        ages: fleet.iter().map(|(_, instance)| (instance.id.clone(), instance.age(Time::ZERO))).collect(),
        change,
    }
}

/// Asks again at each moment at which the answer can change, with the clock moved and nothing else.
///
/// Instances grow older together, so only `ClosestToNextInstanceHour` ever ranks them anew, and that matters only when
/// one that it preferred begins a new hour.
fn first_change(
    view: View<'_>,
    keys: &[Key],
    present: &Selection,
    mut select_at: impl FnMut(Time) -> Selection,
) -> Option<Change> {
    let mut moments: Vec<_> = (present.picks.iter().flat_map(preferred_for_their_hour))
        .filter_map(|index| {
            let age = view.fleet[keys[index]].age(Time::ZERO)?;
            Some((age.until_next(Span::HOUR), keys[index]))
        })
        .filter(|(after, _)| *after < Span::HOUR)
        .collect();
    moments.sort_by_key(|(after, _)| *after);
    moments.dedup_by_key(|(after, _)| *after);
    let answer = |selection: &Selection| -> Vec<_> {
        selection.picks.iter().map(|pick| (pick.instance, pick.ties, pick.tied.clone())).collect()
    };
    let answer_now = answer(present);
    moments.into_iter().take(MOMENTS_TRIED).find_map(|(after, key)| {
        let later = select_at(Time::ZERO + after);
        let id = |index: usize| view.fleet[keys[index]].id.clone();
        let answer_later = answer(&later);
        let changed = answer_later.iter().zip(&answer_now).find(|(later, now)| later != now);
        let tied = changed.into_iter().flat_map(|((.., tied), _)| tied.iter().flatten().copied().map(id)).collect();
        let picks = later.picks.iter().map(|pick| id(pick.instance)).collect();
        (answer_later != answer_now).then(|| Change { after, new_hour: view.fleet[key].id.clone(), picks, tied })
    })
}

/// The instances that `ClosestToNextInstanceHour` may have put ahead of another in a pick.
fn preferred_for_their_hour(pick: &asgsim_select::Pick) -> BTreeSet<usize> {
    let Some(step) = pick.steps.iter().find(|step| step.rule == Rule::ClosestToNextInstanceHour) else {
        return BTreeSet::new();
    };
    // The steps are those of one zone where a zone is drawn, and the winners of the others are among the tied.
    let mut preferred: BTreeSet<_> = pick.tied.iter().flatten().copied().collect();
    if step.kept < step.saw {
        preferred.insert(pick.instance);
        preferred.extend(step.instances.iter().flat_map(|instances| &instances.kept));
    }
    preferred
}

fn notes(view: View<'_>, picked: &[Key], reply: Option<&Reply>) -> Vec<String> {
    let (group, fleet) = (view.settings.group(), view.fleet);
    let mut notes = Vec::new();
    let removed: u64 = picked.iter().map(|&key| u64::from(fleet[key].status.weight)).sum();
    let left = fleet.totals().capacity - removed;
    if removed > 0 && left < group.min_size.into() {
        notes.push(format!("min_size is {}, and would hold this back: it would leave {left}.", group.min_size));
    }
    if let Some(process) = group.suspended_processes.iter().find(|process| process.in_aws_terms() == Process::Terminate)
    {
        notes.push(format!("{process} is suspended, and would hold any scale-in back until it is resumed."));
    }
    if let Some(failure) = reply.and_then(Reply::failure) {
        notes.push(format!("The custom policy gave no usable answer, and so offered no instance: {failure}"));
    }
    if group.has_custom_policy()
        && group.custom_policy.is_none()
        && reply.is_none()
        && fleet.totals().lightest_removable().is_some()
    {
        let how = "Say what it returns in [group.custom_policy], or run it with --policy-command.";
        notes.push(format!("Only the group's custom policy can offer instances. {how}"));
    }
    let unhealthy = fleet.keys_where(|it| it.state() == State::InService && it.status.unhealthy.is_some());
    if let [first, others @ ..] = unhealthy.as_slice() {
        let who = match others.len() {
            0 => format!("{} is", fleet[*first].id),
            more => format!("{} and {more} more are", fleet[*first].id),
        };
        notes.push(format!("{who} Unhealthy. Health replacement comes first, and does not ask the policies."));
    }
    notes
}
