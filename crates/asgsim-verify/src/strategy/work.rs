//! Workloads, the load balancer and random faults.

use asgsim_scenario::*;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::timing::{span, times};
use super::{latency, sometimes};

const NAMES: [&str; 3] = ["red", "green", "blue"];

/// One to three workloads of any kinds.
pub fn workloads() -> impl Strategy<Value = Vec<WorkloadKeys>> {
    vec(select(WorkKind::ALL).prop_flat_map(workload), 1..=NAMES.len()).prop_map(|workloads| {
        workloads.into_iter().zip(NAMES).map(|(keys, name)| WorkloadKeys { name: name.into(), ..keys }).collect()
    })
}

/// A workload whose arrivals end within the hour, so that a quiet day costs nothing.
pub fn workload(kind: WorkKind) -> impl Strategy<Value = WorkloadKeys> {
    let source = prop_oneof![3 => rates().prop_map(|rates| (Some(rates), None)), 1 => times(1..=12).prop_map(|times| (None, Some(times)))];
    let room = (option::of(1..=3_u32), option::of(0..=3_u32), sometimes(Just(Initial::Empty)));
    let habits = (any::<bool>(), option::of(latency()), option::of(worker()));
    (latency(), source, room, habits).prop_map(move |(service_time, (rates, arrivals), room, habits)| {
        let ((slots, queue_limit, initial), (retry, reconnect_after, worker)) = (room, habits);
        WorkloadKeys {
            name: NAMES[0].into(),
            kind,
            service_time,
            served_by: None,
            slots,
            rate: rates.map(TextOrList::List),
            arrivals: arrivals.map(TextOrList::List),
            trace: None,
            trace_column: None,
            trace_scale: None,
            trace_period: None,
            trace_time_column: None,
            trace_date_order: None,
            trace_decimal_mark: None,
            initial,
            queue_limit: queue_limit.filter(|_| kind != WorkKind::Connections),
            retry: retry && kind == WorkKind::Jobs,
            reconnect_after: reconnect_after.filter(|_| kind == WorkKind::Connections),
            worker: worker.filter(|_| kind == WorkKind::Jobs),
        }
    })
}

fn rates() -> impl Strategy<Value = Vec<(Time, Rate)>> {
    proptest::array::uniform2(select(&[0.0, 1.0, 4.0, 4.0])).prop_map(|[first, second]| {
        let step = |(secs, count)| (Time::from_secs(secs), Rate::new(count, Span::MINUTE).expect("it is not negative"));
        [(0, first), (600, second), (1200, 0.0)].map(step).into()
    })
}

fn worker() -> impl Strategy<Value = Worker> {
    (any::<bool>(), span(), sometimes(span())).prop_map(|(protects_while_busy, protection_delay, idle)| Worker {
        protects_while_busy,
        protection_delay,
        terminates_when_idle_for: idle.map(|idle| idle + Span::SECOND),
    })
}

/// A load balancer of any type, with a deregistration delay of at most five minutes.
pub fn load_balancer() -> impl Strategy<Value = LoadBalancerKeys> {
    let draining = (span(), any::<bool>(), any::<Option<bool>>());
    (select(BalancerKind::ALL), draining, option::of(select(Algorithm::ALL))).prop_map(|(kind, draining, algorithm)| {
        let (delay, ends_when_idle, connection_termination) = draining;
        LoadBalancerKeys {
            kind: Some(kind),
            deregistration_delay: Some(delay),
            ends_when_idle: Some(ends_when_idle),
            connection_termination,
            algorithm,
            ..LoadBalancerKeys::default()
        }
    })
}

/// Up to two faults, which strike each instance or zone every few minutes or every hour.
pub fn faults() -> impl Strategy<Value = Vec<Fault>> {
    let fault = (select(FaultKind::ALL), select(&[300, 3600]), option::of(span())).prop_map(|(kind, every, lasts)| {
        let notice_after = lasts.filter(|_| kind == FaultKind::RebalanceRecommendation).map(Into::into);
        let lasts = match kind {
            FaultKind::FailApp | FaultKind::ImpairInstance => lasts,
            FaultKind::ZoneOutage => Some(lasts.unwrap_or_default() + Span::SECOND),
            _ => None,
        };
        Fault { name: None, kind, zone: None, every: Span::from_secs(every), lasts, notice_after }
    });
    vec(fault, 0..=2)
}
