//! The AWS CLI commands that messages name, ready to paste into a shell.

use asgsim_scenario::Name;

pub(crate) const SAVE_GROUPS: &str =
    "save the group with `aws autoscaling describe-auto-scaling-groups --output json > group.json`";

pub(crate) const SAVE_ACTIVITIES: &str = "save the history with `aws autoscaling describe-scaling-activities \
    --auto-scaling-group-name NAME --output json > activities.json`";

/// The command that describes one group.
pub(crate) fn describe_group(group: &Name) -> String {
    describe("auto-scaling-groups", group).replacen("-group-name", "-group-names", 1)
}

/// An `aws autoscaling` command that lists a part of one group.
pub(crate) fn describe(part: &str, group: &Name) -> String {
    format!("aws autoscaling describe-{part} {} --output json", flag("auto-scaling-group-name", group))
}

/// The command that gives a predictive policy's forecast, with placeholders for its hours.
pub(crate) fn get_forecast(group: &Name, policy: &Name) -> String {
    let (group, policy) = (flag("auto-scaling-group-name", group), flag("policy-name", policy));
    format!(
        "aws autoscaling get-predictive-scaling-forecast {group} {policy} --start-time FROM --end-time TO --output json"
    )
}

fn flag(name: &str, value: &Name) -> String {
    // Only after `=` can a value begin with a hyphen.
    let between = if value.as_str().starts_with('-') { '=' } else { ' ' };
    format!("--{name}{between}{}", shell_word(value.as_str()))
}

/// The command whose output gives the launch times of a group's instances.
pub fn describe_machines(group: &Name) -> String {
    const TAG: &str = "tag:aws:autoscaling:groupName";
    // The CLI's shorthand gives commas, quotes and brackets a meaning, and EC2's filters have wildcards.
    let filter = if group.as_str().chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)) {
        format!("Name={TAG},Values={group}")
    } else {
        let literal = group.as_str().replace('\\', r"\\").replace('*', r"\*").replace('?', r"\?");
        serde_json::json!([{ "Name": TAG, "Values": [literal] }]).to_string()
    };
    format!("aws ec2 describe-instances --filters {} --output json", shell_word(&filter))
}

/// The commands that describe a balancer's health checks and its draining. They have placeholders, because an ARN would
/// reveal the account id.
pub(crate) fn describe_balancer(is_classic: bool) -> [&'static str; 2] {
    if is_classic {
        [
            "aws elb describe-load-balancers --output json",
            "aws elb describe-load-balancer-attributes --load-balancer-name NAME --output json",
        ]
    } else {
        [
            "aws elbv2 describe-target-groups --output json",
            "aws elbv2 describe-target-group-attributes --target-group-arn ARN --output json",
        ]
    }
}

pub(crate) fn shell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:,=".contains(c)) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
