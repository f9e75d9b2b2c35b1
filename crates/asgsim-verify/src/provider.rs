//! What each provider allows. The engine has tables like these; they are repeated so that a slip in either shows.

use asgsim_scenario::State::{self, *};
use asgsim_scenario::{Provider, Span};

pub(crate) struct Rules {
    /// Each state, and those that may follow it.
    transitions: &'static [(State, &'static [State])],
    /// The states that count toward the desired capacity and a zone's size.
    counted: &'static [State],
    /// The longest wait, for a hook with this heartbeat timeout.
    pub longest_wait: fn(Span) -> Span,
    pub most_heartbeats: u32,
    /// Whether the check that a machine runs is on in every group.
    pub always_checks_machines: bool,
    /// Whether each heartbeat names a timeout of its own.
    pub heartbeats_name_timeouts: bool,
    /// Whether a machine can outlive its removal: stopped for reuse, or given back to its owner.
    pub keeps_machines: bool,
    pub spot_notice: Span,
    /// How far a zone rebalance may pass this `max_size`.
    pub rebalance_allowance: fn(u64) -> u64,
    /// How far replacing Spot instances may pass `max_size`, at this desired capacity.
    pub spot_allowance: fn(u64) -> u64,
}

impl Rules {
    pub fn of(provider: Provider) -> &'static Self {
        if provider == Provider::Alibaba { &ALIBABA } else { &AWS }
    }

    pub fn allows(&self, from: State, to: State) -> bool {
        self.transitions.iter().any(|(state, next)| *state == from && next.contains(&to))
    }

    pub fn counts(&self, state: State) -> bool {
        self.counted.contains(&state)
    }
}

const AWS: Rules = Rules {
    transitions: &[
        (Pending, &[PendingWait, InService, Terminating]),
        (PendingWait, &[PendingProceed, Terminating]),
        (PendingProceed, &[InService, Terminating]),
        (InService, &[Terminating, EnteringStandby, Detaching, Returning]),
        (EnteringStandby, &[Standby, Terminating]),
        (Standby, &[Pending, Terminating, Detaching]),
        (Detaching, &[Detached]),
        (Detached, &[Pending]),
        (Terminating, &[TerminatingWait, Terminated]),
        (TerminatingWait, &[TerminatingProceed]),
        (TerminatingProceed, &[Terminated, TerminatingRetained]),
        (TerminatingRetained, &[Terminating, Detaching]),
        (WarmedPending, &[WarmedPendingWait, WarmedStopped, WarmedRunning, WarmedHibernated, WarmedTerminating]),
        (WarmedPendingWait, &[WarmedPendingProceed, WarmedTerminating]),
        (WarmedPendingProceed, &[WarmedStopped, WarmedRunning, WarmedHibernated, WarmedTerminating]),
        (WarmedStopped, &[Pending, WarmedTerminating]),
        (WarmedRunning, &[Pending, WarmedTerminating]),
        (WarmedHibernated, &[Pending, WarmedTerminating]),
        (WarmedTerminating, &[WarmedTerminatingWait, WarmedTerminated]),
        (WarmedTerminatingWait, &[WarmedTerminatingProceed]),
        (WarmedTerminatingProceed, &[WarmedTerminated, WarmedTerminatingRetained]),
        (WarmedTerminatingRetained, &[WarmedTerminating]),
        (Returning, &[ReturningWait, WarmedStopped, WarmedRunning, WarmedHibernated, WarmedTerminated]),
        (ReturningWait, &[ReturningProceed]),
        (ReturningProceed, &[WarmedStopped, WarmedRunning, WarmedHibernated, WarmedTerminated, ReturningRetained]),
        (ReturningRetained, &[Terminating, Detaching]),
    ],
    counted: &[Pending, PendingWait, PendingProceed, InService],
    longest_wait: |heartbeat_timeout| (heartbeat_timeout * 100).min(Span::HOUR * 48),
    most_heartbeats: u32::MAX,
    always_checks_machines: true,
    heartbeats_name_timeouts: false,
    keeps_machines: false,
    spot_notice: Span::from_secs(120),
    rebalance_allowance: |max_size| max_size / 10,
    spot_allowance: |desired| desired / 10,
};

const ALIBABA: Rules = Rules {
    transitions: &[
        (Pending, &[PendingWait, InService, Protected, Removing]),
        (PendingWait, &[InService, Protected, Removing]),
        (InService, &[Protected, Standby, Removing]),
        (Protected, &[InService, Standby, Removing]),
        (Standby, &[Pending, Removing]),
        (Detached, &[Pending]),
        (Stopped, &[Pending, Removing]),
        (Removing, &[RemovingWait, Removed, Detached, Stopped]),
        (RemovingWait, &[Removed, Detached, Stopped, InService, Protected]),
    ],
    counted: &[Pending, PendingWait, InService, Protected, Standby],
    longest_wait: |_| Span::HOUR * 6,
    most_heartbeats: 20,
    always_checks_machines: false,
    heartbeats_name_timeouts: true,
    keeps_machines: true,
    spot_notice: Span::from_secs(300),
    rebalance_allowance: |max_size| max_size.div_ceil(10),
    spot_allowance: |_| u64::MAX,
};
