//! What the group decides by itself: when to launch, when to remove, and whom.
//!
//! This file is the control loop. After every step it sees whether anything needs doing and, a reaction time later, makes
//! one move after another until nothing does. Some moves first wait out a `delay`. It reads the fleet and the settings,
//! and returns orders.

mod band;
mod base;
mod candidates;
mod custom;
mod delay;
mod launcher;
mod market;
mod moves;
mod placement;
mod rebalance;
mod replacement;
mod rollout;
mod selection;
mod surplus;
#[cfg(test)]
mod tests;
mod unhealthy;
mod view;
mod warm_pool;

use asgsim_kernel::{Seed, Time, TimerId};
use asgsim_scenario::Name;

use self::base::OnDemandBase;
pub(crate) use self::candidates::{Candidates, Scope};
use self::custom::{CustomPolicy, PendingMove, PolicyAnswer};
pub(crate) use self::custom::{offered_by_model, offered_in};
use self::launcher::Launcher;
pub(crate) use self::placement::next_generated_for_pool;
pub(crate) use self::rebalance::zones_are_uneven;
use self::rebalance::{Imbalance, Rebalance};
use self::replacement::Replacement;
use self::rollout::Inputs;
pub(crate) use self::rollout::{Rollout, RolloutStart};
pub(crate) use self::selection::Chooser;
pub(crate) use self::surplus::Removal;
use self::surplus::{Assessment, Reserved, Surplus};
use self::unhealthy::Unhealthy;
pub(crate) use self::view::View;
use self::warm_pool::{PoolMove, WarmPool};
use crate::cx::Cx;
use crate::event::{Cause, LaunchProblem};
use crate::instances::Newcomer;
use crate::keys::Key;
use crate::notice::{Change, HeldWork};
use crate::order::{GroupOrder, Order};
use crate::scaling::GroupActivity;
use crate::settings::Changed;
use crate::timer::{DelayedMove, Timer, WakeReason};
use crate::{Question, Reply};

#[derive(Clone)]
pub(crate) struct ControlLoop {
    /// Whether there is something to do, from when that is seen until the last move has been made.
    is_reacting: bool,
    /// The end of the latest reaction time.
    reaction_timer: Option<TimerId>,
    launcher: Launcher,
    base: OnDemandBase,
    surplus: Surplus,
    unhealthy: Unhealthy,
    rebalance: Rebalance,
    rollout: Rollout,
    pool: WarmPool,
    custom_policy: CustomPolicy,
    chooser: Chooser,
}

/// One thing that the group does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Move {
    /// Retires up to this much of what a replacement wants gone.
    Retire(Replacement, u64),
    /// Starts the delay before this much capacity is launched.
    DecideToLaunch(u64),
    Launch(Cause),
    /// Removes up to this much capacity.
    ScaleIn(u64),
    /// Says that protection blocks a scale-in.
    ReportProtection,
    BeginRebalance(Imbalance),
    AbandonRebalance,
    Pool(PoolMove),
}

impl ControlLoop {
    pub fn new(seed: Seed) -> Self {
        Self {
            is_reacting: false,
            reaction_timer: None,
            launcher: Launcher::default(),
            base: OnDemandBase::default(),
            surplus: Surplus::default(),
            unhealthy: Unhealthy::default(),
            rebalance: Rebalance::default(),
            rollout: Rollout::default(),
            pool: WarmPool::default(),
            custom_policy: CustomPolicy::default(),
            chooser: Chooser::new(seed),
        }
    }

    /// The next instance of a starting fleet that the scenario does not list. They are dealt round the zones.
    pub fn next_generated(&self, view: View<'_>) -> Option<Newcomer> {
        let zones = view.settings.enabled_zones();
        let zone = zones[view.totals().instances as usize % zones.len()];
        (view.shortage() > 0).then(|| placement::in_zone(view, zone, self.launch_purpose(view)))
    }

    /// The starting fleet is in place.
    pub fn start(&mut self, view: View<'_>) {
        self.surplus = Surplus::at_start(view);
        self.pool = WarmPool::at_start(view);
    }

    /// The run's duration is over, so an open question needs no answer.
    pub fn stop(&mut self) {
        self.custom_policy = CustomPolicy::default();
    }

    #[inline]
    pub fn hear(&mut self, cx: &mut Cx, view: View<'_>, key: Key, change: &Change) -> Option<Order> {
        let instance = || view.fleet[key].id.clone();
        self.rollout.hear(cx, view, key, change);
        match *change {
            Change::Status => {
                self.chooser.note_changed(key);
                self.pool.follow(key, &view.fleet[key]);
            }
            Change::LaunchSucceeded => self.launcher.note_success(),
            // Launches that were made together count as one failure.
            Change::LaunchAbandoned if !self.launcher.is_backing_off(view.now) => {
                return self.note_launch_failure(cx, view, LaunchProblem::LaunchAbandoned { instance: instance() });
            }
            Change::NeverHealthy(cause) => {
                self.rollout.note_problem(|| LaunchProblem::Unhealthy { instance: instance(), cause });
            }
            _ => {}
        }
        None
    }

    pub fn follow_settings(&mut self, changed: Changed) {
        self.surplus.follow_settings(changed);
        self.rebalance.follow_settings(changed);
        // New settings, or a resumed process, are worth a fresh attempt.
        if changed.launches {
            self.launcher.forget_failures();
        }
    }

    pub fn carry_out(&mut self, cx: &mut Cx, view: View<'_>, order: GroupOrder) -> Vec<Order> {
        match order {
            GroupOrder::ReactNow => self.is_reacting = true,
            GroupOrder::Rebalance { most } => self.rebalance.request(most),
            GroupOrder::FinishRemoval(removal) => {
                if removal.is_scale_in && removal.took_on_demand {
                    self.base.note_on_demand_scaled_in(view);
                }
                self.surplus.finish_removal(cx, view, removal);
            }
            GroupOrder::Rollout(order) => return self.rollout.carry_out(cx, view, order),
        }
        Vec::new()
    }

    pub fn end_stack_update_wait(&mut self) {
        self.rollout.end_stack_update_wait();
    }

    /// After each step: moves a rollout on. After any orders, it must be called again.
    pub fn review_rollout(&mut self, cx: &mut Cx, view: View<'_>, is_in_alarm: &dyn Fn(&Name) -> bool) -> Vec<Order> {
        let inputs =
            Inputs { is_in_alarm, is_about_to_act: self.is_about_to_act(), launch_problem: self.launcher.problem() };
        self.rollout.review(cx, view, inputs)
    }

    /// After each step: starts the reaction time, if anything needs doing.
    pub fn review(&mut self, cx: &mut Cx, view: View<'_>) {
        self.surplus.review(view);
        self.unhealthy.review(view);
        self.base.review(cx, view);
        self.rebalance.review(cx, view);
        if self.launcher.delay.waiting() > 0 {
            let wanted = self.wanted_launch(view, self.with_greatest_surge(view));
            self.launcher.delay.keep_at_most(wanted.map_or(0, |(_, capacity)| capacity));
        }
        if self.is_reacting {
            return;
        }
        if self.next_move(view).is_some() {
            self.is_reacting = true;
            self.reaction_timer = Some(cx.set_timer_after(delay::reaction_time(cx, view), Timer::React));
            return;
        }
        if self.is_about_to_act() {
            return;
        }
        self.launcher.note_nothing_to_do(view);
        if !view.totals().has_activity() && !self.rollout.is_delaying() && self.rebalance.end_request() {
            cx.set_timer(view.now, Timer::Wake(WakeReason::RebalanceOver));
        }
    }

    /// The wait before a move is over. Says whether the group reacts now, which it does unless the move was called off.
    pub fn end_delay(&mut self, cx: &mut Cx, delayed: DelayedMove) -> bool {
        let is_due = match delayed {
            DelayedMove::Launch => self.launcher.delay.end(cx.now()),
            DelayedMove::RefreshTermination => self.rollout.end_delay(cx.now()),
            DelayedMove::RebalanceTermination => self.rebalance.delay.end(cx.now()),
        };
        if is_due {
            // This reaction does whatever a later one was to do.
            cx.cancel(self.reaction_timer.take());
            self.is_reacting = true;
        }
        is_due
    }

    /// Makes the next move of a reaction, and returns its orders. There is none once the reaction is over, or while it
    /// waits for the custom policy's answer.
    pub fn react(&mut self, cx: &mut Cx, view: View<'_>) -> Option<Vec<Order>> {
        debug_assert!(self.is_reacting && !self.has_question(), "the group moves only in a reaction");
        let Some(next) = self.next_move(view) else {
            self.end_reaction();
            return None;
        };
        tracing::debug!(capacity = view.totals().capacity, desired = view.desired(), "next move: {next:?}");
        (!self.custom_policy.ask_about(view, next)).then(|| self.plan(cx, view, next, None).orders)
    }

    /// Whatever is left to do waits for another reaction time.
    pub fn end_reaction(&mut self) {
        self.is_reacting = false;
        self.launcher.delay.forget_due();
    }

    /// Whether a reaction, or a launch that has been decided on, is still to come.
    fn is_about_to_act(&self) -> bool {
        self.is_reacting || self.launcher.delay.waiting() > 0
    }

    /// What the group would do now. It reads only totals. Every move must remove its own cause, or a reaction would
    /// never end.
    fn next_move(&self, view: View<'_>) -> Option<Move> {
        if view.is_blocked_by_scaling {
            return None;
        }
        let surge_of = |replacement: Option<Replacement>| replacement.map_or(0, |it| it.surge(view.desired()));
        let (mut leading, mut retirement, mut is_retirement_delayed) = (None, None, false);
        for replacement in self.replacements(view) {
            match replacement.due_room() {
                Some(room) if !replacement.can_wait => return Some(Move::Retire(replacement, room)),
                // A less urgent replacement must not take the room that this one waits to use.
                _ if retirement.is_some() || is_retirement_delayed => {}
                Some(room) if self.custom_policy.may_ask(view, replacement.cause) => {
                    retirement = Some(Move::Retire(replacement, room));
                }
                Some(_) => {}
                None => is_retirement_delayed = replacement.room().is_some(),
            }
            if surge_of(Some(replacement)) > surge_of(leading) {
                leading = Some(replacement);
            }
        }
        let surge = surge_of(leading);
        if retirement.is_some() {
            // A scale-in goes first. Otherwise the replacement would retire the surplus, and count that as its progress.
            return self.scale_in_move(view, Reserved { surge, keeps_launches: true }).or(retirement);
        }
        if let Some((cause, capacity)) = self.wanted_launch(view, leading) {
            return self.launch_move(view, cause, capacity);
        }
        let reserved = Reserved { surge, keeps_launches: is_retirement_delayed || self.rebalance.is_moving_base(view) };
        self.scale_in_move(view, reserved)
            .or_else(|| self.rebalancing_move(view, is_retirement_delayed))
            .or_else(|| self.pool_move(view))
    }

    /// The pool comes last, so that it counts the instances that the same reaction has taken from it or sent back to it.
    fn pool_move(&self, view: View<'_>) -> Option<Move> {
        if view.totals().pool.size == 0 && view.settings.pool_size() == 0 {
            return None;
        }
        self.pool.next_move(view, self.rollout.pool_band(view), self.launcher.may_launch(view)).map(Move::Pool)
    }

    /// Why the group would launch if it may, and the least capacity that it needs. The `leading` replacement is the one
    /// that launches furthest above the desired capacity.
    fn wanted_launch(&self, view: View<'_>, leading: Option<Replacement>) -> Option<(Cause, u64)> {
        let (desired, capacity) = (view.desired(), view.totals().capacity);
        let lacking = (desired + leading.map_or(0, |it| it.surge(desired))).saturating_sub(capacity);
        let cause = if capacity < desired {
            Cause::ScaleOut
        } else if let Some(leading) = leading.filter(|_| lacking > 0) {
            leading.cause
        } else if self.rebalance.needs_on_demand(view) {
            Cause::ZoneRebalance
        } else {
            self.base.needs_launch(view).then_some(Cause::ScaleOut)?
        };
        self.launcher.may_launch(view).then_some((cause, lacking.max(1)))
    }

    /// Once one decision's delay is over, the group launches all but what later decisions are waiting to launch.
    fn launch_move(&self, view: View<'_>, cause: Cause, capacity: u64) -> Option<Move> {
        let delay = &self.launcher.delay;
        match capacity.saturating_sub(delay.waiting()) {
            0 => None,
            _ if delay.due(view) > 0 => Some(Move::Launch(cause)),
            undecided => Some(Move::DecideToLaunch(undecided)),
        }
    }

    /// Every replacement that is under way, the most urgent first.
    fn replacements(&self, view: View<'_>) -> impl Iterator<Item = Replacement> {
        const SOURCES: &[fn(&ControlLoop, View<'_>) -> Option<Replacement>] = &[
            |_, view| Unhealthy::at_once(view),
            |_, view| replacement::of_interrupted(view),
            |_, view| replacement::of_interrupted_and_serving(view),
            |group, view| group.unhealthy.in_batches(view),
            |_, view| replacement::of_at_risk(view),
            |group, view| group.rollout.replacement(view),
            |group, view| group.rebalance.replacement(view),
            |_, view| replacement::of_expired(view),
        ];
        // This is asked after every step, and the usual answer is none.
        let sources = if view.totals().lists_anyone() || self.rebalance.is_under_way() { SOURCES } else { &[] };
        sources.iter().filter_map(move |source| source(self, view))
    }

    fn scale_in_move(&self, view: View<'_>, reserved: Reserved) -> Option<Move> {
        match self.surplus.assess(view, reserved) {
            Assessment::Nothing => None,
            Assessment::ScaleIn(amount) => {
                self.custom_policy.may_ask(view, Cause::ScaleIn).then_some(Move::ScaleIn(amount))
            }
            Assessment::Protected => Some(Move::ReportProtection),
        }
    }

    /// A round begins only in a group that is at its desired capacity, with nothing launching or about to be retired.
    fn rebalancing_move(&self, view: View<'_>, is_retirement_delayed: bool) -> Option<Move> {
        if self.rebalance.is_stuck(view) {
            return Some(Move::AbandonRebalance);
        }
        if view.shortage() + view.totals().pending > 0
            || is_retirement_delayed
            || !self.surplus.is_too_small_to_remove(view)
        {
            return None;
        }
        let imbalance = self.rebalance.next_imbalance(view)?;
        self.custom_policy.may_ask(view, imbalance.cause()).then_some(Move::BeginRebalance(imbalance))
    }
}

/// The custom policy's question and its answer.
impl ControlLoop {
    pub fn has_question(&self) -> bool {
        self.custom_policy.pending_move().is_some()
    }

    /// Whether a draw has broken a tie between instances that could go.
    pub fn has_broken_tie(&self) -> bool {
        self.chooser.has_broken_tie()
    }

    pub fn question(&self, view: View<'_>) -> Option<Question> {
        let pending = self.custom_policy.pending_move()?;
        let candidates = match &pending.next {
            Move::Retire(replacement, capacity) => self.candidates(view, replacement, *capacity, None),
            _ => Candidates::Removable,
        };
        Some(self.chooser.question(view, pending.stated_cause(), pending.capacity, candidates))
    }

    /// Makes the move that waited for this reply, if one did. The reaction then goes on.
    pub fn reply(&mut self, cx: &mut Cx, view: View<'_>, reply: &Reply) -> Option<Vec<Order>> {
        let pending = self.custom_policy.take_pending_move()?;
        let answer = self.custom_policy.read_reply(cx, view.fleet, reply);
        Some(self.act_on(cx, view, pending, answer))
    }

    /// The same for the open question, with the reply of the scenario's model. Nothing happens before `quiet_until`.
    pub fn reply_by_model(
        &mut self,
        cx: &mut Cx,
        view: View<'_>,
        work: &dyn HeldWork,
        quiet_until: Option<Time>,
    ) -> Vec<Order> {
        let pending = self.custom_policy.take_pending_move().expect("a question is open");
        // A refresh may take protected instances, so an answer that a scale-in could not use may do for it.
        let answer = custom::answer_by_model(view, work, quiet_until.filter(|_| !self.rollout.is_under_way()));
        self.act_on(cx, view, pending, answer)
    }

    /// A command has come from outside the run.
    pub fn ask_again_soon(&mut self, cx: &mut Cx) {
        self.custom_policy.ask_again_soon(cx);
    }

    fn act_on(&mut self, cx: &mut Cx, view: View<'_>, pending: PendingMove, answer: PolicyAnswer) -> Vec<Order> {
        tracing::debug!(offered = answer.offered.len(), cause = %pending.stated_cause(), "the custom policy answers");
        let planned = self.plan(cx, view, pending.next, Some(answer.offered));
        self.custom_policy.pace(cx, pending, planned.capacity, answer.pause);
        planned.orders
    }
}

/// What the other parts read.
impl ControlLoop {
    pub fn rollout(&self) -> &Rollout {
        &self.rollout
    }

    pub fn activity(&self, view: View<'_>) -> GroupActivity {
        GroupActivity {
            is_about_to_act: self.is_about_to_act(),
            is_rebalancing: self.rebalance.is_under_way(),
            is_replacing_spot: replacement::of_interrupted_and_serving(view).is_some(),
            kept_surplus: if self.surplus.is_too_small_to_remove(view) { view.surplus() } else { 0 },
        }
    }
}
