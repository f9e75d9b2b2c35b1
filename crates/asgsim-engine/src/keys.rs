//! The names by which the parts speak to each other of an instance, a zone or a hook.

slotmap::new_key_type! {
    /// Names an instance. It is never reused, so a timer that outlives its instance finds nothing.
    pub(crate) struct Key;
}

impl Key {
    /// A small number that no other instance has at the same time. Keys are in the order of their slots.
    pub fn slot(self) -> usize {
        slotmap::Key::data(&self).as_ffi() as u32 as usize
    }
}

/// Names a zone that the group uses or has used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ZoneKey(pub u32);

impl ZoneKey {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Names a lifecycle hook through every update of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HookKey(pub u32);
