//! What an Alibaba group does with the machines that it removes.

keyword_enum! {
    /// What becomes of the machine of an instance that is scaled in.
    pub enum ReclaimMode {
        /// It is stopped, and then deleted.
        Release = "release",
        /// It is stopped, and kept for the next scale-out.
        Recycle = "recycle",
        /// It is powered off, and then deleted.
        ForceRelease = "forcerelease",
        /// It is powered off, and kept for the next scale-out.
        ForceRecycle = "forcerecycle",
    }
}

impl ReclaimMode {
    /// Whether the machine is kept.
    pub const fn recycles(self) -> bool {
        matches!(self, Self::Recycle | Self::ForceRecycle)
    }

    /// Whether its work gets no time to finish.
    pub const fn is_forced(self) -> bool {
        matches!(self, Self::ForceRelease | Self::ForceRecycle)
    }
}

keyword_enum! {
    /// What becomes of the machine of an instance that is removed by hand.
    #[derive(Default)]
    pub enum RemovePolicy {
        #[default]
        Release = "release",
        /// It is kept, if the group recycles too.
        Recycle = "recycle",
    }
}
