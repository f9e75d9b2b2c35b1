//! What a pod, or a template of one, asks of its node and how it stops.

use std::collections::BTreeSet;

use asgsim_scenario::{Quantity, Requests, Span, ZoneSpread};

use super::addons::{self, Addon};
use super::caveats::Caveat;
use super::pre_stop::PreStop;
use super::selector::{Labels, Selector, labels};
use crate::Error;
use crate::json::{Object, parsed};

pub(crate) const HOSTNAME_KEY: &str = "kubernetes.io/hostname";
pub(super) const ZONE_KEYS: &[&str] = &["topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"];
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

#[derive(Default, PartialEq)]
pub(crate) struct PodSpec {
    pub labels: Labels,
    pub requests: Requests,
    pub grace_period: Option<Span>,
    pub pre_stop: Option<Span>,
    /// The least time in which it can become Ready, by its probes' initial delays.
    pub probe_delay: Span,
    pub one_per_node: bool,
    pub zone_spread: Option<ZoneSpread>,
    /// The selectors behind those two. Each selects this pod, and may select other apps' too.
    pub spread_among: Vec<Selector>,
    pub zonal_volume: bool,
    pub local_storage: bool,
    pub safe_to_evict: Option<bool>,
    pub node_selector: Labels,
    pub addon: Option<Box<Addon>>,
    pub caveats: BTreeSet<Caveat>,
}

impl PodSpec {
    pub(super) fn read(own: Labels, annotations: &Labels, mut spec: Object<'_>) -> Result<Self, Error> {
        let safe_to_evict = annotations.get("cluster-autoscaler.kubernetes.io/safe-to-evict");
        let mut pod = Self {
            labels: own,
            grace_period: spec.optional("terminationGracePeriodSeconds")?,
            safe_to_evict: safe_to_evict.and_then(|value| value.parse().ok()),
            node_selector: labels(spec.take("nodeSelector")),
            ..Self::default()
        };
        pod.containers(&mut spec)?;
        pod.affinity(spec.object_or_empty("affinity")?)?;
        spec.objects("topologySpreadConstraints")?.into_iter().try_for_each(|constraint| pod.spread(constraint))?;
        for mut volume in spec.objects("volumes")? {
            let medium = volume.object("emptyDir")?.map(|mut it| it.optional::<String>("medium")).transpose()?;
            pod.local_storage |= volume.has("hostPath") || medium.is_some_and(|it| it.as_deref() != Some("Memory"));
            pod.zonal_volume |= volume.has("persistentVolumeClaim") || volume.has("awsElasticBlockStore");
        }
        for mut toleration in spec.objects("tolerations")? {
            let is_for_cordons =
                toleration.optional::<String>("key")?.is_none_or(|key| key == "node.kubernetes.io/unschedulable");
            if is_for_cordons && toleration.optional::<String>("effect")?.is_none_or(|effect| effect == "NoSchedule") {
                pod.caveats.insert(Caveat::ToleratesCordon);
            }
        }
        Ok(pod)
    }

    /// Sidecars run beside the later init containers, and then beside the others. The scheduler reserves the peak.
    fn containers(&mut self, spec: &mut Object<'_>) -> Result<(), Error> {
        let on_host_network = spec.optional("hostNetwork")? == Some(true);
        let (mut running, mut peak, mut sleeps) = (Requests::default(), Requests::default(), BTreeSet::new());
        for (key, is_init) in [("initContainers", true), ("containers", false)] {
            for mut container in spec.objects(key)? {
                let with_it = running.combined(self.requests_of(&mut container)?, u64::saturating_add);
                peak = peak.combined(with_it, u64::max);
                if is_init && container.optional::<String>("restartPolicy")?.as_deref() != Some("Always") {
                    continue;
                }
                running = with_it;
                for probe in ["startupProbe", "readinessProbe"] {
                    let delay = container.object_or_empty(probe)?.optional("initialDelaySeconds")?;
                    self.probe_delay = self.probe_delay.max(delay.unwrap_or_default());
                }
                let PreStop { sleep, does_more } = PreStop::read(&mut container)?;
                self.caveats.extend(does_more.then_some(Caveat::UnknownPreStop));
                // A sidecar is stopped only after the others, so it needs no sleep of its own.
                sleeps.extend((!is_init || sleep.is_some()).then_some(sleep));
                for mut port in container.objects("ports")? {
                    if on_host_network || port.optional::<u32>("hostPort")? > Some(0) {
                        self.one_per_node = true;
                        self.caveats.insert(Caveat::HostPort);
                    }
                }
                self.addon = self.addon.take().or(addons::read(container)?.map(Box::new));
            }
        }
        self.pre_stop = sleeps.last().copied().flatten();
        self.caveats.extend((sleeps.len() > 1).then_some(Caveat::UnevenPreStop));
        let overhead = amounts(&mut spec.object_or_empty("overhead")?, Requests::default())?;
        // Requests of the pod as a whole take the place of its containers'.
        let whole = amounts(&mut spec.object_or_empty("resources")?.object_or_empty("requests")?, peak)?;
        self.requests = whole.combined(overhead, u64::saturating_add);
        if self.requests.cpu.max(self.requests.memory) > Quantity::MAX {
            return Err(spec.error("containers", format!("together they request more than {}", Quantity::MAX)));
        }
        Ok(())
    }

    /// A limit with no request is the request.
    fn requests_of(&mut self, container: &mut Object<'_>) -> Result<Requests, Error> {
        let (mut resources, mut requests) = (container.object_or_empty("resources")?, Requests::default());
        for key in ["limits", "requests"] {
            let mut stated = resources.object_or_empty(key)?;
            requests = amounts(&mut stated, requests)?;
            if stated.members_mut().values().any(|amount| parsed(amount) != Some(Quantity::default())) {
                self.caveats.insert(Caveat::OtherResources);
            }
        }
        Ok(requests)
    }

    fn affinity(&mut self, mut affinity: Object<'_>) -> Result<(), Error> {
        if affinity.object_or_empty("nodeAffinity")?.has(REQUIRED) {
            self.caveats.insert(Caveat::NodeSelection);
        }
        if !affinity.object_or_empty("podAffinity")?.objects(REQUIRED)?.is_empty() {
            self.caveats.insert(Caveat::PodAffinity);
        }
        for mut term in affinity.object_or_empty("podAntiAffinity")?.objects(REQUIRED)? {
            let is_kept = self.keeps_own_apart(&mut term, &[HOSTNAME_KEY])?;
            self.one_per_node |= is_kept;
            if !is_kept || !term.list::<String>("namespaces")?.is_empty() || term.has("namespaceSelector") {
                self.caveats.insert(Caveat::PodAffinity);
            }
        }
        Ok(())
    }

    fn spread(&mut self, mut constraint: Object<'_>) -> Result<(), Error> {
        if constraint.optional::<String>("whenUnsatisfiable")?.as_deref() == Some("ScheduleAnyway") {
            return Ok(());
        }
        let is_kept = self.keeps_own_apart(&mut constraint, ZONE_KEYS)?;
        if is_kept {
            self.zone_spread = Some(ZoneSpread { max_skew: constraint.required("maxSkew")? });
        }
        let heeds_taints = constraint.optional::<String>("nodeTaintsPolicy")?.as_deref() == Some("Honor");
        if !is_kept || heeds_taints || constraint.optional::<u32>("minDomains")? > Some(1) {
            self.caveats.insert(Caveat::Spread);
        }
        Ok(())
    }

    /// Whether a rule goes by one of these topology keys, and counts this pod's own kind.
    fn keeps_own_apart(&mut self, rule: &mut Object<'_>, keys: &[&str]) -> Result<bool, Error> {
        let has_key = keys.contains(&rule.required::<String>("topologyKey")?.as_str());
        let selector = Selector::read(rule, "labelSelector")?.filter(|it| has_key && it.matches(&self.labels));
        Ok(selector.map(|selector| self.spread_among.push(selector)).is_some())
    }
}

fn amounts(stated: &mut Object<'_>, otherwise: Requests) -> Result<Requests, Error> {
    Ok(Requests {
        cpu: stated.optional("cpu")?.unwrap_or(otherwise.cpu),
        memory: stated.optional("memory")?.unwrap_or(otherwise.memory),
    })
}
