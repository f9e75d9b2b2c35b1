//! Pages of a listing. A token names the last entry given, so it stays good while entries come and go.

use asgsim_scenario::InstanceId;
use serde_json::{Value, json};

use super::params::in_range;
use super::{Answer, ApiError, Params};

const PREFIX: &str = "after:";

pub struct Paging {
    size: usize,
    after: Option<String>,
    /// What the answer calls the token.
    token_name: &'static str,
}

impl Paging {
    /// As Auto Scaling asks for a page.
    pub fn read(params: &mut Params, default: u32, most: u32) -> Answer<Self> {
        let size = in_range("MaxRecords", params.get("MaxRecords")?, 1..=most)?;
        Self::new(size.unwrap_or(default), params.get("NextToken")?, "NextToken")
    }

    /// As EC2 does. Without a size, there is one page.
    pub fn read_of_ec2(params: &mut Params) -> Answer<Self> {
        let size = in_range("MaxResults", params.get("MaxResults")?, 5..=1000)?;
        Self::new(size.unwrap_or(u32::MAX), params.get("NextToken")?, "nextToken")
    }

    /// Some clients ask for the first page with an empty token.
    pub fn new(size: u32, token: Option<String>, token_name: &'static str) -> Answer<Self> {
        let invalid = || ApiError::new("InvalidNextToken", "The NextToken value is not valid.");
        let after = |token: String| token.strip_prefix(PREFIX).map(String::from).ok_or_else(invalid);
        Ok(Self { size: size as usize, after: token.filter(|it| !it.is_empty()).map(after).transpose()?, token_name })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The page, under `name`, of entries in the order of their keys.
    pub fn page<T>(&self, name: &str, entries: impl Iterator<Item = (String, T)>, show: impl Fn(&T) -> Value) -> Value {
        let mut rest: Vec<_> = entries.filter(|(key, _)| Some(key) > self.after.as_ref()).collect();
        rest.sort_by(|a, b| a.0.cmp(&b.0));
        let token = (rest.len() > self.size).then(|| format!("{PREFIX}{}", rest[self.size - 1].0));
        let page: Vec<_> = rest.iter().take(self.size).map(|(_, entry)| show(entry)).collect();
        json!({ name: page, self.token_name: token })
    }
}

/// A key that puts the highest number first.
pub fn newest_first(number: u64) -> String {
    format!("{:016x}", !number)
}

/// A key that orders ids by length first, so that i-2 comes before i-10.
pub fn by_id(id: &InstanceId) -> String {
    format!("{:04}{id}", id.as_str().len())
}
