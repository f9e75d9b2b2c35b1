//! The output of `terraform show -json`, for a plan or a state.

mod address;
mod arguments;
mod ecs;
mod link;
mod plan;
mod referents;
mod replacement;
mod resolve;
mod stale;
mod translate;
mod triggers;
mod unused;

use serde_json::Value;

use self::arguments::Arguments;
use self::link::{TARGET_GROUPS, identity};
use self::plan::{Instance, Plan};
use self::resolve::Resolver;
use self::stale::Detached;
use crate::Error;
use crate::declared::{Kind, Zones};
use crate::description::{Description, OldGroup, Source};

/// Files of Terraform's that are not that output, by a member that they have.
const OTHERS: &[(&str, &str)] = &[
    ("lineage", "Terraform's own state file"),
    ("@level", "the log that `terraform plan -json` prints"),
    ("resource", "Terraform's source, whose values only Terraform can work out"),
];

pub(crate) fn is_output(value: &Value) -> bool {
    let marks = ["format_version", "planned_values", "terraform_version"];
    marks.iter().chain(OTHERS.iter().map(|(mark, _)| mark)).any(|mark| value.get(mark).is_some())
}

pub(crate) fn is_source(text: &str) -> bool {
    const BLOCKS: &[&str] =
        &["resource \"", "module \"", "variable \"", "provider \"", "data \"", "terraform {", "locals {"];
    text.lines().any(|line| BLOCKS.iter().any(|block| line.starts_with(block)))
}

pub(crate) fn needs_terraform_show(file: &str, what: &str) -> Error {
    Error::new(format!("{file}: is {what}"))
        .help("for a plan, run `terraform plan -out plan.bin && terraform show -json plan.bin > plan.json`")
        .help("for what is deployed, run `terraform show -json > state.json`")
}

pub(crate) fn read(file: &str, output: &Value, description: &mut Description) -> Result<(), Error> {
    if let Some((_, what)) = OTHERS.iter().find(|(mark, _)| output.get(mark).is_some()) {
        return Err(needs_terraform_show(file, what));
    }
    let is_plan = output.get("planned_values").is_some();
    description.has_plan |= is_plan;
    let is_prior = is_plan && description.takes_prior_state;
    let plan = if is_prior { Plan::prior_state(output) } else { Plan::new(output) };
    let has_alibaba = plan.instances().any(|instance| instance.block.type_name == "alicloud_ess_scaling_group");
    let what = if is_prior { "a plan that starts from a state" } else { "Terraform's output" };
    description.contents.add(format!("{file} is {what} with no aws_autoscaling_group"));
    description.how_to_get_a_group.add(if has_alibaba {
        "for an Alibaba group, import the output of `aliyun ess DescribeScalingGroups`"
    } else {
        "run `terraform show -json` in the configuration and workspace that declare the group"
    });
    let zones = zones_of_subnets(&plan);
    let (mut resolver, detached) = (Resolver::new(&plan), Detached::new(output));
    for instance in plan.instances() {
        if asks_for_spot(instance) {
            description.spot_sources.extend(instance.names());
        }
        if let Some(user_data) = ecs::user_data(instance) {
            description.ecs.user_data.push(user_data);
            continue;
        }
        let Some(kind) = kind(instance) else {
            description.unused.extend((!instance.block.is_data).then(|| unused::read(instance, &plan, &mut resolver)));
            continue;
        };
        let mut arguments = Arguments::new(&plan, &mut resolver, instance, &mut description.ambiguities).resolve();
        if kind == Kind::Group && !instance.is_new() {
            detached.update(&mut arguments, &instance.change["before"]);
        }
        let mut resource = translate::resource(kind, instance, &arguments);
        if kind == Kind::Group {
            replacement::apply(&mut resource, file, instance, &arguments, output)?;
        }
        if kind == Kind::NodeGroup && instance.is_new() && instance.change["before"].is_object() {
            resource
                .notes
                .add_gap("The plan replaces the node group, and the scenario does not show that replacement.");
        }
        if triggers::starts_rollout(kind, instance) {
            resource.before_planned_rollout = Some(match kind {
                Kind::Group => replacement::old_sources(&mut resource, file, instance)?,
                _ => OldGroup::default(),
            });
        }
        resource.read(file, Source::Terraform, &zones, description)?;
    }
    Ok(())
}

fn kind(instance: &Instance<'_>) -> Option<Kind> {
    Some(match instance.block.type_name {
        "aws_elb" => Kind::ClassicBalancer,
        type_name if TARGET_GROUPS.contains(&type_name) => Kind::TargetGroup,
        // A data source tells all that matters of a balancer, but not of anything else.
        _ if instance.block.is_data => return None,
        "aws_autoscaling_group" => Kind::Group,
        "aws_eks_node_group" => Kind::NodeGroup,
        "aws_autoscaling_lifecycle_hook" => Kind::Hook,
        "aws_autoscaling_policy" => Kind::Policy,
        "aws_autoscaling_schedule" => Kind::Schedule,
        "aws_autoscaling_attachment" | "aws_autoscaling_traffic_source_attachment" => Kind::Attachment,
        "aws_cloudwatch_metric_alarm" => Kind::Alarm,
        other => Kind::Ecs(ecs::part(other)?),
    })
}

fn zones_of_subnets(plan: &Plan<'_>) -> Zones {
    let subnets = plan.instances().filter(|instance| instance.block.type_name == "aws_subnet");
    subnets.filter_map(|subnet| Some((identity(subnet), subnet.shown("availability_zone")?.into()))).collect()
}

fn asks_for_spot(instance: &Instance<'_>) -> bool {
    match instance.block.type_name {
        "aws_launch_template" => instance.values["instance_market_options"][0]["market_type"] == "spot",
        "aws_launch_configuration" => instance.values["spot_price"].as_str().is_some_and(|price| !price.is_empty()),
        _ => false,
    }
}
