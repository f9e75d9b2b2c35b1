//! A user's own termination policy in a study.

use std::num::NonZeroUsize;

use asgsim_engine::{Question, Reply, policy_fn};
use asgsim_scenario::{Document, Metric};
use asgsim_study::{Runner, Study};

const GROUP: &str = r#"
    duration = "1h"
    timing = { preset = "instant" }
    group = { min_size = 0, max_size = 4, desired_capacity = 4, termination_policies = ["Custom"] }
    actions = [{ at = "10m", do = "set-desired-capacity", desired_capacity = 0 }]
"#;

fn study(toml: &str) -> Study {
    Study::new(Document::parse("web.toml", toml).unwrap(), 8)
}

/// Adds a policy that offers one instance the first time it is asked, and nobody after that.
fn with_policy(study: Study) -> Study {
    let mut offers = 1;
    study.with_policy(policy_fn(move |question: &Question| {
        Reply::Offers(question.instances.iter().take(std::mem::take(&mut offers)).map(|it| it.id.clone()).collect())
    }))
}

#[test]
fn every_run_asks_a_fresh_clone_of_the_policy_on_any_number_of_threads() {
    let sweep = |study: Study, jobs| {
        let sweep = study.grid(&[]).unwrap().sweep(&Runner::new(NonZeroUsize::new(jobs), &()), |_| {}).unwrap();
        let point = &sweep.points[0];
        (point.metrics[&Metric::Terminated].mean, point.findings.iter().any(|it| it.code == "custom-policy-unanswered"))
    };
    assert_eq!(sweep(study(GROUP), 1), (Some(0.0), true));
    assert_eq!([1, 3].map(|jobs| sweep(with_policy(study(GROUP)), jobs)), [(Some(1.0), false); 2]);
}

#[test]
fn a_policy_must_be_asked_at_one_point_at_least() {
    let study = with_policy(study(&GROUP.replace("Custom", "Default")));
    assert!(study.grid(&[]).unwrap_err().to_string().contains("no custom policy"));
    assert!(study.grid(&[r#"group.termination_policies=["Default"],["Custom"]"#.parse().unwrap()]).is_ok());
}

#[test]
fn a_shard_made_with_a_policy_has_another_fingerprint() {
    let fingerprint = |study: Study| {
        let mut shard = Vec::new();
        study.grid(&[]).unwrap().shard("1/2".parse().unwrap(), &Runner::default(), &mut shard).unwrap();
        let header = shard.split(|byte| *byte == b'\n').next().unwrap();
        serde_json::from_slice::<serde_json::Value>(header).unwrap()["fingerprint"].clone()
    };
    assert_ne!(fingerprint(study(GROUP)), fingerprint(with_policy(study(GROUP))));
}
