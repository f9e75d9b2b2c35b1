//! `serve FILE -- COMMAND`. The command is a shell script that only marks time, and the test makes the handler's calls.

use std::collections::BTreeMap;
use std::net::TcpStream;
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;

use super::{Served, exchange, wait_until};
use crate::{Desk, assert_has};

/// The script writes its environment, and then does what the test later writes in the file `next`.
const SCRIPT: &str = "trap 'echo stopped politely; exit 9' TERM; env > env.part; mv env.part env
    until [ -s next ]; do kill -0 $PPID || exit; sleep 0.02; done; . ./next";

/// A month, with a scale-in on each of two days.
const MONTH: &str = r#"duration = "30d"
group = { name = "web", min_size = 0, max_size = 3, desired_capacity = 3, termination_policies = ["NewestInstance"] }
lifecycle_hooks = [{ name = "drain", transition = "terminating" }]
timing = { notification = "0s" }
actions = [
    { at = "1d", do = "set-desired-capacity", desired_capacity = 2 },
    { at = "9d", do = "set-desired-capacity", desired_capacity = 1 },
]
expect = { terminated = { max = 2 } }
"#;

fn hosted(options: &str) -> Served {
    let desk = Desk::new();
    desk.write("group.toml", MONTH);
    let mut command = desk.command(format!("serve group.toml --port 0 --startup-timeout 1h {options}").trim());
    command.args(["--", "sh", "-c", SCRIPT]);
    command.envs([("AWS_PROFILE", "live"), ("AWS_ENDPOINT_URL_SQS", "live"), ("no_proxy", "*"), ("OWN", "kept")]);
    let served = Served::started(desk, command);
    wait_until(|| served.desk.path("env").exists());
    served
}

impl Served {
    fn clock(&self) -> f64 {
        serde_json::from_str::<Value>(&self.ok("GET /clock", "")).unwrap()["t"].as_f64().unwrap()
    }

    fn until_notified(&self) {
        wait_until(|| self.receive("events", 1).contains("Lifecycle Action"));
    }

    fn complete(&self, id: &str) {
        self.call(&format!(
            "CompleteLifecycleAction&LifecycleHookName=drain&InstanceId={id}&LifecycleActionResult=CONTINUE"
        ));
    }
}

#[test]
fn the_handler_is_pointed_at_the_server_and_away_from_aws() {
    let mut served = hosted("");
    let text = served.desk.read("env");
    let env: BTreeMap<_, _> = text.lines().filter_map(|line| line.split_once('=')).collect();
    assert_eq!(env["QUEUE_URL"], format!("{}/123456789012/events", env["AWS_ENDPOINT_URL"]));
    assert_eq!(env["AWS_ENDPOINT_URL"], format!("http://{}", served.address));
    assert_eq!([env["AWS_REGION"], env["AWS_SECRET_ACCESS_KEY"], env["OWN"]], ["us-east-1", "dummy", "kept"]);
    assert!(!env.values().any(|value| ["live", "*"].contains(value)), "{text}");
    let address = |name: &str| format!("127.0.0.1:{}", env[name].strip_prefix("http://127.0.0.1:").unwrap());
    assert!(TcpStream::connect(address("HTTPS_PROXY")).is_err() && env["http_proxy"] == env["HTTPS_PROXY"]);
    let metadata = address("AWS_EC2_METADATA_SERVICE_ENDPOINT");
    assert_eq!(exchange(&metadata, "GET /latest/meta-data/instance-id", "Host: localhost", "").1, "i-3");
    assert_eq!(served.clock(), 0.0);
    assert_has(&served.signal("TERM").exits(1).out, "! Not judged");
}

#[test]
fn the_clock_skips_to_each_wait_and_the_handler_is_stopped_at_the_end() {
    let mut served = hosted("");
    for (day, id) in [(1.0, "i-3"), (9.0, "i-2")] {
        served.until_notified();
        sleep(Duration::from_millis(400));
        assert!((0.0..600.0).contains(&(served.clock() - day * 86_400.0)));
        served.complete(id);
    }
    let ran = served.wait().exits(0);
    assert_has(&ran.out, "✓ Passed");
    assert_has(&ran.err, "stopped politely");
}

#[test]
fn a_handler_that_dies_fails_the_run_though_every_expectation_is_met() {
    for (last_words, how) in [
        ("exit 3", "exited with status 3"),
        ("kill -KILL $$", "was killed"),
        ("exit 0", "exited before it had done anything"),
    ] {
        let mut served = hosted("");
        served.desk.write("next", last_words);
        assert_has(&served.wait().exits(1).out, &format!("✗ Failed  at 0:00:00, the handler {how}"));
    }
}

#[test]
fn a_handler_may_exit_once_it_has_completed_a_wait_unless_another_needs_it() {
    for (options, status, verdict) in [("--set duration=2d", 0, "✓ Passed"), ("", 1, "a wait then timed out")] {
        let mut served = hosted(options);
        served.until_notified();
        served.complete("i-3");
        served.desk.write("next", "exit 0");
        assert_has(&served.wait().exits(status).out, verdict);
    }
}

#[test]
fn a_handler_is_not_blamed_for_dying_of_a_call_that_only_the_end_of_the_run_refused() {
    let mut served = hosted("--set duration=86410s");
    served.until_notified();
    served.advance("1m");
    served.refuses("SetDesiredCapacity&DesiredCapacity=3", "ValidationError", "The run has ended");
    served.complete("i-3");
    served.desk.write("next", "exit 1");
    assert_has(&served.wait().exits(0).out, "✓ Passed");
}

#[test]
fn a_handler_that_does_nothing_never_passes() {
    let launch =
        "--set lifecycle_hooks.drain.transition=launching --set duration=86500s --set group.desired_capacity=1";
    for (options, verdict) in [
        ("", "not met: hook_timeouts"),
        ("--set duration=1h", "! Not judged  the handler did nothing"),
        ("--set lifecycle_hooks.drain.handler.completes_after=1m", "! Not judged  the handler did nothing"),
        (launch, "! Not judged  `duration` ended while hook drain held an instance"),
    ] {
        let mut served = hosted(&format!("--speed 100000 {options}"));
        served.receive("events", 0);
        assert_has(&served.wait().exits(1).out, verdict);
    }
}

#[test]
fn the_clock_and_the_notices_wait_for_a_handler_that_looks_around_before_it_subscribes() {
    let topic = "arn:aws:sns:r:1:drain";
    let mut served =
        hosted(&format!("--set lifecycle_hooks.drain.notification_target_arn={topic} --set timing.reaction=0s"));
    served.call("SetDesiredCapacity&DesiredCapacity=2");
    sleep(Duration::from_millis(600));
    assert_eq!(served.clock(), 0.0);
    let subscribe = format!("Action=Subscribe&TopicArn={topic}&Protocol=sqs&Endpoint=arn:aws:sqs:r:1:events");
    served.ok("POST /?Version=2010-03-31", &subscribe);
    wait_until(|| served.receive("events", 1).contains("Lifecycle action 'TERMINATING'"));
    served.signal("TERM").exits(1);
}

#[test]
fn without_skipping_the_clock_keeps_to_its_speed() {
    let mut served = hosted("--no-skip");
    served.states();
    wait_until(|| served.clock() > 0.5);
    assert!(served.clock() < 3600.0);
    served.signal("TERM").exits(1);
}
