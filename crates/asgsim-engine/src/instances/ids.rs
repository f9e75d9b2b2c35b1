//! Instance ids. A launch takes the lowest `i-N` that has never been used.

use std::collections::BTreeSet;

use asgsim_scenario::InstanceId;

#[derive(Clone)]
pub(super) struct Ids {
    /// Ids that came from outside, and so may be any `i-N`.
    given: BTreeSet<InstanceId>,
    /// Every lower number has been used, and this one has not.
    next_number: u64,
    next: InstanceId,
}

impl Ids {
    pub fn new() -> Self {
        Self { given: BTreeSet::new(), next_number: 1, next: numbered(1) }
    }

    /// The id of the next launch.
    pub fn next(&self) -> &InstanceId {
        &self.next
    }

    /// Keeps later launches from taking this id.
    pub fn mark_used(&mut self, id: &InstanceId) {
        if *id != self.next {
            self.given.insert(id.clone());
            return;
        }
        loop {
            self.next_number += 1;
            self.next = numbered(self.next_number);
            if !self.given.contains(&self.next) {
                return;
            }
        }
    }

    pub fn is_used(&self, id: &InstanceId) -> bool {
        let number = id.as_str().strip_prefix("i-").and_then(|digits| digits.parse::<u64>().ok());
        let was_passed = |number| (1..self.next_number).contains(&number) && *id == numbered(number);
        self.given.contains(id) || number.is_some_and(was_passed)
    }
}

fn numbered(number: u64) -> InstanceId {
    smol_str::format_smolstr!("i-{number}").as_str().into()
}

#[test]
fn a_launch_takes_no_id_that_came_from_outside() {
    let mut ids = Ids::new();
    ["i-3", "i-1", "web", "i-4"].into_iter().for_each(|id| ids.mark_used(&id.into()));
    assert_eq!(ids.next().as_str(), "i-2");
    ids.mark_used(&"i-2".into());
    assert_eq!(ids.next().as_str(), "i-5");
    let used = ["i-0", "i-1", "i-01", "i-4", "i-5", "web"].map(|id| ids.is_used(&id.into()));
    assert_eq!(used, [false, true, false, true, false, true]);
}
