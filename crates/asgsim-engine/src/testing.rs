//! What the tests of one part share. None of them has an engine.

use asgsim_kernel::{Seed, Time};
use asgsim_scenario::{Document, Scenario};

use crate::cx::Cx;
use crate::event::EventKind;
use crate::group;
use crate::instances::{Fleet, Instances, Lifecycle};
use crate::keys::Key;
use crate::notice::{Change, Held, HeldWork, Notice};
use crate::order::InstanceOrder;
use crate::settings::Settings;
use crate::timer::Timer;

/// A group of up to 100 with no latencies, changed by these `--set` lines.
pub fn scenario(changes: &[&str]) -> Scenario {
    let toml = "duration = '1d'\ntiming.preset = 'instant'\ngroup = { min_size = 0, max_size = 100 }";
    let mut document = Document::parse("test", toml).unwrap();
    document.set(&changes.iter().map(|change| change.parse().unwrap()).collect::<Vec<_>>()).unwrap();
    document.scenario().unwrap()
}

/// The keys of a listed Spot instance.
pub const SPOT: &str = "market = 'spot'";

/// The `--set` line for an On-Demand base, and an On-Demand percentage above it.
pub fn split(base: u32, percentage: u32) -> String {
    let keys = format!("on_demand_base_capacity = {base}, on_demand_percentage_above_base_capacity = {percentage}");
    format!("group.mixed_instances_policy.instances_distribution={{ {keys} }}")
}

/// Work of which every instance holds this much.
impl HeldWork for Held {
    fn held_by(&self, _: Key) -> Held {
        *self
    }
}

impl Cx {
    pub fn for_test() -> Self {
        Self::new(Seed::new(1))
    }

    pub fn go_to(&mut self, secs: u64) {
        self.advance_to(Time::from_secs(secs));
    }

    /// Moves the clock to the next timer, and takes it. The time is in seconds.
    pub fn fire_next(&mut self) -> Option<(u64, Timer)> {
        let (at, timer) = self.pop_timer()?;
        self.advance_to(at);
        Some((at.elapsed().as_secs(), timer))
    }

    pub fn said(&mut self) -> Vec<EventKind> {
        self.take_events().map(|event| event.kind).collect()
    }
}

/// The context, the settings and the instances: all that the other parts' views are made of.
pub struct Fixture {
    pub scenario: Scenario,
    pub cx: Cx,
    pub settings: Settings,
    pub instances: Instances,
}

impl Fixture {
    /// A group that lists these instances, each a table's keys. They are named `i-1` and so on, and are in zone `a`
    /// unless they name another.
    pub fn new(instances: &[&str], changes: &[&str]) -> Self {
        let table = |(keys, number): (&&str, u32)| {
            let zone = if keys.contains("zone") { "" } else { "zone = 'a'," };
            format!("{{ id = 'i-{number}', {zone} {keys} }}")
        };
        let listed = format!("instances=[{}]", instances.iter().zip(1..).map(table).collect::<Vec<_>>().join(", "));
        let scenario = scenario(&[&[listed.as_str()], changes].concat());
        let (mut cx, settings) = (Cx::for_test(), Settings::new(&scenario));
        let mut instances = Instances::new(&settings);
        scenario.instances.iter().for_each(|listed| instances.add_listed(&mut cx, &settings, listed));
        let mut fixture = Self { scenario, cx, settings, instances };
        for key in fixture.fleet().keys_where(|_| true) {
            fixture.lifecycle(key).announce_start();
            if fixture.fleet()[key].is_running() {
                fixture.lifecycle(key).start_serving();
            }
        }
        fixture.notices();
        fixture
    }

    pub fn fleet(&self) -> &Fleet {
        self.instances.fleet()
    }

    pub fn group_view(&self) -> group::View<'_> {
        let (settings, fleet) = (&self.settings, self.fleet());
        group::View { now: self.cx.now(), settings, fleet, is_blocked_by_scaling: false, policy_warmup: None }
    }

    pub fn key(&self, id: &str) -> Key {
        self.fleet().find(&id.into()).unwrap()
    }

    pub fn lifecycle(&mut self, key: Key) -> Lifecycle<'_> {
        self.instances.lifecycle(&mut self.cx, &self.settings, key)
    }

    /// Gives one instance an order, and returns the changes that it tells of.
    pub fn order(&mut self, id: &str, order: InstanceOrder) -> Vec<Change> {
        self.lifecycle(self.key(id)).carry_out(order);
        self.changes()
    }

    pub fn notices(&mut self) -> Vec<Notice> {
        std::iter::from_fn(|| self.instances.next_notice()).collect()
    }

    pub fn changes(&mut self) -> Vec<Change> {
        let change = |notice| if let Notice::Changed(_, change) = notice { Some(change) } else { None };
        self.notices().into_iter().filter_map(change).collect()
    }
}
