//! Guesses at the changes to hooks and handlers that would hold an instance for long enough.

use asgsim_scenario::*;

use crate::remedies::{advice, nearly_longest, round_up};
use crate::startup::longest_startup;

pub const ON_NOTICE: &str = r#"["wait","spot-notice"]"#;
/// Added to a timeout, for the handler to hear of the wait.
const NOTIFICATION: Span = Span::from_secs(90);

/// A hook, and the keys by which `--set` reaches it and its handler.
#[derive(Clone)]
struct HookWithKeys {
    hook: Hook,
    key: String,
    handler_key: String,
}

/// Ways to hold a leaving instance until it is idle, for up to `need`.
pub fn hold_until_idle(given: &Scenario, need: Span) -> Vec<Fix> {
    let (holder, fix) = holder(given);
    let (holder, fix) = mend_handler(holder, fix, true, need);
    with_longer_waits(given, &holder, &fix, need)
}

/// Ways to let the handler of the hook of this name finish.
pub fn let_finish(given: &Scenario, name: &Name) -> Vec<Fix> {
    let Some(keyed) = hooks(given).into_iter().find(|keyed| keyed.hook.name == *name) else { return Vec::new() };
    let need = match keyed.hook.handler.as_ref().map(|handler| &handler.completes_after) {
        Some(Completion::After(time)) => nearly_longest(time),
        _ if keyed.hook.transition == Transition::Launching => Span::ZERO,
        _ => given.workloads.iter().map(|it| nearly_longest(&it.service_time)).max().unwrap_or_default(),
    };
    if keyed.hook.transition == Transition::Launching
        && keyed.hook.handler.is_none()
        && let Some(warm) = longest_startup(given, true)
    {
        return holding_first_boot(given, keyed, warm);
    }
    let (keyed, fix) = mend_handler(keyed, Fix::default(), false, need);
    // Where the work is too long for any wait, a handler that works is still worth having.
    let fixes = [need, Span::ZERO].map(|need| with_longer_waits(given, &keyed, &fix, need)).concat();
    let at_once = given.groups().iter().map(|group| group.max_size).max().unwrap_or(1).max(1);
    let queues = keyed.hook.handler.as_ref().and_then(|handler| handler.concurrency).is_some_and(|it| it < at_once);
    let unqueued = |fix: &Fix| {
        fix.clone().advise("handle them all at once").set(format!("{}.concurrency", keyed.handler_key), at_once)
    };
    fixes.iter().flat_map(|fix| [Some(fix.clone()), queues.then(|| unqueued(fix))]).flatten().collect()
}

/// A pooled machine is stopped as soon as its hooks let it go, so the handler must wait out the whole startup.
fn holding_first_boot(given: &Scenario, mut keyed: HookWithKeys, warm: Span) -> Vec<Fix> {
    let [cold, warm] = [longest_startup(given, false).unwrap_or_default(), warm].map(round_up);
    let name = &keyed.hook.name;
    let fix = advice(format!(
        "give hook {name} a handler that completes it after each startup, or describe the one that it has"
    ))
    .set(&keyed.handler_key, format!(r#"{{completes_after="{cold}",warm_completes_after="{warm}"}}"#));
    keyed.hook.handler = Some(idle_handler());
    with_longer_waits(given, &keyed, &fix, cold.max(warm))
}

/// Ways to have the launching hook of this name completed when an instance leaves the warm pool.
pub fn let_finish_warm_start(given: &Scenario, name: &Name) -> Vec<Fix> {
    let Some(keyed) = hooks(given).into_iter().find(|keyed| keyed.hook.name == *name) else { return Vec::new() };
    let (fix, need) = match keyed.hook.handler.as_ref().map(|handler| handler.completion(true)) {
        Some(Completion::After(time)) => (Fix::default(), nearly_longest(time)),
        _ => {
            let need = round_up(longest_startup(given, true).unwrap_or_default());
            let fix = advice("complete the hook on every start, by something other than the first boot's user data");
            (fix.set_time(format!("{}.warm_completes_after", keyed.handler_key), need), need)
        }
    };
    [fix.clone()].into_iter().chain(with_longer_waits(given, &keyed, &fix, need)).collect()
}

/// Ways to let the handler of this hook wait for up to `need`, until its instance is drained. If it does not
/// drain, they are for another that does.
pub fn let_drain(given: &Scenario, name: &Name, need: Span) -> Vec<Fix> {
    let drains = |keyed: &HookWithKeys| keyed.hook.handler.as_ref().is_some_and(Handler::drains);
    let drainers: Vec<_> = hooks(given).into_iter().filter(drains).collect();
    let Some(keyed) = drainers.iter().find(|it| it.hook.name == *name).or(drainers.first()) else { return Vec::new() };
    let (keyed, mut fix) = mend_handler(keyed.clone(), Fix::default(), false, need);
    if keyed.hook.handler.as_ref().is_some_and(|it| it.completes_after == Completion::When(Moment::NoRunningTasks)) {
        fix = fix.advise("have the handler wait until every task is STOPPED");
        fix = fix.set(format!("{}.completes_after", keyed.handler_key), Moment::Drained);
    }
    [fix.clone()].into_iter().chain(with_longer_waits(given, &keyed, &fix, need)).collect()
}

/// Keeps the hooks that do not drain from ending the wait of one that does.
pub fn let_drains_go_on(given: &Scenario) -> Fix {
    let others = hooks(given).into_iter().filter(|it| it.hook.transition == Transition::Terminating);
    let drains = |hook: &Hook| given.orchestrator().is_some_and(|it| it.is_drained_for(hook));
    others.filter(|keyed| !drains(&keyed.hook)).fold(Fix::default(), end_with_continue)
}

/// Has a handler close connections while the balancer still drains them.
pub fn close_in_time(given: &Scenario) -> Option<Fix> {
    let over = Span::from_secs(given.load_balancer.as_ref()?.deregistration_delay.as_secs() / 3);
    let (keyed, _) = holder(given);
    let fix = with_handler(given, "have a handler close them within the delay", "starts_on", r#"["terminating"]"#);
    Some(fix.set_time(format!("{}.closes_over", keyed.handler_key), over))
}

/// Sets one key of the handler that drains instances, after adding such a handler if there is none.
pub fn with_handler(given: &Scenario, step: &str, key: &str, value: &str) -> Fix {
    let (keyed, fix) = holder(given);
    let (keyed, fix) = mend_handler(keyed, fix, false, Span::ZERO);
    fix.advise(step).set(format!("{}.{key}", keyed.handler_key), value)
}

/// Each hook as the last action that puts it leaves it.
fn hooks(given: &Scenario) -> Vec<HookWithKeys> {
    let listed = |(index, hook): (usize, &Hook)| {
        let key = entry_key("lifecycle_hooks", hook.name.as_str(), index);
        HookWithKeys { hook: hook.clone(), handler_key: format!("{key}.handler"), key }
    };
    let mut hooks: Vec<_> = given.lifecycle_hooks.iter().enumerate().map(listed).collect();
    for (index, action) in given.actions.iter().enumerate() {
        let Command::PutLifecycleHook(put) = &action.command else { continue };
        let old = hooks.iter().position(|it| it.hook.name == put.lifecycle_hook_name).map(|at| hooks.remove(at));
        let hook = Hook::put(&put.keys(), old.as_ref().map(|old| &old.hook), given.provider);
        let key = format!("actions.{index}");
        let handler_key = old.filter(|_| put.handler.is_none()).map_or(format!("{key}.handler"), |old| old.handler_key);
        hooks.extend(hook.map(|hook| HookWithKeys { hook, key, handler_key }));
    }
    hooks
}

/// The terminating hook that is nearest to holding an instance until it is idle, or a new one and the fix that adds it.
fn holder(given: &Scenario) -> (HookWithKeys, Fix) {
    let all = hooks(given);
    // A hook that drains a node has its work already.
    let drains = |hook: &Hook| given.orchestrator().is_some_and(|it| it.is_drained_for(hook));
    let terminating =
        all.iter().filter(|keyed| keyed.hook.transition == Transition::Terminating && !drains(&keyed.hook));
    let suitability = |keyed: &&HookWithKeys| {
        let completion = keyed.hook.handler.as_ref().map(|handler| &handler.completes_after);
        (completion == Some(&Completion::When(Moment::Idle)), keyed.hook.heartbeat_timeout)
    };
    if let Some(best) = terminating.max_by_key(suitability) {
        return (best.clone(), Fix::default());
    }
    let name = unused_hook_name(given);
    let keys = HookKeys {
        name: name.as_str().into(),
        transition: Some(Transition::Terminating),
        heartbeat_timeout: None,
        default_result: None,
        notification_metadata: None,
        notification_target_arn: None,
        role_arn: None,
        handler: Some(idle_handler()),
    };
    let (hook, key) =
        (Hook::put(&keys, None, given.provider).expect("it has a transition"), format!("lifecycle_hooks.{name}"));
    let fix = advice("add a hook whose handler stops taking work and completes it when idle")
        .set(&key, r#"{transition="terminating",handler={completes_after="idle"}}"#);
    (HookWithKeys { hook, handler_key: format!("{key}.handler"), key }, fix)
}

pub fn unused_hook_name(given: &Scenario) -> String {
    let (all, mut names) = (hooks(given), ["drain".into()].into_iter().chain((2..).map(|it| format!("drain-{it}"))));
    names.find(|name| all.iter().all(|it| it.hook.name.as_str() != name)).expect("there is no last name")
}

fn idle_handler() -> Handler {
    Handler { completes_after: Completion::When(Moment::Idle), ..Handler::default() }
}

/// Gives a hook a handler that starts, keeps going for `need`, and completes it. One that `awaits_work` does so on every
/// instance, and only once that is idle.
fn mend_handler(mut keyed: HookWithKeys, mut fix: Fix, awaits_work: bool, need: Span) -> (HookWithKeys, Fix) {
    let (name, key) = (&keyed.hook.name, &keyed.handler_key);
    let Some(handler) = keyed.hook.handler.as_ref().filter(|it| !awaits_work || it.only_market.is_none()) else {
        let (when, value) = match keyed.hook.transition {
            Transition::Launching => ("after a time", "15s"),
            Transition::Terminating => ("when idle", "idle"),
        };
        fix =
            fix.advise(format!("give hook {name} a handler that completes it {when}, or describe the one that it has"));
        fix = fix.set(key, format!(r#"{{completes_after="{value}"}}"#));
        keyed.hook.handler = Some(idle_handler());
        return (keyed, fix);
    };
    let completion = &handler.completes_after;
    if *completion == Completion::When(Moment::Never) || awaits_work && matches!(completion, Completion::After(_)) {
        fix = fix.advise("complete the hook when the work is done").set(format!("{key}.completes_after"), "idle");
    }
    if handler.miss_probability > 0.0 {
        fix = fix
            .advise("have the handler poll, so that it misses no instance")
            .set(format!("{key}.miss_probability"), 0);
    }
    if handler.starts_on == [Trigger::SpotNotice] {
        fix =
            fix.advise("also start the handler when the hook's wait begins").set(format!("{key}.starts_on"), ON_NOTICE);
    }
    if handler.gives_up_after.as_ref().is_some_and(|limit| limit.quantile(1e-7) < need) {
        let delay = Span::MINUTE;
        fix = fix
            .advise("keep the handler from giving up")
            .set_time(format!("{key}.gives_up_after"), round_up(need + delay));
    }
    (keyed, fix)
}

/// `fix` with each setting of the timeout and heartbeats that has room for `need`, alone and then with the other hooks
/// kept from ending the wait.
fn with_longer_waits(given: &Scenario, keyed: &HookWithKeys, fix: &Fix, need: Span) -> Vec<Fix> {
    let (rules, HookWithKeys { hook, key, handler_key }) = (given.provider.rules(), keyed);
    let (own, most, need) = (hook.heartbeat_timeout, rules.longest_heartbeat_timeout, round_up(need + NOTIFICATION));
    let own_every = hook.handler.as_ref().and_then(|handler| handler.heartbeat_every);
    let timed = |timeout: Span| match timeout == own {
        true => fix.clone(),
        false => fix.clone().advise("lengthen the timeout").set_time(format!("{key}.heartbeat_timeout"), timeout),
    };
    let beating = |timeout: Span| {
        // At half of the timeout, one heartbeat can be lost.
        let every = Span::from_secs(timeout.as_secs() / 2);
        let mut fix = timed(timeout);
        if own_every != Some(every) {
            fix = fix
                .advise(format!("send a heartbeat every {every}"))
                .set_time(format!("{handler_key}.heartbeat_every"), every);
        }
        rules.heartbeat_extends_by.iter().fold(fix, |fix, _| {
            fix.advise(format!("have each heartbeat ask for {timeout}"))
                .set_time(format!("{handler_key}.heartbeat_timeout"), timeout)
        })
    };
    let stretches = |timeout: &Span| {
        let by_count = rules.most_heartbeats.map_or(Span::LONGEST, |most| *timeout * u64::from(most / 2));
        rules.global_timeout(*timeout).min(by_count) >= need.min(rules.longest_wait)
    };
    let doubling = std::iter::successors(Some(own.min(most)), |it| (*it < most).then(|| most.min(*it * 2)));
    let stretched = doubling.filter(stretches).take(4);
    let mut fixes = Vec::from_iter((own >= need || own_every.is_some() && stretches(&own)).then(|| timed(own)));
    fixes.extend((own_every.is_none() && own < need && need <= most).then(|| timed(need)));
    fixes.extend(stretched.flat_map(|timeout| [own_every.map(|_| timed(timeout)), Some(beating(timeout))]).flatten());
    if need > rules.longest_wait && hook.transition == Transition::Terminating {
        let keep = beating(most)
            .advise(format!("keep the instance when the wait reaches its limit of {}", rules.longest_wait));
        let retention = "group.instance_lifecycle_policy.retention_triggers.terminate_hook_abandon";
        let retaining = keep.clone().set(retention, Retention::Retain);
        let abandoning = retaining.clone().set(format!("{key}.default_result"), HookResult::Abandon);
        fixes.extend([retaining, abandoning, keep.set(format!("{key}.default_result"), HookResult::Rollback)]);
    }
    let others =
        hooks(given).into_iter().filter(|it| it.hook.name != hook.name && it.hook.transition == hook.transition);
    let continuing = others.fold(Fix::default(), end_with_continue);
    fixes.into_iter().flat_map(|fix| [fix.clone(), fix.and(&continuing)]).collect()
}

fn end_with_continue(fix: Fix, other: HookWithKeys) -> Fix {
    let by_handler = other.hook.handler.as_ref().map(|it| (it.result, format!("{}.result", other.handler_key)));
    let results = by_handler.into_iter().chain([(other.hook.default_result, format!("{}.default_result", other.key))]);
    results.filter(|(result, _)| *result != HookResult::Continue).fold(fix, |fix, (_, key)| {
        fix.advise(format!("have hook {} end with CONTINUE", other.hook.name)).set(key, HookResult::Continue)
    })
}
