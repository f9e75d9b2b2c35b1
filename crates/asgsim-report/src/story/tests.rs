use asgsim_engine::event::EndedBy;

use super::*;

const GROUP: &str = r#"
    duration = "100d"
    timing = { preset = "instant", shutdown = "30s" }
    group = { min_size = 0, max_size = 9000, desired_capacity = 2, termination_policies = ["OldestInstance"] }
    actions = [{ name = "in", at = "10m", do = "set-desired-capacity", desired_capacity = 1 }]
    lifecycle_hooks = [{ name = "drain", transition = "terminating", heartbeat_timeout = "5m" }]
"#;

fn story(changes: &[&str]) -> Story {
    let mut document = asgsim_scenario::Document::parse("test", GROUP).unwrap();
    document.set(&changes.iter().map(|change| change.parse().unwrap()).collect::<Vec<_>>()).unwrap();
    let scenario = document.scenario().unwrap();
    let mut story = Story::new(&scenario);
    asgsim_engine::run(&scenario, &mut story).unwrap();
    story
}

fn troubles(changes: &[&str]) -> Vec<TimeoutReason> {
    story(changes).departures.endings.keys().filter_map(|ending| ending.timeout_reason).collect()
}

fn actions(each: impl Iterator<Item = String>) -> String {
    format!("actions=[{}]", each.collect::<Vec<_>>().join(","))
}

#[test]
fn a_spot_machine_that_is_taken_back_is_told_of_once() {
    use asgsim_engine::event::SpotPhase::{Notice, Reclaimed};
    let notice = "actions=[{ at = 60, do = 'spot-interruption', instance_id = 'i-1' }]";
    let story = story(&["instances=[{ id = 'i-1', market = 'spot' }, { id = 'i-2' }]", notice]);
    let told = story.timeline.entries().into_iter().map(|entry| entry.happening);
    let told: Vec<_> = told.filter(|it| matches!(it, Happening::Spot(_) | Happening::MachineDown(_))).collect();
    assert_eq!(told, [Happening::Spot(Notice), Happening::Spot(Reclaimed)]);
}

#[test]
fn a_new_template_or_policy_is_a_change_of_settings() {
    let keys = "launch_template = 'web:2', termination_policies = ['NewestInstance']";
    let story = story(&[&format!("actions=[{{ at = 60, do = 'update-auto-scaling-group', {keys} }}]")]);
    let Happening::Settings { to, .. } = &story.timeline.entries()[1].happening else { panic!("no change is told") };
    assert_eq!(to.launches_from.as_ref().unwrap().to_string(), "web:2");
    assert_eq!(Vec::from_iter(to.policies.iter().map(ToString::to_string)), ["NewestInstance"]);
}

#[test]
fn a_departure_is_split_into_its_wait_and_its_shutdown() {
    let story = story(&["lifecycle_hooks.drain.handler={ completes_after = '7m', heartbeat_every = '2m' }"]);
    let [departure] = story.departures.sample()[..] else { panic!("one instance leaves") };
    let stretches: Vec<_> = departure.stretches.iter().map(|it| (it.stage, it.length().as_secs())).collect();
    assert_eq!(stretches, [(Stage::Waiting, 420), (Stage::ShuttingDown, 30)]);
    assert_eq!((departure.instance.as_str(), departure.began), ("i-1", Time::from_secs(600)));
    assert_eq!((departure.waits[0].heartbeats, departure.waits[0].ending.by), (3, EndedBy::Handler));
    assert_eq!(departure.choice.as_ref().unwrap().deciding_rule().unwrap().name(), "OldestInstance");
}

#[test]
fn deregistration_comes_first_even_if_it_began_on_the_way_to_standby() {
    let stretches = |changes: &[&str]| {
        let story = story(&[&["load_balancer.deregistration_delay=2m"], changes].concat());
        assert!(story.tracker.is_idle());
        story.departures.sample()[0].stretches.iter().map(|it| (it.stage, it.length().as_secs())).collect::<Vec<_>>()
    };
    assert_eq!(stretches(&[]), [(Stage::Deregistering, 120), (Stage::Waiting, 300), (Stage::ShuttingDown, 30)]);
    let overtaken = "actions=[
        { at = '1m', do = 'enter-standby', instance_ids = ['i-1'], should_decrement_desired_capacity = true },
        { at = '2m', do = 'delete-auto-scaling-group', force_delete = true }]";
    assert_eq!(stretches(&[overtaken])[0], (Stage::Deregistering, 60));
}

#[test]
fn like_losses_are_added_up() {
    let jobs = "workloads=[{ name = 'mail', kind = 'jobs', arrivals = ['1s', '2s', '3s', '4s'], service_time = '1h', slots = 2 }]";
    let story = story(&[jobs, "actions.in.desired_capacity=0"]);
    let lost = story.timeline.entries().into_iter().filter_map(|entry| match entry.happening {
        Happening::WorkLost { count, .. } => Some((count, entry.instances)),
        _ => None,
    });
    assert_eq!(lost.collect::<Vec<_>>(), [(4, 2)]);
}

#[test]
fn alibaba_has_no_state_for_the_shutdown_but_it_is_told_apart_from_the_wait() {
    let story = story(&["provider=alibaba", "group={ min_size = 0, max_size = 2, desired_capacity = 2 }"]);
    assert_eq!(story.departures.stages[&Stage::Waiting].longest, Span::from_secs(300));
    assert_eq!(story.departures.stages[&Stage::ShuttingDown].longest, Span::from_secs(30));
}

#[test]
fn a_timeout_is_put_down_to_what_the_handler_last_did() {
    let handler = |keys: &str| format!("lifecycle_hooks.drain.handler={{ {keys} }}");
    let crash = "actions.crash={ name = 'crash', at = '11m', do = 'crash-instance', instance_id = 'i-1' }";
    assert_eq!(troubles(&[]), [TimeoutReason::NoHandler]);
    assert_eq!(troubles(&[&handler("completes_after = '4m'")]), []);
    assert_eq!(troubles(&[&handler("completes_after = '6m'")]), [TimeoutReason::Unfinished]);
    assert_eq!(troubles(&[&handler("completes_after = '4m'"), crash]), [TimeoutReason::Died]);
    assert_eq!(troubles(&[&handler("gives_up_after = '1m'")]), [TimeoutReason::GaveUp]);
    assert_eq!(troubles(&[&handler("miss_probability = 1.0")]), [TimeoutReason::Missed]);
    assert_eq!(troubles(&[&handler(""), "timing.notification=6m"]), [TimeoutReason::NotStarted]);
    let one_at_a_time = handler("concurrency = 1, heartbeat_every = '1m', completes_after = '1h'");
    assert_eq!(troubles(&[&one_at_a_time, "actions.in.desired_capacity=0"]), [TimeoutReason::Queued]);
}

#[test]
fn the_starting_fleet_comes_before_what_is_amiss_in_it() {
    let story = story(&["instances=[{ id = 'a', health_status = 'Unhealthy' }, { id = 'b', state = 'Standby' }]"]);
    assert_eq!(story.timeline.entries()[0].happening, Happening::Began { in_service: 1, pooled: None, others: 1 });
}

#[test]
fn a_call_is_told_with_its_effect_or_else_alone() {
    let entry = |change| story(&[change]).timeline.entries()[1].clone();
    assert_eq!(entry("actions.in.desired_capacity=1").call, Some("set-desired-capacity"));
    assert_eq!(entry("actions.in.desired_capacity=2").happening, Happening::Called("set-desired-capacity"));
}

#[test]
fn calls_at_one_instant_keep_their_order() {
    let call = |on| {
        format!(
            "{{ at = '1m', do = 'set-instance-protection', instance_ids = ['i-1'], protected_from_scale_in = {on} }}"
        )
    };
    let story = story(&[&actions([true, false, true].into_iter().map(call))]);
    let told: Vec<_> = story.timeline.entries()[1..].iter().map(|entry| entry.happening.clone()).collect();
    assert_eq!(told, [true, false, true].map(Happening::Protected));
}

#[test]
fn a_long_run_is_counted_in_full_and_kept_small() {
    let swing = |n| format!("{{ at = '{n}h', do = 'set-desired-capacity', desired_capacity = {} }}", n % 2 * 10 + 2);
    let story = story(&[&actions((1..=400).map(swing))]);
    let entries = story.timeline.entries();
    let leaving = entries.iter().filter(|entry| matches!(entry.happening, Happening::Leaving(_)));
    assert_eq!((leaving.map(|entry| entry.times).sum::<u64>(), story.departures.count), (2000, 2000));
    assert!(entries.len() <= 40 && story.departures.sample().len() <= 14 && story.tracker.is_idle());
    assert!(story.departures.sample().last().unwrap().began > Time::from_secs(300 * 3600), "the sample is even");
}

#[test]
fn routine_makes_room_for_a_failure_that_comes_last() {
    let hooks =
        (1..=30).map(|n| format!("{{ name = 'h{n}', transition = 'terminating', handler.completes_after = {n} }}"));
    let hooks = format!("lifecycle_hooks=[{}]", hooks.collect::<Vec<_>>().join(","));
    let outage = "actions.out={ name = 'out', at = '9d', do = 'zone-outage', zone = 'a', lasts = '1m' }";
    let timeline = story(&[&hooks, "group.availability_zones=['a', 'b']", outage]).timeline;
    let entries = timeline.entries();
    assert!(entries.len() == 40 && timeline.omitted() > 20, "{entries:?}");
    assert!(entries.iter().any(|entry| matches!(entry.happening, Happening::Outage { .. })));
    assert!(entries.iter().any(|entry| entry.call == Some("set-desired-capacity")));
}

#[test]
fn failures_that_differ_only_in_their_details_are_all_counted_and_ten_are_told() {
    let refused = |n| format!("{{ at = '{n}m', do = 'set-desired-capacity', desired_capacity = {} }}", 9000 + n);
    let timeline = story(&[&actions((1..=100).map(refused))]).timeline;
    let counts: Vec<_> = timeline.entries()[1..].iter().map(|entry| (entry.times, entry.similar)).collect();
    assert_eq!((counts, timeline.omitted()), ([vec![(1, 0); 9], vec![(91, 90)]].concat(), 0));
}

#[test]
fn a_timeline_grows_rather_than_leave_out_an_outage() {
    let zones = Vec::from_iter((1..=60).map(|n| format!("z{n}")));
    let outage = |(n, zone)| format!("{{ at = '{n}h', do = 'zone-outage', zone = '{zone}', lasts = '1m' }}");
    let story = story(&[&format!("group.availability_zones={zones:?}"), &actions((1..).zip(&zones).map(outage))]);
    let entries = story.timeline.entries();
    assert_eq!(entries.iter().filter(|entry| matches!(entry.happening, Happening::Outage { .. })).count(), 60);
    assert!(entries.iter().any(|entry| matches!(entry.happening, Happening::Arriving(_))), "some context is kept");
}

#[test]
fn an_instance_that_leaves_again_is_one_instance() {
    let swing = |n| format!("{{ at = '{n}h', do = 'set-desired-capacity', desired_capacity = {} }}", (n + 1) % 2 * 2);
    let recycling = "group={ min_size = 0, max_size = 2, desired_capacity = 2, scaling_policy = 'recycle' }";
    let departures = story(&["provider=alibaba", recycling, &actions((1..=5).map(swing))]).departures;
    assert_eq!((departures.count, departures.instances), (6, 2));
}

#[test]
fn a_borrowed_instance_that_is_attached_again_is_one_instance() {
    let calls = "actions=[
        { at = '1h', do = 'set-desired-capacity', desired_capacity = 0 },
        { at = '2h', do = 'attach-instances', instance_ids = ['own'] },
        { at = '3h', do = 'set-desired-capacity', desired_capacity = 0 }]";
    let fleet = ["group={ min_size = 0, max_size = 2 }", "instances=[{ id = 'own', attached = true }]"];
    let departures = story(&["provider=alibaba", fleet[0], fleet[1], calls]).departures;
    assert_eq!((departures.count, departures.instances), (2, 1));
}

#[test]
fn a_month_of_scaling_is_told_by_its_range_and_its_recurring_changes() {
    let scenario = r#"
        duration = "30d"
        group = { min_size = 2, max_size = 9 }
        signals = [{ name = "calm", points = [["0s", 1]] }]
        scaling_policies = [{ name = "in", adjustment_type = "ChangeInCapacity", scaling_adjustment = -1, alarm = { metric = "calm", comparison_operator = "<", threshold = 5, evaluation_periods = 3 } }]
        scheduled_actions = [
            { name = "day", recurrence = "0 8 * * *", min_size = 6 },
            { name = "night", recurrence = "0 20 * * *", min_size = 2 },
        ]
    "#;
    let scenario = scenario.parse().unwrap();
    let mut story = Story::new(&scenario);
    let outcome = asgsim_engine::run(&scenario, &mut story).unwrap();
    let text = crate::Terminal::new(120).run(&scenario, &story, &outcome);
    let parts =
        ["calm is below 5 for 3m", "min_size 2 → 6", "min_size 6 → 2", "by scheduled action day", "by policy in"];
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part} in {text}"));
    assert!(text.lines().count() < 100, "{text}");
}

#[test]
fn a_crowded_timeline_does_not_group_what_follows_a_call_with_what_came_before_it() {
    let schedule = "scheduled_actions=[{ name = 'up', recurrence = '0 * * * *', desired_capacity = 3 },
        { name = 'down', recurrence = '30 * * * *', desired_capacity = 2 }]";
    let story = story(&[schedule, "duration=20h", "actions.in.at=17h 45m", "actions.in.desired_capacity=0"]);
    let (entries, call) = (story.timeline.entries(), Time::from_secs(17 * 3600 + 45 * 60));
    let (before, after) = entries.split_at(entries.iter().position(|entry| entry.call.is_some()).unwrap());
    assert!(story.timeline.is_condensed() && before.iter().all(|entry| entry.last < call));
    assert!(after.iter().any(|entry| entry.first == call && matches!(entry.happening, Happening::WaitBegan { .. })));
}
