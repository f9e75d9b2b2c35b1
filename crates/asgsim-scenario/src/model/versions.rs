//! The `[[versions]]` list: how the application differs from one template or configuration to another.

use asgsim_kernel::Distribution;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{LaunchSource, LaunchTemplate, Version};

/// How the application behaves on one launch template version or launch configuration. Use an entry to model a release
/// that is slow to start or broken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AppVersion {
    /// The template, as `name:version`, or the name of the configuration.
    pub name: LaunchSource,
    /// The time from the machine running until this version of the application can work. Default: `timing.startup`.
    pub startup: Option<Distribution>,
    /// The time from a restart out of the warm pool until this version can work. Default: `timing.warm_startup`.
    pub warm_startup: Option<Distribution>,
    /// Whether the application never starts, so that it passes no health probe, sends no signal and takes no work. The
    /// machine still runs, and hook handlers act as they do on any other instance.
    #[serde(default)]
    pub app_fails: bool,
}

impl AppVersion {
    /// A version that differs in nothing.
    pub fn named(name: LaunchSource) -> Self {
        Self { name, startup: None, warm_startup: None, app_fails: false }
    }

    /// Its own startup, on a first boot or after a warm start.
    pub fn own_startup(&self, is_warm: bool) -> Option<&Distribution> {
        if is_warm { self.warm_startup.as_ref() } else { self.startup.as_ref() }
    }

    /// Whether it describes instances of this source. A bare name is also a template's `$Default`, as it is in
    /// `launch_template`.
    pub fn describes(&self, source: &LaunchSource) -> bool {
        match (&self.name, source) {
            (LaunchSource::Configuration(own), LaunchSource::Template(LaunchTemplate { name, version })) => {
                own == name && *version == Version::Default
            }
            (own, _) => own == source,
        }
    }
}
