//! Which workload is due first, in time that grows only with the logarithm of their number.

use asgsim_kernel::Time;

/// A tournament tree. Each node holds the earlier of its two children, and of equals the lower index.
#[derive(Clone)]
pub(super) struct Agenda {
    /// The root is at 1, and the second half holds the leaves.
    nodes: Vec<Entry>,
}

/// A time in the high bits and an index in the low ones, so that one comparison orders both.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry(u128);

impl Entry {
    const NEVER: Self = Self(u128::MAX);

    fn new(at: Time, index: usize) -> Self {
        Self(u128::from(at.as_nanos()) << 64 | index as u128)
    }

    fn at(self) -> Time {
        Time::from_nanos((self.0 >> 64) as u64)
    }
}

impl Agenda {
    /// For so many workloads, none of which is due.
    pub fn new(len: usize) -> Self {
        Self { nodes: vec![Entry::NEVER; 2 * len.next_power_of_two()] }
    }

    #[inline]
    pub fn set(&mut self, index: usize, at: Time) {
        let (mut node, mut earliest) = (self.nodes.len() / 2 + index, Entry::new(at, index));
        while node > 0 {
            self.nodes[node] = earliest;
            earliest = earliest.min(self.nodes[node ^ 1]);
            node /= 2;
        }
    }

    /// When the first is due, or [`Time::NEVER`].
    #[inline]
    pub fn next_at(&self) -> Time {
        self.nodes[1].at()
    }

    /// The one that is due first, and when the first of the others is. Some workload must be due.
    #[inline]
    pub fn first(&self) -> (usize, Time) {
        let index = self.nodes[1].0 as usize;
        let (mut node, mut others) = (self.nodes.len() / 2 + index, Entry::NEVER);
        while node > 1 {
            others = others.min(self.nodes[node ^ 1]);
            node /= 2;
        }
        (index, others.at())
    }
}

#[test]
fn the_agenda_agrees_with_a_scan() {
    let mut random = asgsim_kernel::Seed::new(1).stream();
    for len in 1..10 {
        let (mut agenda, mut times) = (Agenda::new(len), vec![Time::NEVER; len]);
        assert_eq!(agenda.next_at(), Time::NEVER);
        for _ in 0..200 {
            let index = random.below(len);
            times[index] = Time::from_secs(random.below(5) as u64);
            agenda.set(index, times[index]);
            let first = (0..len).min_by_key(|index| times[*index]).unwrap();
            let others = (0..len).filter(|index| *index != first).map(|index| times[index]).min();
            assert_eq!((agenda.next_at(), agenda.first()), (times[first], (first, others.unwrap_or(Time::NEVER))));
        }
    }
}
