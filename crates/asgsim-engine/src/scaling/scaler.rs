//! A queue scaler: a program that looks at the jobs every so often, and sets the desired capacity by a call.
//!
//! A look that could change nothing is not made, so a quiet queue costs nothing.

use asgsim_kernel::{Time, TimerId};
use asgsim_scenario::{self as scenario, Command, Scenario};

use super::adjustment::in_proportion;
use crate::cx::Cx;
use crate::order::{Caller, Order};
use crate::settings::Settings;
use crate::timer::{ScalingTimer, Timer};
use crate::work::Meters;

#[derive(Clone)]
pub(super) struct Scaler {
    model: scenario::Scaler,
    slots: u32,
    last_look: Time,
    next_look: Option<TimerId>,
}

impl Scaler {
    pub fn new(scenario: &Scenario) -> Option<Self> {
        let model = scenario.scaler.clone()?;
        let workload = scenario.workloads.iter().find(|workload| workload.name == model.workload)?;
        Some(Self { slots: workload.slots, model, last_look: Time::ZERO, next_look: None })
    }

    pub fn look(&mut self, cx: &Cx, settings: &Settings, meters: &impl Meters) -> Option<Order> {
        (self.last_look, self.next_look) = (cx.now(), None);
        let command =
            Command::SetDesiredCapacity { desired_capacity: self.wanted(settings, meters)?, honor_cooldown: false };
        Some(Order::Call(Box::new(command), Caller::Scaler))
    }

    /// After each step: plans the first look that could find something to do.
    pub fn review(&mut self, cx: &mut Cx, settings: &Settings, meters: &impl Meters) {
        let from = if self.wanted(settings, meters).is_some() { cx.now() } else { meters.next_at() };
        if from == Time::NEVER || settings.is_deleted() {
            return;
        }
        let at = (Time::ZERO + from.elapsed().ceil_to(self.model.every)).max(self.last_look + self.model.every);
        if self.next_look.is_none_or(|planned| at < planned.at()) {
            cx.cancel(self.next_look);
            self.next_look = Some(cx.set_timer(at, Timer::Scaling(ScalingTimer::Scaler)));
        }
    }

    /// The desired capacity that it would set now, unless it would leave that alone.
    fn wanted(&self, settings: &Settings, meters: &impl Meters) -> Option<u32> {
        let (group, jobs) = (settings.group(), meters.unfinished_jobs(&self.model.workload));
        let needed = in_proportion(jobs, self.model.factor, self.slots.into());
        let wanted = needed.clamp(group.min_size.into(), group.max_size.into()) as u32;
        (wanted > group.desired_capacity || (wanted < group.desired_capacity && self.model.scale_in)).then_some(wanted)
    }
}
