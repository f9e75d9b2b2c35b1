//! `--report`, `--timeline` and `--samples`. What the pages' scripts do is tested in `tests/browser`.

use super::*;

const DAY: &str = include_str!("../browser/scenarios/day.toml");

/// What a run's page gives its scripts.
pub fn data_of(page: &str) -> Value {
    let json = page.split_once(r#"id="run">"#).unwrap().1.split_once("</script>").unwrap().0;
    serde_json::from_str(json).unwrap()
}

/// What a page says, without its scripts and on one line.
pub fn text_of(page: &str) -> String {
    let main = page.split_once("<main>").unwrap().1.split("<script").next().unwrap();
    let spaced = ["</time>", "</p>", "</h1>"].iter().fold(main.to_owned(), |text, end| text.replace(end, " "));
    let untagged: String = spaced.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text)).collect();
    sweep::unwrapped(&untagged)
}

fn samples_in(events: &str) -> Vec<Value> {
    let events = events.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    events.filter(|event| event["event"] == "sample").collect()
}

#[test]
fn a_lane_holds_an_instances_stages_at_their_times() {
    let desk = Desk::new();
    let plain = desk.asgsim("run web.toml");
    assert_eq!(desk.asgsim("run web.toml --report out.html").exits(0), plain);
    let data = data_of(&desk.read("out.html"));
    let told = |stretch: &Value| {
        let phase = &data["phases"][stretch[2].as_u64().unwrap() as usize]["name"];
        format!("{}..{} {}", stretch[0], stretch[1], phase.as_str().unwrap())
    };
    let lane =
        |place: usize| data["lanes"][place]["stretches"].as_array().unwrap().iter().map(told).collect::<Vec<_>>();
    assert_eq!(lane(0), ["0.0..600.0 in service", "600.0..900.0 held by hooks", "900.0..930.0 shutting down"]);
    assert_eq!(lane(3), ["0.0..3600.0 in service"]);
    assert_eq!(data["charts"][0]["series"][0]["steps"], serde_json::json!([[0.0, 4], [600.0, 2]]));
}

#[test]
fn a_failed_run_still_writes_its_report_with_the_verdict_first() {
    let desk = Desk::new();
    desk.asgsim("run web.toml --set lifecycle_hooks.drain.heartbeat_timeout=1m --report out.html").exits(1);
    assert_has(&desk.read("out.html"), r#"<main><header><h1><span class="bad">✗ Failed"#);
}

#[test]
fn a_report_of_too_many_instances_says_how_many_have_no_lane() {
    let desk = Desk::new();
    desk.write("big.toml", "duration = '1m'\ngroup = { min_size = 20003, max_size = 20003 }");
    assert_has(
        &desk.asgsim("run big.toml --report -").exits(0).out,
        "The first 20,000 instances have lanes; 3 more do not.",
    );
}

#[test]
fn names_stay_text_in_the_page_and_the_picture() {
    let desk = Desk::new();
    desk.write("hostile.toml", include_str!("../browser/scenarios/hostile.toml"));
    desk.asgsim("run hostile.toml --report out.html --timeline out.svg").exits(0);
    let (page, picture) = (desk.read("out.html"), desk.read("out.svg"));
    for markup in ["<img", "<script>", "<b ", "<!--", "<svg onload"] {
        assert!(!page.contains(markup) && !picture.contains(markup), "{markup}");
    }
    assert_has(&picture, "&lt;/title&gt;&lt;img");
    assert_eq!(data_of(&page)["lanes"][0]["id"], "</script><script>alert(2)</script>");
}

#[test]
fn the_readmes_picture_is_what_its_command_writes() {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
    let read = |name| fs::read_to_string(format!("{root}/{name}")).unwrap().replace('\r', "");
    let page = read("docs/contributing.md").replace("\\\n  ", "");
    let command = page.lines().find(|line| line.contains("--timeline timeline.svg")).unwrap();
    let (example, options) = command.strip_prefix("asgsim example ").unwrap().split_once(" | asgsim run - ").unwrap();
    let arguments = format!("run sim-configs/{example}.toml {}", options.replace("timeline.svg", "-"));
    let written = ran(Desk::new().command(&arguments).current_dir(root)).out;
    assert!(written == read("docs/timeline.svg"), "to bring it up to date, run this in docs/: {command}");
}

#[test]
fn samples_change_no_other_event_and_no_metric() {
    let desk = Desk::new();
    desk.write("day.toml", DAY);
    let plain = desk.asgsim("run day.toml --format json --events plain.jsonl");
    assert_has(&desk.read("plain.jsonl"), r#""event":"alarm""#);
    for (options, samples) in
        [("--samples 7s", 12_343), ("--samples 1m --report out.html", 1440), ("--report out.html", 0)]
    {
        assert_eq!(desk.asgsim(&format!("run day.toml --format json --events sampled.jsonl {options}")), plain);
        let sampled = desk.read("sampled.jsonl");
        assert_eq!(samples_in(&sampled).len(), samples);
        assert!(sampled.lines().filter(|line| !line.contains(r#""sample""#)).eq(desk.read("plain.jsonl").lines()));
    }
}

#[test]
fn a_sample_has_the_means_of_its_period_and_the_last_is_cut_short() {
    let desk = Desk::new();
    let jobs = "{ name = 'j', kind = 'jobs', arrivals = ['0s', '0s', '100s'], service_time = '25s' }";
    desk.write(
        "one.toml",
        format!("duration = '150s'\ngroup = {{ min_size = 1, max_size = 1 }}\nworkloads = [{jobs}]"),
    );
    let samples = samples_in(&desk.asgsim("run one.toml --events - --samples 100s").exits(0).out);
    let members = ["t", "arrival_rate", "cpu", "queue_length", "desired", "capacity", "in_service"];
    let read: Vec<_> = samples.iter().map(|sample| members.map(|member| sample[member].as_f64().unwrap())).collect();
    assert_eq!(read, [[100.0, 0.02, 50.0, 0.25, 1.0, 1.0, 1.0], [150.0, 0.02, 50.0, 0.0, 1.0, 1.0, 1.0]]);
}

#[test]
fn outputs_that_cannot_be_written_as_asked_are_refused_before_the_run() {
    let desk = Desk::new();
    desk.asgsim("run web.toml --samples 1m").refuses(&["--events"]);
    desk.asgsim("run web.toml --events - --samples 0s").refuses(&["too often", "1ms"]);
    desk.asgsim("run web.toml --report web.toml").refuses(&["is an input"]);
    desk.asgsim("run web.toml --report out --timeline ./out").refuses(&["two outputs"]);
    desk.asgsim("run web.toml --report - --events -").refuses(&["two outputs", "stdout"]);
    assert_eq!(desk.files(), ["web.toml"]);
}

#[test]
fn merged_shards_give_the_report_of_the_whole_sweep() {
    let desk = Desk::new();
    let sweep = "sweep web.toml --runs 3 --vary lifecycle_hooks.drain.heartbeat_timeout=1m,10m";
    desk.write(
        "shards",
        ["1/2", "2/2"].map(|part| desk.asgsim(&format!("{sweep} --shard {part}")).exits(0).out).concat(),
    );
    let whole = desk.asgsim(&format!("{sweep} --report -")).exits(0).out;
    assert_has(&whole, "<title>1m: 1m 30s</title>");
    assert_eq!(desk.asgsim("merge shards --report -").exits(0).out, whole);
    desk.asgsim(&format!("{sweep} --shard 1/2 --report out.html")).refuses(&["--shard", "--report"]);
}

#[test]
fn a_search_that_finds_nothing_says_so_in_its_report() {
    let desk = Desk::new();
    let tune = "tune web.toml --vary lifecycle_hooks.drain.heartbeat_timeout=1m..2m:1m --runs 5";
    assert_has(&desk.asgsim(&format!("{tune} --pass-rate 0.5 --report -")).exits(1).out, "✗ No value");
    assert_has(&desk.asgsim(&format!("{tune} --report -")).exits(1).out, "✗ Too few runs");
    desk.asgsim(&format!("{tune} --report web.toml")).refuses(&["is an input"]);
}

#[test]
fn an_outage_and_a_refresh_each_get_a_strip() {
    let desk = Desk::new();
    let outage = "[[actions]]\nat = '20m'\ndo = 'zone-outage'\nzone = 'a'\nlasts = '5m'\n";
    desk.write("web.toml", format!("{WEB}{outage}[[actions]]\nat = '40m'\ndo = 'start-instance-refresh'\n"));
    let strips = &data_of(&desk.asgsim("run web.toml --report -").out)["strips"];
    assert_eq!(strips[0]["title"], "Instance refresh");
    assert_eq!(
        strips[1]["tracks"][0]["turns"],
        serde_json::json!([[1200.0, "down", "loss"], [1500.0, "up again", "service"]])
    );
}

#[test]
fn a_study_shows_rejected_work_unasked_where_there_is_any() {
    let requests = "workloads=[{name='app',kind='requests',service_time=1,arrivals=[1,900]}]";
    let sweep =
        format!("sweep web.toml --runs 2 --set {requests} --set group.min_size=0 --vary actions.in.desired_capacity=");
    let shows = |values| Desk::new().asgsim(&format!("{sweep}{values}")).exits(0).out.contains("work_rejected");
    assert_eq!([shows("0,1"), shows("1,2")], [true, false]);
}
