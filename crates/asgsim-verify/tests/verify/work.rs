//! What a careful setup promises of its work. Each promise is also shown to fail without the care.

use asgsim_engine::event::LossCause;
use asgsim_engine::{Event, EventKind};
use asgsim_scenario::*;
use asgsim_verify::strategy;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::properties::{config, events_of};

fn loses_to(cause: LossCause, file: &ScenarioFile) -> bool {
    events_of(file).iter().any(|event| matches!(event.kind, EventKind::WorkLost { cause: its, .. } if its == cause))
}

fn sometimes_loses_to(cause: LossCause, files: impl Strategy<Value = ScenarioFile>) -> bool {
    let mut runner = TestRunner::deterministic();
    (0..200).any(|_| loses_to(cause, &files.new_tree(&mut runner).unwrap().current()))
}

/// Requests that never queue and take a minute each, behind a balancer that cuts what is open after `delay`.
fn draining_for(delay: Span) -> impl Strategy<Value = ScenarioFile> {
    let parts = (strategy::scenario(), strategy::workload(WorkKind::Requests), strategy::load_balancer());
    parts.prop_map(move |(file, requests, balancer)| ScenarioFile {
        workloads: vec![WorkloadKeys {
            service_time: Distribution::fixed(Span::MINUTE),
            queue_limit: Some(0),
            ..requests
        }],
        load_balancer: Some(LoadBalancerKeys {
            deregistration_delay: Some(delay),
            connection_termination: Some(true),
            kind: file.load_balancer.as_ref().map_or(balancer.kind, |own| own.kind),
            ..balancer
        }),
        scaler: None,
        ..file
    })
}

/// Work that outlasts the heartbeat timeout but not the global one, a handler that waits for it, and no command that
/// goes round the hook.
fn waiting_for_idle(heartbeat_every: Option<Span>) -> impl Strategy<Value = ScenarioFile> {
    (strategy::scenario(), strategy::workloads()).prop_map(move |(mut file, mut workloads)| {
        use Command::*;
        workloads[0].service_time = Distribution::fixed(Span::MINUTE * 45);
        for workload in workloads.iter_mut().filter(|workload| workload.kind != WorkKind::Connections) {
            workload.queue_limit.get_or_insert(3);
        }
        file.actions.retain(|action| {
            !matches!(
                action.command,
                CompleteLifecycleAction { .. }
                    | PutLifecycleHook(_)
                    | TerminateInstances { .. }
                    | RemoveInstances { .. }
                    | DeleteAutoScalingGroup { .. }
            ) && !matches!(&action.command, UpdateStack(update) if update.terraform.is_some_and(|it| it.force_delete))
        });
        // Alibaba runs no hook for a pending instance, which can still hold work if it is coming back into service.
        if file.provider == Provider::Alibaba {
            file.actions.retain(|action| !matches!(action.command, ExitStandby { .. } | AttachInstances { .. }));
        }
        // On Alibaba each heartbeat says how long it lasts.
        let heartbeat_timeout = heartbeat_every.filter(|_| file.provider == Provider::Alibaba).map(|every| every * 2);
        let handler = Handler {
            completes_after: Completion::When(Moment::Idle),
            heartbeat_every,
            heartbeat_timeout,
            ..Handler::default()
        };
        let hook = HookKeys {
            name: "drain".into(),
            transition: Some(Transition::Terminating),
            heartbeat_timeout: Some(Span::MINUTE * 30),
            default_result: None,
            notification_metadata: None,
            notification_target_arn: None,
            role_arn: None,
            handler: Some(handler),
        };
        ScenarioFile { workloads, lifecycle_hooks: vec![hook], scaler: None, ..file }
    })
}

proptest! {
    #![proptest_config(config())]

    /// Single requests are not events, but one that was routed after the delay began would be open when it ends.
    #[test]
    fn nothing_is_routed_to_a_deregistering_instance(file in draining_for(Span::MINUTE)) {
        prop_assert!(!loses_to(LossCause::Deregistration, &file));
    }

    #[test]
    fn a_handler_that_waits_for_idle_and_sends_heartbeats_loses_nothing_to_shutdown(
        file in waiting_for_idle(Some(Span::MINUTE * 15))
    ) {
        prop_assert!(!loses_to(LossCause::Shutdown, &file));
    }
}

#[test]
fn a_shorter_delay_or_a_silent_handler_does_lose_work() {
    assert!(sometimes_loses_to(LossCause::Deregistration, draining_for(Span::from_secs(45))));
    assert!(sometimes_loses_to(LossCause::Shutdown, waiting_for_idle(None)));
}

/// The desired capacity at each minute of two hours in which the rate rises and falls.
fn desired_under(kind: &str, peak: u32, seed: u64) -> Vec<u32> {
    let scenario = format!(
        r#"
        duration = "2h"
        seed = {seed}
        group = {{ min_size = 1, max_size = 40, desired_capacity = 3, default_instance_warmup = "2m" }}
        workloads = [{{ name = "web", kind = "{kind}", slots = 10, service_time = "2s", queue_limit = 0, rate = [
            ["0s", "6/s"], ["10m", "{peak}/s"], ["40m", "6/s"],
        ] }}]
        [[scaling_policies]]
        name = "cpu"
        policy_type = "TargetTrackingScaling"
        metric = "ASGAverageCPUUtilization"
        target_value = 50
        "#
    );
    let mut desired = vec![0; 120];
    let mut follow = |event: &Event| {
        if let EventKind::Desired { to, .. } = event.kind {
            desired[event.t.elapsed().as_secs() as usize / 60..].fill(to);
        }
    };
    asgsim_engine::run(&scenario.parse().unwrap(), &mut follow).unwrap();
    desired
}

#[test]
fn load_drives_scaling_as_its_requests_would() {
    for (peak, seed) in [(11, 1), (14, 2), (19, 3)] {
        let [load, requests] = ["load", "requests"].map(|kind| desired_under(kind, peak, seed));
        // Each instance serves 2.5 requests a second at the target.
        let needed = (peak * 2).div_ceil(5);
        assert!(load[39] >= needed && load[119] < load[39], "{load:?}");
        let apart: Vec<_> = load.iter().zip(&requests).map(|(one, other)| one.abs_diff(*other)).collect();
        assert!(apart[39] <= 1 && apart[119] <= 1 && apart.iter().sum::<u32>() <= 120, "{load:?}\n{requests:?}");
    }
}
