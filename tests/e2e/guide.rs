//! The commands of the tutorial and the guides, run by a shell as a reader would. `ASGSIM_UPDATE_DOCS=1` rewrites their
//! output in the page.

use std::os::unix::fs::symlink;
use std::path::Path;

use super::*;

/// A block that starts with one of these needs a cloud account or a cluster, so it is not run.
const NEEDS_AN_ACCOUNT: [&str; 3] = ["aws ", "kubectl ", "terraform "];

/// The guides that need more than asgsim and a shell, each with the file that runs its commands.
const FOLLOWED_ELSEWHERE: &[(&str, &str)] = &[
    ("install.md", "tests/install/test_guide.py"),
    ("test-your-handler.md", "tests/sdk/test_guide.py"),
    ("use-from-python.md", "tests/install/test_release.py"),
    ("use-from-rust.md", "crates/asgsim/src/lib.rs"),
];

#[test]
fn the_tutorial_shows_what_its_commands_print() {
    assert_has(&follow("tutorial.md").read("run.html"), "<script");
}

#[test]
fn the_guide_to_pull_requests_shows_what_its_commands_print_and_the_example_overlay() {
    let desk = follow("guides/gate-a-pull-request.md");
    assert_eq!(desk.read("docs/examples/overlay.toml"), read("docs/examples/overlay.toml"));
}

#[test]
fn the_guide_to_hook_timeouts_shows_what_its_commands_print() {
    follow("guides/choose-a-hook-timeout.md");
}

#[test]
fn the_guide_to_node_upgrades_shows_what_its_commands_print() {
    follow("guides/will-my-node-upgrade-finish.md");
}

#[test]
fn the_guide_to_ecs_drains_shows_what_its_commands_print() {
    follow("guides/will-my-ecs-tasks-drain.md");
}

#[test]
fn the_guide_to_warm_pools_shows_what_its_commands_print() {
    follow("guides/size-a-warm-pool.md");
}

#[test]
fn the_guide_to_a_surprising_termination_shows_what_its_commands_print() {
    follow("guides/explain-a-termination.md");
}

#[test]
fn every_guide_is_followed_by_a_test() {
    for entry in fs::read_dir(format!("{DOCS}/guides")).unwrap() {
        let guide = entry.unwrap().file_name().into_string().unwrap();
        let is_followed = match FOLLOWED_ELSEWHERE.iter().find(|(name, _)| *name == guide) {
            Some((_, test)) => read(test).contains(&guide),
            None => include_str!("guide.rs").contains(&format!("follow(\"guides/{guide}\")")),
        };
        assert!(is_followed, "no test runs the commands of docs/guides/{guide}");
    }
}

#[test]
fn the_readme_quotes_what_its_commands_print() {
    let (desk, readme) = (Desk::with_plan(), read("README.md"));
    symlink(env!("CARGO_BIN_EXE_asgsim-under-test"), desk.path("asgsim")).unwrap();
    let quotes: Vec<&str> = readme.split("```").filter_map(|block| block.strip_prefix("text\n")).collect();
    let commands =
        [("asgsim example graceful-drain | asgsim run -", 0), ("asgsim compare plan.json --with overlay.toml", 1)];
    assert_eq!(quotes.len(), commands.len());
    for (quote, (command, status)) in quotes.into_iter().zip(commands) {
        assert_has(&readme, command);
        let printed = shell(&desk, desk.0.path(), command).exits(status).out;
        quote.lines().for_each(|line| assert_has(&printed, line));
    }
}

/// A file of the checkout.
fn read(path: &str) -> String {
    fs::read_to_string(format!("{DOCS}/../{path}")).unwrap()
}

/// Runs a script that can find no program but the desk's asgsim.
fn shell(desk: &Desk, folder: &Path, script: &str) -> Ran {
    ran(Command::new("/bin/sh").args(["-ec", script]).current_dir(folder).env_clear().env("PATH", desk.0.path()))
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

/// Does what a page says, from its top down, in a folder that has the checkout's `docs/examples`.
fn follow(page: &str) -> Desk {
    let (desk, written) = (Desk::new(), read(&format!("docs/{page}")));
    symlink(env!("CARGO_BIN_EXE_asgsim-under-test"), desk.path("asgsim")).unwrap();
    copy_folder(&Path::new(DOCS).join("examples"), &desk.path("docs/examples"));

    let mut folder = desk.0.path().to_owned();
    let (mut actual, mut rest) = (String::new(), written.as_str());
    while let Some(start) = rest.find("\n```") {
        let (prose, fenced) = rest.split_at(start + 1);
        let (opening, after) = fenced.split_once('\n').unwrap();
        // Output that has fences of its own stands between longer ones.
        let language = opening.trim_start_matches('`');
        let fence = opening.strip_suffix(language).unwrap();
        let (block, after) = after.split_once(fence).unwrap();
        let mut shown = block.to_owned();
        match language {
            "toml" => save(&folder, prose, block),
            "console" => shown = transcript(&desk, &folder, block),
            "sh" if block.starts_with("cd ") => folder.push(block["cd ".len()..].trim_end()),
            "sh" if !NEEDS_AN_ACCOUNT.iter().any(|tool| block.starts_with(tool)) => {
                shell(&desk, &folder, block).exits(0);
            }
            _ => {}
        }
        actual.extend([prose, opening, "\n", &shown, fence]);
        rest = after;
    }
    actual.push_str(rest);

    assert_has(&actual, "```console\n$ asgsim ");
    if std::env::var_os("ASGSIM_UPDATE_DOCS").is_some() {
        fs::write(format!("{DOCS}/{page}"), &actual).unwrap();
    } else {
        assert!(actual == written, "{page} is out of date; ASGSIM_UPDATE_DOCS=1 rewrites it as:\n{actual}");
    }
    desk
}

/// Writes a block to the file that the prose before it names last, or adds it to "the end of" that file.
fn save(folder: &Path, prose: &str, toml: &str) {
    let name = prose.rsplit('`').find(|word| word.ends_with(".toml")).expect("the page names the file");
    let is_added = prose.replace('\n', " ").contains(&format!("the end of `{name}`"));
    let before = if is_added { fs::read_to_string(folder.join(name)).unwrap() } else { String::new() };
    fs::write(folder.join(name), before + toml).unwrap();
}

/// The command of a `console` block, followed by what it prints.
fn transcript(desk: &Desk, folder: &Path, block: &str) -> String {
    let block = block.strip_prefix("$ ").expect("the block starts with a prompt");
    // A backslash at the end of a line continues the command.
    let end = block.match_indices('\n').find(|(end, _)| !block[..*end].ends_with('\\'));
    let command = &block[..end.unwrap().0];
    // A command that is meant to fail goes on to print its exit status.
    format!("$ {command}\n{}", shell(desk, folder, &format!("set +e; {command}")).exits(0).out)
}
