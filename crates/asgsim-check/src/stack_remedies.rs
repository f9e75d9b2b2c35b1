//! Guesses at the changes to a scenario's stack updates that would make them safe, or let them finish.

use asgsim_engine::event::Cause;
use asgsim_scenario::*;

use crate::hazard::Hazard;
use crate::remedies::{advice, round_up, times_to_serve, unprotected, with_launching_hook};
use crate::startup::slowest_start;
use crate::variant::{list, written};

/// The pauses that are tried against drains that overlap, in minutes.
const PAUSES: [u64; 6] = [2, 5, 10, 20, 30, 60];
/// The times that Terraform is given to delete a group, in minutes.
const DELETE_TIMEOUTS: [u64; 5] = [30, 60, 180, 720, 2940];
/// Added to a timeout, for the machine to launch and its hooks to hear of it.
const LAUNCH: Span = Span::from_secs(120);

/// One `update-stack` action.
struct Update<'a> {
    given: &'a Scenario,
    keys: &'a UpdateStack,
    index: usize,
}

/// The fixes to try. Each changes every update that has a guess, since any of them can be at fault.
pub fn guesses(given: &Scenario, hazard: &Hazard) -> Vec<Fix> {
    let updates = given.actions.iter().enumerate().filter_map(|(index, action)| match &action.command {
        Command::UpdateStack(keys) => Some(Update { given, keys, index }),
        _ => None,
    });
    let each: Vec<_> = updates.map(|update| update.guesses(hazard)).collect();
    let together =
        |place: usize| each.iter().filter_map(|fixes| fixes.get(place).or(fixes.last())).fold(Fix::default(), Fix::and);
    (0..each.iter().map(Vec::len).max().unwrap_or(0)).map(together).collect()
}

impl Update<'_> {
    fn guesses(&self, hazard: &Hazard) -> Vec<Fix> {
        use UpdateMethod::*;
        let is_gap = matches!(hazard, Hazard::CapacityGap(Cause::StackUpdate) | Hazard::BadRelease);
        match (hazard, self.keys.method()) {
            (_, Rolling(policy)) if is_gap => self.rolling_safely(policy, &Fix::default()),
            (_, Replacing(_)) if is_gap => [self.awaiting_signals(), self.once_healthy(self.awaiting_signals())]
                .into_iter()
                .chain(self.rolling_instead())
                .collect(),
            (_, Terraform(terraform)) if is_gap => self.creating_first(terraform),
            (Hazard::BadRelease, LeaveInstances) => self.rolling_instead(),
            (Hazard::RolloutFails, Rolling(policy)) => self.letting_it_finish(policy),
            (Hazard::RolloutFails, Replacing(_) | Terraform(_))
                if self.given.group.deletion_protection != DeletionProtection::None =>
            {
                vec![
                    advice("lift the deletion protection first")
                        .set("group.deletion_protection", DeletionProtection::None),
                ]
            }
            (Hazard::RolloutFails, Replacing(_)) => {
                let (patient, free) = (self.awaiting_signals(), unprotected(self.given));
                let both = (!free.changes().is_empty()).then(|| [free.clone(), patient.clone().and(&free)]);
                [patient].into_iter().chain(both.into_iter().flatten()).collect()
            }
            (Hazard::RolloutFails, Terraform(_)) => self.awaiting_capacity(&Fix::default()).collect(),
            (Hazard::SlowDeletion, Terraform(terraform)) => {
                let (fix, key) = (advice("give the old group time to drain"), self.key("terraform.timeouts.delete"));
                longer(&DELETE_TIMEOUTS, terraform.timeouts.delete).map(|it| fix.clone().set_time(&key, it)).collect()
            }
            (Hazard::DrainsOverlap, Rolling(policy)) => {
                let own = if policy.wait_on_resource_signals { Span::ZERO } else { policy.pause() };
                longer(&PAUSES, own).map(|it| self.pausing(policy, "pause until a batch has drained", it)).collect()
            }
            (Hazard::UndoesScaling { by_policy: true }, Rolling(policy)) => vec![self.suspending_alarms(policy)],
            (Hazard::KeepsRaisedCapacity, Rolling(_)) | (Hazard::StartsSmaller, Replacing(_) | Terraform(_)) => {
                let fix = advice("state the desired capacity in the template");
                let (key, Group { desired_capacity, max_size, .. }) =
                    (self.key("configured_capacity"), &self.given.group);
                let full =
                    advice("have the new group start at `max_size`, and scale in from there").set(&key, max_size);
                let full = (*hazard == Hazard::StartsSmaller).then_some(full);
                [fix.set(key, desired_capacity)].into_iter().chain(full).collect()
            }
            (Hazard::StalePool, Rolling(_) | LeaveInstances) => {
                let fix = advice("replace the whole group, which renews its pool")
                    .set(self.key("update_policy"), "{auto_scaling_replacing_update={}}");
                [fix.and(&self.awaiting_signals())].into_iter().chain(self.refreshing_instead()).collect()
            }
            _ => Vec::new(),
        }
    }

    fn key(&self, key: &str) -> String {
        format!("actions.{}.{key}", self.index)
    }

    fn rolling_key(&self, key: &str) -> String {
        self.key(&format!("update_policy.auto_scaling_rolling_update.{key}"))
    }

    /// Waiting for the newcomers, keeping more in service, and then both. Signals come first, since only they stop a bad
    /// release.
    fn rolling_safely(&self, policy: &RollingUpdate, first: &Fix) -> Vec<Fix> {
        let step = "pause until new instances serve";
        let pauses = times_to_serve(self.given).map(|time| self.pausing(policy, step, time));
        let signalling = self.signalling(policy);
        let waits = [Fix::default(), signalling.clone(), self.once_healthy(signalling)].into_iter().chain(pauses);
        let floors = [Fix::default(), self.keeping_most(policy), self.in_small_batches(policy)];
        let fixes = waits.flat_map(|wait| floors.clone().map(|floor| first.clone().and(&wait).and(&floor)));
        fixes.filter(|fix| !fix.changes().is_empty()).collect()
    }

    fn signalling(&self, policy: &RollingUpdate) -> Fix {
        let mut fix = advice("wait for each new instance to signal");
        if !policy.wait_on_resource_signals {
            fix = fix.set(self.rolling_key("wait_on_resource_signals"), true);
        }
        if policy.min_successful_instances_percent < 100 {
            fix = fix.set(self.rolling_key("min_successful_instances_percent"), 100);
        }
        let timeout = RollingUpdate { wait_on_resource_signals: true, ..policy.clone() }.pause();
        let needed = self.time_to_signal();
        if timeout < needed {
            fix = fix.set_time(self.rolling_key("pause_time"), needed);
        }
        if fix.changes().is_empty() { Fix::default() } else { fix }
    }

    fn once_healthy(&self, first: Fix) -> Fix {
        if self.given.load_balancer.is_none() {
            return first;
        }
        first
            .advise("send each signal only when the balancer finds the instance healthy")
            .set(self.key("signals_when"), SignalsWhen::Healthy)
    }

    fn pausing(&self, policy: &RollingUpdate, step: &str, time: Span) -> Fix {
        let fix = advice(step).set_time(self.rolling_key("pause_time"), time.min(RollingUpdate::LONGEST_PAUSE));
        if !policy.wait_on_resource_signals {
            return fix;
        }
        let step = "send each signal only then; these options drop the signals instead, and with them the guard \
                    against a bad release";
        fix.advise(step).set(self.rolling_key("wait_on_resource_signals"), false)
    }

    /// Keeps three quarters of the group in service, or its only instance.
    fn keeping_most(&self, policy: &RollingUpdate) -> Fix {
        let Group { desired_capacity, max_size, .. } = self.given.group;
        let kept = (desired_capacity * 3 / 4).max(1);
        if kept <= policy.min_instances_in_service {
            return Fix::default();
        }
        let fix = advice("keep more instances in service").set(self.rolling_key("min_instances_in_service"), kept);
        if kept < max_size { fix } else { fix.set("group.max_size", kept + 1) }
    }

    /// A batch that is no larger than what is kept in service leaves half of a group of any size.
    fn in_small_batches(&self, policy: &RollingUpdate) -> Fix {
        let floor = if policy.min_instances_in_service == 0 { self.keeping_most(policy) } else { Fix::default() };
        let batch = policy.min_instances_in_service.max(1);
        if batch >= policy.max_batch_size {
            return floor;
        }
        floor.advise("replace fewer instances at once").set(self.rolling_key("max_batch_size"), batch)
    }

    fn rolling_instead(&self) -> Vec<Fix> {
        let fix = advice("use a rolling update").set(self.key("update_policy"), "{auto_scaling_rolling_update={}}");
        self.rolling_safely(&RollingUpdate::default(), &fix)
    }

    fn letting_it_finish(&self, policy: &RollingUpdate) -> Vec<Fix> {
        if policy.refusal(self.given.group.max_size).is_some() {
            return vec![advice("leave room for a batch").set("group.max_size", policy.min_instances_in_service + 1)];
        }
        let needed = self.time_to_signal();
        let patient = (policy.wait_on_resource_signals && policy.pause() < needed)
            .then(|| advice("give the signals time to come").set_time(self.rolling_key("pause_time"), needed));
        // A scale-in can take a newcomer whose signal is awaited.
        let undisturbed = patient.clone().unwrap_or_default().and(&self.suspending_alarms(policy));
        patient.into_iter().chain([undisturbed]).collect()
    }

    fn suspending_alarms(&self, policy: &RollingUpdate) -> Fix {
        let others = policy.suspend_processes.iter().filter(|process| **process != Process::AlarmNotification);
        let suspended = list(others.chain([&Process::AlarmNotification]).map(written));
        advice("keep the policies from acting until the update is over")
            .set(self.rolling_key("suspend_processes"), suspended)
    }

    fn time_to_signal(&self) -> Span {
        round_up(slowest_start(self.given) + Span::MINUTE).min(RollingUpdate::LONGEST_PAUSE)
    }

    /// How many instances a new group starts with.
    fn new_size(&self) -> u32 {
        self.keys.new_group_size(self.given.configured_capacity(), &self.given.group)
    }

    /// From a launch until the instance's hooks have let it go, at the most.
    fn time_to_enter_service(&self) -> Span {
        let hooks = self.given.lifecycle_hooks.iter().filter(|hook| hook.transition == Transition::Launching);
        LAUNCH + hooks.map(|hook| hook.heartbeat_timeout).max().unwrap_or_default()
    }

    fn awaiting_signals(&self) -> Fix {
        let own = self.keys.creation_policy.unwrap_or_default().resource_signal.timeout.0;
        let needed = round_up(slowest_start(self.given) + LAUNCH).min(ResourceSignal::LONGEST_TIMEOUT);
        let policy = format!(r#"{{resource_signal={{count={},timeout="{}"}}}}"#, self.new_size(), needed.max(own));
        advice("wait long enough for a signal from each instance of the new group")
            .set(self.key("creation_policy"), policy)
    }

    fn creating_first(&self, terraform: &TerraformReplacement) -> Vec<Fix> {
        let mut first = Fix::default();
        if !terraform.create_before_destroy {
            first = advice("create the new group first").set(self.key("terraform.create_before_destroy"), true);
        }
        // Terraform can ask a balancer whether the application has started, and otherwise only a hook can tell it.
        let ready = if self.given.load_balancer.is_some() {
            let key = if terraform.wait_for_elb_capacity.is_some() { "wait_for" } else { "min" };
            let fix = first.clone().advise("wait until the balancer finds its instances healthy");
            fix.set(self.key(&format!("terraform.{key}_elb_capacity")), self.new_size())
        } else {
            with_launching_hook(self.given, &first)
        };
        [first, ready.clone()].into_iter().chain(self.awaiting_capacity(&ready)).collect()
    }

    fn awaiting_capacity(&self, first: &Fix) -> impl Iterator<Item = Fix> {
        let fix = first.clone().advise("give the new group time to start");
        let (key, launch) = (self.key("terraform.wait_for_capacity_timeout"), self.time_to_enter_service());
        times_to_serve(self.given).map(move |time| fix.clone().set_time(&key, round_up(time + launch)))
    }

    /// CloudFormation and Terraform can both start a refresh. A launch configuration cannot be its desired configuration.
    fn refreshing_instead(&self) -> Vec<Fix> {
        let Some(template) = &self.keys.launch_template else { return Vec::new() };
        let (at, template) = (self.given.actions[self.index].at, written(template));
        let start =
            format!(r#"at="{at}",do="start-instance-refresh",desired_configuration.launch_template={template}"#);
        let refresh = |warmup: Span| {
            advice("use an instance refresh, which replaces the pool too")
                .set(format!("actions.{}", self.index), format!("{{{start},{}}}", launching_first(warmup)))
        };
        times_to_serve(self.given).map(refresh).collect()
    }
}

/// The preferences of a refresh that leaves no gap, in TOML.
pub fn launching_first(warmup: Span) -> String {
    format!(r#"preferences={{min_healthy_percentage=100,max_healthy_percentage=150,instance_warmup="{warmup}"}}"#)
}

fn longer(minutes: &[u64], than: Span) -> impl Iterator<Item = Span> {
    minutes.iter().map(|minutes| Span::MINUTE * *minutes).filter(move |time| *time > than)
}
