//! Property tests of a selection function and of a configuration. Run them with `cargo test --example properties`,
//! or see what a careless function is caught on with `cargo run --example properties`.

use std::time::Duration;

use asgsim::select::{Age, Instance, Policy, Selector, Standing, TerminationPolicy};
use asgsim::verify::strategy;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestError, TestRunner};

type Fleet = Vec<Instance<'static>>;

fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn age(instance: &Instance<'_>) -> Duration {
    let (Age::Known(age) | Age::AtLeast(age)) = instance.age;
    age
}

fn in_service(fleet: &Fleet) -> impl Iterator<Item = usize> {
    (0..fleet.len()).filter(|index| fleet[*index].standing == Standing::InService)
}

/// What `OldestInstance` sounds like. It forgets that zone balance comes first.
fn oldest(fleet: &Fleet) -> Option<usize> {
    in_service(fleet).max_by_key(|index| age(&fleet[*index]))
}

/// Whether `choose` always picks an instance that AWS could.
fn agrees_with_aws(choose: fn(&Fleet) -> Option<usize>) -> Result<(), TestError<Fleet>> {
    let policy = Policy::aws(&[TerminationPolicy::OldestInstance]);
    TestRunner::new(config()).run(&strategy::selectable_fleet(), |fleet| {
        let selection = Selector::new(&policy, &fleet).explain().select(1, |_| 0);
        let allowed = selection.picks.first().and_then(|pick| pick.tied.clone()).unwrap_or_default();
        prop_assert!(choose(&fleet).map_or(allowed.is_empty(), |mine| allowed.contains(&mine)));
        Ok(())
    })
}

fn main() {
    if let Err(TestError::Fail(_, fleet)) = agrees_with_aws(oldest) {
        println!("The oldest instance is not AWS's choice in this fleet: {fleet:#?}");
    }
}

#[cfg(test)]
mod tests {
    use asgsim::engine::Reply;
    use asgsim::scenario::Metric;
    use asgsim::verify::explore::Explorer;
    use asgsim::verify::{Checker, invariant_fn};

    use super::*;

    fn oldest_in_a_fullest_zone(fleet: &Fleet) -> Option<usize> {
        let counts = |it: &&Instance<'_>| !matches!(it.standing, Standing::Standby | Standing::NotCounted);
        let size = |zone| fleet.iter().filter(counts).filter(|it| it.zone == zone).count();
        in_service(fleet).max_by_key(|index| (size(fleet[*index].zone), age(&fleet[*index])))
    }

    #[test]
    fn my_function_picks_as_aws_does() {
        agrees_with_aws(oldest_in_a_fullest_zone).unwrap();
    }

    #[test]
    fn a_function_that_ignores_zones_is_caught() {
        assert!(matches!(agrees_with_aws(oldest), Err(TestError::Fail(..))));
    }

    #[test]
    fn my_hook_loses_no_build() -> Result<(), Box<dyn std::error::Error>> {
        let scenario = r#"
            duration = "6h"
            group = { min_size = 1, max_size = 6, desired_capacity = 4 }
            workloads = [{ name = "builds", kind = "jobs", rate = "4/h", service_time = "40m" }]
            lifecycle_hooks = [{ name = "drain", transition = "terminating", handler = { completes_after = "idle" } }]
            expect = { work_lost = { max = 0 } }
        "#;
        assert_eq!(Explorer::new(&scenario.parse()?).explore(200)?.counterexample, None);
        Ok(())
    }

    #[test]
    fn two_instances_always_serve() -> Result<(), Box<dyn std::error::Error>> {
        let scenario = r#"
            duration = "2h"
            group = { min_size = 2, max_size = 6, desired_capacity = 4 }
            timing = { preset = "instant" }  # otherwise a scale-in during a launch can leave fewer
            explore = { actions = ["set-desired-capacity"] }
        "#;
        let two_serve = invariant_fn("two-serve", |moment| match moment.view.serving() {
            serving @ 0..2 if moment.view.phase.is_some() => Err(format!("only {serving} serving")),
            _ => Ok(()),
        });
        assert_eq!(Explorer::new(&scenario.parse()?).with_invariant(two_serve).explore(200)?.counterexample, None);
        Ok(())
    }

    #[test]
    fn my_policy_spares_the_leader() -> Result<(), Box<dyn std::error::Error>> {
        let scenario = r#"
            duration = "1h"
            group = { min_size = 0, max_size = 4, desired_capacity = 4, termination_policies = ["Custom"] }
            actions = [{ at = "10m", do = "set-desired-capacity", desired_capacity = 0 }]
        "#;
        let mut policy = asgsim::policy_fn(|question| {
            Reply::Offers(question.instances.iter().map(|it| it.id.clone()).filter(|id| id.as_str() != "i-1").collect())
        });
        let outcome = asgsim::run(&scenario.parse()?, &mut policy)?;
        assert_eq!(outcome.metrics.get(Metric::MinInService), Some(1.0));
        Ok(())
    }

    proptest! {
        #![proptest_config(config())]
        #[test]
        fn my_group_keeps_the_invariants(actions in strategy::actions(Default::default())) {
            let mut scenario: asgsim::Scenario = "duration = '1d'\ngroup = { min_size = 2, max_size = 6 }".parse()?;
            scenario.actions = actions;
            let mut checker = Checker::new();
            asgsim::run(&scenario, &mut checker)?;
            prop_assert_eq!(checker.finish(), []);
        }
    }
}
