//! Reads files as `asgsim import` and `asgsim replay` do.

use std::hint::black_box;

use asgsim_history::Settings;
use asgsim_import::{Actions, Input, Options, import, recognises, recorded};
use asgsim_replay::Replay;
use asgsim_scenario::Scenario;

use crate::{accepted, parts};

/// Each part of the input is a file, or an option such as `--group=web`.
pub fn read(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (mut inputs, mut options) = (Vec::new(), Options::new("2026-03-01T12:00:45Z".parse().expect("it is a date")));
    for part in parts(&text) {
        match part.split_once('=').unwrap_or((part, "")) {
            ("--group", group) => options.group = Some(group.into()),
            ("--owner", owner) => options.owners.extend(accepted(owner.parse())),
            ("--parameter", pair) => options.parameters.extend(pair.split_once('=').map(|(a, b)| (a.into(), b.into()))),
            ("--prior-state", _) => options.prior_state = true,
            ("--rollout", _) => options.actions = Actions::Rollout,
            _ => inputs.push(Input::new(format!("{}.json", inputs.len()), part)),
        }
    }
    if let [only] = &inputs[..] {
        black_box(recognises(&only.text));
    }
    let Some(imported) = accepted(import(&inputs, &options)) else { return };
    accepted(imported.toml.parse::<Scenario>());
    if imported.repeats.is_some()
        && let Some(recorded) = accepted(recorded(&inputs, &options))
        && let Some(scenario) = accepted(recorded.settings.parse())
    {
        Replay::new(&recorded.history, &Settings { scenario, known: recorded.known }, None).tell(&mut ());
    }
}
