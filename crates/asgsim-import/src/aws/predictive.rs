//! A predictive policy's configuration, and the output of `get-predictive-scaling-forecast`.

use asgsim_scenario::{Date, LoadMetric, MaxCapacityBreachBehavior, Name, PredictiveMode, ScalingPolicyKeys};
use serde_json::Value;

use crate::Error;
use crate::description::{Description, Forecast, GroupPart, WatchedMetric, add};
use crate::json::{Object, seconds};
use crate::notes::Notes;

const COMMAND: &str = "get-predictive-scaling-forecast";
const CAPACITY_FORECAST: &str = "CapacityForecast";

/// A scenario's forecast is the scaling metric's total over its target, so it needs neither of the other two metrics.
const IGNORED_MEMBERS: &[&str] = &[
    "CustomizedCapacityMetricSpecification",
    "CustomizedLoadMetricSpecification",
    "CustomizedScalingMetricSpecification",
    "PredefinedLoadMetricSpecification",
];

/// What a policy forecasts from. A forecast repeats it, which is all that tells whose it is.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct MetricSpecification {
    /// `None` if the metric is customized.
    metric: Option<Name>,
    target_value: Option<f64>,
}

pub(crate) fn is_of_work(metric: &Name) -> bool {
    LoadMetric::of_work(metric.as_str()).is_some()
}

/// Fills in `keys`. Returns the specification, and the group's load unless that is one of its work.
pub(super) fn configuration(
    mut object: Object<'_>,
    keys: &mut ScalingPolicyKeys,
    notes: &mut Notes,
) -> Result<(MetricSpecification, Option<WatchedMetric>), Error> {
    keys.mode = Some(object.keyword("Mode", PredictiveMode::parse)?.unwrap_or(PredictiveMode::ForecastOnly));
    keys.scheduling_buffer_time = object.optional("SchedulingBufferTime")?.map(seconds);
    keys.max_capacity_breach_behavior = (object
        .keyword("MaxCapacityBreachBehavior", MaxCapacityBreachBehavior::parse)?)
    .filter(|behavior| *behavior == MaxCapacityBreachBehavior::IncreaseMaxCapacity);
    keys.max_capacity_buffer =
        object.optional("MaxCapacityBuffer")?.filter(|_| keys.max_capacity_breach_behavior.is_some());
    let mut listed = object.objects("MetricSpecifications")?;
    if listed.len() > 1 {
        return Err(object.error("MetricSpecifications", "AWS allows only one"));
    }
    let specification = listed.pop().map(|only| specification(only, notes)).transpose()?.unwrap_or_default();
    object.finish("the policies", &[], notes);

    keys.target_value = specification.target_value;
    keys.metric = specification.metric.clone().filter(is_of_work);
    // The signal is the whole group's load, so it must not be the one that another policy reads as an average.
    let name =
        specification.metric.as_ref().map_or(format!("{}-load", keys.name), |it| it.as_str().replace("Average", ""));
    let load = WatchedMetric { namespace: String::new(), name, dimensions: Default::default() };
    Ok((specification, keys.metric.is_none().then_some(load)))
}

fn specification(mut object: Object<'_>, notes: &mut Notes) -> Result<MetricSpecification, Error> {
    let mut metric = None;
    for key in ["PredefinedMetricPairSpecification", "PredefinedScalingMetricSpecification"] {
        metric = metric.or(object.object_or_empty(key)?.optional("PredefinedMetricType")?);
    }
    let target_value = object.optional("TargetValue")?;
    object.finish("the policies", IGNORED_MEMBERS, notes);
    Ok(MetricSpecification { metric, target_value })
}

pub(super) fn is_forecast(page: &Value) -> bool {
    page.get(CAPACITY_FORECAST).is_some()
}

/// The output names neither its group nor its policy.
pub(super) fn read_forecast(page: Object<'_>, description: &mut Description) -> Result<(), Error> {
    let file = page.file;
    description.contents.add(format!("{file} is the output of {COMMAND}"));
    add(&mut description.forecasts, page, Notes::default(), |mut page, notes| {
        let mut capacity = page.object_or_empty(CAPACITY_FORECAST)?;
        let (hours, values): (Vec<Date>, Vec<f64>) = (capacity.list("Timestamps")?, capacity.list("Values")?);
        if hours.len() != values.len() {
            let cause = format!("has {} entries, and Timestamps has {}", values.len(), hours.len());
            return Err(capacity.error("Values", cause));
        }
        let load = page.objects("LoadForecast")?.into_iter().next();
        let stated = load.map(|mut load| load.object("MetricSpecification")).transpose()?.flatten();
        let specification = stated.map(|stated| specification(stated, notes)).transpose()?;
        page.finish(file, &["ResponseMetadata", "UpdateTime"], notes);
        let part = Forecast { specification, capacity: hours.into_iter().zip(values).collect() };
        Ok(GroupPart { group: None, name: CAPACITY_FORECAST.into(), part })
    })
}
