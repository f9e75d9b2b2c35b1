//! Macros for what recurs throughout the format: enums of keywords, tables of settings, and types written as text.

/// Defines an enum in a provider's spelling, read in any letter case. Spellings after the first are aliases.
macro_rules! keyword_enum {
    ($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $spelling:literal $(| $alias:literal)*,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", $spelling, "`")] #[doc = ""] $(#[$variant_meta])* $variant,)+
        }

        impl $name {
            /// Every value.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The spelling that asgsim writes.
            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $spelling,)+ }
            }

            /// The value that `text` spells, in any letter case.
            pub fn parse(text: &str) -> Option<Self> {
                let spellings = [$((Self::$variant, $spelling), $((Self::$variant, $alias),)*)+];
                let found = spellings.into_iter().find(|(_, spelling)| spelling.eq_ignore_ascii_case(text.trim()));
                found.map(|(value, _)| value)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let text = String::deserialize(deserializer)?;
                Self::parse(&text).ok_or_else(|| serde::de::Error::unknown_variant(&text, &[$($spelling),+]))
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                $crate::schema::any_case(&[$($spelling, $($alias,)*)+])
            }
        }
    };
}

/// A [`keyword_enum`] whose values the manual lists. A value without a doc comment does not compile.
macro_rules! described_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[doc = $line:literal])+ $variant:ident = $spelling:literal,)+ }) => {
        keyword_enum! { $(#[$meta])* pub enum $name { $($(#[doc = $line])+ $variant = $spelling,)+ } }

        impl $name {
            /// What the value means, as the lines of its doc comment in Markdown.
            pub const fn description(self) -> &'static str {
                match self { $(Self::$variant => concat!($($line, "\n"),+),)+ }
            }
        }
    };
}

/// A setting as written, which can be applied on top of its earlier value.
pub(crate) trait Overlay<T> {
    fn apply_to(&self, earlier: &mut T);
}

impl<T: Clone> Overlay<T> for T {
    fn apply_to(&self, earlier: &mut T) {
        earlier.clone_from(self);
    }
}

/// The type in which a setting is written.
macro_rules! written {
    ($type:ty) => {
        $type
    };
    ($type:ty as $written:ty) => {
        $written
    };
}

/// Defines two structs for one table of settings. The first has every value. The second is the table as written: each
/// key is optional, and overrides a default, a preset or an earlier value. A nested table is declared `Table as
/// TableKeys`, and is overridden key by key too.
macro_rules! settings_table {
    (
        $(#[$meta:meta])* pub struct $name:ident;
        $(#[$keys_meta:meta])* pub struct $keys:ident;
        $($(#[doc = $doc:literal])+ $(#[serde($($serde:tt)+)])? $field:ident: $type:ty $(as $written:ty)? = $default:expr,)+
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[doc = $doc])+ pub $field: $type,)+
        }

        $(#[$keys_meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $keys {
            $($(#[doc = $doc])+ $(#[serde($($serde)+)])? pub $field: Option<written!($type $(as $written)?)>,)+
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)+ }
            }
        }

        impl $name {
            /// These settings, overridden by the keys that are given.
            #[must_use]
            pub fn with(mut self, keys: &$keys) -> Self {
                $crate::macros::Overlay::apply_to(keys, &mut self);
                self
            }
        }

        impl $crate::macros::Overlay<$name> for $keys {
            fn apply_to(&self, earlier: &mut $name) {
                $(if let Some(value) = &self.$field { $crate::macros::Overlay::apply_to(value, &mut earlier.$field); })+
            }
        }

        impl $keys {
            /// The names of the keys that are given.
            pub fn given(&self) -> impl Iterator<Item = &'static str> {
                [$(self.$field.is_some().then_some(stringify!($field)),)+].into_iter().flatten()
            }
        }
    };
}

/// Gives a type that has `FromStr` and `Display` its serde form: that text.
macro_rules! written_as_text {
    ($name:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
