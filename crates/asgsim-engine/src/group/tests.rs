//! The control loop over a fleet that only these tests change.

use asgsim_kernel::Span;
use asgsim_scenario::Health;

use super::*;
use crate::event::{EventKind, Obstacle};
use crate::order::{FleetOrder, InstanceOrder};
use crate::testing::Fixture;

const OLDEST_FIRST: &str = "group.termination_policies=['OldestInstance']";

struct Stage {
    fixture: Fixture,
    group: ControlLoop,
}

impl Stage {
    fn new(instances: &[&str], changes: &[&str]) -> Self {
        let fixture = Fixture::new(instances, changes);
        let mut stage = Self { group: ControlLoop::new(fixture.cx.seed()), fixture };
        stage.with(|group, _, view| group.start(view));
        stage
    }

    fn with<T>(&mut self, ask: impl FnOnce(&mut ControlLoop, &mut Cx, View<'_>) -> T) -> T {
        let Fixture { cx, settings, instances, .. } = &mut self.fixture;
        let view = View {
            now: cx.now(),
            settings,
            fleet: instances.fleet(),
            is_blocked_by_scaling: false,
            policy_warmup: None,
        };
        ask(&mut self.group, cx, view)
    }

    fn next_move(&mut self) -> Option<Move> {
        self.with(|group, _, view| group.next_move(view))
    }

    /// The orders of the group's first move, which are not carried out.
    fn first_orders(&mut self) -> Vec<Order> {
        self.with(ControlLoop::review);
        self.with(ControlLoop::react).unwrap()
    }

    fn terminated_by(&self, orders: &[Order]) -> Vec<(&str, Cause)> {
        let terminated = |order: &Order| match order {
            Order::Instance(key, InstanceOrder::Terminate(cause)) => {
                Some((self.fixture.fleet()[*key].id.as_str(), *cause))
            }
            _ => None,
        };
        orders.iter().filter_map(terminated).collect()
    }
}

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
