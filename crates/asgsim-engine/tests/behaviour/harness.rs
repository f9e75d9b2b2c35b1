//! Builds a scenario from TOML and `--set` lines, runs it, and reads its events as a user's script would: as JSON.

use asgsim_engine::{Engine, Event, Observer, Outcome, RunError};
use asgsim_kernel::Time;
use asgsim_scenario::{Document, Scenario};
use asgsim_verify::Checker;
use serde_json::Value;

/// A scenario under construction. Each change gives a new one, so that a test can vary a common start.
#[derive(Clone)]
pub struct Case {
    document: Document,
    actions: usize,
}

pub fn scenario(toml: &str) -> Case {
    Case { document: Document::parse("case", toml).unwrap(), actions: 0 }
}

/// Two hours of `size` instances in one zone, with no latencies. The oldest, `i-1`, goes first.
pub fn group(size: u32) -> Case {
    scenario(&format!(
        r#"
        duration = "2h"
        timing = {{ preset = "instant" }}
        group = {{ min_size = 0, max_size = 100, desired_capacity = {size}, termination_policies = ["OldestInstance"] }}
        "#
    ))
}

/// Two instances and a terminating hook, `drain`, with these further keys. `i-1` leaves at 600 s.
pub fn draining(hook_keys: &str) -> Case {
    group(2).hook("drain", "terminating", hook_keys).desire(600, 1)
}

impl Case {
    pub fn set(&self, change: &str) -> Self {
        let mut next = self.clone();
        next.document.set(&[change.parse().unwrap()]).unwrap();
        next
    }

    pub fn hook(&self, name: &str, transition: &str, keys: &str) -> Self {
        self.set(&format!("lifecycle_hooks.{name}={{ transition = '{transition}', {keys} }}"))
    }

    /// Adds an action at `secs`.
    pub fn act(&self, secs: u32, command: &str, keys: &str) -> Self {
        let added = self.set(&format!("actions.a{}={{ at = {secs}, do = '{command}', {keys} }}", self.actions));
        Self { actions: self.actions + 1, ..added }
    }

    /// Adds an action that takes an `instance_id` and nothing else.
    pub fn hit(&self, secs: u32, command: &str, id: &str) -> Self {
        self.act(secs, command, &format!("instance_id = '{id}'"))
    }

    /// Adds an action that takes `instance_ids`, here one, and nothing else.
    pub fn call(&self, secs: u32, command: &str, id: &str) -> Self {
        self.act(secs, command, &format!("instance_ids = ['{id}']"))
    }

    pub fn desire(&self, secs: u32, capacity: u32) -> Self {
        self.act(secs, "set-desired-capacity", &format!("desired_capacity = {capacity}"))
    }

    pub fn update(&self, secs: u32, keys: &str) -> Self {
        self.act(secs, "update-auto-scaling-group", keys)
    }

    pub fn mark(&self, secs: u32, id: &str, health: &str) -> Self {
        self.act(secs, "set-instance-health", &format!("instance_id = '{id}', health_status = '{health}'"))
    }

    pub fn terminate(&self, secs: u32, id: &str, decrement: bool) -> Self {
        let keys = format!("instance_id = '{id}', should_decrement_desired_capacity = {decrement}");
        self.act(secs, "terminate-instance-in-auto-scaling-group", &keys)
    }

    /// Adds `enter-standby` or `detach-instances`.
    pub fn withdraw(&self, secs: u32, command: &str, id: &str, decrement: bool) -> Self {
        self.act(secs, command, &format!("instance_ids = ['{id}'], should_decrement_desired_capacity = {decrement}"))
    }

    /// Suspends a process from the start until `secs`.
    pub fn suspend_until(&self, secs: u32, process: &str) -> Self {
        let keys = format!("scaling_processes = ['{process}']");
        self.act(0, "suspend-processes", &keys).act(secs, "resume-processes", &keys)
    }

    pub fn checked(&self) -> Scenario {
        self.document.scenario().unwrap()
    }

    pub fn run(&self) -> Run {
        let mut events = Vec::new();
        let mut keep = |event: &Event| events.push(serde_json::to_value(event).unwrap());
        let outcome = self.run_with(&mut keep).unwrap();
        Run { events, outcome }
    }

    /// Runs it, and holds its events against the invariants.
    pub fn run_with(&self, observer: &mut impl Observer) -> Result<Outcome, RunError> {
        let mut checker = Checker::new();
        let outcome = asgsim_engine::run(&self.checked(), &mut (checker.by_ref(), observer.by_ref()))?;
        assert_eq!(checker.finish(), []);
        Ok(outcome)
    }

    /// An engine that has been stepped up to `until`, and its events. A fork of it is stepped to the end, so that those
    /// can be held against the invariants.
    pub fn stepped_to(&self, until: Time) -> (Engine, Vec<Event>) {
        let mut engine = Engine::new(&self.checked(), 1);
        while engine.step(until).unwrap() {}
        let (mut fork, mut checker) = (engine.clone(), Checker::new());
        while fork.step(Time::NEVER).unwrap() {}
        fork.events().for_each(|event| checker.observe(&event));
        assert_eq!(checker.finish(), []);
        let events = engine.events().collect();
        (engine, events)
    }
}

/// A finished run. Times are in seconds.
pub struct Run {
    pub events: Vec<Value>,
    pub outcome: Outcome,
}

pub fn time(event: &Value) -> f64 {
    event["t"].as_f64().unwrap()
}

pub fn text<'a>(event: &'a Value, member: &str) -> &'a str {
    event[member].as_str().unwrap_or_else(|| panic!("{event} has no text `{member}`"))
}

impl Run {
    /// The events of a kind whose members have these values.
    pub fn events(&self, kind: &str, members: &[(&str, &str)]) -> Vec<&Value> {
        let fits = |event: &&Value| event["event"] == kind && members.iter().all(|(key, value)| event[key] == *value);
        self.events.iter().filter(fits).collect()
    }

    pub fn times(&self, kind: &str, members: &[(&str, &str)]) -> Vec<f64> {
        self.events(kind, members).into_iter().map(time).collect()
    }

    /// When an instance's `state`, `machine` or `health` changed, and to what.
    pub fn changes(&self, kind: &str, id: &str) -> Vec<(f64, &str)> {
        self.events(kind, &[("instance", id)]).into_iter().map(|event| (time(event), text(event, "to"))).collect()
    }

    pub fn path(&self, id: &str) -> Vec<&str> {
        self.changes("state", id).into_iter().map(|(_, state)| state).collect()
    }

    /// When an instance last entered a state.
    #[track_caller]
    pub fn at(&self, id: &str, state: &str) -> f64 {
        let times = self.times("state", &[("instance", id), ("to", state)]);
        *times.last().unwrap_or_else(|| panic!("{id} was never {state}: {:?}", self.path(id)))
    }

    /// When, who and why, for each instance that began to terminate.
    pub fn left(&self) -> Vec<(f64, &str, &str)> {
        let leaving =
            self.events("state", &[]).into_iter().filter(|e| e["to"] == "Terminating" || e["to"] == "Removing");
        leaving.map(|event| (time(event), text(event, "instance"), text(event, "cause"))).collect()
    }

    pub fn left_at(&self) -> Vec<f64> {
        self.left().into_iter().map(|(t, ..)| t).collect()
    }

    pub fn launches(&self) -> Vec<f64> {
        self.times("state", &[("to", "Pending"), ("cause", "scale-out")])
    }

    /// When, with what result and by what, for each of an instance's waits.
    pub fn ended(&self, id: &str) -> Vec<(f64, &str, &str)> {
        let ends = self.events("hook", &[("instance", id), ("phase", "ended")]);
        ends.into_iter().map(|event| (time(event), text(event, "result"), text(event, "by"))).collect()
    }

    pub fn desired(&self) -> Vec<(f64, u64)> {
        self.events("desired", &[]).into_iter().map(|event| (time(event), event["to"].as_u64().unwrap())).collect()
    }

    pub fn refusals(&self) -> Vec<&str> {
        self.events("refused", &[]).into_iter().map(|event| text(event, "reason")).collect()
    }

    /// Checks that one action was refused, for a reason that holds `words`.
    #[track_caller]
    pub fn assert_refused(&self, words: &str) {
        assert!(matches!(self.refusals()[..], [reason] if reason.contains(words)), "{:?}", self.refusals());
    }

    #[track_caller]
    pub fn metric(&self, name: &str) -> f64 {
        self.outcome.metrics.get_key(&name.parse().unwrap()).expect("the metric has a value")
    }

    /// A metric in hours, as whole seconds.
    pub fn seconds_of(&self, name: &str) -> f64 {
        (self.metric(name) * 3600.0).round()
    }
}

impl Case {
    /// Adds a workload, named for its kind.
    pub fn work(&self, kind: &str, keys: &str) -> Self {
        self.set(&format!("workloads.{kind}={{ kind = '{kind}', {keys} }}"))
    }

    pub fn balancer(&self, keys: &str) -> Self {
        self.set(&format!("load_balancer={{ {keys} }}"))
    }

    pub fn seeded(&self, seed: u32) -> Self {
        self.set(&format!("seed={seed}"))
    }
}

impl Run {
    /// When, where, how much and why, for each loss of work.
    pub fn losses(&self) -> Vec<(f64, &str, u64, &str)> {
        let losses = self.events("work-lost", &[]).into_iter();
        losses.map(|e| (time(e), text(e, "instance"), e["count"].as_u64().unwrap(), text(e, "cause"))).collect()
    }

    /// How much work was completed, lost, rejected and unfinished, once it is checked that this is all there was.
    #[track_caller]
    pub fn fates(&self) -> [u64; 4] {
        let count = |name| self.metric(&format!("work_{name}")) as u64;
        let fates = ["completed", "lost", "rejected", "unfinished"].map(count);
        assert_eq!(fates.iter().sum::<u64>(), count("initial") + count("arrived") + count("retried"));
        assert_eq!(count("lost"), count("lost_to_drain") + count("lost_to_faults"));
        assert_eq!(count("lost"), self.losses().iter().map(|loss| loss.2).sum::<u64>());
        let told = self.events("work-rejected", &[]).into_iter().map(|event| event["count"].as_u64().unwrap());
        assert_eq!(count("rejected"), told.sum::<u64>());
        fates
    }
}

#[track_caller]
pub fn assert_near(measured: f64, expected: f64, share: f64) {
    assert!((measured - expected).abs() <= share * expected, "{measured} is not within {share} of {expected}");
}
