//! A custom termination policy in a run: what it is asked, and what comes of its answers.

use asgsim_engine::event::Cause;
use asgsim_engine::{Event, LazyQuestion, Observer, Question, Reply};
use asgsim_kernel::Time;
use asgsim_scenario::Market;
use serde_json::Value;

use crate::harness::*;

struct Function<F> {
    answer: F,
    now: Time,
    asked: Vec<(f64, Question)>,
    events: Vec<Value>,
}

impl<F: Fn(f64, &Question) -> Reply> Observer for Function<F> {
    fn observe(&mut self, event: &Event) {
        self.events.push(serde_json::to_value(event).unwrap());
    }

    fn ask_policy(&mut self, question: &LazyQuestion<'_>) -> Option<Reply> {
        let now = self.now.elapsed().as_secs_f64();
        self.asked.push((now, Question::clone(question)));
        Some((self.answer)(now, question))
    }

    fn keep_going(&mut self, now: Time) -> bool {
        self.now = now;
        true
    }
}

fn consult(case: &Case, answer: impl Fn(f64, &Question) -> Reply) -> (Run, Vec<(f64, Question)>) {
    let mut function = Function { answer, now: Time::ZERO, asked: Vec::new(), events: Vec::new() };
    let outcome = case.run_with(&mut function).unwrap();
    (Run { events: function.events, outcome }, function.asked)
}

fn custom(size: u32) -> Case {
    group(size).set("group.termination_policies=['Custom', 'OldestInstance']")
}

fn offer(ids: &[&str]) -> Reply {
    Reply::Offers(ids.iter().map(|id| (*id).into()).collect())
}

fn suggested(question: &Question) -> Vec<&str> {
    question.instances.iter().map(|instance| instance.id.as_str()).collect()
}

/// Offers nobody until `secs`, and then whoever is suggested.
fn relents_at(secs: f64) -> impl Fn(f64, &Question) -> Reply {
    move |now, question| if now < secs { offer(&[]) } else { offer(&suggested(question)) }
}

fn times(asked: &[(f64, Question)]) -> Vec<f64> {
    asked.iter().map(|(at, _)| *at).collect()
}

#[test]
fn the_question_is_narrowed_by_market_zone_and_protection() {
    let case = custom(5).set(
        "instances=[{ id = 'a1', zone = 'a', market = 'spot', instance_type = 'm5' }, { id = 'a2', zone = 'a' }, \
         { id = 'a3', zone = 'a', market = 'spot', protected = true }, { id = 'b1', zone = 'b', market = 'spot' }, \
         { id = 'b2', zone = 'b' }]",
    );
    let split = "group.mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity=50";
    let (_, asked) = consult(&case.set(split).desire(60, 4), relents_at(0.));
    let [(_, question)] = &asked[..] else { panic!("{asked:?}") };
    assert_eq!((question.cause, suggested(question), question.has_more_instances), (Cause::ScaleIn, vec!["a1"], false));
    assert_eq!(question.capacity, [("a".into(), Market::Spot, 1)]);
    assert_eq!(question.instances[0].instance_type, Some("m5".into()));
}

#[test]
fn a_question_lists_at_most_thirty_thousand() {
    let (_, asked) = consult(
        &custom(0).set("group.max_size=30001").set("group.desired_capacity=30001").desire(1, 30_000),
        relents_at(0.),
    );
    assert_eq!((asked[0].1.instances.len(), asked[0].1.has_more_instances), (30_000, true));
}

#[test]
fn the_order_of_an_answer_is_no_ranking() {
    let case = custom(3).desire(60, 2);
    let gone = |case: &Case, ids: &[&str]| consult(case, |_, _| offer(ids)).0.left()[0].1.to_owned();
    assert_eq!(gone(&case, &["i-3", "i-2"]), "i-2");
    let outdated = "instances=[{ id = 'new' }, { id = 'old', launch_template = 'web:1' }, { id = 'x' }]";
    let by_default = case.set("group.termination_policies=['Custom']").set("group.launch_template=web:2").set(outdated);
    assert_eq!(gone(&by_default, &["new", "old"]), "old");
}

#[test]
fn an_instance_outside_the_suggestions_can_go_and_the_zones_are_then_rebalanced() {
    let case = custom(3).set("group.availability_zones=['a', 'b']").desire(60, 2);
    let (run, asked) =
        consult(&case, |now, question| if now < 61. { offer(&["i-2"]) } else { offer(&suggested(question)) });
    assert_eq!(suggested(&asked[0].1), ["i-1", "i-3"]);
    assert_eq!(run.left(), [(60., "i-2", "scale-in"), (71., "i-1", "zone-rebalance")]);
}

#[test]
fn an_unusable_answer_removes_nobody_and_is_asked_again_after_eleven_seconds() {
    let case = custom(2).set("instances=[{ id = 'x' }, { id = 'safe', protected = true }]").desire(60, 1).desire(90, 2);
    for reply in [offer(&[]), offer(&["safe"]), offer(&["stranger"]), Reply::Failed("it crashed".into())] {
        let (run, asked) = consult(&case, |_, _| reply.clone());
        assert_eq!((run.left(), times(&asked)), (vec![], vec![60., 71., 82.]), "{reply:?}");
        assert_eq!(run.times("blocked", &[("reason", "custom-policy")]), [60.]);
        assert_eq!(run.outcome.findings.len(), usize::from(reply.failure().is_some()));
    }
}

#[test]
fn an_overrun_is_called_three_times_in_each_round_of_seventeen_seconds() {
    let (run, asked) = consult(&custom(2).desire(60, 1).desire(90, 2), |_, _| Reply::TimedOut);
    assert_eq!((run.left(), times(&asked)), (vec![], vec![60., 62., 64., 77., 79., 81.]));
    assert_eq!(run.outcome.findings[0].code, "custom-policy-failed");
}

#[test]
fn a_short_answer_is_taken_and_the_rest_is_asked_for_later() {
    let (run, asked) = consult(&custom(3).desire(60, 1), |_, question| offer(&suggested(question)[..1]));
    assert_eq!(run.left(), [(60., "i-1", "scale-in"), (71., "i-2", "scale-in")]);
    assert_eq!(asked.iter().map(|(_, question)| question.capacity[0].2).collect::<Vec<_>>(), [2, 1]);
}

#[test]
fn a_refresh_asks_for_an_hour_and_then_fails() {
    let case = custom(1).act(60, "start-instance-refresh", "");
    let (run, asked) = consult(&case, relents_at(f64::MAX));
    assert_eq!((run.left(), run.times("refresh", &[("to", "Failed")])), (vec![], vec![3660.]));
    assert!(asked.iter().all(|(at, question)| question.cause == Cause::InstanceRefresh && *at <= 3660.));
    let (run, _) = consult(&case, relents_at(80.));
    assert_eq!(run.left(), [(82., "i-1", "instance-refresh")]);
    assert_eq!(run.events("refresh", &[("to", "Successful")]).len(), 1);
}

#[test]
fn a_lifetime_replacement_asks_without_limit() {
    let case = custom(1).set("group.max_instance_lifetime=1d").set("instances=[{ id = 'x', age = '1d' }]");
    let (run, asked) = consult(&case, relents_at(6600.));
    assert_eq!((run.left(), asked[0].1.cause), (vec![(6600., "x", "max-lifetime")], Cause::MaxLifetime));
}

#[test]
fn a_rebalance_launches_only_once_it_has_an_offer_and_then_scales_in() {
    let case = custom(2).set("timing.launch=30").update(60, "availability_zones = ['a', 'b']");
    let (run, asked) = consult(&case, relents_at(70.));
    let causes: Vec<_> = asked.iter().map(|(at, question)| (*at, question.cause)).collect();
    assert_eq!(causes, [(60., Cause::ZoneRebalance), (71., Cause::ZoneRebalance), (101., Cause::ScaleIn)]);
    assert_eq!((run.at("i-3", "Pending"), run.left()), (71., vec![(101., "i-1", "zone-rebalance")]));
}

#[test]
fn health_replacement_and_the_terminate_call_do_not_ask() {
    let (run, asked) =
        consult(&custom(2).mark(60, "i-1", "Unhealthy").terminate(90, "i-2", true), relents_at(f64::MAX));
    assert_eq!((run.left().len(), asked.len()), (2, 0));
}

#[test]
fn a_model_that_offers_the_idle_waits_for_a_job_to_end() {
    let case = custom(1).set("group.custom_policy.returns=idle").work("jobs", "arrivals = [0], service_time = 1000");
    let run = case.desire(60, 0).run();
    assert_eq!((run.left(), run.metric("work_lost")), (vec![(1006., "i-1", "scale-in")], 0.));
}

#[test]
fn a_policy_with_no_model_is_a_finding() {
    let codes =
        |case: Case| asgsim_scenario::findings(&case.checked()).iter().map(|found| found.code).collect::<Vec<_>>();
    assert_eq!(codes(custom(1)), ["custom-policy-unanswered"]);
    assert_eq!(codes(group(1).update(60, "termination_policies = ['Custom']")), ["custom-policy-unanswered"]);
    assert_eq!(codes(custom(1).set("group.custom_policy.returns=idle")), [""; 0]);
}

#[test]
fn a_function_comes_first_and_once_and_is_never_latest() {
    let accepts = |list: &str| {
        let list = list.replace('F', "arn:aws:lambda:us-east-1:123456789012:function:choose");
        let toml = format!("group = {{ min_size = 0, max_size = 1, termination_policies = [{list}] }}");
        toml.parse::<asgsim_scenario::Scenario>().is_ok()
    };
    assert_eq!(["'F:7'", "'F:live', 'OldestInstance'", "'OldestInstance', 'Default'"].map(accepts), [true; 3]);
    assert_eq!(["'F:$LATEST'", "'OldestInstance', 'F'", "'F', 'F:7'"].map(accepts), [false; 3]);
}

#[test]
fn a_rebalance_that_the_function_holds_up_is_reported_once() {
    let case = custom(2).set("timing.launch=30").update(60, "availability_zones = ['a', 'b']");
    let (run, _) = consult(&case, |now, question| if now < 61. { offer(&suggested(question)) } else { offer(&[]) });
    assert_eq!((run.left(), run.times("blocked", &[("reason", "custom-policy")])), (vec![], vec![90.]));
}

#[test]
fn a_rebalance_obeys_a_function_that_offers_nobody_from_the_zone_given_up() {
    let case = custom(2).set("group.availability_zones=['a', 'b']").set("timing.launch=30");
    let answer = |now, _: &Question| offer(if now < 61. { &["i-1"] } else { &["i-2"] });
    let (run, _) = consult(&case.update(60, "availability_zones = ['b']"), answer);
    assert_eq!(run.left(), [(90., "i-2", "zone-rebalance")]);
}
