//! Selection from a fleet that is given whole.

use crate::pool::Entries;
use crate::{CustomRequest, Instance, Policy, Selection, sorted};

/// Chooses which instances of a fleet to remove.
///
/// Amounts are in capacity units, which are instances unless the fleet has weights. A `draw` is
/// given n, at least 2, and returns a random number below it; a larger one wraps round. Indices
/// that are outside the fleet, or repeated, are ignored.
///
/// Each selection sorts the fleet. To select often from a large fleet, keep a
/// [`FleetIndex`](crate::FleetIndex).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Selector<'a> {
    policy: Policy<'a>,
    fleet: &'a [Instance<'a>],
    only: Option<&'a [usize]>,
    explained: usize,
}

impl<'a> Selector<'a> {
    /// A selector that may pick any instance that is in service.
    pub fn new(policy: &Policy<'a>, fleet: &'a [Instance<'a>]) -> Self {
        Self { policy: *policy, fleet, only: None, explained: 0 }
    }

    /// Picks only among these instances. The others still count toward zone sizes and the split.
    pub fn only(self, candidates: &'a [usize]) -> Self {
        Self { only: Some(candidates), ..self }
    }

    /// Lists, for every pick, the instances that tied and that each rule kept and dropped.
    pub fn explain(self) -> Self {
        self.explain_first(usize::MAX)
    }

    /// As [`explain`](Self::explain), for the first few picks only. It never changes who goes.
    pub fn explain_first(self, picks: usize) -> Self {
        Self { explained: picks, ..self }
    }

    /// Removes `amount`. A [custom](Policy::is_custom) policy has no answer here, so it removes
    /// nothing: use [`select_with`](Self::select_with) or
    /// [`select_returned`](Self::select_returned).
    pub fn select(&self, amount: u64, draw: impl FnMut(usize) -> usize) -> Selection {
        self.select_returned(amount, &[], draw)
    }

    /// Removes `amount`, asking `function` once if the policy is custom and there is a candidate.
    pub fn select_with(
        &self,
        amount: u64,
        mut draw: impl FnMut(usize) -> usize,
        function: impl FnOnce(&CustomRequest<'a>) -> Vec<usize>,
    ) -> Selection {
        let request = self.policy.is_custom().then(|| self.custom_request(amount, &mut draw));
        let request = request.filter(|request| !request.instances.is_empty());
        self.select_returned(amount, &request.as_ref().map(function).unwrap_or_default(), draw)
    }

    /// The first half of a custom policy: what to ask the function.
    pub fn custom_request(&self, amount: u64, draw: impl FnMut(usize) -> usize) -> CustomRequest<'a> {
        self.with_entries(&[], |entries| sorted::custom_request(&self.policy, entries, amount, draw))
    }

    /// The second half of a custom policy: removes `amount`, given what the function returned.
    ///
    /// The order of `returned` means nothing, and a policy that is not custom ignores it.
    pub fn select_returned(&self, amount: u64, returned: &[usize], draw: impl FnMut(usize) -> usize) -> Selection {
        self.with_entries(returned, |entries| sorted::select(&self.policy, entries, amount, self.explained, draw))
    }

    fn with_entries<T>(&self, returned: &[usize], select: impl FnOnce(Entries<'_, 'a>) -> T) -> T {
        let (requested, returned) = (self.only.map(|only| self.membership(only)), self.membership(returned));
        let requested = requested.as_ref().map(|requested| requested as _);
        select(Entries { instances: self.fleet, count: &|_| 1, requested, returned: &returned, preferred: &|_| false })
    }

    fn membership(&self, indices: &[usize]) -> impl Fn(usize) -> bool + use<> {
        let mut listed = vec![false; self.fleet.len()];
        for &index in indices.iter().filter(|&&index| index < self.fleet.len()) {
            listed[index] = true;
        }
        move |index| listed[index]
    }
}
