//! A replica's life: created, placed, Ready, told to stop, and gone.

use asgsim_kernel::{Distribution, Seed, Span, Time, TimerId};
use asgsim_scenario::Name;

use super::scheduler::{QueueKey, Turn};
use super::volumes::VolumeKey;
use super::{Cluster, News};
use crate::act::{Act, ReplicaAct};
use crate::cx::Cx;
use crate::event::{EventKind, ReplicaChange, ReplicaEnd, ReplicaState, StopCause};
use crate::keys::{AppKey, NodeKey, ReplicaKey};
use crate::timer::{ClusterTimer, ReplicaTimer};

/// What the control plane believes of a replica.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    Pending,
    /// It has a node, and is not Ready.
    Starting,
    Ready,
    Terminating,
}

#[derive(Clone, Debug)]
pub(crate) struct Replica {
    pub app: AppKey,
    pub node: Option<NodeKey>,
    pub phase: Phase,
    /// When it was created, unless that was before the start.
    pub created: Option<Time>,
    /// Its place in the order of creation.
    pub serial: u64,
    /// The root of its draws.
    pub seed: Seed,
    pub(super) volume: Option<VolumeKey>,
    /// The number in its name.
    pub number: u32,
    /// When it got its node, if it has one.
    pub placed: Time,
    name: Name,
    /// What the last event said of it.
    state: Option<ReplicaState>,
    /// Whether its node's machine is down.
    is_dead: bool,
    /// Whether it has been Ready in an app that serves a workload.
    has_served: bool,
    /// When it becomes Ready, or ends.
    next_phase: Option<TimerId>,
    sigterm: Option<TimerId>,
}

/// How a replica is stopped. Both times count from now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stop {
    pub cause: StopCause,
    pub sigterm_after: Span,
    pub killed_after: Span,
    /// Whether the wait for SIGTERM is a deregistration delay, whose end cuts off requests and connections.
    pub deregisters: bool,
}

impl Replica {
    /// Whether its containers have started, or will. One that was placed on a dead node never does.
    pub fn has_started(&self) -> bool {
        self.state > Some(ReplicaState::Pending)
    }

    pub fn is_serving(&self) -> bool {
        self.state == Some(ReplicaState::Ready)
    }

    /// Whether it has a node, and the control plane waits in vain for it to be Ready.
    pub fn is_never_ready(&self) -> bool {
        self.phase == Phase::Starting && (self.is_dead || self.created.is_none())
    }

    /// Its draw of one length of time.
    pub fn draw(&self, cx: &Cx, concern: &str, length: &Distribution) -> Span {
        cx.dice().latency(self.seed.named(concern), length)
    }
}

/// What an orchestrator asks for.
impl Cluster {
    /// Creates a replica, which waits for the scheduler.
    pub fn create(&mut self, cx: &mut Cx, app: AppKey, number: u32) -> ReplicaKey {
        let key = self.insert(cx, app, number, Some(cx.now()));
        self.enqueue(cx, key);
        key
    }

    /// The same, with the next number in its name.
    pub fn create_next(&mut self, cx: &mut Cx, app: AppKey) {
        self.create(cx, app, self[app].next_number());
    }

    /// Creates a replica on a node that has room for it.
    pub(super) fn create_on(&mut self, cx: &mut Cx, app: AppKey, number: u32, node: NodeKey) {
        let key = self.insert(cx, app, number, Some(cx.now()));
        self.place(cx, key, node);
    }

    /// Creates a replica that has been running since before the start: on the `wanted` node if it has room, and
    /// otherwise on the best. One that fits nowhere waits for the scheduler.
    pub(super) fn create_running(
        &mut self,
        cx: &mut Cx,
        app: AppKey,
        number: u32,
        wanted: Option<NodeKey>,
        is_ready: bool,
    ) {
        let wanted = wanted.filter(|node| self[app].requests.fits_in(self[*node].room()));
        let key = self.insert(cx, app, number, None);
        let Some(node) = wanted.or_else(|| self.best_node(cx, key)) else {
            self.replicas[key].created = Some(cx.now());
            return self.enqueue(cx, key);
        };
        self.bind(cx, key, node);
        self.attach_volume(key, cx.now());
        if is_ready { self.become_ready(cx, key) } else { self.announce(cx, key, ReplicaState::Starting, None, None) }
    }

    /// Tells a replica to stop, unless it has been told. One on a dead node stays Terminating until it is written off.
    pub fn stop(&mut self, cx: &mut Cx, key: ReplicaKey, stop: Stop) {
        match self[key].phase {
            Phase::Terminating => return,
            Phase::Pending => return self.end(cx, key, ReplicaEnd::Exit, false),
            Phase::Starting | Phase::Ready => self.set_phase(cx, key, Phase::Terminating),
        }
        if self[key].is_dead {
            return;
        }
        self.cancel_timers(cx, key);
        self.announce(cx, key, ReplicaState::Terminating, Some(stop.cause), None);
        self.tell_work(key, ReplicaAct::Terminating);
        let (replica, stops_after) = (&self[key], &self[self[key].app].spec.stops_after);
        let exits_after = stops_after.as_ref().map(|time| stop.sigterm_after + replica.draw(cx, "stop", time));
        let (ends_after, by) = match exits_after {
            Some(exit) if exit > stop.killed_after => (stop.killed_after, ReplicaEnd::Grace),
            exit => (exit.unwrap_or(stop.killed_after), ReplicaEnd::Exit),
        };
        let mut set = |delay, timer| cx.set_timer_after(delay, ClusterTimer::Replica(key, timer));
        let sigterm = replica
            .has_served
            .then(|| set(stop.sigterm_after, ReplicaTimer::Sigterm { deregisters: stop.deregisters }));
        let (end, replica) = (set(ends_after, ReplicaTimer::End(by)), &mut self.replicas[key]);
        (replica.next_phase, replica.sigterm) = (Some(end), sigterm);
    }

    /// Stops a replica whose containers have not started, which takes no time.
    pub fn stop_at_once(&mut self, cx: &mut Cx, key: ReplicaKey, cause: StopCause) {
        self.stop(cx, key, Stop { cause, sigterm_after: Span::ZERO, killed_after: Span::ZERO, deregisters: false });
        if !self[key].is_dead {
            self.end(cx, key, ReplicaEnd::Exit, false);
        }
    }

    /// A replica exits, since its work is done.
    pub fn finish(&mut self, cx: &mut Cx, key: ReplicaKey) {
        self.end(cx, key, ReplicaEnd::Exit, true);
    }
}

/// The steps of a replica's life.
impl Cluster {
    pub(super) fn fire_for_replica(&mut self, cx: &mut Cx, key: ReplicaKey, timer: ReplicaTimer) {
        match timer {
            ReplicaTimer::Ready => self.become_ready(cx, key),
            ReplicaTimer::Sigterm { deregisters } => {
                self.tell_work(key, ReplicaAct::Sigterm);
                if deregisters {
                    self.tell_work(key, ReplicaAct::Deregistered);
                }
            }
            ReplicaTimer::End(by) => self.end(cx, key, by, false),
            ReplicaTimer::Unrouted => self.act(Act::Replica(key, ReplicaAct::Unrouted)),
        }
    }

    fn insert(&mut self, cx: &Cx, app: AppKey, number: u32, created: Option<Time>) -> ReplicaKey {
        let spec = &self.apps[app.index()].spec;
        let keeps_identity = spec.keeps_identity;
        // A name that is used again needs draws of its own.
        let life = created.filter(|_| keeps_identity).map_or(0, |at| at.as_nanos() + 1);
        let key = self.replicas.insert(Replica {
            app,
            node: None,
            phase: Phase::Pending,
            created,
            serial: self.created,
            seed: cx.seed().named("replica").named(spec.name.as_str()).numbered(number.into()).numbered(life),
            volume: spec.has_volumes.then(|| self.volumes.claim(app, number, keeps_identity)),
            number,
            placed: Time::ZERO,
            name: smol_str::format_smolstr!("{}-{number}", spec.name).as_str().into(),
            state: None,
            is_dead: false,
            has_served: false,
            next_phase: None,
            sigterm: None,
        });
        self.created += 1;
        self.apps[app.index()].replicas.insert(key);
        self.apps[app.index()].last_number = number;
        self.tally(key, 1);
        self.publish(key, None, Some(Phase::Pending), false);
        key
    }

    fn enqueue(&mut self, cx: &mut Cx, key: ReplicaKey) {
        self.announce(cx, key, ReplicaState::Pending, None, None);
        let (queue_key, turn) = self.place_in_queue(key);
        self.scheduler.add(cx, queue_key, turn);
    }

    fn place_in_queue(&self, key: ReplicaKey) -> (QueueKey, Turn) {
        let replica = &self[key];
        ((replica.app, replica.volume.and_then(|volume| self.volumes.zone_of(volume))), (replica.serial, key))
    }

    /// Gives a waiting replica a node. The scheduler can choose one whose machine it does not yet know to be down.
    pub(super) fn place(&mut self, cx: &mut Cx, key: ReplicaKey, node: NodeKey) {
        let (queue_key, turn) = self.place_in_queue(key);
        self.scheduler.remove(queue_key, turn);
        self.bind(cx, key, node);
        if self[node].is_running() {
            self.announce(cx, key, ReplicaState::Starting, None, None);
            self.start(cx, key);
        } else {
            self.update(key, |replica| replica.is_dead = true);
        }
    }

    fn bind(&mut self, cx: &mut Cx, key: ReplicaKey, node: NodeKey) {
        self.nodes.add_replica(node, key, &self.apps[self.replicas[key].app.index()]);
        self.update(key, |replica| (replica.node, replica.placed) = (Some(node), cx.now()));
        self.set_phase(cx, key, Phase::Starting);
    }

    /// Starts a replica's containers, as soon as it has its volume.
    fn start(&mut self, cx: &mut Cx, key: ReplicaKey) {
        if let Some(starts) = self.attach_volume(key, cx.now()) {
            let ready = starts + self[key].draw(cx, "ready", &self[self[key].app].spec.ready_after);
            self.replicas[key].next_phase = Some(cx.set_timer(ready, ClusterTimer::Replica(key, ReplicaTimer::Ready)));
        }
    }

    /// When a replica that has a node has its volume too, if that is known.
    fn attach_volume(&mut self, key: ReplicaKey, now: Time) -> Option<Time> {
        let zone = self[self[key].node?].zone;
        self[key].volume.map_or(Some(now), |volume| self.volumes.attach(volume, key, zone, now))
    }

    fn become_ready(&mut self, cx: &mut Cx, key: ReplicaKey) {
        self.set_phase(cx, key, Phase::Ready);
        self.announce(cx, key, ReplicaState::Ready, None, None);
        let (spec, node) = (&self[self[key].app].spec, &self[self[key].node.expect("it has been placed")]);
        if !spec.serves.is_empty() {
            let ready = ReplicaAct::Ready { app: spec.name.clone(), instance: node.instance, id: node.id.clone() };
            self.replicas[key].has_served = true;
            self.tell_work(key, ready);
        }
    }

    pub(super) fn kill_with_machine(&mut self, cx: &mut Cx, key: ReplicaKey) {
        self.cancel_timers(cx, key);
        self.update(key, |replica| replica.is_dead = true);
        self.announce(cx, key, ReplicaState::Gone, None, Some(ReplicaEnd::Machine));
    }

    pub(super) fn write_off_replica(&mut self, cx: &mut Cx, key: ReplicaKey) {
        self.end(cx, key, ReplicaEnd::Machine, false);
    }

    /// Has the control plane forget a replica.
    fn end(&mut self, cx: &mut Cx, key: ReplicaKey, by: ReplicaEnd, has_finished: bool) {
        self.cancel_timers(cx, key);
        if self[key].state != Some(ReplicaState::Gone) {
            self.announce(cx, key, ReplicaState::Gone, None, Some(by));
        }
        self.tell_work(key, ReplicaAct::Ended);
        self.leave_phase(cx, key, None);
        self.publish(key, Some(self[key].phase), None, has_finished);
        self.tally(key, -1);
        let (queue_key, turn) = self.place_in_queue(key);
        let Replica { app, node, volume, is_dead, .. } = self.replicas.remove(key).expect("a replica ends once");
        self.apps[app.index()].replicas.swap_remove(&key);
        match node {
            Some(node) => {
                self.nodes.remove_replica(node, key, &self.apps[app.index()]);
                self.scheduler.note_room(cx, node);
            }
            None => self.scheduler.remove(queue_key, turn),
        }
        let next_user = volume.and_then(|volume| self.volumes.detach(volume, key, is_dead, cx.now()));
        if let Some(next) = next_user.filter(|next| !self[*next].is_dead) {
            self.start(cx, next);
        }
    }

    pub(super) fn set_phase(&mut self, cx: &mut Cx, key: ReplicaKey, to: Phase) {
        self.leave_phase(cx, key, Some(to));
        self.publish(key, Some(self[key].phase), Some(to), false);
        self.update(key, |replica| replica.phase = to);
    }

    /// Lets go of what a replica has only in its present phase.
    fn leave_phase(&mut self, cx: &mut Cx, key: ReplicaKey, to: Option<Phase>) {
        let Replica { app, number, phase, volume, has_served, .. } = self[key];
        if phase == Phase::Ready && has_served {
            let delay = self[key].draw(cx, "endpoint", &self.endpoint_delay);
            cx.set_timer_after(delay, ClusterTimer::Replica(key, ReplicaTimer::Unrouted));
        }
        if phase != Phase::Terminating && to.is_none_or(|to| to == Phase::Terminating) {
            volume.into_iter().for_each(|volume| self.volumes.give_up(volume, app, number));
            self.scheduler.note_zones_changed(cx);
        }
    }

    /// Changes a replica, and the counts with it.
    fn update(&mut self, key: ReplicaKey, change: impl FnOnce(&mut Replica)) {
        self.tally(key, -1);
        change(&mut self.replicas[key]);
        self.tally(key, 1);
    }

    fn tally(&mut self, key: ReplicaKey, sign: i32) {
        let replica = &self.replicas[key];
        let app = &mut self.apps[replica.app.index()];
        app.tally(replica, replica.node.map(|node| (node, self.nodes[node].zone)), sign);
        let is_unsettled = replica.is_dead != (replica.phase == Phase::Terminating) && !app.is_daemon();
        self.unsettled = self.unsettled.strict_add_signed(i64::from(sign) * i64::from(is_unsettled));
    }

    fn publish(&mut self, replica: ReplicaKey, from: Option<Phase>, to: Option<Phase>, has_finished: bool) {
        let Replica { app, number, node, .. } = self[replica];
        self.news.push_back(News { replica, app, number, node, from, to, has_finished });
    }

    fn cancel_timers(&mut self, cx: &mut Cx, key: ReplicaKey) {
        cx.cancel(self.replicas[key].next_phase.take());
        cx.cancel(self.replicas[key].sigterm.take());
    }

    fn tell_work(&mut self, key: ReplicaKey, act: ReplicaAct) {
        if self[key].has_served {
            self.act(Act::Replica(key, act));
        }
    }

    fn announce(
        &mut self,
        cx: &mut Cx,
        key: ReplicaKey,
        to: ReplicaState,
        cause: Option<StopCause>,
        by: Option<ReplicaEnd>,
    ) {
        let never_started = to == ReplicaState::Gone && !self[key].has_started();
        let from = self.replicas[key].state.replace(to);
        let replica = &self[key];
        let instance = replica.node.filter(|_| !never_started).map(|node| self[node].id.clone());
        let (app, replica) = (self[replica.app].spec.name.clone(), replica.name.clone());
        cx.emit(EventKind::Replica(Box::new(ReplicaChange { app, replica, instance, from, to, cause, by })));
    }
}
