//! Workloads, the load balancer and random faults.

use super::Checker;
use crate::read::KeyPath;
use crate::trace::Files;
use crate::*;

impl Checker {
    pub(super) fn workloads(&mut self, file: &ScenarioFile, files: &Files) -> Vec<Workload> {
        let list = KeyPath::from("workloads");
        if file.workloads.len() > limits::WORKLOADS {
            self.report(list, format!("is above asgsim's limit of {} workloads", limits::WORKLOADS));
            return Vec::new();
        }
        self.distinct(&list, Some("name"), file.workloads.iter().map(|keys| Some(keys.name.as_str())));
        let each = file.workloads.iter().enumerate().filter_map(|(index, keys)| {
            let workload = self.workload(keys, &list.to(index), files)?;
            self.arrival_limit(&workload, file.duration, list.to(index));
            Some(workload)
        });
        each.collect()
    }

    fn workload(&mut self, keys: &WorkloadKeys, path: &KeyPath, files: &Files) -> Option<Workload> {
        use WorkKind::*;
        let suited: [(_, _, &[_]); 4] = [
            ("queue_limit", keys.queue_limit.is_some(), &[Jobs, Requests, Load]),
            ("retry", keys.retry, &[Jobs]),
            ("worker", keys.worker.is_some(), &[Jobs]),
            ("reconnect_after", keys.reconnect_after.is_some(), &[Connections]),
        ];
        for (key, _, kinds) in suited.into_iter().filter(|(_, given, kinds)| *given && !kinds.contains(&keys.kind)) {
            self.report(path.to(key), format!("is for {}, not {}", kinds[0], keys.kind));
        }
        self.within(path.to("slots"), keys.slots, 1..=u32::MAX);
        self.trace_keys(keys, path);
        let worker = keys.worker.unwrap_or_default();
        self.at_least(path.to("worker").to("terminates_when_idle_for"), worker.terminates_when_idle_for, Span::SECOND);
        if keys.initial == Some(Initial::Steady) && keys.rate.is_none() {
            self.report(path.to("initial"), "only a `rate` can start in steady state");
        }
        let (source, trace) = self.source(keys, path, files)?;
        Some(Workload {
            name: keys.name.clone(),
            kind: keys.kind,
            service_time: keys.service_time.clone(),
            served_by: keys.served_by.clone(),
            slots: keys.slots.unwrap_or(if keys.kind == Connections { u32::MAX } else { 1 }),
            source,
            file: keys.file().map(String::from),
            trace,
            initial: keys.initial.unwrap_or(Initial::Steady),
            queue_limit: if keys.kind == Connections { 0 } else { keys.queue_limit.unwrap_or(u32::MAX) },
            retry: keys.retry,
            reconnect_after: keys.reconnect_after.clone(),
            worker,
        })
    }

    /// The workload's source and, if that is a file, how the file was read.
    fn source(&mut self, keys: &WorkloadKeys, path: &KeyPath, files: &Files) -> Option<(Source, Option<TraceSummary>)> {
        match (&keys.rate, &keys.arrivals, &keys.trace) {
            (Some(TextOrList::Text(rate)), None, None) => {
                return Some((Source::Rates([(Time::ZERO, *rate)].into()), None));
            }
            (Some(TextOrList::List(steps)), None, None) => {
                self.rising(steps.iter().map(|(from, _)| *from), &path.to("rate"));
                return Some((Source::Rates(steps.as_slice().into()), None));
            }
            (None, Some(TextOrList::List(times)), None) => {
                let mut times = times.clone();
                times.sort_unstable();
                return Some((Source::Arrivals(times.into()), None));
            }
            (None, Some(TextOrList::Text(_)), None) | (None, None, Some(_)) => {
                return self.trace(keys, path, files).map(|trace| (trace.source.clone(), trace.summary(keys)));
            }
            (None, None, None) => self.report(path.clone(), "needs a source: `rate`, `arrivals` or `trace`"),
            _ => self.report(path.clone(), "takes only one of `rate`, `arrivals` and `trace`"),
        };
        None
    }

    /// Requires a list of steps, each later than the one before.
    fn rising(&mut self, times: impl Iterator<Item = Time>, list: &KeyPath) {
        let mut last = None;
        for (index, time) in times.enumerate() {
            if let Some(last) = last.replace(time).filter(|last| *last >= time) {
                self.report(list.to(index), format!("is at {time}, but must come after the one before it, at {last}"));
            }
        }
        if last.is_none() {
            self.report(list.clone(), "is empty");
        }
    }

    fn arrival_limit(&mut self, workload: &Workload, duration: Option<Span>, path: KeyPath) {
        let arrivals = workload.source.expected_before(Time::ZERO + duration.unwrap_or(Span::HOUR));
        if workload.kind != WorkKind::Load && arrivals > limits::ARRIVALS as f64 {
            let (kind, limit) = (workload.kind, limits::ARRIVALS);
            let message = format!("would have about {arrivals:.1e} {kind} in all, above asgsim's limit of {limit}");
            self.report(path, message).help(r#"kind = "load" carries any rate, as averages"#);
        }
    }

    pub(super) fn balancer(&mut self, keys: &LoadBalancerKeys) -> LoadBalancer {
        let path = KeyPath::from("load_balancer");
        self.within(
            path.to("deregistration_delay"),
            keys.deregistration_delay,
            Span::ZERO..=LoadBalancer::LONGEST_DEREGISTRATION_DELAY,
        );
        self.within(
            path.to("health_check_interval"),
            keys.health_check_interval,
            Span::from_secs(5)..=Span::from_secs(300),
        );
        self.within(path.to("unhealthy_threshold"), keys.unhealthy_threshold, 2..=10);
        self.within(path.to("healthy_threshold"), keys.healthy_threshold, 2..=10);
        LoadBalancer::new(keys)
    }

    pub(super) fn faults(&mut self, faults: &[Fault]) {
        let list = KeyPath::from("faults");
        self.distinct(&list, Some("name"), faults.iter().map(|fault| fault.name.as_ref().map(Name::as_str)));
        for (index, fault) in faults.iter().enumerate() {
            self.at_least(list.to(index).to("every"), Some(fault.every), Span::SECOND);
            match (fault.kind, fault.lasts) {
                (FaultKind::ZoneOutage, None) => _ = self.missing(&list.to(index), "lasts"),
                (FaultKind::ZoneOutage | FaultKind::ImpairInstance | FaultKind::FailApp, _) | (_, None) => {}
                (kind, Some(_)) => _ = self.report(list.to(index).to("lasts"), format!("`{kind}` does not pass")),
            }
            if fault.zone.is_some() && fault.kind != FaultKind::ZoneOutage {
                self.report(list.to(index).to("zone"), "is only for `zone-outage`");
            }
            if fault.notice_after.is_some() && fault.kind != FaultKind::RebalanceRecommendation {
                self.report(list.to(index).to("notice_after"), "is only for `rebalance-recommendation`");
            }
        }
    }
}
