use super::*;

fn scaled(case: &Case, keys: &str) -> Case {
    case.provider(&format!("managed_scaling = {{ {keys} }}"))
}

/// The changes of the desired capacity.
fn sizes(case: &Case, keys: &str) -> Vec<(f64, u64)> {
    scaled(case, keys).run().desired().into_iter().filter(|(at, _)| *at > 0.).collect()
}

#[test]
fn waiting_tasks_ask_for_the_instances_that_they_fill() {
    let case = packed(4, 16).count(0, 26).set("duration=10m");
    assert_eq!(sizes(&case, ""), [(60., 7)]);
    assert_eq!(sizes(&case.set(BINPACK), "target_capacity = 80"), [(60., 9)]);
    // Tasks that spread take the spare instances too, so more are launched.
    assert_eq!(sizes(&case, "target_capacity = 80"), [(60., 9), (360., 12)]);
    assert_eq!(sizes(&case, "minimum_scaling_step_size = 5"), [(60., 9)]);
    assert_eq!(sizes(&case.set("group.max_size=5"), ""), [(60., 5)]);
    assert_eq!(sizes(&case.set("timing.metric_delay=20"), ""), [(80., 7)]);
    assert_eq!(sizes(&case, "status = 'DISABLED'"), []);
    assert_eq!(sizes(&case.set("ecs.services.api.launch_type=EC2"), ""), []);
    assert_eq!(sizes(&case.suspend_until(200, "AlarmNotification"), ""), [(240., 7)]);
}

#[test]
fn the_next_scale_out_waits_until_every_instance_is_warm() {
    let case = packed(4, 16).count(0, 26).set("duration=15m");
    assert_eq!(sizes(&case, "maximum_scaling_step_size = 2"), [(60., 6), (360., 7)]);
    assert_eq!(sizes(&case, "maximum_scaling_step_size = 2, instance_warmup_period = 0"), [(60., 6), (120., 7)]);
    // A warmup that is shorter than the startup asks for the same instances again.
    assert_eq!(sizes(&case.set("timing.startup=400"), ""), [(60., 7), (360., 10)]);
}

#[test]
fn daemons_and_distinct_instances_leave_less_room_on_a_new_instance() {
    let case = packed(1, 0).set("duration=5m").count(0, 12);
    assert_eq!(sizes(&case, ""), [(60., 3)]);
    assert_eq!(sizes(&case.daemon("cpu = 1"), ""), [(60., 4)]);
    assert_eq!(
        sizes(&case.set("ecs.services.api.placement_constraints=[{ type = 'distinctInstance' }]"), ""),
        [(60., 12)]
    );
}

#[test]
fn from_zero_the_first_step_is_two_and_an_idle_one_goes_a_quarter_of_an_hour_later() {
    let case = packed(0, 0).count(10, 1).set("group.termination_policies=['NewestInstance']");
    assert_eq!(sizes(&case, ""), [(60., 2), (960., 1)]);
    assert_eq!(sizes(&packed(0, 0), "target_capacity = 90"), []);
}

#[test]
fn a_task_that_is_too_large_waits_and_holds_the_group_where_it_is() {
    let case = packed(3, 1).service("big", "desired_count = 1, cpu = 4096");
    assert_eq!(sizes(&case, ""), []);
}

#[test]
fn a_scale_in_takes_fifteen_datapoints_and_at_most_half_a_minute() {
    assert_eq!(sizes(&packed(9, 0), ""), [(900., 5), (960., 3), (1020., 2), (1080., 1), (1140., 0)]);
    assert_eq!(sizes(&packed(4, 4).set(BINPACK), "target_capacity = 50")[0], (900., 2));
    // A scale-out by anyone starts the wait again.
    assert_eq!(sizes(&packed(2, 0).desire(600, 3), "")[..2], [(600., 3), (1500., 2)]);
}

#[test]
fn one_small_task_keeps_an_instance_needed_and_a_daemon_does_not() {
    assert_eq!(sizes(&packed(4, 4), ""), []);
    assert_eq!(sizes(&packed(2, 0).daemon(""), "").last(), Some(&(960., 0)));
}

#[test]
fn a_quiet_year_takes_no_more_steps_than_a_quiet_day() {
    for case in [packed(4, 4), packed(9, 0), packed(1, 9).set("group.max_size=1")] {
        let steps =
            |days| scaled(&case, "").set(&format!("duration={days}d")).stepped_to(asgsim_kernel::Time::NEVER).0.steps();
        assert_eq!(steps(365), steps(1));
    }
}

#[test]
fn queued_jobs_ask_for_instances_and_running_ones_keep_them() {
    let case =
        packed(1, 0).work("jobs", "slots = 2, service_time = '1h', arrivals = [130, 130, 130, 130, 130, 130, 130]");
    assert_eq!(sizes(&case, "")[..2], [(180., 4), (4620., 2)]);
}
