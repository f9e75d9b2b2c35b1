//! Replacing unhealthy instances: at once, in batches, or within a maintenance policy's band.

use asgsim_scenario::Process;

use super::View;
use super::band::Band;
use super::replacement::{Replacement, UNHEALTHY, replaces_unhealthy};
use crate::event::Cause;
use crate::instances::List;

#[derive(Clone, Debug, Default)]
pub(super) struct Unhealthy {
    /// The capacity that has left in a batch, and that nothing has been launched for yet.
    unreplaced: u64,
}

impl Unhealthy {
    /// Those that do not wait. Under a maintenance policy, they are the ones that do nothing to keep up its floor.
    pub fn at_once(view: View<'_>) -> Option<Replacement> {
        let lists: &[List] = if view.settings.dialect().removes_unhealthy_at_once {
            UNHEALTHY
        } else if follows_maintenance_policy(view) {
            &[List::NotRunning, List::NeverHealthy]
        } else {
            &[List::NotRunning, List::MarkedUnhealthy]
        };
        Replacement::at_once(view, Cause::Unhealthy, lists).filter(|_| replaces_unhealthy(view))
    }

    /// The others.
    pub fn in_batches(&self, view: View<'_>) -> Option<Replacement> {
        let replacement = if follows_maintenance_policy(view) {
            let band = |step| Band::of_maintenance_policy(view, step).expect("the group has one");
            let lists = &[List::MarkedUnhealthy, List::FailingChecks];
            Replacement { ready: view.totals().passed, ..Replacement::of_lists(view, Cause::Unhealthy, lists, band)? }
        } else {
            let all = Replacement::of_lists(view, Cause::Unhealthy, &[List::FailingChecks], |_| Band::NONE)?;
            Replacement { most_at_once: self.room_in_batch(view, all.step), ..all }
        };
        replaces_unhealthy(view).then_some(replacement)
    }

    /// A batch is a tenth of the desired capacity, less the last batch's replacements that await their first health
    /// check. There is none while launches have a tenth or more to make up.
    fn room_in_batch(&self, view: View<'_>, step: u64) -> u64 {
        let (totals, desired) = (view.totals(), view.desired());
        let batch = (desired / 10).max(step).saturating_sub(totals.replacing_unhealthy);
        if view.suspends(Process::Launch) {
            return batch;
        }
        let lacking = desired.saturating_sub(totals.capacity - totals.pending);
        let unreplaced = self.unreplaced.min(view.shortage());
        if lacking > 0 && lacking * 10 >= desired { 0 } else { batch.saturating_sub(unreplaced) }
    }

    pub fn note_batch(&mut self, capacity: u64) {
        self.unreplaced += capacity;
    }

    /// Counts a launch of this weight against the last batch, and says whether it is one of its replacements.
    pub fn note_launch(&mut self, weight: u64) -> bool {
        let replaces = self.unreplaced > 0;
        self.unreplaced = self.unreplaced.saturating_sub(weight);
        replaces
    }

    /// What the group is no longer short of needs no replacement.
    pub fn review(&mut self, view: View<'_>) {
        self.unreplaced = self.unreplaced.min(view.shortage());
    }
}

/// Whether unhealthy instances wait for a maintenance policy. With no launch to come, they have nothing to wait for.
fn follows_maintenance_policy(view: View<'_>) -> bool {
    view.settings.maintenance_percentages().is_some() && !view.suspends(Process::Launch)
}
