//! The scenario under test, and the smaller ones that stand in for it.

use asgsim_scenario::*;

use crate::variant::{Variant, list, written};

/// A listed fleet up to this size is probed as it is.
pub const SMALL_FLEET: u32 = 12;
/// A scenario's own run is scaled down until it asks for no more instances than this, and starts with no more work.
const MOST_INSTANCES: f64 = 1000.0;
const MOST_IN_FLIGHT: f64 = 50_000.0;

pub struct Subject {
    pub scenario: Scenario,
    given: Variant,
    /// Without the actions, a long list of instances, or expectations that a changed workload could not meet.
    bare: Variant,
}

impl Subject {
    pub fn new(document: Document, scenario: Scenario) -> Self {
        let given = Variant::of(document);
        let mut bare = given.clone();
        bare.clear("actions", &scenario.actions);
        bare.clear("faults", &scenario.faults);
        bare.clear("alarms", &scenario.alarms);
        if scenario.instances.len() > SMALL_FLEET as usize {
            unlist(&mut bare, &scenario);
        }
        drop_judgements(&mut bare, &scenario);
        Self { bare: bare.applied().expect("these keys have a place in every scenario"), given, scenario }
    }

    pub fn bare(&self) -> Variant {
        self.bare.clone()
    }

    /// The scenario as written, but with its fleet and its work scaled down alike if it is large.
    pub fn whole(&self) -> Variant {
        let (mut variant, scenario, share) = (self.given.clone(), &self.scenario, self.share());
        self.resize(&mut variant);
        let scaled = |size: u32| (f64::from(size) * share).ceil() as u32;
        let mut actions = scenario.actions.clone();
        for action in &mut actions {
            match &mut action.command {
                Command::SetDesiredCapacity { desired_capacity, .. } => *desired_capacity = scaled(*desired_capacity),
                Command::UpdateAutoScalingGroup(keys) => {
                    let sizes = [&mut keys.min_size, &mut keys.max_size, &mut keys.desired_capacity];
                    sizes.into_iter().flatten().for_each(|size| *size = self.bounded(scaled(*size)));
                }
                _ => {}
            }
        }
        if actions != scenario.actions {
            variant.set_actions(&actions);
        }
        for (index, workload) in scenario.workloads.iter().enumerate().filter(|_| share < 1.0) {
            let key = entry_key("workloads", workload.name.as_str(), index);
            match &workload.source {
                Source::Rates(steps) => {
                    let step = |(from, it): &(Time, Rate)| format!(r#"["{from}","{}"]"#, rate(it.per_second() * share));
                    variant.set(format!("{key}.rate"), list(steps.iter().map(step)));
                }
                _ => self.hold_rate(&mut variant, index, workload.kind, self.mean_rate(workload) * share),
            }
        }
        variant
    }

    /// What [`whole`](Self::whole) keeps of the fleet.
    pub fn share(&self) -> f64 {
        let Scenario { instances, scheduled_actions, workloads, .. } = &self.scenario;
        let asked = self.scenario.commands().filter_map(|command| match command {
            Command::SetDesiredCapacity { desired_capacity, .. } => Some(*desired_capacity),
            _ => None,
        });
        let scheduled = scheduled_actions.iter().filter_map(|action| action.desired_capacity.max(action.min_size));
        let stated = self.scenario.groups().into_iter().map(|group| group.desired_capacity);
        let fleet = asked.chain(scheduled).chain(stated).fold(instances.len() as u32, u32::max);
        let counted = workloads.iter().filter(|workload| workload.kind != WorkKind::Load);
        let in_flight: f64 = counted.map(Workload::expected_in_flight).sum();
        (MOST_INSTANCES / f64::from(fleet)).min(MOST_IN_FLIGHT / (in_flight + 1.0)).min(1.0)
    }

    /// Scales every size outside the actions by the [`share`](Self::share).
    pub fn resize(&self, variant: &mut Variant) {
        let (scenario, share) = (&self.scenario, self.share());
        if share < 1.0 {
            unlist(variant, scenario);
            drop_judgements(variant, scenario);
        }
        let mut scale = |key: String, size: Option<u32>| {
            size.inspect(|size| variant.change(key, *size, self.bounded((f64::from(*size) * share).ceil() as u32)));
        };
        let Group { min_size, max_size, desired_capacity, .. } = scenario.group;
        let start = [min_size, max_size, desired_capacity].map(Some);
        let scheduled =
            scenario.scheduled_actions.iter().enumerate().map(|(index, it)| {
                (format!("scheduled_actions.{index}"), [it.min_size, it.max_size, it.desired_capacity])
            });
        for (table, sizes) in scheduled.chain([("group".into(), start)]) {
            let keys = ["min_size", "max_size", "desired_capacity"];
            keys.into_iter().zip(sizes).for_each(|(key, size)| scale(format!("{table}.{key}"), size));
        }
        for (index, hook) in scenario.lifecycle_hooks.iter().enumerate() {
            scale(
                format!("lifecycle_hooks.{index}.handler.concurrency"),
                hook.handler.as_ref().and_then(|it| it.concurrency),
            );
        }
    }

    /// A policy can take a group to its `max_size` in one step, which no budget could interrupt.
    fn bounded(&self, size: u32) -> u32 {
        if self.scenario.scaling_policies.is_empty() { size } else { size.min(10 * MOST_INSTANCES as u32) }
    }

    /// How long its own run lasts. A scenario that does not say is followed for some hours after its last action.
    pub fn duration(&self) -> Span {
        let last = self.scenario.actions.iter().map(|action| action.at.elapsed()).max().unwrap_or_default();
        self.scenario.duration.unwrap_or((last + Span::HOUR * 6).min(limits::DURATION))
    }

    pub fn mean_rate(&self, workload: &Workload) -> f64 {
        workload.source.expected_before(Time::ZERO + self.duration()) / self.duration().as_secs_f64()
    }

    pub fn peak_rate(&self, workload: &Workload) -> f64 {
        workload.peak_rate(Time::ZERO + self.duration())
    }

    /// Has a workload arrive as this `kind`, at one rate that has always held.
    pub fn hold_rate(&self, variant: &mut Variant, index: usize, kind: WorkKind, per_second: f64) {
        let workload = &self.scenario.workloads[index];
        let (key, rate) = (entry_key("workloads", workload.name.as_str(), index), rate(per_second));
        let is_steady = workload.kind == kind && workload.initial == Initial::Steady;
        match &workload.source {
            Source::Rates(steps) if is_steady && steps[..] == [(Time::ZERO, steps[0].1)] => {
                variant.change(format!("{key}.rate"), self::rate(steps[0].1.per_second()), rate);
            }
            Source::Rates(_) if is_steady => variant.set(format!("{key}.rate"), rate),
            _ => {
                let Workload { service_time, slots, queue_limit, worker, .. } = workload;
                let queues = matches!(kind, WorkKind::Jobs | WorkKind::Requests) && *queue_limit < u32::MAX;
                let keys = [
                    ("kind", Some(written(kind))),
                    ("service_time", Some(written(service_time))),
                    ("rate", Some(rate.into())),
                    ("slots", (*slots < u32::MAX).then(|| written(slots))),
                    ("queue_limit", queues.then(|| written(queue_limit))),
                    ("worker", (kind == WorkKind::Jobs && *worker != Worker::default()).then(|| written(worker))),
                ];
                let table: toml::Table = keys.into_iter().filter_map(|(key, it)| Some((key.into(), it?))).collect();
                variant.set(key, toml::Value::from(table));
            }
        }
    }
}

/// Lets the group make its own starting fleet. The keys that default to what is listed must then be given.
pub fn unlist(variant: &mut Variant, scenario: &Scenario) {
    if !scenario.instances.is_empty() {
        variant.set("instances", "[]");
        variant.set("group.availability_zones", written(&scenario.group.availability_zones));
        variant.set("group.desired_capacity", scenario.group.desired_capacity);
    }
}

/// Removes `[expect]` and `[explore]`, which other sizes or other work can make invalid.
fn drop_judgements(variant: &mut Variant, scenario: &Scenario) {
    for (key, is_given) in
        [("expect", !scenario.expect.is_empty()), ("explore", scenario.explore != Explore::default())]
    {
        if is_given {
            variant.set(key, "{}");
        }
    }
}

/// A rate as a person would write it, to about three digits.
fn rate(per_second: f64) -> String {
    let units = [(1.0, "s"), (60.0, "m"), (3600.0, "h")];
    let (secs, unit) = units.into_iter().find(|(secs, _)| per_second * secs >= 1.0).unwrap_or((86_400.0, "d"));
    let unit = if per_second == 0.0 { "s" } else { unit };
    format!("{}/{unit}", (per_second * secs * 100.0).round() / 100.0)
}
