//! End-to-end tests: the real command, with real files and pipes.

mod across_runs;
mod bad_input;
#[cfg(unix)]
mod ci_job;
mod cluster_reports;
mod compare;
mod compare_plans;
mod ecs_reports;
mod events;
mod examples;
mod explore;
mod gate;
#[cfg(unix)]
mod guide;
mod importing;
#[cfg(unix)]
mod interrupt;
mod links;
mod overlays;
mod pick;
#[cfg(unix)]
mod policy;
mod replay;
mod reports;
mod rollout_reports;
mod run;
#[cfg(unix)]
mod serve;
mod shards;
mod stories;
mod study_reports;
mod suggestions;
mod sweep;
mod tune;
mod tune_several;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// Four instances, of which two leave at 10m through a hook that takes 5m.
const WEB: &str = r#"duration = "1h"
timing = { preset = "instant", shutdown = "30s" }

[group]
name = "web"
min_size = 2
max_size = 20000
desired_capacity = 4
availability_zones = ["a", "b"]
termination_policies = ["OldestInstance"]

[[lifecycle_hooks]]
name = "drain"
transition = "terminating"
heartbeat_timeout = "10m"
handler = { completes_after = "5m" }

[[actions]]
name = "in"
at = "10m"
do = "set-desired-capacity"
desired_capacity = 2

[expect]
hook_timeouts = { max = 0 }
"#;

/// One job of 10 minutes on average, on an instance that leaves at once. It outlasts a timeout of 10m in 37% of runs.
const ONE_JOB: &str = r#"duration = "3h"
timing = { preset = "instant" }
group = { min_size = 0, max_size = 4, desired_capacity = 1 }
lifecycle_hooks = [{ name = "drain", transition = "terminating", heartbeat_timeout = "2h", handler = { completes_after = "idle" } }]
workloads = [{ name = "builds", kind = "jobs", arrivals = ["0s"], service_time = { exponential = "10m" } }]
actions = [{ at = "1s", do = "set-desired-capacity", desired_capacity = 0 }]
expect = { work_lost = { max = 0 } }
"#;

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs");

/// A folder to work in, which holds `web.toml`.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.write("web.toml", WEB);
        desk
    }

    /// It also holds the plan and the overlay of the guide to pull requests.
    fn with_plan() -> Self {
        let desk = Self::new();
        for name in ["plan.json", "overlay.toml"] {
            fs::copy(format!("{DOCS}/examples/{name}"), desk.path(name)).unwrap();
        }
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// asgsim with these arguments, which are split at spaces, and none of the caller's terminal settings.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_asgsim-under-test"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        for name in ["CLICOLOR", "CLICOLOR_FORCE", "COLUMNS", "NO_COLOR", "RUST_LOG"] {
            command.env_remove(name);
        }
        command
    }

    fn asgsim(&self, arguments: &str) -> Ran {
        ran(&mut self.command(arguments))
    }

    fn pipe(&self, input: &str, arguments: &str) -> Ran {
        let mut command = self.command(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap().into()
    }
}

fn ran(command: &mut Command) -> Ran {
    command.output().unwrap().into()
}

/// A finished command.
#[derive(Debug, PartialEq)]
struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.out, self.err);
        self
    }

    /// Requires exit status 2, no result, and each of these parts in the message.
    #[track_caller]
    fn refuses(self, parts: &[&str]) {
        let ran = self.exits(2);
        assert_eq!(ran.out, "");
        parts.iter().for_each(|part| assert_has(&ran.err, part));
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
