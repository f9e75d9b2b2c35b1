//! Scaling policies and scheduled actions that will not do what they seem to.

use crate::*;

pub(super) fn findings(scenario: &Scenario) -> Vec<Finding> {
    let mut found = Vec::new();
    for policy in scenario.scaling_policies.iter().filter(|policy| policy.enabled) {
        found.extend(without_data(scenario, policy));
        found.extend(of_rule(scenario, policy));
    }
    found.extend(scenario.alarms.iter().filter_map(|alarm| {
        let (name, metric, fix) = (&alarm.name, alarm.metric.name(), how_to_supply_data(scenario, alarm)?);
        Some(Finding::new("metric-without-data", format!("Alarm {name} watches {metric}, which has no data. {fix}.")))
    }));
    found.extend(scenario.scheduled_actions.iter().filter_map(|action| never_due(scenario, action)));
    found
}

/// What would give an alarm data, if it has none.
fn how_to_supply_data(scenario: &Scenario, alarm: &Alarm) -> Option<String> {
    Some(match &alarm.metric {
        AlarmMetric::Signal(signal) if is_blank(signal) => "Give that signal `points`".to_owned(),
        AlarmMetric::Work(metric) if !metric.is_fed(&scenario.workloads) => {
            let kinds: Vec<_> = metric.fed_by().iter().map(|kind| kind.as_str()).collect();
            format!("Add a workload of kind {}", kinds.join(" or "))
        }
        _ => return None,
    })
}

fn is_blank(signal: &Signal) -> bool {
    signal.points.iter().all(|(_, reading)| reading.0.is_none())
}

fn without_data(scenario: &Scenario, policy: &ScalingPolicy) -> Option<Finding> {
    let alarm = policy.alarms().next()?;
    let fix = how_to_supply_data(scenario, alarm)?;
    let effect = match (&policy.rule, alarm.treat_missing_data) {
        (ScalingRule::Simple { .. }, MissingData::Breaching) => "its alarm, which takes that as a breach, stays on",
        (ScalingRule::TargetTracking { low: Some(_), .. }, _) => {
            "it never acts, and no target tracking policy scales in"
        }
        _ => "its alarm never makes it act",
    };
    let (name, metric) = (&policy.name, alarm.metric.name());
    Some(Finding::new(
        "metric-without-data",
        format!("Policy {name} watches {metric}, which has no data, so {effect}. {fix}."),
    ))
}

fn of_rule(scenario: &Scenario, policy: &ScalingPolicy) -> Option<Finding> {
    let name = &policy.name;
    let executes =
        |action: &Action| matches!(&action.command, Command::ExecutePolicy { policy_name, .. } if policy_name == name);
    Some(match &policy.rule {
        ScalingRule::Predictive(predictive) => return idle_predictive(scenario, name, predictive),
        ScalingRule::Simple { alarm: None, .. } | ScalingRule::Step { alarm: None, .. }
            if !scenario.actions.iter().any(executes) =>
        {
            let message =
                format!("Nothing invokes policy {name}. Give it an `alarm`, or add an execute-policy action.");
            Finding::new("policy-never-invoked", message)
        }
        ScalingRule::Step { aggregation, .. } if *aggregation != Statistic::Average => {
            let message = format!(
                "A metric_aggregation_type of {aggregation} is not modelled: policy {name} goes by its alarm's newest \
                 datapoint."
            );
            Finding::new("not-modelled", message)
        }
        ScalingRule::TargetTracking { high, .. }
            if let AlarmMetric::Work(metric @ (WorkMetric::QueueLength | WorkMetric::UnfinishedJobs)) = high.metric =>
        {
            let message = format!(
                "Policy {name} tracks {metric}, which does not fall in proportion as the group grows, so the group \
                 will overshoot. Track BacklogPerInstance, with the acceptable wait divided by the time for one job as \
                 its target."
            );
            Finding::new("metric-not-proportional", message)
        }
        _ => return None,
    })
}

/// Why a predictive policy does nothing in this run, if that is so.
fn idle_predictive(scenario: &Scenario, name: &Name, predictive: &Predictive) -> Option<Finding> {
    let idle = |code, why: &str| Some(Finding::new(code, format!("Predictive policy {name} does nothing: {why}.")));
    let has_work = |metric: WorkMetric| metric.is_fed(&scenario.workloads);
    match scenario.provider {
        Provider::Aws => {}
        Provider::Alibaba => return idle("not-modelled", "Alibaba's predictive scaling is not modelled"),
    }
    match &predictive.forecast {
        _ if predictive.mode == PredictiveMode::ForecastOnly => {
            idle("policy-never-invoked", "its `mode` is ForecastOnly. To have it scale, set ForecastAndScale")
        }
        None => idle(
            "metric-without-data",
            "it has no load to go by. Give it a `capacity_forecast`, or as its `metric` ASGCPUUtilization, \
             ALBRequestCount or a signal",
        ),
        Some(Forecast::Given(given)) => {
            // The run can start within an hour, and the policy acts ahead of the next.
            let hour = Span::HOUR.as_secs() as i64;
            let lead =
                scenario.start.0.as_second().rem_euclid(hour) + predictive.scheduling_buffer_time.as_secs() as i64;
            let hours = scenario.duration.map_or(i64::MAX, |it| (lead + it.as_secs() as i64 - 1) / hour);
            if given.by_hour(scenario.start).any(|(hour, _)| (0..=hours).contains(&hour)) {
                return None;
            }
            idle(
                "policy-never-invoked",
                &format!("no hour of its forecast falls in the run. Move `start`, which is {}", scenario.start),
            )
        }
        Some(Forecast::Yesterday { load: LoadMetric::Cpu, .. }) if !has_work(WorkMetric::Cpu) => {
            idle("metric-without-data", "nothing uses the CPU. Add a workload")
        }
        Some(Forecast::Yesterday { load: LoadMetric::Requests, .. }) if !has_work(WorkMetric::RequestsPerTarget) => {
            idle("metric-without-data", "there are no requests. Add a workload of kind requests or load")
        }
        Some(Forecast::Yesterday { load: LoadMetric::Signal(signal), .. }) if is_blank(signal) => {
            idle("metric-without-data", "its signal has no data. Give that `points`")
        }
        Some(Forecast::Yesterday { .. }) if scenario.duration.is_some_and(|duration| duration <= Span::DAY) => idle(
            "policy-never-invoked",
            "it needs a day of history. Lengthen `duration`, or give it a `capacity_forecast`",
        ),
        Some(Forecast::Yesterday { .. }) => None,
    }
}

fn never_due(scenario: &Scenario, action: &ScheduledAction) -> Option<Finding> {
    let (duration, start, name) = (scenario.duration?, scenario.start, &action.name);
    action.next_run(start, Time::ZERO).is_none_or(|first| first.elapsed() >= duration).then(|| {
        let message = format!(
            "Scheduled action {name} is not due in the {duration} from {start}. Move `start` or lengthen `duration` to \
             see it run."
        );
        Finding::new("schedule-never-due", message)
    })
}
