//! `check` is held to whole runs, on seeds that its probes never use.

use crate::harness::*;
use crate::random::{random_cluster, random_scenario, random_update};

/// The codes, beside `LOSSES`, that say that an ECS task or its work is cut off.
const TASK_LOSSES: [&str; 7] = [
    "no-node-drainer",
    "service-cannot-drain",
    "no-room-for-replacement",
    "handler-trusts-running-count",
    "deregistration-outlasts-spot",
    "work-outlasts-replica",
    "replica-outlasts-grace",
];

#[derive(Debug, Default)]
struct Tally {
    warned: u32,
    /// Of those, how many had a fix with options for each loss.
    fixed: u32,
    quiet: u32,
    /// Those that were quiet, and lost work in at least 4 runs of 20.
    missed: u32,
    /// Those that were quiet, and lost work in any of the 20.
    ever_lost: u32,
}

impl Tally {
    /// Returns the scenario with the fixes for its losses, if it has losses and each has options to paste.
    fn add(&mut self, case: &Case) -> Option<Case> {
        let mut findings = case.check().findings;
        assert!(findings.iter().all(|it| it.code != "probe-incomplete"), "{findings:#?}\n{}", case.text());
        findings.retain(|finding| LOSSES.contains(&finding.code));
        for finding in &findings {
            let replay = case.replay(finding);
            // A handler's own work is no piece of work, so its loss shows as a wait or a machine that ends early.
            let is_of_handler = finding.message.contains("that needs") || finding.message.contains("The handler of");
            let signs: &[_] =
                if is_of_handler { &["hook_timeouts", "hooks_abandoned", "terminated"] } else { &["work_lost"] };
            assert!(signs.iter().any(|sign| replay.metric(sign) > 0.0), "{finding:#?}\n{}", case.text());
        }
        if findings.is_empty() {
            let loses = |seed: &u32| case.set(&format!("seed={seed}")).metric("work_lost") > 0.0;
            let losing_runs = (1000..1020).filter(loses).count();
            if losing_runs >= 4 {
                println!("Quiet, but {losing_runs} runs of 20 lose work:\n{}", case.text());
            }
            self.quiet += 1;
            self.missed += u32::from(losing_runs >= 4);
            self.ever_lost += u32::from(losing_runs > 0);
            return None;
        }
        self.warned += 1;
        findings.iter().all(|finding| finding.message.contains("--set")).then_some(())?;
        self.fixed += 1;
        Some(findings.iter().fold(case.clone(), |case, finding| case.fixed(finding)))
    }
}

/// A scenario that has been fixed is only just safe, so it is judged again. `SCENARIOS=2000` measures the rates.
#[test]
fn where_no_loss_is_warned_of_runs_seldom_lose_work_and_each_warning_s_run_shows_its_loss() {
    let count = std::env::var("SCENARIOS").map_or(40, |count| count.parse().unwrap());
    let (mut drawn, mut fixed) = (Tally::default(), Tally::default());
    for number in 0..count {
        drawn.add(&random_scenario(number)).and_then(|case| fixed.add(&case));
    }
    println!("As drawn: {drawn:?}\nOnce fixed: {fixed:?}");
    let quiet = drawn.quiet + fixed.quiet;
    assert!(u64::from(quiet.min(drawn.warned)) > count / 4, "this is too lopsided to show much");
    assert!((drawn.missed + fixed.missed) * 100 < quiet);
}

/// Fixes are applied until nothing is left to warn of, since one hazard can hide another.
#[test]
fn where_no_loss_is_warned_of_no_ecs_task_is_killed_and_each_warning_s_run_shows_its_harm() {
    let count = std::env::var("SCENARIOS").map_or(20, |count| count.parse().unwrap());
    let (mut quiet, mut cured, mut missed) = (0, 0, 0);
    for number in 0..count {
        let mut case = random_cluster(number);
        for round in 0..4 {
            let mut findings = case.check().findings;
            assert!(findings.iter().all(|it| it.code != "probe-incomplete"), "{findings:#?}\n{}", case.text());
            findings.retain(|finding| LOSSES.contains(&finding.code) || TASK_LOSSES.contains(&finding.code));
            for finding in findings.iter().filter(|finding| finding.replay.is_some()) {
                let replay = case.replay(finding);
                let signs = ["replicas_killed", "work_lost", "drains_failed", "drains_unfinished"];
                let is_shown = signs.iter().any(|sign| replay.metric(sign) > 0.0);
                assert!(is_shown || finding.message.contains("The handler of"), "{finding:#?}\n{}", case.text());
            }
            if findings.is_empty() {
                let seeded = (1000..1010).map(|seed| case.set(&format!("seed={seed}")));
                let losing = seeded.filter(|it| it.metric("replicas_killed") + it.metric("work_lost") > 0.0).count();
                if losing > 0 {
                    println!("Quiet, but {losing} runs of 10 lose a task or work:\n{}", case.text());
                }
                *(if round == 0 { &mut quiet } else { &mut cured }) += 1;
                missed += u64::from(losing > 0);
                break;
            }
            let Some(finding) = findings.iter().find(|finding| finding.message.contains("--set")) else { break };
            case = case.fixed(finding);
        }
    }
    println!("Of {count}, {quiet} are quiet as drawn and {cured} once fixed. Of those, {missed} lose something.");
    assert!(quiet.min(cured) > count / 8, "this is too lopsided to show much");
    assert!(missed * 100 < quiet + cured);
}

/// The first fix is applied until none is left, and each outcome is then held to the codes that would warn of it.
#[test]
fn a_stack_update_loses_no_work_leaves_no_outage_and_ends_well_unless_that_is_warned_of() {
    let count = std::env::var("SCENARIOS").map_or(8, |count| count.parse().unwrap());
    let (mut quiet, mut missed) = (0, 0);
    for number in 0..count {
        let mut case = random_update(number);
        let mut findings = case.check().findings;
        for _ in 0..5 {
            let Some(finding) = findings.iter().find(|it| it.replay.is_some() && it.message.contains("--set")) else {
                break;
            };
            assert!(case.replay(finding).is_valid(), "{finding:#?}");
            case = case.fixed(finding);
            findings = case.check().findings;
        }
        assert!(findings.iter().all(|it| it.code != "probe-incomplete"), "{findings:#?}\n{}", case.text());
        let is_bad = case.text().contains("app_fails");
        let outcomes: [(&str, &[&str]); 3] = [
            ("work_lost", &LOSSES),
            ("outage_time", &["capacity-gap", "bad-release-not-contained"]),
            (if is_bad { "refused" } else { "rollouts_failed" }, &["rollout-cannot-finish"]),
        ];
        let unwarned = || outcomes.iter().filter(|(_, codes)| findings.iter().all(|it| !codes.contains(&it.code)));
        // A scaler's scale-in can take the only instance that serves, which is not the update's doing.
        let scales_in = case.text().contains("scaler = {}");
        for (metric, _) in unwarned().filter(|(metric, _)| !(scales_in && *metric == "outage_time")) {
            if (1000..1005).any(|seed| case.set(&format!("seed={seed}")).metric(metric) > 0.0) {
                println!("No warning, but there is {metric}:\n{}", case.text());
                missed += 1;
            }
        }
        quiet += u64::from(unwarned().count() == outcomes.len());
    }
    println!("Of {count}, {quiet} have none of these warnings once fixed. {missed} outcomes were not warned of.");
    assert!(quiet > count / 2, "this is too lopsided to show much");
    assert!(missed * 100 < count);
}
