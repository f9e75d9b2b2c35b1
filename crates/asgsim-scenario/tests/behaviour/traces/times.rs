//! Every way to write a time is read as it was meant, or refused.

use super::*;

fn file(name: &str, times: &[&str]) -> String {
    times.iter().fold(format!("{name};n"), |file, time| format!("{file}\n{time};1"))
}

#[test]
fn every_way_to_write_a_time_gives_the_same_counts() {
    for [a, b, c] in [
        ["1767603600", "1767603900", "1767604200"],
        ["1767603600000", "1767603900000", "1767604200000"],
        ["1767603600000000000", "1767603900000000000", "1767604200000000000"],
        ["1767603600.02", "1767603899.97", "1767604200.4"],
        ["2026-03-08T01:55:00-05:00", "2026-03-08T03:00:00-04:00", "2026-03-08 07:05:00 UTC"],
        ["2026-11-01T01:55:00-0400", "2026-11-01T01:00:00-05", "2026-11-01 01:05:00 -0500 EST"],
        ["12/01/2026 23:55", "13/01/2026", "13/01/2026 0:05"],
        ["Jan 5, 2026 9:00 am", "Mon, 05 Jan 2026 09:05:00", "05/Jan/2026:09:10:00"],
        ["202601050955", "202601051000", "20260105T100500"],
        ["9:55", "10:00:00", "10:05"],
        ["Jan 15 09:00:00", "Jan 15 09:05:00", "Jan 15 09:10:00"],
        ["Jan  5 23:55", "5 Jan at 11:59:59.99 PM", "Jan. 6, 00:05"],
        ["Dec 31 23:55:00", "Jan  1 00:00:00", "Jan  1 00:05:00"],
        ["Feb 29 23:55", "Mar 1 00:00", "Mar 1 00:05"],
        ["01-15 23:55:00.000", "01-16 00:00:00.000", "01-16 00:05:00.000"],
        ["15.01. 09:55", "15.01. 10:00", "15.01. 10:05"],
        ["Sat Feb 28 23:55:00 2026", "Sun Mar  1 00:00:00 2026", "Sun Mar  1 00:05:00 2026"],
        ["Sat Feb 28 23:55:00 UTC 2026", "Sun Mar  1 00:00:00 UTC 2026", "Sun Mar  1 01:05:00 +0100 2026"],
        ["0900", "0905", "0910"],
        ["0955", "1000", "1005"],
        ["095500", "100000", "100500"],
        ["09.55", "10.00", "10.05"],
        ["20260105095500000", "20260105-100000", "20260105_1005"],
        ["26/01/05 23:55", "26/01/06 00:00", "26/01/06 00:05"],
        ["25-12-31 23:55", "26-01-01 00:00", "26-01-01 00:05"],
        ["26.01.31 23:55", "26.02.01 00:00", "26.02.01 00:05"],
        ["26-Jan-05 23:55", "26-Jan-06 00:00", "26-Jan-06 00:05"],
        ["26/01/05 09:00", "26/01/05 09:05", "26/01/05 09:10"],
        ["13/01/26 23:55", "14/01/26 00:00", "14/01/26 00:05"],
        ["31.12.25 23:55", "01.01.26 00:00", "01.01.26 00:05"],
        ["13-Jan-26 23:55", "14-Jan-26 00:00", "14-Jan-26 00:05"],
        ["300", "600", "900"],
        ["600", "900", "1200"],
    ] {
        assert_reads(TRACE, &format!("time;n\n{a};10\n{b};1200.5\n{c};7"), CLEAN);
    }
}

#[test]
fn a_date_that_could_be_two_days_needs_its_order() {
    let text = "time,n\n03/04/2026,1\n04/04/2026,2";
    assert_refused(TRACE, text, &["row 2", "03/04/2026", "ambiguous", "trace_date_order"]);
    assert_reads(&trace_with("trace_date_order = 'day-first'"), text, "24h: 0=1 86400=2");
    assert_reads(&trace_with("trace_date_order = 'month-first'"), text, "31d: 0=1 2678400=2");
    assert_refused(TRACE, "13/04/2026,1\n04/14/2026,2", &["row 2", "month first", "row 1"]);
}

#[test]
fn digits_that_make_a_date_are_a_date_under_any_name() {
    for name in ["time", "hour", "date_hour"] {
        assert_reads(TRACE, &file(name, &["2026013122", "2026013123", "2026020100"]), "1h: 0=1 3600=1 7200=1");
    }
    assert_reads(TRACE, &file("day", &["20260131", "20260201"]), "24h: 0=1 86400=1");
    assert_reads(ARRIVALS, "2026010509\n2026010510", "[0.0, 3600.0]");
    assert_reads(TRACE, &file("seconds", &["2026010509", "2026010510"]), "1s: 0=1 1=1");
    assert_refused(TRACE, &file("time", &["2026013224", "2026020100", "2026020101"]), &["row 2", "2026013224"]);
}

#[test]
fn digits_that_could_be_a_time_of_day_need_a_name_that_says_so() {
    for times in [
        &["1000", "1005", "1010"][..],
        &["955", "1000", "1005"],
        &["0000", "0005", "0010"],
        &["45", "50", "55", "100", "105"],
        &["100000", "100500", "101000"],
    ] {
        assert_refused(TRACE, &file("time", times), &["row 2", "a time of day", "`hhmm`", "`seconds`"]);
        assert!(shown(&read(TRACE, file("hhmm", times)).unwrap()).starts_with("5m: 0=1 300=1 600=1"), "{times:?}");
    }
    assert_reads(TRACE, &file("seconds", &["1000", "1005", "1010"]), "5s: 0=1 5=1 10=1");
    assert_reads(TRACE, &file("hour", &["0900", "1000", "1100"]), "1h: 0=1 3600=1 7200=1");
    assert_reads(TRACE, &file("hour", &["08", "09", "10"]), "1h: 0=1 3600=1 7200=1");
    assert_reads(TRACE, &file("time", &["0000", "0060", "0120"]), "1m: 0=1 60=1 120=1");
    assert_reads(ARRIVALS, "t\n120\n135\n250", "[0.0, 15.0, 130.0]");
}

#[test]
fn a_time_that_could_be_two_things_is_refused() {
    for (times, cause) in [
        (&["260105", "260106", "260107"][..], "a number or a date"),
        (&["2601050900", "2601050905"], "a number or a date"),
        (&["5012026", "6012026"], "a number or a date"),
        (&["0900", "0905", "0975"], "a time of day"),
        (&["2355", "0000", "0005"], "a time of day"),
        (&["Jan 15 09", "Jan 15 10", "Jan 15 11"], "\"Jan 15 09\""),
        (&["Jan 15 2005", "Jan 15 2010"], "a year or more"),
        (&["Feb 28 23:55", "Mar 1 00:00"], "29 February"),
        (&["Jan 15 09:00", "May 15 09:00", "Sep 15 09:00"], "too far apart"),
        (&["Jan 15 2026 09:00", "Jan 15 09:05"], "has no year, unlike"),
        (&["01/02 09:00", "01/03 09:00"], "trace_date_order"),
        (&["26/01/05", "28/01/06"], "either the day or the year could be first"),
    ] {
        let report = read(TRACE, file("time", times)).map(|scenario| shown(&scenario)).unwrap_err().to_string();
        assert!(report.contains(cause), "{report}");
    }
}

#[test]
fn the_order_of_a_date_with_a_short_year_can_be_given() {
    let read_as = |order| trace_with(&format!("trace_date_order = '{order}', trace_period = '1d'"));
    let text = file("day", &["26/01/05", "27/01/05"]);
    assert_reads(&read_as("year-first"), &text, "24h: 0=1 31536000=1");
    assert_reads(&read_as("day-first"), &text, "24h: 0=1 86400=1");
    assert_refused(&read_as("year-first"), &file("day", &["13/01/2026"]), &["is not a year-first date"]);
}

#[test]
fn the_hours_of_a_day_in_digits_are_not_taken_for_seconds() {
    let day = |name: &str, time: fn(u32) -> String| {
        (0..24).fold(format!("{name},requests"), |text, hour| format!("{text}\n{},1", time(hour)))
    };
    let hourly = (0..24).fold("1h:".to_owned(), |shown, hour| format!("{shown} {}=1", hour * 3600));
    let times: [fn(u32) -> String; 3] =
        [|hour| format!("{hour:02}00"), |hour| (hour * 100).to_string(), |hour| format!("{hour:02}")];
    for time in times {
        assert_reads(TRACE, &day("hour", time), &hourly);
        assert_refused(TRACE, &day("time", time), &["a number or a time of day"]);
    }
    assert_refused(TRACE, "time,requests\n10.00,1\n10.15,1\n10.30,1", &["a number or a time of day"]);
}
