//! The arguments that refer to other resources, and what each can refer to.

use super::plan::Instance;

pub(super) const TARGET_GROUPS: &[&str] = &["aws_lb_target_group", "aws_alb_target_group"];

/// What an argument refers to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Link {
    Group,
    /// What an alarm invokes.
    Action,
    Alarm,
    TargetGroup,
    ClassicBalancer,
    /// A balancer of either kind.
    TrafficSource,
    Subnet,
    LaunchTemplate,
    LaunchConfiguration,
    /// A target group of any kind, as an ECS service can have.
    ServiceTargetGroup,
    /// A managed resource of this type.
    Resource(&'static str),
    /// The argument is a plain value.
    Nothing,
}

/// Whether an argument holds one name or a list of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arity {
    One,
    Many,
}

impl Link {
    /// What an `argument` of this `block` refers to, unless it is a plain value.
    pub fn of(block: &str, argument: &str) -> Option<(Self, Arity)> {
        use Arity::{Many, One};
        Some(match (block, argument) {
            (_, "autoscaling_group_name" | "AutoScalingGroupName") | ("metric_dimension", "value") => {
                (Self::Group, One)
            }
            (_, "auto_scaling_group_arn") => (Self::Group, One),
            ("load_balancer", "target_group_arn") => (Self::ServiceTargetGroup, One),
            ("load_balancer", "elb_name") => (Self::Resource("aws_elb"), One),
            (_, "capacity_provider") => (Self::Resource("aws_ecs_capacity_provider"), One),
            (_, "capacity_providers") => (Self::Resource("aws_ecs_capacity_provider"), Many),
            ("", "cluster" | "cluster_name") => (Self::Resource("aws_ecs_cluster"), One),
            ("", "task_definition") => (Self::Resource("aws_ecs_task_definition"), One),
            ("", "resource_id") => (Self::Resource("aws_ecs_service"), One),
            (_, "alarm_actions" | "ok_actions" | "insufficient_data_actions") => (Self::Action, Many),
            ("alarm_specification", "alarms") => (Self::Alarm, Many),
            (_, "target_group_arns") => (Self::TargetGroup, Many),
            (_, "lb_target_group_arn" | "alb_target_group_arn") => (Self::TargetGroup, One),
            (_, "load_balancers") => (Self::ClassicBalancer, Many),
            (_, "elb") => (Self::ClassicBalancer, One),
            ("traffic_source", "identifier") => (Self::TrafficSource, One),
            (_, "vpc_zone_identifier" | "subnet_ids") => (Self::Subnet, Many),
            (_, "launch_configuration") => (Self::LaunchConfiguration, One),
            ("launch_template", "id" | "name") | (_, "launch_template_id" | "launch_template_name") => {
                (Self::LaunchTemplate, One)
            }
            _ => return None,
        })
    }

    /// Whether it can name this instance. That includes what asgsim does not import: an alarm that may notify a topic
    /// need not invoke the policy beside it.
    pub fn can_name(self, instance: &Instance<'_>) -> bool {
        let type_name = instance.block.type_name;
        match self {
            Self::Group => ["aws_autoscaling_group", "aws_eks_node_group"].contains(&type_name),
            Self::Action if type_name == "aws_autoscaling_policy" => {
                instance.shown("policy_type").is_none_or(|kind| ["SimpleScaling", "StepScaling"].contains(&kind))
            }
            Self::Action => ["aws_sns_topic", "aws_appautoscaling_policy", "aws_lambda_function"].contains(&type_name),
            Self::Alarm => type_name == "aws_cloudwatch_metric_alarm",
            // A group's instances cannot join a target group of addresses or functions.
            Self::TargetGroup => {
                TARGET_GROUPS.contains(&type_name)
                    && instance.shown("target_type").is_none_or(|kind| kind == "instance")
            }
            Self::ClassicBalancer => type_name == "aws_elb",
            Self::TrafficSource => Self::TargetGroup.can_name(instance) || Self::ClassicBalancer.can_name(instance),
            Self::Subnet => type_name == "aws_subnet",
            Self::LaunchTemplate => type_name == "aws_launch_template",
            Self::LaunchConfiguration => type_name == "aws_launch_configuration",
            Self::ServiceTargetGroup => TARGET_GROUPS.contains(&type_name),
            Self::Resource(wanted) => type_name == wanted && !instance.block.is_data,
            Self::Nothing => false,
        }
    }

    /// Whether an attribute of this instance, which it cannot name, may still hold the argument's value. A security
    /// group's id is never a balancer's name, but a stack's output can be anything.
    pub fn can_come_from(self, instance: &Instance<'_>) -> bool {
        const OPAQUE_VALUE_TYPES: &[&str] =
            &["aws_cloudformation_stack", "aws_ssm_parameter", "aws_vpclattice_target_group"];
        let type_name = instance.block.type_name;
        self == Self::Nothing
            || instance.block.is_data
            || !type_name.starts_with("aws_")
            || OPAQUE_VALUE_TYPES.contains(&type_name)
    }
}

/// What other resources call it: its ARN, name or id where that is known and can be shown, else its address.
pub(super) fn identity(instance: &Instance<'_>) -> String {
    let key = match instance.block.type_name {
        "aws_autoscaling_group" | "aws_eks_node_group" if !instance.block.is_data => return instance.address.clone(),
        "aws_autoscaling_group" | "aws_elb" | "aws_launch_configuration" | "aws_launch_template" => "name",
        type_name if type_name.starts_with("aws_ecs_") => return instance.address.clone(),
        "aws_cloudwatch_metric_alarm" => "alarm_name",
        "aws_subnet" => "id",
        _ => "arn",
    };
    instance.shown(key).unwrap_or(&instance.address).into()
}
