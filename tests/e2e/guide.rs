//! The guides' commands, run by a shell as a reader would. `ASGSIM_UPDATE_DOCS=1` rewrites their output in the page.

use std::os::unix::fs::symlink;

use super::*;

#[test]
fn the_guide_to_pull_requests_shows_what_its_commands_print_and_the_readme_agrees() {
    let desk = Desk::with_plan();
    let example = desk.read("overlay.toml");
    follow("gate-a-pull-request.md", &desk);
    assert_eq!(desk.read("overlay.toml"), example);
    let verdict = desk.asgsim("compare plan.json --with overlay.toml").exits(1).out;
    assert_has(&fs::read_to_string(format!("{DOCS}/../README.md")).unwrap(), verdict.lines().next().unwrap());
}

#[test]
fn the_guide_to_hook_timeouts_shows_what_its_commands_print() {
    follow("choose-a-hook-timeout.md", &Desk::new());
}

#[test]
fn the_guide_to_node_upgrades_shows_what_its_commands_print() {
    follow("will-my-node-upgrade-finish.md", &Desk::new());
}

#[test]
fn the_guide_to_ecs_drains_shows_what_its_commands_print() {
    follow("will-my-ecs-tasks-drain.md", &Desk::new());
}

#[test]
fn the_guide_to_warm_pools_shows_what_its_commands_print() {
    follow("size-a-warm-pool.md", &Desk::new());
}

#[test]
fn the_guide_to_a_surprising_termination_shows_what_its_commands_print() {
    let desk = Desk::new();
    for name in ["activities.json", "group.json", "hooks.json"] {
        fs::copy(format!("{DOCS}/examples/history/{name}"), desk.path(name)).unwrap();
    }
    follow("explain-a-termination.md", &desk);
}

fn follow(guide: &str, desk: &Desk) {
    let guide = format!("{DOCS}/guides/{guide}");
    let page = fs::read_to_string(&guide).unwrap();
    symlink(env!("CARGO_BIN_EXE_asgsim-under-test"), desk.path("asgsim")).unwrap();
    let refreshed = |part: &str| {
        if let Some(scenario) = part.strip_prefix("toml\n") {
            let named = page.split('`').find(|word| word.ends_with(".toml") && !word.contains(' '));
            desk.write(named.expect("the page names its scenario"), scenario);
        }
        let Some(block) = part.strip_prefix("console\n$ ") else { return part.into() };
        // A backslash at the end of a line continues the command.
        let end = block.match_indices('\n').find(|(end, _)| !block[..*end].ends_with('\\'));
        let command = &block[..end.unwrap().0];
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", command]).current_dir(&desk.0).env_clear().env("PATH", desk.0.path());
        format!("console\n$ {command}\n{}", ran(&mut shell).exits(0).out)
    };
    // Output that has fences of its own stands between longer ones, which are parted first.
    let parts = |(place, text): (usize, &str)| match place % 2 {
        0 => text.split("```").map(refreshed).collect::<Vec<String>>().join("```"),
        _ => refreshed(text),
    };
    let actual = page.split("````").enumerate().map(parts).collect::<Vec<_>>().join("````");
    assert_has(&actual, "pass rate");
    if std::env::var_os("ASGSIM_UPDATE_DOCS").is_some() {
        fs::write(guide, &actual).unwrap();
    } else {
        assert!(actual == page, "the guide is out of date; ASGSIM_UPDATE_DOCS=1 rewrites it as:\n{actual}");
    }
}
