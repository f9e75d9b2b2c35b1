//! `asgsim serve`, over real sockets on loopback.

mod api;
mod causes;
mod events;
mod guards;
mod hosting;
mod jobs;
mod metadata;
mod warm_pool;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::reports::data_of;
use crate::{Desk, Ran, assert_has};

const GROUP: &str = r#"timing = { preset = "instant", shutdown = "30s" }

[group]
name = "web"
min_size = 1
max_size = 200
desired_capacity = 3
availability_zones = ["a"]
launch_template = "web:1"
termination_policies = ["OldestInstance"]

[[lifecycle_hooks]]
name = "drain"
transition = "terminating"
heartbeat_timeout = "10m"
notification_metadata = "<a> & b"
"#;

/// A server of the group above, which is killed if a test fails.
struct Served {
    desk: Desk,
    child: Child,
    out: BufReader<ChildStdout>,
    address: String,
}

impl Served {
    fn still() -> Self {
        Self::new("--speed 0")
    }

    fn new(arguments: &str) -> Self {
        Self::of(GROUP, arguments)
    }

    fn of(scenario: &str, arguments: &str) -> Self {
        let desk = Desk::new();
        desk.write("group.toml", scenario);
        let command = desk.command(&format!("serve group.toml --port 0 --dates virtual {arguments}"));
        Self::started(desk, command)
    }

    fn started(desk: Desk, mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut out = BufReader::new(child.stdout.take().unwrap());
        let first = line(&mut out);
        let port = first.strip_prefix("listening on http://127.0.0.1:").unwrap_or_else(|| panic!("{first:?}"));
        Self { address: format!("127.0.0.1:{port}"), desk, child, out }
    }

    fn connect(&self, bytes: &[u8]) -> TcpStream {
        connect(&self.address, bytes)
    }

    fn with_headers(&self, request: &str, headers: &str, body: &str) -> (u16, String) {
        exchange(&self.address, request, headers, body)
    }

    fn http(&self, request: &str, body: &str) -> (u16, String) {
        self.with_headers(request, &format!("Host: {}", self.address), body)
    }

    #[track_caller]
    fn ok(&self, request: &str, body: &str) -> String {
        let (status, answer) = self.http(request, body);
        assert_eq!(status, 200, "{answer}");
        answer
    }

    /// A call about the group: its action, and then its other parameters.
    #[track_caller]
    fn call(&self, call: &str) -> String {
        self.ok("POST /", &format!("Version=2011-01-01&AutoScalingGroupName=web&Action={call}"))
    }

    #[track_caller]
    fn describe(&self, what: &str) -> String {
        self.ok("POST /", &format!("Action=Describe{what}"))
    }

    #[track_caller]
    fn refuses(&self, call: &str, code: &str, part: &str) {
        let (status, answer) = self.http("POST /", &format!("AutoScalingGroupName=web&Action={call}"));
        assert_eq!((status, all(&answer, "Code")), (400, vec![code]), "{answer}");
        assert_has(all(&answer, "Message")[0], part);
    }

    fn states(&self) -> String {
        all(&self.describe("AutoScalingGroups"), "LifecycleState").join(" ")
    }

    fn advance(&self, by: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("POST /clock/advance?by={by}"), "")).unwrap()
    }

    fn history(&self) -> Vec<Value> {
        self.ok("GET /events?follow=false", "").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn instance(&self, id: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("GET /instances/{id}"), "")).unwrap()
    }

    /// Takes every message that a queue has.
    fn receive(&self, queue: &str, wait_secs: u32) -> String {
        let body = serde_json::json!({ "QueueUrl": queue, "MaxNumberOfMessages": 10, "WaitTimeSeconds": wait_secs });
        self.with_headers("POST /", "Host: localhost\r\nX-Amz-Target: AmazonSQS.ReceiveMessage", &body.to_string()).1
    }

    /// The stream of events, once its headers have come.
    fn follow(&self) -> BufReader<TcpStream> {
        let mut stream = BufReader::new(self.connect(b"GET /events HTTP/1.0\r\nHost: localhost\r\n\r\n"));
        while !line(&mut stream).is_empty() {}
        stream
    }

    fn signal(&mut self, name: &str) -> Ran {
        Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]).status().unwrap();
        self.wait()
    }

    fn wait(&mut self) -> Ran {
        let out = std::io::read_to_string(&mut self.out).unwrap();
        let err = std::io::read_to_string(self.child.stderr.take().unwrap()).unwrap();
        Ran { status: self.child.wait().unwrap().code(), out, err }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn connect(address: &str, bytes: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    // The server may answer, and hang up, before it has read everything.
    _ = stream.write_all(bytes);
    stream
}

/// The status and body. HTTP/1.0 spares the test chunks.
fn exchange(address: &str, request: &str, headers: &str, body: &str) -> (u16, String) {
    let text = format!("{request} HTTP/1.0\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    let mut answer = Vec::new();
    _ = connect(address, text.as_bytes()).read_to_end(&mut answer);
    let answer = String::from_utf8(answer).unwrap();
    (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
}

#[track_caller]
fn wait_until(is_so: impl Fn() -> bool) {
    for _ in 0..6000 {
        if is_so() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it was still not so after a minute");
}

fn line(reader: &mut impl BufRead) -> String {
    let mut line = String::new();
    reader.read_line(&mut line).unwrap();
    line.trim_end().into()
}

/// The contents of every element of this name.
fn all<'a>(xml: &'a str, name: &str) -> Vec<&'a str> {
    let (open, close) = (format!("<{name}>"), format!("</{name}>"));
    xml.split(&open).skip(1).map(|rest| rest.split_once(&close).unwrap().0).collect()
}

#[test]
fn either_signal_prints_the_summary_and_writes_the_report_with_clients_still_connected() {
    for signal in ["INT", "TERM"] {
        let mut served = Served::new("--speed 0 --report out.html --events out.jsonl");
        served.call("SetDesiredCapacity&DesiredCapacity=2");
        served.advance("5m");
        served.call("CompleteLifecycleAction&LifecycleHookName=drain&InstanceId=i-1&LifecycleActionResult=CONTINUE");
        let mut stream = served.follow();
        assert_has(&served.signal(signal).exits(0).out, "5m 30s");
        assert_eq!(line(&mut stream), "");
        assert_has(&served.desk.read("out.html"), "i-1");
        assert_has(served.desk.read("out.jsonl").lines().last().unwrap(), "finished");
    }
}

#[test]
fn the_report_has_the_whole_lane_of_an_instance_that_was_launched_or_named_in_a_call() {
    let mut served = Served::new("--speed 0 --report out.html");
    served.advance("1m");
    served.call("SetDesiredCapacity&DesiredCapacity=4");
    served.call("SetInstanceProtection&InstanceIds.member.1=i-1&ProtectedFromScaleIn=true");
    served.advance("4m");
    served.signal("TERM").exits(0);
    let lanes = &data_of(&served.desk.read("out.html"))["lanes"];
    assert_eq!(lanes[0]["stretches"], serde_json::json!([[0.0, 300.0, 0]]));
    assert_eq!(lanes[3]["stretches"], serde_json::json!([[60.0, 300.0, 0]]));
}

#[test]
fn the_report_charts_the_load_in_a_bounded_number_of_samples_that_stay_out_of_the_events() {
    let workers = include_str!("../../../docs/examples/workers.toml");
    let mut served = Served::of(workers, "--speed 0 --report out.html --events out.jsonl");
    served.advance("4h");
    served.signal("TERM").exits(0);
    let data = data_of(&served.desk.read("out.html"));
    let cpu = &data["charts"].as_array().unwrap().iter().find(|chart| chart["title"] == "CPU").unwrap()["series"][0];
    // Both workers are busy for three hours.
    let means: Vec<_> = (0..4 * 3600).step_by(8).map(|t| if t < 3 * 3600 { 100.0 } else { 0.0 }).collect();
    assert_eq!((&cpu["period"], &cpu["means"]), (&8.0.into(), &means.into()));
    assert!(!served.desk.read("out.jsonl").contains("sample"));
}

#[test]
fn a_stop_before_the_duration_is_judged_alike_in_the_summary_and_the_report() {
    let mut served = Served::new("--speed 0 --set duration=1h --set expect.hook_timeouts.max=0 --report out.html");
    served.call("SetDesiredCapacity&DesiredCapacity=2");
    for told in [served.signal("TERM").exits(1).out, served.desk.read("out.html")] {
        assert_has(&told, "✗ Failed");
        assert_has(&told, "its handler sent no heartbeat");
    }
}

#[test]
fn a_run_that_is_stopped_at_once_still_has_a_report() {
    let mut served = Served::new("--speed 0 --report out.html");
    served.signal("TERM").exits(0);
    assert!(!served.desk.read("out.html").contains("NaN"));
}

#[test]
fn after_its_duration_it_sees_leaving_instances_out_and_then_exits_by_its_expectations() {
    let mut served = Served::new("--speed 0 --set duration=5m --set expect.hook_timeouts.max=0");
    served.call("SetDesiredCapacity&DesiredCapacity=1");
    served.advance("6m");
    served.refuses("SetDesiredCapacity&DesiredCapacity=2", "ValidationError", "The run has ended");
    served.call("CompleteLifecycleAction&LifecycleHookName=drain&InstanceId=i-1&LifecycleActionResult=CONTINUE");
    served.advance("1h");
    assert_has(&served.wait().exits(1).out, "hook_timeouts");
}

#[test]
fn at_speed_a_timeout_comes_by_itself() {
    let served = Served::new("--speed 100000");
    let mut stream = served.follow();
    served.call("SetDesiredCapacity&DesiredCapacity=2");
    let lines = std::iter::repeat_with(|| line(&mut stream)).take(4).collect::<Vec<_>>();
    assert_has(&lines[3], "EC2 Instance Terminate Successful");
}

#[test]
fn a_policy_program_chooses_who_goes() {
    let desk = Desk::new();
    desk.write("policy.sh", r#"echo '{"InstanceIDs": ["i-2"]}'"#);
    let command = format!("--policy-command=sh\t{}", desk.path("policy.sh").display());
    let served = Served::new(&format!(r#"--speed 0 --set group.termination_policies=["Custom"] {command}"#));
    served.call("SetDesiredCapacity&DesiredCapacity=2");
    assert_eq!(served.states(), "InService Terminating:Wait InService");
}

#[test]
fn what_cannot_be_served_is_refused_before_it_listens() {
    let desk = Desk::new();
    desk.write("ali.toml", "provider = \"alibaba\"\ngroup = { min_size = 1, max_size = 2 }");
    desk.asgsim("serve ali.toml --port 0").refuses(&["only AWS's API", "Alibaba"]);
    desk.asgsim("serve web.toml --port 0 --set lifecycle_hooks.drain.heartbeat_timeout=7201").refuses(&["7200 s"]);
    desk.asgsim("serve web.toml --port 0 --speed=-1").refuses(&["a speed is"]);
    desk.asgsim("serve web.toml --port 0 --notify localhost:1").refuses(&["http://"]);
    desk.asgsim("serve web.toml --port 0 --events -").refuses(&["stdout"]);
    desk.asgsim("serve web.toml --port 0 --set lifecycle_hooks.drain.notification_target_arn=arn:aws:sqs:r:1:q.fifo")
        .refuses(&["hook drain", "FIFO"]);
    desk.asgsim("serve web.toml --port 0 --trouble lost=50").refuses(&["from 0 to 1"]);
    desk.asgsim("serve web.toml --port 0 --queue a/b").refuses(&["a queue's name"]);
    desk.asgsim("serve web.toml --port 0 --instance i-9 -- true").refuses(&["no instance i-9"]);
    desk.write("endless.toml", GROUP);
    desk.asgsim("serve endless.toml --port 0 -- true").refuses(&["--set duration="]);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    desk.asgsim(&format!("serve web.toml --port {}", taken.local_addr().unwrap().port())).refuses(&["--port 0"]);
}

#[test]
fn the_summary_does_not_warn_that_a_hook_has_no_handler() {
    let mut served = Served::of(include_str!("../../../docs/examples/workers.toml"), "--speed 0");
    assert_has(&served.desk.asgsim("check group.toml").out, "work-outlasts-hook");
    let summary = served.signal("TERM").exits(0).out;
    assert!(!summary.contains("Findings"), "{summary}");
}

#[test]
fn an_early_stop_blames_the_duration_only_for_an_action_that_falls_after_it() {
    let scenario = format!("actions = [{{ at = '1h', do = 'set-desired-capacity', desired_capacity = 2 }}]\n{GROUP}");
    let summary = |duration| Served::of(&scenario, &format!("--speed 0 --set duration={duration}")).signal("TERM").out;
    assert!(!summary("2h").contains("action-after-end"));
    assert_has(&summary("30m"), "actions stop at 30m");
}

#[test]
fn a_run_that_is_stopped_before_its_actions_have_had_their_effect_is_not_judged() {
    let scenario = format!("actions = [{{ at = '1h', do = 'set-desired-capacity', desired_capacity = 2 }}]\n{GROUP}");
    let stopped_after = |time: &str| {
        let options = "--speed 0 --report out.html --set timing.reaction=10s --set expect.terminated.max=1";
        let mut served = Served::of(&scenario, options);
        served.advance(time);
        (served.signal("TERM"), served.desk.read("out.html"))
    };
    for time in ["59m", "3605s"] {
        let (ran, report) = stopped_after(time);
        for told in [ran.exits(1).out, report] {
            assert!(told.contains("! Not judged") && !told.contains("✓"), "{told}");
        }
    }
    assert_has(&stopped_after("3610s").0.exits(0).out, "✓ Passed");
}
