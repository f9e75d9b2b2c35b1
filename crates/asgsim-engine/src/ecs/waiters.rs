//! Those who hold an instance with a hook until it is drained: managed draining, and hand-written handlers.

use asgsim_kernel::{Span, TimerId};
use asgsim_scenario::Moment;
use slotmap::SecondaryMap;
use thin_vec::ThinVec;

use crate::act::Act;
use crate::cluster::Cluster;
use crate::cx::Cx;
use crate::keys::{HookKey, Key};
use crate::orchestrator::{View, calls};
use crate::timer::EcsTimer;

#[derive(Clone, Default)]
pub(super) struct Waiters(SecondaryMap<Key, Waiting>);

#[derive(Clone, Default)]
struct Waiting {
    /// Managed draining's hook, and its next heartbeat.
    managed: Option<(HookKey, TimerId)>,
    handlers: ThinVec<(HookKey, Moment)>,
}

impl Waiters {
    pub fn add_handler(&mut self, key: Key, hook: HookKey, until: Moment) {
        self.waiting(key).handlers.push((hook, until));
    }

    pub fn remove_handler(&mut self, key: Key, hook: HookKey) {
        self.0.get_mut(key).into_iter().for_each(|waiting| waiting.handlers.retain(|(its, _)| *its != hook));
    }

    /// Has managed draining keep a wait alive, with a heartbeat at half of each timeout. Says whether the wait is still open.
    pub fn add_managed(&mut self, cx: &mut Cx, view: View<'_>, key: Key, hook: HookKey) -> bool {
        let Some(wait) = view.fleet[key].wait_for(hook) else { return false };
        let delay = Span::from_nanos(wait.hook.heartbeat_timeout.as_nanos() / 2);
        let next = cx.set_timer_after(delay, EcsTimer::Heartbeat(key, hook));
        cx.cancel(self.waiting(key).managed.replace((hook, next)).map(|(_, earlier)| earlier));
        true
    }

    pub fn heartbeat(&mut self, cx: &mut Cx, cluster: &mut Cluster, view: View<'_>, key: Key, hook: HookKey) {
        calls::heartbeat(cluster, view, key, hook);
        self.add_managed(cx, view, key, hook);
    }

    pub fn remove_managed(&mut self, cx: &mut Cx, key: Key, hook: HookKey) {
        let removed = self.0.get_mut(key).and_then(|waiting| waiting.managed.take_if(|(its, _)| *its == hook));
        cx.cancel(removed.map(|(_, heartbeat)| heartbeat));
    }

    /// An instance's drain has `reached` so far, which lets those who waited for no more complete their hooks.
    pub fn tell(&mut self, cx: &mut Cx, cluster: &mut Cluster, view: View<'_>, key: Key, reached: Moment) {
        let Some(waiting) = self.0.get_mut(key).filter(|_| view.fleet.get(key).is_some()) else { return };
        waiting.handlers.retain(|&(hook, until)| {
            let is_over = reached == Moment::Drained || reached == until;
            if is_over {
                cluster.act(Act::DrainEnded { key, hook, has_succeeded: true });
            }
            !is_over
        });
        if let Some((hook, heartbeat)) = waiting.managed.take_if(|_| reached == Moment::Drained) {
            cx.cancel(Some(heartbeat));
            calls::complete(cluster, view, key, hook);
        }
    }

    fn waiting(&mut self, key: Key) -> &mut Waiting {
        self.0.entry(key).expect("the instance is in the fleet").or_default()
    }
}
