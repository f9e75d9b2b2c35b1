//! Builds a scenario from `--set` lines, checks it, and does what the findings say as a user would.

use asgsim_check::Report;
use asgsim_scenario::{Document, Finding, Metric};

pub const SIGNALS: &str = "wait_on_resource_signals = true";

pub const LOSSES: [&str; 6] = [
    "no-terminating-hook",
    "work-outlasts-hook",
    "work-outlasts-deregistration",
    "zone-rebalance-cuts-work",
    "spot-outlasted-by-drain",
    "work-cut-off",
];

#[derive(Clone)]
pub struct Case {
    document: Document,
    actions: usize,
}

pub fn scenario(toml: &str) -> Case {
    Case { document: Document::parse("case", toml).unwrap(), actions: 0 }
}

/// Two hours of `size` instances in one zone, with no latencies.
pub fn group(size: u32) -> Case {
    let group = format!("group = {{ min_size = 0, max_size = 100, desired_capacity = {size} }}");
    scenario(&format!("duration = '2h'\ntiming.preset = 'instant'\n{group}"))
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

    pub fn drained(&self, keys: &str) -> Self {
        self.hook("drain", "terminating", keys)
    }

    /// Adds a workload, named for its kind.
    pub fn work(&self, kind: &str, keys: &str) -> Self {
        self.set(&format!("workloads.{kind}={{ kind = '{kind}', {keys} }}"))
    }

    /// Adds a balancer that the group heeds.
    pub fn balancer(&self, keys: &str) -> Self {
        self.set(&format!("load_balancer={{ {keys} }}")).set("group.health_check_type=ELB")
    }

    pub fn act(&self, secs: u32, command: &str, keys: &str) -> Self {
        let added = self.set(&format!("actions.a{}={{ at = {secs}, do = '{command}', {keys} }}", self.actions));
        Self { actions: self.actions + 1, ..added }
    }

    pub fn desire(&self, secs: u32, capacity: u32) -> Self {
        self.act(secs, "set-desired-capacity", &format!("desired_capacity = {capacity}"))
    }

    /// Updates the stack to version 2 after a minute.
    pub fn update(&self, keys: &str) -> Self {
        self.set("group.launch_template=web:1").act(60, "update-stack", &format!("launch_template = 'web:2', {keys}"))
    }

    pub fn rolling(&self, policy: &str) -> Self {
        self.update(&format!("update_policy.auto_scaling_rolling_update = {{ {policy} }}"))
    }

    pub fn replacing(&self, keys: &str) -> Self {
        self.update(&format!("update_policy.auto_scaling_replacing_update = {{}}, {keys}"))
    }

    pub fn terraform(&self, keys: &str) -> Self {
        self.update(&format!("terraform = {{ {keys} }}"))
    }

    /// Adds target tracking on the CPU, and a load that keeps four instances near its target.
    pub fn tracking_load(&self) -> Self {
        let policy =
            "{ policy_type = 'TargetTrackingScaling', metric = 'ASGAverageCPUUtilization', target_value = 50 }";
        let case = self.set(&format!("scaling_policies.track={policy}")).set("group.min_size=1");
        case.work("load", "service_time = 1, slots = 10, rate = '19/s'")
    }

    pub fn on_alibaba(&self) -> Self {
        self.set("provider=alibaba")
    }

    pub fn is_valid(&self) -> bool {
        self.document.scenario().is_ok()
    }

    pub fn text(&self) -> String {
        self.document.to_toml()
    }

    pub fn metric(&self, name: &str) -> f64 {
        let outcome = asgsim_engine::run(&self.document.scenario().unwrap(), &mut ()).unwrap();
        outcome.metrics.get(Metric::parse(name).unwrap()).unwrap_or_default()
    }

    pub fn check(&self) -> Report {
        asgsim_check::check(&self.document, "asgsim run case").unwrap()
    }

    pub fn codes(&self) -> Vec<&'static str> {
        self.check().findings.iter().map(|finding| finding.code).collect()
    }

    #[track_caller]
    pub fn assert_quiet(&self) {
        assert_eq!(self.check().findings, []);
    }

    /// The finding with this code, once it is checked that its message holds these words.
    #[track_caller]
    pub fn warning(&self, code: &str, words: &[&str]) -> Finding {
        let found = self.check().findings;
        let finding = found.iter().find(|it| it.code == code).unwrap_or_else(|| panic!("no {code} in {found:#?}"));
        assert!(words.iter().all(|word| finding.message.contains(word)), "{words:?} are not all in {finding:#?}");
        finding.clone()
    }

    /// The scenario of the run that a finding names.
    pub fn replay(&self, finding: &Finding) -> Self {
        self.with_options(finding.replay.as_ref().unwrap().strip_prefix("asgsim run case").unwrap())
    }

    /// The scenario with the options of a finding's fix.
    pub fn fixed(&self, finding: &Finding) -> Self {
        let options = finding.fix.iter().flat_map(|fix| fix.split('`')).filter(|it| it.starts_with("--set "));
        options.fold(self.clone(), |case, option| case.with_options(option))
    }

    fn with_options(&self, options: &str) -> Self {
        shlex::split(options).unwrap().chunks(2).fold(self.clone(), |case, option| match &*option[0] {
            "--seed" => case.set(&format!("seed={}", option[1])),
            _ => case.set(&option[1]),
        })
    }

    /// Checks that a hazard is found with these words, that its run shows some of the `harm`, and that its fix leaves
    /// nothing to warn of. Returns the fixed scenario.
    #[track_caller]
    pub fn assert_cured(&self, code: &str, words: &[&str], harm: &str) -> Self {
        let finding = self.warning(code, words);
        assert!(self.replay(&finding).metric(harm) > 0.0, "no {harm} in the run of {finding:#?}");
        let fixed = self.fixed(&finding);
        assert_eq!(fixed.check().findings, [], "after {finding:#?}");
        fixed
    }
}
