//! The routing between the parts.
//!
//! A timer or a command goes to one part, which returns orders. Each order goes to the part that owns what it changes,
//! and every part then hears the notices of what has changed.

use asgsim_scenario::Command;

use super::{Engine, Listener, group_view};
use crate::act::Act;
use crate::keys::Key;
use crate::notice::{Change, HeldWork, Notice};
use crate::order::{Caller, GroupOrder, InstanceOrder, Order, SettingsOrder};
use crate::timer::Timer;
use crate::{Refusal, calls, orchestrator};

impl Engine {
    pub(super) fn fire(&mut self, timer: Timer, listen: Listener<'_>) {
        match timer {
            _ if timer.instance().is_some_and(|key| self.fleet().get(key).is_none()) => {}
            Timer::Action(index) => _ = self.call(&self.actions.clone()[index].command, &Caller::User),
            Timer::Stop => self.stop(),
            Timer::Instance(key, timer) => self.with_instance(key, |instance| instance.fire(timer)),
            Timer::React => self.react(listen),
            Timer::DelayOver(delayed) => {
                if self.group.end_delay(&mut self.cx, delayed) {
                    self.react(listen);
                }
            }
            Timer::StackUpdate => self.group.end_stack_update_wait(),
            Timer::Wake(_) => {}
            Timer::Scaling(timer) => {
                let orders = self.with_scaling(|scaling, cx, view, work| scaling.fire(cx, view, work, timer));
                self.carry_out_all(orders);
            }
            Timer::Orchestrator(timer) => _ = self.with_orchestrator(|it, cx, view| it.fire(cx, view, timer)),
            Timer::Actor(timer) => {
                self.with_actors(|actors, cx, view| actors.fire(cx, view, timer));
                self.carry_out_acts();
            }
        }
    }

    pub(super) fn call(&mut self, command: &Command, caller: &Caller) -> Result<(), Refusal> {
        let group_view = group_view(&self.cx, &self.settings, self.instances.fleet(), &self.scaling);
        let orchestrator = self.orchestrator.as_ref();
        let view =
            calls::View { group: &self.group, group_view, scaling: &self.scaling, work: &self.work, orchestrator };
        let orders = self.calls.receive(&mut self.cx, view, command, caller)?;
        self.carry_out_all(orders);
        Ok(())
    }

    fn carry_out_acts(&mut self) {
        while let Some(act) = self.actors.next_act() {
            self.act(act);
        }
    }

    /// Says whether there were any. Those that come of one wait their turn, so that a call for each instance of a large
    /// fleet does not run inside the call before it.
    pub(super) fn carry_out_orchestrator_acts(&mut self) -> bool {
        if self.orchestrator.is_none() || std::mem::replace(&mut self.is_acting_for_orchestrator, true) {
            return false;
        }
        let mut has_acted = false;
        while let Some(act) = self.orchestrator.as_mut().and_then(|it| it.next_act()) {
            self.act(act);
            has_acted = true;
        }
        self.is_acting_for_orchestrator = false;
        has_acted
    }

    fn act(&mut self, act: Act) {
        match act {
            Act::Call(key, command, caller) => match (self.call(&command, &caller), key, caller) {
                (Ok(()), ..) => {}
                (Err(_), Some(key), Caller::Controller(controller)) => {
                    self.with_orchestrator(|it, cx, _| it.hear_of_refusal(cx, key, controller));
                }
                (Err(_), ..) => self.actors.hear_of_refusal(key, &command),
            },
            // The cluster is dropped once a stopped run has nothing left to follow, and then no pod is left to wait for.
            Act::StartDrain(key, hook, _) if self.orchestrator.is_none() => {
                self.actors.hear_of_drain(&mut self.cx, key, hook, true)
            }
            Act::StartDrain(key, hook, until) => {
                _ = self.with_orchestrator(|it, cx, view| it.start_handlers_drain(cx, view, key, hook, until))
            }
            Act::StopDrain(key, hook) => {
                _ = self.with_orchestrator(|it, cx, view| it.stop_handlers_drain(cx, view, key, hook))
            }
            Act::Cordon(key, _) if self.fleet().get(key).is_none() => {}
            Act::Cordon(key, is_cordoned) => {
                self.carry_out(Order::Instance(key, InstanceOrder::SetCordoned(is_cordoned)))
            }
            Act::DrainEnded { key, hook, has_succeeded } => {
                self.actors.hear_of_drain(&mut self.cx, key, hook, has_succeeded)
            }
            Act::Replica(replica, act) => self.work.follow_replica(self.cx.now(), replica, act),
            Act::StopPolling(key) => self.work.stop_polling(self.cx.now(), key),
            Act::CloseConnections(key, parts) => self.work.close_connections(self.cx.now(), key, parts),
        }
        self.announce_losses();
    }

    pub(super) fn carry_out_all(&mut self, orders: impl IntoIterator<Item = Order>) {
        orders.into_iter().for_each(|order| self.carry_out(order));
    }

    pub(super) fn carry_out(&mut self, order: Order) {
        match order {
            Order::Announce(kind) => self.cx.emit(*kind),
            Order::Call(command, caller) => _ = self.call(&command, &caller),
            Order::Settings(order) => self.change_settings(order),
            Order::Fleet(order) => {
                self.instances.carry_out(&mut self.cx, &self.settings, order);
                self.deliver_notices();
            }
            Order::Instance(key, order) => self.with_instance(key, |instance| instance.carry_out(order)),
            Order::Group(order) => {
                let reacts_now = order == GroupOrder::ReactNow;
                let orders = self.with_group(|group, cx, view| group.carry_out(cx, view, order));
                self.carry_out_all(orders);
                if reacts_now {
                    self.react(&mut |_| {});
                }
            }
            Order::Orchestrator(order) => _ = self.with_orchestrator(|it, cx, view| it.carry_out(cx, view, *order)),
            Order::Scaling(order) => {
                let order = self.with_scaling(|scaling, cx, view, _| scaling.carry_out(cx, view, order));
                self.carry_out_all(order);
            }
        }
    }

    fn change_settings(&mut self, order: SettingsOrder) {
        let changed = self.settings.carry_out(&mut self.cx, order);
        self.group.follow_settings(changed);
        self.with_actors(|actors, cx, view| actors.follow_settings(cx, view, changed));
        self.with_orchestrator(|it, cx, view| it.follow_settings(cx, view));
        self.instances.follow_settings(&mut self.cx, &self.settings, changed);
        self.deliver_notices();
    }

    pub(super) fn deliver_notices(&mut self) {
        while let Some(notice) = self.instances.next_notice() {
            match notice {
                Notice::Event(kind) => self.cx.emit(kind),
                Notice::Changed(key, change) => self.broadcast(key, &change),
            }
        }
    }

    /// Tells every part of one change. Nothing is carried out until all have heard it, so that each hears the changes in the
    /// order that they happened.
    fn broadcast(&mut self, key: Key, change: &Change) {
        self.work.hear(self.cx.now(), key, change);
        self.announce_losses();
        self.scaling.hear(&mut self.cx, change);
        self.with_actors(|actors, cx, view| actors.hear(cx, view, key, change));
        let order = self.with_group(|group, cx, view| group.hear(cx, view, key, change));
        if let Some(orchestrator) = &mut self.orchestrator {
            let view = orchestrator::View { settings: &self.settings, fleet: self.instances.fleet(), work: &self.work };
            orchestrator.hear(&mut self.cx, view, key, change);
        }
        if matches!(change, Change::AwaitsIdle) {
            self.instances.lifecycle(&mut self.cx, &self.settings, key).hear_of_work(self.work.held_by(key));
        }
        self.carry_out_acts();
        self.carry_out_orchestrator_acts();
        if let Some(order) = order {
            self.carry_out(order);
        }
    }

    pub(super) fn announce_losses(&mut self) {
        self.work.announce_losses(&mut self.cx, |key| self.instances.fleet()[key].id.clone());
    }
}
