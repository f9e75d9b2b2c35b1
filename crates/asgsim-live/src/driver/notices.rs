//! Hook notices. Each is delayed by its notification time, and is then delivered to every listener.

use std::collections::BTreeMap;

use asgsim_engine::event::{HookPhase, Token};
use asgsim_engine::{ById, Engine, Event, EventKind};
use asgsim_kernel::{Span, Time, Timers};
use asgsim_scenario::{InstanceId, Name, RunsOn, Transition};
use tokio::sync::mpsc;

use super::Group;
use super::route::{self, Location, Route};

/// A notification that a lifecycle hook is holding an instance.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Notice {
    /// When the wait began. The notice arrives `timing.notification` later.
    pub began: Time,
    /// The instance that waits.
    pub instance: InstanceId,
    /// The hook.
    pub hook: Name,
    /// Whether the instance is on its way in or out.
    pub transition: Transition,
    /// Where it comes from. With a warm pool, an instance passes through a launching hook twice.
    pub origin: Location,
    /// Where it goes.
    pub destination: Location,
    /// The lifecycle action token, which identifies this wait in calls.
    pub token: Token,
    /// How long the wait lasts without a heartbeat.
    pub heartbeat_timeout: Span,
    /// The hook's `notification_metadata`.
    pub metadata: Option<String>,
    /// The hook's `notification_target_arn`.
    pub target_arn: Option<String>,
}

impl Notice {
    pub(crate) fn wait(&self) -> WaitId {
        WaitId { instance: self.instance.clone(), token: self.token }
    }
}

/// Names one wait of one instance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct WaitId {
    pub instance: InstanceId,
    pub token: Token,
}

/// A queue of notices with no limit, so that a slow reader loses none.
#[derive(Debug)]
pub struct Notices {
    pub(super) queue: mpsc::UnboundedReceiver<Notice>,
    pub(super) group: Group,
}

impl Notices {
    /// The next notice, or `None` once the run is over. As on a real group, its wait may have ended meanwhile.
    ///
    /// An instance that is leaving takes no more jobs once its notice has been read.
    pub async fn next(&mut self) -> Option<Notice> {
        self.queue.recv().await.inspect(|notice| self.group.acknowledge(notice.wait()))
    }
}

/// Takes a notice and the time, and says whether it wants more.
pub(crate) type Listener = Box<dyn FnMut(&Notice, Time) -> bool + Send>;

#[derive(Default)]
pub(super) struct NoticeQueue {
    in_transit: Timers<Notice>,
    /// The waits that are open, and whether the notice of each has arrived.
    open: BTreeMap<(InstanceId, Name), (Notice, bool)>,
    /// The instances that are on their way into or out of the warm pool.
    routes: ById<Route>,
    listeners: Vec<Listener>,
}

impl NoticeQueue {
    /// Adds a listener, which first hears what it has missed of the waits that are open.
    pub fn subscribe(&mut self, mut listener: Listener, now: Time) {
        let mut missed: Vec<_> = self.open.values().filter(|(_, arrived)| *arrived).map(|(notice, _)| notice).collect();
        missed.sort_by_key(|notice| notice.began);
        if missed.into_iter().all(|notice| listener(notice, now)) {
            self.listeners.push(listener);
        }
    }

    pub fn drop_listeners(&mut self) {
        self.listeners.clear();
    }

    pub fn observe(&mut self, event: &Event, engine: &Engine, runs_on: RunsOn) {
        if let EventKind::State(change) = &event.kind {
            match route::through_pool(change) {
                Some(route) => _ = self.routes.insert(change.instance.clone(), route),
                None if change.to.is_pending() => {}
                None => _ = self.routes.swap_remove(&change.instance),
            }
        }
        let EventKind::Hook { instance, hook, phase, .. } = &event.kind else { return };
        let key = (instance.clone(), hook.clone());
        match *phase {
            HookPhase::Started { transition, heartbeat_timeout, token } => {
                let settings = engine.lifecycle_hooks().find(|known| known.name == *hook);
                let delay = settings.map_or(Span::ZERO, |hook| engine.notification_delay(instance, hook, runs_on));
                let metadata = settings.and_then(|hook| hook.notification_metadata.clone());
                let target_arn = settings.and_then(|hook| hook.notification_target_arn.clone());
                let (origin, destination) = self.routes.get(instance).copied().unwrap_or(route::usual(transition));
                let (instance, hook) = key.clone();
                let notice = Notice {
                    began: event.t,
                    instance,
                    hook,
                    transition,
                    origin,
                    destination,
                    token,
                    heartbeat_timeout,
                    metadata,
                    target_arn,
                };
                self.open.insert(key, (notice.clone(), false));
                self.in_transit.set(event.t + delay, 0, notice);
            }
            HookPhase::Heartbeat => {}
            HookPhase::Ended { .. } => _ = self.open.remove(&key),
        }
    }

    pub fn next_arrival(&self) -> Option<Time> {
        self.in_transit.next_at()
    }

    pub fn deliver(&mut self, now: Time) {
        while self.next_arrival().is_some_and(|at| at <= now) {
            let (_, notice) = self.in_transit.pop().expect("one is due");
            if let Some((open, arrived)) = self.open.get_mut(&(notice.instance.clone(), notice.hook.clone())) {
                *arrived |= open.token == notice.token;
            }
            self.listeners.retain_mut(|listener| listener(&notice, now));
        }
    }
}
