//! A column's name says whether its numbers are counts, a rate, or no traffic at all.

use super::*;

fn csv(name: &str) -> String {
    format!("time,\"{name}\"\n2026-01-05 09:00,120\n2026-01-05 09:05,240\n")
}

/// The CloudWatch console's export of one series.
fn console(status: &str, full_label: &str, label: &str) -> String {
    let rows = "2026/01/05 09:00:00,120\n2026/01/05 09:05:00,240\n";
    format!("Id,m1\nStatusCode,{status}\nMessages,\nFull label,{full_label}\nLabel,{label}\n{rows}")
}

fn metric_data(id: &str, label: &str) -> String {
    format!(
        r#"{{"MetricDataResults": [{{"Id": "{id}", "Label": "{label}", "Timestamps": [0, 300], "Values": [120, 240]}}]}}"#
    )
}

fn statistics(label: &str, statistic: &str, unit: &str) -> String {
    let point = |time, value| format!(r#"{{"Timestamp": {time}, "{statistic}": {value}, "Unit": "{unit}"}}"#);
    format!(r#"{{"Label": "{label}", "Datapoints": [{}, {}]}}"#, point(0, 120), point(300, 240))
}

const AS_COUNTS: &str = "5m: 0=120 300=240";
const PER_SECOND: &str = "5m: 0=36000 300=72000";

#[test]
fn a_rate_is_converted_by_the_unit_in_its_name() {
    for (names, counts) in [
        (&["Requests per second", "rps", "QPS", "req/s", "reqs / sec", "requestsPerSecond"][..], PER_SECOND),
        (&["http_requests_per_sec", "Rate (1/s)", "Average RPS", "Anfragen pro Sekunde"], PER_SECOND),
        (
            &["Web:rps", "HTTP:Requests/s", "req_s", "requests_sec", "RequestsSec", "reqpersec", "requests /s"],
            PER_SECOND,
        ),
        (&["Requests each second", "Requests a second", "Anfragen/Sek.", "请求数/秒", "每秒请求数"], PER_SECOND),
        (&["req/min", "Requests per minute", "rpm", "jobs/m", "requests_per_min"], "5m: 0=600 300=1200"),
        (&["orders/h", "Jobs per hour"], "5m: 0=10 300=20"),
        (&["req/10s", "requests per 10 seconds"], "5m: 0=3600 300=7200"),
        (&["requests per 5 min", "req/5m"], AS_COUNTS),
    ] {
        for name in names {
            for text in [csv(name), console("Complete", name, name), metric_data("e1", name)] {
                assert_reads(TRACE, &text, counts);
            }
        }
    }
    assert_reads(TRACE, "time,requests\nUTC,per second\n09:00,120\n09:05,240", PER_SECOND);
    assert_reads(TRACE, "time,requests\nUTC,1/s\n09:00,120\n09:05,240", PER_SECOND);
    assert_reads(TRACE, "time,value,unit\n09:00,120,req/s\n09:05,240,req/s", PER_SECOND);
    assert_reads(TRACE, &metric_data("rps", "Expression1"), PER_SECOND);
}

#[test]
fn a_column_and_a_scale_together_take_the_values_as_they_are() {
    assert_reads(&trace_with("trace_column = 'rps', trace_scale = 300"), &csv("rps"), PER_SECOND);
    assert_reads(&trace_with("trace_column = 'Average', trace_scale = 300"), &csv("Average"), PER_SECOND);
    assert_reads(&trace_with("trace_column = 'rps'"), &csv("rps"), PER_SECOND);
    assert_reads(&trace_with("trace_scale = 0.5"), &csv("rps"), "5m: 0=18000 300=36000");
    assert_refused(&trace_with("trace_column = 'Average'"), &csv("Average"), &["an average", "`trace_scale`"]);
    assert_refused(&trace_with("trace_scale = 300"), &csv("Average"), &["an average", "trace_column = \"Average\""]);
}

#[test]
fn what_is_no_traffic_is_refused_by_name() {
    for (name, what) in [
        ("Average", "an average"),
        ("Peak requests per second", "a maximum"),
        ("min", "a minimum"),
        ("p99", "a percentile"),
        ("requests (P99.9)", "a percentile"),
        ("95th percentile", "a percentile"),
        ("CPUUtilization", "CPU"),
        ("cpu", "CPU"),
        ("errors %", "a percentage"),
        ("TargetResponseTime", "a length of time"),
        ("latency_ms", "a length of time"),
        ("bytes/s", "an amount of data"),
        ("ActiveConnectionCount", "held at one moment"),
        ("HealthyHostCount", "a number of machines"),
        ("RequestCountPerTarget", "one machine's share"),
        ("req/s/instance", "one machine's share"),
        ("SampleCount", "a number of samples"),
        ("Cumulative requests", "a running total"),
        ("Requests (partial data)", "partial data"),
        ("request rate", "a rate with no unit"),
        ("job:http_requests:rate5m", "a rate with no unit"),
        ("krps", "in thousands"),
        ("k req/s", "in thousands"),
        ("upstream (ms)", "a length of time"),
        ("Requests:Average", "an average"),
        ("ALB:RequestCountPerTarget", "one machine's share"),
        ("P95Latency", "a length of time"),
        ("upstream_sec", "a length of time, or a rate"),
        ("tm99", "a percentile"),
        ("99th", "a percentile"),
        ("NetworkIn", "an amount of data"),
        ("ApproximateAgeOfOldestMessage", "a length of time"),
        ("GroupDesiredCapacity", "a number of machines"),
    ] {
        for text in [csv(name), console("Complete", name, name), metric_data("m1", name)] {
            assert_refused(TRACE, &text, &[&format!("{name:?} is not a count"), what]);
        }
    }
}

#[test]
fn cloudwatch_is_judged_by_all_that_it_says_of_a_series() {
    let full_label = |statistic| format!("AWS/ApplicationELB LoadBalancer:app/cpu-max/s RequestCount {statistic} 300");
    assert_reads(TRACE, &console("Complete", &full_label("Sum"), "RequestCount"), AS_COUNTS);
    assert_reads(TRACE, &statistics("RequestCount", "Sum", "Count"), AS_COUNTS);
    assert_reads(TRACE, &statistics("Served", "Average", "Count/Second"), PER_SECOND);
    let queue = "us-east-1:AWS/SQS QueueName:active-jobs NumberOfMessagesSent Sum 300";
    assert_reads(TRACE, &console("Complete", queue, "active-jobs"), AS_COUNTS);
    let percentile = r#"[{"Timestamp": 0, "Unit": "Count", "ExtendedStatistics": {"p99": 1}}]"#;
    for (text, cause) in [
        (console("Complete", &full_label("Average"), "RequestCount"), "\"Average\" is not a count"),
        (console("Complete", &full_label("p99"), "RequestCount"), "a percentile"),
        (console("PartialData", &full_label("Sum"), "RequestCount"), "its StatusCode is \"PartialData\""),
        (statistics("CPUUtilization", "Sum", "Percent"), "\"CPUUtilization\" is not a count"),
        (statistics("Received", "Sum", "Bytes"), "\"Bytes\" is not a count"),
        (statistics("Served", "Sum", "Count/Second"), "\"Count/Second\" is a rate per 1s, but \"Sum\" is not"),
        (metric_data("rps", "RequestCount"), "\"rps\" is a rate per 1s, but \"RequestCount\" is not"),
        (percentile.into(), "\"p99\" is not a count"),
    ] {
        assert_refused(TRACE, &text, &[cause]);
    }
}

#[test]
fn a_column_beside_the_values_or_a_title_can_say_what_they_are() {
    let layouts = [
        "query,group,time,value\nsum:NAME{*},*,09:00,120\nsum:NAME{*},*,09:05,240",
        "Series;Time;Value\nNAME;09:00;120\nNAME;09:05;240",
        "time,Metric name,value\n09:00,NAME,120\n09:05,NAME,240",
        "Requests\nDATAPOINTS\t120\t09:00\tNAME\nDATAPOINTS\t240\t09:05\tNAME",
        r#"[["09:00", 120, "NAME"], ["09:05", 240, "NAME"]]"#,
        "NAME\ntime,value\n09:00,120\n09:05,240",
    ];
    for layout in layouts {
        assert_reads(TRACE, &layout.replace("NAME", "request_per_s"), PER_SECOND);
        assert_refused(TRACE, &layout.replace("NAME", "CPUUtilization"), &["CPU"]);
    }
    for above in ["Peak day", "Exported by,Max"] {
        assert_reads(TRACE, &format!("{above}\ntime,requests\n09:00,120\n09:05,240"), AS_COUNTS);
    }
}

#[test]
fn names_between_spaces_stay_over_their_columns() {
    let rows = "2026-01-05 09:00:00 120 7\n2026-01-05 09:05:00 240 7";
    for header in ["date time rps errors", "# time rps errors", "# date time rps errors", "time rps errors"] {
        assert_reads(&trace_with("trace_column = 'rps'"), &format!("{header}\n{rows}"), PER_SECOND);
    }
    let keys = trace_with("trace_column = 'rps', trace_time_column = 'time'");
    assert_reads(&keys, &format!("# time rps errors\n{rows}"), PER_SECOND);
    let rows = "09:00 120\n09:05 240";
    assert_refused(TRACE, &format!("time requests per second\n{rows}"), &["more words than the 2 columns"]);
    assert_reads(TRACE, &format!("# time, then requests per second\n{rows}"), PER_SECOND);
    assert_reads(TRACE, &format!("# the traffic on Monday\n{rows}"), AS_COUNTS);
}

#[test]
fn a_counter_that_never_falls_is_no_count_by_period() {
    let counter = "time,http_requests_total\n0,1000\n300,1010\n600,1020";
    assert_refused(TRACE, counter, &["a running total"]);
    assert_reads(TRACE, &counter.replace("1020", "990"), "5m: 0=1000 300=1010 600=990");
    assert_reads(TRACE, &csv("requests_total"), AS_COUNTS);
}

#[test]
fn a_scale_that_looks_like_a_second_conversion_is_a_finding() {
    let is_found = |keys, name| {
        findings(&read(&trace_with(keys), csv(name)).unwrap()).iter().any(|it| it.code == "trace-converted-twice")
    };
    assert!(is_found("trace_scale = 300", "rps"));
    assert!(!is_found("trace_scale = 2", "rps"));
    assert!(!is_found("trace_scale = 1", "req/5m"));
    assert!(!is_found("trace_scale = 300, trace_column = 'rps'", "rps"));
}

#[test]
fn a_count_is_not_mistaken_for_something_else() {
    for name in [
        "Total requests",
        "request(s)",
        "requests (5 min)",
        "count_1min",
        "HTTP/S requests",
        "requests per period",
        "p1 jobs",
        "HTTPCode_Target_2XX_Count",
        "app/min-rate/50dc6c495c0c9188 RequestCount",
        "requests{service=cpu,path=/s}",
        "sum(increase(http_request_duration_seconds_count[5m]))",
        "GET /orders/day",
        "/m/home",
        "helpers",
        "ms-orders requests",
        "zone a requests",
    ] {
        assert_reads(TRACE, &csv(name), AS_COUNTS);
    }
}
