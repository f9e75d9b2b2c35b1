//! The commented parts of a scenario, for what no imported file says. Each works once its `#` marks are removed.

use asgsim_scenario::{Scenario, Time, Timing, TimingKeys, Transition};

use super::Writer;
use crate::join::rollout::Rollout;

const REQUESTS: &str = r#"kind = "requests"
rate = "5/s"
service_time = { p50 = "200ms", p99 = "5s", max = "1m" }
slots = 50"#;

const JOB: &str = r#"service_time = { p50 = "2m", p99 = "30m", max = "45m" }
slots = 1"#;

impl Writer {
    fn example(&mut self, lines: &str) {
        lines.lines().for_each(|line| self.0.extend(["# ", line, "\n"]));
    }

    pub(super) fn handler(&mut self, transition: Option<Transition>) {
        let (when, completes_after) = match transition {
            Some(Transition::Launching) => ("Say how long it takes.", "20s"),
            _ => ("It completes when idle, or after a time. If it sends heartbeats, add `heartbeat_every`.", "idle"),
        };
        self.comment(&format!("Your code behind the hook; with none, every wait times out. {when}"));
        self.example(&format!("handler = {{ completes_after = \"{completes_after}\" }}"));
    }

    pub(super) fn points(&mut self) {
        self.comment("asgsim cannot derive this metric, so its only data are the times and values given here.");
        self.example(r#"points = [["0s", 0], ["10m", 25]]"#);
    }

    pub(super) fn drain_hook(&mut self, scenario: &Scenario) {
        let hooks = &scenario.lifecycle_hooks;
        if hooks.iter().any(|hook| hook.transition == Transition::Terminating) {
            return;
        }
        let mut names = ["drain".into()].into_iter().chain((2..).map(|number| format!("drain-{number}")));
        let name = names.find(|name| hooks.iter().all(|hook| hook.name != name.as_str()));
        self.paragraph("The files have no terminating hook. One like this holds a leaving instance until it is idle.");
        self.example(&format!(
            "[[lifecycle_hooks]]\nname = \"{}\"\ntransition = \"terminating\"\nheartbeat_timeout = \"{}\"\n\
             handler = {{ completes_after = \"idle\" }}",
            name.expect("the names have no end"),
            scenario.provider.rules().default_heartbeat_timeout,
        ));
    }

    pub(super) fn application(&mut self, scenario: &Scenario) {
        let serves_requests = scenario.load_balancer.is_some();
        self.paragraph(
            "The group's work, which no imported file describes. An instance works on `slots` pieces at once.",
        );
        self.example("[[workloads]]\nname = \"app\"");
        if serves_requests {
            self.example(REQUESTS);
        } else {
            // This keeps about two instances in three busy, so that a drain is likely to meet a job.
            let rate = 10 * scenario.group.desired_capacity.max(1);
            self.example(&format!("kind = \"jobs\"\nrate = \"{rate}/h\"\n{JOB}"));
        }

        let startup = Timing::new(&TimingKeys::default()).startup.mean();
        self.paragraph(&format!(
            "How long your application takes to start on a new machine. {startup} is only the default."
        ));
        self.example(&format!("[timing]\nstartup = \"{startup}\""));

        self.paragraph("What `run`, `tune` and `explore` hold the group to, once it has work.");
        self.example("[expect]\nwork_lost = { max = 0 }");
        if serves_requests {
            self.example("work_rejected = { max = 0 }");
        }
    }

    pub(super) fn rollout(&mut self, Rollout { about, commands }: &Rollout) {
        self.paragraph(about);
        commands.iter().for_each(|command| self.example(&super::action(Time::from_secs(60), command)));
    }
}
