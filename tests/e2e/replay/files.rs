//! The same history, in each of the shapes that users save it in.

use super::*;

fn notified(activity: &Value) -> (Value, &'static str) {
    let mut message = activity.clone();
    message["Details"] = serde_json::from_str(activity["Details"].as_str().unwrap()).unwrap();
    message["StatusCode"] = "InProgress".into();
    let is_launch = activity["Description"].as_str().unwrap().starts_with("Launching");
    (message, if is_launch { "Launch" } else { "Terminate" })
}

fn sns(activity: &Value) -> Value {
    let (mut message, kind) = notified(activity);
    message["Event"] = format!("autoscaling:EC2_INSTANCE_{}", kind.to_uppercase()).into();
    message
}

fn event_bridge(activity: &Value) -> Value {
    let (detail, kind) = notified(activity);
    json!({ "detail-type": format!("EC2 Instance {kind} Successful"), "source": "aws.autoscaling", "detail": detail })
}

#[test]
fn every_shape_gives_the_same_replay() {
    let (all, expected) = (morning().activities, replayed(&morning().text(), ""));
    let list = |wrap: &dyn Fn(&Value) -> Value| Value::from_iter(all.iter().map(wrap)).to_string();
    let lines = |wrap: &dyn Fn(&Value) -> Value| all.iter().map(|it| format!("{}\n", wrap(it))).collect::<String>();
    let envelope = |it: &Value| json!({ "Type": "Notification", "Message": sns(it).to_string() });
    let local = |it: &Value| {
        let mut activity = it.clone();
        let start: Timestamp = it["StartTime"].as_str().unwrap().parse().unwrap();
        activity["StartTime"] = start.display_with_offset(jiff::tz::offset(-8)).to_string().into();
        activity["EndTime"] = it["EndTime"].as_str().unwrap().parse::<Timestamp>().unwrap().as_second().into();
        activity
    };
    let renamed = |it: &Value| {
        json!({
            "Ended": it["EndTime"], "When": it["StartTime"], "What": it["Description"], "Why": it["Cause"],
            "Status": it["StatusCode"], "Where": it["Details"], "Group": "web",
        })
    };
    let row =
        |it: &Value| ["EndTime", "StartTime", "Cause", "Description", "Details"].map(|key| it[key].clone()).into();
    let mut still_open = all[4].clone();
    (still_open["StatusCode"], still_open["EndTime"]) = ("InProgress".into(), Value::Null);
    let test = json!({ "Service": "AWS Auto Scaling", "Event": "autoscaling:TEST_NOTIFICATION" });
    for text in [
        list(&Value::clone),
        format!("{}{}", json!({ "Activities": all[2..], "NextToken": "x" }), json!({ "Activities": all[..4] })),
        json!([{ "Activities": all[..2] }, { "Activities": all[2..] }]).to_string(),
        format!("{}{}", json!({ "Activity": still_open }), morning().text()),
        format!("{test}{}", lines(&sns)),
        list(&event_bridge),
        list(&envelope),
        lines(&|it| json!({ "Records": [{ "Sns": envelope(it) }] })),
        lines(&|it| json!({ "Messages": [{ "Body": envelope(it).to_string() }] })),
        lines(&|it| json!({ "events": [{ "timestamp": 1, "message": event_bridge(it).to_string() }] })),
        list(&event_bridge) + &morning().text(),
        list(&local),
        list(&Value::clone).replace(" EC2 ", "\u{a0}EC2\u{a0}"),
        list(&renamed),
        list(&renamed) + &morning().text(),
        list(&row),
    ] {
        assert_eq!(replayed(&text, "--group web"), expected, "{text}");
    }
}

#[test]
fn the_warm_pool_is_no_part_of_the_group() {
    let started =
        || cause(&[(0, format!("an instance was started {DIFFERENCE}, increasing the capacity from 0 to 1"))]);
    let launch =
        |log: Log, t, how| log.add(t, 50, format!("Launching a new EC2 instance {how} warm pool: i-1a"), started());
    let mut log = launch(launch(Log::of(0), 2.0, "into"), 100.0, "from");
    log.capacity = 1;
    let result = replayed(&log.scale_in(295, &["i-1a"]).text(), "");
    assert_eq!(
        [&result["counts"]["launched"], &result["measured"]["launch"]["n"], &result["picks"][0]["age"]],
        [1, 0, 300]
    );
}

#[test]
fn several_groups_need_a_choice_unless_only_one_is_described() {
    let (desk, both) = (Desk::new(), morning().but("AutoScalingGroupName", "api"));
    desk.pipe(&both.text(), "replay -").refuses(&["2 groups", "--group", "api, web"]);
    desk.pipe(&both.text(), "import - --group wbe").refuses(&["no activity is of a group named `wbe`"]);
    assert_eq!(replayed(&both.text(), "--group api")["counts"]["terminated"], 1);
    assert_eq!(replayed(&both.with(&[group(json!({}))]), "")["group"], "web");
    let other = group(json!({ "AutoScalingGroupName": "api" }));
    desk.pipe(&morning().with(&[other]), "replay -").refuses(&["those of group web", "describe api"]);
}

#[test]
fn a_template_that_leaves_the_name_to_the_deployment_gives_the_settings() {
    let properties = json!({ "MinSize": 0, "MaxSize": 4, "TerminationPolicies": ["NewestInstance"] });
    let template =
        json!({ "Resources": { "Fleet": { "Type": "AWS::AutoScaling::AutoScalingGroup", "Properties": properties } } });
    let steps = &replayed(&morning().with(&[template]), "")["picks"][0]["steps"];
    assert_eq!(each(steps, "rule"), json!(["eligible", "zone-balance", "NewestInstance"]));
}

#[test]
fn what_is_no_history_is_refused_with_its_cause() {
    let desk = Desk::new();
    for (text, cause) in [
        (r#"{"Activities": []}"#.into(), "six weeks"),
        (group(json!({})).to_string(), "describe-scaling-activities"),
        ("ACTIVITIES\t1\tweb".into(), "--output text"),
        ("<DescribeScalingActivitiesResponse>".into(), "XML"),
        (morning().but("StartTime", Value::Null).text(), "`activity-4` has no StartTime"),
        (morning().but("EndTime", "soon").text(), "EndTime that is not a time"),
        (morning().text()[..900].into(), "cut short"),
    ] {
        desk.pipe(&text, "replay -").refuses(&[cause]);
    }
    desk.pipe(&morning().text(), "replay - --instance 3a").refuses(&["did you mean `i-3a`"]);
}
