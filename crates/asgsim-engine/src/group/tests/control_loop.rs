//! Which move comes next, and the orders that it comes to.

use asgsim_scenario::Health;

use super::*;
use crate::event::{EventKind, Obstacle};

#[test]
fn a_group_at_its_desired_capacity_sets_no_timer() {
    let mut stage = Stage::new(&["", ""], &[]);
    stage.with(ControlLoop::review);
    assert_eq!(stage.fixture.cx.next_timer(), None);
}

#[test]
fn a_shortage_starts_one_reaction_and_then_a_launch() {
    let mut stage = Stage::new(&[""], &["group.desired_capacity=2", "timing.reaction=5"]);
    stage.with(ControlLoop::review);
    let orders = stage.first_orders();
    assert!(matches!(&orders[..], [Order::Fleet(FleetOrder::Launch(launch))] if launch.newcomer.id.as_str() == "i-2"));
    assert_eq!([(); 2].map(|()| stage.fixture.cx.fire_next()), [Some((5, Timer::React)), None]);
}

#[test]
fn a_scale_in_is_orders_that_change_nothing_until_they_are_carried_out() {
    let mut stage = Stage::new(&["age = 10", "age = 30", "age = 20"], &["group.desired_capacity=1", OLDEST_FIRST]);
    let orders = stage.first_orders();
    assert_eq!(stage.terminated_by(&orders), [("i-2", Cause::ScaleIn), ("i-3", Cause::ScaleIn)]);
    assert_eq!(stage.fixture.fleet().totals().capacity, 3);
}

#[test]
fn a_later_selection_follows_the_changes_that_the_group_has_heard_of() {
    let ages: Vec<_> = (1..=40).map(|age| format!("age = {age}")).collect();
    let mut stage =
        Stage::new(&ages.iter().map(String::as_str).collect::<Vec<_>>(), &["group.desired_capacity=39", OLDEST_FIRST]);
    for id in ["i-40", "i-39", "i-38"] {
        let orders = stage.first_orders();
        assert_eq!(stage.terminated_by(&orders), [(id, Cause::ScaleIn)]);
        let key = stage.fixture.key(id);
        for change in stage.fixture.order(id, InstanceOrder::SetProtection(true)) {
            stage.with(|group, cx, view| group.hear(cx, view, key, &change));
        }
    }
}

#[test]
fn an_unhealthy_instance_goes_before_a_shortage_is_made_up() {
    let mut stage = Stage::new(&["", ""], &["group.desired_capacity=3"]);
    stage.fixture.order("i-2", InstanceOrder::SetHealth(Health::Unhealthy));
    let orders = stage.first_orders();
    assert_eq!(stage.terminated_by(&orders), [("i-2", Cause::Unhealthy)]);
}

#[test]
fn protection_that_blocks_a_scale_in_is_reported_once() {
    let mut stage = Stage::new(&["protected = true"], &["group.desired_capacity=0"]);
    assert_eq!(stage.first_orders(), []);
    assert_eq!(stage.fixture.cx.said(), [EventKind::Blocked { surplus: 1, reason: Obstacle::Protection }]);
    assert_eq!(stage.next_move(), None);
}

#[test]
fn a_surplus_that_weights_explain_stays_until_the_desired_capacity_falls() {
    let mut stage = Stage::new(&["weighted_capacity = 4", "weighted_capacity = 1"], &["group.desired_capacity=3"]);
    assert_eq!(stage.next_move(), None);
    stage.group.follow_settings(Changed { desired_rose: true, ..Changed::default() });
    assert_eq!(stage.next_move(), None);
    stage.group.follow_settings(Changed { desired_fell: true, ..Changed::default() });
    assert_eq!(stage.next_move(), Some(Move::ScaleIn(2)));
}

#[test]
fn what_a_replacement_has_launched_ahead_is_no_surplus() {
    let mut stage = Stage::new(&[""; 5], &["group.desired_capacity=2"]);
    let mut assess =
        |surge| stage.with(|group, _, view| group.surplus.assess(view, Reserved { surge, keeps_launches: false }));
    assert_eq!([0, 2, 3].map(&mut assess), [Assessment::ScaleIn(3), Assessment::ScaleIn(1), Assessment::Nothing]);
}

#[test]
fn launches_that_fail_back_off_for_twice_as_long_each_time() {
    let mut stage = Stage::new(&[""], &["group.desired_capacity=2", "timing.launch_backoff=10"]);
    let Fixture { cx, settings, instances, .. } = &mut stage.fixture;
    instances.carry_out(cx, settings, FleetOrder::BeginOutage { zone: settings.enabled_zones()[0], lasts: Span::DAY });
    for retry_at in [10, 30, 70] {
        assert_eq!((stage.first_orders(), stage.next_move()), (Vec::new(), None));
        let backoff_over = |(_, timer): &(u64, Timer)| *timer == Timer::Wake(WakeReason::LaunchBackoffOver);
        assert_eq!(std::iter::from_fn(|| stage.fixture.cx.fire_next()).find(backoff_over).unwrap().0, retry_at);
    }
}

#[test]
fn a_custom_policy_holds_the_move_until_it_has_answered() {
    let mut stage = Stage::new(&["", ""], &["group.desired_capacity=1", "group.termination_policies=['Custom']"]);
    stage.with(ControlLoop::review);
    assert_eq!(stage.with(ControlLoop::react), None);
    assert_eq!(stage.with(|group, _, view| group.question(view)).unwrap().instances.len(), 2);
    let orders = stage.with(|group, cx, view| group.reply(cx, view, &Reply::Offers(vec!["i-2".into()]))).unwrap();
    assert_eq!(stage.terminated_by(&orders), [("i-2", Cause::ScaleIn)]);
    assert!(!stage.group.has_question());
}

#[test]
fn an_unhealthy_instance_goes_before_a_surplus_and_no_policy_is_asked() {
    let mut stage = Stage::new(&["", "health_status = 'Unhealthy'", ""], &["group.desired_capacity=1"]);
    assert_eq!(
        stage.first_orders(),
        [Order::Instance(stage.fixture.key("i-2"), InstanceOrder::Terminate(Cause::Unhealthy))]
    );
}

#[test]
fn of_two_replacements_with_the_same_surge_the_more_urgent_names_the_launch() {
    let policy = "group.instance_maintenance_policy={ min_healthy_percentage = 100, max_healthy_percentage = 150 }";
    let mut stage =
        Stage::new(&["health_status = 'Unhealthy'", "age = '2d'"], &[policy, "group.max_instance_lifetime=1d"]);
    assert_eq!(stage.next_move(), Some(Move::Launch(Cause::Unhealthy)));
}

#[test]
fn an_unhealthy_instance_counts_as_ready_for_other_replacements_only_if_it_is_to_stay() {
    let ready = |changes: &[&str]| {
        replacement::counted_as_ready(Fixture::new(&["", "", "health_status = 'Unhealthy'"], changes).group_view())
    };
    assert_eq!([ready(&[]), ready(&["group.suspended_processes=['ReplaceUnhealthy']"])], [2, 3]);
}

#[test]
fn a_batch_of_unhealthy_instances_that_left_no_shortage_has_no_replacements() {
    let mut unhealthy = Unhealthy::default();
    unhealthy.note_batch(2);
    unhealthy.review(Fixture::new(&[""], &["group.desired_capacity=2"]).group_view());
    assert_eq!([(); 2].map(|()| unhealthy.note_launch(1)), [true, false]);
}

#[test]
fn a_removal_is_followed_by_what_came_of_it() {
    let finish = |removal| Some(Order::Group(GroupOrder::FinishRemoval(removal)));
    let scale_in =
        Removal { shortfall: 2, took_any: true, took_on_demand: true, is_scale_in: true, asked_custom_policy: false };
    let mut stage = Stage::new(&["", "protected = true"], &[]);
    assert_eq!(stage.orders_of(Move::ScaleIn(3)).pop(), finish(scale_in));

    let mut stage = Stage::new(&["", ""], &["group.availability_zones=['a', 'b']"]);
    assert_eq!(stage.first_orders(), []);
    let rebalance = stage.with(|group, _, view| group.rebalance.replacement(view)).unwrap();
    assert_eq!(
        stage.orders_of(Move::Retire(rebalance, 1)).pop(),
        finish(Removal { shortfall: 0, is_scale_in: false, ..scale_in })
    );
}

#[test]
fn a_rebalance_that_was_asked_for_ends_once_nothing_is_launching_or_left_to_do() {
    for (second, is_over) in [("state = 'Pending'", false), ("", true)] {
        let mut stage = Stage::new(&["", second], &["provider=alibaba"]);
        stage.carry_out(Order::Group(GroupOrder::Rebalance { most: 20 }));
        stage.with(ControlLoop::review);
        assert_eq!(stage.with(|group, _, view| group.activity(view)).is_rebalancing, !is_over);
        assert_eq!(stage.wakes_for(WakeReason::RebalanceOver).len(), usize::from(is_over));
    }
}
