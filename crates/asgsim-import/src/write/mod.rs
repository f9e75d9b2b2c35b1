//! Writes a scenario as tidy, commented TOML.

mod ecs;
mod examples;
mod kubernetes;
mod overlay;

use asgsim_scenario::{
    Action, Command, GroupKeys, Handler, InstanceKeys, Name, Provider, ScalingPolicyKeys, Scenario, ScenarioFile, Span,
    Transition, printable,
};
use serde::Serialize;
use toml::{Table, Value};

pub(crate) use self::overlay::overlay;
use crate::join::Joined;
use crate::plan::{Plan, Purpose, Step};

const WIDTH: usize = 100;

/// Keys that hold a time. They serialise as seconds, but read better with a unit.
const TIMES: &[&str] = &[
    "age",
    "cooldown",
    "default_cooldown",
    "default_instance_warmup",
    "delete",
    "deregistration_delay",
    "duration",
    "estimated_instance_warmup",
    "health_check_grace_period",
    "health_check_interval",
    "heartbeat_timeout",
    "instance_warmup_period",
    "max_instance_lifetime",
    "max_node_provision_time",
    "max_pod_eviction_time",
    "pause_time",
    "period",
    "pre_stop",
    "ready_after",
    "scale_down_delay_after_add",
    "scale_down_delay_after_delete",
    "scale_down_delay_after_failure",
    "scale_down_unneeded_time",
    "scale_down_unready_time",
    "scan_interval",
    "scheduling_buffer_time",
    "stop_instance_timeout",
    "stop_timeout",
    "timeout",
    "wait_for_capacity_timeout",
];

pub(crate) fn scenario(joined: &Joined, plan: &Plan) -> String {
    let (file, mut out) = (&joined.file, Writer::default());
    out.heading(joined);
    if file.provider != Provider::default() {
        out.key("provider", &value(&file.provider));
    }
    out.comment(&plan.why);
    out.key("duration", &value(&plan.duration));
    if let Some(start) = file.start {
        out.comment(match plan.purpose {
            Purpose::History => "The start of the history. Instances' ages count up to it.",
            _ if joined.starts_with_forecast => "The first hour of the forecast. Schedules run from it.",
            _ => "The time of the import. Instances' ages count up to it, and schedules run from it.",
        });
        out.key("start", &value(&start));
    }
    out.table("group", table(&file.group));
    file.load_balancer.iter().for_each(|keys| out.table("load_balancer", table(keys)));
    file.instances.iter().for_each(|keys| out.instance(keys, &file.group));
    file.scaling_policies.iter().for_each(|keys| out.policy(keys));
    file.alarms.iter().for_each(|keys| out.entry("alarms", &table(keys), |_, _| false));
    for signal in &file.signals {
        out.entry("signals", &table(signal), |key, _| key == "points");
        out.points();
    }
    file.scheduled_actions.iter().for_each(|action| out.entry("scheduled_actions", &table(action), |_, _| false));
    for hook in &file.lifecycle_hooks {
        out.entry("lifecycle_hooks", &table(hook), |key, _| key == "handler");
        match &hook.handler {
            Some(handler) => out.measured_handler(handler, hook.transition),
            None if is_completed_by_cluster(&joined.scenario, &hook.name) => {}
            None => out.handler(hook.transition, file),
        }
    }
    out.drain_hook(joined);
    file.kubernetes.iter().for_each(|cluster| out.kubernetes(cluster));
    file.ecs.iter().for_each(|ecs| out.ecs(ecs));
    out.work(joined, plan);
    out.timing(&file.timing, file);
    out.expectations(joined, plan);
    for Step { why, action: step } in joined.opening.iter().chain(&plan.steps) {
        out.paragraph(why);
        out.0.push_str(&action(step));
    }
    joined.rollout.iter().for_each(|rollout| out.rollout(rollout, &joined.scenario, plan));
    out.0
}

fn is_completed_by_cluster(scenario: &Scenario, name: &Name) -> bool {
    let hook = scenario.lifecycle_hooks.iter().find(|hook| hook.name == *name);
    scenario.orchestrator().zip(hook).is_some_and(|(orchestrator, hook)| orchestrator.completes(hook))
}

/// Only the keys that a replay reads, with no comments.
pub(crate) fn settings(file: &ScenarioFile) -> String {
    let mut out = Writer::default();
    out.table("group", table(&file.group));
    file.load_balancer.iter().for_each(|keys| out.table("load_balancer", table(keys)));
    file.scaling_policies.iter().for_each(|keys| out.policy(keys));
    file.signals.iter().for_each(|signal| out.entry("signals", &table(signal), |key, _| key == "points"));
    file.lifecycle_hooks.iter().for_each(|hook| out.entry("lifecycle_hooks", &table(hook), |_, _| false));
    out.0
}

fn action(Action { at, name, command, .. }: &Action) -> String {
    let name = name.as_ref().map(|name| format!("name = \"{name}\"\n")).unwrap_or_default();
    let mut out = Writer(format!("[[actions]]\n{name}at = \"{at}\"\ndo = \"{}\"\n", command.name()));
    match command {
        // Its policies are too long for a line each, and their defaults are worth seeing.
        Command::UpdateStack(update) => out.keys("actions", table(update)),
        _ => command.written_keys().iter().for_each(|line| out.0.extend([line, "\n"])),
    }
    out.0
}

fn value(part: &impl Serialize) -> Value {
    Value::try_from(part).expect("every part of a scenario has a TOML form")
}

fn table(part: &impl Serialize) -> Table {
    match value(part) {
        Value::Table(table) => table,
        _ => unreachable!("only structs are written as tables"),
    }
}

/// The keys of `part` that differ from those of `defaults`.
fn changed<T: Serialize>(part: &T, defaults: &T) -> Table {
    let (mut keys, defaults) = (table(part), table(defaults));
    keys.retain(|key, value| defaults.get(key) != Some(value));
    keys
}

#[derive(Default)]
struct Writer(String);

impl Writer {
    fn heading(&mut self, Joined { scenario, notes, missing, .. }: &Joined) {
        self.comment(&format!("Auto scaling group {}, as imported by asgsim.", scenario.group.name));
        self.comment("It runs as it is. To see what a drain loses, fill in the commented parts near the end.");
        if notes.iter().next().is_some() {
            self.0.push_str("#\n# Notes:\n");
        }
        notes.iter().for_each(|note| self.wrapped(note, "- ", "  "));
        // The last note is about these commands. Each stays on one line, so that it can be copied.
        missing.commands.iter().for_each(|command| self.0.extend(["#     ", &printable(command), "\n"]));
        self.0.push('\n');
    }

    fn comment(&mut self, text: &str) {
        self.wrapped(text, "", "");
    }

    /// A comment after a blank line.
    fn paragraph(&mut self, text: &str) {
        self.0.push('\n');
        self.comment(text);
    }

    fn wrapped(&mut self, text: &str, first_indent: &str, indent: &str) {
        let mut lines: Vec<String> = Vec::new();
        for word in printable(text).split(' ') {
            match lines.last_mut() {
                Some(line) if line.len() + word.len() < WIDTH => line.extend([" ", word]),
                Some(_) => lines.push(format!("# {indent}{word}")),
                None => lines.push(format!("# {first_indent}{word}")),
            }
        }
        lines.iter().for_each(|line| self.0.extend([line, "\n"]));
    }

    fn key(&mut self, key: &str, value: &Value) {
        let line = format!("{key} = {value}\n");
        match value {
            Value::Integer(secs) if TIMES.contains(&key) => {
                self.key(key, &Span::from_secs(secs.unsigned_abs()).to_string().into());
            }
            Value::Array(items) if line.len() > WIDTH => {
                self.0.extend([key, " = [\n"]);
                self.0.extend(items.iter().map(|item| format!("  {item},\n")));
                self.0.push_str("]\n");
            }
            _ => self.0.push_str(&line),
        }
    }

    /// Writes a table's own keys, then each table inside it.
    fn table(&mut self, path: &str, mut table: Table) {
        let is_leaf = table.is_empty();
        table.retain(|_, value| !value.as_array().is_some_and(Vec::is_empty));
        if is_leaf || !table.values().all(Value::is_table) {
            self.0.extend(["\n[", path, "]\n"]);
        }
        self.keys(path, table);
    }

    /// The same, below a header that is written already.
    fn keys(&mut self, path: &str, table: Table) {
        let (tables, keys): (Vec<_>, Vec<_>) = table.into_iter().partition(|(_, value)| value.is_table());
        keys.iter().for_each(|(key, value)| self.key(key, value));
        for (key, inner) in tables {
            if let Value::Table(inner) = inner {
                self.table(&format!("{path}.{key}"), inner);
            }
        }
    }

    fn entry(&mut self, list: &str, table: &Table, is_default: impl Fn(&str, &Value) -> bool) {
        self.0.extend(["\n[[", list, "]]\n"]);
        table.iter().filter(|(key, value)| !is_default(key, value)).for_each(|(key, value)| self.key(key, value));
    }

    fn instance(&mut self, keys: &InstanceKeys, group: &GroupKeys) {
        // A market is known only along with a launch time, and worth stating only where it can vary.
        let shows_market = keys.launch_time.is_some() && group.mixed_instances_policy.is_some();
        self.entry("instances", &table(keys), |key, value| match (key, value.as_str()) {
            ("state", Some("InService")) | ("health_status", Some("Healthy")) => true,
            ("market", Some("on-demand")) => !shows_market,
            _ => value.as_bool() == Some(false),
        });
    }

    fn measured_handler(&mut self, handler: &Handler, transition: Option<Transition>) {
        let advice = match transition {
            Some(Transition::Launching) => "",
            _ => {
                " If it waits for the work to end, make it `handler = { completes_after = \"idle\" }` once you add work."
            }
        };
        self.comment(&format!(
            "The code that handles this hook, with its times in seconds as measured from the history.{advice}"
        ));
        let (mut keys, defaults) = (table(handler), table(&Handler::default()));
        keys.retain(|key, value| key == "completes_after" || defaults.get(key) != Some(value));
        self.key("handler", &keys.into());
    }

    fn policy(&mut self, keys: &ScalingPolicyKeys) {
        self.entry("scaling_policies", &table(keys), |key, _| ["alarm", "capacity_forecast"].contains(&key));
        keys.capacity_forecast.iter().for_each(|it| self.table("scaling_policies.capacity_forecast", table(it)));
        keys.alarm.iter().for_each(|alarm| self.table("scaling_policies.alarm", table(alarm)));
    }
}
