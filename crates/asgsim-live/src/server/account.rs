//! The fictitious AWS account that the group is in: its ARNs and ids.

use asgsim_engine::event::Token;
use asgsim_kernel::{Seed, Time};
use asgsim_scenario::{BalancerKind, InstanceId, Name, Scenario, Transition};
use jiff::Timestamp;

use super::dates::Calendar;

pub const NUMBER: &str = "123456789012";
pub const REGION: &str = "us-east-1";
pub const IMAGE: &str = "ami-00000000000000000";

/// Clients need a type, and a scenario need not give one.
const ASSUMED_INSTANCE_TYPE: &str = "m5.large";

#[derive(Clone)]
pub struct Account {
    pub group: Name,
    pub alarms: Vec<Name>,
    pub balancer: Option<BalancerKind>,
    pub has_ecs_cluster: bool,
    /// The type of the instances whose own is not known.
    pub instance_type: Name,
    pub calendar: Calendar,
    pub created: Timestamp,
    seed: Seed,
}

impl Account {
    pub fn new(scenario: &Scenario, calendar: Calendar) -> Self {
        let overrides = scenario.group.instance_types().iter().map(|listed| &listed.instance_type);
        let mut types = overrides.chain(scenario.instances.iter().filter_map(|listed| listed.instance_type.as_ref()));
        Self {
            group: scenario.group.name.clone(),
            alarms: scenario.all_alarms().map(|alarm| alarm.name.clone()).collect(),
            balancer: scenario.load_balancer.as_ref().map(|balancer| balancer.kind),
            has_ecs_cluster: scenario.ecs.is_some(),
            instance_type: types.next().cloned().unwrap_or(ASSUMED_INSTANCE_TYPE.into()),
            calendar,
            created: calendar.date(Time::ZERO),
            seed: Seed::new(scenario.seed),
        }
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

    /// The group's target group, which has the group's name, unless it has none or a Classic Load Balancer.
    pub fn target_group_arn(&self) -> Option<String> {
        self.balancer.filter(|kind| *kind != BalancerKind::Classic)?;
        let (name, id) = (&self.group, self.id("target-group", 0).replace('-', ""));
        Some(format!("arn:aws:elasticloadbalancing:{REGION}:{NUMBER}:targetgroup/{name}/{id:.16}"))
    }

    /// The name of the group's Classic Load Balancer, if it has one.
    pub fn classic_balancer(&self) -> Option<&Name> {
        (self.balancer == Some(BalancerKind::Classic)).then_some(&self.group)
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
