//! The driver, on a paused clock.

mod clock;
mod jobs;
mod model;
mod subscribers;

use std::time::Duration;

use asgsim_scenario::{Command, Scenario};

/// A group of `size` with a hook of ten minutes, and whatever `more` adds.
fn scenario(size: u32, more: &str) -> Scenario {
    let toml = format!(
        r#"timing = {{ preset = "instant" }}
        group = {{ min_size = 0, max_size = {size}, desired_capacity = {size} }}
        lifecycle_hooks = [{{ name = "drain", transition = "terminating", heartbeat_timeout = "10m", notification_metadata = "m" }}]
        {more}"#
    );
    toml.parse().unwrap()
}

fn desire(desired_capacity: u32) -> Command {
    Command::SetDesiredCapacity { desired_capacity, honor_cooldown: false }
}

async fn sleep(secs: u64) {
    tokio::time::sleep(Duration::from_secs(secs)).await;
}
