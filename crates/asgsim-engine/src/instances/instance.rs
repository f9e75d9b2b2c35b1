//! One instance: what the group knows of it, what its machine is really doing, and what it waits for.
//!
//! A group may have a million of these, so whatever most of them lack is kept behind one pointer.

use asgsim_kernel::{Seed, Span, Time, TimerId};
use asgsim_scenario::{InstanceId, State};
use thin_vec::ThinVec;

use super::balancer::Probes;
use super::departure::Departure;
use super::health::Detection;
use super::serving::Availability;
use super::{FirstCheck, Risk, Spec, Status, Wait};
use crate::event::{LossCause, Machine, TargetState};
use crate::keys::{HookKey, ZoneKey};
use crate::notice::{Response, Role, Traffic};
use crate::settings::Settings;

/// An instance that is about to join the fleet.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Newcomer {
    pub id: InstanceId,
    pub zone: ZoneKey,
    pub spec: Spec,
    pub weight: u32,
}

/// The application on a machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum App {
    Starting,
    Started,
}

/// The other parts may read the public fields. Once the run has started, they change only through
/// `Lifecycle::update`.
#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub id: InstanceId,
    pub status: Status,
    pub machine: Machine,
    pub app: App,
    pub app_failing: bool,
    /// When a failing status check stops being tolerated.
    pub impaired_from: Option<Time>,
    /// Its state at the load balancer, while it is registered.
    pub target: Option<TargetState>,
    pub first_seen: Time,
    pub age_when_first_seen: Option<Span>,
    /// What took the machine down, if anything has.
    pub(super) down_for: Option<LossCause>,
    /// From entering service until Standby or detaching stops it.
    pub(super) polls_for_jobs: bool,
    /// Whether an orchestrator keeps new jobs off it, and waits for those that it has.
    pub(super) is_cordoned: bool,
    pub(super) is_past_readiness_warmup: bool,
    pub(super) is_past_metrics_warmup: bool,
    /// When it last entered service, unless that was before the start.
    pub(super) in_service_since: Option<Time>,
    /// When it first did, unless that was before the start.
    pub(super) first_in_service: Option<Time>,
    pub(super) served_before_start: bool,
    pub(super) progress: Progress,
}

/// The lifecycle's own bookkeeping. No total, role or symptom follows from it, so it can change without a notice.
#[derive(Clone, Debug)]
pub(super) struct Progress {
    /// The root of its draws. It changes with each return to service, so that each has its own.
    pub seed: Seed,
    /// Its place in [`Fleet::listed`](super::Fleet::listed).
    pub place_in_list: u32,
    /// The state last announced, in the provider's words.
    pub announced: Option<State>,
    /// The warmup named by the policy that launched it.
    pub policy_warmup: Option<Span>,
    /// Whether the group may release its machine, though it was added by hand.
    pub entrusted: bool,
    /// Whether launching hooks are to run as it is attached.
    pub joins_through_hooks: bool,
    /// Whether it is on its way from the warm pool into service.
    pub is_warm_start: bool,
    /// Whether its application's latest startup has a length that the scenario does not give.
    pub startup_is_assumed: bool,
    pub in_shutdown_grace: bool,
    /// Whether a fault has struck its application since its machine started.
    pub has_app_failed: bool,
    /// Whether the group is done with it, and waits only for its machine to be gone.
    pub disposed_of: bool,
    /// How it was last counted among those that could take work.
    pub counted_as: Availability,
    pub departure: Option<Box<Departure>>,
    pub waits: ThinVec<Wait>,
    pub probes: Option<Box<Probes>>,
    pub detection: Option<Box<Detection>>,
    /// The end of its present state, or of its readiness warmup.
    pub state_timer: Option<TimerId>,
    /// The next step of its machine's startup or shutdown.
    pub machine_timer: Option<TimerId>,
    pub warming_timer: Option<TimerId>,
    pub lifetime_timer: Option<TimerId>,
}

impl Progress {
    /// It is to enter service again, and then has tokens and draws of its own.
    pub fn prepare_reentry(&mut self) {
        (self.seed, self.departure, self.is_warm_start) = (self.seed.named("again"), None, false);
    }
}

impl Instance {
    pub(super) fn new(id: InstanceId, status: Status, machine: Machine, app: App, now: Time, run_seed: Seed) -> Self {
        let progress = Progress {
            seed: run_seed.named("instance").named(id.as_str()),
            place_in_list: 0,
            announced: None,
            policy_warmup: None,
            entrusted: false,
            joins_through_hooks: false,
            is_warm_start: false,
            startup_is_assumed: false,
            in_shutdown_grace: false,
            has_app_failed: false,
            disposed_of: false,
            counted_as: Availability::default(),
            departure: None,
            waits: ThinVec::new(),
            probes: None,
            detection: None,
            state_timer: None,
            machine_timer: None,
            warming_timer: None,
            lifetime_timer: None,
        };
        Self {
            id,
            status,
            machine,
            app,
            app_failing: false,
            impaired_from: None,
            target: None,
            first_seen: now,
            age_when_first_seen: None,
            down_for: None,
            polls_for_jobs: false,
            is_cordoned: false,
            is_past_readiness_warmup: false,
            is_past_metrics_warmup: false,
            in_service_since: None,
            first_in_service: None,
            served_before_start: false,
            progress,
        }
    }

    pub fn state(&self) -> State {
        self.status.state
    }

    /// Its state in the provider's words.
    pub fn announced_state(&self) -> State {
        self.progress.announced.unwrap_or(self.state())
    }

    pub fn age(&self, now: Time) -> Option<Span> {
        self.age_when_first_seen.map(|age| age + (now - self.first_seen))
    }

    /// Its age or, where that is unknown, the time since it was first seen.
    pub fn least_age(&self, now: Time) -> Span {
        self.age_when_first_seen.unwrap_or_default() + (now - self.first_seen)
    }

    /// When it was launched, in nanoseconds from the start. One of unknown age counts from when it was first seen.
    pub fn born(&self) -> i64 {
        self.first_seen.as_nanos() as i64 - self.age_when_first_seen.unwrap_or_default().as_nanos() as i64
    }

    pub fn is_running(&self) -> bool {
        self.machine == Machine::Running
    }

    /// Whether its machine is running or starting.
    pub fn is_up(&self) -> bool {
        matches!(self.machine, Machine::Pending | Machine::Running)
    }

    /// Whether its machine would be a node of a cluster: it runs, has started up, and is not waiting in the warm pool.
    pub fn can_be_node(&self) -> bool {
        self.is_running() && self.app == App::Started && !self.state().is_pooled()
    }

    /// Whether it is on its way from the warm pool into service.
    pub fn is_warm_start(&self) -> bool {
        self.progress.is_warm_start && self.state().is_pending()
    }

    /// Whether it has just entered service for the first time, or from the warm pool. One back from Standby has not.
    pub fn is_newly_in_service(&self, now: Time) -> bool {
        self.progress.is_warm_start || (!self.served_before_start && self.first_in_service == Some(now))
    }

    /// Whether its machine has been told to shut down, or has done so.
    pub fn is_shut_down(&self) -> bool {
        matches!(self.machine, Machine::ShuttingDown | Machine::Terminated)
    }

    pub fn in_shutdown_grace(&self) -> bool {
        self.progress.in_shutdown_grace
    }

    /// Whether whatever work it holds will finish or be cut off, with nothing more decided.
    pub fn is_about_to_lose_work(&self) -> bool {
        self.status.is_departing() || self.in_shutdown_grace() || self.status.risk == Risk::InterruptionNotice
    }

    /// The root of its random draws.
    pub fn seed(&self) -> Seed {
        self.progress.seed
    }

    pub fn waits(&self) -> &[Wait] {
        &self.progress.waits
    }

    pub fn wait_for(&self, hook: HookKey) -> Option<&Wait> {
        self.waits().iter().find(|wait| wait.hook_key == hook)
    }

    /// When its health check grace period ends. The warm pool has none.
    pub fn grace_period_ends(&self, settings: &Settings) -> Time {
        let since = self.in_service_since.filter(|_| !self.state().is_pooled());
        since.map_or(Time::ZERO, |since| since + settings.group().health_check_grace_period)
    }

    pub(super) fn passes_probes(&self) -> bool {
        self.is_running() && self.app == App::Started && !self.app_failing
    }

    /// Takes a state, with all that begins or ends with it.
    pub(super) fn enter(&mut self, state: State, now: Time) {
        (self.status.state, self.status.first_check) = (state, FirstCheck::Awaited);
        self.status.returns_to_pool &= state.is_leaving();
        match state {
            State::InService => {
                (self.in_service_since, self.polls_for_jobs) = (Some(now), true);
                (self.is_past_readiness_warmup, self.is_past_metrics_warmup) = (false, false);
                // One that was in service or in Standby before the start has served for its whole age.
                if !self.served_before_start {
                    self.first_in_service.get_or_insert(now);
                }
            }
            State::Pending | State::EnteringStandby | State::Detaching | State::Detached => self.polls_for_jobs = false,
            _ if state.is_pooled() => self.polls_for_jobs = false,
            _ => {}
        }
    }

    /// Records the result of its first health check, once it is warm and every check that is on has one.
    pub(super) fn record_first_check(&mut self, settings: &Settings) {
        if self.state() != State::InService || !self.is_past_readiness_warmup {
            return;
        }
        let result = match self.target.filter(|_| settings.group().health_check_type.heed_balancer()) {
            Some(TargetState::Initial) => return,
            Some(TargetState::Healthy) | None => FirstCheck::Passed,
            Some(_) => FirstCheck::Failed,
        };
        (self.status.first_check, self.status.replaces_unhealthy) = (self.status.first_check.max(result), false);
    }

    pub(super) fn role(&self, settings: &Settings) -> Role {
        let in_service = self.state() == State::InService;
        let response = match (self.down_for, self.app) {
            (Some(cause), _) => Response::Lost(cause),
            (None, App::Starting) => Response::Rejected,
            (None, App::Started) => Response::Served,
        };
        let serves = response == Response::Served;
        let traffic = match (settings.balancer(), self.target) {
            _ if !in_service => Traffic::None,
            (None, _) if serves => Traffic::Routed,
            (Some(_), Some(TargetState::Healthy)) => Traffic::Routed,
            (Some(balancer), Some(TargetState::Unhealthy)) if balancer.fails_open() => Traffic::LastResort,
            _ => Traffic::None,
        };
        Role {
            takes_jobs: serves && self.polls_for_jobs && !self.is_cordoned,
            traffic,
            response,
            in_service,
            measured: in_service && self.is_running() && self.is_past_metrics_warmup,
            reports_idle: !in_service || self.is_shut_down() || self.is_cordoned,
        }
    }
}
