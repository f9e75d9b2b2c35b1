//! `ecs describe-task-definition`: what a task reserves, and how long it has to start and to stop.

use std::collections::BTreeSet;

use asgsim_scenario::{PlacementConstraint, Span};

use super::service::placement_constraints;
use super::short_name;
use crate::Error;
use crate::json::{Object, seconds};
use crate::notes::{Notes, excerpt};

#[derive(Default)]
pub(crate) struct TaskDefinition {
    pub family: Option<String>,
    pub revision: Option<u32>,
    pub cpu: u32,
    pub memory: u32,
    /// Whether its containers are unresolved, so that only the task's own sizes are known.
    pub lacks_containers: bool,
    /// Each container's, or `None` for one that leaves it to the agent.
    pub stop_timeouts: BTreeSet<Option<Span>>,
    /// The longest start period among its essential containers' health checks, with one interval more.
    pub health_check_time: Span,
    /// The ports of the instance that it takes, each with whether it is for UDP.
    pub host_ports: BTreeSet<(u16, bool)>,
    pub has_own_interface: bool,
    pub needs_gpu: bool,
    pub is_only_for_fargate: bool,
    pub placement_constraints: Vec<PlacementConstraint>,
}

pub(crate) fn read(mut object: Object<'_>, notes: &mut Notes) -> Result<TaskDefinition, Error> {
    let arn = object.optional::<String>("taskDefinitionArn")?;
    let from_arn = arn.as_deref().and_then(|arn| short_name(arn).split_once(':'));
    let mode = object.optional::<String>("networkMode")?.unwrap_or_default().to_ascii_lowercase();
    let compatibilities = object.list::<String>("requiresCompatibilities")?;
    let mut definition = TaskDefinition {
        family: object.optional("family")?.or(from_arn.map(|(family, _)| family.into())),
        revision: object.optional("revision")?.or(from_arn.and_then(|(_, revision)| revision.parse().ok())),
        lacks_containers: object.has_unknown("containerDefinitions"),
        has_own_interface: mode == "awsvpc",
        is_only_for_fargate: compatibilities == ["FARGATE"],
        placement_constraints: placement_constraints(&mut object, notes)?,
        ..TaskDefinition::default()
    };
    for container in object.objects("containerDefinitions")? {
        definition.add(container, &mode)?;
    }
    let (cpu, memory) = sizes(&mut object)?;
    (definition.cpu, definition.memory) = (cpu.unwrap_or(definition.cpu), memory.unwrap_or(definition.memory));
    Ok(definition)
}

impl TaskDefinition {
    fn add(&mut self, mut container: Object<'_>, network_mode: &str) -> Result<(), Error> {
        // Tools that write every member give 0 for one that is not set.
        let mut positive = |key| Ok::<_, Error>(container.optional::<u32>(key)?.filter(|number| *number > 0));
        self.cpu = self.cpu.saturating_add(positive("cpu")?.unwrap_or(0));
        self.memory = self.memory.saturating_add(positive("memoryReservation")?.or(positive("memory")?).unwrap_or(0));
        self.stop_timeouts.insert(positive("stopTimeout")?.map(seconds));
        if let Some(mut check) = container.object("healthCheck")?
            && container.optional("essential")?.unwrap_or(true)
        {
            let (start, interval) = (check.optional("startPeriod")?, check.optional("interval")?);
            let time = seconds(start.unwrap_or(0)) + seconds(interval.unwrap_or(30));
            self.health_check_time = self.health_check_time.max(time);
        }
        for mut mapping in container.objects("portMappings")? {
            let port = match network_mode {
                "awsvpc" | "none" => None,
                "host" => mapping.optional("containerPort")?.or(mapping.optional("hostPort")?),
                _ => mapping.optional("hostPort")?,
            };
            let is_udp = mapping.optional::<String>("protocol")?.is_some_and(|it| it.eq_ignore_ascii_case("udp"));
            self.host_ports.extend(port.filter(|port| *port > 0).map(|port| (port, is_udp)));
        }
        for mut requirement in container.objects("resourceRequirements")? {
            self.needs_gpu |= requirement.optional::<String>("type")?.is_some_and(|kind| kind == "GPU");
        }
        Ok(())
    }
}

/// The CPU units and the MiB that a task or its definition has at its own level.
pub(super) fn sizes(object: &mut Object<'_>) -> Result<(Option<u32>, Option<u32>), Error> {
    let mut size = |key: &str, unit: &str| {
        let Some(text) = object.optional::<String>(key)? else { return Ok(None) };
        let cause = || format!("cannot read `{}`: expected a size such as `512` or `1 {unit}`", excerpt(&text));
        Ok(Some(parse_size(&text, unit).ok_or_else(|| object.error(key, cause()))?).filter(|size| *size > 0))
    };
    Ok((size("cpu", "vCPU")?, size("memory", "GB")?))
}

/// A plain number, or one in a `unit` that is 1024 times as large.
fn parse_size(text: &str, unit: &str) -> Option<u32> {
    let text = text.trim().to_ascii_lowercase();
    let size = match text.strip_suffix(&unit.to_ascii_lowercase()) {
        Some(number) => number.trim().parse::<f64>().ok()? * 1024.0,
        None => text.parse().ok()?,
    };
    (0.0..=f64::from(u32::MAX)).contains(&size).then(|| size.round() as u32)
}
