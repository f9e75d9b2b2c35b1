//! From what probes saw to findings: one for each cause, with a fix that has been tried.

use asgsim_scenario::{Document, Finding, Fix, Name, listed};
use indexmap::{IndexMap, IndexSet};

use crate::effort::Effort;
use crate::probe::{Probe, Results, Sighting};
use crate::subject::Subject;
use crate::variant::changed;
use crate::watch::HarmKey;
use crate::way::Way;
use crate::{remedies, way_names};

/// What it costs to read a changed scenario, for each byte of its text, and to set a probe up.
const READING_A_BYTE: u64 = 12;
const SETTING_UP: u64 = 10_000;

const HANDLER_FLAWS: [&str; 4] =
    ["heartbeat-too-slow", "global-timeout-too-short", "hook-never-completed", "handler-falls-behind"];

/// Every sighting of one cause, in the order of the probes. The scenario's own run is the first, and the simplest to replay.
type Hazard<'a> = Vec<(&'a Probe, &'a Results, &'a Sighting)>;

pub fn findings(document: &Document, subject: &Subject, results: &[(Probe, Results)], command: &str) -> Vec<Finding> {
    let mut hazards = IndexMap::<(&str, Option<&Name>), Hazard<'_>>::new();
    for (probe, results) in results {
        for (key, sighting) in &results.sightings {
            hazards.entry((key.code, key.culprit.as_ref())).or_default().push((probe, results, sighting));
        }
    }
    // A handler that does not get to finish is the cause of any loss behind it, so its fix is sought first.
    hazards.sort_by_key(|(code, _), _| (!HANDLER_FLAWS.contains(code), Finding::rank(code)));
    let mut trials =
        Trials { document, results, effort: Effort::FOR_FIXES, offered: IndexMap::new(), tried: Vec::new() };
    let finding = |hazard: &Hazard<'_>| {
        let (_, _, Sighting { harm, options, .. }) = hazard[0];
        let account = format!("{} {}", harm.account, frequency(hazard));
        let mut finding = match (trials.cure(subject, hazard), remedies::untried_advice(&subject.scenario, &harm.key)) {
            (Some(fix), _) => Finding::hazard(harm.key.code, &account, fix),
            (None, Some(advice)) => Finding::hazard(harm.key.code, &account, advice),
            (None, None) => Finding::new(harm.key.code, format!("{account} No fix was found for it.")),
        };
        finding.replay = Some(format!("{command} {options}"));
        finding
    };
    hazards.values().map(finding).collect()
}

/// How often and where else it was seen, as sentences.
fn frequency(hazard: &Hazard<'_>) -> String {
    let (probe, results, first) = hazard[0];
    let how_often = match results.runs {
        1 => "a run".into(),
        all if all == first.runs => format!("all {all} runs"),
        all => format!("{} of {all} runs", first.runs),
    };
    let mut told = format!("Seen in {how_often} of {}", probe.way.name());
    let drains = hazard.iter().map(|(probe, ..)| *probe).filter(|probe| probe.way.drains());
    if let [_, others @ ..] = &way_names([probe].into_iter().chain(drains))[..]
        && !others.is_empty()
    {
        told += &format!(", and also in {}", listed(others));
    }
    let workloads: IndexSet<_> = hazard.iter().filter_map(|(.., it)| it.harm.key.workload.as_ref()).collect();
    let others: Vec<_> = workloads.into_iter().filter(|it| Some(*it) != first.harm.key.workload.as_ref()).collect();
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
    tried: Vec<(Vec<String>, Probe, Vec<HarmKey>)>,
}

impl Trials<'_> {
    /// The first fix that works. One that has been offered already comes first, so that one cause gets one fix.
    fn cure(&mut self, subject: &Subject, hazard: &Hazard<'_>) -> Option<Fix> {
        let harms: Vec<_> = hazard.iter().map(|(.., sighting)| &sighting.harm.key).collect();
        let together = self.offered.values().fold(Fix::default(), Fix::and);
        let together = (harms[0].code == "zone-rebalance-cuts-work").then_some(together);
        let guesses =
            self.offered.values().cloned().chain(together).chain(remedies::guesses(&subject.scenario, &harms));
        let distinct: IndexMap<_, _> = guesses.map(|fix| (fix.changes().to_vec(), fix)).collect();
        let (changes, fix) = distinct.into_iter().find(|(changes, _)| self.cures(changes, hazard, &harms))?;
        Some(self.offered.entry(changes).or_insert(fix).clone())
    }

    /// Whether the probes that showed the harms show neither those nor any new one once the keys are set.
    fn cures(&mut self, changes: &[String], hazard: &Hazard<'_>, harms: &[&HarmKey]) -> bool {
        if changes.is_empty() || !self.effort.spend(SETTING_UP + READING_A_BYTE * self.document.size() as u64) {
            return false;
        }
        let Some(document) = changed(self.document, changes.iter()) else { return false };
        let Ok(scenario) = document.scenario() else { return false };
        let (fixed, results) = (Subject::new(document, scenario), self.results);
        let is_known = |key: &HarmKey| results.iter().any(|(_, results)| results.sightings.contains_key(key));
        // Any hook that saves long work holds simple scaling up, which is the lesser harm.
        let is_bad = |key: &HarmKey| harms.contains(&key) || !is_known(key) && key.code != "hook-stalls-simple-scaling";
        let mut probes = Probe::all(&fixed.scenario);
        probes.retain(|probe| {
            let is_new = results.iter().all(|(old, _)| old != probe);
            is_new || probe.way == Way::ScaleOut || hazard.iter().any(|(showed, ..)| *showed == probe)
        });
        // A drain is cheaper than the scenario's own run, and so the sooner way to reject a guess.
        probes.sort_by_key(|probe| (probe.way.is_own(), probe.way == Way::ScaleOut));
        probes.into_iter().all(|probe| {
            if let Some((.., seen)) = self.tried.iter().find(|(fix, tried, _)| fix == changes && *tried == probe) {
                return !seen.iter().any(is_bad);
            }
            let mut effort = Effort::for_probe(&probe.way, results.len());
            let Results { sightings, is_incomplete, .. } = probe.run(&fixed, &mut effort, is_bad);
            let passes =
                self.effort.spend(SETTING_UP + effort.spent()) && !is_incomplete && !sightings.keys().any(is_bad);
            self.tried.extend(passes.then(|| (changes.to_vec(), probe, sightings.into_keys().collect())));
            passes
        })
    }
}
