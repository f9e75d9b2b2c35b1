//! A replay as JSON.

use asgsim_history::wording::Trigger;
use asgsim_history::{Activity, Counts, DesiredChange};
use asgsim_scenario::{Date, InstanceId, Name, Zone};
use indexmap::IndexMap;
use serde::{Serialize, Serializer};

use crate::{Finding, Measured, Pick, Replay};

#[derive(Serialize)]
struct Output<'a> {
    group: &'a Name,
    start: Date,
    end: Date,
    counts: Counts,
    desired: Vec<Desired>,
    measured: IndexMap<&'static str, &'a Measured>,
    picks: Vec<&'a Pick>,
    findings: &'a [Finding],
    assumptions: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    instance: Option<Instance<'a>>,
}

#[derive(Serialize)]
struct Desired {
    time: Date,
    from: u32,
    to: u32,
    by: String,
}

#[derive(Serialize)]
struct Instance<'a> {
    id: &'a InstanceId,
    zone: Option<&'a Zone>,
    launch_time: Option<Date>,
    activities: Vec<Listed<'a>>,
}

#[derive(Serialize)]
struct Listed<'a> {
    start: Date,
    end: Option<Date>,
    status: &'a str,
    description: String,
    cause: &'a str,
}

impl Serialize for Replay<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let history = self.history;
        let instance = self.instance.and_then(|id| history.member(id)).map(|member| Instance {
            id: &member.id,
            zone: member.zone.as_ref(),
            launch_time: member.launched.map(Date),
            activities: self.activities_asked_for().map(listed).collect(),
        });
        let output = Output {
            group: &history.group,
            start: Date(history.start),
            end: Date(history.end),
            counts: history.counts(),
            desired: history.desired.iter().map(desired).collect(),
            measured: self.measured.iter().map(|measured| (measured.latency.name(), measured)).collect(),
            picks: self.picks_asked_for().collect(),
            findings: &self.findings,
            assumptions: &self.assumptions,
            instance,
        };
        output.serialize(serializer)
    }
}

fn desired(change: &DesiredChange) -> Desired {
    let by = change.trigger.as_ref().map_or_else(|| "a user request that named an instance".into(), Trigger::to_string);
    Desired { time: Date(change.at), from: change.from, to: change.to, by }
}

fn listed(activity: &Activity) -> Listed<'_> {
    Listed {
        start: Date(activity.start),
        end: activity.end.map(Date),
        status: activity.status.as_str(),
        description: activity.description.write(activity.message.as_deref()),
        cause: activity.cause.as_str(),
    }
}
