//! Ways to hold an instance for longer than the longest heartbeat timeout that the provider accepts.

use asgsim_scenario::Span;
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
    /// Whether it has a handler that ends the wait by itself.
    is_completed: bool,
    heartbeat_every: Option<Span>,
}

/// What a handler does to stretch the longest timeout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Heartbeats {
    pub every: Option<Span>,
    pub gives_up_after: Option<Span>,
}

impl TunedHook {
    /// The hook whose timeout `tuned` is the key of, if it is one, among a scenario's `written` keys.
    pub fn at(tuned: &str, written: &Value, limit: Span) -> Option<Self> {
        let key = tuned.strip_suffix(".heartbeat_timeout")?;
        let inside = |inner: &str| written_at(written, &format!("{key}.{inner}"));
        let is_listed = key.starts_with("lifecycle_hooks.") && !key.ends_with(".handler");
        let handler = inside("handler").unwrap_or(&Value::Null);
        let is_this = |hook: &Value| written_at(written, key) == Some(hook);
        (is_listed || inside("do.put-lifecycle-hook").is_some()).then(|| Self {
            key: key.into(),
            place: written["lifecycle_hooks"].as_array().and_then(|hooks| hooks.iter().position(is_this)),
            limit,
            is_completed: !handler.is_null() && handler["completes_after"] != "never",
            heartbeat_every: handler["heartbeat_every"].as_f64().map(Span::from_secs_f64),
        })
    }

    /// What to try in place of a timeout of `wait`, the simplest first. Only runs can tell whether one does as well,
    /// since a handler that is dead or has missed its notice sends no heartbeats.
    pub fn ways_to_wait(&self, wait: Span, largest: bool) -> impl Iterator<Item = Heartbeats> {
        // At half of the timeout, one heartbeat can be lost.
        let half = Span::from_nanos(self.limit.as_nanos() / 2);
        let until_done =
            Heartbeats { every: Some(self.heartbeat_every.map_or(half, |own| own.min(half))), gives_up_after: None };
        // The last heartbeat comes one timeout before the wait is to end, and the handler stops before another is due.
        let stretch = wait - self.limit;
        let beats = stretch.as_nanos().div_ceil(half.as_nanos());
        let every = Span::from_nanos(stretch.as_nanos().div_ceil(beats)).ceil_to(Span::SECOND);
        let gives_up_after = every * beats + Span::from_nanos(every.as_nanos() / 2);
        let for_that_long = Heartbeats { every: Some(every), gives_up_after: Some(gives_up_after) };
        [largest.then(Heartbeats::default), self.is_completed.then_some(until_done), Some(for_that_long)]
            .into_iter()
            .flatten()
    }

    /// The keys that make it wait in this way, each with its one value.
    pub fn axes(&self, way: Heartbeats) -> Vec<Axis> {
        let keys = [
            ("heartbeat_timeout", Some(self.limit)),
            ("handler.heartbeat_every", way.every),
            ("handler.gives_up_after", way.gives_up_after),
        ];
        let axis = |(key, time): (&str, Option<Span>)| {
            Some(Axis { key: format!("{}.{key}", self.key), labels: vec![time?.to_string()] })
        };
        keys.into_iter().filter_map(axis).collect()
    }
}
