//! Streams in which unequal weights could be an excuse for a fault, and are none.

use asgsim_engine::event::{Cause, Machine, Rule};
use asgsim_scenario::State::*;

use crate::stream::{Stream, aws};

fn gone(stream: Stream, id: &str) -> Stream {
    stream.machine(id, Machine::ShuttingDown).machine(id, Machine::Terminated).state(id, Terminated)
}

#[test]
fn a_group_that_is_not_short_launches_only_for_its_base() {
    let group = |base| aws(&["a1", "a2s"]).weigh("a2s", 4).desired(4).base(base);
    group(2).state_for("b1", Pending, Cause::ScaleOut).is_sound();
    group(2).state_for("b1s", Pending, Cause::ScaleOut).breaks("scales-toward-desired");
    group(1).state_for("b1", Pending, Cause::ScaleOut).breaks("scales-toward-desired");
}

#[test]
fn an_on_demand_pick_is_held_against_heavier_ones_that_the_group_can_spare() {
    let group = |base| aws(&["a1", "b1", "b2s"]).weigh("a1", 3).desired(2).base(base);
    group(1).scale_in_by("b1", Rule::PurchaseOption).breaks("zone-balance");
    group(2).scale_in_by("b1", Rule::PurchaseOption).is_sound();
}

#[test]
fn a_scale_in_leaves_the_base_while_spot_could_go() {
    let group = || aws(&["a1", "a2s"]).weigh("a2s", 3).desired(3).base(1);
    group().scale_in_by("a1", Rule::PurchaseOption).breaks("base-holds");
    group().protect("a2s").scale_in_by("a1", Rule::PurchaseOption).is_sound();
}

#[test]
fn a_zone_rebalance_takes_the_base_only_at_its_ceiling() {
    let rebalance = |max_size| {
        let group = aws(&["a1", "a2s", "b1s"]).desired(2).set(|settings| settings.max_size = max_size).base(1);
        group.picked("a1", Rule::Requested).state_for("a1", Terminating, Cause::ZoneRebalance)
    };
    rebalance(9).breaks("base-holds");
    rebalance(2).is_sound();
}

#[test]
fn a_zone_rebalance_waits_for_the_launch_that_takes_over_the_base() {
    let launched = || aws(&["a1", "a2s", "a3s"]).desired(2).base(1).state_for("b1", Pending, Cause::ZoneRebalance);
    let retire = |group: Stream| group.picked("a1", Rule::Requested).state_for("a1", Terminating, Cause::ZoneRebalance);
    retire(launched()).breaks("base-holds");
    retire(launched().machine("b1", Machine::Running).state("b1", InService)).is_sound();
}

#[test]
fn a_group_rests_above_its_desired_capacity_only_for_what_it_cannot_spare() {
    let group = |base| aws(&["a1", "a2", "a3s"]).weigh("a3s", 3).desired(5).base(base).at(1).desired(4);
    group(2).after_a_quiet_day().is_sound();
    group(1).after_a_quiet_day().breaks("settles");
}

#[test]
fn a_return_from_standby_is_no_overshoot() {
    let group = aws(&["a1", "a2"]).weigh("a1", 3).desired(4).state("a2", EnteringStandby).state("a2", Standby);
    let back = group.desired(3).state_for("a2", Pending, Cause::User).state("a2", InService);
    back.after_a_quiet_day().breaks("settles");
}

#[test]
fn a_group_does_not_rest_below_a_base_that_it_has_had() {
    let group = |base| aws(&["a1", "a2s"]).weigh("a2s", 4).desired(4).base(base);
    let without_on_demand = |base| gone(group(base).at(1).state_for("a1", Terminating, Cause::User), "a1");
    without_on_demand(1).after_a_quiet_day().breaks("settles");
    without_on_demand(2).after_a_quiet_day().is_sound();
}
