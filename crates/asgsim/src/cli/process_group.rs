//! A user's program, in a process group of its own so that what it starts can be ended with it.

use std::io;

use tokio::process::{Child, Command};

use super::interrupt;

/// Kills a child's process group when dropped, as a signal that ends asgsim does too.
pub struct ProcessGroup(Option<u32>);

impl ProcessGroup {
    pub fn start(command: &mut Command) -> io::Result<(Child, Self)> {
        #[cfg(unix)]
        command.process_group(0);
        let mut cleanup = interrupt::cleanup();
        let child = command.kill_on_drop(true).spawn()?;
        let leader = child.id();
        leader.into_iter().for_each(|leader| cleanup.add_program(leader));
        Ok((child, Self(leader)))
    }

    /// Asks its processes to end, where there are signals.
    pub fn terminate(&self) {
        #[cfg(unix)]
        self.0.into_iter().for_each(|leader| super::cleanup::signal_group(leader, rustix::process::Signal::TERM));
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.0.into_iter().for_each(|leader| interrupt::cleanup().kill_program(leader));
    }
}
