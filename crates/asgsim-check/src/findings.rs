//! From what probes saw to findings: one for each cause, with a fix that has been tried.

use std::collections::BTreeMap;

use asgsim_scenario::{Document, Finding, Fix, Scenario, listed};
use indexmap::{IndexMap, IndexSet};

use crate::effort::Effort;
use crate::hazard::{Harm, Hazard};
use crate::original::Original;
use crate::probe::{Probe, Results, Sighting};
use crate::variant::changed;
use crate::way::Way;
use crate::{remedies, way_names};

/// What it costs to read a changed scenario, for each byte of its text, and to set a probe up.
const READING_A_BYTE: u64 = 12;
const SETTING_UP: u64 = 10_000;

/// Every sighting of one hazard, in the order of the probes. The scenario's own run is the first, and the simplest to replay.
type Sightings<'a> = Vec<(&'a Probe, &'a Results, &'a Harm)>;

pub fn findings(document: &Document, original: &Original, results: &[(Probe, Results)], command: &str) -> Vec<Finding> {
    let mut hazards = BTreeMap::<&Hazard, Sightings<'_>>::new();
    for (probe, results) in results {
        results.sightings.keys().for_each(|harm| hazards.entry(&harm.hazard).or_default().push((probe, results, harm)));
    }
    let mut trials =
        Trials { document, results, effort: Effort::FOR_FIXES, offered: IndexMap::new(), tried: Vec::new() };
    let finding = |(hazard, mut seen): (&Hazard, Sightings<'_>)| {
        // Where work is lost, the run to replay is one that loses it.
        seen.sort_by_key(|(.., harm)| harm.workload.is_none());
        let Sighting { account, options, .. } = &seen[0].1.sightings[seen[0].2];
        let lint = lint_of(&original.scenario, hazard);
        let (lint, code) = (lint.as_ref().map(Finding::text), hazard.code());
        let account = format!("{} {}", lint.map_or(account.as_str(), |it| it.problem), frequency(&seen));
        let advice =
            lint.and_then(|it| it.fix?.strip_suffix('.')).or(remedies::untried_advice(&original.scenario, hazard));
        let mut finding = match (trials.find_fix(original, &seen), advice) {
            (Some(fix), _) => Finding::hazard(code, &account, fix),
            (None, Some(advice)) => Finding::hazard(code, &account, advice),
            (None, None) => Finding::new(code, format!("{account} No fix was found for it.")),
        };
        finding.replay = Some(format!("{command} {options}"));
        finding
    };
    hazards.into_iter().map(finding).collect()
}

/// What the lint says of the same hazard, which is the plainer account.
fn lint_of(given: &Scenario, hazard: &Hazard) -> Option<Finding> {
    let Hazard::CannotDrain(service) = hazard else { return None };
    Finding::cannot_drain(given, given.apps().position(|it| it.name() == service)?)
}

/// How often and where else it was seen, as sentences.
fn frequency(seen: &Sightings<'_>) -> String {
    let (probe, results, first) = seen[0];
    let how_often = match (results.sightings[first].runs, results.runs) {
        (_, 1) => "a run".into(),
        (some, all) if some == all => format!("all {all} runs"),
        (some, all) => format!("{some} of {all} runs"),
    };
    let mut told = format!("Seen in {how_often} of {}", probe.describe());
    let drains = seen.iter().map(|(probe, ..)| *probe).filter(|probe| probe.way.drains());
    if let [_, others @ ..] = &way_names([probe].into_iter().chain(drains))[..]
        && !others.is_empty()
    {
        told += &format!(", and also in {}", listed(others));
    }
    let workloads: IndexSet<_> = seen.iter().filter_map(|(.., harm)| harm.workload.as_ref()).collect();
    let others: Vec<_> = workloads.into_iter().filter(|it| Some(*it) != first.workload.as_ref()).collect();
    if !others.is_empty() {
        told += &format!(". It cuts off work of {} too", listed(&others));
    }
    told + "."
}

struct Trials<'a> {
    document: &'a Document,
    /// What the probes saw with no fix.
    results: &'a [(Probe, Results)],
    effort: Effort,
    /// The fixes so far, by their changes.
    offered: IndexMap<Vec<String>, Fix>,
    /// The harms that each probe showed in a trial that it passed, so that a fix that is shared need not run again.
    tried: Vec<(Vec<String>, Probe, Vec<Harm>)>,
}

impl Trials<'_> {
    /// The first fix that works. One that has been offered already comes first, so that one cause gets one fix.
    fn find_fix(&mut self, original: &Original, seen: &Sightings<'_>) -> Option<Fix> {
        let harms: Vec<_> = seen.iter().map(|(.., harm)| *harm).collect();
        let earlier = self.offered.values().fold(Fix::default(), Fix::and);
        let together = (harms[0].hazard == Hazard::Rebalancing).then(|| earlier.clone());
        let guesses =
            self.offered.values().cloned().chain(together).chain(remedies::guesses(&original.scenario, &harms));
        let distinct: IndexMap<_, _> = guesses.map(|fix| (fix.changes().to_vec(), fix)).collect();
        // A drain that cuts work off before the notice runs out would pass for a fix, so it is tried with that mended too.
        let needs_both = matches!(harms[0].hazard, Hazard::Spot | Hazard::WarnedSpot) && !earlier.changes().is_empty();
        let works = |(changes, fix): &(Vec<_>, Fix)| {
            self.works(changes, seen, &harms)
                && (!needs_both || self.works(earlier.clone().and(fix).changes(), seen, &harms))
        };
        let (changes, fix) = distinct.into_iter().find(works)?;
        Some(self.offered.entry(changes).or_insert(fix).clone())
    }

    /// Whether the probes that showed the harms show neither those nor any new one once the keys are set.
    fn works(&mut self, changes: &[String], seen: &Sightings<'_>, harms: &[&Harm]) -> bool {
        if changes.is_empty() || !self.effort.spend(SETTING_UP + READING_A_BYTE * self.document.size() as u64) {
            return false;
        }
        let Some(document) = changed(self.document, changes.iter()) else { return false };
        let Ok(scenario) = document.scenario() else { return false };
        let (fixed, results) = (Original::new(document, scenario), self.results);
        let is_known = |key: &Harm| results.iter().any(|(_, results)| results.sightings.contains_key(key));
        let hazard = &harms[0].hazard;
        let is_bad = |key: &Harm| {
            harms.contains(&key) || hazard.lives_on_as(&key.hazard) || !is_known(key) && !hazard.tolerates(&key.hazard)
        };
        let mut probes = Probe::all(&fixed);
        probes.retain(|probe| {
            let is_new = results.iter().all(|(old, _)| old != probe);
            is_new || matches!(probe.way, Way::ScaleOut(_)) || seen.iter().any(|(showed, ..)| *showed == probe)
        });
        // A drain is cheaper than the scenario's own run, and so the sooner way to reject a guess.
        probes.sort_by_key(|probe| (probe.way.is_own(), matches!(probe.way, Way::ScaleOut(_))));
        probes.into_iter().all(|probe| {
            if let Some((.., seen)) = self.tried.iter().find(|(fix, tried, _)| fix == changes && *tried == probe) {
                return !seen.iter().any(is_bad);
            }
            let mut effort = Effort::for_probe(&probe.way, results.len());
            let Results { sightings, failure, has_refusal, .. } = probe.run(&fixed, &mut effort, is_bad);
            // A change that has the harmful action refused has mended nothing.
            let dodges =
                has_refusal && probe.way.is_own() && results.iter().any(|(old, it)| *old == probe && !it.has_refusal);
            let passes = self.effort.spend(SETTING_UP + effort.spent())
                && failure.is_none()
                && !dodges
                && !sightings.keys().any(is_bad);
            self.tried.extend(passes.then(|| (changes.to_vec(), probe, sightings.into_keys().collect())));
            passes
        })
    }
}
