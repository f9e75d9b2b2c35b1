//! `cloudwatch describe-alarms`. An account has many, so only what bears on a policy is read.

use std::collections::BTreeMap;

use asgsim_scenario::{AlarmKeys, Comparison, MissingData, Name, Statistic};

use crate::Error;
use crate::description::{Alarm, WatchedMetric};
use crate::json::{Object, seconds};
use crate::notes::Notes;

pub(super) fn read(mut object: Object<'_>, notes: &mut Notes) -> Result<Alarm, Error> {
    let name: Name = object.required("AlarmName")?;
    let mut watched = watched(&mut object, &name)?;
    if let Some(percentile) = object.optional::<String>("ExtendedStatistic")? {
        watched.name = format!("{}-{percentile}", watched.name);
    }
    let mut periods: Vec<Option<u32>> = vec![object.optional("Period")?];
    for mut query in object.objects("Metrics")? {
        periods.push(query.optional("Period")?);
        periods.push(query.object("MetricStat")?.map(|mut stat| stat.optional("Period")).transpose()?.flatten());
    }
    let comparison = object.word("ComparisonOperator", Comparison::parse, notes)?;
    let keys = match comparison.zip(object.optional("Threshold")?) {
        Some((comparison, threshold)) => Some(AlarmKeys {
            name: Some(name.clone()),
            // It gets its real metric once the group is known.
            metric: name.clone(),
            statistic: object.word("Statistic", Statistic::parse, notes)?,
            comparison_operator: Some(comparison),
            threshold,
            period: periods.into_iter().flatten().find(|secs| *secs > 0).map(seconds),
            evaluation_periods: object.optional("EvaluationPeriods")?,
            datapoints_to_alarm: object.optional("DatapointsToAlarm")?.filter(|count| *count > 0),
            treat_missing_data: (object.word("TreatMissingData", MissingData::parse, notes)?)
                .filter(|treatment| *treatment != MissingData::Missing),
        }),
        None => {
            notes.add(format!("Alarm {name} is left out: the files give it no fixed threshold to compare with."));
            None
        }
    };
    Ok(Alarm {
        name,
        watched,
        keys,
        has_unresolved_action: object.has_unknown("AlarmActions"),
        actions: object.list("AlarmActions")?,
        other_actions: [object.list("OKActions")?, object.list("InsufficientDataActions")?].concat(),
        is_enabled: object.optional("ActionsEnabled")?.unwrap_or(true),
    })
}

/// The metric that `object` names. A metric math expression has no name, so it takes the name of its `owner`.
pub(super) fn watched(object: &mut Object<'_>, owner: &Name) -> Result<WatchedMetric, Error> {
    let mut dimensions = BTreeMap::new();
    for mut dimension in object.objects("Dimensions")? {
        dimensions.extend(dimension.optional("Name")?.zip(Some(dimension.optional("Value")?)));
    }
    Ok(WatchedMetric {
        namespace: object.optional("Namespace")?.unwrap_or_default(),
        name: object.optional("MetricName")?.unwrap_or_else(|| owner.to_string()),
        dimensions,
    })
}
