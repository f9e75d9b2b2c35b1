//! Calls about hooks and their waits.

use asgsim_kernel::Span;
use asgsim_scenario::{Hook, HookKeys, HookResult, Name, Target};
use smallvec::SmallVec;

use super::{Answer, Call, Plan, for_each, require};
use crate::RefusalCode;
use crate::event::{EndedBy, RunPhase};
use crate::instances::Wait;
use crate::keys::Key;
use crate::order::{Caller, InstanceOrder, Order, SettingsOrder};

/// Open waits, each with its instance. There is nearly always one.
type Waits<'a> = SmallVec<[(Key, &'a Wait); 1]>;

impl<'a> Call<'a> {
    /// The open waits that a call names by a token, an instance or both. Only a shared token names several.
    pub(super) fn find_waits(&self, hook: &Name, instance: Option<&Target>, token: Option<&Name>) -> Answer<Waits<'a>> {
        let is_it =
            |wait: &&Wait| wait.hook.name == *hook && token.is_none_or(|token| wait.token.is_written(token.as_str()));
        let is_followed = |key: Key| self.phase == RunPhase::Started || self.fleet[key].status.is_terminating();
        let on = |key: Key| Some((key, self.fleet[key].waits().iter().find(is_it).filter(|_| is_followed(key))?));
        let found: Waits<'_> = match instance {
            Some(target) => self.resolve_one(target).ok().and_then(on).into_iter().collect(),
            None => self.fleet.iter().filter_map(|(key, _)| on(key)).collect(),
        };
        Some(found).filter(|found| !found.is_empty()).ok_or_else(|| {
            let by_token = token.map(|token| format!("token {token}"));
            let named = by_token.or(instance.map(|target| format!("instance ID {target}"))).unwrap_or_default();
            format!("No active Lifecycle Action found with {named}").into()
        })
    }

    pub(super) fn complete(&self, waits: Waits<'_>, result: Option<HookResult>) -> Vec<Order> {
        let by = if *self.caller == Caller::Handler { EndedBy::Handler } else { EndedBy::Action };
        let complete = |(key, wait): (Key, &Wait)| {
            Order::Instance(key, InstanceOrder::CompleteWait { hook: wait.hook_key, result, by })
        };
        waits.into_iter().map(complete).collect()
    }

    pub(super) fn record_heartbeat(&self, mut waits: Waits<'_>, timeout: Option<Span>) -> Plan {
        waits.retain(|(_, wait)| wait.can_be_extended(self.settings.dialect()));
        require!(!waits.is_empty(), "The wait has been extended as often as the provider allows.");
        let extend =
            |(key, wait): (Key, &Wait)| Order::Instance(key, InstanceOrder::Heartbeat { hook: wait.hook_key, timeout });
        Ok(waits.into_iter().map(extend).collect())
    }

    pub(super) fn put_hook(&self, keys: &HookKeys) -> Plan {
        let (hooks, dialect) = (self.settings.hooks(), self.settings.dialect());
        let (existing, most) = (hooks.find(&keys.name).map(|(_, hook)| &**hook), dialect.rules.most_hooks);
        require!(
            existing.is_some() || hooks.len() < most,
            RefusalCode::LimitExceeded,
            "A group can have at most {most} lifecycle hooks."
        );
        let hook = Hook::put(keys, existing, dialect.provider);
        let hook =
            hook.ok_or_else(|| format!("The hook {} is new, so it needs a `lifecycle_transition`.", keys.name))?;
        Ok(vec![Order::Settings(SettingsOrder::PutHook(Box::new(hook)))])
    }

    pub(super) fn delete_hook(&self, name: &Name) -> Plan {
        let (hook, _) =
            self.settings.hooks().find(name).ok_or_else(|| format!("The group has no lifecycle hook named {name}."))?;
        let delete = Order::Settings(SettingsOrder::DeleteHook(hook));
        Ok(for_each(Some(delete), self.fleet.iter().map(|(key, _)| key), InstanceOrder::DropHook(hook)))
    }
}
