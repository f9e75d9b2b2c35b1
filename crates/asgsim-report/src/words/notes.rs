//! A study's findings, each with just the points whose figures it gives.

use std::collections::BTreeMap;

use asgsim_scenario::{Finding, FindingText};
use asgsim_study::Point;

use super::list;
use super::sweep::name;

/// How many wordings of one kind of finding are shown at once.
const WORDINGS_SHOWN: usize = 3;
/// How many points a finding names before it counts the rest.
const NAMED: usize = 3;

/// One kind of finding, in each of the wordings that it has.
pub struct Kind<'a> {
    pub code: &'a str,
    /// By the first point that has each.
    pub wordings: Vec<Wording<'a>>,
}

/// What some points have in common, to the last figure.
pub struct Wording<'a> {
    /// One for each hook or workload that it is about.
    pub messages: Vec<FindingText<'a>>,
    pub points: Vec<&'a Point>,
}

/// The findings at these points, with lost work first.
pub fn kinds<'a>(points: &[&'a Point]) -> Vec<Kind<'a>> {
    let mut found = BTreeMap::<&str, BTreeMap<Vec<FindingText>, Vec<usize>>>::new();
    for (place, point) in points.iter().enumerate() {
        let mut own = BTreeMap::<&str, Vec<FindingText>>::new();
        point.findings.iter().for_each(|note| own.entry(&note.code).or_default().push(note.text()));
        for (code, messages) in own {
            found.entry(code).or_default().entry(messages).or_default().push(place);
        }
    }
    let kind = |(code, wordings): (&'a str, BTreeMap<Vec<FindingText<'a>>, Vec<usize>>)| {
        let mut wordings = Vec::from_iter(wordings);
        wordings.sort_by_key(|(_, places)| places[0]);
        let wording = |(messages, places): (_, Vec<usize>)| Wording {
            messages,
            points: places.into_iter().map(|place| points[place]).collect(),
        };
        Kind { code, wordings: wordings.into_iter().map(wording).collect() }
    };
    let mut kinds: Vec<_> = found.into_iter().map(kind).collect();
    kinds.sort_by_key(|kind| Finding::rank(kind.code));
    kinds
}

impl Kind<'_> {
    /// The wordings that are shown at once, and the others.
    pub fn shown_and_others(&self) -> (&[Wording<'_>], &[Wording<'_>]) {
        self.wordings.split_at(self.wordings.len().min(WORDINGS_SHOWN))
    }
}

/// `at 10m and 30m`, for the points that have these wordings in a study of `total` points.
pub fn place(wordings: &[Wording<'_>], total: usize) -> String {
    let points = || wordings.iter().flat_map(|wording| &wording.points);
    match points().count() {
        all if all == total && total > 1 => "at every point".into(),
        _ if points().all(|point| point.labels.is_empty()) => String::new(),
        some => format!("at {}", list(points().take(NAMED).map(|point| name(point)), some)),
    }
}
