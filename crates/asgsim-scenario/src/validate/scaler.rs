//! The queue scaler, and the workload that it counts.

use super::Checker;
use crate::read::{KeyPath, did_you_mean};
use crate::*;

impl Checker {
    pub(super) fn scaler(&mut self, keys: &ScalerKeys, workloads: &[WorkloadKeys]) -> Option<Scaler> {
        let path = KeyPath::from("scaler");
        self.at_least(path.to("every"), keys.every, Span::SECOND);
        self.within(path.to("factor"), keys.factor, 0.001..=1000.0);
        if keys.enabled == Some(false) {
            return None;
        }
        let jobs = Vec::from_iter(workloads.iter().filter(|workload| workload.kind == WorkKind::Jobs));
        let found = match (&keys.workload, &jobs[..]) {
            (_, []) => {
                self.report(path, "there are no jobs for it to count").help("add a workload of kind \"jobs\"");
                return None;
            }
            (None, [only]) => only,
            (None, _) => {
                self.missing(&path, "workload").help("there are several of kind \"jobs\"");
                return None;
            }
            (Some(name), _) => {
                let Some(found) = jobs.iter().find(|workload| workload.name == *name) else {
                    self.report(path.to("workload"), format!("no workload of kind \"jobs\" is named `{name}`"))
                        .help(did_you_mean(name.as_str(), jobs.iter().map(|workload| workload.name.as_str())));
                    return None;
                };
                found
            }
        };
        if let Some(app) = &found.served_by {
            let message = format!("{} runs on the replicas of {app}, so its slots are not an instance's", found.name);
            self.report(path, message);
        }
        Some(Scaler { workload: found.name.clone(), ..Scaler::default().with(keys) })
    }
}
