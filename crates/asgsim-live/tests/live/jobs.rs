//! A real handler on an instance that would always find another job.

use asgsim_engine::Incomplete;
use asgsim_live::{CallError, Group, Notice, Simulation};
use asgsim_scenario::{HookResult, Metric, Scenario};

use crate::{scenario, sleep};

fn busy() -> Scenario {
    let more = r#"duration = "12h"
        workloads = [{ name = "b", kind = "jobs", rate = "40/h", service_time = "10m", slots = 3 }]
        actions = [{ at = "3h", do = "set-desired-capacity", desired_capacity = 1 }]
        expect = { work_lost = { max = 0 }, hook_timeouts = { max = 0 } }"#;
    scenario(2, more)
}

/// It asks nothing, so only the notice can have stopped the jobs.
async fn wait_for_one_job(group: Group, notice: Notice) -> Result<(), CallError> {
    sleep(600).await;
    group.complete(&notice, HookResult::Continue).await
}

#[tokio::test(start_paused = true)]
async fn an_instance_takes_no_job_once_its_handler_has_the_notice() {
    let simulation = Simulation::start(&busy());
    simulation.on_notice(wait_for_one_job);
    let outcome = simulation.finish().await.unwrap();
    assert!(outcome.passed() && outcome.metrics.get(Metric::Terminated) == Some(1.0), "{outcome:?}");
}

#[tokio::test(start_paused = true)]
async fn a_handler_that_polls_stops_the_jobs_by_reading_the_instance_and_not_by_viewing_the_group() {
    for (reads, is_drained) in [(true, true), (false, false)] {
        let simulation = Simulation::start(&busy());
        let group = simulation.group();
        sleep(3 * 3600).await;
        let waiting =
            async || group.view().await.unwrap().instances.into_iter().find(|it| !it.waits.is_empty()).unwrap();
        let id = waiting().await.id;
        if reads {
            group.instance(&id).await.unwrap();
        }
        sleep(600).await;
        assert_eq!(waiting().await.work_in_flight == 0, is_drained);
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_that_is_stopped_before_its_action_has_not_passed() {
    let simulation = Simulation::start(&busy());
    sleep(60).await;
    let outcome = simulation.stop().await.unwrap();
    assert!(matches!(outcome.incomplete, Some(Incomplete::BeforeActions(_))) && !outcome.passed());
}
