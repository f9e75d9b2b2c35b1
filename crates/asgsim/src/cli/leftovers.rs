//! What would outlive the process if a signal ended it, since no destructor runs then.

use std::path::{Path, PathBuf};

pub struct Leftovers {
    /// Some may since have become the files that they were drafts of, and are then no longer there.
    drafts: Vec<PathBuf>,
    /// The call of a policy's program that is under way, which leads a process group of its own.
    program: Option<u32>,
}

impl Leftovers {
    pub const NONE: Self = Self { drafts: Vec::new(), program: None };

    pub fn add_draft(&mut self, draft: &Path) {
        self.drafts.push(draft.into());
    }

    pub fn set_program(&mut self, leader: Option<u32>) {
        self.program = leader;
    }

    /// Kills the program and all that it has started, where there are process groups.
    pub fn kill_program(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.program.and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
            _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
        self.program = None;
    }

    pub fn clear(&mut self) {
        self.kill_program();
        self.drafts.drain(..).for_each(|draft| _ = std::fs::remove_file(draft));
    }
}
