//! The steps that explain a pick, and how they report unknown ages, prices and versions.

use asgsim_select::Source::{Configuration, Template};
use asgsim_select::TerminationPolicy::*;
use asgsim_select::{Age, Instance, MultiAzPolicy, Pick, Policy, Rule, Selector, Standing, StepInstances, Unknown};

use crate::{aged, at_least, counts, known, launched, template};

fn first(policy: &Policy, fleet: &[Instance]) -> Pick {
    Selector::new(policy, fleet).explain().select(1, |_| 0).picks.remove(0)
}

/// Who ties, and whether unknown ages are to blame.
fn verdict(policy: &Policy, fleet: &[Instance]) -> (Vec<usize>, bool) {
    let pick = first(policy, fleet);
    (pick.tied.unwrap(), pick.unknown_ages)
}

fn unknowns(pick: &Pick) -> Vec<Unknown> {
    pick.steps.iter().filter_map(|step| step.unknown).collect()
}

#[test]
fn default_shows_its_parts_and_which_one_decided() {
    let fleet = [
        Instance { standing: Standing::Protected, ..launched(template("web", 1), 5) },
        Instance { standing: Standing::NotCounted, ..launched(template("web", 1), 5) },
        launched(template("web", 2), 5),
        launched(template("web", 1), 5),
        Instance { zone: "b", ..launched(template("web", 1), 5) },
    ];
    let pick = first(&Policy { current: template("web", 2), ..Policy::aws(&[]) }, &fleet);
    assert_eq!(
        counts(&pick.steps),
        [
            (Rule::Eligible, 4, 3),
            (Rule::ZoneBalance, 3, 2),
            (Rule::LaunchConfigurationFirst, 2, 2),
            (Rule::OldestLaunchTemplate, 2, 1),
            (Rule::ClosestToNextInstanceHour, 1, 1),
        ]
    );
    let eligible = StepInstances { kept: vec![2, 3, 4], dropped: vec![0] };
    assert_eq!(pick.steps[0].instances, Some(eligible));
    assert!(pick.steps.iter().map(|step| step.in_default).eq([false, false, true, true, true]));
    assert_eq!(pick.deciding_step().unwrap().rule.to_string(), "OldestLaunchTemplate");
}

#[test]
fn a_shortfall_ends_at_the_rule_that_kept_nothing() {
    let fleet = [Instance { standing: Standing::Standby, ..aged("a", 1) }, aged("a", 2)];
    let selection = Selector::new(&Policy::aws(&[]), &fleet).select(3, |_| 0);
    assert_eq!((selection.picks.len(), selection.shortfall), (1, 2));
    assert_eq!(counts(&selection.blocked), [(Rule::Eligible, 1, 0)]);
}

#[test]
fn picks_past_the_explained_ones_carry_counts_only() {
    let fleet = [aged("a", 1); 3];
    let picks = Selector::new(&Policy::aws(&[]), &fleet).explain_first(1).select(2, |_| 0).picks;
    assert_eq!(picks[0].tied, Some(vec![0, 1, 2]));
    assert_eq!((picks[1].ties, &picks[1].tied), (2, &None));
    assert!(picks[1].steps.iter().all(|step| step.instances.is_none()));
}

#[test]
fn an_unknown_age_ties_with_the_best_known_one() {
    let fleet = [known(10), known(50), Age::UNKNOWN].map(|age| Instance::new("a", age));
    assert_eq!(verdict(&Policy::aws(&[OldestInstance]), &fleet), (vec![1, 2], true));
    assert_eq!(verdict(&Policy::aws(&[NewestInstance]), &fleet), (vec![0, 2], true));
    assert_eq!(verdict(&Policy::aws(&[Default]), &fleet), (vec![1, 2], true));
}

#[test]
fn an_instance_seen_before_another_launched_is_the_older() {
    let fleet = [known(10), at_least(60)].map(|age| Instance::new("a", age));
    assert_eq!(verdict(&Policy::aws(&[OldestInstance]), &fleet), (vec![1], false));
    assert_eq!(verdict(&Policy::aws(&[NewestInstance]), &fleet), (vec![0], false));
}

#[test]
fn unknown_ages_are_reported_when_they_let_a_later_rule_decide() {
    let fleet = [2, 1].map(|n| Instance { age: Age::UNKNOWN, ..launched(template("web", n), 0) });
    let with = |policies| Policy { current: template("web", 2), ..Policy::aws(policies) };
    assert_eq!(verdict(&with(&[OldestInstance, Default]), &fleet), (vec![1], true));
    assert_eq!(verdict(&with(&[Default]), &fleet), (vec![1], false));
}

#[test]
fn unknown_ages_leave_unlisted_configurations_in_no_order() {
    let on = |name| Instance { age: Age::UNKNOWN, ..launched(Configuration(name), 0) };
    let policy = Policy { current: Configuration("c"), ..Policy::aws(&[OldestLaunchConfiguration]) };
    assert_eq!(verdict(&policy, &["a", "b", "c"].map(on)), (vec![0, 1], true));
    assert_eq!(verdict(&policy, &["a", "a", "c"].map(on)), (vec![0, 1], false));
}

#[test]
fn an_unknown_version_ties_with_the_oldest_known_one() {
    let latest = Template { name: "web", version: None };
    let fleet = [template("web", 3), template("web", 4), latest].map(|source| launched(source, 5));
    let pick = first(&Policy { current: latest, ..Policy::aws(&[]) }, &fleet);
    assert_eq!(unknowns(&pick), [Unknown::Version]);
    assert_eq!((pick.tied.unwrap(), pick.unknown_ages), (vec![0, 2], false));
}

#[test]
fn an_unknown_version_stays_if_it_is_surely_newer_and_is_level_with_its_like() {
    let latest = Instance { least_version: 4, ..launched(Template { name: "web", version: None }, 5) };
    let policy = Policy { current: latest.source, ..Policy::aws(&[]) };
    let pick = first(&policy, &[launched(template("web", 3), 5), launched(template("web", 4), 5), latest]);
    assert_eq!((unknowns(&pick), pick.tied.unwrap()), (vec![], vec![0]));
    assert_eq!(unknowns(&first(&policy, &[latest, latest])), []);
}

#[test]
fn an_unknown_price_ties_with_the_highest_known_one() {
    let fleet =
        [Some(-0.0), Some(0.25), None, Some(f64::NAN)].map(|vcpu_price| Instance { vcpu_price, ..aged("a", 5) });
    let pick = first(&Policy::alibaba(MultiAzPolicy::CostOptimized, &[]), &fleet);
    assert_eq!((unknowns(&pick), Unknown::Price.name()), (vec![Unknown::Price], "price"));
    assert_eq!(pick.tied.unwrap(), [1, 2, 3]);
}
