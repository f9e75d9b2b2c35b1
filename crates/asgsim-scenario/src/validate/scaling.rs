//! Scaling policies.

use super::Checker;
use super::providers::in_terms_of;
use crate::read::KeyPath;
use crate::*;

const MOST_POLICIES: usize = 50;
const MOST_STEPS: usize = 20;

// AWS does not publish how target tracking decides. These are what users' alarms and activity histories show.
const SCALE_OUT_DATAPOINTS: u32 = 3;
const SCALE_IN_DATAPOINTS: u32 = 15;
const SCALE_IN_RATIO: f64 = 0.7;

const HIGH_RESOLUTION_CPU: &str = "ASGAverageCPUUtilizationHighResolution";
/// AWS gives no period for that metric. This is the shortest that target tracking takes.
const HIGH_RESOLUTION_PERIOD: Span = Span::from_secs(10);

impl Checker {
    pub(super) fn scaling_policies(&mut self, file: &ScenarioFile) -> Vec<ScalingPolicy> {
        self.signals(&file.signals);
        let (list, listed) = (KeyPath::from("scaling_policies"), &file.scaling_policies);
        if listed.len() > MOST_POLICIES {
            self.report(list, format!("a group can have at most {MOST_POLICIES} scaling policies"));
            return Vec::new();
        }
        self.distinct(&list, Some("name"), listed.iter().map(|keys| Some(keys.name.as_str())));
        self.one_policy_scales_by_forecast(listed);
        let (mut checked, mut tracked) = (Vec::new(), Vec::new());
        for (index, keys) in listed.iter().enumerate() {
            let Some(rule) = self.scaling_rule(keys, &file.signals, &list.to(index)) else { continue };
            if let ScalingRule::TargetTracking { high, .. } = &rule {
                let metric =
                    if self.tracks_high_resolution_cpu(keys) { HIGH_RESOLUTION_CPU } else { high.metric.name() }
                        .to_owned();
                if tracked.contains(&metric) {
                    self.report(list.to(index).to("metric"), format!("another policy already tracks `{metric}`"));
                }
                tracked.push(metric);
            }
            let usual_warmup =
                self.provider.rules().default_warmup.filter(|_| !matches!(rule, ScalingRule::Simple { .. }));
            checked.push(ScalingPolicy {
                name: keys.name.clone(),
                enabled: keys.enabled.unwrap_or(true),
                estimated_instance_warmup: keys.estimated_instance_warmup.or(usual_warmup),
                rule,
            });
        }
        checked
    }

    fn scaling_rule(&mut self, keys: &ScalingPolicyKeys, signals: &[Signal], path: &KeyPath) -> Option<ScalingRule> {
        let policy_type = in_terms_of(Provider::Aws, PolicyType::PAIRS, keys.policy_type.unwrap_or(PolicyType::Simple));
        self.keys_match_type(keys, policy_type, path)?;
        let alarm = keys.alarm.as_ref().and_then(|alarm| self.alarm(alarm, &keys.name, signals, &path.to("alarm")));
        match policy_type {
            PolicyType::Simple | PolicyType::SimpleRule => {
                let adjustment = self.adjustment(keys, path);
                let amount = self.required(keys.scaling_adjustment, path, "scaling_adjustment")?;
                self.scaling_adjustment(keys, amount, path);
                Some(ScalingRule::Simple { alarm, adjustment: adjustment?, amount, cooldown: keys.cooldown })
            }
            PolicyType::Step | PolicyType::StepRule => {
                let adjustment = self.adjustment(keys, path);
                let steps = self.required(keys.step_adjustments.clone(), path, "step_adjustments")?;
                self.steps(keys, &steps, &path.to("step_adjustments"));
                let aggregation = keys.metric_aggregation_type.unwrap_or(Statistic::Average);
                if matches!(aggregation, Statistic::Sum | Statistic::SampleCount) {
                    self.report(path.to("metric_aggregation_type"), "must be Average, Minimum or Maximum");
                }
                Some(ScalingRule::Step { alarm, adjustment: adjustment?, steps, aggregation })
            }
            PolicyType::TargetTracking | PolicyType::TargetTrackingRule => self.target_tracking(keys, signals, path),
            PolicyType::Predictive | PolicyType::PredictiveRule => {
                Some(ScalingRule::Predictive(self.predictive(keys, signals, path)))
            }
        }
    }

    /// Reports the keys that belong to other types of policy, and gives `None` if there are any.
    fn keys_match_type(&mut self, keys: &ScalingPolicyKeys, policy_type: PolicyType, path: &KeyPath) -> Option<()> {
        use PolicyType::*;
        macro_rules! given {
            ($($owners:expr => $($key:ident)+;)+) => {
                [$($(keys.$key.as_ref().map(|_| (stringify!($key), $owners.as_slice())),)+)+]
            };
        }
        let given = given! {
            [Simple, Step] => alarm adjustment_type min_adjustment_magnitude;
            [Simple] => scaling_adjustment cooldown;
            [Step] => step_adjustments metric_aggregation_type;
            [Step, TargetTracking] => estimated_instance_warmup;
            [TargetTracking, Predictive] => metric target_value;
            [TargetTracking] => disable_scale_in period;
            [TargetTracking] => scale_out_datapoints scale_in_datapoints scale_in_ratio max_scale_in_percent;
            [Predictive] => mode capacity_forecast scheduling_buffer_time;
            [Predictive] => max_capacity_breach_behavior max_capacity_buffer;
        };
        let (mut fit, provider) = (Some(()), self.provider);
        let spelt = |kind| in_terms_of(provider, PolicyType::PAIRS, kind).as_str();
        let ours = spelt(policy_type);
        for (key, owners) in given.into_iter().flatten().filter(|(_, owners)| !owners.contains(&policy_type)) {
            let owners = owners.iter().map(|owner| spelt(*owner)).collect::<Vec<_>>().join(" or ");
            let help = format!("it needs a `policy_type` of {owners}");
            if keys.policy_type.is_none() {
                self.report(path.clone(), format!("with no `policy_type` this is {ours}, which has no `{key}`"))
                    .help(help);
                return None;
            }
            self.report(path.to(key), format!("a {ours} policy has no `{key}`")).help(help);
            fit = None;
        }
        fit
    }

    pub(super) fn required<T>(&mut self, value: Option<T>, table: &KeyPath, key: &str) -> Option<T> {
        if value.is_none() {
            self.missing(table, key);
        }
        value
    }

    fn adjustment(&mut self, keys: &ScalingPolicyKeys, path: &KeyPath) -> Option<Adjustment> {
        let kind = self.required(keys.adjustment_type, path, "adjustment_type")?;
        let kind = in_terms_of(Provider::Aws, AdjustmentType::PAIRS, kind);
        if keys.min_adjustment_magnitude.is_some() && kind != AdjustmentType::Percent {
            self.report(path.to("min_adjustment_magnitude"), format!("applies only to {}", AdjustmentType::Percent));
        }
        Some(Adjustment { kind, min_magnitude: keys.min_adjustment_magnitude.unwrap_or(0) })
    }

    fn scaling_adjustment(&mut self, keys: &ScalingPolicyKeys, amount: i32, table: &KeyPath) {
        if amount < 0 && keys.adjustment_type == Some(AdjustmentType::Exact) {
            self.report(table.to("scaling_adjustment"), "an exact capacity cannot be negative");
        }
    }

    fn steps(&mut self, keys: &ScalingPolicyKeys, steps: &[StepAdjustment], path: &KeyPath) {
        if !(1..=MOST_STEPS).contains(&steps.len()) {
            self.report(path.clone(), format!("must have from 1 to {MOST_STEPS} steps, not {}", steps.len()));
            return;
        }
        let problems_before = self.problems.len();
        for (index, step) in steps.iter().enumerate() {
            let (path, (lower, upper)) = (path.to(index), step.bounds());
            self.scaling_adjustment(keys, step.scaling_adjustment, &path);
            self.number(path.to("metric_interval_lower_bound"), step.metric_interval_lower_bound);
            self.number(path.to("metric_interval_upper_bound"), step.metric_interval_upper_bound);
            if step.metric_interval_lower_bound.or(step.metric_interval_upper_bound).is_none() {
                self.report(path, "a step needs a lower bound, an upper bound or both");
            } else if upper <= lower {
                self.report(path, format!("the upper bound, {upper}, must be above the lower, {lower}"));
            }
        }
        if self.problems.len() == problems_before {
            self.steps_are_contiguous(steps, path);
        }
    }

    fn steps_are_contiguous(&mut self, steps: &[StepAdjustment], path: &KeyPath) {
        let mut rising: Vec<_> = steps.iter().map(StepAdjustment::bounds).enumerate().collect();
        rising.sort_by(|(_, one), (_, other)| one.0.total_cmp(&other.0));
        for (&(_, (_, end)), &(index, (start, _))) in rising.iter().zip(&rising[1..]) {
            if start > end {
                self.report(path.to(index), format!("the steps leave a gap from {end} to {start}"));
            } else if start < end {
                self.report(path.to(index), "this step overlaps another");
            }
        }
        let ((first, (lowest, _)), (last, (_, highest))) = (rising[0], rising[rising.len() - 1]);
        let help = "bounds are offsets from the alarm's threshold, and the outermost step leaves its outer bound out";
        if lowest.is_finite() && lowest < 0.0 {
            self.report(path.to(first), format!("no step covers what is below {lowest}")).help(help);
        }
        if highest.is_finite() && highest > 0.0 {
            self.report(path.to(last), format!("no step covers what is above {highest}")).help(help);
        }
    }

    fn tracks_high_resolution_cpu(&self, keys: &ScalingPolicyKeys) -> bool {
        let is_high_resolution = |metric: &Name| metric.as_str().eq_ignore_ascii_case(HIGH_RESOLUTION_CPU);
        match self.provider {
            Provider::Aws => keys.metric.as_ref().is_some_and(is_high_resolution),
            Provider::Alibaba => false,
        }
    }

    pub(super) fn target_value(&mut self, keys: &ScalingPolicyKeys, path: &KeyPath) {
        self.number(path.to("target_value"), keys.target_value);
        if keys.target_value.is_some_and(|target| target <= 0.0) {
            self.report(path.to("target_value"), "must be above zero");
        }
    }

    fn target_tracking(&mut self, keys: &ScalingPolicyKeys, signals: &[Signal], path: &KeyPath) -> Option<ScalingRule> {
        let period = keys.period.unwrap_or(if self.tracks_high_resolution_cpu(keys) {
            HIGH_RESOLUTION_PERIOD
        } else {
            Span::MINUTE
        });
        let to_scale_out = keys.scale_out_datapoints.unwrap_or(SCALE_OUT_DATAPOINTS);
        let to_scale_in = keys.scale_in_datapoints.unwrap_or(SCALE_IN_DATAPOINTS);
        self.period(path.to("period"), period, &[10, 30]);
        self.datapoints(path.to("scale_out_datapoints"), to_scale_out, period);
        self.datapoints(path.to("scale_in_datapoints"), to_scale_in, period);
        self.within(path.to("scale_in_ratio"), keys.scale_in_ratio, 0.0..=1.0);
        self.within(path.to("max_scale_in_percent"), keys.max_scale_in_percent, 0..=100);
        self.target_value(keys, path);
        let target = self.required(keys.target_value, path, "target_value");
        let metric = self.required(keys.metric.as_ref(), path, "metric")?;
        let (metric, target) = (self.metric(path.to("metric"), metric, signals)?, target?);
        let alarm = |suffix: &str, comparison_operator, threshold, datapoints| Alarm {
            name: format!("{}-{suffix}", keys.name).as_str().into(),
            metric: metric.clone(),
            statistic: Statistic::Average,
            comparison_operator,
            threshold,
            period,
            evaluation_periods: datapoints,
            datapoints_to_alarm: datapoints,
            treat_missing_data: MissingData::Missing,
        };
        let low = target * keys.scale_in_ratio.unwrap_or(SCALE_IN_RATIO);
        Some(ScalingRule::TargetTracking {
            high: alarm("AlarmHigh", Comparison::Above, target, to_scale_out),
            low: (keys.disable_scale_in != Some(true)).then(|| alarm("AlarmLow", Comparison::Below, low, to_scale_in)),
            max_scale_in_percent: keys.max_scale_in_percent.unwrap_or(self.provider.rules().max_scale_in_percent),
        })
    }
}
