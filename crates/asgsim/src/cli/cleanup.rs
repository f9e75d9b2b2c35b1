//! What would outlive the process if a signal ended it, since no destructor runs then.

use std::path::{Path, PathBuf};

pub struct Cleanup {
    /// Some may since have become the files that they were drafts of, and are then no longer there.
    drafts: Vec<PathBuf>,
    /// The user's programs that are running, each of which leads a process group of its own.
    programs: Vec<u32>,
}

impl Cleanup {
    pub const NONE: Self = Self { drafts: Vec::new(), programs: Vec::new() };

    pub fn add_draft(&mut self, draft: &Path) {
        self.drafts.push(draft.into());
    }

    pub fn add_program(&mut self, leader: u32) {
        self.programs.push(leader);
    }

    /// Kills a program and all that it has started, where there are process groups.
    pub fn kill_program(&mut self, leader: u32) {
        self.programs.retain(|other| *other != leader);
        #[cfg(unix)]
        signal_group(leader, rustix::process::Signal::KILL);
    }

    pub fn clear(&mut self) {
        std::mem::take(&mut self.programs).into_iter().for_each(|leader| self.kill_program(leader));
        self.drafts.drain(..).for_each(|draft| _ = std::fs::remove_file(draft));
    }
}

/// Signals the process group of this leader, if it is still there.
#[cfg(unix)]
pub fn signal_group(leader: u32, signal: rustix::process::Signal) {
    if let Some(leader) = leader.try_into().ok().and_then(rustix::process::Pid::from_raw) {
        _ = rustix::process::kill_process_group(leader, signal);
    }
}
