//! The `[[versions]]` list: how the application differs from one template or configuration to another.

use asgsim_kernel::Distribution;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{LaunchSource, LaunchTemplate, Version};

/// The application on the instances of one launch template version, or of one launch configuration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AppVersion {
    /// The template, as `name:version`, or the configuration.
    pub name: LaunchSource,
    /// From a running machine to an application that can serve. Default: `timing.startup`.
    pub startup: Option<Distribution>,
    /// The same after a warm start. Default: `timing.warm_startup`.
    pub warm_startup: Option<Distribution>,
    /// Whether the application never starts: it passes no probe, sends no signal and does no work.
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
