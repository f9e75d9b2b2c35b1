//! Ready replicas over time, for each budget and for each app or service that has none.

use std::collections::BTreeSet;

use asgsim_engine::event::RunPhase;
use asgsim_engine::{Event, EventKind};

use super::Steps;
use crate::story::{ClusterTracker, Gauge, Readiness, Scope};
use crate::words::number;

/// How many budgets and apps get a chart.
const MOST_CHARTS: usize = 8;
/// Which were the worst is known only at the end, so all are followed, and share this many steps.
const ALL_STEPS: usize = 4_000_000;
/// However many there are, each has room for a number of steps between these.
const STEPS_OF_ONE: [usize; 2] = [32, 2_000];

#[derive(Debug, Default)]
pub(crate) struct Replicas {
    /// By the place of the gauge. There are none until the run has started.
    series: Vec<Option<ReadySeries>>,
}

#[derive(Debug)]
pub(crate) struct ReadySeries {
    pub ready: Steps,
    /// How many the app wants, or the budget needs.
    pub target: Steps,
    /// An ECS service's floor. It has no points for anything else.
    pub floor: Steps,
}

impl Replicas {
    /// The starting replicas have all been listed.
    fn start(&mut self, readiness: &Readiness) {
        let is_charted = |gauge: &Gauge| match gauge.scope {
            Scope::Budget => true,
            Scope::App => !(gauge.has_budget() || gauge.follows_nodes),
            Scope::Floor => false,
        };
        let charted = readiness.gauges().iter().filter(|gauge| is_charted(gauge)).count();
        let room = (ALL_STEPS / (2 * charted.max(1))).clamp(STEPS_OF_ONE[0], STEPS_OF_ONE[1]);
        let steps = || Steps::with_room(room);
        let series = || ReadySeries { ready: steps(), target: steps(), floor: steps() };
        self.series = readiness.gauges().iter().map(|gauge| is_charted(gauge).then(series)).collect();
    }

    /// Takes an event, and the gauges as they are after it.
    pub(super) fn follow(&mut self, &Event { t, ref kind }: &Event, readiness: &Readiness) {
        if let EventKind::Run { phase: RunPhase::Started } = kind {
            self.start(readiness);
        }
        for place in readiness.changed() {
            if let Some(Some(series)) = self.series.get_mut(*place) {
                let gauge = &readiness.gauges()[*place];
                series.ready.set(t, gauge.ready.into());
                series.target.set(t, gauge.target.into());
                gauge.floor.into_iter().for_each(|floor| series.floor.set(t, floor.into()));
            }
        }
    }

    /// What there is room to chart, with the worst first.
    pub fn worst<'a>(&'a self, cluster: &'a ClusterTracker) -> impl Iterator<Item = (&'a Gauge, &'a ReadySeries)> {
        let of = |place: usize| Some((&cluster.readiness.gauges()[place], self.series.get(place)?.as_ref()?));
        let (readiness, mut seen) = (&cluster.readiness, BTreeSet::new());
        let places = readiness.worst_first(cluster.now).into_iter().map(|place| readiness.charted_with(place));
        places.filter(move |place| seen.insert(*place)).filter_map(of).take(MOST_CHARTS)
    }

    pub(super) fn omission(&self) -> Option<String> {
        let all = self.series.iter().flatten().count();
        let what = if self.series.iter().flatten().any(|it| !it.floor.points.is_empty()) {
            "services"
        } else {
            "budgets and apps"
        };
        (all > MOST_CHARTS).then(|| format!("The charts show the {MOST_CHARTS} worst of {} {what}.", number(all)))
    }
}
