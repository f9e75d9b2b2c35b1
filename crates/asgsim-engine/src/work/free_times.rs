//! When each slot of each station next comes free.

use std::hint::select_unpredictable;

use asgsim_kernel::Time;

use super::Seat;
use super::station::Station;

/// A small heap for each station, side by side in one table.
///
/// In a heap, place 0 has the single child 1, and each other place `n` has `2n` and `2n + 1`. Its size is a power of two,
/// so every path down is equally long, and a change takes no branch that depends on the times.
pub(super) struct FreeTimes {
    times: Vec<Time>,
    heap_size: usize,
}

impl FreeTimes {
    /// How many times a table holds for so many stations.
    pub fn size(stations: usize, slots: u32) -> u64 {
        stations as u64 * u64::from(slots).next_power_of_two()
    }

    pub fn new(stations: &[Station], slots: u32) -> Self {
        let heap_size = (slots as usize).next_power_of_two();
        let mut times = vec![Time::NEVER; stations.len() * heap_size];
        for (station, heap) in stations.iter().zip(times.chunks_exact_mut(heap_size)) {
            let (free, busy) = heap[..slots as usize].split_at_mut((slots - station.running) as usize);
            free.fill(Time::ZERO);
            busy.iter_mut().zip(station.occupied()).for_each(|(time, (_, ends))| *time = ends);
            busy.sort_unstable();
        }
        Self { times, heap_size }
    }

    /// When the first of a station's slots is free.
    #[inline(always)]
    pub fn first(&self, seat: Seat) -> Time {
        self.times[seat.index() * self.heap_size]
    }

    /// Takes that slot until `ends`.
    #[inline(always)]
    pub fn take_first(&mut self, seat: Seat, ends: Time) {
        let heap = &mut self.times[seat.index() * self.heap_size..][..self.heap_size];
        let (mut place, mut child, mut sinking) = (0, 1, ends);
        while let Some(&below) = heap.get(child) {
            let rises = below < sinking;
            heap[place] = select_unpredictable(rises, below, sinking);
            (place, sinking) = (child, select_unpredictable(rises, sinking, below));
            let Some(&[left, right]) = heap.get(2 * place..2 * place + 2) else { break };
            child = 2 * place + usize::from(right < left);
        }
        heap[place] = sinking;
    }
}
