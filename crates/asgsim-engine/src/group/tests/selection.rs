//! What the selector is told of the fleet and the settings.

use asgsim_scenario::Market;
use asgsim_select::Rule;

use super::*;
use crate::timer::InstanceTimer;

const ANYONE: Scope = Scope { candidates: Candidates::Removable, offered: None };

fn chooser() -> Chooser {
    Chooser::new(Seed::new(1))
}

/// Each rule of the next pick, with how many instances it saw and kept.
fn steps(chooser: &mut Chooser, fixture: &Fixture, scope: &Scope) -> Vec<(Rule, usize, usize)> {
    let picks = chooser.dry_run(fixture.group_view(), 1, scope, 0).selection.picks;
    picks[0].steps.iter().map(|step| (step.rule, step.saw, step.kept)).collect()
}

#[test]
fn a_selection_counts_all_but_those_that_are_leaving_and_takes_only_its_candidates() {
    let others =
        ["", "market = 'spot', protected = true", "state = 'Standby'", "state = 'Pending'", "state = 'Terminating'"];
    let fixture = Fixture::new(&[&[SPOT][..], &others].concat(), &[]);
    let scope = Scope { candidates: Candidates::InMarket(Market::Spot), offered: None };
    assert_eq!(steps(&mut chooser(), &fixture, &scope)[..2], [(Rule::Eligible, 5, 2), (Rule::Requested, 2, 1)]);
}

#[test]
fn a_dry_run_makes_the_next_selections_draws_and_each_selection_has_its_own() {
    let (fixture, mut chooser) = (Fixture::new(&["age = 1"; 40], &[]), chooser());
    let view = fixture.group_view();
    let foretold: Vec<_> = chooser.dry_run(view, 3, &ANYONE, 0).picked().collect();
    let [first, second] = [(); 2].map(|()| chooser.choose(view, 3, &ANYONE).picked().collect::<Vec<_>>());
    assert!(first == foretold && second != first);
}

#[test]
fn the_launch_history_and_the_way_with_zone_ties_reach_the_selector() {
    let instances = ["launch_configuration = 'second', age = 9", "launch_configuration = 'first', age = 1"];
    let fixture =
        Fixture::new(&instances, &["group.launch_configuration=third", "group.launch_history=['first', 'second']"]);
    assert_eq!(chooser().dry_run(fixture.group_view(), 1, &ANYONE, 0).picked().next(), Some(fixture.key("i-2")));

    let fixture = Fixture::new(&["", "zone = 'b'"], &["group.zone_ties=random"]);
    assert!(steps(&mut chooser(), &fixture, &ANYONE).contains(&(Rule::RandomZone, 2, 1)));
}

#[test]
fn news_of_a_terminated_instance_leaves_the_one_that_has_its_slot_alone() {
    let (mut stage, mut chooser) = (Stage::new(&["", ""], &[]), chooser());
    steps(&mut chooser, &stage.fixture, &ANYONE);
    let old = stage.fixture.key("i-1");
    stage.fixture.order("i-1", InstanceOrder::Terminate(Cause::User));
    stage.fixture.lifecycle(old).fire(InstanceTimer::PoweredOff);
    stage.fixture.notices();
    stage.first_orders().into_iter().for_each(|launch| stage.carry_out(launch));
    let new = stage.fixture.key("i-3");
    assert_eq!(new.slot(), old.slot());
    [new, old].into_iter().for_each(|key| chooser.note_changed(key));
    assert_eq!(steps(&mut chooser, &stage.fixture, &ANYONE)[0], (Rule::Eligible, 2, 1));
}
