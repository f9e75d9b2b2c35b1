//! Alarms sleep while nothing can change, and nobody can tell.

use asgsim_engine::{Event, EventKind};
use asgsim_kernel::{Seed, Stream, Time};

use super::*;
use crate::harness::group;

const CPU: &str = "ASGAverageCPUUtilization";

fn steps_and_events(case: &Case) -> (u64, Vec<Event>) {
    let (engine, events) = case.stepped_to(Time::NEVER);
    (engine.steps(), events)
}

#[test]
fn a_quiet_year_costs_what_a_quiet_hour_does() {
    let fleet = group(500).set("group.max_size=500").set("group.min_size=500").set("timing.preset=typical");
    // On target, in ALARM at the least size, and in ALARM at the greatest.
    for rate in ["'2250/s'", "'10/s'", "'4500/s'"] {
        let case = fleet.tracking(CPU, 50.0).averaged_load(rate);
        let [hour, year] = ["1h", "365d"].map(|length| steps_and_events(&case.set(&format!("duration={length}"))).0);
        assert!(hour == year && year < 50, "{rate}: {hour} steps for an hour, {year} for a year");
    }
}

#[test]
fn an_alarm_sleeps_through_a_long_cooldown() {
    let case = group(1).simple("out", HIGH, CHANGE, 1).signal("[0, 90]").set("group.default_cooldown=100d");
    let case = case.set("duration=365d");
    assert_eq!(case.moves().len(), 4);
    assert!(steps_and_events(&case).0 < 60);
}

struct Dice(Stream);

impl Dice {
    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.below(choices.len())]
    }

    /// Rising times in the first six hours, many of them on whole minutes.
    fn times(&mut self, count: usize) -> Vec<u32> {
        let mut times: Vec<_> =
            (0..count).map(|_| self.0.below(360) as u32 * 60 + self.one_of(&[0, 0, 1, 25, 59])).collect();
        times.sort_unstable();
        times.dedup();
        times
    }

    fn points(&mut self, values: &[&str]) -> String {
        self.times(7).into_iter().map(|at| format!("[{at}, {}],", self.one_of(values))).collect()
    }

    fn alarm(&mut self, operator: &str) -> String {
        let (metric, threshold) =
            self.one_of(&[("m", 40), (CPU, 40), ("QueueLength", 1), ("ALBRequestCountPerTarget", 200)]);
        let (period, (needed, judged)) = (self.one_of(&[10, 30, 60, 60, 300]), self.one_of(&[(1, 1), (2, 3), (3, 3)]));
        let statistic = self.one_of(&["Average", "Sum", "Minimum", "Maximum"]);
        let missing = self.one_of(&["missing", "ignore", "breaching", "notBreaching"]);
        format!(
            "metric = '{metric}', comparison_operator = '{operator}', threshold = {threshold}, period = {period}, \
             evaluation_periods = {judged}, datapoints_to_alarm = {needed}, statistic = '{statistic}', \
             treat_missing_data = '{missing}'"
        )
    }

    fn add_policy(&mut self, case: &Case, name: &str) -> Case {
        let (operator, amount, bounds) = self.one_of(&[(">", 2, (Some(0), None)), ("<", -1, (None, Some(0)))]);
        let pause = self.one_of(&[0, 45, 600, 3000]);
        let set = |case: Case, key: &str| case.set(&format!("scaling_policies.{name}.{key}={pause}"));
        match self.0.below(3) {
            0 => set(case.simple(name, &self.alarm(operator), CHANGE, amount), "cooldown"),
            1 => {
                let steps = [(bounds.0, bounds.1, amount)];
                set(case.steps(name, &self.alarm(operator), CHANGE, &steps), "estimated_instance_warmup")
            }
            _ => case.tracking(self.one_of(&["m", CPU, "BacklogPerInstance"]), 50.0),
        }
    }

    fn add_action(&mut self, case: &Case, at: u32) -> Case {
        match self.0.below(5) {
            0 => case.desire(at, self.one_of(&[1, 4, 8])),
            1 => case.hit(at, "crash-instance", "oldest"),
            2 => case.update(at, &format!("min_size = {}", self.one_of(&[0, 3]))),
            3 => case.act(at, "suspend-processes", "scaling_processes = ['AlarmNotification']"),
            _ => case.act(at, "resume-processes", ""),
        }
    }

    fn case(&mut self) -> Case {
        let mut case = group(4).set("duration=7h").set("group.max_size=8");
        case = case.set(self.one_of(&["timing.preset=instant", "timing.preset=typical"]));
        if self.0.chance(0.5) {
            case = case.set(&format!("timing.metric_delay={}", self.one_of(&["25", "{ exponential = 90 }", "200"])));
        }
        case = case.signal(&self.points(&["0", "30", "45", "90", "'missing'"]));
        case = case.averaged_load(&format!("[{}]", self.points(&["'0/s'", "'5/s'", "'18/s'", "'40/s'"])));
        let (kind, arrivals) = (self.one_of(&["jobs", "requests"]), self.times(12));
        let length = self.one_of(&[20, 60, 5000]);
        case =
            case.set(&format!("workloads.few={{ kind = '{kind}', service_time = {length}, arrivals = {arrivals:?} }}"));
        if self.0.chance(0.4) {
            case = case.hook("drain", "terminating", "heartbeat_timeout = '20m'");
        }
        if self.0.chance(0.4) {
            case = case.set("load_balancer.deregistration_delay=90");
        }
        case = ["p", "q", "r"][self.0.below(3)..].iter().fold(case, |case, name| self.add_policy(&case, name));
        self.times(4).into_iter().fold(case, |case, at| self.add_action(&case, at))
    }
}

#[test]
fn sleeping_gives_the_same_events_as_staying_awake() {
    // An alarm that never goes off, on a signal that never rests, keeps every alarm awake.
    let restless: String = (0..210).map(|point| format!("[{}, {}],", point * 120, point % 2)).collect();
    let quiet_alarm = "metric = 'noise', comparison_operator = '>', threshold = 9";
    let (mut asleep_steps, mut awake_steps, mut by_policy) = (0, 0, 0);
    for seed in 0..150 {
        let case = Dice(Seed::new(seed).stream()).case().simple("bystander", quiet_alarm, CHANGE, 0);
        let asleep = steps_and_events(&case.set("signals.noise.points=[[0, 0]]"));
        let awake = steps_and_events(&case.set(&format!("signals.noise.points=[{restless}]")));
        let difference = asleep.1.iter().zip(&awake.1).find(|(asleep, awake)| asleep != awake);
        assert_eq!((difference, asleep.1.len()), (None, awake.1.len()), "seed {seed}");
        assert!(awake.0 >= 419, "seed {seed} slept");
        (asleep_steps, awake_steps) = (asleep_steps + asleep.0, awake_steps + awake.0);
        let is_by_policy = |event: &Event| matches!(event.kind, EventKind::Desired { by: Some(_), .. });
        by_policy += usize::from(asleep.1.iter().any(is_by_policy));
    }
    assert!(asleep_steps * 3 < awake_steps * 2, "{asleep_steps} steps asleep, {awake_steps} awake");
    assert!(by_policy > 100, "policies acted in only {by_policy} scenarios");
}

#[test]
fn an_alarm_that_has_nothing_to_say_costs_no_step_of_its_own() {
    let restless: String = (0..120).map(|minute| format!("[{}, {}],", minute * 60, minute % 2)).collect();
    let start = group(1).signal(&restless).set("timing={}");
    let with =
        |count| (0..count).fold(start.clone(), |case, number| case.set(&format!("alarms.a{number}={{ {HIGH} }}")));
    // Each has one step, in which it turns OK.
    assert_eq!(steps_and_events(&with(21)).0, steps_and_events(&with(1)).0 + 20);
}
