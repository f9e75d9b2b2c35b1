//! A request's parameters. Each is taken as it is read, so that none can be passed over in silence.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::ops::RangeInclusive;

use asgsim_kernel::Span;
use asgsim_scenario::*;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use serde_json::{Map, Value};

use super::{Answer, ApiError};

pub struct Params(BTreeMap<String, String>);

/// A value that can be read from a parameter's text.
pub trait Param: Sized {
    fn read(text: &str) -> Result<Self, String>;
}

impl Params {
    pub fn read(query: Option<String>, body: &[u8]) -> Answer<Self> {
        let (query, mut pairs) = (query.unwrap_or_default(), BTreeMap::new());
        for (key, value) in form_urlencoded::parse(query.as_bytes()).chain(form_urlencoded::parse(body)) {
            if pairs.insert(key.to_string(), value.into_owned()).is_some() {
                return Err(ApiError::new("MalformedQueryString", format!("The parameter {key} is given twice.")));
            }
        }
        Ok(Self(pairs))
    }

    pub fn into_pairs(self) -> impl Iterator<Item = (String, String)> {
        self.0.into_iter()
    }

    pub fn peek(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// Whether this parameter, or any part of it, is there.
    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key) || self.0.range(format!("{key}.")..format!("{key}/")).next().is_some()
    }

    pub fn get<T: Param>(&mut self, key: &str) -> Answer<Option<T>> {
        let wrong = |why| ApiError::invalid(format!("The value of {key} is not valid: {why}."));
        self.0.remove(key).map(|text| T::read(&text).map_err(wrong)).transpose()
    }

    pub fn require<T: Param>(&mut self, key: &str) -> Answer<T> {
        self.get(key)?.ok_or_else(|| ApiError::invalid(format!("The parameter {key} is required.")))
    }

    /// The entries `{stem}.1`, `{stem}.2` and so on, each read from its own key.
    pub fn numbered<T>(&mut self, stem: &str, mut read: impl FnMut(&mut Self, &str) -> Answer<T>) -> Answer<Vec<T>> {
        self.numbers_of(stem).iter().map(|key| read(self, key)).collect()
    }

    fn numbers_of(&self, stem: &str) -> Vec<String> {
        (1..).map(|number| format!("{stem}.{number}")).take_while(|key| self.has(key)).collect()
    }

    pub fn entries<T>(&mut self, key: &str, read: impl FnMut(&mut Self, &str) -> Answer<T>) -> Answer<Vec<T>> {
        // An empty list is sent as its bare name.
        if self.peek(key) == Some("") {
            self.0.remove(key);
        }
        self.numbered(&format!("{key}.member"), read)
    }

    pub fn list<T: Param>(&mut self, key: &str) -> Answer<Vec<T>> {
        self.entries(key, Self::require)
    }

    pub fn list_up_to<T: Param>(&mut self, key: &str, most: usize) -> Answer<Vec<T>> {
        let list = Some(self.list(key)?).filter(|list| list.len() <= most);
        list.ok_or_else(|| ApiError::invalid(format!("{key} can have at most {most} members.")))
    }

    /// Takes the parameters as the nested members that they spell out: `A.member.1.B=2` is `{"A": [{"B": "2"}]}`.
    pub fn take_all_except(&mut self, kept: &[&str]) -> Map<String, Value> {
        self.take_members("", kept)
    }

    fn take_members(&mut self, prefix: &str, kept: &[&str]) -> Map<String, Value> {
        let rests = self.0.range(prefix.to_owned()..).map_while(|(key, _)| key.strip_prefix(prefix));
        let names = rests.filter_map(|rest| rest.split('.').next()).filter(|name| !kept.contains(name));
        let names: BTreeSet<_> = names.map(String::from).collect();
        names.into_iter().map(|name| (name.clone(), self.take_value(&format!("{prefix}{name}")))).collect()
    }

    /// What does not fit the nesting stays behind, for [`Params::finish`] to refuse.
    fn take_value(&mut self, key: &str) -> Value {
        const MAX_DEPTH: usize = 16;
        let list = format!("{key}.member");
        match self.0.remove(key) {
            Some(text) => text.into(),
            None if key.split('.').count() > MAX_DEPTH => Value::Null,
            None if self.has(&list) => self.numbers_of(&list).iter().map(|key| self.take_value(key)).collect(),
            None => self.take_members(&format!("{key}."), &[]).into(),
        }
    }

    /// Drops parameters that cannot change what happens. A final `*` stands for any ending.
    pub fn discard(&mut self, keys: &[&str]) {
        let fits =
            |key: &str, pattern: &str| pattern.strip_suffix('*').map_or(key == pattern, |it| key.starts_with(it));
        self.0.retain(|key, _| !keys.iter().any(|pattern| fits(key, pattern)));
    }

    /// Refuses the call if any parameter has not been read.
    pub fn finish(&self) -> Answer<()> {
        let refusal = |key| ApiError::invalid(format!("The parameter {key} is not supported by asgsim."));
        self.0.keys().next().map(refusal).map_or(Ok(()), Err)
    }
}

/// Refuses a number that is given, and is out of its range.
pub fn in_range(name: &str, number: Option<u32>, allowed: RangeInclusive<u32>) -> Answer<Option<u32>> {
    if number.is_some_and(|number| !allowed.contains(&number)) {
        return Err(ApiError::invalid(format!("{name} must be from {} to {}.", allowed.start(), allowed.end())));
    }
    Ok(number)
}

macro_rules! parsed {
    ($($type:ty: $expected:literal,)+) => {$(
        impl Param for $type {
            fn read(text: &str) -> Result<Self, String> {
                text.parse().map_err(|_| format!("{text:?} is not {}", $expected))
            }
        }
    )+};
}

parsed! {
    bool: "true or false",
    i32: "a whole number",
    u32: "a whole number, zero or more",
    jiff::Timestamp: "a date and time with an offset",
}

macro_rules! as_in_a_scenario {
    ($($type:ty),+) => {$(
        impl Param for $type {
            fn read(text: &str) -> Result<Self, String> {
                Self::deserialize(StrDeserializer::<Error>::new(text)).map_err(|error| error.to_string())
            }
        }
    )+};
}

as_in_a_scenario! {
    String, Name, InstanceId, Health, PoolState
}

/// One of AWS's own words. A scenario also knows those of other providers.
fn one_of<T: Copy + Display>(words: &[T], text: &str) -> Result<T, String> {
    let known = words.iter().copied().find(|word| word.to_string().eq_ignore_ascii_case(text));
    known.ok_or_else(|| format!("it is one of {}", Vec::from_iter(words.iter().map(T::to_string)).join(", ")))
}

impl Param for HookResult {
    fn read(text: &str) -> Result<Self, String> {
        one_of(Provider::Aws.rules().results, text)
    }
}

impl Param for Process {
    fn read(text: &str) -> Result<Self, String> {
        one_of(Provider::Aws.rules().processes, text)
    }
}

impl Param for f64 {
    fn read(text: &str) -> Result<Self, String> {
        text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| format!("{text:?} is not a number"))
    }
}

/// The API has whole seconds.
impl Param for Span {
    fn read(text: &str) -> Result<Self, String> {
        u32::read(text).map(|secs| Self::from_secs(secs.into()))
    }
}

/// To AWS, "random" or "idle" is an id like any other.
impl Param for Target {
    fn read(text: &str) -> Result<Self, String> {
        InstanceId::read(text).map(Self::Id)
    }
}

/// Only AWS's own spelling, so that what works here works there.
impl Param for Transition {
    fn read(text: &str) -> Result<Self, String> {
        let name = super::super::account::transition_name;
        let known = Self::ALL.iter().copied().find(|transition| name(*transition) == text);
        known.ok_or_else(|| format!("it is {} or {}", name(Self::Launching), name(Self::Terminating)))
    }
}
