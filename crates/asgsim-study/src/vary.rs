//! What `--vary` takes: a key with a list of values, with a range to search, or with either.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::str::FromStr;

use asgsim_scenario::Override;

use crate::limits;
use crate::range::Range;

/// A key and the values to give it, written `KEY=A,B,C`.
///
/// Each value is as `--set` takes it, or a range such as `5m..1h:5m`. A comma inside brackets, braces or quotes
/// belongs to its value.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub(crate) key: String,
    pub(crate) labels: Vec<String>,
}

/// A key and the range in which to look for its value, written `KEY=LOW..HIGH` or `KEY=LOW..HIGH:STEP`.
#[derive(Clone, Debug, PartialEq)]
pub struct Search {
    pub(crate) key: String,
    pub(crate) range: Range,
    pub(crate) largest: bool,
}

impl Search {
    /// Looks for the largest value that suffices, in place of the smallest.
    #[must_use]
    pub fn for_largest(self, largest: bool) -> Self {
        Self { largest, ..self }
    }
}

/// A key and the values among which to find the best, written as for an [`Axis`]. A range may also have no step, and is
/// then tried at round values.
#[derive(Clone, Debug, PartialEq)]
pub struct Choices(Form);

#[derive(Clone, Debug, PartialEq)]
enum Form {
    List(Axis),
    /// With its values, or why there are too many to list. A search of it alone needs no list.
    SteppedRange(Search, Result<Axis, String>),
    /// Its step is yet to be chosen.
    OpenRange(Search),
}

impl Choices {
    /// A range of whole numbers with no more steps than this is tried in full.
    const MOST_WHOLE_NUMBERS: u64 = 200;
    /// About how many combinations there are at most, where steps are chosen.
    const COMBINATIONS: u64 = 2000;
    /// Into how many steps a range may be cut.
    const STEPS: RangeInclusive<u64> = 4..=60;

    /// The range, if it is one.
    pub fn search(&self) -> Option<&Search> {
        match &self.0 {
            Form::List(_) => None,
            Form::SteppedRange(search, _) | Form::OpenRange(search) => Some(search),
        }
    }

    /// The values of each key.
    pub(crate) fn axes(all: &[Self]) -> Result<Vec<Axis>, String> {
        let size = |steps: u64| {
            let each = all.iter().map(|choices| match &choices.0 {
                Form::List(axis) | Form::SteppedRange(_, Ok(axis)) => axis.labels.len() as u64,
                _ => steps,
            });
            each.fold(1, u64::saturating_mul)
        };
        let steps = Self::STEPS.rev().find(|steps| size(*steps) <= Self::COMBINATIONS).unwrap_or(*Self::STEPS.start());
        let axis = |choices: &Self| match &choices.0 {
            Form::List(axis) => Ok(axis.clone()),
            Form::SteppedRange(_, listed) => listed.clone(),
            Form::OpenRange(search) => {
                let ranks: BTreeSet<_> = search.range.round_indices(steps).chain(search.near_ends()).collect();
                Ok(Axis { key: search.key.clone(), labels: ranks.into_iter().map(|rank| search.label(rank)).collect() })
            }
        };
        all.iter().map(axis).collect()
    }
}

impl FromStr for Choices {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Ok(search) = text.parse::<Search>() else { return Ok(Self(Form::List(text.parse()?))) };
        let has_step = text.rsplit_once("..").is_some_and(|(_, rest)| rest.contains(':'));
        let is_few = search.range.is_whole_numbers() && search.range.steps() <= Self::MOST_WHOLE_NUMBERS;
        Ok(Self(if has_step || is_few { Form::SteppedRange(search, text.parse()) } else { Form::OpenRange(search) }))
    }
}

impl FromStr for Axis {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, values) = key_and_rest(text, "KEY=A,B,C, as in group.max_size=4,8 or timing.startup=1m..5m:1m")?;
        let mut labels = Vec::new();
        for value in split(values) {
            if value.is_empty() {
                return Err("a value is missing: look for a stray comma, or put values with spaces in quotes".into());
            }
            match Range::parse(value).transpose()? {
                Some(range) if !value.contains(':') && !range.is_whole_numbers() => {
                    return Err(format!("the range {value:?} needs a step, as in 5m..1h:5m"));
                }
                Some(range) => labels.extend((0..=range.steps()).take(limits::POINTS + 1).map(|i| range.label(i))),
                None => labels.push(format!("{key}={value}").parse::<Override>().map(|_| value.into())?),
            }
            if labels.len() > limits::POINTS {
                return Err(format!("a sweep can have at most {} points; take a longer step", limits::POINTS));
            }
        }
        Ok(Self { key, labels })
    }
}

impl FromStr for Search {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORM: &str = "KEY=LOW..HIGH, as in lifecycle_hooks.drain.heartbeat_timeout=30s..2h";
        let (key, range) = key_and_rest(text, FORM)?;
        let range = Range::parse(range).ok_or(format!("write {FORM}; `sweep` compares listed values"))??;
        Ok(Self { key, range: range.aligned(), largest: false })
    }
}

fn key_and_rest<'a>(text: &'a str, form: &str) -> Result<(String, &'a str), String> {
    let (key, rest) = text.split_once('=').ok_or(format!("write {form}"))?;
    format!("{key}=0").parse::<Override>()?;
    match key.trim() {
        "seed" => Err("every point must have the same seeds; use --runs for more of them, or --seed for others".into()),
        key => Ok((key.into(), rest.trim())),
    }
}

/// Splits at the commas that are outside every TOML string, array and table.
fn split(values: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote, mut escaped, mut in_word) = (0_usize, None, false, false);
    let separates = move |c: char| {
        match (quote, c) {
            (Some(_), _) if escaped => escaped = false,
            (Some('"'), '\\') => escaped = true,
            (Some(open), _) => quote = Some(open).filter(|open| *open != c),
            (None, '"' | '\'') if !in_word => quote = Some(c),
            (None, '[' | '{') => depth += 1,
            (None, ']' | '}') => depth = depth.saturating_sub(1),
            (None, _) => {}
        }
        in_word = c.is_alphanumeric();
        c == ',' && depth == 0 && quote.is_none()
    };
    values.split(separates).map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &str) -> Vec<String> {
        format!("k={values}").parse::<Axis>().unwrap().labels
    }

    #[test]
    fn commas_inside_a_value_do_not_split_it() {
        let values = [r#"{ a = "x,}", b = [1, 2] }"#, r#"["A", "B"]"#, r#""q\",r""#, "'s,t'", "bob's.csv", "../a.csv"];
        assert_eq!(labels(&values.join(" , ")), values);
    }

    #[test]
    fn ranges_step_exactly_and_mix_with_single_values() {
        assert_eq!(labels("30s,40m..1h 30m:20m"), ["30s", "40m", "1h", "1h 20m"]);
        assert_eq!(labels("0..0.3:0.1"), ["0", "0.1", "0.2", "0.3"]);
        assert_eq!(labels("-1..1,10..20:10"), ["-1", "0", "1", "10", "20"]);
        assert_eq!(labels("0..1m:30"), ["0s", "30s", "1m"]);
        assert_eq!(labels("10/s..15/s:2.5"), ["10/s", "12.5/s", "15/s"]);
    }

    #[test]
    fn doubtful_values_are_refused_with_the_cause() {
        for (text, cause) in [
            ("k", "KEY=A,B,C"),
            ("k=1,,2", "missing"),
            ("k=5m..1h", "needs a step"),
            ("k=1h..5m:1m", "smaller end"),
            ("k=1..5:0", "above zero"),
            ("k=5m..soon:1m", "\"soon\" is not"),
            ("k=1/s..9/m:1", "other units"),
            ("k=1m..99999999999:9999999999", "too long a time"),
            ("k=0..99999999999", "at most 10000"),
            ("k={ a = b }", "single ones"),
            ("seed=1,2", "--runs"),
        ] {
            let error = text.parse::<Axis>().unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn a_range_without_a_step_is_tried_at_round_values_and_more_finely_near_its_lower_end() {
        let choices = ["a=30s..2h", "b=1..200"].map(|text| text.parse::<Choices>().unwrap());
        let axes = Choices::axes(&choices).unwrap();
        assert_eq!(axes[0].labels.join(", "), "30s, 1m 30s, 2m, 5m, 8m, 15m, 30m, 45m, 1h, 1h 15m, 1h 30m, 1h 45m, 2h");
        assert_eq!(axes[1].labels.len(), 200);
    }

    #[test]
    fn a_search_goes_by_seconds_whole_numbers_or_a_fine_fraction() {
        for (range, second, last) in [
            ("30s..2h", "31s", "2h"),
            ("2..9", "3", "9"),
            ("0.0..0.5", "0.001", "0.5"),
            ("1m..150s:1m", "2m", "2m 30s"),
            ("30s..2h:1m", "1m", "2h"),
        ] {
            let range = format!("k={range}").parse::<Search>().unwrap().range;
            assert_eq!([range.label(1), range.label(range.last())], [second, last]);
        }
    }
}
