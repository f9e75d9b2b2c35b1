//! `pick`.

use super::*;

#[test]
fn each_rule_names_its_candidates_and_whom_it_spared() {
    insta::assert_snapshot!(Desk::new().asgsim("pick web.toml --count 5").exits(0).out);
}

#[test]
fn json_has_the_ties_of_every_pick() {
    let result = Desk::new().asgsim("pick web.toml -n 9 --set group.desired_capacity=8 --format json").exits(0).json();
    assert_eq!((&result["picks"][7]["tied"], &result["shortfall"]), (&serde_json::json!(["i-8"]), &1.into()));
}

#[test]
fn a_huge_count_takes_the_whole_fleet_and_is_summed_up() {
    let out = Desk::new().asgsim("pick web.toml --count 1000000000000 --set group.desired_capacity=10000").exits(0).out;
    assert_has(&out, "and 9,970 more");
    assert_has(&out, "999,999,990,000 instances cannot be picked");
    assert!(out.lines().count() < 100, "{out}");
}

#[test]
fn json_past_its_limit_is_refused_with_the_count_that_fits() {
    let arguments = "pick web.toml --count 201 --set group.desired_capacity=10000 --format json";
    Desk::new().asgsim(arguments).refuses(&["at most --count 200"]);
}

#[test]
fn only_a_group_with_a_name_is_offered_a_command_that_finds_its_ages() {
    let desk = Desk::new();
    let fleet = "instances = [{ id = 'a' }, { id = 'b' }]";
    desk.write(
        "a.toml",
        format!("{fleet}\n[group]\nmin_size = 0\nmax_size = 2\ntermination_policies = ['OldestInstance']"),
    );
    let unnamed = desk.asgsim("pick a.toml").exits(0).out;
    assert!(unnamed.contains("Ages that are not known") && !unnamed.contains("describe-instances"), "{unnamed}");
    assert_has(&desk.asgsim("pick a.toml --set group.name=web").exits(0).out, "Values=web");
}

#[test]
fn a_group_that_is_all_protected_is_told_so() {
    let out = Desk::new().asgsim("pick web.toml --set group.new_instances_protected_from_scale_in=true").exits(0).out;
    assert_has(&out, "rules out all 4: protected from scale-in");
    let listed = |second| {
        let fleet = format!("instances=[{{id='a',zone='a',protected=true}},{{id='b',zone='b',{second}}}]");
        Desk::new().asgsim(&format!("pick web.toml --set {fleet}")).exits(0).out
    };
    assert_has(&listed("protected=true"), "rules out all 2: protected from scale-in");
    assert_has(&listed("state='Standby'"), "rules out all 2: not in service, or else protected");
}

/// By the default policy, `b` is 5m from its next billing hour and `a` is 20m from its own.
const LISTED: &str = r#"
    start = "2026-03-02T09:00:00Z"
    group = { min_size = 0, max_size = 3 }
    instances = [
        { id = "a", launch_time = "2026-03-02T08:20:00Z" },
        { id = "b", age = "2h 55m" },
        { id = "c", age = "1m" },
    ]
"#;

#[test]
fn the_time_and_the_ages_are_shown_and_so_is_a_change_within_the_hour() {
    let out = sweep::unwrapped(&Desk::new().pipe(LISTED, "pick -").exits(0).out);
    for part in [
        "Next to go: b",
        "as of 2026-03-02T09:00:00Z",
        "! The answer changes in 5m, at 2026-03-02T09:05:00Z, when b begins a new billing hour. Then next to go is a.",
        "candidates b (2h 55m old, 5m to go) spared a (40m old, 20m to go) and c (1m old, 59m to go)",
    ] {
        assert_has(&out, part);
    }
    let json = Desk::new().pipe(LISTED, "pick - --format json").exits(0).json();
    assert_eq!(json["at"], "2026-03-02T09:00:00Z");
    assert_eq!(json["ages"], serde_json::json!({ "a": 2400, "b": 10_500, "c": 60 }));
    assert_eq!(json["change"], serde_json::json!({ "after": 300, "new_hour": "b", "picks": ["a"], "tied": ["a"] }));
}

#[test]
fn a_change_in_who_ties_names_them() {
    let unknown = "pick - --set instances.c={id='c'}";
    let says = |seed| sweep::unwrapped(&Desk::new().pipe(LISTED, &format!("{unknown} --seed {seed}")).exits(0).out);
    assert!((1..=8).map(says).any(|out| out.contains("Then a and c tie.")));
}

#[test]
fn an_answer_that_holds_says_nothing_of_a_change_and_an_unknown_age_is_called_so() {
    let oldest = "pick - --set group.termination_policies=['OldestInstance'] --set instances.c={id='c'}";
    let out = Desk::new().pipe(LISTED, oldest).exits(0).out;
    assert_has(&out, "c (age unknown) and b (2h 55m old)");
    assert!(!out.contains("The answer changes"), "{out}");
}
