//! The parts of a group that the provider's CLI can describe, but whose output is not among the files.

use asgsim_scenario::listed;
use indexmap::IndexSet;

/// The parts of a group that the files lack, and the commands that give them.
#[derive(Default)]
pub(crate) struct MissingParts {
    parts: IndexSet<&'static str>,
    pub commands: IndexSet<String>,
}

impl MissingParts {
    pub fn add(&mut self, part: &'static str, command: impl Into<String>) {
        self.parts.insert(part);
        self.commands.insert(command.into());
    }

    pub fn lacks(&self, part: &str) -> bool {
        self.parts.contains(part)
    }

    /// One note for them all, which names each command without its options.
    pub fn note(&self) -> Option<String> {
        let names: IndexSet<_> = self.commands.iter().filter_map(|command| command.split(' ').nth(2)).collect();
        (!names.is_empty()).then(|| {
            format!("The files lack the group's {}. Import the output of {} too.", listed(&self.parts), listed(names))
        })
    }
}
