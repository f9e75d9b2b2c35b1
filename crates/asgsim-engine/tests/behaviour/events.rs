//! The JSON that scripts read.

use serde_json::{Value, json};

use crate::harness::*;

/// Readers ignore members that they do not know, so an event may hold more than these.
#[track_caller]
fn assert_holds(run: &Run, wanted: &Value) {
    let holds = |event: &Value| wanted.as_object().unwrap().iter().all(|(key, value)| event.get(key) == Some(value));
    assert!(run.events.iter().any(holds), "no event holds {wanted}");
}

#[test]
fn each_kind_of_event_has_its_documented_members() {
    let protection = "instance_ids = ['i-2'], protected_from_scale_in = true";
    let case =
        draining("").act(60, "set-instance-protection", protection).desire(70, 101).mark(900, "i-2", "Unhealthy");
    let run = case.run();
    for wanted in [
        json!({ "t": 0, "event": "group", "min_size": 0, "max_size": 100, "availability_zones": ["a"] }),
        json!({ "t": 0, "event": "desired", "to": 2, "cause": "start" }),
        json!({ "t": 0, "event": "state", "to": "InService", "zone": "a", "protected": false, "market": "on-demand" }),
        json!({ "t": 0, "event": "machine", "instance": "i-1", "to": "running" }),
        json!({ "t": 60, "event": "protection", "instance": "i-2", "to": true }),
        json!({ "t": 70, "event": "refused", "action": "set-desired-capacity" }),
        json!({ "t": 600, "event": "picked", "instance": "i-1", "ties": 1 }),
        json!({ "t": 600, "event": "state", "from": "InService", "to": "Terminating", "cause": "scale-in" }),
        json!({ "t": 600, "event": "hook", "instance": "i-1", "hook": "drain", "phase": "started", "deadline": 4200 }),
        json!({ "t": 900, "event": "health", "instance": "i-2", "to": "Unhealthy" }),
        json!({ "t": 4200, "event": "hook", "phase": "ended", "result": "ABANDON", "by": "heartbeat-timeout" }),
    ] {
        assert_holds(&run, &wanted);
    }
    assert!(run.events.iter().map(time).is_sorted());
}

#[test]
fn each_state_event_but_the_first_comes_from_the_last() {
    let run = draining("").run();
    let states = run.events("state", &[("instance", "i-1")]);
    assert_eq!(states[0].get("from"), None);
    assert!(states.windows(2).all(|pair| pair[1]["from"] == pair[0]["to"]));
}

#[test]
fn the_outcome_gives_counts_as_whole_numbers_and_times_as_seconds() {
    let outcome = serde_json::to_value(draining("").set("expect.hook_timeouts.max=0").run().outcome).unwrap();
    assert_eq!((&outcome["metrics"]["terminated"], &outcome["metrics"]["drain_time_max"]), (&json!(1), &json!(3600.0)));
    assert_eq!(outcome["metrics"].get("work_lost"), Some(&Value::Null));
    assert_eq!((&outcome["expectations"][0]["passed"], &outcome["findings"]), (&json!(false), &json!([])));
}

#[test]
fn many_refusals_are_all_counted_but_not_all_listed() {
    let run = (1..=25).fold(group(1), |case, secs| case.desire(secs, 101)).run();
    assert_eq!((run.metric("refused"), run.outcome.findings.len()), (25., 11));
    assert_eq!(run.outcome.findings[10].message, "15 more actions were refused.");
}

#[test]
fn an_instance_listed_as_terminating_has_a_cause() {
    let listed =
        |keys| group(0).set(&format!("instances=[{{ id = 'i-1', zone = 'a', state = 'Terminating'{keys} }}]")).run();
    assert_eq!(listed("").left(), [(0.0, "i-1", "scale-in")]);
    assert_eq!(listed(", health_status = 'Unhealthy'").left(), [(0.0, "i-1", "unhealthy")]);
}

#[test]
fn a_stated_warmup_is_told_of_just_before_service_and_as_it_ends() {
    let launched = group(1).desire(65, 2);
    let phases = |case: &Case| ["started", "ended"].map(|phase| case.run().times("warmup", &[("phase", phase)]));
    let case = launched.set("group.default_instance_warmup=100");
    assert_eq!(phases(&case), [[65.], [165.]]);
    let events = case.run().events;
    let next = events.iter().skip_while(|event| event["event"] != "warmup").nth(1).unwrap();
    assert_eq!((text(next, "instance"), text(next, "to")), ("i-2", "InService"));

    assert_eq!(phases(&case.terminate(100, "i-2", true)), [vec![65.], vec![]]);
    for unstated in [&launched, &launched.set("group.default_instance_warmup=0")] {
        assert_eq!(phases(unstated), [[0.; 0]; 2]);
    }
}
