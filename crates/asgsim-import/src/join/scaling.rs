//! Joins policies with their alarms, finds each a metric, and adds the schedules.

use std::collections::BTreeMap;
use std::sync::Arc;

use asgsim_scenario::{AlarmKeys, GroupKeys, Name, PolicyType, ScalingPolicyKeys, ScenarioFile, Signal, WorkMetric};

use super::{choose, forecasts};
use crate::Error;
use crate::aws::predictive;
use crate::description::{Alarm, Description, FromFile, Group, GroupPart, Policy, Source, WatchedMetric};
use crate::missing::MissingParts;
use crate::notes::{Notes, some_of};
use crate::unused::Unused;

pub(super) fn join(
    description: &mut Description,
    group: &Group,
    file: &mut ScenarioFile,
    notes: &mut Notes,
) -> Result<(), Error> {
    let mut policies = choose::parts(&mut description.policies, group, ("policy", "policies"), notes)?;
    forecasts::join(description, group, &mut policies, notes)?;
    let schedules = choose::parts(&mut description.schedules, group, ("schedule", "schedules"), notes)?;
    let watched = group.refresh.as_ref().map_or(&[][..], |refresh| &refresh.preferences.alarm_specification.alarms);
    let is_ours = |alarm: &FromFile<Alarm>| {
        watched.contains(&alarm.item.name) || policies.iter().any(|policy| are_linked(&alarm.item, &policy.part))
    };
    let is_idle = |alarm: &&FromFile<Alarm>| {
        let watches = alarm.item.watched.dimensions.get("AutoScalingGroupName").and_then(Option::as_deref);
        alarm.address != alarm.file && watches.is_some_and(|name| group.is_named(name)) && !is_ours(alarm)
    };
    description.unused.extend(description.alarms.iter().filter(is_idle).map(|it| Unused::alarm(&it.address, group)));
    let alarms = choose::distinct(description.alarms.drain(..).filter(is_ours), "alarm", |alarm| &alarm.name)?;

    let sizes = GroupKeys { min_size: Some(0), max_size: Some(0), ..GroupKeys::default() };
    let accepted = ScenarioFile { group: sizes, ..ScenarioFile::default() };
    let mut scaling =
        Scaling { group, notes, missing: &mut description.missing, accepted, signals: BTreeMap::new(), queue: None };
    policies.iter().for_each(|policy| scaling.policy(policy, &alarms));
    watched.iter().for_each(|name| scaling.watched_by_refresh(name, &alarms));
    for action in schedules.into_iter().filter_map(|owned| owned.part) {
        scaling.accept(&format!("Scheduled action {}", action.name), |file| file.scheduled_actions.push(action));
    }
    let Scaling { accepted, notes, .. } = scaling;
    note_missing_data(&accepted, notes);
    (file.scaling_policies, file.signals) = (accepted.scaling_policies, accepted.signals);
    (file.alarms, file.scheduled_actions) = (accepted.alarms, accepted.scheduled_actions);
    Ok(())
}

/// Whether the alarm lists the policy among its actions, or the policy lists the alarm.
pub(super) fn are_linked(alarm: &Alarm, policy: &Policy) -> bool {
    let mut actions = alarm.actions.iter().chain(&alarm.other_actions);
    policy.alarms.contains(&alarm.name) || actions.any(|action| policy.arn.as_ref() == Some(action))
}

struct Scaling<'a> {
    group: &'a Group,
    notes: &'a mut Notes,
    missing: &'a mut MissingParts,
    /// A scenario with only the policies, signals and schedules that are known to be valid.
    accepted: ScenarioFile,
    signals: BTreeMap<WatchedMetric, Name>,
    /// The Buildkite queue that is taken to be the group's, once one is seen. Its name may be unresolved.
    queue: Option<Option<String>>,
}

impl Scaling<'_> {
    /// Makes a change only if the scenario stays valid, so that one unusual policy does not prevent the import.
    fn accept(&mut self, what: &str, change: impl FnOnce(&mut ScenarioFile)) {
        let mut changed = self.accepted.clone();
        change(&mut changed);
        match changed.check() {
            Ok(_) => self.accepted = changed,
            Err(invalid) => self.notes.add(format!("{what} is left out: {}.", some_of(invalid.problems()))),
        }
    }

    /// The signal that the scenario needs for this metric, and does not have yet.
    fn new_signal(&self, metric: Option<&Name>) -> Option<Signal> {
        let metric = metric.filter(|name| !is_of_work(name));
        let new = metric.filter(|name| self.accepted.signals.iter().all(|signal| signal.name != **name));
        new.map(|name| Signal { name: name.clone(), points: Arc::default() })
    }

    fn add(&mut self, keys: ScalingPolicyKeys) {
        let signal = self.new_signal(metric_of(&keys));
        self.accept(&format!("Policy {}", keys.name), |file| {
            file.signals.extend(signal);
            file.scaling_policies.push(keys);
        });
    }

    /// Adds an alarm that a refresh watches, unless a policy has it. A refresh heeds it even if its actions are disabled.
    fn watched_by_refresh(&mut self, name: &Name, alarms: &[FromFile<Alarm>]) {
        let of_policies = self.accepted.scaling_policies.iter().filter_map(|policy| policy.alarm.as_ref());
        if of_policies.chain(&self.accepted.alarms).any(|alarm| alarm.name.as_ref() == Some(name)) {
            return;
        }
        let Some(FromFile { item: alarm, notes, .. }) = alarms.iter().find(|alarm| alarm.item.name == *name) else {
            return self.notes.add(format!(
                "The instance refresh watches alarm {name}, which is not in the files. Import the output of `aws \
                 cloudwatch describe-alarms` too, or describe it under [[alarms]]."
            ));
        };
        self.notes.append(notes.clone());
        let Some(keys) = alarm.keys.clone() else { return };
        let keys = AlarmKeys { metric: self.metric(&alarm.watched), ..keys };
        let signal = self.new_signal(Some(&keys.metric));
        self.accept(&format!("Alarm {name}"), |file| {
            file.signals.extend(signal);
            file.alarms.push(keys);
        });
    }

    fn policy(&mut self, GroupPart { name, part: policy, .. }: &GroupPart<Policy>, alarms: &[FromFile<Alarm>]) {
        let Some(mut keys) = policy.keys.clone() else { return };
        if !matches!(keys.policy_type, Some(PolicyType::Simple | PolicyType::Step)) {
            // Target tracking's own alarms follow from its target, and a given forecast needs no load to go by.
            let tracked = policy.tracked.as_ref().filter(|_| keys.capacity_forecast.is_none());
            keys.metric = keys.metric.or_else(|| Some(self.metric(tracked?)));
            return self.add(keys);
        }
        let is_missing = |name: &Name| alarms.iter().all(|alarm| alarm.item.name != *name);
        let linked: Vec<_> = alarms.iter().filter(|alarm| are_linked(&alarm.item, policy)).collect();
        if policy.alarms.iter().any(is_missing) && self.group.source == Source::AwsCli {
            self.missing.add("alarms", "aws cloudwatch describe-alarms --output json");
        } else if linked.is_empty() {
            self.notes.add(format!("No alarm in the files invokes policy {name}. Give it an `alarm` to make it act."));
        }
        let usable: Vec<_> = linked.into_iter().filter_map(|alarm| self.alarm(alarm, name, policy)).collect();
        if usable.len() > 1 {
            self.notes.add(format!("Policy {name} has several alarms, so it is written once for each."));
        }
        let mut usable = usable.into_iter();
        self.add(ScalingPolicyKeys { alarm: usable.next(), ..keys.clone() });
        for (number, alarm) in (2..).zip(usable) {
            let name = format!("{name}-{number}").parse().unwrap_or_else(|_| name.clone());
            self.add(ScalingPolicyKeys { name, alarm: Some(alarm), ..keys.clone() });
        }
    }

    fn alarm(
        &mut self,
        FromFile { item: alarm, notes, .. }: &FromFile<Alarm>,
        name: &Name,
        policy: &Policy,
    ) -> Option<AlarmKeys> {
        self.notes.append(notes.clone());
        let lists = |actions: &[String]| policy.arn.as_ref().is_some_and(|arn| actions.contains(arn));
        if !alarm.is_enabled {
            self.notes.add(format!("Alarm {} is left out: its actions are disabled.", alarm.name));
            return None;
        }
        if lists(&alarm.other_actions) {
            self.notes.add(format!(
                "Alarm {} invokes policy {name} when it is OK or lacks data, which is not modelled.",
                alarm.name
            ));
            if !lists(&alarm.actions) {
                return None;
            }
        }
        let keys = alarm.keys.clone()?;
        Some(AlarmKeys { metric: self.metric(&alarm.watched), ..keys })
    }

    /// The metric of the group's work that `watched` is, or else a name for its signal.
    fn metric(&mut self, watched: &WatchedMetric) -> Name {
        let is_of_the_group = watched.dimensions.len() == 1
            && (watched.dimensions.get("AutoScalingGroupName"))
                .is_some_and(|name| name.as_ref().is_none_or(|name| self.group.is_named(name)));
        let derived = match (watched.namespace.as_str(), watched.name.as_str()) {
            ("AWS/EC2", "CPUUtilization") if is_of_the_group => Some(WorkMetric::Cpu),
            ("AWS/ApplicationELB", "RequestCountPerTarget") => Some(WorkMetric::RequestsPerTarget),
            ("AWS/SQS", "ApproximateNumberOfMessagesVisible") => {
                self.notes
                    .add("SQS's ApproximateNumberOfMessagesVisible is taken as QueueLength, the work that waits.");
                Some(WorkMetric::QueueLength)
            }
            ("Buildkite", "ScheduledJobsCount") => self.of_queue(watched, WorkMetric::QueueLength),
            ("Buildkite", "UnfinishedJobsCount") => self.of_queue(watched, WorkMetric::UnfinishedJobs),
            _ => None,
        };
        if let Some(metric) = derived {
            return metric.as_str().into();
        }
        let is_free = |name: &Name| {
            !is_of_work(name) && self.signals.iter().all(|(other, taken)| other == watched || taken != name)
        };
        let base = watched.name.parse::<Name>().ok().filter(|name| name.as_str().len() < 240);
        let base = base.unwrap_or_else(|| "metric".into());
        let numbered = (2..).map(|number| format!("{base}-{number}").as_str().into());
        let name = [base.clone()].into_iter().chain(numbered).find(is_free).expect("only so many names are taken");
        self.signals.entry(watched.clone()).or_insert(name).clone()
    }

    /// `metric`, if `watched` counts the jobs of the group's Buildkite queue, and not those of a pipeline, of a second
    /// queue or of all.
    fn of_queue(&mut self, watched: &WatchedMetric, metric: WorkMetric) -> Option<WorkMetric> {
        let WatchedMetric { name, dimensions, .. } = watched;
        let queue = dimensions.get("Queue")?;
        let is_of_a_queue = dimensions.keys().all(|key| ["Cluster", "Org", "Queue"].contains(&key.as_str()));
        (is_of_a_queue && self.queue.get_or_insert_with(|| queue.clone()) == queue).then(|| {
            self.notes.add(format!(
                "Buildkite's {name} is taken as {metric}, as if this group alone served its queue. It needs a workload \
                 of kind \"jobs\", with a slot for each agent on an instance."
            ));
            metric
        })
    }
}

fn is_of_work(metric: &Name) -> bool {
    WorkMetric::parse(metric.as_str()).is_some() || predictive::is_of_work(metric)
}

fn metric_of(keys: &ScalingPolicyKeys) -> Option<&Name> {
    keys.metric.as_ref().or(keys.alarm.as_ref().map(|alarm| &alarm.metric))
}

fn note_missing_data(file: &ScenarioFile, notes: &mut Notes) {
    if !file.signals.is_empty() {
        notes.add(format!(
            "asgsim cannot derive these metrics, so their alarms have no data until their [[signals]] get `points`: {}.",
            some_of(file.signals.iter().map(|signal| &signal.name))
        ));
    }
    let watching = file.scaling_policies.iter().filter(|keys| keys.capacity_forecast.is_none());
    if watching.filter_map(metric_of).chain(file.alarms.iter().map(|it| &it.metric)).any(is_of_work) {
        notes.add("Alarms on the group's load have no data until you describe its work under [[workloads]].");
    }
}
