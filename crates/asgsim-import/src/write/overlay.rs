//! An overlay to start from: the commented parts of a scenario, without anything that the files say.

use asgsim_scenario::{Action, Choice, Command, Name, Target, Time, TimingKeys};

use super::{Writer, action, is_completed_by_cluster, value};
use crate::join::Joined;
use crate::plan::Plan;

pub(crate) fn overlay(joined: &Joined, plan: &Plan) -> String {
    let (Joined { file, scenario, .. }, mut out) = (joined, Writer::default());
    out.comment(&format!(
        "An overlay for auto scaling group {}: what its infrastructure files do not say.",
        scenario.group.name
    ));
    out.comment("Fill in the commented parts, keep this file with your infrastructure code, and pass it to --with.");
    out.paragraph("How long a run lasts. Without it, the import makes room for a drain and for any rollout.");
    out.example(&format!("duration = {}", value(&plan.duration.to_string())));
    out.paragraph("What an instance costs by the hour. Without it, studies count instance-hours.");
    out.example("[group]\nhourly_price = 0.10");
    if scenario.group.has_custom_policy() {
        out.paragraph("What the custom termination policy answers.");
        out.example("[group.custom_policy]\nreturns = \"idle\"");
    }
    for signal in &file.signals {
        out.amendment("signals", &signal.name);
        out.points();
    }
    for hook in file.lifecycle_hooks.iter().filter(|hook| !is_completed_by_cluster(scenario, &hook.name)) {
        out.amendment("lifecycle_hooks", &hook.name);
        out.handler(hook.transition, file);
    }
    out.work(joined, plan);
    out.timing(&TimingKeys::default(), file);
    out.expectations(joined, plan);
    out.paragraph("What happens to the group during a run. Any action here replaces the import's sample action.");
    let terminate = Command::TerminateInstanceInAutoScalingGroup {
        instance_id: Target::Any(Choice::Random),
        should_decrement_desired_capacity: Some(false),
    };
    out.example(&action(&Action::new(Time::from_secs(600), terminate)));
    out.0
}

impl Writer {
    /// Opens an entry that adds to the imported one of this name.
    fn amendment(&mut self, list: &str, name: &Name) {
        self.0.extend(["\n[[", list, "]]\n"]);
        self.key("name", &value(name));
    }
}
