//! Ways to hold an instance for longer than the longest heartbeat timeout that the provider accepts.

use asgsim_scenario::{NodeTerminationHandler, Scenario, Span};
use serde_json::Value;

use crate::Axis;
use crate::values::written_at;

/// A hook whose heartbeat timeout is tuned.
pub(crate) struct TunedHook {
    /// The key of its table, in `[[lifecycle_hooks]]` or in a `put-lifecycle-hook` action.
    key: String,
    /// Its place in `[[lifecycle_hooks]]`, if it is there.
    pub place: Option<usize>,
    /// The longest timeout that the provider accepts.
    pub limit: Span,
    sender: Sender,
}

/// Who would send a hook's heartbeats.
enum Sender {
    Handler {
        /// Whether it ends the wait by itself.
        completes: bool,
        heartbeat_every: Option<Span>,
    },
    /// Its heartbeats start afresh with each attempt to drain, so one must be due within an attempt.
    TerminationHandler { attempt: Span },
}

/// What a handler does to stretch the longest timeout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Heartbeats {
    pub every: Option<Span>,
    pub gives_up_after: Option<Span>,
}

impl TunedHook {
    /// The hook whose timeout `tuned` is the key of, if it is one, among a scenario's `written` keys.
    pub fn at(tuned: &str, written: &Value, scenario: &Scenario) -> Option<Self> {
        let key = tuned.strip_suffix(".heartbeat_timeout")?;
        let inside = |inner: &str| written_at(written, &format!("{key}.{inner}"));
        let is_listed = key.starts_with("lifecycle_hooks.") && !key.ends_with(".handler");
        let handler = inside("handler").unwrap_or(&Value::Null);
        let is_this = |hook: &Value| written_at(written, key) == Some(hook);
        let place = written["lifecycle_hooks"].as_array().and_then(|hooks| hooks.iter().position(is_this));
        let termination_handler = (scenario.kubernetes.as_ref().zip(place))
            .filter(|(cluster, place)| cluster.termination_handler_completes(&scenario.lifecycle_hooks[*place]))
            .and_then(|(cluster, _)| cluster.node_termination_handler.as_ref());
        let sender = match termination_handler {
            Some(it) => Sender::TerminationHandler { attempt: it.node_termination_grace_period },
            None => Sender::Handler {
                completes: !handler.is_null() && handler["completes_after"] != "never",
                heartbeat_every: handler["heartbeat_every"].as_f64().map(Span::from_secs_f64),
            },
        };
        let limit = scenario.provider.rules().longest_heartbeat_timeout;
        (is_listed || inside("do.put-lifecycle-hook").is_some()).then(|| Self { key: key.into(), place, limit, sender })
    }

    /// The key that sets the time between its heartbeats.
    pub fn heartbeat_key(&self) -> String {
        match self.sender {
            Sender::Handler { .. } => format!("{}.handler.heartbeat_every", self.key),
            Sender::TerminationHandler { .. } => "kubernetes.node_termination_handler.heartbeat_interval".into(),
        }
    }

    /// What to try in place of a timeout of `wait`, the simplest first. Only runs can tell whether one does as well,
    /// since a handler that is dead or has missed its notice sends no heartbeats.
    pub fn ways_to_wait(&self, wait: Span, largest: bool) -> impl Iterator<Item = Heartbeats> {
        // At half of the timeout, one heartbeat can be lost.
        let half = Span::from_nanos(self.limit.as_nanos() / 2);
        let until_done = |every| Heartbeats { every: Some(every), gives_up_after: None };
        // The last heartbeat comes one timeout before the wait is to end, and the handler stops before another is due.
        let stretch = wait - self.limit;
        let beats = stretch.as_nanos().div_ceil(half.as_nanos());
        let every = Span::from_nanos(stretch.as_nanos().div_ceil(beats)).ceil_to(Span::SECOND);
        let gives_up_after = every * beats + Span::from_nanos(every.as_nanos() / 2);
        let for_that_long = Heartbeats { every: Some(every), gives_up_after: Some(gives_up_after) };
        let with_heartbeats = match self.sender {
            Sender::Handler { completes, heartbeat_every } => {
                [completes.then(|| until_done(heartbeat_every.map_or(half, |own| own.min(half)))), Some(for_that_long)]
            }
            Sender::TerminationHandler { attempt } => {
                let within = Span::from_nanos(attempt.as_nanos() / 2).floor_to(Span::SECOND);
                let within = within.clamp(NodeTerminationHandler::SHORTEST_HEARTBEAT_INTERVAL, half);
                [Some(until_done(if attempt.is_zero() { half } else { within })), None]
            }
        };
        largest.then(Heartbeats::default).into_iter().chain(with_heartbeats.into_iter().flatten())
    }

    /// The keys that make it wait in this way, each with its one value.
    pub fn axes(&self, way: Heartbeats) -> Vec<Axis> {
        let keys = [
            (format!("{}.heartbeat_timeout", self.key), Some(self.limit)),
            (self.heartbeat_key(), way.every),
            (format!("{}.handler.gives_up_after", self.key), way.gives_up_after),
        ];
        let axis = |(key, time): (String, Option<Span>)| Some(Axis { key, labels: vec![time?.to_string()] });
        keys.into_iter().filter_map(axis).collect()
    }
}
