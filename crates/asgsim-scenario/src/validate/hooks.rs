//! Hooks and their handlers.

use super::Checker;
use crate::read::KeyPath;
use crate::*;

const LONGEST_METADATA: usize = 4000;

impl Checker {
    pub(super) fn hooks(&mut self, listed: &[HookKeys]) -> Vec<Hook> {
        let (path, rules) = (KeyPath::from("lifecycle_hooks"), self.provider.rules());
        if listed.len() > rules.most_hooks {
            self.report(path.clone(), format!("{} allows a group at most {} hooks", rules.title, rules.most_hooks));
        }
        self.distinct(&path, Some("name"), listed.iter().map(|keys| Some(keys.name.as_str())));
        let checked = listed.iter().enumerate().filter_map(|(index, keys)| {
            self.hook_keys(keys, &path.to(index), "name");
            if keys.transition.is_none() {
                self.missing(&path.to(index), "transition").help(r#"it is "terminating" or "launching""#);
            }
            Hook::put(keys, None, self.provider)
        });
        checked.collect()
    }

    pub(super) fn hook_keys(&mut self, keys: &HookKeys, path: &KeyPath, name_key: &str) {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "-_/".contains(c);
        match self.provider {
            Provider::Aws if !keys.name.as_str().chars().all(allowed) => {
                self.report(path.to(name_key), "AWS allows only letters, digits, `-`, `_` and `/` in a hook's name");
            }
            Provider::Aws | Provider::Alibaba => {}
        }
        let timeouts = ProviderRules::SHORTEST_HEARTBEAT_TIMEOUT..=self.provider.rules().longest_wait;
        self.within(path.to("heartbeat_timeout"), keys.heartbeat_timeout, timeouts);
        self.result(keys.default_result, path.to("default_result"));
        if keys.notification_metadata.as_ref().is_some_and(|text| text.chars().count() > LONGEST_METADATA) {
            self.report(path.to("notification_metadata"), format!("can have at most {LONGEST_METADATA} characters"));
        }
        if let Some(handler) = &keys.handler {
            self.handler(handler, keys.transition, &path.to("handler"));
        }
    }

    fn handler(&mut self, handler: &Handler, transition: Option<Transition>, path: &KeyPath) {
        self.result(Some(handler.result), path.to("result"));
        self.at_least(path.to("heartbeat_every"), handler.heartbeat_every, Span::SECOND);
        self.heartbeat_for_provider(handler.heartbeat_timeout, path);
        self.within(path.to("concurrency"), handler.concurrency, 1..=limits::INSTANCES);
        self.within(path.to("miss_probability"), Some(handler.miss_probability), 0.0..=1.0);
        if handler.drains() && transition == Some(Transition::Launching) {
            self.report(path.to("completes_after"), "only a terminating hook's handler can drain an instance");
        }
        match (&handler.warm_completes_after, transition) {
            (Some(_), Some(Transition::Terminating)) => {
                self.report(path.to("warm_completes_after"), "only a launching hook runs a second time");
            }
            (Some(Completion::When(Moment::Drained | Moment::NoRunningTasks)), _) => {
                self.report(path.to("warm_completes_after"), "only a terminating hook's handler can drain an instance");
            }
            _ => {}
        }
        if handler.starts_on.is_empty() {
            self.report(path.to("starts_on"), "is empty, so the handler would never start");
        } else if transition == Some(Transition::Launching) && handler.starts_on.iter().any(|on| *on != Trigger::Wait) {
            self.report(path.to("starts_on"), r#"a launching hook's handler can start only on "wait""#);
        }
    }

    pub(super) fn result(&mut self, result: Option<HookResult>, path: KeyPath) {
        if let Some(result) = result.filter(|result| !self.provider.rules().results.contains(result)) {
            let owner = Provider::ALL.iter().find(|provider| provider.rules().results.contains(&result));
            self.only_for(
                *owner.expect("every result is some provider's"),
                path,
                result.as_str(),
                Some("instance_lifecycle_policy"),
            );
        }
    }
}
