//! CloudFormation templates, written by hand or by the CDK.

mod evaluate;
mod exports;
mod loops;
mod names;
mod resources;
mod stacks;
mod translate;
mod unresolved;
mod unused;
mod update_policy;
mod user_data;
pub(crate) mod yaml;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value;

use self::stacks::Deployment;
use crate::Error;
use crate::description::{Description, Source};
use crate::json::{entries, members, scalar};
use crate::notes::{at_most, excerpt};

const ROS_MARK: &str = "ROSTemplateFormatVersion";
const MARKS: [&str; 3] = ["Resources", "AWSTemplateFormatVersion", ROS_MARK];

/// A template as it is written. Templates give each other values, so none is read until all are there.
pub(crate) struct Template {
    file: String,
    body: Rc<Value>,
}

pub(crate) fn is_template(value: &Value) -> bool {
    MARKS.iter().any(|mark| value.get(mark).is_some_and(|member| !member.is_array()))
}

pub(crate) fn is_yaml_template(text: &str) -> bool {
    let mut keys =
        text.split(['\n', '\r']).filter_map(|line| Some(line.split_once(':')?.0.trim().trim_matches(['"', '\''])));
    keys.any(|key| MARKS.contains(&key))
}

/// Adds a file's template to those that are to be read, unless the same one is there already.
pub(crate) fn add(file: &str, body: Value, templates: &mut Vec<Template>) -> Result<(), Error> {
    let is_alibabas = |declared: &Value| declared["Type"].as_str().is_some_and(|name| name.starts_with("ALIYUN::"));
    if body.get(ROS_MARK).is_some() || members(&body["Resources"]).any(|(_, declared)| is_alibabas(declared)) {
        let error = Error::new(format!("{file}: is an Alibaba Cloud ROS template, which asgsim does not import"));
        return Err(error.help("deploy it, and import the output of `aliyun ess DescribeScalingGroups`"));
    }
    if !body["Resources"].is_object() {
        let error = Error::new(format!("{file}: has no `Resources`, so no auto scaling group"));
        return Err(error.help("give the whole of a CloudFormation template; this one may be cut short"));
    }
    if templates.iter().all(|other| *other.body != body) {
        templates.push(Template { file: file.into(), body: Rc::new(body) });
    }
    Ok(())
}

/// Reads the templates with the parameters that are `given`.
pub(crate) fn read(
    templates: &[Template],
    given: &BTreeMap<String, String>,
    description: &mut Description,
) -> Result<(), Error> {
    check_names(given, templates)?;
    templates.iter().try_for_each(|template| check_values(given, template, description))?;
    let mut deployment = Deployment::new(templates, given)?;
    let (resources, zones) = resources::read(&mut deployment, description)?;
    description.truncated.append(deployment.unread);
    description.notes.append(deployment.notes);
    note_what_is_absent(templates, description);
    resources
        .into_iter()
        .try_for_each(|(file, resource)| resource.read(file, Source::CloudFormation, &zones, description))
}

/// A misspelt parameter would silently keep its default.
fn check_names(given: &BTreeMap<String, String>, templates: &[Template]) -> Result<(), Error> {
    let declared = templates.iter().flat_map(|template| members(&template.body["Parameters"]));
    let declared: BTreeSet<_> = declared.map(|(name, _)| name.as_str()).collect();
    if templates.is_empty() && !given.is_empty() {
        return Err(Error::new("--parameter: no file is a CloudFormation template")
            .help("Terraform's variables are settled when its plan is made"));
    }
    match given.keys().find(|name| !declared.contains(name.as_str()) && !name.starts_with("AWS::")) {
        None => Ok(()),
        Some(name) => Err(Error::new(format!("--parameter: no parameter is named `{}`", excerpt(name)))
            .did_you_mean(name, declared.iter().copied())
            .help(format!("the parameters are: {}", at_most(200, &declared)))),
    }
}

fn check_values(
    given: &BTreeMap<String, String>,
    template: &Template,
    description: &mut Description,
) -> Result<(), Error> {
    for (name, declared) in members(&template.body["Parameters"]) {
        let allowed: Vec<_> = entries(&declared["AllowedValues"]).iter().filter_map(scalar).collect();
        let is_allowed = |value: &str| allowed.is_empty() || allowed.iter().any(|allowed| allowed == value.trim());
        match given.get(name) {
            Some(value) if !is_allowed(value) && !value.split(',').all(is_allowed) => {
                let error = Error::new(format!("--parameter: {} does not allow that value of {name}", template.file));
                return Err(error.help(format!("it allows: {}", at_most(20, &allowed))));
            }
            None if declared.get("Default").is_some() => description.notes.add(
                "The template's parameters take their defaults, unless given with --parameter NAME=VALUE. A deployed \
                 stack's may differ.",
            ),
            _ => {}
        }
    }
    Ok(())
}

fn note_what_is_absent(templates: &[Template], description: &mut Description) {
    for Template { file, .. } in templates {
        description
            .contents
            .add(format!("{file} is a CloudFormation template with no AWS::AutoScaling::AutoScalingGroup"));
        description
            .how_to_get_a_group
            .add("give the template that declares the group too; this one's hooks and policies are then joined to it");
    }
    if !description.switched_off.is_empty() {
        let addresses = at_most(20, description.switched_off.iter().map(|resource| &resource.address));
        description.notes.add(format!("Left out, as their conditions are false: {addresses}."));
    }
}
