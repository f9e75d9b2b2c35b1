//! A run that outgrows the limit on memory stops with an error that names what grew.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use asgsim_engine::event::RunPhase;
use asgsim_engine::{Event, EventKind, MemoryBudget, Observer, RunError};
use asgsim_scenario::Footprint;

use crate::harness::*;

/// Each instance counts for 36,700 bytes, so that 87,193 fit. Hooks that nobody waits for take none of that in fact.
fn with_many_hooks(instances: u32) -> Case {
    let case = group(instances).set("group.max_size=1000000");
    (0..50).fold(case, |case, n| case.hook(&format!("h{n}"), "terminating", "heartbeat_timeout = 60"))
}

fn error_of(case: &Case) -> RunError {
    asgsim_engine::run(&case.checked(), &mut ()).unwrap_err()
}

#[test]
fn a_scale_out_stops_at_the_first_instance_that_does_not_fit() {
    let case = with_many_hooks(0).work("jobs", "arrivals = [], service_time = 1").desire(60, 1_000_000);
    let error = error_of(&case);
    assert!(matches!(error, RunError::TooManyInstances { instances: 87_194, .. }), "{error}");
}

#[test]
fn work_and_the_fleet_share_the_limit_and_the_larger_is_named() {
    let error =
        error_of(&with_many_hooks(87_000).work("jobs", "rate = '1000/s', service_time = '1d', initial = 'empty'"));
    // The 7.1 MB that are left hold 35,500 jobs in flight, and the engine looks after about a million.
    assert!(
        matches!(error, RunError::TooManyInstances { at, instances: 87_000 } if at.as_secs_f64() < 1100.0),
        "{error}"
    );
}

#[test]
fn what_an_observer_keeps_counts_toward_the_limit() {
    /// Counts each event as a million, so that six are too many.
    struct Hoarder(usize);
    impl Observer for Hoarder {
        fn observe(&mut self, _: &Event) {
            self.0 += 1_000_000;
        }

        fn footprint(&self) -> Footprint {
            Footprint::of_events(self.0)
        }
    }
    let error = asgsim_engine::run(&group(6).checked(), &mut Hoarder(0)).unwrap_err();
    assert!(matches!(error, RunError::TooManyEvents { .. }), "{error}");
}

#[test]
fn a_run_that_outgrows_its_share_starts_again_with_more_and_ends_as_it_would_alone() {
    // About 360,000 jobs queue up, which count for 23 MB. One share in 1,000 is 3.2 MB.
    let case = group(1).set("duration=1h").work("jobs", "rate = '100/s', service_time = '1d', initial = 'empty'");
    let (scenario, tries) = (case.checked(), AtomicU32::new(0));
    let new_observer = || {
        tries.fetch_add(1, Relaxed);
        Vec::<Event>::new()
    };
    let (outcome, events) = MemoryBudget::among(1000).run(&scenario, scenario.seed, new_observer).unwrap();

    let mut events_alone = Vec::new();
    let alone = case.run_with(&mut events_alone).unwrap();
    assert_eq!((tries.into_inner(), outcome.metrics, events), (4, alone.metrics, events_alone));
}

#[test]
fn runs_that_each_need_all_the_memory_take_turns() {
    let (scenario, memory, running) = (with_many_hooks(50_000).checked(), MemoryBudget::among(2), AtomicU32::new(0));
    let count_runs = |event: &Event| match event.kind {
        EventKind::Run { phase: RunPhase::Started } => assert_eq!(running.fetch_add(1, Relaxed), 0),
        EventKind::Run { phase: RunPhase::Finished } => _ = running.fetch_sub(1, Relaxed),
        _ => {}
    };
    std::thread::scope(|scope| {
        (0..2).for_each(|seed| {
            _ = scope.spawn({
                let (memory, scenario) = (&memory, &scenario);
                move || memory.run(scenario, seed, || count_runs).map(|_| ()).unwrap()
            })
        });
    });
}

#[test]
fn a_run_that_fits_no_share_gives_the_error_that_it_would_alone() {
    let case = with_many_hooks(0).desire(60, 1_000_000);
    let error = MemoryBudget::among(2).run(&case.checked(), 1, || ()).unwrap_err();
    assert_eq!(error, error_of(&case));
}
