//! Work that runs on an app's replicas. Each has a seat as an instance does, which it keeps until it has ended and no
//! request reaches it any more.

use asgsim_kernel::Time;
use asgsim_scenario::{InstanceId, Name, WorkKind};

use super::{Pool, Work};
use crate::act::ReplicaAct;
use crate::event::LossCause;
use crate::keys::{Key, ReplicaKey};
use crate::notice::{Change, ROUTED_WORK, Response, Role, Traffic};

/// What is known of the replica in a seat.
#[derive(Clone)]
pub(super) struct SeatedReplica {
    /// Its instance, which can be gone while requests are still sent to it.
    pub instance: InstanceId,
    pub is_terminating: bool,
    has_ended: bool,
}

impl Work {
    pub fn follow_replica(&mut self, now: Time, replica: ReplicaKey, act: ReplicaAct) {
        if let ReplicaAct::Ready { app, instance, id } = act {
            return self.seat_replica(now, replica, &app, instance, id);
        }
        let seat = self.replica_seats[&replica];
        let occupant = &mut self.occupants[seat.index()];
        let (key, mut role, seated) = (occupant.key, occupant.role, occupant.seated.as_mut().expect("it is a replica"));
        if matches!(act, ReplicaAct::Sigterm | ReplicaAct::Ended) && role.response == Response::Served {
            (role.response, role.takes_jobs) = (Response::Stopping, false);
        }
        match act {
            ReplicaAct::Terminating => seated.is_terminating = true,
            ReplicaAct::Ended => (seated.has_ended, role.measured) = (true, false),
            ReplicaAct::Unrouted => role.traffic = Traffic::None,
            ReplicaAct::Ready { .. } | ReplicaAct::Sigterm | ReplicaAct::Deregistered => {}
        }
        let is_vacant = seated.has_ended && role.traffic == Traffic::None;
        self.assign(seat, if is_vacant { Role::default() } else { role }, now);
        if act == ReplicaAct::Ended {
            self.cut(seat, WorkKind::ALL, LossCause::ReplicaStopped, now);
        }
        if act == ReplicaAct::Deregistered {
            self.cut(seat, ROUTED_WORK, LossCause::Deregistration, now);
        }
        if is_vacant {
            self.replica_seats.remove(&replica);
            self.replica_seats_on.get_mut(key).into_iter().for_each(|seats| seats.retain(|other| *other != seat));
            self.vacant.push(seat);
        }
    }

    fn seat_replica(&mut self, now: Time, replica: ReplicaKey, app: &Name, key: Key, instance: InstanceId) {
        let seated = SeatedReplica { instance, is_terminating: false, has_ended: false };
        let seat = self.take_seat(key, Pool::of(Some(app), &self.serving_apps), Some(Box::new(seated)));
        self.replica_seats.insert(replica, seat);
        self.replica_seats_on.entry(key).expect("the instance is in the fleet").or_default().push(seat);
        let role = Role {
            takes_jobs: true,
            traffic: Traffic::Routed,
            response: Response::Served,
            in_service: true,
            measured: true,
            reports_idle: self.seats.get(key).is_none_or(|host| self.occupants[host.index()].role.reports_idle),
        };
        self.assign(seat, role, now);
    }

    /// The replicas on an instance die with its machine, and their work holds it as its own does. The group's balancer
    /// does not route to them, so the end of its deregistration delay cuts nothing of theirs.
    pub(super) fn hear_for_replicas(&mut self, now: Time, key: Key, change: &Change) {
        for seat in self.replica_seats_on.get(key).cloned().into_iter().flatten() {
            match *change {
                Change::Role(host) => {
                    let mut role = Role { reports_idle: host.reports_idle, ..self.occupants[seat.index()].role };
                    if let Response::Lost(_) = host.response {
                        role = Role { response: host.response, takes_jobs: false, measured: false, ..role };
                    }
                    self.assign(seat, role, now);
                }
                Change::WorkCutOff(_, cause) if cause != LossCause::Deregistration => {
                    self.for_each_flow(|flow, ledger| flow.cut(seat, cause, now, ledger));
                }
                Change::Forgotten => _ = self.replica_seats_on.remove(key),
                _ => {}
            }
        }
    }
}
