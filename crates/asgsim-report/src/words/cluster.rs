//! What happened in a cluster, as lines of a timeline.

use std::collections::BTreeSet;

use asgsim_engine::event::Drainer;
use asgsim_scenario::{Name, Words};

use super::{drains, list};
use crate::line::{BAD, GOOD, Line, PLAIN, plain, styled};
use crate::story::{ClusterHappening, Scope};

/// How many apps or budgets a line names.
const NAMED: usize = 4;

/// The sentence for a happening, which is on `who`, if on any nodes. It may stand for `several` happenings.
pub fn sentence(happening: &ClusterHappening, who: Line, several: bool, words: Words) -> Line {
    let (app, ready_replica) = (words.app, ready_replica(words));
    match happening {
        ClusterHappening::DrainBegan(Drainer::EcsCall) => {
            who.and(PLAIN, if several { " are set to DRAINING" } else { " is set to DRAINING" })
        }
        ClusterHappening::DrainBegan(by) if words == Words::ECS => {
            plain(format!("{} sets ", drains::drainer(*by))).then(who).and(PLAIN, " to DRAINING")
        }
        ClusterHappening::DrainBegan(by) => plain(format!("{} starts to drain ", drains::drainer(*by))).then(who),
        ClusterHappening::DrainEnded(drain) if several => who.and(PLAIN, ": drains ").then(drains::longest(drain)),
        ClusterHappening::DrainEnded(drain) => who.and(PLAIN, ": the drain ").then(drains::in_full(drain)),
        ClusterHappening::NodeLost if words == Words::ECS => {
            who.and(PLAIN, ": ECS notices that the machine is down, and counts its tasks as stopped")
        }
        ClusterHappening::NodeLost => {
            let what = if several { "the nodes are lost" } else { "the node is lost" };
            who.and(PLAIN, ": ").and(BAD, what).and(PLAIN, ": the control plane notices that the machine is down")
        }
        ClusterHappening::Killed(kills) => who.and(PLAIN, ": ").then(drains::kills(
            kills,
            if kills.count > 1 { " are killed" } else { " is killed" },
            words,
        )),
        ClusterHappening::JobFailed(jobs) => styled(BAD, subject("Job", jobs, ["fails", "fail"]))
            .and(PLAIN, ": more replicas were disrupted than backoff_limit allows"),
        ClusterHappening::Short(Scope::App, apps) => {
            styled(BAD, format!("{} no {ready_replica}", subject(app, apps, ["has", "have"])))
        }
        ClusterHappening::Short(Scope::Budget, budgets) => {
            styled(BAD, subject("budget", budgets, ["is broken", "are broken"]))
                .and(PLAIN, ": too few replicas are ready")
        }
        ClusterHappening::Short(Scope::Floor, services) => {
            styled(BAD, subject(app, services, ["is below its floor", "are below their floors"]))
                .and(PLAIN, ": too few tasks are healthy")
        }
        ClusterHappening::Recovered(Scope::Floor, services) => plain(subject(app, services, ["is ", "are "]))
            .and(GOOD, if services.len() > 1 { "back at their floors" } else { "back at its floor" }),
        ClusterHappening::Recovered(Scope::App, apps) => {
            plain(subject(app, apps, ["has ", "have "])).and(GOOD, format!("a {ready_replica} again"))
        }
        ClusterHappening::Recovered(Scope::Budget, budgets) => {
            plain(subject("budget", budgets, ["is ", "are "])).and(GOOD, "met again")
        }
    }
}

/// What an app that is down has none of.
pub fn ready_replica(words: Words) -> &'static str {
    if words == Words::ECS { "healthy task" } else { "replica ready" }
}

/// `apps api and web have`, with the verb for one or for more.
fn subject(noun: &str, names: &BTreeSet<Name>, [one, more]: [&str; 2]) -> String {
    let (s, verb) = if names.len() > 1 { ("s", more) } else { ("", one) };
    format!("{noun}{s} {} {verb}", list(names.iter().take(NAMED), names.len()))
}
