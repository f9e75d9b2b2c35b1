//! How to serve a scenario, and why some cannot be.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use asgsim_scenario::{Command, HookKeys, InstanceId, Name, Provider, Scenario};

use super::messaging::target::{QueueArn, Target};
use super::{Dates, DetailType, HostOptions, NotifyAs, QueueName, Trouble, Webhook};
use crate::Speed;

/// How to serve.
#[derive(Clone)]
pub struct Options {
    /// Where to listen. There is no authentication, so the default is loopback, on a free port.
    pub address: SocketAddr,
    /// Names that requests may call the server by, besides `localhost` and its addresses.
    pub allowed_hosts: Vec<String>,
    /// How fast virtual time passes.
    pub speed: Speed,
    /// Which clock the dates come from.
    pub dates: Dates,
    /// The queues that get the EventBridge events, as a rule would send them.
    pub queues: Vec<QueueName>,
    /// Where to post each message.
    pub notify: Option<Webhook>,
    /// Which messages those are.
    pub notify_as: NotifyAs,
    /// The kinds of event that those queues and that address get. If there are none, they get all.
    pub detail_types: Vec<DetailType>,
    /// What goes wrong with messages and calls.
    pub trouble: Trouble,
    /// Set this if the handler is a program that is started with the run. See [`take_host`](super::Server::take_host).
    pub host: Option<HostOptions>,
    /// Called with warnings for the user, such as a delivery that failed. The text may quote a request.
    pub warn: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            address: ([127, 0, 0, 1], 0).into(),
            allowed_hosts: Vec::new(),
            speed: Speed::REAL,
            dates: Dates::default(),
            queues: Vec::new(),
            notify: None,
            notify_as: NotifyAs::default(),
            detail_types: Vec::new(),
            trouble: Trouble::default(),
            host: None,
            warn: Arc::new(|_| {}),
        }
    }
}

/// Why a scenario cannot be served.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unservable {
    /// It is another provider's.
    #[error("the server speaks only AWS's API, and this scenario follows the rules of {}", .0.rules().title)]
    Provider(Provider),
    /// AWS would refuse this hook.
    #[error("hook {0} has a heartbeat timeout above 7200 s, which AWS refuses; longer waits need heartbeats")]
    HeartbeatTimeout(Name),
    /// AWS would refuse this hook's target, for this reason.
    #[error("hook {0} has a `notification_target_arn` that AWS refuses: {1}")]
    Target(Name, &'static str),
    /// A handler is to be hosted, and nothing would end the run.
    #[error("a run with a handler's command ends at `duration`, and the scenario has none")]
    NoDuration,
    /// A handler is to be hosted on an instance that is not there.
    #[error("the starting fleet has no instance {0}")]
    Instance(InstanceId),
    /// The address cannot be bound.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
}

/// The queue that a hosted handler gets the EventBridge events from, if it is given no other.
const DEFAULT_QUEUE: &str = "events";

impl Options {
    pub(super) fn check(&self, scenario: &Scenario) -> Result<(), Unservable> {
        if scenario.provider != Provider::Aws {
            return Err(Unservable::Provider(scenario.provider));
        }
        if self.host.is_some() && scenario.duration.is_none() {
            return Err(Unservable::NoDuration);
        }
        Ok(())
    }

    /// The queues and topics that exist from the start: the queues of the events, and then the hooks' `targets`. A
    /// hosted handler that would have no queue is given one of the events.
    pub(super) fn starting_targets(&mut self, targets: Vec<Target>) -> Vec<Target> {
        if self.host.is_some() && self.queues.is_empty() && !targets.iter().any(|it| matches!(it, Target::Queue(_))) {
            self.queues.extend(DEFAULT_QUEUE.parse());
        }
        let of_events = self.queues.iter().map(|name| Target::Queue(QueueArn::in_own_account(name.clone())));
        of_events.chain(targets).collect()
    }
}

/// The targets of the hooks that are listed and of those that actions put, if AWS would take them all.
pub(super) fn hook_targets(scenario: &Scenario) -> Result<Vec<Target>, Unservable> {
    let listed = (scenario.lifecycle_hooks.iter())
        .map(|hook| (hook.name.clone(), Some(hook.heartbeat_timeout), hook.notification_target_arn.clone()));
    let put = scenario.actions.iter().filter_map(|action| {
        let Command::PutLifecycleHook(put) = &action.command else { return None };
        let HookKeys { name, heartbeat_timeout, notification_target_arn, .. } = put.keys();
        Some((name, heartbeat_timeout, notification_target_arn))
    });
    let mut targets = Vec::new();
    for (name, timeout, arn) in listed.chain(put) {
        if timeout > Some(Provider::Aws.rules().longest_heartbeat_timeout) {
            return Err(Unservable::HeartbeatTimeout(name));
        }
        let target = arn.filter(|arn| !arn.is_empty()).map(|arn| arn.parse::<Target>());
        targets.extend(target.transpose().map_err(|why| Unservable::Target(name, why))?);
    }
    Ok(targets)
}
