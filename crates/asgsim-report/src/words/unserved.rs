//! Work that was not lost, but was not done either. A run can pass with no loss and still have served almost nobody.

use asgsim_engine::Metrics;
use asgsim_engine::event::WorkCounts;
use asgsim_scenario::{AnyApp, Metric, Scenario, Unit, Words, WorkKind, Workload};

use super::losses::pieces;
use super::{amount, number, percent};
use crate::Story;
use crate::line::{BAD, Line, PLAIN, WARNING, styled};

/// A queue is worth a remark once it holds one in so many of all the pieces that came.
const LONG_QUEUE: u64 = 10;

/// A sentence for each workload that had work turned away or dropped, and for each that ended far behind.
pub fn unserved(scenario: &Scenario, story: &Story, metrics: &Metrics) -> Vec<Line> {
    let most_running = metrics.get(Metric::MaxRunning).unwrap_or_default() as u64;
    let words = scenario.words();
    let of = |counts: &WorkCounts| {
        let workload = scenario.workloads.iter().find(|it| it.name == counts.workload)?;
        let came = counts.initial + counts.arrived + counts.retried;
        let share = |style, part: u64| {
            let of_all = format!("{} of {}", number(part), pieces(scenario, &workload.name, came));
            let rounded = percent(part as f64 / came as f64);
            styled(style, of_all).and(PLAIN, format!(" of workload {} ({rounded}): ", workload.name))
        };
        let app = scenario.app_serving(&workload.name);
        let replicas = app.and_then(|app| story.cluster()?.readiness.app(app.name()));
        let most_serving = replicas.map_or(most_running, |replicas| replicas.most_ready.into());
        // What is merely in flight at the end is no sign of trouble.
        let queued = counts.unfinished.saturating_sub(most_serving.saturating_mul(workload.slots.into()));
        let behind = format!("unfinished at the end, as work came faster than the {}s did it", worker(workload, words));
        let by_stopping = story.rejected_by_stopping(&workload.name);
        let rejected = counts.rejected.saturating_sub(by_stopping);
        Some([
            app.filter(|_| by_stopping > 0).map(|app| share(BAD, by_stopping).and(PLAIN, why_stopping(app))),
            (rejected > 0).then(|| share(BAD, rejected).and(PLAIN, why_rejected(workload, words))),
            (queued > 0 && queued * LONG_QUEUE >= came).then(|| share(WARNING, counts.unfinished).and(PLAIN, behind)),
        ])
    };
    let dropped = scenario.workloads.iter().filter(|it| it.kind == WorkKind::Load).filter_map(|load| {
        let share = metrics.get_key(&Metric::UnservedShare.of(load.name.clone())).filter(|share| *share > 0.0)?;
        let article = if load.served_by.is_some() { "a" } else { "an" };
        let why = format!("dropped, as it found no free slot on {article} {} that served", worker(load, words));
        Some(styled(BAD, amount(share, Unit::Share)).and(PLAIN, format!(" of workload {}: {why}", load.name)))
    });
    story.work().iter().filter_map(of).flatten().flatten().chain(dropped).collect()
}

fn worker(workload: &Workload, words: Words) -> &'static str {
    if workload.served_by.is_some() { words.replica } else { "instance" }
}

fn why_rejected(workload: &Workload, words: Words) -> String {
    let worker = worker(workload, words);
    let ready = if workload.served_by.is_some() { words.ready } else { "ready" };
    match workload.kind {
        WorkKind::Jobs => "rejected, as the queue was at its queue_limit".into(),
        WorkKind::Connections => format!("rejected, as no {worker} was {ready} or had a free slot"),
        _ if workload.queue_limit == u32::MAX => format!("rejected, as no {worker} was {ready} to serve them"),
        _ => format!("rejected, as no {worker} was {ready} or its queue was at its queue_limit"),
    }
}

fn why_stopping(app: AnyApp<'_>) -> String {
    match app {
        AnyApp::Kubernetes(app) => {
            let sleep = if app.pre_stop.is_some() { "a shorter preStop sleep" } else { "no preStop sleep" };
            format!(
                "rejected by replicas that had been sent SIGTERM. Traffic reaches a replica for `timing.endpoint_delay` \
                 after it starts to terminate, and app {} has {sleep}. Give it a `pre_stop` that outlasts that delay.",
                app.name
            )
        }
        AnyApp::Ecs(service) => {
            let delay = if service.deregistration_delay.is_some() { "a shorter" } else { "no" };
            format!(
                "rejected by tasks that had been sent SIGTERM. Traffic reaches a task for `timing.endpoint_delay` after \
                 it starts to stop, and service {} has {delay} deregistration delay. Give it a `deregistration_delay` \
                 that outlasts that time.",
                service.name
            )
        }
    }
}
