//! [proptest](mod@proptest) strategies for scenarios and their parts. Whatever they give is valid for the provider asked for.
//!
//! The parts draw on a few ids, zones, hook names and round times, so that those drawn apart still meet: an action
//! often names an instance that exists, and often falls on the very instant of a timeout.
//!
//! ```
//! use asgsim_verify::{Checker, strategy};
//! use proptest::prelude::*;
//!
//! proptest!(ProptestConfig::with_cases(16), |(file in strategy::scenario())| {
//!     let mut checker = Checker::new().settling_within(strategy::QUIET);
//!     asgsim_engine::run(&file.check().unwrap(), &mut checker)?;
//!     prop_assert_eq!(checker.finish(), []);
//! });
//! ```

mod actions;
mod cluster;
mod commands;
mod dialect;
mod ecs;
mod fleet;
mod group;
mod hooks;
mod kubernetes;
mod markets;
mod refresh;
mod rollouts;
mod scaling;
mod selectable;
mod timing;
mod work;

pub use actions::actions;
use asgsim_scenario::{
    Action, AlarmKeys, BalancerKind, Command, Distribution, HealthCheck, HealthChecks, HookResult, Provider,
    ScenarioFile, Span,
};
pub use commands::command;
pub use ecs::ecs;
pub use fleet::fleet;
pub use group::group;
pub use hooks::{handler, hooks};
pub use kubernetes::kubernetes;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Union;
pub use rollouts::{update_stack, warm_pool};
pub use scaling::{scaling_policies, scheduled_actions, signal};
pub use selectable::selectable_fleet;
pub use timing::{latency, timing};
pub use work::{faults, load_balancer, workload, workloads};

/// Long enough for the group of any [`scenario`] to settle after its last action.
pub const QUIET: Span = Span::DAY;

/// The greatest `max_size`.
const LARGEST: u32 = 12;
const ZONES: [&str; 3] = ["a", "b", "c"];
const INSTANCE_TYPES: [&str; 3] = ["small", "medium", "large"];
const ALARMED_POLICIES: [&str; 3] = ["one", "two", "three"];
const HOOK_NAMES: [&str; 3] = ["first", "second", "third"];
const WATCHED_ALARM: &str = "watched";
const POLICY_NAME: &str = "one-more";

/// A whole scenario, of any provider.
pub fn scenario() -> impl Strategy<Value = ScenarioFile> {
    Union::new(Provider::ALL.iter().map(|provider| scenario_for(*provider)))
}

/// A whole scenario of one provider. Most go on for [`QUIET`] after the last action; the rest are cut off mid-flight.
pub fn scenario_for(provider: Provider) -> BoxedStrategy<ScenarioFile> {
    let tail = prop_oneof![2 => Just(QUIET), 1 => timing::span().prop_map(|tail| tail.max(Span::SECOND))];
    // Boxing keeps the larger parts off the stack, which they would overflow in a debug build.
    let parts = (
        group(provider).boxed(),
        fleet(provider),
        hooks(provider),
        timing().boxed(),
        actions(provider),
        tail,
        0..1000_u64,
    );
    let assemble =
        move |(group, instances, lifecycle_hooks, timing, actions, tail, seed): (_, _, _, _, Vec<Action>, _, _)| {
            ScenarioFile {
                provider,
                duration: Some(actions.last().map_or(Span::ZERO, |action| action.at.elapsed()) + tail),
                seed: Some(seed),
                group,
                timing,
                instances,
                lifecycle_hooks,
                scaling_policies: vec![scaling::policy_without_alarm()],
                actions,
                ..ScenarioFile::default()
            }
        };
    let work = (option::weighted(0.4, load_balancer().boxed()), option::weighted(0.6, workloads().boxed()));
    let at_work = |(file, (load_balancer, workloads)): (_, (_, Option<_>))| ScenarioFile {
        load_balancer,
        workloads: workloads.unwrap_or_default(),
        ..file
    };
    let settling = (parts.prop_map(assemble).prop_map(brief_if_it_rolls_back), work).prop_map(at_work).boxed();
    let plain = prop_oneof![2 => settling.clone(), 1 => with_endless_activity(settling)]
        .prop_map(dialect::for_provider)
        .boxed();
    let mut kinds = vec![(2, plain.clone()), (1, kubernetes::with_cluster(provider, plain.clone()))];
    kinds.extend((provider == Provider::Aws).then(|| (1, ecs::with_cluster(plain))));
    let any_kind = Union::new_weighted(kinds).boxed();
    match provider {
        Provider::Aws => prop_oneof![2 => any_kind.clone(), 1 => rollouts::added_to(any_kind)].boxed(),
        _ => any_kind,
    }
}

/// A hook that rolls every scale-in back keeps a group busy for ever, so its run ends within the hour, and each turn
/// takes time.
fn brief_if_it_rolls_back(mut file: ScenarioFile) -> ScenarioFile {
    let listed = file.lifecycle_hooks.iter().map(|hook| (hook.default_result, &hook.handler));
    let put = file.actions.iter().filter_map(|action| match &action.command {
        Command::PutLifecycleHook(put) => Some((put.default_result, &put.handler)),
        _ => None,
    });
    let mut results = listed.chain(put).flat_map(|(default, handler)| [default, handler.as_ref().map(|it| it.result)]);
    if results.any(|result| result == Some(HookResult::Rollback)) {
        file.timing.reaction = Some(Distribution::fixed(Span::from_secs(10)));
        file.duration = file.duration.map(|duration| duration.min(Span::HOUR));
    }
    file
}

/// Adds what can keep a group busy for ever, and so ends the run within the hour.
fn with_endless_activity(settling: impl Strategy<Value = ScenarioFile>) -> impl Strategy<Value = ScenarioFile> {
    let triggers = (signal(), scaling_policies(), scheduled_actions(), scaling::alarm()).boxed();
    (settling, faults(), triggers, any::<bool>()).prop_map(|(mut file, faults, triggers, uses_balancer_health)| {
        let (signal, mut scaling_policies, scheduled_actions, alarm) = triggers;
        file.alarms = vec![AlarmKeys { name: Some(WATCHED_ALARM.into()), ..alarm }];
        scaling_policies.append(&mut file.scaling_policies);
        let is_aws = file.provider == Provider::Aws;
        if uses_balancer_health
            && file.load_balancer.as_ref().is_some_and(|it| is_aws || it.kind != Some(BalancerKind::Classic))
        {
            let check = if is_aws { HealthCheck::Elb } else { HealthCheck::LoadBalancer };
            file.group.health_check_type = Some(HealthChecks([check].into()));
        }
        let duration = file.duration.map(|duration| duration.min(Span::HOUR));
        ScenarioFile { duration, faults, signals: vec![signal], scaling_policies, scheduled_actions, ..file }
    })
}

/// One of a few names.
fn named<T: From<&'static str> + std::fmt::Debug>(names: &'static [&'static str]) -> impl Strategy<Value = T> {
    select(names).prop_map(T::from)
}

/// A value one time in five.
fn sometimes<S: Strategy>(value: S) -> impl Strategy<Value = Option<S::Value>> {
    proptest::option::weighted(0.2, value)
}
