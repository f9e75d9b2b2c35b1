//! The `Filters` of a listing. An entry must pass every filter, and passes one by having any of its values.

use wildmatch::WildMatch;

use super::{Answer, ApiError, Params};

pub struct Filter {
    pub name: String,
    pub values: Vec<String>,
    /// EC2 reads `*` and `?` in a value as wildcards.
    patterns: Vec<WildMatch>,
}

/// A tag's key and value.
pub type Tag<'a> = (&'a str, &'a str);

impl Filter {
    pub fn read_all(params: &mut Params) -> Answer<Vec<Self>> {
        params.entries("Filters", |params, key| {
            let (name, values) = (params.require(&format!("{key}.Name"))?, params.list(&format!("{key}.Values"))?);
            Ok(Self { name, values, patterns: Vec::new() })
        })
    }

    pub fn read_all_of_ec2(params: &mut Params) -> Answer<Vec<Self>> {
        params.numbered("Filter", |params, key| {
            let values: Vec<String> = params.numbered(&format!("{key}.Value"), Params::require)?;
            let patterns = values.iter().map(|value| WildMatch::new(value)).collect();
            Ok(Self { name: params.require(&format!("{key}.Name"))?, values, patterns })
        })
    }

    /// Refuses any filter but those of these names, where `tag:` stands for that of any key.
    pub fn allow_only(filters: &[Self], names: &[&str]) -> Answer<()> {
        let name_of = |filter: &Self| if filter.name.starts_with("tag:") { "tag:".into() } else { filter.name.clone() };
        let unknown = filters.iter().find(|filter| !names.contains(&name_of(filter).as_str()));
        unknown.map_or(Ok(()), |filter| Err(filter.unsupported()))
    }

    pub fn unsupported(&self) -> ApiError {
        ApiError::invalid(format!("The filter {} is not supported by asgsim.", self.name))
    }

    pub fn admits(&self, value: &str) -> bool {
        self.values.iter().any(|wanted| wanted == value) || self.patterns.iter().any(|pattern| pattern.matches(value))
    }

    /// Whether a tag passes, if this is `tag:KEY` or a filter on keys or on values.
    pub fn admits_tag(&self, (key, value): Tag<'_>) -> bool {
        match self.name.strip_prefix("tag:") {
            Some(wanted) => key == wanted && self.admits(value),
            None => self.admits(if self.name.ends_with("key") { key } else { value }),
        }
    }
}
