//! Ids, names and dates. None can hold a control character, so each is safe to print.

use std::borrow::Borrow;
use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use jiff::tz::TimeZone;
use schemars::JsonSchema;
use smol_str::SmolStr;

use crate::limits;

fn checked(text: &str) -> Result<SmolStr, String> {
    let text = text.trim();
    if text.is_empty() {
        Err("a name cannot be empty".into())
    } else if text.chars().count() > limits::NAME_CHARS {
        Err(format!("a name can have at most {} characters", limits::NAME_CHARS))
    } else if text.chars().any(char::is_control) {
        Err(format!("{text:?} holds a control character"))
    } else {
        Ok(text.into())
    }
}

// Events copy names all the time. Short ones are kept in place, so that a study's threads share no reference count.
macro_rules! names {
    ($($(#[$meta:meta])* $name:ident,)+) => {$(
        $(#[$meta])*
        #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
        #[schemars(with = "String", inline)]
        pub struct $name(SmolStr);

        impl $name {
            /// The name as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                checked(text).map(Self)
            }
        }

        /// For names known to be valid; parse a user's text instead.
        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, other: &&str) -> bool {
                *self.0 == **other
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.0, f)
            }
        }

        written_as_text!($name);
    )+};
}

names! {
    /// An instance's id, such as `i-1`.
    InstanceId,
    /// An availability zone.
    Zone,
    /// The name of a group, a hook, an instance type or another part of a scenario.
    Name,
}

/// A launch template and its version, written `web:2`. Without a version it means `$Default`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, JsonSchema)]
#[schemars(title = "template", with = "String", inline)]
pub struct LaunchTemplate {
    /// The template's name or id.
    pub name: Name,
    /// Which of its versions.
    pub version: Version,
}

/// A version of a launch template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Version {
    /// A numbered version.
    Number(u32),
    /// `$Latest`
    Latest,
    /// `$Default`
    Default,
}

impl FromStr for Version {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        match text.trim().trim_start_matches('$').to_ascii_lowercase().as_str() {
            "latest" => Ok(Self::Latest),
            "default" => Ok(Self::Default),
            number => number.parse().map(Self::Number),
        }
    }
}

impl FromStr for LaunchTemplate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, version) = text.rsplit_once(':').unwrap_or((text, "$Default"));
        let version = version.parse().map_err(|_| {
            format!("{text:?} is not a launch template: write name:version, with a number, $Latest or $Default")
        })?;
        Ok(Self { name: name.parse()?, version })
    }
}

impl fmt::Display for LaunchTemplate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.version {
            Version::Number(number) => write!(f, "{}:{number}", self.name),
            Version::Latest => write!(f, "{}:$Latest", self.name),
            Version::Default => write!(f, "{}:$Default", self.name),
        }
    }
}

written_as_text!(LaunchTemplate);

/// What instances are launched from: `name:version` for a template, or the bare name of a configuration.
#[derive(Clone, Debug, PartialEq, Eq, Hash, JsonSchema)]
#[schemars(with = "String", inline)]
pub enum LaunchSource {
    /// A launch configuration, or on Alibaba a scaling configuration.
    Configuration(Name),
    /// A launch template.
    Template(LaunchTemplate),
}

impl LaunchSource {
    pub(crate) fn either(template: Option<&LaunchTemplate>, configuration: Option<&Name>) -> Option<Self> {
        template.cloned().map(Self::Template).or_else(|| configuration.cloned().map(Self::Configuration))
    }
}

impl FromStr for LaunchSource {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains(':') { text.parse().map(Self::Template) } else { text.parse().map(Self::Configuration) }
    }
}

impl fmt::Display for LaunchSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Configuration(name) => fmt::Display::fmt(name, f),
            Self::Template(template) => fmt::Display::fmt(template, f),
        }
    }
}

written_as_text!(LaunchSource);

/// A date and time such as `2026-01-05T09:30:00Z`. Without an offset it is UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
#[schemars(title = "date", with = "String", inline)]
pub struct Date(pub jiff::Timestamp);

impl FromStr for Date {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let in_utc = |_| text.parse().and_then(|civil| TimeZone::UTC.to_timestamp(civil));
        let instant = text.parse().or_else(in_utc);
        instant
            .map(Self)
            .map_err(|_| format!("{text:?} is not a date and time: write it like \"2026-01-05T09:30:00Z\""))
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

written_as_text!(Date);
