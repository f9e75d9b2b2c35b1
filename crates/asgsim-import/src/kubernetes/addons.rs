//! The settings of aws-node-termination-handler and Cluster Autoscaler, from the container that runs one.
//!
//! Only the settings that are named here are looked at, and each is kept only as a number, a time or a switch.

use std::collections::BTreeMap;
use std::str::FromStr;

use asgsim_scenario::{Clearable, ClusterAutoscaler, NodeTerminationHandler, TerminationHandlerMode};

use crate::Error;
use crate::json::{Object, seconds};

pub(crate) const HANDLER: &str = "aws-node-termination-handler";
pub(crate) const AUTOSCALER: &str = "cluster-autoscaler";

#[derive(PartialEq)]
pub(crate) struct Addon {
    pub table: Table,
    /// Whether it acts only on what has its tag.
    pub checks_tag: bool,
    /// The settings that are given, but are not modelled or have a value that cannot be read.
    pub unread: Vec<&'static str>,
}

#[derive(PartialEq)]
pub(crate) enum Table {
    Handler(NodeTerminationHandler),
    Autoscaler(ClusterAutoscaler),
}

pub(super) fn read(mut container: Object<'_>) -> Result<Option<Addon>, Error> {
    let image = container.optional::<String>("image")?.unwrap_or_default();
    let program = image.rsplit('/').next().and_then(|name| name.split([':', '@']).next()).unwrap_or_default();
    let program = ["-amd64", "-arm64"].iter().find_map(|suffix| program.strip_suffix(suffix)).unwrap_or(program);
    let mut settings = Settings::default();
    let (table, checks_tag) = match program {
        HANDLER => {
            settings.add_environment(&mut container)?;
            settings.add_flags(&mut container)?;
            let mut checks_tag = true;
            settings.switch("check-asg-tag-before-draining", &mut checks_tag);
            settings.switch("check-tag-before-draining", &mut checks_tag);
            let (mut is_dry_run, handler) = (false, handler(&mut settings));
            settings.switch("dry-run", &mut is_dry_run);
            if is_dry_run {
                return Ok(None);
            }
            checks_tag &= handler.mode == TerminationHandlerMode::Queue;
            (Table::Handler(handler), checks_tag)
        }
        AUTOSCALER => {
            settings.add_flags(&mut container)?;
            (Table::Autoscaler(autoscaler(&mut settings)), true)
        }
        _ => return Ok(None),
    };
    Ok(Some(Addon { table, checks_tag, unread: settings.unread }))
}

fn handler(settings: &mut Settings) -> NodeTerminationHandler {
    let (mut it, mut reads_queue) = (NodeTerminationHandler::default(), false);
    // The chart turns this on, but the program's own default is off.
    it.enable_asg_lifecycle_draining = false;
    settings.switch("enable-sqs-termination-draining", &mut reads_queue);
    settings.seconds_or_none("grace-period", &mut it.pod_termination_grace_period);
    settings.seconds_or_none("pod-termination-grace-period", &mut it.pod_termination_grace_period);
    settings.value("node-termination-grace-period", &mut it.node_termination_grace_period);
    settings.switch("cordon-only", &mut it.cordon_only);
    settings.switch("ignore-daemon-sets", &mut it.ignore_daemon_sets);
    settings.switch("delete-local-data", &mut it.delete_local_data);
    if reads_queue {
        (it.mode, it.enable_asg_lifecycle_draining) = (TerminationHandlerMode::Queue, true);
        settings.value("workers", &mut it.workers);
        let delay = &mut it.complete_lifecycle_action_delay_seconds;
        settings.seconds_or_none("complete-lifecycle-action-delay-seconds", delay);
        settings.seconds_or_none("heartbeat-interval", &mut it.heartbeat_interval);
        settings.seconds_or_none("heartbeat-until", &mut it.heartbeat_until);
    } else {
        settings.switch("enable-spot-interruption-draining", &mut it.enable_spot_interruption_draining);
        settings.switch("enable-asg-lifecycle-draining", &mut it.enable_asg_lifecycle_draining);
        settings.switch("enable-rebalance-monitoring", &mut it.enable_rebalance_monitoring);
        settings.switch("enable-rebalance-draining", &mut it.enable_rebalance_draining);
    }
    settings.pass_over(&["pod-selector"]);
    it
}

fn autoscaler(flags: &mut Settings) -> ClusterAutoscaler {
    let mut it = ClusterAutoscaler::default();
    let times = [
        ("scan-interval", &mut it.scan_interval),
        ("max-node-provision-time", &mut it.max_node_provision_time),
        ("initial-node-group-backoff-duration", &mut it.initial_node_group_backoff_duration),
        ("max-node-group-backoff-duration", &mut it.max_node_group_backoff_duration),
        ("scale-down-unneeded-time", &mut it.scale_down_unneeded_time),
        ("scale-down-unready-time", &mut it.scale_down_unready_time),
        ("scale-down-delay-after-add", &mut it.scale_down_delay_after_add),
        ("scale-down-delay-after-delete", &mut it.scale_down_delay_after_delete),
        ("scale-down-delay-after-failure", &mut it.scale_down_delay_after_failure),
        ("blocking-system-pod-distruption-timeout", &mut it.blocking_system_pod_distruption_timeout),
        ("node-delete-delay-after-taint", &mut it.node_delete_delay_after_taint),
        ("max-pod-eviction-time", &mut it.max_pod_eviction_time),
        ("max-graceful-termination-sec", &mut it.max_graceful_termination_sec),
    ];
    times.into_iter().for_each(|(name, time)| flags.value(name, time));
    flags.value("max-total-unready-percentage", &mut it.max_total_unready_percentage);
    flags.value("ok-total-unready-count", &mut it.ok_total_unready_count);
    flags.value("scale-down-utilization-threshold", &mut it.scale_down_utilization_threshold);
    flags.value("max-scale-down-parallelism", &mut it.max_scale_down_parallelism);
    flags.value("max-drain-parallelism", &mut it.max_drain_parallelism);
    flags.switch("scale-down-enabled", &mut it.scale_down_enabled);
    flags.switch("ignore-daemonsets-utilization", &mut it.ignore_daemonsets_utilization);
    flags.switch("skip-nodes-with-local-storage", &mut it.skip_nodes_with_local_storage);
    flags.switch("skip-nodes-with-system-pods", &mut it.skip_nodes_with_system_pods);
    flags.pass_over(&["drain-priority-config", "max-empty-bulk-delete", "max-nodes-total", "new-pod-scale-up-delay"]);
    it
}

/// What a container is started with, by the name of the flag.
#[derive(Default)]
struct Settings {
    /// A value is `None` if it comes from a Secret or a ConfigMap.
    given: BTreeMap<String, Option<String>>,
    unread: Vec<&'static str>,
}

impl Settings {
    fn add(&mut self, name: &str, value: Option<String>) {
        self.given.insert(name.to_lowercase().replace('_', "-"), value);
    }

    fn add_environment(&mut self, container: &mut Object<'_>) -> Result<(), Error> {
        self.unread.extend((!container.objects("envFrom")?.is_empty()).then_some("envFrom"));
        for mut variable in container.objects("env")? {
            let (name, value): (String, _) = (variable.required("name")?, variable.optional("value")?);
            if value.is_some() || variable.has("valueFrom") {
                self.add(&name, value);
            }
        }
        Ok(())
    }

    fn add_flags(&mut self, container: &mut Object<'_>) -> Result<(), Error> {
        let line = [container.list::<String>("command")?, container.list("args")?].concat().join(" ");
        let mut words = line.split_whitespace().filter(|word| *word != "\\").peekable();
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix("--").or(word.strip_prefix('-')) else { continue };
            let is_value = |next: &&str| !next.starts_with('-') || next.parse::<i64>().is_ok();
            let (name, value) =
                flag.split_once('=').unwrap_or_else(|| (flag, words.next_if(is_value).unwrap_or("true")));
            self.add(name, Some(value.trim_matches(['"', '\'']).into()));
        }
        Ok(())
    }

    fn set<T>(&mut self, name: &'static str, key: &mut T, parse: impl Fn(&str) -> Option<T>) {
        match self.given.get(name).map(|value| value.as_deref().and_then(parse)) {
            Some(Some(value)) => *key = value,
            Some(None) => self.unread.push(name),
            None => {}
        }
    }

    fn value<T: FromStr>(&mut self, name: &'static str, key: &mut T) {
        self.set(name, key, |text| text.parse().ok());
    }

    /// Takes the spellings that Go does.
    fn switch(&mut self, name: &'static str, key: &mut bool) {
        self.set(name, key, |text| match text.to_lowercase().as_str() {
            "1" | "t" | "true" => Some(true),
            "0" | "f" | "false" => Some(false),
            _ => None,
        });
    }

    /// A negative number turns the setting off.
    fn seconds_or_none(&mut self, name: &'static str, key: &mut Clearable) {
        self.set(name, key, |text| Some(Clearable(u32::try_from(text.parse::<i32>().ok()?).ok().map(seconds))));
    }

    fn pass_over(&mut self, names: &[&'static str]) {
        self.unread.extend(names.iter().filter(|name| self.given.contains_key(**name)));
    }
}
