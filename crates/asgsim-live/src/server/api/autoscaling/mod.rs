//! Auto Scaling's calls.

mod calls;
mod describe;
mod settings;
mod shapes;

use super::query::Payload;
use super::{Answer, ApiError, Call};

pub fn perform(call: Call<'_>, action: &str) -> Answer<Payload> {
    call.server.note_polling();
    if action.starts_with("Describe") { call.describe(action).map(Payload::Now) } else { call.change(action) }
}

impl Call<'_> {
    /// Requires the call to name the group.
    fn require_group_name(&mut self) -> Answer<()> {
        let (named, name) = (self.params.require::<String>("AutoScalingGroupName")?, &self.server.account.group);
        if *name == named.as_str() {
            return Ok(());
        }
        Err(ApiError::invalid(format!("AutoScalingGroup name not found - {named} is not the simulated group, {name}.")))
    }

    fn check_group_name(&mut self) -> Answer<()> {
        if self.params.has("AutoScalingGroupName") { self.require_group_name() } else { Ok(()) }
    }
}
