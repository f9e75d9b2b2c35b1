use super::*;
use crate::order::{Caller, SettingsOrder};
use crate::testing::scenario;
use crate::work::Gauges;

/// No work at all.
impl Meters for Gauges {
    fn read(&mut self, _: Time) -> &Gauges {
        self
    }

    fn next_at(&self) -> Time {
        Time::NEVER
    }

    fn unfinished_jobs(&self, _: &Name) -> u64 {
        0
    }
}

/// Scaling over a fleet that is nothing but its totals.
struct Stage {
    cx: Cx,
    settings: Settings,
    totals: Totals,
    group: GroupActivity,
    scaling: Scaling,
}

impl Stage {
    /// Ten instances in service.
    fn new(changes: &[&str]) -> Self {
        let scenario = scenario(&[&["group.desired_capacity=10"], changes].concat());
        let (mut cx, mut totals) = (Cx::for_test(), Totals::default());
        totals.capacity = 10;
        let scaling = Scaling::new(&cx, &scenario);
        scaling.start(&mut cx);
        Self { cx, settings: Settings::new(&scenario), totals, group: GroupActivity::default(), scaling }
    }

    /// The orders that scaling gives by `secs`, each with its time. None is carried out.
    fn orders_until(&mut self, secs: u64) -> Vec<(u64, Order)> {
        let view = View { settings: &self.settings, totals: &self.totals, group: self.group };
        let (cx, mut meters, mut orders) = (&mut self.cx, Gauges::default(), Vec::new());
        loop {
            let now = cx.now().elapsed().as_secs();
            orders.extend(self.scaling.release_blocked(cx, view).into_iter().map(|order| (now, order)));
            self.scaling.review(cx, view, &mut meters);
            if cx.next_timer().is_none_or(|(at, _)| at > Time::from_secs(secs)) {
                cx.go_to(secs);
                return orders;
            }
            if let Some((now, Timer::Scaling(timer))) = cx.fire_next() {
                orders.extend(self.scaling.fire(cx, view, &mut meters, timer).into_iter().map(|order| (now, order)));
            }
        }
    }
}

const HIGH: &str = "signals.depth.points=[[0, 90]]";
const ADD_TWO: &str = "scaling_policies.up={ adjustment_type = 'ChangeInCapacity', scaling_adjustment = 2, cooldown = 300, \
    alarm = { metric = 'depth', comparison_operator = 'GreaterThanThreshold', threshold = 50, period = 60, evaluation_periods = 1 } }";

fn desired(orders: &[(u64, Order)]) -> Vec<(u64, u32)> {
    let to = |(at, order): &(u64, Order)| match order {
        Order::Settings(SettingsOrder::SetDesired { to, .. }) => Some((*at, *to)),
        _ => None,
    };
    orders.iter().filter_map(to).collect()
}

#[test]
fn a_simple_policy_proposes_a_desired_capacity_and_then_waits_for_its_cooldown() {
    assert_eq!(desired(&Stage::new(&[HIGH, ADD_TWO]).orders_until(400)), [(60, 12), (360, 12)]);
}

#[test]
fn a_simple_policy_waits_while_the_group_is_about_to_act() {
    let mut stage = Stage::new(&[HIGH, ADD_TWO]);
    stage.group.is_about_to_act = true;
    assert_eq!(stage.orders_until(400), []);
}

#[test]
fn a_rule_that_runs_in_an_activity_has_the_group_act_at_once_and_then_holds_it() {
    let mut stage = Stage::new(&["provider=alibaba", HIGH, &ADD_TWO.replace("ChangeIn", "QuantityChangeIn")]);
    let orders = stage.orders_until(60);
    assert_eq!((desired(&orders), &orders[1].1), (vec![(60, 12)], &Order::Group(GroupOrder::ReactNow)));
    stage.scaling.activities.begin_alarm_activity();
    (stage.totals.capacity, stage.totals.pending) = (12, 2);
    assert!(stage.orders_until(400).is_empty() && stage.scaling.blocks_group());
}

#[test]
fn a_scheduled_action_is_a_call_that_waits_for_an_exclusive_activity() {
    let action = "scheduled_actions.night={ recurrence = '5 0 * * *', min_size = 1 }";
    let mut stage = Stage::new(&["provider=alibaba", "start='2026-01-05T00:00:00Z'", action]);
    stage.group.is_rebalancing = true;
    assert_eq!(stage.orders_until(500), []);
    stage.group.is_rebalancing = false;
    assert!(
        matches!(&stage.orders_until(1000)[..], [(500, Order::Call(_, Caller::ScheduledAction(name)))] if *name == "night")
    );
}
