//! The commented parts of a scenario, for what no imported file says. Each works once its `#` marks are removed.

use asgsim_scenario::{Action, Name, Scenario, ScenarioFile, Time, Timing, TimingKeys, Transition, Words};

use super::{Writer, ecs, kubernetes};
use crate::join::Joined;
use crate::join::rollout::Rollout;
use crate::plan::{Plan, Purpose};
use crate::refresh_size::heaviest_weight;

const REQUESTS: &str = r#"service_time = { p50 = "200ms", p99 = "5s", max = "1m" }
slots = 50"#;

const JOB: &str = r#"service_time = { p50 = "2m", p99 = "30m", max = "45m" }
slots = 1"#;

impl Writer {
    pub(super) fn example(&mut self, lines: &str) {
        lines.lines().filter(|line| !line.is_empty()).for_each(|line| self.0.extend(["# ", line, "\n"]));
    }

    pub(super) fn handler(&mut self, transition: Option<Transition>, file: &ScenarioFile) {
        let drained_when = drained_when(file);
        let (when, completes_after) = match transition {
            Some(Transition::Launching) => ("Say how long it takes.".into(), "20s"),
            _ => (
                format!(
                    "It completes when {drained_when}, or after a time. If it sends heartbeats, add `heartbeat_every`."
                ),
                drained_when,
            ),
        };
        self.comment(&format!(
            "Describe the code that handles this hook. With no handler, every wait times out. {when}"
        ));
        let runs_twice = file.group.warm_pool_configuration.is_some() && transition == Some(Transition::Launching);
        let warm = if runs_twice { ", warm_completes_after = \"10s\"" } else { "" };
        self.example(&format!("handler = {{ completes_after = \"{completes_after}\"{warm} }}"));
    }

    pub(super) fn points(&mut self) {
        self.comment("asgsim cannot derive this metric, so its only data are the times and values given here.");
        self.example(r#"points = [["0s", 0], ["10m", 25]]"#);
    }

    pub(super) fn drain_hook(&mut self, Joined { scenario, file, .. }: &Joined) {
        let (hooks, drained_when) = (&scenario.lifecycle_hooks, drained_when(file));
        if hooks.iter().any(|hook| hook.transition == Transition::Terminating) {
            return;
        }
        let mut names = ["drain".into()].into_iter().chain((2..).map(|number| format!("drain-{number}")));
        let name = names.find(|name| hooks.iter().all(|hook| hook.name != name.as_str()));
        self.paragraph(&format!(
            "The files have no terminating hook. One like this holds a leaving instance until it is {drained_when}."
        ));
        self.example(&format!(
            "[[lifecycle_hooks]]\nname = \"{}\"\ntransition = \"terminating\"\nheartbeat_timeout = \"{}\"\n\
             handler = {{ completes_after = \"{drained_when}\" }}",
            name.expect("the names have no end"),
            scenario.provider.rules().default_heartbeat_timeout,
        ));
    }

    pub(super) fn work(&mut self, joined: &Joined, plan: &Plan) {
        match host(&joined.file) {
            Some((name, words)) => self.served_work(name, words),
            None => self.application(&joined.scenario, plan),
        }
    }

    fn application(&mut self, scenario: &Scenario, plan: &Plan) {
        self.paragraph(
            "The group's work, which no imported file describes. `slots` is how many jobs or requests an instance \
             handles at once.",
        );
        self.example("[[workloads]]\nname = \"app\"");
        // Work that arrived after the last instance had left would go unserved, whatever the drain did.
        let is_emptied = plan.left == 0;
        if scenario.load_balancer.is_some() {
            let rate = if is_emptied { r#"[["0s", "5/s"], ["1m", "0/s"]]"# } else { r#""5/s""# };
            self.example(&format!("kind = \"requests\"\nrate = {rate}\n{REQUESTS}"));
        } else {
            // This keeps half of the instances that are left busy, so that a drain often meets a job.
            let source =
                if is_emptied { r#"arrivals = ["0s"]"#.into() } else { format!("rate = \"{}/h\"", 8 * plan.left) };
            self.example(&format!("kind = \"jobs\"\n{source}\n{JOB}"));
        }
    }

    fn served_work(&mut self, name: &Name, words: Words) {
        let (whose, replica) = (if words == Words::ECS { "A service's" } else { "An app's" }, words.replica);
        self.paragraph(&format!(
            "{whose} work, which no imported file describes. `slots` is how many jobs or requests a {replica} handles \
             at once."
        ));
        self.example(&format!("[[workloads]]\nname = \"app\"\nserved_by = \"{name}\""));
        self.example(&format!("kind = \"requests\"\nrate = \"5/s\"\n{REQUESTS}"));
    }

    /// What any cluster is held to. `always_up` is an app or service that should have no outage.
    pub(super) fn cluster_expectations(&mut self, always_up: Option<&Name>) {
        self.paragraph("The bounds that `run`, `sweep`, `tune` and `explore` check for the cluster.");
        self.example("[expect]\nwork_lost = { max = 0 }\nreplicas_killed = { max = 0 }");
        if let Some(name) = always_up {
            self.example(&format!("\"outage_time.{name}\" = {{ max = \"0s\" }}"));
        }
    }

    pub(super) fn timing(&mut self, measured: &TimingKeys, file: &ScenarioFile) {
        let is_measured = measured.given().next().is_some();
        if is_measured {
            self.paragraph(
                "Times in seconds, as measured from the history. The notes say how each activity's length was divided.",
            );
            self.0.push_str("[timing]\n");
            super::table(measured).iter().for_each(|(key, value)| self.key(key, value));
        }
        let startup = Timing::ASSUMED_STARTUP;
        self.paragraph(&format!(
            "How long your application takes to start on a new machine. If you do not set it, it is assumed to be \
             {startup}, or less if the health checks allow no more."
        ));
        self.example(&format!("{}startup = \"{startup}\"", if is_measured { "" } else { "[timing]\n" }));
        if file.group.warm_pool_configuration.is_some() {
            let warm_startup = Timing::ASSUMED_WARM_STARTUP;
            self.example(&format!("warm_startup = \"{warm_startup}\"  # the same, after a restart from the warm pool"));
        }
    }

    pub(super) fn expectations(&mut self, joined: &Joined, plan: &Plan) {
        let app =
            joined.file.kubernetes.as_ref().and_then(|cluster| Some((cluster, kubernetes::example_app(cluster)?)));
        let service = joined.file.ecs.as_ref().and_then(|cluster| Some((cluster, ecs::example_service(cluster)?)));
        match (app, service) {
            (Some((cluster, app)), _) => self.app_expectations(cluster, app, plan),
            (_, Some((cluster, service))) => self.service_expectations(cluster, service),
            (None, None) => self.group_expectations(joined, plan),
        }
    }

    fn group_expectations(&mut self, joined: &Joined, plan: &Plan) {
        if plan.purpose == Purpose::History {
            self.paragraph("The bounds that `run`, `sweep`, `tune` and `explore` check, once the group has work.");
            return self.example("[expect]\nwork_lost = { max = 0 }");
        }
        let caveat = if plan.serving == 0 {
            " No instance serves at the start, so work goes unserved until your actions or policies bring one in."
        } else {
            ""
        };
        self.paragraph(&format!(
            "The bounds that `run`, `sweep`, `tune` and `explore` check, once the group has work.{caveat}"
        ));
        let (scenario, fewest) = (&joined.scenario, fewest_serving(joined, plan));
        let unserved = match scenario.load_balancer {
            Some(_) if fewest > 0 || plan.left == 0 => "0%",
            // Jobs that are still queued at the end count too, and in a small group one long job holds up many.
            None if plan.left < 4 => "50%",
            _ => "25%",
        };
        self.example(&format!("[expect]\nwork_lost = {{ max = 0 }}\nunserved_share = {{ max = \"{unserved}\" }}"));
        let can_scale = !scenario.scaling_policies.is_empty() || !scenario.scheduled_actions.is_empty();
        self.example(&match fewest {
            0 => r#"outage_time = { max = "10m" }  # time to replace its only instance"#.into(),
            _ if can_scale || heaviest_weight(scenario) > 1 => r#"outage_time = { max = "0s" }"#.into(),
            _ => format!("min_serving = {{ min = {fewest} }}"),
        });
    }

    pub(super) fn rollout(&mut self, rollout: &Rollout, scenario: &Scenario, plan: &Plan) {
        // The first action takes a lone instance out, and a rollout at that moment would find nothing to replace.
        let at = Time::from_secs(if plan.serving > 1 { 60 } else { 300 });
        if plan.steps.last().map(|step| &step.action.command) == rollout.commands.last() {
            self.paragraph(&format!("A bound on the {}, to add to the other expectations.", rollout.noun()));
        } else {
            self.paragraph(rollout.about);
            rollout.commands.iter().for_each(|it| self.example(&super::action(&Action::new(at, it.clone()))));
        }
        let length = rollout.length(scenario);
        self.example(&format!(
            "[expect.rollout_time]\nmax = \"{length}\"  # about the longest that its settings allow"
        ));
    }
}

/// The app or service that the example of work runs on, if the group has any.
fn host(file: &ScenarioFile) -> Option<(&Name, Words)> {
    let app = file.kubernetes.as_ref().and_then(kubernetes::example_app).map(|app| (&app.name, Words::KUBERNETES));
    app.or_else(|| Some((&ecs::example_service(file.ecs.as_ref()?)?.name, Words::ECS)))
}

/// What a terminating hook's handler waits for.
fn drained_when(file: &ScenarioFile) -> &'static str {
    if host(file).is_some() { "drained" } else { "idle" }
}

/// How many instances the plan and any rollout should leave serving.
fn fewest_serving(Joined { scenario, rollout, .. }: &Joined, plan: &Plan) -> u32 {
    let after_removal = plan.serving.saturating_sub((plan.purpose == Purpose::FirstDrain).into()).min(plan.left);
    let floor = rollout.as_ref().map(|rollout| rollout.floor(scenario, plan.left));
    floor.map_or(after_removal, |floor| floor.min(after_removal))
}
