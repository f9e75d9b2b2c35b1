//! Apps and services that a run leaves with no replica ready.

use asgsim_engine::EventKind;
use asgsim_engine::event::ReplicaState;
use asgsim_scenario::{AppKind, Controller, Name, Time, Words, capitalised};
use indexmap::IndexMap;

use super::replicas::LONG_WAIT;
use super::{Harms, rounded};
use crate::hazard::Hazard;

#[derive(Default)]
pub(super) struct Outages {
    apps: IndexMap<Name, App>,
}

#[derive(Default)]
struct App {
    /// Whether it wants replicas, and has none ready outside the group.
    needs_the_group: bool,
    is_failed_job: bool,
    is_bare_pod: bool,
    ready: u32,
    /// When one of its replicas last stopped being Ready or, for an ECS service, when it came to want any.
    last_lost: Option<Time>,
}

impl Outages {
    pub fn observe(&mut self, event: &EventKind, now: Time) {
        match event {
            EventKind::App(change) => {
                let app = self.apps.entry(change.app.clone()).or_default();
                let needs_the_group = change.replicas > 0 && change.ready_elsewhere == 0;
                let is_service = matches!(change.kind, Controller::Ecs(_)) && !change.kind.is_daemon();
                if !std::mem::replace(&mut app.needs_the_group, needs_the_group) && is_service {
                    app.last_lost = Some(now);
                }
                (app.is_failed_job, app.is_bare_pod) = (change.failed, change.kind == AppKind::Pod);
            }
            EventKind::Replica(change) if change.to == ReplicaState::Ready => self.apps[&change.app].ready += 1,
            EventKind::Replica(change) if change.from == Some(ReplicaState::Ready) => {
                let app = &mut self.apps[&change.app];
                (app.ready, app.last_lost) = (app.ready - 1, Some(now));
            }
            _ => {}
        }
    }

    /// Judges the apps as the run's duration leaves them. The first that is down stands for all.
    pub fn conclude(&self, words: Words, harms: &mut Harms) {
        let now = harms.now;
        let down = self.apps.iter().filter(|(_, app)| app.needs_the_group && app.ready == 0).find_map(|(name, app)| {
            let since = app.last_lost?;
            let why = match app {
                App { is_failed_job: true, .. } => "The Job has failed, as it is past its `backoff_limit`",
                App { is_bare_pod: true, .. } => "Nothing replaces a bare pod",
                _ if now - since < LONG_WAIT => return None,
                _ if words == Words::ECS => "No new task has become healthy",
                _ => "No replacement has become Ready",
            };
            Some((name, rounded(since.elapsed()), why))
        });
        if let Some((name, since, why)) = down {
            harms.add(Hazard::StaysDown(name.clone()), || {
                let (app, Words { replica, ready, .. }) = (capitalised(words.app), words);
                format!("{app} {name} has no {replica} {ready} from {since} to the end. {why}.")
            });
        }
    }
}
