//! Files of counts and arrivals, as people really have them.

mod quantities;
mod times;

use std::fs;

use asgsim_scenario::{Document, Invalid, Scenario, Source, findings};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::harness::with_group;

const TRACE: &str = "trace = 'in.csv'";
const ARRIVALS: &str = "arrivals = 'in.csv'";

fn document(keys: &str) -> Document {
    let workload = format!("workloads = [{{ name = 'web', kind = 'load', service_time = '1s', {keys} }}]");
    Document::parse("web.toml", &with_group(&format!("duration = '15m'\nload_balancer = {{}}\n{workload}"))).unwrap()
}

fn read(keys: &str, text: impl AsRef<[u8]>) -> Result<Scenario, Invalid> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.csv"), text).unwrap();
    document(keys).in_folder(folder.path()).scenario()
}

/// The source as `period: start=count ...`, or as its arrivals in seconds.
fn shown(scenario: &Scenario) -> String {
    match &scenario.workloads[0].source {
        Source::Counts(trace) => trace.counts.iter().fold(format!("{}:", trace.period), |shown, (start, count)| {
            format!("{shown} {}={count}", start.as_secs_f64())
        }),
        Source::Arrivals(times) => format!("{:?}", times.iter().map(|time| time.as_secs_f64()).collect::<Vec<_>>()),
        Source::Rates(_) => panic!("a file gave rates"),
    }
}

#[track_caller]
fn assert_reads(keys: &str, text: &str, expected: &str) {
    assert_eq!(
        read(keys, text).map(|scenario| shown(&scenario)).map_err(|e| e.to_string()).as_deref(),
        Ok(expected),
        "{text}"
    );
}

#[track_caller]
fn assert_refused(keys: &str, text: &str, words: &[&str]) {
    let report = read(keys, text).map(|scenario| shown(&scenario)).expect_err(text).to_string();
    assert!(report.contains("in.csv: ") && words.iter().all(|word| report.contains(word)), "{words:?}:\n{report}");
}

fn trace_with(keys: &str) -> String {
    format!("{TRACE}, {keys}")
}

const CLEAN: &str = "5m: 0=10 300=1200.5 600=7";

const LAYOUTS: &[&str] = &[
    "time,count\n2026-01-05T09:00:00Z,10\n2026-01-05T09:05:00Z,1200.5\n2026-01-05T09:10:00Z,7\n",
    "\u{feff}sep=;\r\nZeit;Anzahl;\r\n05.01.2026 09:00;10;\r\n05.01.2026 09:05;1.200,5;\r\n05.01.2026 09:10;7;\r\n;;\r\n",
    "Requests, by period\nExported,2026-02-01\n\ntime,n\n2026-01-05 09:10,7\n\n2026-01-05 09:00,10\n\
     2026-01-05 09:05,\"1,200.5\"\nTotal,1217.5\nSource: the balancer\n",
    "Id,m1\nStatusCode,Complete\nMessages,\nFull label,web RequestCount\nLabel,RequestCount\n\
     2026/01/05 09:00:00,10\n2026/01/05 09:05:00,1200.5\n2026/01/05 09:10:00,7\n",
    "count\tt\r10\t0\r1 200,5\t300\r7\t600",
    "```csv\nt,n\n0,10\n300,1200.5\n600,7\n```\n",
    "0 10\n300   1200.5\n600 7",
    ",Date,Time,Zone,Hits\n0,1/13/26,11:55 PM,a,10\n1,1/14/26,12:00 AM,a,1200.5\n2,1/14/26,12:05 AM,a,7\n",
    "# saved by a script\nminute|n\n0|10\nminute|n\n5|1.2005e3\n# resumed\n10|7\n",
    r#"{"MetricDataResults": [
        {"Id": "m1", "Timestamps": ["2026-01-05T09:10:00+00:00"], "Values": [7.0], "StatusCode": "PartialData"},
        {"Id": "m1", "Timestamps": ["2026-01-05T09:05:00+00:00", "2026-01-05T09:00:00+00:00"],
         "Values": [1200.5, 10.0], "StatusCode": "Complete"}]}"#,
    r#"{"Datapoints": [{"Timestamp": 1767603900, "Sum": 1200.5, "Average": 1}, {"Timestamp": 1767603600, "Sum": 10},
        {"Timestamp": 1767604200, "Sum": 7}]}"#,
    // What `--query` leaves of those two.
    r#"[{"Timestamp": "2026-01-05T09:00:00Z", "Maximum": 1, "Sum": 10.0, "Unit": "Count"},
        {"Timestamp": "2026-01-05T09:05:00Z", "Maximum": 1, "Sum": 1200.5, "Unit": "Count"},
        {"Timestamp": "2026-01-05T09:10:00Z", "Maximum": 1, "Sum": 7.0, "Unit": "Count"}]"#,
    r#"[{"n": 10, "t": "2026-01-05T09:00Z"}, {"t": "2026-01-05T09:05Z", "n": 1200.500}, {"n": 7, "t": "2026-01-05T09:10Z"}]"#,
    r#"[["2026-01-05T09:00Z", 10], ["2026-01-05T09:05Z", 1200.5], ["2026-01-05T09:10Z", 7]]"#,
    r#"[{"Id": "m1", "Timestamps": [0, 300, 600], "Values": [10, 1200.5, 7], "StatusCode": "Complete"}]"#,
    r#"{"Id": "m1", "Label": "RequestCount", "Timestamps": [0, 300, 600], "Values": [10, 1200.5, 7]}"#,
    r#"[["2026-01-05T09:10Z", "2026-01-05T09:05Z", "2026-01-05T09:00Z"], [7, 1200.5, 10]]"#,
];

#[test]
fn every_layout_gives_the_same_counts() {
    LAYOUTS.iter().for_each(|text| assert_reads(TRACE, text, CLEAN));
}

#[test]
fn any_encoding_gives_the_same_counts() {
    let text = "Zeit;Anfragen (Größe)\n09:00;10\n09:05;1\u{a0}200,5\n09:10;7\n";
    let windows_1252 = |text: &str| text.chars().map(|c| u8::try_from(c).unwrap()).collect::<Vec<_>>();
    let utf_16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    for bytes in [text.into(), windows_1252(text), utf_16(u16::to_le_bytes), utf_16(u16::to_be_bytes)] {
        for keys in [TRACE.into(), trace_with("trace_column = 'Anfragen (Größe)'")] {
            assert_eq!(shown(&read(&keys, &bytes).unwrap()), CLEAN);
        }
    }
    assert_eq!(shown(&read(ARRIVALS, windows_1252("time (µs)\n0\n250000")).unwrap()), "[0.0, 0.25]");
}

#[test]
fn a_summary_says_how_the_file_was_read() {
    let said = |keys: &str, text| read(keys, text).unwrap().traces().next().unwrap().to_string();
    assert_eq!(
        said(&trace_with("trace_scale = 2"), "time,rps\n09:00,100\n09:05,1500\n09:15,200"),
        "Trace of web: in.csv, column \"rps\" as a rate per 1s times 2, period 5m, span 20m, total 1,080,000, peak 3,000/s"
    );
    assert_eq!(
        said(TRACE, "0,1\n7200,1.5"),
        "Trace of web: in.csv, column \"2\", period 2h, span 4h, total 2.5, peak 0.75/h"
    );
    assert_eq!(
        said(ARRIVALS, "t\n0\n60\n61\n119\n120"),
        "Trace of web: in.csv, column \"t\", one arrival a row, span 2m, total 5, peak 3/m"
    );
}

#[test]
fn a_number_that_could_be_thousands_needs_its_mark() {
    assert_refused(TRACE, "t;n\n0;987\n60;1.234", &["row 3", "1.234 or 1234", "trace_decimal_mark"]);
    assert_refused(TRACE, "t,n\n0,987\n60,\"1,234\"", &["row 3", "1234 or 1.234"]);
    assert_reads(&trace_with("trace_decimal_mark = 'comma'"), "t;n\n0;987\n60;1.234", "1m: 0=987 60=1234");
    assert_reads(TRACE, "t;n\n0;0,5\n60;1.234", "1m: 0=0.5 60=1234");
    assert_reads(TRACE, "t,n\n0,987.000\n60,1.234", "1m: 0=987 60=1.234");
}

#[test]
fn what_could_be_misread_is_refused_with_its_row() {
    for (text, words) in [
        ("t,n\r\n\r\n0,1\r\n\r\n60,-2", ["row 5", "negative"]),
        ("t,n\n0,1\n60,many", ["row 3", "\"many\" is not a number"]),
        ("t,n\n0,1\n60,1,234", ["row 3", "more cells"]),
        ("t;n\n0;1,5\n60;2.5", ["row 3", "another decimal mark"]),
        ("t,n\n0,1\n60,2\n60,2", ["row 4", "repeats the time of row 3"]),
        ("t,n\n0,1\n60,2\n,3", ["row 4", "no time"]),
        ("t,n\n0,1\n300,1\n420,1\n720,1", ["row 4", "trace_period"]),
        ("t,n\n0,1", ["only one row", "trace_period"]),
        ("t,n\noops,1\n60,2\n120,3", ["row 2", "oops"]),
        ("2026-02-30,1\n2026-03-01,2\n2026-03-02,3", ["row 1", "not a valid time"]),
        ("2026-01-05T09:00Z,1\n2026-01-05T09:05,2", ["row 2", "no UTC offset"]),
        ("t,n\n1767603600,1\n1767603660000,2", ["row 3", "ten years"]),
        ("t,n\n1.7676E+09,1\n1.7677E+09,2", ["row 2", "last digits"]),
        ("time,n\n46027.25,1\n46027.5,2", ["row 2", "spreadsheet"]),
        ("23:55,1\n00:00,2", ["row 2", "no date"]),
        ("t,n,note\n0,1,\"oh\n60,2,\n120,3,", ["row 2", "never closed"]),
        ("id,n\n1,5\n2,6", ["row 2", "trace_time_column"]),
        ("time,Average\n0,1\n60,2", ["not a count", "Sum"]),
        ("t,n\n0,\u{1b}[2J\n60,1", ["row 2", "\\u{1b}"]),
        ("// saved\n{\"Datapoints\": []}", ["not CloudWatch's JSON", "line 1"]),
        ("```json\n[[0, 1], [60, 2]]\n```", ["not CloudWatch's JSON", "line 1"]),
        ("PK\u{3}\u{4}\0\0xl/workbook.xml", ["is not text", "as CSV"]),
        ("[]", ["has no datapoints", "time range"]),
        ("[[0, 1], [60, 2], 3]", ["datapoint 3", "is not a time with its statistics"]),
        ("t,rps\n0,1e308\n60,1", ["too large", "trace_column"]),
        ("", ["is empty", "time"]),
    ] {
        assert_refused(TRACE, text, &words);
    }
}

#[test]
fn one_of_several_series_must_be_picked() {
    let csv = "t,ok,failed\n0,8,1\n60,6,2";
    let json = r#"{"MetricDataResults": [{"Id": "a", "Label": "ok", "Timestamps": [0, 60], "Values": [8, 6]},
        {"Id": "b", "Label": "failed", "Timestamps": [0, 60], "Values": [1, 2]}]}"#;
    for text in [csv, json] {
        assert_refused(TRACE, text, &["trace_column", "\"ok\"", "\"failed\""]);
        assert_refused(&trace_with("trace_column = 'lost'"), text, &["\"lost\"", "\"failed\""]);
        assert_reads(&trace_with("trace_column = 'Failed', trace_scale = 1.5"), text, "1m: 0=1.5 60=3");
    }
    assert_reads(&trace_with("trace_column = '2'"), csv, "1m: 0=8 60=6");
}

#[test]
fn cloudwatch_output_that_is_no_whole_count_is_refused() {
    let peaks = r#"{"Datapoints": [{"Timestamp": "2026-01-05T09:00:00Z", "Maximum": 1.234, "Unit": "Count"}]}"#;
    assert_refused(TRACE, peaks, &["\"Maximum\" is not a count", "Sum"]);
    assert_reads(&trace_with("trace_column = 'Maximum', trace_scale = 1, trace_period = '1m'"), peaks, "1m: 0=1.234");
    assert_refused(ARRIVALS, peaks, &["`trace`"]);
    let partial = r#"{"MetricDataResults": [{"Timestamps": [0], "Values": [1], "StatusCode": "PartialData"}]}"#;
    assert_refused(TRACE, partial, &["incomplete"]);
}

#[test]
fn a_given_period_takes_irregular_rows_that_do_not_overlap() {
    let text = "t,n\n0,1\n300,2\n400,3";
    assert_reads(&trace_with("trace_period = '1m'"), text, "1m: 0=1 300=2 400=3");
    assert_refused(&trace_with("trace_period = '5m'"), text, &["row 4", "less than a period"]);
}

#[test]
fn arrivals_are_sorted_and_keep_their_repeats_and_fractions() {
    for text in [
        "id,at,bytes\n1,2026-01-05 09:00:02.25,9\n2,2026-01-05 09:00:01,9\n3,2026-01-05 09:00:01,9",
        "1767603602250\n1767603601000\n1767603601000",
        "seconds\n2,25\n1\n1",
        "time_ms;size\n1250;3\n0;4\n0;5",
        "end,start\n2026-01-06,2026-01-05 9:00:01.25\n2026-01-06,2026-01-05 9:00\n2026-01-06,2026-01-05 9:00",
    ] {
        assert_reads(ARRIVALS, text, "[0.0, 0.0, 1.25]");
    }
    assert_reads(ARRIVALS, "date,timestamp\n2026-01-05,1767603600\n2026-01-05,1767603602", "[0.0, 2.0]");
    assert_refused(ARRIVALS, "date,hour\n2026-01-05,9\n2026-01-05,10", &["several columns of times"]);
    assert_refused(ARRIVALS, "a,b\n2026-01-05,2026-01-06", &["several columns of times"]);
}

#[test]
fn gaps_and_a_poor_fit_with_the_run_are_findings() {
    let of_trace = |finding: &asgsim_scenario::Finding| finding.code.starts_with("trace-");
    let found = |text| Vec::from_iter(findings(&read(TRACE, text).unwrap()).into_iter().filter(of_trace));
    let [gaps] = &found("t,n\n0,1\n60,1\n120,\n180,1\n240,1\n600,1")[..] else { panic!("not one finding") };
    assert_eq!(gaps.code, "trace-gaps");
    assert!(gaps.message.contains("2 gaps, 6m in all; the first is 1m long, at 2m"), "{}", gaps.message);
    assert_eq!(found(LAYOUTS[0]), []);
    assert!(found("0,1\n300,1\n600,NaN")[0].message.contains("a gap of 5m at 10m"));
    assert_eq!(found("0,1\n600,1")[0].code, "trace-longer-than-run");
    assert_eq!(found("0,1\n60,1")[0].code, "trace-shorter-than-run");
}

#[test]
fn clones_share_what_was_read_and_paths_can_be_made_absolute() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in.csv");
    fs::write(&path, LAYOUTS[0]).unwrap();
    let original = document(TRACE).in_folder(folder.path());
    let clone = original.clone();
    assert_eq!(original.input_files(), std::slice::from_ref(&path));

    let mut elsewhere = document(TRACE);
    assert!(elsewhere.scenario().is_err());
    elsewhere.set(&original.absolute_paths().unwrap()).unwrap();
    assert_eq!(shown(&elsewhere.scenario().unwrap()), CLEAN);

    original.scenario().unwrap();
    fs::remove_file(path).unwrap();
    assert_eq!(shown(&clone.scenario().unwrap()), CLEAN);
}

#[test]
fn a_folder_and_keys_without_a_file_are_refused() {
    let report = |keys| document(keys).scenario().unwrap_err().to_string();
    assert!(report("trace = '.'").contains("not a regular file"));
    assert!(report("rate = '1/s', trace_scale = 2").contains("trace_scale: is only for a `trace`"));
}

#[test]
fn a_file_with_too_many_columns_is_told_so() {
    let (keys, rows) = ("trace = 'in.csv', trace_column = '2'", |counts| {
        ["0", "60"].map(|time| time.to_owned() + &",7".repeat(counts)).join("\n")
    });
    let header = |counts| format!("time{}\n", ",n".repeat(counts));
    assert_reads(keys, &(header(999) + &rows(999)), "1m: 0=7 60=7");
    assert_refused(keys, &(header(1000) + &rows(1000)), &["row 1: is above asgsim's limit of 1000 columns"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_file_gives_an_error_or_a_sound_source(
        text in select(LAYOUTS),
        keys in select(&[TRACE, ARRIVALS, "trace = 'in.csv', trace_period = '1m', trace_column = '2'"][..]),
        edits in prop::collection::vec((any::<Index>(), 0..40_usize, select(&[
            "", "\"", ",", ";", "\n", "\r", "\0", "-", ".", ":", " ", "é", "\u{feff}", "e38", "e-40", "0", "{",
            "99999999999999999999999999999", "Total",
        ][..])), 1..5),
    ) {
        let mut text: Vec<_> = text.chars().collect();
        for (at, cut, put) in edits {
            let at = at.index(text.len() + 1);
            text.splice(at..text.len().min(at + cut.saturating_sub(20)), put.chars());
        }
        match read(keys, String::from_iter(text)) {
            Err(invalid) => prop_assert!(invalid.problems().all(|problem| problem.help.is_some())),
            Ok(scenario) => {
                findings(&scenario);
                let is_sound = match &scenario.workloads[0].source {
                    Source::Counts(trace) => trace.counts.iter().all(|(_, count)| count.is_finite() && *count >= 0.0)
                        && trace.counts.windows(2).all(|pair| pair[0].0 + trace.period <= pair[1].0),
                    Source::Arrivals(times) => times.is_sorted() && times[0].elapsed().is_zero(),
                    Source::Rates(_) => false,
                };
                prop_assert!(is_sound);
            }
        }
    }
}
