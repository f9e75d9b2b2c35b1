use super::*;

const PROTECTED: &str = "managed_termination_protection = 'ENABLED', managed_scaling = {}";

/// Of three instances, only the oldest has a task.
fn one_busy() -> Case {
    packed(3, 1).set("ecs.services.api.instances=['i-1']").daemon("stop_timeout = 0")
}

fn who_left(case: &Case) -> Vec<String> {
    case.run().left().into_iter().map(|(_, id, _)| id.to_owned()).collect()
}

#[test]
fn a_scale_in_takes_a_busy_instance_unless_protection_is_managed() {
    assert_eq!(who_left(&one_busy().provider("managed_scaling = {}"))[0], "i-1");
    assert_eq!(who_left(&one_busy().provider(PROTECTED)), ["i-2", "i-3"]);
}

#[test]
fn protection_follows_the_tasks() {
    let run = one_busy().provider(PROTECTED).set("ecs.services.api.stop_timeout=30").count(100, 0).desire(100, 0).run();
    assert_eq!(run.left_at(), [100., 100., 130.]);
}

#[test]
fn a_new_instance_that_gets_a_task_at_once_is_never_released() {
    let run = packed(1, 5).provider(PROTECTED).run();
    assert_eq!((run.launches(), run.times("protection", &[])), (vec![60.], vec![]));
}

#[test]
fn a_job_protects_its_instance() {
    let case = packed(1, 0).provider(PROTECTED).work("jobs", "service_time = 500, arrivals = [10]");
    assert_eq!(case.desire(20, 0).run().left_at(), [510.]);
}

#[test]
fn a_pick_knows_which_instances_are_protected() {
    let picks = asgsim_engine::pick(&one_busy().provider(PROTECTED).checked(), 3, 0);
    assert_eq!(Vec::from_iter(picks.picks.iter().map(|pick| pick.instance.as_str())), ["i-2", "i-3"]);
}

#[test]
fn it_stalls_a_refresh_that_is_not_told_to_replace_protected_instances() {
    let refresh = |treatment| {
        let preferences =
            format!("preferences = {{ instance_warmup = 0, scale_in_protected_instances = '{treatment}' }}");
        packed(2, 2).provider(PROTECTED).act(0, "start-instance-refresh", &preferences).run().metric("rollouts_failed")
    };
    assert_eq!(["Wait", "Refresh"].map(refresh), [1., 0.]);
}

#[test]
fn thousands_of_empty_instances_are_released_at_once() {
    let case = packed(1, 0).set("group={ min_size = 0, max_size = 5000, desired_capacity = 5000 }").set("duration=1m");
    assert_eq!(case.provider(PROTECTED).run().times("protection", &[]), [0.; 5000]);
}
