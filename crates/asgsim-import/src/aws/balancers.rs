//! Target groups, classic load balancers, and their attributes. Only what bears on draining and health is read.

use asgsim_scenario::{Algorithm, BalancerKind, LoadBalancer, LoadBalancerKeys, Name, Span};

use crate::Error;
use crate::description::{Attached, Balancer, Description, DrainSettings, FromFile, GroupPart};
use crate::json::{Object, known, seconds};
use crate::notes::Notes;

const DELAY: &str = "deregistration_delay.timeout_seconds";

/// The balancers that a group, or an attachment to one, refers to.
pub(super) fn attached(object: &mut Object<'_>) -> Result<Vec<Attached>, Error> {
    const UNRESOLVED: &str = "(unresolved)";
    let mut attached = Vec::new();
    for (key, is_classic) in [("LoadBalancerNames", true), ("TargetGroupARNs", false)] {
        let unresolved = object.has_unknown(key).then(|| UNRESOLVED.into());
        attached.extend(object.list(key)?.into_iter().chain(unresolved).map(|id| Attached { id, is_classic }));
    }
    for mut source in object.objects("TrafficSources")? {
        let id: String = source.optional("Identifier")?.unwrap_or_else(|| UNRESOLVED.into());
        let is_classic = source.optional::<String>("Type")?.is_some_and(|kind| kind == "elb");
        if attached.iter().all(|listed| listed.id != id) {
            attached.push(Attached { id, is_classic });
        }
    }
    Ok(attached)
}

pub(crate) fn attachment(mut object: Object<'_>, _: &mut Notes) -> Result<GroupPart<Vec<Attached>>, Error> {
    let name: Name = object.required("Name")?;
    Ok(GroupPart { group: object.optional("AutoScalingGroupName")?, name, part: attached(&mut object)? })
}

/// A template or plan gives a target group's `Attributes` with it; the CLI has another command for them.
pub(super) fn target_group(mut object: Object<'_>, notes: &mut Notes) -> Result<Balancer, Error> {
    let protocol = object.optional::<String>("Protocol")?.map(|protocol| protocol.to_ascii_uppercase());
    if protocol.as_deref() == Some("GENEVE") {
        notes.add("A Gateway Load Balancer is not modelled, and is taken as a network one.");
    }
    let kind = |protocol: &str| match protocol {
        "HTTP" | "HTTPS" => Some(BalancerKind::Application),
        "TCP" | "TLS" | "UDP" | "TCP_UDP" | "QUIC" | "TCP_QUIC" | "GENEVE" => Some(BalancerKind::Network),
        _ => None,
    };
    let keys = LoadBalancerKeys {
        kind: protocol.and_then(|protocol| known("Protocol", &protocol, kind, notes)),
        health_check_interval: object.optional("HealthCheckIntervalSeconds")?.map(seconds),
        unhealthy_threshold: object.optional("UnhealthyThresholdCount")?,
        healthy_threshold: object.optional("HealthyThresholdCount")?,
        ..LoadBalancerKeys::default()
    };
    let draining = object.has("Attributes").then(|| target_draining(&mut object, notes)).transpose()?;
    Ok(Balancer { id: object.required("TargetGroupArn")?, keys, draining: draining.map(|(draining, _)| draining) })
}

pub(super) fn classic(mut object: Object<'_>, _: &mut Notes) -> Result<Balancer, Error> {
    let mut keys = LoadBalancerKeys { kind: Some(BalancerKind::Classic), ..LoadBalancerKeys::default() };
    if let Some(mut check) = object.object("HealthCheck")? {
        keys.health_check_interval = check.optional("Interval")?.map(seconds);
        keys.unhealthy_threshold = check.optional("UnhealthyThreshold")?;
        keys.healthy_threshold = check.optional("HealthyThreshold")?;
    }
    Ok(Balancer { id: object.required("LoadBalancerName")?, keys, draining: classic_draining(&mut object)? })
}

pub(super) fn kind(mut object: Object<'_>, _: Notes, description: &mut Description) -> Result<(), Error> {
    description.balancer_kinds.extend(object.optional::<String>("Type")?.as_deref().and_then(BalancerKind::parse));
    Ok(())
}

/// The output of `describe-target-group-attributes`, or of the classic `describe-load-balancer-attributes`.
pub(super) fn attributes(mut page: Object<'_>, description: &mut Description) -> Result<(), Error> {
    let (file, mut notes) = (page.file, Notes::default());
    let (item, has_delay) = match classic_draining(&mut page)? {
        Some(draining) => (draining, true),
        None => target_draining(&mut page, &mut notes)?,
    };
    description.contents.add(format!("{file} lists a balancer's attributes"));
    if has_delay && let Some(balancer) = described_just_before(file, item, description) {
        balancer.item.draining = Some(item);
        balancer.notes.append(notes);
    } else if has_delay {
        description.drain_settings.push(FromFile { file: file.into(), address: file.into(), item, notes });
    } else {
        description
            .notes
            .add(format!("Ignored the attributes in {file}: with no {DELAY}, they are not a target group's."));
    }
    Ok(())
}

/// Attributes do not name their balancer. But in a file where each balancer is followed by its attributes, as a loop
/// over them leaves it, they are those of the last one.
fn described_just_before<'d>(
    file: &str,
    attributes: DrainSettings,
    Description { balancers, drain_settings, .. }: &'d mut Description,
) -> Option<&'d mut FromFile<Balancer>> {
    let is_waiting = |balancer: &FromFile<Balancer>| balancer.address == file && balancer.item.draining.is_none();
    let (last, earlier) = balancers.split_last_mut()?;
    let alternates = !earlier.last().is_some_and(is_waiting) && drain_settings.last().is_none_or(|it| it.file != file);
    (alternates && is_waiting(last) && last.item.attached().is_classic == attributes.is_classic).then_some(last)
}

/// A target group's attributes, and whether they state the delay.
fn target_draining(object: &mut Object<'_>, notes: &mut Notes) -> Result<(DrainSettings, bool), Error> {
    let (mut delay, mut connection_termination, mut algorithm) = (None, None, None);
    for mut attribute in object.objects("Attributes")? {
        match attribute.optional::<String>("Key")?.as_deref() {
            Some(DELAY) => delay = attribute.optional("Value")?.map(seconds),
            Some("deregistration_delay.connection_termination.enabled") => {
                connection_termination = attribute.optional("Value")?;
            }
            Some("load_balancing.algorithm.type") => algorithm = attribute.word("Value", Algorithm::parse, notes)?,
            Some(key @ ("slow_start.duration_seconds" | "stickiness.enabled")) => {
                let value = attribute.optional::<String>("Value")?;
                if value.is_some_and(|value| value != "0" && value != "false") {
                    notes.add(format!("The target group's {key} is not modelled."));
                }
            }
            _ => {}
        }
    }
    let usual = LoadBalancer::default().deregistration_delay;
    Ok((
        DrainSettings { is_classic: false, delay: delay.unwrap_or(usual), connection_termination, algorithm },
        delay.is_some(),
    ))
}

fn classic_draining(object: &mut Object<'_>) -> Result<Option<DrainSettings>, Error> {
    let Some(mut attributes) = object.object("LoadBalancerAttributes")? else { return Ok(None) };
    let mut delay = Span::ZERO;
    if let Some(mut draining) = attributes.object("ConnectionDraining")?
        && draining.optional("Enabled")?.unwrap_or(false)
    {
        delay = draining.optional("Timeout")?.map_or(LoadBalancer::default().deregistration_delay, seconds);
    }
    Ok(Some(DrainSettings { is_classic: true, delay, connection_termination: None, algorithm: None }))
}
