//! `--set KEY=VALUE`.

use asgsim_scenario::Override;

use crate::harness::*;

#[track_caller]
fn assert_same(toml: &str, changes: &[&str], written_out: &str) {
    assert_eq!(read(toml, changes).unwrap(), read(written_out, &[]).unwrap());
}

#[test]
fn a_value_is_toml_or_else_text_and_the_last_one_wins() {
    let changes = ["duration=1h 30m", "seed=2", "seed=3", "timing.launch={ uniform = [1, '5s'] }"];
    assert_same(GROUP, &changes, &with_group("duration = '90m'\nseed = 3\ntiming.launch.uniform = [1, 5]"));
}

#[test]
fn an_override_comes_before_validation() {
    assert_same("group = { min_size = 9 }", &["group.min_size=0", "group.max_size=4"], GROUP);
}

#[test]
fn an_entry_is_addressed_by_name_id_or_position() {
    for key in ["lifecycle_hooks.drain", "lifecycle_hooks.0"] {
        assert_same(
            &in_hook(""),
            &[&format!("{key}.handler.completes_after=idle")],
            &in_hook("handler.completes_after = 'idle'"),
        );
    }
    let fleet = |keys| with_group(&format!("instances = [{{ id = 'web.1', {keys} }}]"));
    assert_same(&fleet(""), &[r#"instances."web.1".protected=true"#], &fleet("protected = true"));
}

#[test]
fn a_new_name_adds_an_entry_only_with_the_key_that_makes_one() {
    assert_same(GROUP, &["lifecycle_hooks.drain.transition=terminating"], &in_hook(""));
    let report = read(&in_hook(""), &["lifecycle_hooks.drian.heartbeat_timeout=1m"]).unwrap_err().to_string();
    assert!(report.contains("no entry named \"drian\"") && report.contains("did you mean `drain`?"), "{report}");
}

#[test]
fn a_problem_points_at_the_override_that_caused_it() {
    for (change, words) in [
        ("lifecycle_hooks.drain.heartbeat_timout=10m", "did you mean `heartbeat_timeout`?"),
        ("lifecycle_hooks.drain.heartbeat_timeout=49h", "from 30s to 48h"),
        ("heartbeat_timeout=1h", "did you mean `lifecycle_hooks.drain.heartbeat_timeout`?"),
        ("timming.launch=5", "did you mean `timing`?"),
        ("group.min_size.x=1", "single value"),
    ] {
        let report = read(&in_hook("heartbeat_timeout = 60"), &[change]).unwrap_err().to_string();
        assert!(report.contains(&format!("--> --set {change}")) && report.contains(words), "{report}");
    }
}

#[test]
fn a_malformed_override_says_how_to_write_one() {
    let deep = format!("{}a=1", "a.".repeat(10_000));
    for (change, words) in [("seed", "KEY=VALUE"), ("a..b=1", "not a key"), (&deep, "not a key"), ("a=[b]", "shell")] {
        assert!(change.parse::<Override>().unwrap_err().contains(words), "{change}");
    }
}

#[test]
fn an_entry_that_was_added_can_be_removed_with_its_list() {
    let added = "lifecycle_hooks.drain={ transition = 'terminating' }";
    assert_eq!(read(GROUP, &[added, "lifecycle_hooks=[]"]).unwrap().lifecycle_hooks, []);
}
