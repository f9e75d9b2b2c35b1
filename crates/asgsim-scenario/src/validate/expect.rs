//! The `[expect]` table. A check must be able to fail, so one on a metric that has no value is an error.

use super::Checker;
use super::cluster::where_to_list_apps;
use crate::read::{KeyPath, did_you_mean};
use crate::*;

impl Checker {
    pub(super) fn expectations(&mut self, file: &ScenarioFile, group: &Group) -> Vec<Expectation> {
        let each = file.expect.iter().map(|(key, bounds)| {
            let path = KeyPath::from("expect").to(key.to_string().as_str());
            if let Some((message, help)) = why_unmeasured(key, file, group) {
                self.report(path.clone(), message).help(help);
            }
            let min = bounds.min.map(|amount| self.amount(amount, key.metric, path.to("min")));
            let max = bounds.max.map(|amount| self.amount(amount, key.metric, path.to("max")));
            match (min, max) {
                (None, None) => _ = self.report(path, "give `min`, `max` or both"),
                (Some(min), Some(max)) if min > max => _ = self.report(path, "`min` is above `max`"),
                _ => {}
            }
            Expectation { metric: key.clone(), min, max, implied: false, across_runs: bounds.across_runs }
        });
        each.collect()
    }

    fn amount(&mut self, amount: Amount, metric: Metric, path: KeyPath) -> f64 {
        let value = match amount {
            Amount::Number(number) => number,
            Amount::Time(span) if metric.unit() == Unit::Hours => span.as_secs_f64() / Span::HOUR.as_secs_f64(),
            Amount::Time(span) => span.as_secs_f64(),
            // To divide by 100 would round a second time, and "0.7%" would then not admit 7 in 1,000.
            Amount::Percent(percent) => format!("{percent}e-2").parse().unwrap_or(f64::NAN),
        };
        match (amount, metric.unit()) {
            (Amount::Number(number), Unit::Share) if number > 1.0 => {
                self.report(path, format!("a share is from 0 to 1, not {number}"))
                    .help(format!("for a percentage, write \"{number}%\""));
            }
            (Amount::Number(_) | Amount::Percent(_), Unit::Share) if !(0.0..=1.0).contains(&value) => {
                self.report(path, "a share is from 0% to 100%");
            }
            (Amount::Number(_), _) | (Amount::Percent(_), Unit::Share) => {}
            (Amount::Time(_), Unit::Seconds | Unit::Hours) => {}
            (Amount::Time(_), Unit::Share) => {
                self.report(path, format!("`{metric}` is not a time: give a share, such as \"0.1%\""));
            }
            (Amount::Time(_), _) => _ = self.report(path, format!("`{metric}` is not a time: give a plain number")),
            (Amount::Percent(_), Unit::Seconds) => {
                self.report(path, format!("`{metric}` is not a share: give a time, such as \"10m\""));
            }
            (Amount::Percent(_), _) => _ = self.report(path, format!("`{metric}` is not a share: give a plain number")),
        }
        value
    }
}

/// Why no run of the scenario could give this metric a value, and what to do about it.
fn why_unmeasured(key: &MetricKey, file: &ScenarioFile, group: &Group) -> Option<(String, String)> {
    const WHAT_KINDS_HAVE: &str = "connections are counted but not timed, and a load has only `unserved_share`";
    let (metric, kinds) = (key.metric, key.metric.work_kinds());
    let never = |why: &str, help: &str| Some((format!("{why}, so this could never fail"), help.into()));
    let starts_rollout =
        |action: &Action| action.command.starts_rollout() && file.duration.is_none_or(|end| action.at.elapsed() < end);
    let (has_apps, words) = (file.apps().next().is_some(), file.words());
    let has_budgets = file.kubernetes.as_ref().is_some_and(|it| !it.pod_disruption_budgets.is_empty());
    let has_floor = |it: &Service| !it.is_daemon() && it.deployment_configuration.minimum_healthy_percent > 0;
    let has_floors = file.ecs.as_ref().is_some_and(|ecs| ecs.services.iter().any(has_floor));
    match &key.subject {
        // A container instance that runs only jobs can still be drained.
        None if matches!(metric, Metric::DrainsFailed | Metric::DrainsUnfinished)
            && file.ecs.is_some()
            && file.workloads.iter().any(|workload| workload.kind == WorkKind::Jobs) =>
        {
            None
        }
        _ if metric.is_of_cluster() && !has_apps => {
            never(&format!("there are no {}s to measure", words.replica), &where_to_list_apps(file))
        }
        Some(name) if Metric::OF_APPS.contains(&metric) && has_apps => {
            let help = || did_you_mean(name.as_str(), file.apps().map(|app| app.name().as_str()));
            file.apps()
                .all(|app| app.name() != name)
                .then(|| (format!("there is no {} named {name:?}", words.app), help()))
        }
        Some(_) if kinds.is_empty() => {
            Some((format!("`{metric}` is measured for the whole group"), format!("write `{metric}`")))
        }
        Some(name) if !file.workloads.is_empty() => match file.workloads.iter().find(|it| it.name == *name) {
            Some(workload) if kinds.contains(&workload.kind) => None,
            Some(workload) => {
                never(&format!("{name} is of kind `{}` and has no `{metric}`", workload.kind), WHAT_KINDS_HAVE)
            }
            None => {
                let names = file.workloads.iter().map(|workload| workload.name.as_str());
                Some((format!("there is no workload named {name:?}"), did_you_mean(name.as_str(), names)))
            }
        },
        _ if !kinds.is_empty() && !file.workloads.iter().any(|workload| kinds.contains(&workload.kind)) => {
            never("there is no work to measure", &format!("it needs a workload of jobs or requests; {WHAT_KINDS_HAVE}"))
        }
        _ => match metric {
            Metric::TimeBelowBudget | Metric::BudgetsUnmet if file.ecs.is_some() && !has_floors => {
                never("no service has a floor", "give one a `minimum_healthy_percent` above 0")
            }
            Metric::TimeBelowBudget | Metric::BudgetsUnmet if !has_budgets && !has_floors => {
                never("there is no budget", "add [[kubernetes.pod_disruption_budgets]]")
            }
            Metric::ReplicasEvicted | Metric::ReplicasKilled
                if file.apps().all(AnyApp::is_daemon) && (file.ecs.is_none() || metric == Metric::ReplicasKilled) =>
            {
                never(&format!("every {} is a daemon", words.app), &format!("list the other {}s too", words.app))
            }
            Metric::Cost if !group.is_priced() => never("there is no price", "set `group.hourly_price`"),
            Metric::RolloutsFailed | Metric::RolloutsUnfinished | Metric::RolloutTime
                if file.provider != Provider::Aws =>
            {
                never("only AWS has instance refreshes", "remove it")
            }
            Metric::RolloutTime if !file.actions.iter().any(starts_rollout) => never(
                "no action starts a rollout within `duration`",
                "add a start-instance-refresh, update-stack or update-nodegroup-version action",
            ),
            Metric::WarmStarts if file.warm_pools().next().is_none() => {
                never("there is no warm pool", "set `group.warm_pool_configuration`")
            }
            _ => None,
        },
    }
}
