//! Turns each move of the control loop into orders.

use std::collections::BTreeSet;

use asgsim_scenario::Market;

use super::market::Purpose;
use super::placement::Unplaced;
use super::replacement::{Replacement, Targets};
use super::warm_pool::PoolMove;
use super::{Candidates, ControlLoop, Imbalance, Move, Removal, Rollout, Scope, View, placement};
use crate::cx::Cx;
use crate::event::{Cause, EventKind, LaunchProblem, Obstacle, Step};
use crate::keys::Key;
use crate::order::{FleetOrder, GroupOrder, InstanceOrder, Launch, LaunchReason, Order};

/// What a move comes to.
#[derive(Default)]
pub(super) struct Planned {
    pub orders: Vec<Order>,
    /// The capacity that it removes, or that the rebalance it begins is to move.
    pub capacity: u64,
    takes_on_demand: bool,
}

impl ControlLoop {
    /// Works out a move, given the instances that a custom policy has offered if it was asked.
    pub(super) fn plan(&mut self, cx: &mut Cx, view: View<'_>, next: Move, offered: Option<BTreeSet<Key>>) -> Planned {
        // An earlier move of the same reaction may have made the base whole.
        self.base.review(cx, view);
        let mut planned = Planned::default();
        match next {
            Move::Retire(replacement, capacity) => planned = self.retire(view, &replacement, capacity, offered),
            Move::ScaleIn(amount) => {
                planned = self.remove_surplus(
                    view,
                    amount,
                    &Scope { candidates: Candidates::Removable, offered },
                    Cause::ScaleIn,
                );
            }
            Move::DecideToLaunch(capacity) => self.launcher.delay.begin(cx, view, capacity),
            Move::Launch(cause) => planned.orders.extend(self.launch(cx, view, cause)),
            Move::ReportProtection => self.surplus.report(cx, view, Obstacle::Protection),
            Move::BeginRebalance(imbalance) => {
                planned.capacity = self.rebalance.begin(view, &mut self.chooser, imbalance, offered)
            }
            Move::AbandonRebalance => self.rebalance.abandon(view),
            Move::Pool(next) => planned.orders = self.pool_orders(cx, view, next),
        }
        planned
    }

    fn launch(&mut self, cx: &mut Cx, view: View<'_>, cause: Cause) -> Option<Order> {
        if view.shortage() > 0
            && let Some(order) = placement::reuse_stopped(view)
        {
            return Some(order);
        }
        if let Some(key) = self.pool.next_to_leave(view, self.rebalance.needs_launch_in_emptiest_zone(cause)) {
            return Some(Order::Instance(key, InstanceOrder::WarmStart(self.note_launch(view, cause, 1))));
        }
        match placement::place(cx, view, self.launch_purpose(view)) {
            Ok(newcomer) => {
                let reason = self.note_launch(view, cause, newcomer.weight.into());
                Some(Order::Fleet(FleetOrder::Launch(Box::new(Launch { newcomer, reason }))))
            }
            Err(failure) => self.fail_to_launch(cx, view, failure),
        }
    }

    /// The group is about to bring so much capacity into service.
    fn note_launch(&mut self, view: View<'_>, cause: Cause, weight: u64) -> LaunchReason {
        let leading = if view.shortage() == 0 { self.with_greatest_surge(view) } else { None };
        self.surplus.note_launch(view, weight, leading.map_or(0, |it| it.surge(view.desired())));
        LaunchReason {
            cause,
            policy_warmup: view.policy_warmup,
            replaces_unhealthy: self.unhealthy.note_launch(weight),
        }
    }

    fn fail_to_launch(&mut self, cx: &mut Cx, view: View<'_>, failure: Unplaced) -> Option<Order> {
        let (zone, reason) = (view.settings.zone(failure.zone).clone(), failure.reason);
        tracing::info!(%reason, "a launch fails");
        cx.emit(EventKind::LaunchFailed { zone: zone.clone(), reason });
        self.note_launch_failure(cx, view, LaunchProblem::LaunchFailed { zone, reason })
    }

    fn pool_orders(&mut self, cx: &mut Cx, view: View<'_>, next: PoolMove) -> Vec<Order> {
        let terminate = |key, cause| Order::Instance(key, InstanceOrder::Terminate(cause));
        match next {
            PoolMove::Terminate(key, cause) => vec![terminate(key, cause)],
            PoolMove::Trim(count) => {
                let chosen = self.chooser.choose(view, count, &Scope { candidates: Candidates::Warm, offered: None });
                chosen.picked().map(|key| terminate(key, Cause::WarmPool)).collect()
            }
            PoolMove::Fill => match placement::place(cx, view, Purpose::WarmPool) {
                Ok(newcomer) => vec![Order::Fleet(FleetOrder::LaunchIntoPool(Box::new(newcomer)))],
                Err(failure) => self.fail_to_launch(cx, view, failure).into_iter().collect(),
            },
        }
    }

    pub(super) fn note_launch_failure(&mut self, cx: &mut Cx, view: View<'_>, problem: LaunchProblem) -> Option<Order> {
        self.rollout.note_problem(|| problem.clone());
        self.launcher.note_failure(cx, view, problem)
    }

    pub(super) fn launch_purpose(&self, view: View<'_>) -> Purpose {
        if self.rebalance.needs_on_demand(view) || self.base.needs_launch(view) {
            return Purpose::OnDemandBase;
        }
        if view.shortage() > 0 {
            return Purpose::Shortage;
        }
        let spot_to_go = match self
            .with_greatest_surge(view)
            .map_or(Targets::Unbalanced(Imbalance::Split), |it| it.targets)
        {
            Targets::AllOf(lists) | Targets::SomeOf(lists) => lists.iter().map(|list| view.totals()[*list].spot).sum(),
            Targets::Unbalanced(imbalance) => imbalance.spot_to_go(view),
        };
        Purpose::Ahead { spot_to_go }
    }

    /// The replacement that launches furthest above the desired capacity.
    pub(super) fn with_greatest_surge(&self, view: View<'_>) -> Option<Replacement> {
        self.replacements(view).max_by_key(|replacement| replacement.surge(view.desired()))
    }

    /// The instances among which a replacement chooses `capacity`.
    pub(super) fn candidates(
        &self,
        view: View<'_>,
        replacement: &Replacement,
        capacity: u64,
        offered: Option<&BTreeSet<Key>>,
    ) -> Candidates {
        match replacement.targets {
            Targets::SomeOf(lists) if replacement.cause == Cause::InstanceRefresh => {
                Rollout::candidates(view, lists, capacity)
            }
            Targets::AllOf(lists) | Targets::SomeOf(lists) => Candidates::Listed(lists, u64::MAX),
            Targets::Unbalanced(imbalance) => self.rebalance.candidates(view, imbalance, offered),
        }
    }

    fn retire(
        &mut self,
        view: View<'_>,
        replacement: &Replacement,
        capacity: u64,
        offered: Option<BTreeSet<Key>>,
    ) -> Planned {
        let cause = replacement.cause;
        let scope = Scope { candidates: self.candidates(view, replacement, capacity, offered.as_ref()), offered };
        match replacement.targets {
            Targets::AllOf(lists) => {
                // The lists may overlap.
                let keys: BTreeSet<_> = view.totals().keys_on(lists).collect();
                let orders = keys.into_iter().map(|key| Order::Instance(key, InstanceOrder::Terminate(cause)));
                Planned { orders: orders.collect(), ..Planned::default() }
            }
            Targets::SomeOf(_) => {
                let planned = self.remove_by_policy(view, capacity, &scope, cause);
                match cause {
                    Cause::Unhealthy => self.unhealthy.note_batch(planned.capacity),
                    Cause::InstanceRefresh => self.rollout.note_retired(planned.capacity),
                    _ => {}
                }
                planned
            }
            Targets::Unbalanced(_) => {
                self.rebalance.check_base(view, &mut self.chooser, capacity, &scope);
                if self.rebalance.needs_on_demand(view) {
                    return Planned::default();
                }
                let planned = self.remove_surplus(view, capacity, &scope, cause);
                self.rebalance.note_retired(view, planned.capacity);
                planned
            }
        }
    }

    /// Removes up to `amount` of what the group has too much of, and then looks at what is left.
    fn remove_surplus(&mut self, view: View<'_>, amount: u64, scope: &Scope, cause: Cause) -> Planned {
        let mut planned = self.remove_by_policy(view, amount, scope, cause);
        planned.orders.push(Order::Group(GroupOrder::FinishRemoval(Removal {
            shortfall: amount - planned.capacity,
            took_any: planned.capacity > 0,
            took_on_demand: planned.takes_on_demand,
            is_scale_in: cause == Cause::ScaleIn && scope.candidates == Candidates::Removable,
            asked_custom_policy: scope.offered.is_some(),
        })));
        planned
    }

    /// Terminates up to `amount` of capacity, as the termination policies choose.
    fn remove_by_policy(&mut self, view: View<'_>, amount: u64, scope: &Scope, cause: Cause) -> Planned {
        let chosen = self.chooser.choose(view, amount, scope);
        let orders = Vec::with_capacity(2 * chosen.selection.picks.len() + 1);
        let mut planned = Planned { orders, capacity: amount - chosen.selection.shortfall, takes_on_demand: false };
        for pick in chosen.selection.picks {
            let key = chosen.keys[pick.instance];
            let instance = &view.fleet[key];
            let rule = pick.deciding_step().map_or("none", |step| step.rule.name());
            tracing::info!(instance = %instance.id, %rule, ties = pick.ties, "picked");
            if cause == Cause::ScaleIn {
                self.rollout.note_scaled_in(&instance.status);
            }
            planned.takes_on_demand |= view.fleet.spec_of(key).market == Market::OnDemand;
            let steps = pick.steps.iter().map(Step::from).collect();
            let picked = EventKind::Picked { instance: instance.id.clone(), steps, ties: pick.ties };
            planned.orders.extend([Order::announce(picked), Order::Instance(key, InstanceOrder::Terminate(cause))]);
        }
        planned
    }
}
