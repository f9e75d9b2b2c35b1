//! `asgsim replay`, and the import of a history.

mod files;
mod findings;
mod fuzz;
mod picks;
mod scenario;
mod views;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::{Desk, assert_has};

const DIFFERENCE: &str = "in response to a difference between desired and actual capacity";
const DEAD: &str = "an EC2 health check indicating it has been terminated or stopped";
const FAILS_PROBES: &str = "an ELB system health check failure";

fn date(seconds: f64) -> Timestamp {
    "2026-11-17T09:00:00Z".parse::<Timestamp>().unwrap()
        + SignedDuration::from_millis((seconds * 1000.0).round() as i64)
}

fn cause(sentences: &[(u32, String)]) -> String {
    let each = sentences.iter().map(|(t, words)| format!("At {} {words}.", date((*t).into())));
    each.collect::<Vec<_>>().join("  ")
}

fn counts(result: &Value) -> [u64; 5] {
    ["launched", "terminated", "failed", "cancelled", "open"].map(|count| result["counts"][count].as_u64().unwrap())
}

/// The activities of the group `web`, in AWS's wording. Times are seconds after 09:00, and an id's last letter is its zone.
#[derive(Clone)]
struct Log {
    activities: Vec<Value>,
    capacity: usize,
    /// How long the next launches take.
    launch: u32,
    /// How long the next terminations take.
    termination: u32,
}

impl Log {
    fn of(capacity: usize) -> Self {
        Self { activities: Vec::new(), capacity, launch: 5, termination: 41 }
    }

    fn taking(self, launch: u32, termination: u32) -> Self {
        Self { launch, termination, ..self }
    }

    fn add(mut self, start: f64, length: u32, description: String, cause: String) -> Self {
        let zone = description.chars().next_back().filter(|_| description.contains(": i-"));
        self.activities.push(json!({
            "ActivityId": format!("activity-{}", self.activities.len()),
            "AutoScalingGroupName": "web",
            "Description": description,
            "Cause": cause,
            "StartTime": date(start).to_string(),
            "EndTime": date(start.floor() + f64::from(length)).to_string(),
            "StatusCode": "Successful",
            "Details": zone.map_or(json!({}), |zone| json!({ "Availability Zone": zone })).to_string(),
        }));
        self
    }

    /// Changes a member of the last activity.
    fn but(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.activities.last_mut().unwrap()[key] = value.into();
        self
    }

    fn launched(mut self, start: f64, id: &str, cause: String) -> Self {
        let length = self.launch;
        self.capacity += 1;
        self.add(start, length, format!("Launching a new EC2 instance: {id}"), cause)
    }

    fn terminated(mut self, start: f64, id: &str, cause: String) -> Self {
        let length = self.termination;
        self.capacity -= 1;
        self.add(start, length, format!("Terminating EC2 instance: {id}"), cause)
    }

    fn trigger(&self, t: u32, to: usize) -> (u32, String) {
        let from = self.capacity;
        (
            t,
            format!(
                "a user request explicitly set group desired capacity changing the desired capacity from {from} to {to}"
            ),
        )
    }

    /// The group decides 7 s after `t`, and its launches begin 2 s later, a tenth of a second apart.
    fn scale_out(self, t: u32, ids: &[&str]) -> Self {
        let (from, to) = (self.capacity, self.capacity + ids.len());
        let started = format!("an instance was started {DIFFERENCE}, increasing the capacity from {from} to {to}");
        let cause = cause(&[self.trigger(t, to), (t + 7, started)]);
        (0..)
            .zip(ids)
            .fold(self, |log, (n, id)| log.launched(f64::from(t + 9) + f64::from(n) / 10.0, id, cause.clone()))
    }

    fn scale_in(self, t: u32, ids: &[&str]) -> Self {
        let trigger = self.trigger(t, self.capacity - ids.len());
        self.shrink(trigger, ids)
    }

    fn shrink(self, opening: (u32, String), ids: &[&str]) -> Self {
        let (t, from, to) = (opening.0 + 7, self.capacity, self.capacity - ids.len());
        let shrinking =
            format!("an instance was taken out of service {DIFFERENCE}, shrinking the capacity from {from} to {to}");
        let selected = ids.iter().map(|id| (t, format!("instance {id} was selected for termination")));
        let cause = cause(&Vec::from_iter([opening, (t, shrinking)].into_iter().chain(selected)));
        ids.iter().fold(self, |log, id| log.terminated(t.into(), id, cause.clone()))
    }

    fn take_out(self, t: u32, id: &str, reason: &str) -> Self {
        self.terminated(
            t.into(),
            id,
            cause(&[(t, format!("an instance was taken out of service in response to {reason}"))]),
        )
    }

    fn launch_for(self, t: u32, id: &str, purpose: &str) -> Self {
        self.launched(f64::from(t + 2), id, cause(&[(t, format!("an instance was launched in response to {purpose}"))]))
    }

    fn replace(self, t: u32, old: &str, reason: &str, new: &str) -> Self {
        self.take_out(t, old, reason).launch_for(t, new, "an unhealthy instance needing to be replaced")
    }

    fn rebalance(self, t: u32, new: &str, old: &str) -> Self {
        let uneven = "availability zones a b had 2 0 instances respectively. An instance was launched to aid in balancing \
                      the group's zones";
        let surplus = "instances were launched to balance instances in zones  b with other zones resulting in more than \
                       desired number of instances in the group";
        self.launched(f64::from(t + 2), new, cause(&[(t, uneven.into())])).shrink((t + 29, surplus.into()), &[old])
    }

    /// As the CLI prints it, with these other outputs after it.
    fn with(&self, others: &[Value]) -> String {
        let page = json!({ "Activities": Vec::from_iter(self.activities.iter().rev()) });
        [page].iter().chain(others).map(|output| format!("{output:#}\n")).collect()
    }

    fn text(&self) -> String {
        self.with(&[])
    }
}

fn group(changes: Value) -> Value {
    let mut group =
        json!({ "AutoScalingGroupName": "web", "MinSize": 0, "MaxSize": 9, "AvailabilityZones": ["a", "b"] });
    group.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    json!({ "AutoScalingGroups": [group] })
}

fn hook(transition: &str, timeout: u32) -> Value {
    json!({ "LifecycleHooks": [{
        "AutoScalingGroupName": "web", "LifecycleHookName": transition.to_lowercase(), "HeartbeatTimeout": timeout,
        "LifecycleTransition": format!("autoscaling:EC2_INSTANCE_{transition}"),
    }] })
}

/// A group behind a target group with this deregistration delay.
fn balanced(delay: u32) -> [Value; 2] {
    let attribute = json!({ "Key": "deregistration_delay.timeout_seconds", "Value": delay.to_string() });
    [group(json!({ "TargetGroupARNs": ["arn:aws:x:targetgroup/web/1"] })), json!({ "Attributes": [attribute] })]
}

#[track_caller]
fn replayed(text: &str, arguments: &str) -> Value {
    Desk::new().pipe(text, format!("replay - --format json {arguments}").trim_end()).exits(0).json()
}

/// One member of each entry of a list.
fn each(list: &Value, member: &str) -> Value {
    list.as_array().unwrap().iter().map(|entry| entry[member].clone()).collect()
}

/// Two launches, a dead machine, and a scale-in that takes its replacement.
fn morning() -> Log {
    Log::of(0)
        .scale_out(10, &["i-1a", "i-2b"])
        .replace(1200, "i-1a", DEAD, "i-3a")
        .taking(5, 20)
        .scale_in(4000, &["i-3a"])
}

#[test]
fn a_history_is_counted_and_measured() {
    let result = replayed(&morning().text(), "");
    assert_eq!(counts(&result), [3, 2, 0, 0, 0]);
    assert_eq!(each(&result["desired"], "time"), json!(["2026-11-17T09:00:10Z", "2026-11-17T10:06:40Z"]));
    assert_eq!([each(&result["desired"], "from"), each(&result["desired"], "to")], [json!([0, 2]), json!([2, 1])]);
    let measured = |name: &str| ["n", "min", "median", "max"].map(|it| result["measured"][name][it].as_f64().unwrap());
    assert_eq!(measured("termination"), [2.0, 20.0, 30.5, 41.0]);
    assert_eq!(measured("launch"), [3.0, 4.9, 5.0, 5.0]);
    assert_eq!(measured("reaction"), [2.0, 7.0, 7.0, 7.0]);
    assert_eq!(measured("launch_delay"), [3.0, 2.0, 2.0, 2.1]);
    assert_eq!((&result["measured"]["rejoin"]["median"], &result["findings"]), (&Value::Null, &json!([])));
}

#[test]
fn the_waits_of_a_refresh_and_a_rebalance_run_from_the_end_of_their_launch() {
    let refreshed = Log::of(2).launch_for(0, "i-3a", "an instance refresh").take_out(82, "i-1a", "an instance refresh");
    let measured = &replayed(&refreshed.rebalance(1000, "i-4b", "i-2a").text(), "")["measured"];
    assert_eq!([&measured["refresh_delay"]["median"], &measured["rebalance_delay"]["median"]], [75, 29]);
}

#[test]
fn a_slow_step_is_said_not_to_fit_only_if_the_settings_that_could_explain_it_are_known() {
    let fits = |others: &[Value]| {
        let log = Log::of(2).taking(5, 342).scale_in(0, &["i-1a"]);
        replayed(&log.with(others), "")["measured"]["termination"]["fits"].clone()
    };
    let behind = |delay| [&balanced(delay)[..], &[json!({ "LifecycleHooks": [] })]].concat();
    assert_eq!([fits(&[]), fits(&behind(300)), fits(&behind(20))], [Value::Null, true.into(), false.into()]);
}

#[test]
fn a_window_narrows_the_history_and_keeps_the_ages_from_before_it() {
    let late = replayed(&morning().text(), "--since 2026-11-17T11:00+01:00");
    assert_eq!((&late["counts"]["launched"], each(&late["desired"], "to")), (&0.into(), json!([1])));
    assert_eq!((&late["picks"][0]["age"], &late["picks"][0]["steps"][0]["kept_count"]), (&2805.into(), &2.into()));
    assert_eq!(replayed(&morning().text(), "--until 2026-11-17T09:20:00Z")["counts"]["terminated"], 1);
    let desk = Desk::new();
    desk.pipe(&morning().text(), "replay - --since 2026-11-18").refuses(&["began from 2026-11-17T09:00:19Z"]);
    desk.asgsim("run web.toml --since 2026-11-18").refuses(&["not a history"]);
}
