//! The fictitious AWS account that the group is in: its ARNs, dates and ids.

use asgsim_engine::event::Token;
use asgsim_kernel::{Seed, Time};
use asgsim_scenario::{InstanceId, Name, Scenario, Transition};
use jiff::Timestamp;

pub const NUMBER: &str = "123456789012";
pub const REGION: &str = "us-east-1";

pub struct Account {
    pub group: Name,
    pub alarms: Vec<Name>,
    start: Timestamp,
    seed: Seed,
}

impl Account {
    pub fn new(scenario: &Scenario) -> Self {
        let alarms = scenario.all_alarms().map(|alarm| alarm.name.clone()).collect();
        Self { group: scenario.group.name.clone(), alarms, start: scenario.start.0, seed: Seed::new(scenario.seed) }
    }

    /// The UUID for item `number` of a kind, such as the third activity. It is the same on every run.
    pub fn id(&self, kind: &str, number: u64) -> String {
        let mut bits = self.seed.named("api").named(kind).numbered(number).stream();
        Token([bits.bits(), bits.bits()]).to_string()
    }

    pub fn group_arn(&self) -> String {
        let (id, name) = (self.id("group", 0), &self.group);
        format!("arn:aws:autoscaling:{REGION}:{NUMBER}:autoScalingGroup:{id}:autoScalingGroupName/{name}")
    }

    pub fn timestamp(&self, time: Time) -> Timestamp {
        self.start.checked_add(std::time::Duration::from(time.elapsed())).unwrap_or(Timestamp::MAX)
    }

    /// To the millisecond, as the API's fields have it.
    pub fn date(&self, time: Time) -> String {
        format!("{:.3}", self.timestamp(time))
    }

    /// To the second, as causes and EventBridge's envelope have it.
    pub fn short_date(&self, time: Time) -> String {
        format!("{:.0}", self.timestamp(time))
    }
}

pub fn instance_arn(id: &InstanceId) -> String {
    format!("arn:aws:ec2:{REGION}:{NUMBER}:instance/{id}")
}

pub const fn transition_name(transition: Transition) -> &'static str {
    match transition {
        Transition::Launching => "autoscaling:EC2_INSTANCE_LAUNCHING",
        Transition::Terminating => "autoscaling:EC2_INSTANCE_TERMINATING",
    }
}
