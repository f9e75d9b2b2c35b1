//! `asgsim sweep --shard` and `asgsim merge`

mod stored;

use super::sweep::{JOB, TIMEOUT, desk};
use super::*;

fn sweep(more: &str) -> String {
    format!("sweep job.toml --vary {TIMEOUT}=1m,10m,3h --runs 10 {more}")
}

/// A desk with shards `1` to `4`, whose edges fall between the points of a run.
fn sharded() -> Desk {
    let desk = desk();
    (1..=4).for_each(|n| desk.write(&n.to_string(), desk.asgsim(&sweep(&format!("--shard {n}/4"))).exits(0).out));
    desk
}

#[test]
fn merged_shards_give_the_bytes_of_the_whole_sweep() {
    let desk = sharded();
    for output in ["--format json", "--format csv", "--format text", "--rows -"] {
        assert_eq!(desk.asgsim(&format!("merge 3 1 4 2 {output}")), desk.asgsim(&sweep(output)).exits(0));
    }
}

#[test]
fn shards_may_come_in_one_stream_or_as_powershell_saves_them() {
    let desk = sharded();
    let text = format!("\u{feff}{}", desk.read("2").replace('\n', "\r\n"));
    desk.write("2", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let stream = ["4", "1", "3"].map(|name| desk.read(name)).concat();
    assert_eq!(desk.pipe(&stream, "merge - 2 --format json"), desk.asgsim(&sweep("--format json")).exits(0));
}

#[test]
fn there_may_be_more_shards_than_runs() {
    let desk = desk();
    let stream =
        [1, 2, 3].map(|n| desk.asgsim(&format!("sweep job.toml --runs 2 --shard {n}/3")).exits(0).out).concat();
    assert_eq!(desk.pipe(&stream, "merge -"), desk.asgsim("sweep job.toml --runs 2").exits(0));
}

#[test]
fn a_missing_repeated_or_damaged_shard_is_an_error() {
    let desk = sharded();
    desk.asgsim("merge 1 3").refuses(&["missing 2 of 4 shards: 2/4, 4/4"]);
    desk.asgsim("merge 1 2 3 4 2").refuses(&["shard 2/4 is repeated"]);
    let whole = desk.read("4");
    let lines: Vec<_> = whole.split_inclusive('\n').collect();
    for (content, cause) in [
        (String::new(), "is empty"),
        (JOB.into(), "is not a shard"),
        (lines[..3].concat(), "it has 2 of its 8 runs"),
        (whole[..whole.len() - 9].into(), "cut short at line 9"),
        ([lines[0], lines[2]].concat(), "damaged"),
    ] {
        desk.write("4", content);
        desk.asgsim("merge 1 2 3 4").refuses(&[cause]);
    }
}

#[test]
fn no_edit_gets_past_the_checksums() {
    let desk = sharded();
    let whole = desk.read("4");
    let without_checksum = |line: &str| format!("{}{}\n", line.rsplit_once(',').unwrap().0, &line[line.len() - 1..]);
    let stripped: String = whole.lines().map(without_checksum).collect();
    let (header, runs) = whole.split_once('\n').unwrap();
    let other_runs = desk.asgsim(&sweep("--shard 4/4 --seed 2")).exits(0).out;
    for (content, cause) in [
        (whole.replace("10m", "20m"), "line 1 fails its checksum"),
        (whole.replacen(env!("CARGO_PKG_VERSION"), "0.0.1", 1), "line 1 fails its checksum"),
        (whole.replacen("[23,true", "[23,false", 1), "line 3 fails its checksum"),
        (format!("{header}\n{}", other_runs.split_once('\n').unwrap().1), "line 2 fails its checksum"),
        (stripped, "line 1 fails its checksum"),
        (format!("{header}\n{}", runs.lines().map(without_checksum).collect::<String>()), "line 2 fails its checksum"),
        // To pass it off as a shard of the format that had none.
        (whole.replacen(r#""asgsim_shard":2"#, r#""asgsim_shard":1"#, 1), "damaged"),
    ] {
        desk.write("4", content);
        desk.asgsim("merge 4 --partial").refuses(&[cause]);
    }
}

#[test]
fn a_partial_merge_pairs_only_runs_that_are_there() {
    let sweep = sharded().asgsim("merge 2 --partial --format json").exits(0).json();
    // The shard starts after the first point of run 2, and ends with run 4.
    let point = &sweep["points"][1];
    assert_eq!(sweep["partial"], true);
    assert_eq!([&point["runs"], &point["difference"]["pass_rate"]["runs"]], [3, 2]);
}

#[test]
fn a_shard_of_another_sweep_is_an_error() {
    let desk = sharded();
    for (change, cause) in [
        ("--shard 4/5", "one of 5 shards"),
        ("--shard 4/4 --seed 2", "seed 2"),
        ("--shard 4/4 --vary group.max_size=1", "--vary differs"),
        ("--shard 4/4 --set group.hourly_price=1", "its scenario"),
    ] {
        desk.write("4", desk.asgsim(&sweep(change)).exits(0).out);
        desk.asgsim("merge 1 2 3 4").refuses(&["another sweep", cause]);
    }
}

#[test]
fn the_fingerprint_follows_a_trace_and_not_a_comment() {
    let desk = desk();
    let shard = |n: u32, comment: &str, last: &str| {
        desk.write("job.toml", JOB.replace(r#"["0s"]"#, r#""jobs.csv""#) + comment);
        desk.write("jobs.csv", format!("time\n2026-01-05T00:00:00Z\n2026-01-05T00:00:{last}Z\n"));
        desk.write(&n.to_string(), desk.asgsim(&sweep(&format!("--shard {n}/2"))).exits(0).out);
    };
    shard(1, "", "05");
    shard(2, "# A comment.", "05");
    desk.asgsim("merge 1 2").exits(0);
    shard(2, "", "06");
    desk.asgsim("merge 1 2").refuses(&["a trace file differs"]);
}
