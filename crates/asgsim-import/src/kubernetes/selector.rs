//! Label selectors, and an index that finds what one selects without looking at everything else.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use serde_json::Value;

use crate::Error;
use crate::json::{Object, members, scalar};

pub(crate) type Labels = BTreeMap<String, String>;

pub(super) fn labels(map: Option<Value>) -> Labels {
    members(&map.unwrap_or_default()).map(|(key, value)| (key.clone(), scalar(value).unwrap_or_default())).collect()
}

/// Requirements that must all hold. With none, it selects everything.
#[derive(PartialEq)]
pub(crate) struct Selector(Vec<Requirement>);

#[derive(PartialEq)]
struct Requirement {
    key: String,
    operator: Operator,
    values: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl FromStr for Operator {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "In" => Ok(Self::In),
            "NotIn" => Ok(Self::NotIn),
            "Exists" => Ok(Self::Exists),
            "DoesNotExist" => Ok(Self::DoesNotExist),
            _ => Err("expected In, NotIn, Exists or DoesNotExist"),
        }
    }
}

impl Selector {
    /// The selector under `key`. One that is absent selects nothing.
    pub(super) fn read(holder: &mut Object<'_>, key: &str) -> Result<Option<Self>, Error> {
        let Some(mut selector) = holder.object(key)? else { return Ok(None) };
        let equals = |(key, value)| Requirement { key, operator: Operator::In, values: [value].into() };
        let exact = std::mem::take(selector.object_or_empty("matchLabels")?.members_mut());
        let mut all: Vec<_> = labels(Some(exact.into())).into_iter().map(equals).collect();
        for mut expression in selector.objects("matchExpressions")? {
            let (key, operator) = (expression.required("key")?, expression.required("operator")?);
            all.push(Requirement { key, operator, values: expression.list("values")?.into_iter().collect() });
        }
        // Labels written straight under `selector`, as a Service has them, would otherwise select every pod.
        if all.is_empty() && !selector.members_mut().is_empty() {
            return Err(holder.error(key, "expected matchLabels or matchExpressions"));
        }
        Ok(Some(Self(all)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.0.iter().all(|Requirement { key, operator, values }| match (operator, labels.get(key)) {
            (Operator::In, value) => value.is_some_and(|value| values.contains(value)),
            (Operator::NotIn, value) => value.is_none_or(|value| !values.contains(value)),
            (Operator::Exists, value) => value.is_some(),
            (Operator::DoesNotExist, value) => value.is_none(),
        })
    }
}

/// A namespace alone, or with a label's key, or with that and its value.
type IndexKey<'a> = (&'a str, Option<&'a str>, Option<&'a str>);

/// Labelled things, by namespace and label.
pub(crate) struct LabelIndex<'a, T> {
    all: Vec<(&'a Labels, T)>,
    /// Positions in `all`.
    positions: BTreeMap<IndexKey<'a>, Vec<usize>>,
}

impl<'a, T: Copy> LabelIndex<'a, T> {
    pub fn new(things: impl IntoIterator<Item = (&'a str, &'a Labels, T)>) -> Self {
        let mut index = Self { all: Vec::new(), positions: BTreeMap::new() };
        for (namespace, labels, thing) in things {
            let entries = labels.iter().flat_map(|(key, value)| [None, Some(&**value)].map(|it| (Some(&**key), it)));
            for (key, value) in entries.chain([(None, None)]) {
                index.positions.entry((namespace, key, value)).or_default().push(index.all.len());
            }
            index.all.push((labels, thing));
        }
        index
    }

    /// What `selector` selects in `namespace`. Only those that meet its narrowest requirement are looked at.
    pub fn select(&self, namespace: &'a str, selector: &'a Selector) -> impl Iterator<Item = T> {
        let under = |key, value| self.positions.get(&(namespace, key, value)).map_or(&[][..], Vec::as_slice);
        let candidates = selector.0.iter().filter_map(|Requirement { key, operator, values }| match operator {
            Operator::In => Some(values.iter().map(|value| under(Some(key), Some(value))).collect()),
            Operator::Exists => Some(vec![under(Some(key), None)]),
            Operator::NotIn | Operator::DoesNotExist => None,
        });
        let narrowest = candidates.min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>());
        let positions = narrowest.unwrap_or_else(|| vec![under(None, None)]).into_iter().flatten();
        positions.map(|at| self.all[*at]).filter(|(labels, _)| selector.matches(labels)).map(|(_, thing)| thing)
    }
}
