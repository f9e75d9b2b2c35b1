//! The fast path against single steps: whatever happens to the fleet, and wherever the stretches end, nothing differs.

use asgsim_kernel::{Span, Stream};
use asgsim_scenario::{Counts, Source};
use slotmap::SlotMap;

use super::*;
use crate::notice::Response;
use crate::testing::scenario;

fn one_of<T: Copy>(random: &mut Stream, choices: &[T]) -> T {
    choices[random.below(choices.len())]
}

/// From idle to overloaded, with times that often tie and lengths that can be zero.
fn workload(random: &mut Stream, name: &str) -> String {
    let kind = one_of(random, &["'requests'", "'requests'", "'jobs'", "'jobs', retry = true"]);
    let service_time = one_of(
        random,
        &["{ exponential = 0.4 }", "{ exponential = 3 }", "1", "{ samples = [0, 1, 2] }", "{ p50 = 0.1, p99 = 20 }"],
    );
    let mut times: Vec<_> = (0..400).map(|_| random.below(100)).collect();
    times.sort_unstable();
    let listed = format!("arrivals = {times:?}");
    let source =
        one_of(random, &["rate = '3/s'", "rate = '60/s'", "rate = [[0, '30/s'], [20, '0/s'], [45, '9/s']]", &listed]);
    let (slots, limit) =
        (one_of(random, &[1, 2, 3, 8, 21]), one_of(random, &["", "", "", ", queue_limit = 0", ", queue_limit = 3"]));
    format!("workloads.{name}={{ kind = {kind}, service_time = {service_time}, {source}, slots = {slots}{limit} }}")
}

fn role(random: &mut Stream) -> Role {
    let is_open = random.chance(0.8);
    let response = one_of(random, &[Response::Rejected, Response::Stopping, Response::Lost(LossCause::Crash)]);
    let response = if random.chance(0.85) { Response::Served } else { response };
    Role {
        takes_jobs: is_open && response == Response::Served,
        traffic: if is_open { Traffic::Routed } else { Traffic::None },
        response,
        in_service: is_open,
        measured: random.chance(0.7),
        reports_idle: random.chance(if is_open { 0.02 } else { 0.7 }),
    }
}

/// All that the other parts can learn of the work in one random run.
fn follow(seed: u64, has_stretches: bool) -> (Vec<String>, Work) {
    let random = &mut Seed::new(seed).stream();
    let algorithm = one_of(random, &["round_robin", "round_robin", "weighted_random", "least_outstanding_requests"]);
    let mut keys = vec![
        format!("load_balancer.algorithm={algorithm}"),
        format!("percentile_window={}", one_of(random, &[1, 7, 300])),
    ];
    keys.extend(["red", "green"][..one_of(random, &[1, 1, 2])].iter().map(|name| workload(random, name)));
    let mut scenario = scenario(&keys.iter().map(String::as_str).collect::<Vec<_>>());
    if random.chance(0.2) {
        let counts = (0..10).map(|period| (Time::from_secs(10 * period), one_of(random, &[0.0, 0.6, 40.5, 900.0])));
        let trace = Counts { period: Span::from_secs(10), counts: counts.collect(), end: Time::from_secs(100) };
        scenario.workloads[0].source = Source::Counts(trace.into());
    }
    let mut work = Work::new(&scenario, Seed::new(seed));
    if !has_stretches {
        work.flows.iter_mut().for_each(Flow::forbid_stretches);
    }
    let (mut slots, mut cx, mut seen) = (SlotMap::<Key, ()>::with_key(), Cx::for_test(), keys);
    let instances: Vec<_> = (0..one_of(random, &[1, 3, 12])).map(|_| slots.insert(())).collect();
    for key in &instances {
        work.hear(Time::ZERO, *key, &Change::Role(tests::SERVING));
    }
    work.fill();
    while cx.now() < Time::from_secs(100) {
        let until = cx.now() + Span::from_millis(one_of(random, &[0, 250, 1000, 1000, 5000, 30_000]));
        while let Some(at) = work.advance(until) {
            seen.extend(work.take_idle_changes().iter().map(|key| format!("{key:?} turns at {at}")));
        }
        cx.advance_to(until);
        let key = one_of(random, &instances);
        match random.below(4) {
            0 => work.hear(until, key, &Change::Role(role(random))),
            1 => work.hear(until, key, &Change::WorkCutOff(WorkKind::ALL, LossCause::Crash)),
            _ => {}
        }
        work.announce_losses(&mut cx, |key| format!("{key:?}").as_str().into());
        let held: Vec<_> = instances.iter().map(|key| work.held_by(*key).total()).collect();
        let (turned, next_at) = (work.take_idle_changes(), work.next_at());
        seen.push(format!("{until} {held:?} {turned:?} {next_at:?} {:?} {:?}", work.read(until), cx.said()));
    }
    work.stop(cx.now(), |key| key == instances[0]);
    while work.advance(Time::NEVER).is_some() {
        work.take_idle_changes();
    }
    work.announce_losses(&mut cx, |_| "i-1".into());
    seen.push(format!("{:?} {:?}", work.summary(), cx.said()));
    (seen, work)
}

#[test]
fn stretches_leave_all_that_can_be_seen_as_single_steps_do() {
    let (mut arrived, mut in_stretches) = (0, [0, 0]);
    for seed in 0..1000 {
        let ((fast, work), (plain, _)) = (follow(seed, true), follow(seed, false));
        fast.iter().zip(&plain).for_each(|(fast, plain)| assert_eq!(fast, plain, "with seed {seed}"));
        assert_eq!(fast.len(), plain.len(), "with seed {seed}");
        arrived += work.arrived();
        for flow in &work.flows {
            in_stretches.iter_mut().zip(flow.arrived_in_stretches()).for_each(|(total, count)| *total += count);
        }
    }
    assert!(in_stretches.iter().all(|count| *count > arrived / 10), "only {in_stretches:?} of {arrived} were tried");
}
