//! Takes a JSON object apart, knowing where each member stands and which were left over.

use std::cell::RefCell;
use std::fmt::Display;
use std::rc::Rc;
use std::str::FromStr;

use asgsim_scenario::Span;
use asgsim_scenario::aws_api::{Read, Reason, Unread, parse_scalar};
use serde_json::{Map, Value};

use crate::Error;
use crate::notes::{Notes, excerpt, some_of};

const UNKNOWN: &str = "$unknown";

/// Stands for a value that a template or plan does not give. `why` completes "it ...".
pub(crate) fn unknown(why: impl Into<String>) -> Value {
    Map::from_iter([(UNKNOWN.into(), Value::String(why.into()))]).into()
}

pub(crate) fn why_unknown(value: &Value) -> Option<&str> {
    value.get(UNKNOWN)?.as_str()
}

/// A single value as text.
pub(crate) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        // Some tools rewrite 3 as 3.0.
        Value::Number(number) => Some(number.to_string().trim_end_matches(".0").into()),
        Value::Bool(truth) => Some(truth.to_string()),
        _ => None,
    }
}

/// A single value as a `T`, if it is one.
pub(crate) fn parsed<T: FromStr>(value: &Value) -> Option<T> {
    parse_scalar(&scalar(value)?).ok()
}

/// The providers give every time in whole seconds.
pub(crate) fn seconds(secs: u32) -> Span {
    Span::from_secs(secs.into())
}

/// The entries of a list, and none of anything else.
pub(crate) fn entries(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The members of an object, and none of anything else.
pub(crate) fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The same, taken out of it.
pub(crate) fn into_map(value: Value) -> Map<String, Value> {
    if let Value::Object(members) = value { members } else { Map::new() }
}

/// The members of an object that have not been taken yet. A null or [`unknown`] member counts as absent.
pub(crate) struct Object<'a> {
    pub file: &'a str,
    /// What `--owner` calls it: its address in a template or plan, and else its file.
    pub address: &'a str,
    /// Its path, which ends in a dot unless it is the top-level object.
    path: String,
    members: Map<String, Value>,
    /// Notes on the unknown values that were asked for, shared with the objects inside.
    pub unresolved: Rc<RefCell<Notes>>,
}

impl<'a> Object<'a> {
    pub fn top(file: &'a str, members: Map<String, Value>) -> Self {
        Self { file, address: file, path: String::new(), members, unresolved: Rc::default() }
    }

    /// A resource of a template or plan.
    pub fn at(file: &'a str, address: &'a str, members: Map<String, Value>) -> Self {
        Self { address, path: format!("{address}."), ..Self::top(file, members) }
    }

    pub fn has(&self, key: &str) -> bool {
        self.members.get(key).is_some_and(|value| !value.is_null())
    }

    /// Whether a member, or an entry of it, is unknown.
    pub fn has_unknown(&self, key: &str) -> bool {
        let value = self.members.get(key).into_iter();
        value.flat_map(|value| entries(value).iter().chain([value])).any(|value| why_unknown(value).is_some())
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.members.swap_remove(key).filter(|value| self.is_given(key, value))
    }

    fn is_given(&self, key: &str, value: &Value) -> bool {
        let Some(why) = why_unknown(value) else { return !value.is_null() };
        self.unresolved
            .borrow_mut()
            .add_gap(format!("{}{key} is unresolved, and taken as not set: it {why}.", self.path));
        false
    }

    pub fn error(&self, key: &str, cause: impl Display) -> Error {
        let path = format!("{}{key}", self.path);
        Error::new(format!("{}: {}: {cause}", self.file, path.trim_end_matches('.')))
            .help("correct it, or save a command's output again, whole and unedited, as JSON and with no --query")
    }

    fn parse<T: FromStr<Err: Display>>(&self, key: &str, value: Value) -> Result<T, Error> {
        let text = scalar(&value).ok_or_else(|| self.error(key, "expected a single value"))?;
        let unreadable = |cause: T::Err| format!("cannot read `{}`: {}", excerpt(&text), excerpt(&cause.to_string()));
        parse_scalar(&text).map_err(|cause| self.error(key, unreadable(cause)))
    }

    /// A single value. Providers write some numbers as strings, so either form is taken.
    pub fn optional<T: FromStr<Err: Display>>(&mut self, key: &str) -> Result<Option<T>, Error> {
        self.take(key).filter(|value| value != "").map(|value| self.parse(key, value)).transpose()
    }

    pub fn required<T: FromStr<Err: Display>>(&mut self, key: &str) -> Result<T, Error> {
        let why = self.members.get(key).and_then(why_unknown).unwrap_or("is missing").to_owned();
        self.optional(key)?.ok_or_else(|| self.error(key, why))
    }

    /// One of a set of words. A word that `parse` does not know is passed over with a note.
    pub fn word<T>(
        &mut self,
        key: &str,
        parse: impl Fn(&str) -> Option<T>,
        notes: &mut Notes,
    ) -> Result<Option<T>, Error> {
        Ok(self.optional::<String>(key)?.and_then(|word| known(key, &word, parse, notes)))
    }

    /// One of a set of words, where a guess at an unknown one would change the answer.
    pub fn keyword<T>(&mut self, key: &str, parse: fn(&str) -> Option<T>) -> Result<Option<T>, Error> {
        let word = self.optional::<String>(key)?;
        word.map(|word| parse(&word).ok_or_else(|| self.error(key, format!("`{}` is unknown", excerpt(&word)))))
            .transpose()
    }

    fn items(&mut self, key: &str) -> Result<Vec<Value>, Error> {
        match self.take(key) {
            None => Ok(Vec::new()),
            Some(Value::Array(items)) => Ok(items.into_iter().filter(|item| self.is_given(key, item)).collect()),
            Some(_) => Err(self.error(key, "expected a list")),
        }
    }

    pub fn list<T: FromStr<Err: Display>>(&mut self, key: &str) -> Result<Vec<T>, Error> {
        self.items(key)?.into_iter().map(|item| self.parse(key, item)).collect()
    }

    fn inner(&self, key: &str, value: Value) -> Result<Self, Error> {
        match value {
            Value::Object(members) => Ok(Self {
                file: self.file,
                address: self.address,
                path: format!("{}{key}.", self.path),
                members,
                unresolved: Rc::clone(&self.unresolved),
            }),
            _ => Err(self.error(key, "expected an object")),
        }
    }

    pub fn object(&mut self, key: &str) -> Result<Option<Self>, Error> {
        self.take(key).map(|value| self.inner(key, value)).transpose()
    }

    pub fn object_or_empty(&mut self, key: &str) -> Result<Self, Error> {
        let value = self.take(key).unwrap_or_else(|| Map::new().into());
        self.inner(key, value)
    }

    pub fn objects(&mut self, key: &str) -> Result<Vec<Self>, Error> {
        let items = self.items(key)?.into_iter().enumerate();
        items.map(|(index, item)| self.inner(&format!("{key}[{index}]"), item)).collect()
    }

    /// The members that are left, for a change that has to come before they are read.
    pub fn members_mut(&mut self) -> &mut Map<String, Value> {
        &mut self.members
    }

    /// Hands the members that are left to one of the readers of AWS's shapes, and notes what that passes over.
    pub fn read_rest<T>(
        mut self,
        read: fn(&Map<String, Value>) -> Read<T>,
        what: &str,
        notes: &mut Notes,
    ) -> Result<T, Error> {
        let mut given = std::mem::take(&mut self.members);
        given.retain(|key, value| self.prune(key, value));
        let (Read { value, unread }, mut unmodelled) = (read(&given), Vec::new());
        for Unread { path, name, reason } in unread {
            match reason {
                Reason::Unmodelled if given.get(&path).is_some_and(is_empty) => {}
                Reason::Unmodelled => unmodelled.push(name),
                Reason::UnknownWord(word) => note_unknown_word(&name, &word, notes),
                Reason::Incomplete(why) if value.is_some() => notes.add(format!("Ignored {path} in {what}: {why}.")),
                Reason::Incomplete(why) | Reason::Invalid(why) => return Err(self.error(&path, excerpt(&why))),
            }
        }
        let cause = || format!("has too many members that asgsim does not know: {}", some_of(&unmodelled));
        let value = value.ok_or_else(|| self.error("", cause()))?;
        note_unmodelled(what, unmodelled, notes);
        Ok(value)
    }

    /// Takes out of `value` all that is unknown or blank, and tells whether anything is left of it.
    fn prune(&self, key: &str, value: &mut Value) -> bool {
        match value {
            _ if !self.is_given(key, value) => return false,
            Value::Array(items) => items.retain_mut(|item| self.prune(key, item)),
            Value::Object(members) => members.retain(|inner, value| self.prune(&format!("{key}.{inner}"), value)),
            _ => {}
        }
        value.is_boolean() || !is_empty(value)
    }

    /// Notes the members that are left, but for empty and `harmless` ones. Their values may be secret, and are not shown.
    pub fn finish(self, what: &str, ignored: &[&str], notes: &mut Notes) {
        let left = self.members.iter().filter(|(key, value)| !ignored.contains(&key.as_str()) && !is_empty(value));
        note_unmodelled(what, left.map(|(key, _)| key.clone()).collect(), notes);
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        other => other.is_null() || other == false || other == "",
    }
}

fn note_unmodelled(what: &str, mut names: Vec<String>, notes: &mut Notes) {
    names.sort();
    names.dedup();
    if !names.is_empty() {
        notes.add(format!("Ignored in {what}, as asgsim does not model it: {}.", some_of(names)));
    }
}

fn note_unknown_word(key: &str, word: &str, notes: &mut Notes) {
    notes.add(format!("Ignored the unknown {key} value `{}`.", excerpt(word)));
}

/// The value that `word` spells, or a note that the member `key` held an unknown one.
pub(crate) fn known<T>(key: &str, word: &str, parse: impl Fn(&str) -> Option<T>, notes: &mut Notes) -> Option<T> {
    let value = parse(word);
    if value.is_none() {
        note_unknown_word(key, word, notes);
    }
    value
}
