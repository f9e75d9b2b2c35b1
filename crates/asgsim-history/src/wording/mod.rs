//! The words in which AWS describes a scaling activity. They are read in real histories, and written by `asgsim serve`.
//!
//! Every pattern was seen in a recording, a user's quotation or AWS's documentation, unless it says otherwise.

#[macro_use]
mod pattern;
mod cause;

use asgsim_scenario::InstanceId;

pub use self::cause::{Cause, Statement};

/// A text is none of a kind's phrases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoPatternFits;

/// What introduces the activity's status message in its description.
const STATUS_REASON: &str = "Status Reason: ";

phrases! {
    /// An activity's `Description`, without any status reason.
    pub enum Description {
        Launch { instance: InstanceId } = "Launching a new EC2 instance: {instance}",
        /// EC2 refused it, so there is no instance.
        FailedLaunch = "Launching a new EC2 instance",
        LaunchIntoPool { instance: InstanceId } = "Launching a new EC2 instance into warm pool: {instance}",
        LaunchFromPool { instance: InstanceId } = "Launching a new EC2 instance from warm pool: {instance}",
        Draining { instance: InstanceId } = "Terminating EC2 instance: {instance} - Waiting For ELB Connection Draining",
        Terminate { instance: InstanceId } = "Terminating EC2 instance: {instance}",
        TerminateInPool { instance: InstanceId } = "Terminating EC2 instance from warm pool: {instance}",
        /// It is assumed.
        ReturnToPool { instance: InstanceId } = "Returning EC2 instance to warm pool: {instance}",
        EnterStandby { instance: InstanceId } = "Moving EC2 instance to Standby: {instance}",
        ExitStandby { instance: InstanceId } = "Moving EC2 instance out of Standby: {instance}",
        Detach { instance: InstanceId } = "Detaching EC2 instance: {instance}",
        Attach { instance: InstanceId } = "Attaching an existing EC2 instance: {instance}",
        AllProtected = "Could not scale to desired capacity because all remaining instances are protected from scale-in",
        NoneReturned = "No terminable instances returned from the Lambda function",
        UpdateBalancers { outcome: String } = "Updating load balancers/target groups: {outcome}",
        Unknown { words: String } = "{words}",
    }

    /// One sentence of a `Cause`, without its time and its full stop.
    pub enum Sentence {
        /// Its sizes are the actual capacity, for the whole batch.
        Started { from: u32, to: u32 } = "an instance was started in response to a difference between desired and actual capacity, increasing the capacity from {from} to {to}",
        /// Its sizes are the actual capacity, for the whole batch.
        Shrinking { from: u32, to: u32 } = "an instance was taken out of service in response to a difference between desired and actual capacity, shrinking the capacity from {from} to {to}",
        Selected { instance: InstanceId } = "instance {instance} was selected for termination",
        Desired { trigger: Trigger, from: u32, to: u32 } = "{trigger} changing the desired capacity from {from} to {to}",
        Launched { purpose: Purpose } = "an instance was launched in response to {purpose}",
        TakenOut { reason: Reason } = "an instance was taken out of service in response to {reason}",
        /// Its sizes are the desired capacity.
        MovedAndShrunk { instance: InstanceId, request: Request, from: u32, to: u32 } = "instance {instance} was {request} in response to a user request, shrinking the capacity from {from} to {to}",
        /// Its sizes are the desired capacity.
        MovedAndGrown { instance: InstanceId, request: Request, from: u32, to: u32 } = "instance {instance} was {request} in response to a user request, increasing the capacity from {from} to {to}",
        Moved { instance: InstanceId, request: Request } = "instance {instance} was {request} in response to a user request",
        NamedTakenOut { instance: InstanceId, reason: Reason } = "instance {instance} was taken out of service in response to {reason}",
        /// An attachment. Its size is the desired capacity.
        Added { to: u32 } = "an instance was added in response to user request. Keeping the capacity at the new {to}",
        /// The zones and the counts are each parted by spaces.
        UnevenZones { zones: String, counts: String } = "availability zones {zones} had {counts} instances respectively. An instance was launched to aid in balancing the group's zones",
        /// It opens the cause of a rebalance's termination, which goes on as a scale-in's does.
        Rebalanced { zones: String } = "instances were launched to balance instances in zones {zones} with other zones resulting in more than desired number of instances in the group",
        Equilibrium = "group reached equilibrium",
        PoolResized { least: u32, prepared: i64, from: u32, to: u32 } = "a user request put a new WarmPool with MinSize: {least} and MaxGroupPreparedCapacity: {prepared} changing the capacity of WarmPool from {from} to {to}",
        Unknown { words: String } = "{words}",
    }

    /// What changed the desired capacity.
    pub enum Trigger {
        Created = "a user request created an AutoScalingGroup",
        /// `SetDesiredCapacity`
        Set = "a user request explicitly set group desired capacity",
        /// `UpdateAutoScalingGroup`
        Updated { min: u32, max: u32, desired: u32 } = "a user request update of AutoScalingGroup constraints to min: {min}, max: {max}, desired: {desired}",
        Executed { policy: String } = "a user request executed policy {policy}",
        Alarm { alarm: String, policy: String } = "a monitor alarm {alarm} in state ALARM triggered policy {policy}",
        Scheduled { min: u32, max: u32, desired: u32 } = "a scheduled action update of AutoScalingGroup constraints to min: {min}, max: {max}, desired: {desired}",
        Unknown { words: String } = "{words}",
    }

    /// What a call did with an instance that it named.
    pub enum Request {
        Terminated = "taken out of service",
        ToStandby = "moved to standby",
        FromStandby = "moved out of standby",
        Detached = "detached",
    }

    /// Why an instance was launched, other than for the desired capacity.
    pub enum Purpose {
        Unhealthy = "an unhealthy instance needing to be replaced",
        Refresh = "an instance refresh",
        SpotAtRisk = "an EC2 instance rebalance recommendation",
        /// It is assumed.
        MaxLifetime = "the maximum instance lifetime",
        /// It is assumed.
        NewSplit = "a change in the split between On-Demand and Spot",
        Unknown { words: String } = "{words}",
    }

    /// Why an instance was taken out of service, other than for the desired capacity.
    pub enum Reason {
        Balancer = "an ELB system health check failure",
        NotRunning = "an EC2 health check indicating it has been terminated or stopped",
        MarkedByUser = "a user health-check",
        StatusChecks = "an EC2 instance status checks failure",
        /// The user guide's spelling.
        StatusCheck = "an EC2 instance status check failure",
        System = "a system health-check",
        Volume = "EBS volume health check failure",
        Reboot = "an EC2 scheduled reboot",
        /// Its launch was abandoned.
        LaunchFailure = "a launch failure",
        Refresh = "an instance refresh",
        SpotNotice = "an EC2 Spot Instance interruption notice",
        /// It is assumed, from the launch's wording.
        SpotAtRisk = "an EC2 instance rebalance recommendation",
        /// It is assumed.
        MaxLifetime = "the maximum instance lifetime",
        Unknown { words: String } = "{words}",
    }
}

impl Description {
    /// Reads a whole `Description`, and gives any status reason apart.
    pub fn read(text: &str) -> (Self, Option<&str>) {
        let (doing, reason) = match text.split_once(STATUS_REASON) {
            Some((doing, reason)) => (doing, Some(reason.trim())),
            None => (text, None),
        };
        // A copy from the console has one space after the full stop, where the API has two.
        let words = doing.trim().trim_end_matches('.');
        (words.parse().unwrap_or_else(|_| Self::Unknown { words: words.into() }), reason)
    }

    /// The whole `Description`, given the activity's status message.
    pub fn write(&self, message: Option<&str>) -> String {
        match (self, message) {
            (Self::Draining { .. } | Self::AllProtected, _) => format!("{self}."),
            (Self::NoneReturned, _) | (_, None) => self.to_string(),
            (_, Some(message)) => format!("{self}.  {STATUS_REASON}{message}"),
        }
    }

    /// The instance that it names.
    pub fn instance(&self) -> Option<&InstanceId> {
        match self {
            Self::Launch { instance }
            | Self::LaunchIntoPool { instance }
            | Self::LaunchFromPool { instance }
            | Self::Draining { instance }
            | Self::Terminate { instance }
            | Self::TerminateInPool { instance }
            | Self::ReturnToPool { instance }
            | Self::EnterStandby { instance }
            | Self::ExitStandby { instance }
            | Self::Detach { instance }
            | Self::Attach { instance } => Some(instance),
            _ => None,
        }
    }
}

impl Reason {
    /// Whether it is a failed health check of any kind.
    pub fn is_unhealthy(&self) -> bool {
        use Reason::*;
        matches!(self, Balancer | NotRunning | MarkedByUser | StatusChecks | StatusCheck | System | Volume | Reboot)
    }
}

impl Sentence {
    /// Whether all its words are known.
    pub fn is_known(&self) -> bool {
        !matches!(
            self,
            Self::Unknown { .. }
                | Self::Desired { trigger: Trigger::Unknown { .. }, .. }
                | Self::Launched { purpose: Purpose::Unknown { .. } }
                | Self::TakenOut { reason: Reason::Unknown { .. } }
                | Self::NamedTakenOut { reason: Reason::Unknown { .. }, .. }
        )
    }
}
