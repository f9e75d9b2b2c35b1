use super::*;

fn db(keys: &str) -> Case {
    group(2).app("db", &format!("kind = 'StatefulSet', instances = ['i-1'], ready_after = 12, stops_after = 4, {keys}"))
}

#[test]
fn a_stateful_set_creates_a_pod_once_it_is_gone_and_the_lower_ones_are_available() {
    let created = |keys| db(keys).drain(0, "i-1").run().replicas("Starting");
    assert_eq!(created("replicas = 3"), [4.0, 16.0, 28.0]);
    assert_eq!(created("replicas = 3, min_ready_seconds = 10"), [4.0, 26.0, 48.0]);
    assert_eq!(created("replicas = 3, pod_management_policy = 'Parallel'"), [4.0, 4.0, 4.0]);
}

#[test]
fn a_stateful_set_shrinks_from_the_top_one_pod_at_a_time() {
    let run = db("replicas = 3").scale(0, "db", 1).run();
    let stopped = run.events("replica", &[("to", "Terminating")]);
    assert_eq!(
        Vec::from_iter(stopped.iter().map(|it| (time(it), text(it, "replica")))),
        [(0.0, "db-2"), (4.0, "db-1")]
    );
    assert_eq!(run.metric("replicas_evicted"), 0.0);
}

#[test]
fn a_volume_takes_time_to_move_and_six_minutes_to_leave_a_dead_machine() {
    assert_eq!(db("zonal_volume = true").drain(0, "i-1").run().replicas("Ready"), [0.0, 4.0 + 15.0 + 12.0]);
    assert_eq!(db("zonal_volume = true").desire(0, 1).run().replicas("Ready"), [0.0, 110.0 + 360.0 + 15.0 + 12.0]);
}

#[test]
fn a_deployment_s_replacement_waits_for_the_old_pod_to_let_go_of_its_volume() {
    assert_eq!(
        api(1).set("kubernetes.apps.api.zonal_volume=true").drain(0, "i-1").run().replicas("Ready"),
        [0.0, 30.0]
    );
}

#[test]
fn a_deployment_shrinks_by_the_pods_that_are_least_use() {
    let run = api(2).scale(0, "api", 3).scale(5, "api", 2).run();
    assert_eq!(run.events("replica", &[("to", "Terminating")])[0]["from"], "Starting");
    assert_eq!(run.metric("min_ready.api"), 2.0);
}

fn job(keys: &str) -> Case {
    group(3).app("batch", &format!("kind = 'Job', instances = ['i-1'], ready_after = 0, stops_after = 25, {keys}"))
}

#[test]
fn a_job_starts_afresh_after_a_backoff_that_doubles() {
    let evicted_twice =
        |keys| job(keys).hit(0, "cordon", "i-3").drain(0, "i-1").hit(50, "uncordon", "i-3").drain(100, "i-2");
    assert_eq!(evicted_twice("runs_for = 500").run().replicas("Starting"), [10.0, 120.0]);
    assert_eq!(evicted_twice("runs_for = 500").run().ends().last(), Some(&(620.0, "exit")));
    assert_eq!(evicted_twice("pod_replacement_policy = 'Failed'").run().replicas("Starting"), [35.0, 145.0]);
}

#[test]
fn a_job_that_has_failed_is_an_outage_and_one_that_is_complete_is_not() {
    let failed = job("backoff_limit = 0").drain(0, "i-1").run();
    assert_eq!((failed.replicas("Starting"), failed.metric("outage_time.batch")), (vec![], 7200.0));
    let complete = job("runs_for = 60, completions = 3").run();
    assert_eq!((complete.replicas("Gone"), complete.metric("outage_time.batch")), (vec![60.0, 120.0, 180.0], 0.0));
}

#[test]
fn nothing_replaces_a_bare_pod() {
    let run = group(2).app("bare", "kind = 'Pod', instances = ['i-1']").drain(200, "i-1").run();
    assert_eq!((run.replicas("Pending"), run.metric("outage_time.bare")), (vec![], 7000.0));
}

#[test]
fn an_unready_pod_outside_the_group_holds_up_a_stateful_set() {
    let set = |keys| group(2).app("db", &format!("kind = 'StatefulSet', replicas = 2, instances = ['i-1'], {keys}"));
    assert_eq!(set("ready_elsewhere = 1").drain(0, "i-1").run().replicas("Starting").len(), 1);
    assert_eq!(set("unready_elsewhere = 1").drain(0, "i-1").run().replicas("Starting").len(), 0);
}

#[test]
fn a_job_that_completes_is_never_short_of_replicas() {
    let job = group(1).app("batch", "kind = 'Job', replicas = 3, runs_for = { uniform = [10, 60] }");
    assert_eq!(job.run().metric("min_ready.batch"), 3.0);
}
