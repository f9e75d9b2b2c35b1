//! The group's lifecycle hooks.

use std::sync::Arc;

use asgsim_scenario::{Hook, Name};

use crate::keys::HookKey;

#[derive(Clone)]
pub(crate) struct Hooks(Vec<Entry>);

#[derive(Clone)]
struct Entry {
    /// Shared with the waits that began under it, which an update leaves alone.
    hook: Arc<Hook>,
    /// A deleted hook keeps its place, so that the other hooks keep their keys.
    deleted: bool,
}

impl Hooks {
    pub(super) fn new(listed: &[Hook]) -> Self {
        let mut hooks = Self(Vec::new());
        listed.iter().for_each(|hook| hooks.put(hook.clone()));
        hooks
    }

    pub fn iter(&self) -> impl Iterator<Item = (HookKey, &Arc<Hook>)> {
        (0..).zip(&self.0).filter(|(_, entry)| !entry.deleted).map(|(index, entry)| (HookKey(index), &entry.hook))
    }

    pub fn len(&self) -> usize {
        self.iter().count()
    }

    pub fn find(&self, name: &Name) -> Option<(HookKey, &Arc<Hook>)> {
        self.iter().find(|(_, hook)| hook.name == *name)
    }

    pub(super) fn put(&mut self, hook: Hook) {
        let hook = Arc::new(hook);
        match self.0.iter_mut().find(|entry| entry.hook.name == hook.name) {
            Some(entry) => (entry.hook, entry.deleted) = (hook, false),
            None => self.0.push(Entry { hook, deleted: false }),
        }
    }

    pub(super) fn delete(&mut self, key: HookKey) {
        self.0[key.0 as usize].deleted = true;
    }
}
