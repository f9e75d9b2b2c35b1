//! Shards that users have kept. The files beside this one must never be written again.
//!
//! Each folder is named for a format, and holds what the first release of that format wrote for
//!
//! ```sh
//! asgsim sweep job.toml --vary lifecycle_hooks.drain.heartbeat_timeout=5m,1h --runs 4 --shard I/2
//! ```
//!
//! `sweep.json` is what release 0.1.0 gave for the whole sweep.

use serde_json::json;

use crate::*;

const FORMAT_1: [&str; 2] = [include_str!("format-1/1.jsonl"), include_str!("format-1/2.jsonl")];
const FORMAT_2: [&str; 2] = [include_str!("format-2/1.jsonl"), include_str!("format-2/2.jsonl")];

fn merge(shards: &[impl AsRef<str>], options: &str) -> Ran {
    let stream: String = shards.iter().map(AsRef::as_ref).collect();
    Desk::new().pipe(&stream, format!("merge - {options}").trim())
}

/// The shards of format 1, which has no checksum to stand in the way, with a change to each header and each run.
fn edited(header: impl Fn(&mut Value), run: impl Fn(&mut Value)) -> [String; 2] {
    let line = |line: &str| {
        let mut value: Value = serde_json::from_str(line).unwrap();
        if value.is_object() {
            header(&mut value)
        } else {
            run(&mut value)
        }
        format!("{value}\n")
    };
    FORMAT_1.map(|shard| shard.lines().map(line).collect())
}

/// Later releases may add members to the JSON, but must keep all that was there.
#[track_caller]
fn assert_holds(now: &Value, then: &Value) {
    match then {
        Value::Object(members) => members.iter().for_each(|(name, then)| assert_holds(&now[name], then)),
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{now}");
            items.iter().enumerate().for_each(|(at, then)| assert_holds(&now[at], then));
        }
        _ => assert_eq!(now, then),
    }
}

#[test]
fn shards_of_every_format_give_what_their_release_gave() {
    for shards in [FORMAT_1, FORMAT_2] {
        let sweep = merge(&shards, "--format json").exits(0).json();
        assert_holds(&sweep, &serde_json::from_str(include_str!("sweep.json")).unwrap());
        for (options, part) in [("", "builders"), ("--format csv", "\n3600,4,4,"), ("--rows -", "\n300,0,1,0,")] {
            assert_has(&merge(&shards, options).exits(0).out, part);
        }
        assert_has(&merge(&shards, "--report -").exits(0).out, "work_lost");
    }
    assert_has(&merge(&FORMAT_1, "").err, "shards of format 1 have no checksums");
}

#[test]
fn shards_of_another_release_open_so_long_as_all_are_from_it() {
    let older = edited(|header| header["release"] = json!("0.0.9"), |_| {});
    let ran = merge(&older, "").exits(0);
    assert_eq!(ran.out, merge(&FORMAT_1, "").out);
    assert_has(&ran.err, "the shards are from asgsim 0.0.9 (shard format 1); only that release repeats their runs");
    merge(&[&older[0], FORMAT_1[1]], "").refuses(&["asgsim 0.0.9", "asgsim 0.1.0", "with one release"]);
    merge(&[FORMAT_1[0], FORMAT_2[1]], "").refuses(&["shard format 1", "shard format 2", "with one release"]);
}

#[test]
fn a_metric_that_came_after_the_shards_has_no_value_and_moves_no_other() {
    let drop_first = |list: &mut Value| drop(list.as_array_mut().unwrap().remove(0));
    let older = edited(|header| drop_first(&mut header["metrics"]), |run| drop_first(&mut run[2]));
    let mut expected = merge(&FORMAT_1, "--format json").json();
    for place in ["0/metrics", "1/metrics", "1/difference/metrics"] {
        let launched = expected.pointer_mut(&format!("/points/{place}/launched")).unwrap();
        *launched = json!({ "mean": null, "low": null, "high": null, "runs": 0 });
    }
    assert_eq!(merge(&older, "--format json").exits(0).json(), expected);
    merge(&older, "--metric launched --report -").exits(0);
}

#[test]
fn a_format_of_a_later_release_is_refused_by_name() {
    let later = r#"{"asgsim_shard":99,"release":"7.0.0","anything":[]}"#;
    merge(&[later], "").refuses(&["asgsim 7.0.0 (shard format 99)", "with that release, or a later one"]);
}

#[test]
fn an_edit_shows_without_a_checksum_where_the_shards_then_disagree() {
    let relabelled = edited(|header| header["plan"]["points"][0]["labels"][0] = json!("9m"), |_| {});
    merge(&relabelled, "").refuses(&["damaged"]);
    let renamed = edited(|header| header["plan"]["about"]["group"] = json!("other"), |_| {});
    merge(&[&renamed[0], FORMAT_1[1]], "").refuses(&["their headers differ"]);
}

#[test]
fn control_characters_in_a_shard_are_shown_escaped() {
    const STEERING: [&str; 5] = ["\x1b[2J", "\x07", "\x7f", "\u{9b}", "\u{202e}"];
    let text = STEERING.concat();
    let hostile = edited(
        |header| {
            header["release"] = json!(text);
            let plan = &mut header["plan"];
            (plan["about"]["group"], plan["about"]["keys"], plan["command"]) =
                (json!(text), json!([text]), json!([text]));
            for point in plan["points"].as_array_mut().unwrap() {
                *point = json!({
                    "settings": [format!("{text}={text}")], "labels": [text], "values": { &text: text },
                    "findings": [{ "code": text, "message": text }],
                });
            }
        },
        |run| run[4] = json!([text]),
    );
    let mixed = merge(&[&hostile[0], FORMAT_1[1]], "").exits(2);
    let outputs = ["", "--format json", "--format csv", "--rows -", "--report -"];
    for ran in outputs.map(|options| merge(&hostile, options).exits(0)).into_iter().chain([mixed]) {
        let shown = ran.out + &ran.err;
        assert!(shown.contains("[2J") && !STEERING.iter().any(|raw| shown.contains(raw)), "{shown}");
    }
    assert_eq!(merge(&hostile, "--format json").json()["group"], json!(text));
}

#[test]
fn shards_whose_bill_stopped_short_of_a_drain_say_so() {
    let cut_short = edited(|_| {}, |run| run[3] = json!(true));
    assert_has(&merge(&cut_short, "").exits(0).err, "the bill stops at `duration`");
    assert!(!merge(&FORMAT_1, "").err.contains("the bill stops"));
}

#[test]
fn runs_that_were_judged_without_the_implied_expectations_cannot_pass_a_gate() {
    merge(&FORMAT_1, "--pass-rate 10%").refuses(&["without the implied expectations"]);
}
