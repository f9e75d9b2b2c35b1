//! Running time, rounded as the provider bills it.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Billing, Scenario};

/// One unbroken period in which a machine runs in the group.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RunningPeriod {
    pub began: Time,
    /// How long the machine had run by then, or `None` if the period began with its launch.
    pub initial_age: Option<Span>,
    pub hourly_price: Option<f64>,
    /// Whether `initial_age` is the machine's real age.
    pub age_is_known: bool,
    /// Whether the provider ended it by taking a Spot machine back.
    pub reclaimed: bool,
    /// When its instance last stopped leaving. It is billed up to then, even if that is past the run's duration.
    pub drained_until: Time,
}

/// The bill from t=0 to the end of the run's duration, and to the end of each drain that outlasts it.
#[derive(Clone, Debug)]
pub(super) struct Bill {
    billing: Billing,
    spot_free_within: Span,
    stopped_hourly_price: f64,
    until: Time,
    nanos: u128,
    draining_nanos: u128,
    /// `None` once an instance without a price has been billed.
    cost: Option<f64>,
}

impl Bill {
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            billing: scenario.group.billing,
            spot_free_within: scenario.provider.rules().spot_free_within,
            stopped_hourly_price: scenario.group.stopped_hourly_price,
            until: scenario.duration.map_or(Time::NEVER, |duration| Time::ZERO + duration),
            nanos: 0,
            draining_nanos: 0,
            cost: scenario.group.is_priced().then_some(0.0),
        }
    }

    /// The run's duration is over, and only drains are billed from now on.
    pub fn close(&mut self, at: Time) {
        self.until = at;
    }

    /// Bills a period that ended because the machine stopped, which is when the provider rounds up.
    pub fn add_stopped(&mut self, mut period: RunningPeriod, stopped: Time, leaving_since: Option<Time>) {
        if leaving_since.is_some() && stopped > self.until {
            // The machine was followed to its stop, so its whole bill is known, with the rounding.
            period.drained_until = Time::NEVER;
        }
        let ran = stopped - period.began;
        let billed = match (self.billing, period.initial_age) {
            (Billing::PerSecond, None) => ran.max(Span::MINUTE),
            (Billing::PerSecond, Some(_)) => ran,
            (Billing::Hourly, None) => ran.ceil_to(Span::HOUR).max(Span::HOUR),
            (Billing::Hourly, Some(initial_age)) => (initial_age + ran).ceil_to(Span::HOUR) - initial_age,
        };
        self.charge(period, billed, self.after_reclaim(period, ran).unwrap_or(billed));
        self.add_draining(period, stopped, leaving_since);
    }

    /// Bills a period without rounding, since its machine runs on.
    pub fn add(&mut self, period: RunningPeriod, ended: Time) {
        self.charge(period, ended - period.began, ended - period.began);
    }

    /// What is left to pay for, where the provider waives a part of a period that it ended by a Spot interruption.
    fn after_reclaim(&self, period: RunningPeriod, ran: Span) -> Option<Span> {
        let initial_age = period.initial_age.unwrap_or_default();
        let paid = match self.billing {
            _ if initial_age + ran < self.spot_free_within => Span::ZERO,
            Billing::PerSecond => ran,
            Billing::Hourly => (initial_age + ran).floor_to(Span::HOUR).max(initial_age) - initial_age,
        };
        (period.reclaimed && period.age_is_known && !self.spot_free_within.is_zero()).then_some(paid)
    }

    fn charge(&mut self, period: RunningPeriod, counted: Span, paid: Span) {
        let until = self.until.max(period.drained_until);
        let within_run = |span| u128::from(((period.began + span).min(until) - period.began).as_nanos());
        let (counted, paid) = (within_run(counted), within_run(paid));
        self.nanos += counted;
        self.cost = self.cost.zip(period.hourly_price).map(|(cost, price)| cost + price * hours(paid));
    }

    /// Bills the time for which an instance was stopped or hibernated in the warm pool.
    pub fn add_pooled(&mut self, since: Time, ended: Time) {
        let length = ended.min(self.until) - since.min(self.until);
        self.cost = self.cost.map(|cost| cost + self.stopped_hourly_price * hours(length.as_nanos().into()));
    }

    pub fn add_draining(&mut self, period: RunningPeriod, ended: Time, leaving_since: Option<Time>) {
        if let Some(since) = leaving_since {
            self.draining_nanos += u128::from((ended - since.max(period.began)).as_nanos());
        }
    }

    pub fn instance_hours(&self) -> f64 {
        hours(self.nanos)
    }

    pub fn draining_hours(&self) -> f64 {
        hours(self.draining_nanos)
    }

    /// Rounded to a billionth, so that a sum of many prices still equals the round figure that a user expects.
    pub fn cost(&self) -> Option<f64> {
        self.cost.map(|cost| (cost * 1e9).round() / 1e9)
    }
}

fn hours(nanos: u128) -> f64 {
    nanos as f64 / Span::HOUR.as_nanos() as f64
}
