//! The control loop over a fleet that only these tests change.

mod base;
mod control_loop;
mod custom_policy;
mod launches;
mod rollout;
mod selection;
mod surplus;

use asgsim_kernel::Span;

use super::*;
use crate::order::{FleetOrder, InstanceOrder};
use crate::testing::{Fixture, SPOT, split};

const OLDEST_FIRST: &str = "group.termination_policies=['OldestInstance']";

struct Stage {
    fixture: Fixture,
    group: ControlLoop,
}

impl Stage {
    fn new(instances: &[&str], changes: &[&str]) -> Self {
        let fixture = Fixture::new(instances, changes);
        let mut stage = Self { group: ControlLoop::new(fixture.cx.seed()), fixture };
        stage.with(|group, _, view| group.start(view));
        stage
    }

    fn with<T>(&mut self, ask: impl FnOnce(&mut ControlLoop, &mut Cx, View<'_>) -> T) -> T {
        let Fixture { cx, settings, instances, .. } = &mut self.fixture;
        let view = View {
            now: cx.now(),
            settings,
            fleet: instances.fleet(),
            is_blocked_by_scaling: false,
            policy_warmup: None,
        };
        ask(&mut self.group, cx, view)
    }

    fn next_move(&mut self) -> Option<Move> {
        self.with(|group, _, view| group.next_move(view))
    }

    /// The orders of the group's first move, which are not carried out.
    fn first_orders(&mut self) -> Vec<Order> {
        self.with(ControlLoop::review);
        self.with(ControlLoop::react).unwrap()
    }

    /// Makes a move, whether or not it is the next.
    fn orders_of(&mut self, next: Move) -> Vec<Order> {
        self.with(|group, cx, view| group.plan(cx, view, next, None).orders)
    }

    /// Carries out what the group orders of the settings, the fleet as a whole and itself.
    fn carry_out(&mut self, order: Order) {
        let Fixture { cx, settings, instances, .. } = &mut self.fixture;
        match order {
            Order::Settings(order) => _ = settings.carry_out(cx, order),
            Order::Fleet(order) => instances.carry_out(cx, settings, order),
            Order::Group(order) => {
                let orders = self.with(|group, cx, view| group.carry_out(cx, view, order));
                orders.into_iter().for_each(|order| self.carry_out(order));
            }
            other => panic!("these tests do not carry out {other:?}"),
        }
    }

    fn hear(&mut self, id: &str, change: &Change) {
        let key = self.fixture.key(id);
        assert_eq!(self.with(|group, cx, view| group.hear(cx, view, key, change)), None);
    }

    /// When the timers that wake the group for this reason are due, in seconds.
    fn wakes_for(&self, reason: WakeReason) -> Vec<u64> {
        let mut cx = self.fixture.cx.clone();
        let timers = std::iter::from_fn(|| cx.pop_timer()).filter(|(_, timer)| *timer == Timer::Wake(reason));
        timers.map(|(at, _)| at.elapsed().as_secs()).collect()
    }

    fn terminated_by(&self, orders: &[Order]) -> Vec<(&str, Cause)> {
        let terminated = |order: &Order| match order {
            Order::Instance(key, InstanceOrder::Terminate(cause)) => {
                Some((self.fixture.fleet()[*key].id.as_str(), *cause))
            }
            _ => None,
        };
        orders.iter().filter_map(terminated).collect()
    }
}
