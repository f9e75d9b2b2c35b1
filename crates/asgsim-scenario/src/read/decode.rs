//! Deserializes TOML values, with errors that name their key and use the format's terms rather than Rust's.
//!
//! serde loses the position of an error inside a tagged enum, and every action is one. That is why this module has its
//! own deserializer.

use std::fmt::Display;

use serde::de::value::{EnumAccessDeserializer, MapAccessDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Expected, Unexpected, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};
use toml::{Table, Value};

use super::api_forms::unsupported_key_advice;
use super::aws_api::parse_scalar;
use super::overrides::find_nested_key;
use super::problem::nearest;
use super::{KeyPath, Problem, Step, did_you_mean};
use crate::{ScenarioFile, limits};

/// The key that names an action's command. The command gets every key that the action itself has no use for.
const COMMAND: &str = "do";

/// What could be read of a file, and what could not.
pub(super) struct Decoded {
    /// The file, less its faulty keys, if the rest of it is whole.
    pub file: Option<ScenarioFile>,
    pub problems: Vec<Problem>,
    /// The keys that were faulty, and those that mistyped ones were probably meant to be.
    pub unread: Vec<KeyPath>,
}

/// How numbers, `true` and `false` are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalars {
    /// As TOML's own types.
    Typed,
    /// As text, which is how a request or a template gives them. Every number is whole, and every time is in seconds.
    Text,
}

/// Reads a file, and finds all that is wrong with its keys.
pub(super) fn decode(table: &Table) -> Decoded {
    let (file, errors) = read_skipping_errors(table, Scalars::Typed);
    let (mut problems, mut unread) = (Vec::new(), Vec::new());
    let is_whole = !errors.iter().any(|error| error.drops_whole_entry);
    for mut error in errors {
        unread.extend(error.suggest_key(table).into_iter().chain([error.problem.path.clone()]));
        problems.push(error.problem);
    }
    Decoded { file: file.filter(|_| is_whole), problems, unread }
}

/// Reads a table. After each error the faulty key is passed over and reading starts again, so that all are found.
pub(super) fn read_skipping_errors<T: DeserializeOwned>(
    table: &Table,
    scalars: Scalars,
) -> (Option<T>, Vec<DecodeError>) {
    let (mut skipped, mut errors) = (Vec::<KeyPath>::new(), Vec::<DecodeError>::new());
    while errors.len() < limits::PROBLEMS {
        let options = ReadOptions { skips: skipped.iter().map(|path| path.0.as_slice()).collect(), scalars };
        let error = match T::deserialize(MapAccessDeserializer::new(Entries::of(table, options))) {
            Ok(value) => return (Some(value), errors),
            Err(error) => *error,
        };
        let path = error.problem.path.clone();
        let drops_whole_entry =
            matches!(error.kind, ErrorKind::MissingKey(_)) || matches!(path.0.last(), Some(Step::Index(_)));
        // A table that lacks a key only because that key was faulty or mistyped has been reported already.
        match errors.iter_mut().find(|earlier| earlier.problem.path.starts_with(&path)) {
            Some(cause) => cause.drops_whole_entry |= drops_whole_entry,
            None => errors.push(DecodeError { drops_whole_entry, ..error }),
        }
        if path.0.is_empty() {
            break;
        }
        skipped.push(path);
    }
    (None, errors)
}

pub(super) fn is_top_level(key: &str) -> bool {
    let alone = Table::from_iter([(key.into(), true.into())]);
    let options = ReadOptions { skips: Vec::new(), scalars: Scalars::Typed };
    let read = ScenarioFile::deserialize(MapAccessDeserializer::new(Entries::of(&alone, options)));
    read.err().is_none_or(|error| !matches!(error.kind, ErrorKind::UnknownKey(_)))
}

/// `wait_p95.reports`, if `typed` is a table that TOML has made of the second part of that key of `[expect]`.
fn unquoted_metric_key(document: &Table, table: &[Step], typed: &str) -> Option<String> {
    let [Step::Key(top), Step::Key(metric)] = table else { return None };
    (top == "expect" && document.get(top)?.get(metric)?.get(typed)?.is_table()).then(|| format!("{metric}.{typed}"))
}

#[derive(Debug)]
pub(super) struct DecodeError {
    pub problem: Problem,
    pub kind: ErrorKind,
    /// Whether skipping the faulty value removed a whole table or list entry, so that checking the rest would give
    /// false errors.
    drops_whole_entry: bool,
}

/// The kind of a [`DecodeError`].
#[derive(Debug)]
pub(super) enum ErrorKind {
    /// It holds the keys that the table does take.
    UnknownKey(Vec<&'static str>),
    UnknownWord(String),
    MissingKey(&'static str),
    /// The value has the wrong type or is out of range. Both texts are phrases for a message.
    WrongValue {
        found: String,
        expected: String,
    },
    Other,
}

type Error = Box<DecodeError>;

impl DecodeError {
    fn new(kind: ErrorKind, message: String, help: Option<String>) -> Error {
        Box::new(Self { problem: Problem { path: KeyPath::default(), message, help }, kind, drops_whole_entry: false })
    }

    fn wrong_value(found: String, expected: String) -> Error {
        let message = format!("expected {expected}, found {found}");
        Self::new(ErrorKind::WrongValue { found, expected }, message, None)
    }

    /// What was found and what was expected, if the value being read is itself wrong, and not one nested in it.
    fn mismatch(&self) -> Option<(&str, &str)> {
        match &self.kind {
            ErrorKind::WrongValue { found, expected } if self.problem.path.0.is_empty() => Some((found, expected)),
            _ => None,
        }
    }

    /// Replaces serde's description of the expected type, which uses Rust's terms, with the format's own.
    fn expecting(self: Error, expected: &str) -> Error {
        match self.mismatch() {
            Some((found, _)) => Self::wrong_value(found.into(), expected.into()),
            None => self,
        }
    }

    /// Says what to write in place of an unknown key, and returns the key that was probably meant.
    fn suggest_key(&mut self, document: &Table) -> Option<KeyPath> {
        let (ErrorKind::UnknownKey(known), Some((Step::Key(typed), table))) =
            (&self.kind, self.problem.path.0.split_last())
        else {
            return None;
        };
        let (help, meant) = if let Some((message, instead)) = unsupported_key_advice(document, &self.problem.path) {
            self.problem.message = message.into();
            (instead.into(), None)
        } else if let Some(key) = unquoted_metric_key(document, table, typed) {
            (format!("a metric of one workload or app goes in quotes: \"{key}\""), None)
        } else if is_top_level(typed) {
            let help = format!("move `{typed}` above the first [header]: TOML puts a key in the table above it");
            (help, Some(KeyPath::from(typed.as_str())))
        } else if let Some(full) = find_nested_key(document, typed).filter(|_| table.is_empty()) {
            (format!("did you mean `{full}`?"), None)
        } else {
            let meant = nearest(typed, known).map(|key| KeyPath(table.to_vec()).to(key));
            (did_you_mean(typed, known.iter().copied()), meant)
        };
        self.problem.help(help);
        meant
    }

    /// Adds the action's own keys, such as `at`, to the suggestions for an unknown key, since they share a table with
    /// the command's.
    fn with_action_keys(mut self: Error, own_keys: &[&'static str]) -> Error {
        if let (ErrorKind::UnknownKey(known), [_]) = (&mut self.kind, self.problem.path.0.as_slice()) {
            known.splice(..0, own_keys.iter().copied().filter(|key| !known.contains(key)).collect::<Vec<_>>());
        }
        self
    }

    fn within(mut self: Error, step: impl Into<Step>) -> Error {
        self.problem.path.0.insert(0, step.into());
        self
    }
}

impl Display for DecodeError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.problem.fmt(f)
    }
}

impl std::error::Error for DecodeError {}

impl de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        DecodeError::new(ErrorKind::Other, message.to_string(), None)
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Bool(value) => value.to_string(),
            Unexpected::Signed(value) => value.to_string(),
            Unexpected::Float(value) => format!("{value:?}"),
            Unexpected::Str(text) => format!("the text {text:?}"),
            Unexpected::Seq => "a list".into(),
            _ => "a table".into(),
        };
        DecodeError::wrong_value(found, expected.to_string())
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_variant(typed: &str, known: &'static [&'static str]) -> Self {
        let help = did_you_mean(typed, indexmap::IndexSet::<&str>::from_iter(known.iter().copied()).iter().copied());
        DecodeError::new(ErrorKind::UnknownWord(typed.into()), format!("{typed:?} is not known here"), Some(help))
    }

    fn unknown_field(_: &str, known: &'static [&'static str]) -> Self {
        DecodeError::new(ErrorKind::UnknownKey(known.to_vec()), "unknown key".into(), None)
    }

    fn missing_field(key: &'static str) -> Self {
        DecodeError::new(ErrorKind::MissingKey(key), format!("the key `{key}` is missing"), None)
    }
}

/// How a value is to be read.
struct ReadOptions<'a> {
    /// The paths, relative to this value, that are skipped because they have already been reported.
    skips: Vec<&'a [Step]>,
    scalars: Scalars,
}

impl ReadOptions<'_> {
    /// How to read what is one step down, or `None` if that step is itself passed over.
    fn descend(&self, is_step: impl Fn(&Step) -> bool) -> Option<Self> {
        let below = self.skips.iter().filter_map(|path| path.split_first().filter(|(first, _)| is_step(first)));
        let skips = below.map(|(_, rest)| (!rest.is_empty()).then_some(rest)).collect::<Option<_>>()?;
        Some(Self { skips, scalars: self.scalars })
    }
}

struct Node<'a> {
    value: &'a Value,
    options: ReadOptions<'a>,
}

/// Visits the number or truth value that a request's or a template's `text` stands for.
fn visit_text<'de, V: Visitor<'de>>(text: &str, visitor: V) -> Result<V::Value, Error> {
    match (parse_scalar(text), parse_scalar(text)) {
        (Ok(number), _) => visitor.visit_i64(number),
        (_, Ok(truth)) => visitor.visit_bool(truth),
        _ => Err(de::Error::custom(format!("{text:?} is not a whole number, true or false"))),
    }
}

/// Defines `deserialize_*` methods that read any value, and name the type that was asked for if it does not fit.
macro_rules! deserialize_expecting {
    ($($method:ident: $expected:expr,)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.deserialize_any(visitor).map_err(|error| error.expecting($expected))
        }
    )+};
}

impl<'de> de::Deserializer<'de> for Node<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::String(text) if self.options.scalars == Scalars::Text => visit_text(text, visitor),
            Value::String(text) => visitor.visit_str(text),
            Value::Integer(number) => visitor.visit_i64(*number),
            Value::Float(number) => visitor.visit_f64(*number),
            Value::Boolean(truth) => visitor.visit_bool(*truth),
            Value::Datetime(date) => visitor.visit_str(&date.to_string()),
            Value::Array(items) => visitor.visit_seq(Items { items: items.iter().enumerate(), options: self.options }),
            Value::Table(table) => visitor.visit_map(Entries::of(table, self.options)),
        }
    }

    /// A number stands for its digits, as in `zone = 1`, or in `--set`, where the shell has taken the quotes.
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::String(text) => visitor.visit_str(text),
            Value::Integer(_) | Value::Float(_) => visitor.visit_string(self.value.to_string()),
            _ => self.deserialize_any(visitor).map_err(|error| error.expecting("text")),
        }
    }

    /// A request gives an empty list as its bare name.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let is_table = self.value.is_table();
        let list = match (self.options.scalars, self.value.as_str()) {
            (Scalars::Text, Some("")) => {
                visitor.visit_seq(Items { items: [].iter().enumerate(), options: self.options })
            }
            (_, Some(text)) => visitor.visit_str(text),
            _ => self.deserialize_any(visitor),
        };
        list.map_err(|error| {
            let mut error = error.expecting("a list, in square brackets");
            if is_table {
                error.problem.help("the header of each entry of a list takes double brackets, as in [[actions]]");
            }
            error
        })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let table = match self.value {
            Value::Table(table) if name == "Action" => visitor
                .visit_map(Entries::of(table, self.options).split_for_command(fields))
                .map_err(|error| error.with_action_keys(fields)),
            // serde would fill a struct from a list by position.
            Value::Array(_) => Err(de::Error::invalid_type(Unexpected::Seq, &visitor)),
            _ => self.deserialize_any(visitor),
        };
        // A type may describe itself, as the bounds do. Otherwise it goes by its Rust name, which users must not see.
        table.map_err(|error| match error.mismatch() {
            Some((_, expected)) if expected.contains(name) => error.expecting("a table"),
            _ => error,
        })
    }

    deserialize_expecting! {
        deserialize_bool: "true or false",
        deserialize_i32: "a whole number",
        deserialize_u32: "a whole number from 0 to 4294967295",
        deserialize_u64: "a whole number, zero or more",
        deserialize_f64: "a number",
        deserialize_map: "a table",
    }

    forward_to_deserialize_any! {
        i8 i16 i64 u8 u16 f32 char str bytes byte_buf unit unit_struct newtype_struct tuple tuple_struct enum identifier
        ignored_any
    }
}

struct Items<'a> {
    items: std::iter::Enumerate<std::slice::Iter<'a, Value>>,
    options: ReadOptions<'a>,
}

impl<'de> de::SeqAccess<'de> for Items<'de> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Error> {
        let kept = |(index, value)| Some((index, value, self.options.descend(|step| *step == Step::Index(index))?));
        let Some((index, value, options)) = self.items.find_map(kept) else { return Ok(None) };
        seed.deserialize(Node { value, options }).map(Some).map_err(|error| error.within(index))
    }
}

/// A table's entries that are still to be read, last first.
struct Entries<'a> {
    unread: Vec<(&'a str, Node<'a>)>,
    /// The keys that go to the command, if this table is an action.
    command_keys: Option<Vec<(&'a str, Node<'a>)>>,
}

impl<'a> Entries<'a> {
    fn of(table: &'a Table, options: ReadOptions<'a>) -> Self {
        let kept = table.iter().rev().filter_map(|(key, value)| {
            let options = options.descend(|step| matches!(step, Step::Key(skipped) if skipped == key))?;
            Some((key.as_str(), Node { value, options }))
        });
        Self { unread: kept.collect(), command_keys: None }
    }

    fn split_for_command(self, own_keys: &[&str]) -> Self {
        let (unread, rest) = self.unread.into_iter().partition(|(key, _)| own_keys.contains(key));
        Self { unread, command_keys: Some(rest) }
    }
}

impl<'de> de::MapAccess<'de> for Entries<'de> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Error> {
        let read =
            |(key, _): &(&str, _)| seed.deserialize(StrDeserializer::<Error>::new(key)).map_err(|e| e.within(*key));
        self.unread.last().map(read).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        let (key, node) = self.unread.pop().expect("serde asks for a value only after its key");
        match self.command_keys.take_if(|_| key == COMMAND) {
            Some(unread) => {
                let command = Tagged { name: node, keys: Self { unread, command_keys: None } };
                seed.deserialize(EnumAccessDeserializer::new(command))
            }
            None => seed.deserialize(node).map_err(|error| error.within(key)),
        }
    }
}

/// A command's name and its keys, offered to serde as an enum.
struct Tagged<'a> {
    name: Node<'a>,
    keys: Entries<'a>,
}

impl<'de> de::EnumAccess<'de> for Tagged<'de> {
    type Error = Error;
    type Variant = Entries<'de>;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Entries<'de>), Error> {
        let variant = |name: String| seed.deserialize(StrDeserializer::new(&name.to_ascii_lowercase()));
        Ok((String::deserialize(self.name).and_then(variant).map_err(|error| error.within(COMMAND))?, self.keys))
    }
}

impl<'de> de::VariantAccess<'de> for Entries<'de> {
    type Error = Error;

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Error> {
        seed.deserialize(MapAccessDeserializer::new(self))
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &'static [&'static str], visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(self)
    }

    fn unit_variant(self) -> Result<(), Error> {
        unreachable!("every command has named keys")
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, _: V) -> Result<V::Value, Error> {
        unreachable!("every command has named keys")
    }
}
