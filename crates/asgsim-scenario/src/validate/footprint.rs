//! Whether what a run starts with fits in memory. The engine watches what it grows to.

use super::Checker;
use crate::read::KeyPath;
use crate::{AnyApp, Footprint, Group, ScenarioFile, State, WorkKind, Workload, limits};

impl Checker {
    pub(super) fn footprint(&mut self, file: &ScenarioFile, group: &Group, workloads: &[Workload]) -> Footprint {
        let (key, instances) = match file.instances.len() as u64 {
            0 => {
                let lightest = group.instance_types().iter().filter_map(|listed| listed.weighted_capacity).min();
                ("group", group.desired_capacity.div_ceil(lightest.unwrap_or(1).max(1)).into())
            }
            listed => ("instances", listed),
        };
        let lists_pool = file.instances.iter().any(|keys| keys.state.is_some_and(State::is_pooled));
        let pooled = if lists_pool { 0 } else { group.warm_pool_size().into() };
        let counted = || workloads.iter().enumerate().filter(|(_, workload)| workload.kind != WorkKind::Load);
        let mut footprint = Footprint::of_instances(
            instances + pooled,
            file.lifecycle_hooks.len(),
            counted().count(),
            file.faults.len(),
        );
        let apps = || file.apps();
        let replicas_of =
            |app: AnyApp<'_>| if app.is_daemon() { instances } else { app.starting_replicas_here().into() };
        let serves = |app: &AnyApp<'_>, workload: &Workload| workload.served_by.as_ref() == Some(app.name());
        let serving = apps().filter(|app| workloads.iter().any(|workload| serves(app, workload))).map(replicas_of);
        footprint = footprint + Footprint::of_replicas(apps().map(replicas_of).sum(), serving.sum(), counted().count());
        // A fleet past the limit on instances has been reported as that.
        if footprint > Footprint::LIMIT && instances <= limits::INSTANCES.into() {
            let message = format!(
                "{instances} instances, with these hooks, workloads, faults and apps, are above asgsim's limit of 4 GB for a run"
            );
            self.report(key, message).help("simulate a part of the fleet, with its share of the work");
            return footprint;
        }
        let mut in_all = 0;
        for (index, workload) in counted() {
            let hosts = apps().find(|app| serves(app, workload)).map_or(instances, replicas_of);
            let in_flight = (workload.expected_in_flight() as u64).min(hosts * u64::from(workload.slots));
            (footprint, in_all) = (footprint + Footprint::of_work(in_flight, 0), in_flight.saturating_add(in_all));
            if footprint > Footprint::LIMIT {
                let message = format!(
                    "would have the run start with about {:.1e} in flight at once. That is above asgsim's limit of 4 GB \
                     for a run, which has room for at most {}",
                    in_all as f64,
                    limits::WORK_IN_FLIGHT
                );
                let help = "simulate a part of the fleet, with its share of the work\nkind = \"load\" carries any rate, as averages";
                self.report(KeyPath::from("workloads").to(index), message).help(help);
                break;
            }
        }
        footprint
    }
}
