//! The `[[lifecycle_hooks]]` list, and the model of the user's code behind a hook.

use std::borrow::Cow;
use std::fmt;

use asgsim_kernel::{Distribution, Span};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Error, IntoDeserializer, MapAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Market, Name, Provider};

/// A lifecycle hook, which holds an instance in a wait state as it launches or terminates. A group can have up to 50
/// hooks on AWS, and 10 on Alibaba.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HookKeys {
    /// The hook's name, which must be unique. AWS allows only letters, digits, `-`, `_` and `/`.
    pub name: Name,
    /// Whether the hook holds launching or terminating instances. Either provider's spelling is accepted. Required.
    pub transition: Option<Transition>,
    /// How long the wait lasts without a heartbeat. The AWS API accepts at most 2h, so a longer timeout gives a
    /// finding. Range: 30s to 48h; on Alibaba, 30s to 6h. Default: `"1h"`; on Alibaba, `"10m"`.
    pub heartbeat_timeout: Option<Span>,
    /// The result when the wait times out. Only Alibaba has `ROLLBACK`, which returns a leaving instance to service.
    /// Default: `"ABANDON"`; on Alibaba, `"CONTINUE"`.
    pub default_result: Option<HookResult>,
    /// Text that is included in the hook's notifications. Range: up to 4,000 characters. Default: none.
    pub notification_metadata: Option<String>,
    /// The ARN of the SQS queue or SNS topic to which `asgsim serve` sends the hook's messages. An empty string means
    /// no target. Default: none.
    pub notification_target_arn: Option<String>,
    /// The ARN of the role that sends the messages. `asgsim serve` only reports it back to clients. Default: none.
    pub role_arn: Option<String>,
    /// A model of your code behind the hook. Without a handler, the hook times out unless an action or a controller
    /// completes it.
    pub handler: Option<Handler>,
}

/// A lifecycle hook, with every default filled in.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hook {
    /// Its name.
    pub name: Name,
    /// When it holds an instance.
    pub transition: Transition,
    /// How long the wait lasts without a heartbeat.
    pub heartbeat_timeout: Span,
    /// The result when the wait times out.
    pub default_result: HookResult,
    /// Text that is passed on in the hook's notices.
    pub notification_metadata: Option<String>,
    /// The ARN of the SQS queue or SNS topic that `asgsim serve` sends the hook's messages to.
    pub notification_target_arn: Option<String>,
    /// The ARN of the role that sends them, which `asgsim serve` only reads back.
    pub role_arn: Option<String>,
    /// The user's code behind the hook.
    pub handler: Option<Handler>,
}

impl Hook {
    /// The hook that `keys` create or, given the `existing` one of that name, update it to. A new one needs a transition.
    pub fn put(keys: &HookKeys, existing: Option<&Self>, provider: Provider) -> Option<Self> {
        let (keys, rules) = (keys.clone(), provider.rules());
        let arn = |given: Option<String>, kept: fn(&Self) -> &Option<String>| {
            given.or_else(|| kept(existing?).clone()).filter(|arn| !arn.is_empty())
        };
        Some(Self {
            name: keys.name,
            transition: keys.transition.or(existing.map(|hook| hook.transition))?,
            heartbeat_timeout: (keys.heartbeat_timeout.or(existing.map(|hook| hook.heartbeat_timeout)))
                .unwrap_or(rules.default_heartbeat_timeout),
            default_result: (keys.default_result.or(existing.map(|hook| hook.default_result)))
                .unwrap_or(rules.default_result),
            notification_metadata: keys.notification_metadata.or_else(|| existing?.notification_metadata.clone()),
            notification_target_arn: arn(keys.notification_target_arn, |hook| &hook.notification_target_arn),
            role_arn: arn(keys.role_arn, |hook| &hook.role_arn),
            handler: keys.handler.or_else(|| existing?.handler.clone()),
        })
    }
}

keyword_enum! {
    /// When a hook holds an instance.
    pub enum Transition {
        Launching = "launching" | "autoscaling:EC2_INSTANCE_LAUNCHING" | "SCALE_OUT",
        Terminating = "terminating" | "autoscaling:EC2_INSTANCE_TERMINATING" | "SCALE_IN",
    }
}

keyword_enum! {
    /// How a wait ends.
    pub enum HookResult {
        Continue = "CONTINUE",
        Abandon = "ABANDON",
        /// Alibaba only: a leaving instance goes back to service.
        Rollback = "ROLLBACK",
    }
}

/// A model of your code behind a lifecycle hook, such as a drain script or a Lambda function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Handler {
    /// When the handler completes the hook. A time counts from when the handler starts on the instance. `idle` waits
    /// until the instance has no work in flight. `drained` drains the Kubernetes node or ECS container instance, and
    /// waits until its pods or tasks are gone. On ECS, `no-running-tasks` drains too, but completes once
    /// `runningTasksCount` is 0, while tasks may still be stopping.
    pub completes_after: Completion,
    /// Launching hooks only. When the handler completes the hook's second run, as the instance leaves the warm pool. It
    /// cannot be `drained` or `no-running-tasks`. Default: `completes_after`.
    pub warm_completes_after: Option<Completion>,
    /// The result with which the handler completes the hook. Only Alibaba has `ROLLBACK`.
    pub result: HookResult,
    /// How often the handler sends a heartbeat, counted from when it starts. Range: at least 1s. Default: never.
    pub heartbeat_every: Option<Span>,
    /// Alibaba only. The timeout that each heartbeat asks for, whatever the hook's own timeout is. Range: 30s to 6h.
    /// Default: `"10m"`.
    pub heartbeat_timeout: Option<Span>,
    /// Where the handler runs. A handler on the `instance` dies with the machine, and one `outside` does not.
    pub runs_on: RunsOn,
    /// The events that start the handler: the hook's wait beginning (`wait`), the instance starting to leave, before it
    /// deregisters (`terminating`), or a Spot interruption notice (`spot-notice`). A launching hook allows only `wait`.
    /// The handler can complete the hook only during the wait.
    pub starts_on: Vec<Trigger>,
    /// Limits the handler to instances of one market. For any other instance, it completes the hook at once. Default:
    /// both markets.
    pub only_market: Option<Market>,
    /// How long after starting the handler goes silent, which leaves the hook to time out. Default: never.
    pub gives_up_after: Option<Distribution>,
    /// How many instances the handler works on at once. The rest queue, and get no heartbeats meanwhile. Range: at
    /// least 1. Default: no limit.
    pub concurrency: Option<u32>,
    /// Makes the handler close the instance's connections gracefully, spread over this long from when it starts.
    /// Default: none.
    pub closes_over: Option<Span>,
    /// The probability that the handler is never notified of an instance. Range: 0 to 1.
    pub miss_probability: f64,
}

impl Handler {
    /// When it completes the hook, for an instance that is making a warm start or for any other.
    pub fn completion(&self, is_warm_start: bool) -> &Completion {
        self.warm_completes_after.as_ref().filter(|_| is_warm_start).unwrap_or(&self.completes_after)
    }

    /// Whether its work is to drain the instance's pods or tasks.
    pub fn drains(&self) -> bool {
        self.drains_until().is_some()
    }

    /// The moment of a drain that it waits for, if it drains.
    pub const fn drains_until(&self) -> Option<Moment> {
        match self.completes_after {
            Completion::When(moment @ (Moment::Drained | Moment::NoRunningTasks)) => Some(moment),
            _ => None,
        }
    }
}

impl Default for Handler {
    fn default() -> Self {
        Self {
            completes_after: Completion::When(Moment::Never),
            warm_completes_after: None,
            result: HookResult::Continue,
            heartbeat_every: None,
            heartbeat_timeout: None,
            runs_on: RunsOn::Instance,
            starts_on: vec![Trigger::Wait],
            only_market: None,
            gives_up_after: None,
            concurrency: None,
            closes_over: None,
            miss_probability: 0.0,
        }
    }
}

keyword_enum! {
    /// Where a handler runs.
    pub enum RunsOn {
        /// On the instance itself, so it dies with the machine.
        Instance = "instance",
        /// Elsewhere, such as in a Lambda function.
        Outside = "outside",
    }
}

keyword_enum! {
    /// What sets a handler going.
    #[non_exhaustive]
    pub enum Trigger {
        /// The wait state begins.
        Wait = "wait",
        /// The instance starts to leave, before it drains from the load balancer.
        Terminating = "terminating",
        /// A Spot interruption notice.
        SpotNotice = "spot-notice",
    }
}

/// When a handler is done.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Completion {
    /// So long after it starts.
    After(Distribution),
    /// At a moment that no clock gives.
    When(Moment),
}

keyword_enum! {
    /// A handler's end that is not a length of time.
    #[non_exhaustive]
    pub enum Moment {
        /// No work is in flight on the instance.
        Idle = "idle",
        /// It has drained the Kubernetes node or the ECS container instance, and the pods or tasks are gone.
        Drained = "drained",
        /// It has begun to drain the ECS container instance, and `runningTasksCount` is 0. Tasks may still be stopping.
        NoRunningTasks = "no-running-tasks",
        Never = "never",
    }
}

impl<'de> Deserialize<'de> for Completion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Reader;

        impl<'de> Visitor<'de> for Reader {
            type Value = Completion;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#"a time such as "10m", a distribution, "idle", "drained", "no-running-tasks" or "never""#)
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<Completion, E> {
                if text.contains(|c: char| c.is_ascii_digit()) {
                    return Distribution::deserialize(text.into_deserializer()).map(Completion::After);
                }
                let unknown = || E::invalid_value(serde::de::Unexpected::Str(text), &self);
                Moment::parse(text).map(Completion::When).ok_or_else(unknown)
            }

            fn visit_i64<E: Error>(self, secs: i64) -> Result<Completion, E> {
                self.visit_f64(secs as f64)
            }

            fn visit_f64<E: Error>(self, secs: f64) -> Result<Completion, E> {
                Distribution::deserialize(secs.into_deserializer()).map(Completion::After)
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Completion, A::Error> {
                Distribution::deserialize(MapAccessDeserializer::new(table)).map(Completion::After)
            }
        }

        deserializer.deserialize_any(Reader)
    }
}

impl JsonSchema for Completion {
    fn schema_name() -> Cow<'static, str> {
        "Completion".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [generator.subschema_for::<Moment>(), generator.subschema_for::<Distribution>()] })
    }
}
