//! No scaling policy takes the desired capacity below a predictive policy's forecast.

use asgsim_engine::EventKind;
use asgsim_engine::event::DesiredCause;
use asgsim_scenario::ManagedScaling;

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct ForecastHolds {
    forecast: u64,
}

impl Invariant for ForecastHolds {
    fn name(&self) -> &'static str {
        "forecast-holds"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        match context.event {
            EventKind::Forecast { capacity, .. } => self.forecast = *capacity,
            // ECS's managed scaling is modelled as a caller, which knows of no forecast.
            EventKind::Desired { to, cause: DesiredCause::Policy, by: Some(by) } if *by != ManagedScaling::POLICY => {
                let least = self.forecast.min(context.view.desired.into());
                ensure!(u64::from(*to) >= least, "{by} scaled in to {to}, under a forecast of {}", self.forecast);
            }
            _ => {}
        }
        Ok(())
    }
}
