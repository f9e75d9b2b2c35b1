//! The container agent's settings, which only user data shows. Nothing else of that text is kept.

use asgsim_scenario::Span;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::Error;
use crate::description::Description;
use crate::json::Object;
use crate::notes::Notes;

/// Each setting as the agent's variable, and as Bottlerocket's key.
const CLUSTER: [&str; 2] = ["ECS_CLUSTER", "cluster"];
pub(crate) const STOP_TIMEOUT: [&str; 2] = ["ECS_CONTAINER_STOP_TIMEOUT", "container-stop-timeout"];
pub(crate) const SPOT_DRAINING: [&str; 2] = ["ECS_ENABLE_SPOT_INSTANCE_DRAINING", "enable-spot-instance-draining"];

/// The user data of a launch configuration, or of one version of a launch template.
pub(crate) struct UserData {
    /// Every name that its template or configuration has.
    pub names: Vec<String>,
    /// The version's number, and whether it is the default. A declared template has only the one version.
    pub version: Option<(u32, bool)>,
    /// `None` if the text is unresolved or compressed.
    pub agent: Option<Agent>,
}

#[derive(Clone, Default)]
pub(crate) struct Agent {
    /// Whether the text has anything to do with ECS.
    pub is_mentioned: bool,
    pub cluster: Option<String>,
    pub stop_timeout: Option<Span>,
    pub drains_spot: Option<bool>,
    /// The settings that are given a value which is unresolved, or which the agent would not take.
    pub unreadable: Vec<&'static str>,
}

impl Agent {
    /// Reads user data in the form that EC2 takes.
    pub fn from_base64(encoded: &str) -> Option<Self> {
        let bytes = BASE64_STANDARD.decode(encoded.split_whitespace().collect::<String>()).ok()?;
        Some(Self::from_text(std::str::from_utf8(&bytes).ok()?))
    }

    pub fn from_text(text: &str) -> Self {
        let mut agent = Self { is_mentioned: text.contains("ECS") || text.contains("settings.ecs"), ..Self::default() };
        let is_name = |name: &&str| !name.is_empty() && !name.contains(['$', '{', '`', '%']);
        agent.cluster = setting(text, CLUSTER).filter(is_name).map(|name| super::short_name(name).into());
        if let Some(value) = setting(text, STOP_TIMEOUT) {
            // The agent reads Go's durations, which must have a unit.
            agent.stop_timeout = value.parse().ok().filter(|_| value.ends_with(['s', 'm', 'h']));
            agent.unreadable.extend(agent.stop_timeout.is_none().then_some(STOP_TIMEOUT[0]));
        }
        if let Some(value) = setting(text, SPOT_DRAINING) {
            agent.drains_spot = value.to_ascii_lowercase().replace("$true", "true").parse().ok();
            agent.unreadable.extend(agent.drains_spot.is_none().then_some(SPOT_DRAINING[0]));
        }
        agent
    }
}

/// The last value that a script gives a setting, in a shell's, PowerShell's or TOML's way of writing that.
fn setting<'t>(text: &'t str, [variable, key]: [&str; 2]) -> Option<&'t str> {
    const QUOTES: [char; 3] = ['"', '\'', '\\'];
    let is_bottlerocket = text.contains("[settings.ecs]");
    let value_in = |line: &'t str| {
        let code = line.split(" #").next()?;
        let after_key = code.strip_prefix(key).filter(|_| is_bottlerocket);
        let after_variable = code.rmatch_indices(variable).map(|(at, _)| &code[at + variable.len()..]);
        let mut after = after_key.into_iter().chain(after_variable);
        let value = after.find_map(|rest| rest.trim_start_matches(QUOTES).trim_start().strip_prefix(['=', ',']))?;
        let is_end = |c: char| c.is_whitespace() || QUOTES.contains(&c) || ";,>|&)".contains(c);
        value.trim_start().trim_start_matches(QUOTES).split(is_end).next()
    };
    text.lines().rev().map(str::trim).filter(|line| !line.starts_with('#')).find_map(value_in)
}

/// An entry of `ec2 describe-launch-template-versions`.
pub(crate) fn template_version(mut object: Object<'_>, _: Notes, description: &mut Description) -> Result<(), Error> {
    let names = [object.optional("LaunchTemplateId")?, object.optional("LaunchTemplateName")?];
    let text = object.object_or_empty("LaunchTemplateData")?.optional::<String>("UserData")?;
    description.ecs.user_data.push(UserData {
        names: names.into_iter().flatten().collect(),
        version: object.optional("VersionNumber")?.zip(Some(object.optional("DefaultVersion")?.unwrap_or(false))),
        agent: Agent::from_base64(&text.unwrap_or_default()),
    });
    Ok(())
}

#[test]
fn a_setting_is_found_however_the_script_writes_it() {
    let texts = [
        "echo ECS_CONTAINER_STOP_TIMEOUT=1m30s>>/etc/ecs/ecs.config",
        "ECS_CONTAINER_STOP_TIMEOUT=5s\r\necho \"ECS_CONTAINER_STOP_TIMEOUT=90s\"\r\n# ECS_CONTAINER_STOP_TIMEOUT=1s",
        r#"printf 'ECS_CLUSTER=a\nECS_CONTAINER_STOP_TIMEOUT="90s"\n' # ECS_CONTAINER_STOP_TIMEOUT=1s"#,
        r#"[Environment]::SetEnvironmentVariable("ECS_CONTAINER_STOP_TIMEOUT", "90s", "Machine")"#,
        "[settings.ecs]\ncontainer-stop-timeout = \"90s\"",
    ];
    for text in texts {
        assert_eq!(Agent::from_text(text).stop_timeout, Some(Span::from_secs(90)), "{text}");
    }
    for value in ["90", "$TIMEOUT", "${Timeout}s"] {
        assert_eq!(Agent::from_text(&format!("ECS_CONTAINER_STOP_TIMEOUT={value}")).unreadable, [STOP_TIMEOUT[0]]);
    }
}
