//! What the report of a busy run must not leave out or miscount, in text and on the page alike.

use std::collections::BTreeSet;

use super::reports::{data_of, text_of};
use super::sweep::unwrapped;
use super::*;

/// The terminal's report and the page's text, and the page itself.
fn busy(desk: &Desk, options: &str) -> ([String; 2], String) {
    desk.write("busy.toml", include_str!("../browser/scenarios/busy.toml"));
    let text = desk.asgsim(&format!("run busy.toml --report out.html {options}")).exits(1).out;
    let page = desk.read("out.html");
    ([unwrapped(&text), text_of(&page)], page)
}

/// The time and text of each remark below the refresh's strip.
fn remarks(page: &str) -> Vec<(u64, String)> {
    let data = data_of(page);
    let strip = data["strips"].as_array().unwrap().iter().find(|strip| strip["title"] == "Instance refresh").unwrap();
    let told = |remark: &Value| {
        let runs = data["sentences"][remark[1].as_u64().unwrap() as usize].as_array().unwrap();
        (remark[0].as_f64().unwrap().round() as u64, runs.iter().map(|run| run[1].as_str().unwrap()).collect())
    };
    strip["remarks"].as_array().unwrap().iter().map(told).collect()
}

#[test]
fn a_refresh_that_fails_late_in_a_busy_day_is_told_with_the_instance_that_held_it_up() {
    let keep =
        "{name='keep',at='17h',do='set-instance-protection',instance_ids=['oldest'],protected_from_scale_in=true}";
    let calm = "--set signals.error-rate.points=[[0,0.1]] --set actions.deploy.preferences.auto_rollback=false";
    let (reports, page) = busy(&Desk::new(), &format!("--seed 10 {calm} --set actions.keep={keep}"));
    let failure = "the instance refresh fails at 92%: for an hour it could replace no instance, as i-4 is protected \
                   from scale-in";
    for report in reports {
        assert_has(&report, "not met: rollouts_failed; an instance refresh failed;");
        assert_has(&report, &format!("22:44:53 {failure}"));
        assert_has(&report, "events of less important kinds");
    }
    assert_eq!(remarks(&page), [(22 * 3600 + 44 * 60 + 53, failure.into())]);
}

#[test]
fn a_busy_week_tells_its_rollback_with_the_alarm_and_counts_each_crashed_instance_once() {
    let desk = Desk::new();
    let (reports, page) = busy(&desk, "--set duration=7d --events out.jsonl");
    let events = desk.read("out.jsonl");
    let events = events.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let crashes = events.filter(|event| event["event"] == "work-lost" && event["cause"] == "crash");
    let instances: Vec<_> = crashes.map(|event| event["instance"].to_string()).collect();
    assert_eq!((instances.len(), BTreeSet::from_iter(&instances).len()), (35, 18));
    let rollback = "the instance refresh starts to roll back from 7%: alarm errors is in ALARM (error-rate is above 1 \
                    for 3m)";
    for report in reports {
        assert_has(&report, "i-17, i-60 and 16 more lose 758 requests of workload api, cut off by the crash (35 times");
        for part in ["an instance refresh was rolled back;", rollback, "18:28:58 the instance refresh is rolled back"] {
            assert_has(&report, part);
        }
    }
    assert_eq!(remarks(&page), [(18 * 3600 + 785, rollback.into())]);
}

#[test]
fn a_page_opens_on_the_time_in_which_something_happens() {
    let opening = |options: &str| {
        let data = data_of(&Desk::new().asgsim(&format!("run web.toml --report - {options}")).out);
        [0, 1].map(|end| data["opening"][end].as_f64().unwrap().round() as u32)
    };
    // The drains last from 600 s to 930 s.
    assert_eq!(opening("--set duration=30d"), [559, 971]);
    let later = |at| format!("--set actions.out={{name='out',at='{at}',do='set-desired-capacity',desired_capacity=3}}");
    assert_eq!(opening(&format!("--set duration=30d {}", later("20d"))), [559, 971], "the launch is a sliver far away");
    assert_eq!(opening(&later("55m")), [0, 3600]);
    assert_eq!(opening("--set actions=[]"), [0, 3600]);
}
