//! A history in the terminal, on a page and as events.

use super::*;
use crate::reports::data_of;

#[test]
fn a_history_is_told_on_its_own_clock() {
    let log = morning().scale_out(4100, &["i-4b"]).scale_in(90_000, &["i-4b"]);
    insta::assert_snapshot!(Desk::new().pipe(&log.text(), "replay -").exits(0).out);
}

#[test]
fn an_instance_s_story_has_the_notices_of_its_hooks() {
    let notice = json!({
        "Service": "AWS Auto Scaling", "Time": date(4008.5).to_string(), "AutoScalingGroupName": "web",
        "LifecycleHookName": "drain", "EC2InstanceId": "i-3a", "LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING",
    });
    let (desk, text) = (Desk::new(), morning().with(&[notice]));
    let told = desk.pipe(&text, "replay - --instance i-3a").exits(0).out;
    assert_has(
        &told,
        "10:06:47  Terminating EC2 instance: i-3a\n  10:06:48  hook drain begins its wait\n  10:07:07  Successful",
    );
    assert_eq!(
        each(&replayed(&text, "--instance i-3a")["instance"]["activities"], "status"),
        json!(["Successful", "Successful"])
    );
    assert_has(&desk.pipe(&text, "import -").exits(0).out, "[[lifecycle_hooks]]\nname = \"drain\"");
}

#[test]
fn a_termination_with_no_end_time_is_not_said_to_have_ended() {
    let told = Desk::new().pipe(&morning().but("EndTime", Value::Null).text(), "replay -").exits(0).out;
    assert!(told.contains("i-3a starts to leave") && !told.contains("i-3a is Terminated"), "{told}");
    assert_has(&told, "Where EndTime is missing");
}

#[test]
fn the_page_the_picture_and_the_events_claim_no_stage_of_a_termination() {
    let desk = Desk::new();
    let arguments = "replay - --instance i-3a --report out.html --timeline out.svg --events out.jsonl";
    desk.pipe(&morning().text(), arguments).exits(0);
    let data = data_of(&desk.read("out.html"));
    let lane = &data["lanes"][data["first"].as_u64().unwrap() as usize];
    let phases = lane["stretches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &data["phases"][it[2].as_u64().unwrap() as usize]["name"]);
    assert_eq!(
        (&lane["id"], phases.cloned().collect()),
        (&json!("i-3a"), json!(["launching", "in service", "terminating"]))
    );
    assert_has(&desk.read("out.svg"), "from 2026-11-17T09:00:00Z");
    let events = desk.read("out.jsonl");
    let events = events.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let told: Vec<_> = events.filter(|it| it["instance"] == "i-1a").map(|it| json!([it["t"], it["to"]])).collect();
    let expected =
        json!([[19, "Pending"], [24, "InService"], [1200, "Unhealthy"], [1200, "Terminating"], [1241, "Terminated"]]);
    assert_eq!(json!(told), expected);
}
