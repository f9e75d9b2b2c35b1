//! The drains that are under way: cordon, list the pods once, evict them all together, and wait until they are gone.

use std::collections::{BTreeMap, VecDeque};

use asgsim_kernel::{Span, Time, TimerId};
use slotmap::{SecondaryMap, SlotMap};
use smallvec::SmallVec;

use super::ControlPlane;
use super::budgets::{Answer, Budgets, Eviction};
use super::drain_rules::DrainRules;
use super::pods;
use crate::cluster::{Cluster, News, Phase};
use crate::event::{DrainPhase, Drainer, Hold, StopCause};
use crate::keys::{AppKey, BudgetKey, DrainKey, HookKey, Key, NodeKey, ReplicaKey};
use crate::orchestrator::HoldTracker;
use crate::timer::{DrainTimer, KubernetesTimer};

/// Who drains. Each hook has a handler of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Kubectl,
    Handler(HookKey),
    TerminationHandler,
    NodeGroup,
    NodeGroupUpdate,
    ClusterAutoscaler,
}

impl Owner {
    fn drainer(self) -> Drainer {
        match self {
            Self::Kubectl => Drainer::Kubectl,
            Self::Handler(_) => Drainer::Handler,
            Self::TerminationHandler => Drainer::TerminationHandler,
            Self::NodeGroup => Drainer::NodeGroup,
            Self::NodeGroupUpdate => Drainer::NodeGroupUpdate,
            Self::ClusterAutoscaler => Drainer::ClusterAutoscaler,
        }
    }
}

/// The end of a drain that its owner did not stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Ended {
    pub instance: Key,
    pub owner: Owner,
    pub has_succeeded: bool,
}

#[derive(Clone, Default)]
pub(super) struct Drains {
    drains: SlotMap<DrainKey, Drain>,
    of_node: SecondaryMap<NodeKey, SmallVec<[DrainKey; 1]>>,
    ended: VecDeque<Ended>,
}

#[derive(Clone)]
struct Drain {
    node: NodeKey,
    owner: Owner,
    rules: DrainRules,
    began: Time,
    /// Whether an event is to tell of its end. It goes on in silence on a dead machine, which has nothing left to save.
    is_announced: bool,
    /// The listed pods that are not gone yet.
    pods: BTreeMap<ReplicaKey, Pod>,
    holds: HoldTracker<Budgets>,
    timers: SmallVec<[TimerId; 3]>,
}

#[derive(Clone, Copy)]
enum Pod {
    Refused(BudgetKey, Eviction),
    /// Its eviction ends in an error, which the drain retries in vain.
    Unevictable,
    Stopping(AppKey, Time),
}

impl Drains {
    pub fn next_ended(&mut self) -> Option<Ended> {
        self.ended.pop_front()
    }

    fn on(&self, node: NodeKey) -> SmallVec<[DrainKey; 1]> {
        self.of_node.get(node).cloned().unwrap_or_default()
    }
}

/// What the drainers ask for.
impl ControlPlane<'_> {
    /// An instance that is no node has nothing to drain, and so succeeds at once.
    pub fn start_drain(&mut self, instance: Key, owner: Owner, rules: DrainRules) {
        let now = self.cx.now();
        let Some(node) = self.cluster.nodes().of_instance(instance) else {
            return self.drains.ended.push_back(Ended { instance, owner, has_succeeded: true });
        };
        let key = self.drains.drains.insert(Drain {
            node,
            owner,
            rules,
            began: now,
            is_announced: self.cluster[node].is_running(),
            pods: BTreeMap::new(),
            holds: HoldTracker::new(),
            timers: SmallVec::new(),
        });
        self.drains.of_node.entry(node).expect("the node exists").or_default().push(key);
        self.cluster.set_cordoned(self.cx, node, true);
        self.announce(key, DrainPhase::Started, None);
        let mut pods = self.cluster.replicas_on(node);
        let app_of = |pod: &ReplicaKey| &self.apps[self.cluster[*pod].app.index()];
        let unaccepted = pods.iter().map(app_of).find_map(|app| Some((app.name.clone(), rules.missing_flag(app)?)));
        if let Some((app, flag)) = unaccepted {
            self.drains.drains[key].holds.error = Some(Hold::MissingFlag { app, flag });
            return self.set_timer(key, now, DrainTimer::Poll);
        }
        pods.retain(|pod| !self.cluster[self.cluster[*pod].app].is_daemon());
        pods.sort_by_cached_key(|pod| self.lot_of(*pod));
        self.cx.dice().note(pods.iter().filter(|pod| self.lot_of(**pod) > 0).count() > 1);
        pods.into_iter().for_each(|pod| self.try_first(key, pod));
        let limits = [(rules.timeout, DrainTimer::Timeout), (rules.eviction_timeout, DrainTimer::EvictionTimeout)];
        for (limit, timer) in limits {
            if let Some(limit) = limit {
                self.set_timer(key, now + limit, timer);
            }
        }
        self.poll_if_done(key);
    }

    /// Ends an owner's drain of an instance, if it has one. The pods that it has evicted go on stopping.
    pub fn stop_drain(&mut self, instance: Key, owner: Owner) {
        self.drains.ended.retain(|ended| (ended.instance, ended.owner) != (instance, owner));
        for key in self.cluster.nodes().of_instance(instance).map(|node| self.drains.on(node)).unwrap_or_default() {
            if self.drains.drains[key].owner == owner {
                self.announce_end(key, DrainPhase::CutShort);
                self.remove(key);
            }
        }
    }

    pub fn cordon(&mut self, instance: Key, is_cordoned: bool) {
        if let Some(node) = self.cluster.nodes().of_instance(instance) {
            self.cluster.set_cordoned(self.cx, node, is_cordoned);
        }
    }
}

/// What happens to a drain.
impl ControlPlane<'_> {
    pub fn tell_drains(&mut self, news: &News) {
        let now = self.cx.now();
        for key in news.node.map(|node| self.drains.on(node)).unwrap_or_default() {
            let Some(&pod) = self.drains.drains[key].pods.get(&news.replica) else { continue };
            match (pod, news.to) {
                (_, None) => {
                    self.set_pod(key, news.replica, None);
                    self.poll_if_done(key);
                }
                (Pod::Stopping(..), _) => {}
                // Something else has deleted it.
                (_, Some(Phase::Terminating)) => self.set_pod(key, news.replica, Some(Pod::Stopping(news.app, now))),
                (Pod::Refused(budget, eviction), Some(phase)) => {
                    let changed = Eviction { is_ready: phase == Phase::Ready, ..eviction };
                    self.budgets.dequeue(self.cx, budget, eviction);
                    self.budgets.enqueue(self.cx, budget, changed);
                    self.drains.drains[key].pods.insert(news.replica, Pod::Refused(budget, changed));
                }
                (Pod::Unevictable, Some(_)) => {}
            }
        }
    }

    pub fn retry_evictions(&mut self, budget: BudgetKey) {
        while let Some(Eviction { drain, replica, .. }) = self.budgets.next_granted(self.cx, budget) {
            self.evict(drain, replica);
        }
    }

    pub fn fire_for_drain(&mut self, key: DrainKey, timer: DrainTimer) {
        let drain = &self.drains.drains[key];
        if timer != DrainTimer::EvictionTimeout || drain.holds.has_refusals() {
            self.end(key);
        }
    }

    pub fn note_machine_down(&mut self, node: NodeKey) {
        self.drains.on(node).into_iter().for_each(|key| self.announce_end(key, DrainPhase::CutShort));
    }

    /// The node's pods are about to be written off, which is all that its drains still wait for.
    pub fn note_written_off(&mut self, node: NodeKey) {
        for key in self.drains.on(node) {
            let (instance, owner) = (self.cluster[node].instance, self.remove(key).owner);
            self.drains.ended.push_back(Ended { instance, owner, has_succeeded: true });
        }
    }

    /// The run's duration is over, so only the drains of instances that are followed go on.
    pub fn keep_drains_of(&mut self, is_followed: impl Fn(Key) -> bool) {
        for key in Vec::from_iter(self.drains.drains.keys()) {
            if !is_followed(self.cluster[self.drains.drains[key].node].instance) {
                self.announce_end(key, DrainPhase::Unfinished);
                self.remove(key);
            }
        }
    }

    /// A pod's place among the evictions of one instant. Only those that compete for a budget are drawn.
    fn lot_of(&self, pod: ReplicaKey) -> u64 {
        let pod = &self.cluster[pod];
        if self.budgets.covering(pod.app).len() == 0 { 0 } else { pod.seed.named("eviction").stream().bits().max(1) }
    }

    fn try_first(&mut self, key: DrainKey, replica: ReplicaKey) {
        let (rules, now) = (self.drains.drains[key].rules, self.cx.now());
        match if rules.deletes { Answer::Granted } else { self.budgets.answer(self.cluster, replica) } {
            Answer::Granted => self.evict(key, replica),
            Answer::Refused(budget) => {
                let (lot, is_ready) = (self.lot_of(replica), self.cluster[replica].phase == Phase::Ready);
                let eviction = Eviction {
                    lot,
                    replica,
                    drain: key,
                    is_ready,
                    first_tried: now,
                    retried_every: rules.retries_every,
                };
                self.budgets.enqueue(self.cx, budget, eviction);
                self.drains.drains[key].holds.note_refusal(budget, self.budgets, now);
                self.set_pod(key, replica, Some(Pod::Refused(budget, eviction)));
            }
            Answer::Overlap => {
                let app = self.cluster[replica].app;
                let budgets = self.budgets.covering(app).map(|budget| budget.name().clone()).collect();
                let app = self.cluster[app].spec.name.clone();
                self.drains.drains[key].holds.error = Some(Hold::OverlappingBudgets { app, budgets });
                self.set_pod(key, replica, rules.retries_errors.then_some(Pod::Unevictable));
            }
        }
    }

    fn evict(&mut self, key: DrainKey, replica: ReplicaKey) {
        let (rules, app) = (self.drains.drains[key].rules, self.cluster[replica].app);
        self.set_pod(key, replica, Some(Pod::Stopping(app, self.cx.now())));
        let cause = if rules.deletes { StopCause::Deletion } else { StopCause::Eviction };
        pods::delete(self.cx, self.cluster, &self.apps[app.index()], replica, cause, rules.grace);
        // The next eviction must find the allowance gone.
        self.budgets.follow(self.cx, self.cluster, app);
    }

    /// Notes what a pod now waits for, and accounts for what it waited for until now.
    fn set_pod(&mut self, key: DrainKey, replica: ReplicaKey, pod: Option<Pod>) {
        let (drain, now) = (&mut self.drains.drains[key], self.cx.now());
        match if let Some(pod) = pod { drain.pods.insert(replica, pod) } else { drain.pods.remove(&replica) } {
            Some(Pod::Refused(budget, eviction)) => {
                self.budgets.dequeue(self.cx, budget, eviction);
                drain.holds.note_release(budget, self.budgets, now);
            }
            Some(Pod::Stopping(app, since)) => drain.holds.note(stopping(self.cluster, app, now - since)),
            Some(Pod::Unevictable) | None => {}
        }
    }

    fn poll_if_done(&mut self, key: DrainKey) {
        let Drain { began, rules, ref pods, .. } = self.drains.drains[key];
        if pods.is_empty() {
            self.set_timer(key, began + (self.cx.now() - began).ceil_to(rules.polls_every), DrainTimer::Poll);
        }
    }

    fn set_timer(&mut self, key: DrainKey, at: Time, timer: DrainTimer) {
        self.drains.drains[key].timers.push(self.cx.set_timer(at, KubernetesTimer::Drain(key, timer)));
    }

    fn end(&mut self, key: DrainKey) {
        let has_succeeded = self.drains.drains[key].is_done();
        self.announce_end(key, DrainPhase::Failed);
        let Drain { node, owner, .. } = self.remove(key);
        self.drains.ended.push_back(Ended { instance: self.cluster[node].instance, owner, has_succeeded });
    }

    fn remove(&mut self, key: DrainKey) -> Drain {
        let drain = self.drains.drains.remove(key).expect("a drain ends once");
        self.drains.of_node[drain.node].retain(|other| *other != key);
        drain.timers.iter().for_each(|timer| self.cx.cancel(Some(*timer)));
        for pod in drain.pods.values() {
            if let Pod::Refused(budget, eviction) = *pod {
                self.budgets.dequeue(self.cx, budget, eviction);
            }
        }
        drain
    }

    /// Tells of a drain's end: that it has succeeded if its pods are gone, and `otherwise` if they are not.
    fn announce_end(&mut self, key: DrainKey, otherwise: DrainPhase) {
        let (drain, now) = (&self.drains.drains[key], self.cx.now());
        let mut holds = drain.holds.clone();
        for pod in drain.pods.values() {
            if let Pod::Stopping(app, since) = *pod {
                holds.note(stopping(self.cluster, app, now - since));
            }
        }
        let phase = if drain.is_done() { DrainPhase::Succeeded } else { otherwise };
        self.announce(key, phase, holds.worst(self.budgets, now));
        self.drains.drains[key].is_announced = false;
    }

    fn announce(&mut self, key: DrainKey, phase: DrainPhase, held_by: Option<Hold>) {
        let Drain { node, owner, is_announced: true, .. } = self.drains.drains[key] else { return };
        self.cluster.announce_drain(self.cx, node, owner.drainer(), phase, held_by);
    }
}

impl Drain {
    fn is_done(&self) -> bool {
        self.pods.is_empty() && self.holds.error.is_none()
    }
}

fn stopping(cluster: &Cluster, app: AppKey, lasted: Span) -> Hold {
    Hold::Stopping { app: cluster[app].spec.name.clone(), lasted }
}
