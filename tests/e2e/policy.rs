//! `--policy-command`, with shell scripts as the policy.

use serde_json::json;

use super::*;

/// The policy is asked once, a second before the end, for one of two.
const GROUP: &str = r#"duration = "61s"
timing = { preset = "instant" }
group = { name = "web", min_size = 0, max_size = 9000, desired_capacity = 2, termination_policies = ["Custom"] }
actions = [{ at = "1m", do = "set-desired-capacity", desired_capacity = 1 }]
"#;
const OFFER: &str = r#"echo '{"InstanceIDs": ["i-2"]}'"#;

fn with_script(desk: &Desk, script: &str, arguments: &str) -> Ran {
    desk.write("group.toml", GROUP);
    desk.write("my policy.sh", script);
    ran(desk.command(arguments).args(["--format", "json", "--policy-command", "sh 'my policy.sh'"]))
}

fn request(desk: &Desk) -> Value {
    serde_json::from_str(&desk.read("request")).unwrap()
}

#[test]
fn the_program_gets_the_lambda_request_and_its_answer_decides() {
    let desk = Desk::new();
    let script = format!("cat > request; {OFFER}");
    let result = with_script(&desk, &script, "run group.toml").exits(0).json();
    assert_eq!((result["metrics"]["terminated"].as_f64(), &result["findings"]), (Some(1.), &json!([])));
    let instance = |id| json!({ "AvailabilityZone": "a", "InstanceId": id, "InstanceType": "unknown", "InstanceMarketOption": "on-demand" });
    let expected = json!({
        "AutoScalingGroupARN": "arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:00000000-0000-0000-0000-000000000000:autoScalingGroupName/web",
        "AutoScalingGroupName": "web",
        "CapacityToTerminate": [{ "AvailabilityZone": "a", "Capacity": 1, "InstanceMarketOption": "on-demand" }],
        "Instances": [instance("i-1"), instance("i-2")],
        "Cause": "SCALE_IN",
    });
    assert_eq!(request(&desk), expected);
    let picks = with_script(&desk, &script, "pick group.toml").exits(0).json();
    assert_eq!((&picks["picks"][0]["tied"], &picks["notes"], request(&desk)), (&json!(["i-2"]), &json!([]), expected));
}

#[test]
fn on_alibaba_it_gets_the_function_compute_request() {
    let desk = Desk::new();
    let group = "group = { name = 'asg-1', min_size = 0, max_size = 1, removal_policies = ['CustomPolicy'] }";
    desk.write(
        "ecs.toml",
        format!("provider = 'alibaba'\n{group}\ninstances = [{{ id = 'x', instance_type = 'ecs.g7' }}]"),
    );
    let picks = with_script(&desk, r#"cat > request; echo '{"InstanceIds": ["x"]}'"#, "pick ecs.toml").exits(0).json();
    let expected = json!({
        "ScalingGroupARN": "acs:ess:cn-hangzhou:1234567890123456:scalinggroup/asg-1",
        "ScalingGroupId": "asg-1",
        "CapacityToRemove": [{ "ZoneId": "a", "Capacity": 1 }],
        "Instances": [{ "InstanceId": "x", "ZoneId": "a", "InstanceType": "ecs.g7", "ChargeType": "PostPaid" }],
    });
    assert_eq!((&picks["picks"][0]["instance"], request(&desk)), (&json!("x"), expected));
}

#[test]
fn a_crash_rubbish_or_a_flood_offers_nobody_and_is_reported() {
    let scripts = [
        (&*format!("{OFFER}; echo KeyError >&2; exit 3"), "3, saying: KeyError"),
        ("echo hello", "not JSON"),
        ("", "not JSON"),
        (r#"echo '{"InstanceIds": ["i-2"]}'"#, "\"InstanceIDs\""),
        (r#"echo '{"InstanceIDs": [2]}'"#, "\"InstanceIDs\""),
        ("yes", "more than 6 MiB"),
    ];
    for (script, words) in scripts {
        let result = with_script(&Desk::new(), script, "run group.toml").exits(0).json();
        assert_eq!(result["metrics"]["terminated"].as_f64(), Some(0.));
        assert_has(result["findings"][0]["message"].as_str().unwrap(), words);
    }
    assert_has(&with_script(&Desk::new(), "echo hello", "pick group.toml").exits(0).out, "not JSON");
}

#[test]
fn unread_input_a_long_log_and_a_child_that_holds_the_pipes_do_no_harm() {
    let script = format!("sleep 600 & head -c 1000000 /dev/zero >&2; {OFFER}");
    let picks = with_script(&Desk::new(), &script, "pick group.toml --set group.desired_capacity=2000").exits(0).json();
    assert_eq!(picks["picks"][0]["instance"], "i-2");
}

#[test]
fn a_hang_is_killed_with_its_children() {
    let desk = Desk::new();
    ran(Command::new("mkfifo").arg(desk.path("held"))).exits(0);
    let held = desk.path("held");
    // Reading ends only when the child that holds the other end is gone.
    let reader = std::thread::spawn(|| fs::read_to_string(held).unwrap());
    let result = with_script(&desk, "(echo began; sleep 30; echo survived) > held & wait", "run group.toml").exits(0);
    assert_has(&result.out, "did not answer within 2 s");
    assert_eq!(reader.join().unwrap(), "began\n");
}

#[test]
fn a_program_that_never_offers_anyone_stops_a_long_run() {
    let arguments = "run group.toml --set duration=1000d --policy-patience 50ms";
    with_script(&Desk::new(), r#"echo '{"InstanceIDs": []}'"#, arguments)
        .refuses(&["offered no instance", "--policy-patience"]);
}

#[test]
fn a_program_that_cannot_start_or_would_never_be_asked_is_refused() {
    let desk = Desk::new();
    with_script(&desk, OFFER, "run web.toml").refuses(&["no custom policy"]);
    desk.write("broken", "#!/no/such/interpreter\n");
    fs::set_permissions(desk.path("broken"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    for arguments in [
        "run group.toml --set duration=1s --policy-command ./absent",
        "pick group.toml --policy-command ./web.toml",
        "run group.toml --policy-command ./broken",
    ] {
        desk.asgsim(arguments).refuses(&["cannot start"]);
    }
}

#[test]
fn a_sweep_and_a_tuning_ask_the_program_and_a_replay_names_it() {
    let desk = Desk::new();
    let sweep = "sweep group.toml --runs 6 --set expect.terminated.max=0";
    let [one, many] = [1, 3].map(|jobs| with_script(&desk, OFFER, &format!("{sweep} --jobs {jobs}")).exits(0));
    assert_eq!(one, many);
    let point = &one.json()["points"][0];
    assert_eq!((&point["metrics"]["terminated"]["mean"], &point["findings"]), (&json!(1.0), &json!([])));
    assert_has(point["first_failure"]["command"].as_str().unwrap(), "--policy-command=sh 'my policy.sh'");
    let tune = "tune group.toml --set expect.terminated.min=1 --vary duration=1..3600:1h --pass-rate 0.3 --runs 4";
    assert_eq!(with_script(&desk, OFFER, tune).exits(0).json()["best"]["duration"], 3600);
    desk.asgsim(tune).exits(1);
}

#[test]
fn a_sweep_speaks_to_the_program_as_its_scenarios_provider_does() {
    let desk = Desk::new();
    let group = GROUP.replace(r#"termination_policies = ["Custom"]"#, r#"removal_policies = ["CustomPolicy"]"#);
    desk.write("ecs.toml", format!("provider = 'alibaba'\n{group}"));
    with_script(&desk, r#"cat > request; echo '{"InstanceIds": ["i-2"]}'"#, "sweep ecs.toml --runs 1").exits(0);
    assert_eq!(request(&desk)["ScalingGroupId"], "web");
}

#[test]
fn a_search_asks_the_program_and_blames_one_that_changes_its_answer() {
    let (desk, explore) = (Desk::new(), "explore group.toml --runs 1 --set expect.terminated.max=0 --out found.toml");
    with_script(&desk, OFFER, explore).exits(1);
    assert_has(&desk.read("found.toml"), "--policy-command");
    desk.asgsim(explore).exits(0);
    with_script(&desk, &format!("mkdir once && {OFFER}"), explore).refuses(&["the same answer"]);
}

#[test]
fn a_search_says_that_the_program_gave_no_usable_answer() {
    let (desk, explore) = (Desk::new(), "explore group.toml --runs 1");
    assert_has(&with_script(&desk, "exit 3", explore).err, "gave no usable answer");
    assert!(!with_script(&desk, OFFER, explore).err.contains("usable"));
}

#[test]
fn many_runs_have_no_result_if_the_program_fails_or_would_never_be_asked() {
    let (desk, nobody) = (Desk::new(), r#"echo '{"InstanceIDs": []}'"#);
    for command in ["sweep", "explore", "tune --set expect.terminated.min=1 --vary group.max_size=4..5"] {
        with_script(&desk, nobody, &format!("{command} group.toml --set duration=1000d --policy-patience 50ms"))
            .refuses(&["offered no instance", "--policy-patience"]);
        with_script(&desk, OFFER, &format!("{command} web.toml")).refuses(&["no custom policy"]);
    }
    with_script(&desk, OFFER, "sweep group.toml --shard 1/2").refuses(&["--shard", "--policy-command"]);
}

#[test]
fn the_manuals_command_spares_the_leader_where_there_is_python() {
    if Command::new("python3").arg("--version").output().is_err() {
        return eprintln!("skipped: there is no python3");
    }
    let (desk, page) = (Desk::new(), include_str!("../../docs/reference/custom-policies.md"));
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_asgsim-under-test"), desk.path("asgsim")).unwrap();
    let command = page.split("```").find_map(|block| block.strip_prefix("sh\n")).unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("PATH=\"$0:$PATH\"\n{command}")]).arg(desk.0.path());
    let out = ran(shell.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))).exits(0).out;
    assert_has(&out, "Next to go: i-2\n");
}
