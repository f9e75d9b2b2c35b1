//! What can be known of `$Latest`: it is at least the highest version of its template that has been seen.

use std::collections::BTreeMap;

use asgsim_scenario::{LaunchSource, LaunchTemplate, Name, Origin, Scenario, Version};

#[derive(Clone, Debug, Default)]
pub(super) struct Versions(BTreeMap<Name, u32>);

impl Versions {
    pub fn new(scenario: &Scenario) -> Self {
        let mut versions = Self::default();
        for instance in &scenario.instances {
            if let Origin::Launched(source) = &instance.origin {
                versions.note(source.as_ref());
            }
        }
        scenario.group.launch_history.iter().for_each(|source| versions.note(Some(source)));
        versions.note(scenario.group.launch_source().as_ref());
        versions
    }

    pub fn note(&mut self, source: Option<&LaunchSource>) {
        if let Some(LaunchSource::Template(LaunchTemplate { name, version: Version::Number(number) })) = source {
            let highest = self.0.entry(name.clone()).or_default();
            *highest = (*highest).max(*number);
        }
    }

    /// The lowest version that an instance of this origin can have, if it is launched now.
    pub fn least_for(&self, origin: &Origin) -> u32 {
        let Origin::Launched(Some(LaunchSource::Template(template))) = origin else { return 0 };
        self.0.get(&template.name).copied().filter(|_| template.version == Version::Latest).unwrap_or(0)
    }
}
