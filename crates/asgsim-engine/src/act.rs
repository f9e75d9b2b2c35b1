//! What the models of things outside the provider do. They queue acts, and the engine hands each to the part that it
//! concerns.

use asgsim_scenario::{Command, InstanceId, Moment, Name};

use crate::keys::{HookKey, Key, ReplicaKey};
use crate::order::Caller;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Act {
    /// A call to the provider, about this instance if it is about one.
    Call(Option<Key>, Command, Caller),
    /// Tells the application on an instance to ask for no more jobs.
    StopPolling(Key),
    /// Tells it to close one in so many of its connections.
    CloseConnections(Key, u32),
    /// Keeps new jobs off an instance, or lets them back.
    Cordon(Key, bool),
    /// A hook's handler begins to drain the instance's node, and waits for this moment.
    StartDrain(Key, HookKey, Moment),
    /// It stops, whether or not the drain is over.
    StopDrain(Key, HookKey),
    /// Its drain is over.
    DrainEnded { key: Key, hook: HookKey, has_succeeded: bool },
    /// Something has happened to a replica that work runs on.
    Replica(ReplicaKey, ReplicaAct),
}

/// What the work needs to know of a replica. Its machine's end reaches the work as a change to the instance.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ReplicaAct {
    Ready {
        app: Name,
        instance: Key,
        id: InstanceId,
    },
    /// It has been told to stop, and carries on until SIGTERM.
    Terminating,
    Sigterm,
    /// Its deregistration delay is over, and its load balancer closes what is still open.
    Deregistered,
    /// Whatever it still holds is cut off.
    Ended,
    /// Requests no longer reach it. This may come before or after its end.
    Unrouted,
}
