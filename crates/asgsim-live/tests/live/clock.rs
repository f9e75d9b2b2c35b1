//! Time, calls and the end of a run.

use std::pin::pin;
use std::time::Duration;

use asgsim_kernel::{Span, Time};
use asgsim_live::{CallError, Driver, Simulation, Speed};
use asgsim_scenario::{HookResult, Metric, State};
use tokio::sync::oneshot;

use crate::{desire, scenario, sleep};

#[tokio::test(start_paused = true)]
async fn what_follows_a_command_at_once_has_happened_when_it_returns() {
    let driver = Driver::new(&scenario(1, ""));
    let (group, mut notices) = (driver.group(), driver.group().notices());
    let _simulation = driver.start();
    group.send(desire(0)).await.unwrap();
    let notice = tokio::select! { biased; notice = notices.next() => notice.unwrap(), () = async {} => panic!("none") };
    assert_eq!(group.view().await.unwrap().instances[0].state, State::TerminatingWait);
    group.complete(&notice, HookResult::Continue).await.unwrap();
    assert_eq!(group.view().await.unwrap().instances, []);
    assert!(matches!(group.heartbeat(&notice).await, Err(CallError::Refused(_))));
    assert_eq!(group.now().await, Ok(Time::ZERO));
}

#[tokio::test(start_paused = true)]
async fn a_call_that_passes_through_other_tasks_and_reads_first_still_beats_its_timeout() {
    let simulation = Simulation::start(&scenario(1, ""));
    let group = simulation.group();
    group.send(desire(0)).await.unwrap();
    let notice = group.notices().next().await.unwrap();
    let mut signal = oneshot::channel::<()>().1;
    for link in 0..2000 {
        let (sender, next) = oneshot::channel();
        tokio::spawn(async move {
            _ = signal.await;
            sleep(if link == 0 { 600 } else { 0 }).await;
            tokio::task::yield_now().await;
            _ = sender.send(());
        });
        signal = next;
    }
    signal.await.unwrap();
    assert_eq!(group.now().await, Ok(Time::from_secs(600)));
    group.complete(&notice, HookResult::Continue).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_timeout_waits_for_a_busy_task_however_many_turns_it_takes_and_then_fires_on_time() {
    let (began, simulation) = (tokio::time::Instant::now(), Simulation::start(&scenario(2, "")));
    let (group, mut notices) = (simulation.group(), simulation.group().notices());
    group.send(desire(0)).await.unwrap();
    let (notice, mut events) = (notices.next().await.unwrap(), group.events());
    sleep(600).await;
    for _ in 0..10_000 {
        tokio::task::yield_now().await;
    }
    group.complete(&notice, HookResult::Continue).await.unwrap();
    while !group.view().await.unwrap().instances.is_empty() {
        events.next().await.unwrap();
    }
    assert_eq!(began.elapsed(), Duration::from_secs(600));
    assert_eq!(simulation.stop().await.unwrap().metrics.get(Metric::HookTimeouts), Some(1.0));
}

#[tokio::test(start_paused = true)]
async fn speed_scales_time_and_a_still_clock_moves_only_when_told() {
    let fast = Driver::new(&scenario(1, "")).speed("60".parse().unwrap()).start();
    let still = Driver::new(&scenario(1, "")).speed(Speed::STILL).start();
    still.group().send(desire(0)).await.unwrap();
    sleep(1000).await;
    assert_eq!(fast.group().now().await, Ok(Time::from_secs(60_000)));
    assert_eq!(still.group().advance(Span::from_secs(599)).await, Ok(Time::from_secs(599)));
    assert_eq!(still.group().view().await.unwrap().instances.len(), 1);
    still.group().advance(Span::SECOND).await.unwrap();
    assert_eq!(still.group().view().await.unwrap().instances, []);
    for bad in ["-1", "NaN", "inf", "1e9", "0.0000001", "fast"] {
        assert!(bad.parse::<Speed>().is_err(), "{bad}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_action_nine_years_off_happens_on_time() {
    let far = r#"actions = [{ at = "3300d", do = "set-desired-capacity", desired_capacity = 0 }]"#;
    let (began, simulation) = (tokio::time::Instant::now(), Simulation::start(&scenario(1, far)));
    let notice = simulation.group().notices().next().await.unwrap();
    assert_eq!((notice.began.elapsed(), began.elapsed()), (Span::DAY * 3300, Duration::from_secs(3300 * 86_400)));
}

#[tokio::test(start_paused = true)]
async fn a_run_without_a_duration_ends_after_ten_years() {
    let simulation = Driver::new(&scenario(1, "")).speed(Speed::STILL).start();
    assert_eq!(simulation.group().advance(Span::LONGEST).await, Ok(Time::ZERO + Span::DAY * 3653));
    assert_eq!(simulation.finish().await.unwrap().metrics.get(Metric::InstanceHours), Some(3653.0 * 24.0));
}

const HEAVY: &str = r#"duration = "100s"
workloads = [{ name = "web", kind = "requests", rate = "2000/s", service_time = "1ms", slots = 8 }]"#;

#[tokio::test(start_paused = true)]
async fn heavy_work_is_all_done_and_wakes_the_driver_about_once_a_second() {
    let (scenario, mut wakes, mut nobody) = (scenario(2, HEAVY), 0, ());
    let mut run = pin!(Driver::new(&scenario).run(&mut nobody));
    let counted = std::future::poll_fn(|context| {
        wakes += 1;
        run.as_mut().poll(context)
    });
    assert_eq!(counted.await, asgsim_engine::run(&scenario, &mut ()));
    assert!(wakes < 200, "{wakes}");
}

#[tokio::test(start_paused = true)]
async fn a_long_advance_lets_other_tasks_run_and_can_be_stopped() {
    let simulation = Driver::new(&scenario(2, &HEAVY.replace("100s", "30d"))).speed(Speed::STILL).start();
    let group = simulation.group();
    let advance = tokio::spawn(async move { group.advance(Span::DAY * 29).await });
    tokio::task::yield_now().await;
    let arrived = simulation.stop().await.unwrap().metrics.get(Metric::WorkArrived).unwrap();
    assert!(arrived > 0.0 && arrived < 1e8, "{arrived}");
    assert_eq!(advance.await.unwrap(), Err(CallError::Over));
}

#[tokio::test(start_paused = true)]
async fn stopping_cancels_handlers_and_lets_their_waits_time_out() {
    let simulation = Simulation::start(&scenario(1, ""));
    let (group, alive) = (simulation.group(), std::sync::Arc::new(()));
    let held = alive.clone();
    simulation.on_notice(move |_, _| {
        let held = held.clone();
        async move {
            let _held = held;
            std::future::pending().await
        }
    });
    group.send(desire(0)).await.unwrap();
    sleep(60).await;
    assert_eq!(simulation.stop().await.unwrap().metrics.get(Metric::HookTimeouts), Some(1.0));
    assert_eq!(std::sync::Arc::strong_count(&alive), 1);
    assert_eq!(group.send(desire(1)).await, Err(CallError::Over));
    assert_eq!((group.notices().next().await, group.events().next().await), (None, Ok(None)));
}

#[tokio::test(start_paused = true)]
#[should_panic(expected = "the handler's own")]
async fn a_panic_in_a_handler_fails_the_test() {
    let simulation = Simulation::start(&scenario(1, ""));
    simulation.on_notice(|_, _| async { panic!("the handler's own") });
    simulation.group().send(desire(0)).await.unwrap();
    _ = simulation.finish().await;
}

#[tokio::test(start_paused = true)]
async fn a_refused_call_breaks_no_implied_expectation_but_a_refused_action_or_an_unfinished_refresh_does() {
    let failures = async |action_desires: u32, call| {
        let action = format!("{{ at = 0, do = 'set-desired-capacity', desired_capacity = {action_desires} }}");
        let simulation = Simulation::start(&scenario(1, &format!("actions = [{action}]\nexpect.launched.max = 9")));
        _ = simulation.group().send(call).await;
        let verdicts = simulation.stop().await.unwrap().expectations;
        Vec::from_iter(verdicts.into_iter().filter(|it| !it.passed).map(|it| it.expectation.metric))
    };
    assert!(failures(1, desire(5)).await.is_empty());
    assert_eq!(failures(5, desire(5)).await, [Metric::Refused]);
    let refreshing = scenario(1, "actions = [{ at = 0, do = 'start-instance-refresh' }]");
    assert_eq!(failures(1, refreshing.actions[0].command.clone()).await, [Metric::RolloutsUnfinished]);
}
