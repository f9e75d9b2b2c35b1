//! Histories with activities lost, repeated and spliced, taken through the replay, its views and the import.

use asgsim::history::Settings;
use asgsim::import::{Input, Options};
use asgsim::replay::Replay;
use asgsim::report::{Chronicle, Story, Terminal, html};
use asgsim::{Observer, import};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

const KEYS: &[&str] = &["ActivityId", "Description", "Cause", "StartTime", "EndTime", "StatusCode", "Details"];

fn odd_values() -> Vec<Value> {
    let sized = |from: u32, to: u32| {
        json!(cause(&[(
            0,
            format!("an instance was taken out of service {DIFFERENCE}, shrinking the capacity from {from} to {to}")
        )]))
    };
    let mut values =
        vec![Value::Null, json!(-1), json!([]), json!("\u{1b}[2J<script>"), sized(0, u32::MAX), sized(300, 7)];
    values
        .extend(["0001-01-01T00:00:00Z", "9999-12-30T00:00:00Z", "Failed", "Cancelled", "InProgress"].map(Value::from));
    let doings = ["Moving EC2 instance to Standby", "Moving EC2 instance out of Standby", "Detaching EC2 instance"];
    values.extend(doings.map(|doing| json!(format!("{doing}: i-2b"))));
    values.extend(["Attaching an existing EC2 instance: i-1", "Terminating EC2 instance: unnamed-1"].map(Value::from));
    values
}

#[derive(Clone, Debug)]
enum Damage {
    Lose(Index),
    Repeat(Index),
    Copy { key: &'static str, from: Index, to: Index },
    Set { key: &'static str, value: Value, to: Index },
}

fn damage() -> impl Strategy<Value = Damage> {
    prop_oneof![
        1 => any::<Index>().prop_map(Damage::Lose),
        1 => any::<Index>().prop_map(Damage::Repeat),
        4 => (select(KEYS), any::<[Index; 2]>()).prop_map(|(key, [from, to])| Damage::Copy { key, from, to }),
        4 => (select(KEYS), select(odd_values()), any::<Index>()).prop_map(|(key, value, to)| Damage::Set { key, value, to }),
    ]
}

fn damaged(damages: &[Damage]) -> Log {
    let mut log = morning().scale_out(4100, &["i-4b", "i-5a", "i-6b"]).rebalance(4500, "i-7a", "i-4b");
    log = log.replace(4600, "i-7a", FAILS_PROBES, "i-8a").scale_in(5000, &["i-2b", "i-5a"]);
    for (number, damage) in damages.iter().enumerate() {
        let all = &mut log.activities;
        match damage {
            Damage::Lose(place) => _ = all.remove(place.index(all.len())),
            Damage::Repeat(place) => {
                all.push(place.get(all).clone());
                all.last_mut().unwrap()["ActivityId"] = number.to_string().into();
            }
            Damage::Copy { key, from, to } => to.get_mut(all)[key] = from.get(all)[key].clone(),
            Damage::Set { key, value, to } => to.get_mut(all)[key] = value.clone(),
        }
    }
    log
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_history_is_replayed_or_refused_and_never_steers_a_terminal(
        damages in prop::collection::vec(damage(), 1..9),
        is_described: bool,
    ) {
        let settings = [&balanced(30)[..], &[hook("TERMINATING", 30), hook("LAUNCHING", 30)]].concat();
        let inputs = [Input::new("a.json", damaged(&damages).with(if is_described { &settings } else { &[] }))];
        let options = Options::new(date(0.0));
        let Ok(recorded) = import::recorded(&inputs, &options) else { return Ok(()) };
        let settings = Settings { scenario: recorded.settings.parse().unwrap(), known: recorded.known };
        let asked_for = recorded.history.members().next().map(|member| &member.id).filter(|_| damages.len() % 2 == 0);
        let replay = Replay::new(&recorded.history, &settings, asked_for);
        let (mut story, mut chronicle) = (Story::recorded(&replay), Chronicle::recorded(&replay));
        replay.tell(&mut (story.by_ref(), chronicle.by_ref()));
        prop_assert!(!Terminal::new(40).replay(&replay, &story).contains("\x1b[2J"));
        prop_assert!(!html::replay(&replay, &chronicle).contains("<script>"));
        for pick in &replay.picks {
            prop_assert!(!pick.agrees || pick.tied.contains(&pick.instance), "{pick:?}");
        }
        if let Ok(imported) = import::import(&inputs, &options) {
            let scenario = imported.toml.parse().unwrap_or_else(|invalid| panic!("{invalid}\n{}", imported.toml));
            prop_assert!(asgsim::run(&scenario, &mut ()).is_ok());
        }
    }
}
