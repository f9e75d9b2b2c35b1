//! Lifecycle hooks and their handlers.

use asgsim_scenario::*;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::{HOOK_NAMES, latency, sometimes, timing};

/// Up to three hooks with timeouts of at most a minute, so that even the longest wait is over in 100 minutes.
pub fn hooks(provider: Provider) -> impl Strategy<Value = Vec<HookKeys>> {
    vec(hook(provider), 0..=HOOK_NAMES.len()).prop_map(|hooks| {
        hooks.into_iter().zip(HOOK_NAMES).map(|(hook, name)| HookKeys { name: name.into(), ..hook }).collect()
    })
}

pub(super) fn hook(provider: Provider) -> impl Strategy<Value = HookKeys> {
    let on = |transition| (Just(transition), option::weighted(0.7, handler(provider, transition)));
    let kind = prop_oneof![2 => on(Transition::Terminating), 1 => on(Transition::Launching)];
    (kind, select(&[30, 60]), result(provider)).prop_map(|((transition, handler), timeout, result)| HookKeys {
        name: HOOK_NAMES[0].into(),
        transition: Some(transition),
        heartbeat_timeout: Some(Span::from_secs(timeout)),
        default_result: Some(result),
        notification_metadata: None,
        notification_target_arn: None,
        role_arn: None,
        handler,
    })
}

/// A model of the code behind a hook on this transition.
pub fn handler(provider: Provider, transition: Transition) -> impl Strategy<Value = Handler> {
    let completion = prop_oneof![2 => latency().prop_map(Completion::After), 1 => select(&[Moment::Idle, Moment::Never]).prop_map(Completion::When)];
    let triggers = if transition == Transition::Launching { &[Trigger::Wait] } else { Trigger::ALL };
    let starts_on = prop_oneof![Just(vec![Trigger::Wait]), subsequence(triggers, 1..=triggers.len())];
    let heartbeat = option::of(select(&[20, 30, 60]).prop_map(Span::from_secs));
    let closing =
        sometimes(timing::span()).prop_map(move |span| span.filter(|_| transition == Transition::Terminating));
    let flaws =
        (sometimes(select(Market::ALL)), sometimes(latency()), sometimes(1..=2_u32), sometimes(select(&[0.5, 1.0])));
    (completion, result(provider), heartbeat, select(RunsOn::ALL), starts_on, flaws, closing).prop_map(
        |(completes_after, result, heartbeat_every, runs_on, starts_on, flaws, closes_over)| {
            let (only_market, gives_up_after, concurrency, misses) = flaws;
            Handler {
                completes_after,
                warm_completes_after: None,
                result,
                heartbeat_every,
                heartbeat_timeout: None,
                runs_on,
                starts_on,
                only_market,
                gives_up_after,
                concurrency,
                closes_over,
                miss_probability: misses.unwrap_or(0.0),
            }
        },
    )
}

/// Mostly CONTINUE, since a group whose launches all fail shows little else.
pub(super) fn result(provider: Provider) -> impl Strategy<Value = HookResult> {
    prop_oneof![Just(HookResult::Continue), select(provider.rules().results)]
}
