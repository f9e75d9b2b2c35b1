//! AWS's own wording, typed out here in full so that a slip in a pattern cannot hide in both the reader and the writer.

use asgsim_history::wording::{Cause, Description, Purpose, Reason, Request, Sentence, Trigger};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn sentences() -> Vec<(&'static str, Sentence)> {
    use Sentence::*;
    let (from, to, instance) = (8, 6, || "i-0a1b".into());
    let desired = |trigger| Desired { trigger, from, to };
    let out = |reason| TakenOut { reason };
    vec![
        (
            "a user request created an AutoScalingGroup changing the desired capacity from 8 to 6",
            desired(Trigger::Created),
        ),
        (
            "a user request explicitly set group desired capacity changing the desired capacity from 8 to 6",
            desired(Trigger::Set),
        ),
        (
            "a user request update of AutoScalingGroup constraints to min: 1, max: 9, desired: 6 changing the desired \
             capacity from 8 to 6",
            desired(Trigger::Updated { min: 1, max: 9, desired: 6 }),
        ),
        (
            "a scheduled action update of AutoScalingGroup constraints to min: 1, max: 9, desired: 6 changing the desired \
             capacity from 8 to 6",
            desired(Trigger::Scheduled { min: 1, max: 9, desired: 6 }),
        ),
        (
            "a user request executed policy Scale in. Now changing the desired capacity from 8 to 6",
            desired(Trigger::Executed { policy: "Scale in. Now".into() }),
        ),
        (
            "a monitor alarm At night in state ALARM triggered policy Target Tracking Policy changing the desired capacity \
             from 8 to 6",
            desired(Trigger::Alarm { alarm: "At night".into(), policy: "Target Tracking Policy".into() }),
        ),
        (
            "a user request put a new WarmPool with MinSize: 0 and MaxGroupPreparedCapacity: -1 changing the capacity of \
             WarmPool from 8 to 6",
            PoolResized { least: 0, prepared: -1, from, to },
        ),
        (
            "instances were launched to balance instances in zones  us-east-1a us-east-1c with other zones resulting in \
             more than desired number of instances in the group",
            Rebalanced { zones: " us-east-1a us-east-1c".into() },
        ),
        (
            "an instance was started in response to a difference between desired and actual capacity, increasing the \
             capacity from 6 to 8",
            Started { from: 6, to: 8 },
        ),
        (
            "an instance was taken out of service in response to a difference between desired and actual capacity, \
             shrinking the capacity from 8 to 6",
            Shrinking { from, to },
        ),
        ("instance i-0a1b was selected for termination", Selected { instance: instance() }),
        ("group reached equilibrium", Equilibrium),
        (
            "an instance was taken out of service in response to an ELB system health check failure",
            out(Reason::Balancer),
        ),
        (
            "an instance was taken out of service in response to an EC2 health check indicating it has been terminated or \
             stopped",
            out(Reason::NotRunning),
        ),
        ("an instance was taken out of service in response to a user health-check", out(Reason::MarkedByUser)),
        ("an instance was taken out of service in response to a launch failure", out(Reason::LaunchFailure)),
        ("an instance was taken out of service in response to an instance refresh", out(Reason::Refresh)),
        ("an instance was taken out of service in response to a system health-check", out(Reason::System)),
        ("an instance was taken out of service in response to EBS volume health check failure", out(Reason::Volume)),
        ("an instance was taken out of service in response to an EC2 scheduled reboot", out(Reason::Reboot)),
        (
            "an instance was taken out of service in response to an EC2 instance status checks failure",
            out(Reason::StatusChecks),
        ),
        (
            "instance i-0a1b was taken out of service in response to an EC2 Spot Instance interruption notice",
            NamedTakenOut { instance: instance(), reason: Reason::SpotNotice },
        ),
        (
            "an instance was launched in response to an unhealthy instance needing to be replaced",
            Launched { purpose: Purpose::Unhealthy },
        ),
        ("an instance was launched in response to an instance refresh", Launched { purpose: Purpose::Refresh }),
        (
            "an instance was launched in response to an EC2 instance rebalance recommendation",
            Launched { purpose: Purpose::SpotAtRisk },
        ),
        (
            "instance i-0a1b was taken out of service in response to a user request",
            Moved { instance: instance(), request: Request::Terminated },
        ),
        (
            "instance i-0a1b was taken out of service in response to a user request, shrinking the capacity from 8 to 6",
            MovedAndShrunk { instance: instance(), request: Request::Terminated, from, to },
        ),
        (
            "instance i-0a1b was moved to standby in response to a user request, shrinking the capacity from 8 to 6",
            MovedAndShrunk { instance: instance(), request: Request::ToStandby, from, to },
        ),
        (
            "instance i-0a1b was detached in response to a user request, shrinking the capacity from 8 to 6",
            MovedAndShrunk { instance: instance(), request: Request::Detached, from, to },
        ),
        (
            "instance i-0a1b was moved out of standby in response to a user request, increasing the capacity from 6 to 8",
            MovedAndGrown { instance: instance(), request: Request::FromStandby, from: 6, to: 8 },
        ),
        ("an instance was added in response to user request. Keeping the capacity at the new 6", Added { to }),
        (
            "availability zones a b had 0 2 instances respectively. An instance was launched to aid in balancing the \
             group's zones",
            UnevenZones { zones: "a b".into(), counts: "0 2".into() },
        ),
    ]
}

fn at(words: &str) -> String {
    format!("At 2026-09-27T05:29:31Z {words}.")
}

fn read(text: &str) -> Vec<Sentence> {
    Cause::read(text).sentences().cloned().collect()
}

#[test]
fn every_sentence_is_read_and_written_as_aws_has_it() {
    for (words, sentence) in sentences() {
        assert!(sentence.is_known());
        assert_eq!(read(&at(words)), [sentence]);
        assert_eq!(Cause::new(Cause::read(at(words)).statements().to_vec()).as_str(), at(words));
    }
}

#[test]
fn a_chain_is_split_at_its_times_however_it_is_spaced() {
    let (words, expected): (Vec<_>, Vec<_>) = sentences().into_iter().map(|(words, it)| (at(words), it)).unzip();
    for space in ["  ", " ", "\r\n"] {
        assert_eq!(read(&words.join(space)), expected);
    }
}

#[test]
fn words_that_are_not_known_are_kept_and_still_give_their_sizes() {
    let trigger = Trigger::Unknown { words: "a forecast".into() };
    let text = at("a forecast changing the desired capacity from 1 to 4") + &at("the moon rose");
    let expected = [Sentence::Desired { trigger, from: 1, to: 4 }, Sentence::Unknown { words: "the moon rose".into() }];
    assert_eq!(read(&text), expected);
    assert!(!expected.iter().any(Sentence::is_known));
    assert_eq!(read("no time at all"), [Sentence::Unknown { words: "no time at all".into() }]);
    assert_eq!(read(""), []);
}

#[test]
fn a_cause_that_aws_cut_off_loses_only_its_last_sentence() {
    for padding in 0..90 {
        let victims = (0..20).map(|n| at(&format!("instance i-{n:017x} was selected for termination")));
        let first = at(&format!(
            "a user request executed policy p{} changing the desired capacity from 20 to 0",
            "x".repeat(padding)
        ));
        let whole = [first].into_iter().chain(victims).collect::<Vec<_>>().join("  ");
        let sentences = read(&whole[..1023]);
        assert_eq!(sentences, read(&whole)[..whole[..1023].matches('.').count()], "{}", &whole[..1023]);
    }
}

#[test]
fn every_description_is_read_and_written_as_aws_has_it() {
    use Description::*;
    let instance = || "edge-2".into();
    for (text, description, reason) in [
        ("Launching a new EC2 instance: edge-2", Launch { instance: instance() }, None),
        (
            "Launching a new EC2 instance.  Status Reason: No. Launching failed.",
            FailedLaunch,
            Some("No. Launching failed."),
        ),
        ("Launching a new EC2 instance: edge-2.  Status Reason: No: x", Launch { instance: instance() }, Some("No: x")),
        ("Launching a new EC2 instance into warm pool: edge-2", LaunchIntoPool { instance: instance() }, None),
        ("Launching a new EC2 instance from warm pool: edge-2", LaunchFromPool { instance: instance() }, None),
        ("Terminating EC2 instance: edge-2", Terminate { instance: instance() }, None),
        (
            "Terminating EC2 instance: edge-2 - Waiting For ELB Connection Draining.",
            Draining { instance: instance() },
            None,
        ),
        ("Terminating EC2 instance from warm pool: edge-2", TerminateInPool { instance: instance() }, None),
        ("Moving EC2 instance to Standby: edge-2", EnterStandby { instance: instance() }, None),
        ("Moving EC2 instance out of Standby: edge-2", ExitStandby { instance: instance() }, None),
        ("Detaching EC2 instance: edge-2", Detach { instance: instance() }, None),
        ("Attaching an existing EC2 instance: edge-2", Attach { instance: instance() }, None),
        (
            "Could not scale to desired capacity because all remaining instances are protected from scale-in.",
            AllProtected,
            None,
        ),
        (
            "Updating load balancers/target groups: Successful.  Status Reason: Added: arn:x (Target Group).",
            UpdateBalancers { outcome: "Successful".into() },
            Some("Added: arn:x (Target Group)."),
        ),
    ] {
        assert_eq!(description.write(reason), text);
        assert_eq!(Description::read(text), (description.clone(), reason));
        assert_eq!(Description::read(&text.replace("  ", " ")), (description, reason));
    }
}

/// Real sentences, cut anywhere and spliced with anything.
fn damaged() -> impl Strategy<Value = String> {
    let real = select(Vec::from_iter(sentences().into_iter().map(|(words, _)| at(words))));
    let cut = (real.clone(), 0..200_usize, 0..200_usize);
    let cut = cut.prop_map(|(text, from, length)| text.chars().skip(from).take(length).collect());
    let odd =
        select(&["At ", ".", "é", "99999999999", "{to}", "\0", "At 9999-12-31T23:59:59Z "][..]).prop_map(String::from);
    prop::collection::vec(prop_oneof![real, cut, odd, any::<String>()], 0..14).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_read_and_what_is_read_reads_the_same_when_written(text in damaged()) {
        let cause = Cause::read(text.clone());
        prop_assert_eq!(cause.as_str(), &text);
        for sentence in cause.sentences().filter(|sentence| sentence.is_known()) {
            prop_assert_eq!(&sentence.to_string().parse(), &Ok(sentence.clone()));
        }
        let (description, _) = Description::read(&text);
        prop_assert!(description.instance().is_none_or(|id| text.contains(id.as_str())));
    }
}
