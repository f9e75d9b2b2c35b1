//! What the names of a series say that its numbers are: counts, a rate, or something that is no traffic at all.

use super::names::{has_word, unit_of_time, words};
use super::{ReadOptions, TraceError, quoted};
use crate::{Counts, Span};

/// Each quantity that is not traffic, with the words in a name that indicate it.
const OTHER_QUANTITIES: [(&str, &[&str]); 12] = [
    ("a maximum", &["maximum", "max", "peak"]),
    ("a minimum", &["minimum", "min"]),
    ("a percentile", &["percentile", "pctl", "quantile", "median"]),
    ("a measure of CPU or memory", &["cpu", "memory", "mem"]),
    ("a percentage", &["percent", "percentage", "pct", "ratio", "utilization", "utilisation"]),
    ("a length of time", &["latency", "duration", "microseconds", "milliseconds", "seconds", "age"]),
    ("an amount of data", &["bytes", "kilobytes", "megabytes", "gigabytes", "bits", "kbps", "mbps", "gbps"]),
    (
        "the work held at one moment",
        &["active", "concurrent", "concurrency", "inflight", "backlog", "depth", "visible"],
    ),
    ("a number of machines", &["instances", "healthy", "unhealthy", "capacity"]),
    ("a running total", &["cumulative", "cumsum"]),
    ("a figure in thousands", &["thousands", "k", "krps", "kqps", "ktps"]),
    ("partial data", &["partial", "incomplete", "sampled"]),
];

/// `per` in the languages whose units of time are known.
const PER: [&str; 8] = ["per", "a", "an", "every", "each", "pro", "par", "por"];
const MACHINES: [&str; 9] = ["target", "instance", "host", "node", "server", "pod", "container", "task", "worker"];
/// Before a unit of time, as in `req_sec`, these make a rate.
const ARRIVALS: [&str; 9] = ["req", "reqs", "requests", "hits", "jobs", "queries", "messages", "events", "ops"];

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Count,
    /// So many in each length of time.
    Rate(Span),
    /// The mean of a rate gives the period's traffic exactly. That of a count's samples does not.
    Mean,
    /// No measure of the traffic, in words for a message.
    Other(&'static str),
}

/// The unit of time of a series that is a rate, or `None` for counts. Its `column` is what `trace_column` would pick it
/// by, and its `names` are everything that the file says of it.
pub(super) fn rate_unit<'a>(
    column: &str,
    names: impl IntoIterator<Item = &'a str>,
    options: &ReadOptions,
) -> Result<Option<Span>, TraceError> {
    if options.takes_values_as_counts {
        return Ok(None);
    }
    let names: Vec<_> = names.into_iter().flat_map(statistic_and_metric).collect();
    let resources: Vec<_> = names.iter().flat_map(|name| name.split_whitespace()).filter_map(dimension_value).collect();
    let mut quantities: Vec<_> =
        names.into_iter().filter_map(|name| Some((name, quantity(&without_resources(name, &resources))?))).collect();
    let rate = quantities.iter().copied().find(|(_, it)| matches!(it, Quantity::Rate(_)));
    quantities.retain(|(_, it)| *it != Quantity::Mean || rate.is_none());
    for (name, quantity) in &quantities {
        match quantity {
            Quantity::Other(what) => return Err(not_a_count(name, what, column)),
            Quantity::Mean => return Err(not_a_count(name, "an average", column)),
            Quantity::Count | Quantity::Rate(_) => {}
        }
    }
    let Some((name, rate @ Quantity::Rate(unit))) = rate else { return Ok(None) };
    // The Sum of a rate depends on how often it was sampled, which the file does not tell.
    match quantities.iter().find(|(_, it)| *it != rate) {
        Some((other, _)) => {
            Err(refusal(format!("{} is a rate per {unit}, but {} is not", quoted(name), quoted(other)), column))
        }
        None => Ok(Some(unit)),
    }
}

/// Refuses a Prometheus counter, which holds the total since its process began. Its name alone could be that of counts.
pub(super) fn require_no_counter(column: &str, trace: &Counts, options: &ReadOptions) -> Result<(), TraceError> {
    const LONG_RISE: usize = 12;
    let is_named_so = ["_total", "_count"].iter().any(|end| column.contains(end)) && !has_word(column, &["increase"]);
    let (Some((_, first)), Some((_, last))) = (trace.counts.first(), trace.counts.last()) else { return Ok(()) };
    let only_rises = last > first && trace.counts.is_sorted_by(|one, next| one.1 <= next.1);
    // A short file that rises steeply is more likely a ramp.
    let is_no_ramp = trace.counts.len() >= LONG_RISE || *last < 1.5 * first;
    if is_named_so && only_rises && is_no_ramp && !options.takes_values_as_counts {
        return Err(not_a_count(column, "a running total: it never falls", column));
    }
    Ok(())
}

fn not_a_count(name: &str, what: &str, column: &str) -> TraceError {
    refusal(format!("{} is not a count of the arrivals in each period, but {what}", quoted(name)), column)
}

fn refusal(cause: String, column: &str) -> TraceError {
    let fix = format!(
        "export the Sum of a count, such as RequestCount, or name a rate's unit, as in \"req/s\"\n\
         to use these values anyway, set trace_column = {}, and set `trace_scale` to the factor that turns a value into a \
         count",
        quoted(column)
    );
    TraceError::new(cause, fix)
}

/// A name or, for a full label of the CloudWatch console such as `RequestCount Sum 300`, its metric and its statistic.
fn statistic_and_metric(name: &str) -> Vec<&str> {
    match name.rsplitn(3, ' ').collect::<Vec<_>>()[..] {
        [period, statistic @ ("Sum" | "Average"), metric] if period.parse::<u32>().is_ok() => vec![statistic, metric],
        _ => vec![name],
    }
}

/// The kind of quantity that a name indicates, if any.
fn quantity(name: &str) -> Option<Quantity> {
    let signs = [("(s)", ""), ("/", " per "), ("%", " percent "), ("每秒", " per s "), ("每分钟", " per min ")];
    let words = words(&signs.iter().fold(name.into(), |name: String, (sign, word)| name.replace(sign, word)));
    let (units, mut rest) = rate_units(&words.iter().map(String::as_str).collect::<Vec<_>>());
    // In Prometheus, `request_duration_seconds_count` is how many requests were timed.
    if rest.windows(2).any(|pair| pair == ["seconds", "count"]) {
        rest.retain(|word| !["duration", "latency", "seconds"].contains(word));
    }
    let has = |among: &[&str]| rest.iter().any(|word| among.contains(word));
    let has_pair = |firsts: &[&str], seconds: &[&str]| {
        rest.windows(2).any(|pair| firsts.contains(&pair[0]) && seconds.contains(&pair[1]))
    };
    let is_percentile = |word: &&str| {
        let rank = word.strip_prefix('p').or(word.strip_prefix("tm")).or(word.strip_suffix("th"));
        rank.and_then(|rank| rank.parse::<u16>().ok())
            .is_some_and(|rank| rank >= if word.ends_with("th") { 50 } else { 10 })
    };
    // A recording rule of Prometheus ends in `rate5m`.
    let is_rate = |word: &&str| word.strip_prefix("rate").is_some_and(|rest| rest.starts_with(char::is_numeric));
    let other = |what| Some(Quantity::Other(what));
    if let Some((what, _)) = OTHER_QUANTITIES.iter().find(|(_, among)| has(among)) {
        return other(what);
    }
    match units[..] {
        _ if rest.iter().any(is_percentile) => other("a percentile"),
        _ if has_pair(&["response", "service", "processing", "wait"], &["time"]) => other("a length of time"),
        // Before other words, `ms` is more often a microservice.
        _ if rest.last() == Some(&"ms") => other("a length of time"),
        _ if has_pair(&["network"], &["in", "out"]) => other("an amount of data"),
        _ if has_pair(&["queue"], &["length", "size"]) => other("the work held at one moment"),
        _ if has_pair(&["sample"], &["count"]) => other("a number of samples"),
        _ if has_pair(&["running"], &["total", "sum"]) => other("a running total"),
        _ if has_pair(&PER, &MACHINES) => other("one machine's share"),
        _ if has_pair(&PER, &["month", "year"]) => other("a rate over a time of no fixed length"),
        [unit, ..] if units.iter().all(|it| *it == unit) => Some(Quantity::Rate(unit)),
        [_, ..] => other("a rate with several units"),
        [] if has(&["rate", "irate", "throughput"]) || rest.iter().any(is_rate) => other("a rate with no unit"),
        [] if has(&["average", "avg", "mean"]) => Some(Quantity::Mean),
        [] if matches!(rest[..], [.., _, "s" | "sec" | "secs"]) => other("a length of time, or a rate"),
        [] => (name == "Sum" || name.ends_with("Count") && name != "Count").then_some(Quantity::Count),
    }
}

/// The value in one of CloudWatch's dimensions, such as `QueueName:orders`.
fn dimension_value(part: &str) -> Option<&str> {
    const KEYS: [&str; 9] =
        ["Name", "Id", "Identifier", "Type", "LoadBalancer", "TargetGroup", "AvailabilityZone", "Resource", "Stage"];
    part.split_once(':').filter(|(key, _)| KEYS.iter().any(|end| key.ends_with(end))).map(|(_, value)| value)
}

/// A name without the parts that say whose traffic it is, in which any word may occur: CloudWatch's dimensions and their
/// `values`, the ids of load balancers, the paths of URLs, and labels in braces.
fn without_resources(name: &str, values: &[&str]) -> String {
    // In `requests /s` and `requests /5 min`, what follows the slash is no path.
    let is_path = |part: &str| {
        let words = words(part);
        let is_unit = words.len() == 1 && (unit_of_time(&words[0]).is_some() || words[0].starts_with(char::is_numeric));
        part.starts_with('/') && !words.is_empty() && !is_unit
    };
    let is_resource = |part: &&str| {
        let is_id = ["app/", "net/", "targetgroup/"].iter().any(|start| part.starts_with(start));
        is_id || part.contains("AWS/") || dimension_value(part).is_some() || values.contains(part) || is_path(part)
    };
    let outside_braces = name.split(['{', '}']).step_by(2);
    outside_braces.flat_map(str::split_whitespace).filter(|part| !is_resource(part)).collect::<Vec<_>>().join(" ")
}

/// The unit of each rate that the words name, and the words that are no part of a length of time.
fn rate_units<'a>(mut words: &[&'a str]) -> (Vec<Span>, Vec<&'a str>) {
    let (mut units, mut rest) = (Vec::new(), Vec::new());
    while let [word, after @ ..] = words {
        let is_counted = word.starts_with(|c: char| c.is_ascii_digit());
        // `HTTP/S` is a pair of protocols.
        let is_per = PER.contains(word) && (rest.last() != Some(&"http") || after.first() != Some(&"s"));
        // `requests_min` may be a minimum, and `request_seconds` is a length of time.
        let is_per =
            is_per || ARRIVALS.contains(word) && matches!(after, ["s" | "sec" | "second" | "minute" | "hr" | "hour"]);
        words = if let Some((unit, after)) = length_of_time(after).filter(|_| is_per) {
            units.push(unit);
            after
        } else if let Some((_, after)) = length_of_time(words).filter(|_| is_counted) {
            // As in `requests (5 min)`, which is a count and no minimum.
            after
        } else {
            match *word {
                "rps" | "qps" | "tps" | "eps" | "reqps" | "hz" => units.push(Span::SECOND),
                "rpm" | "qpm" | "tpm" => units.push(Span::MINUTE),
                "rph" | "qph" | "tph" => units.push(Span::HOUR),
                // As in `reqpersec`, but not `helpers`.
                other => match other.rsplit_once("per").and_then(|(_, it)| unit_of_time(it).filter(|_| it.len() > 1)) {
                    Some(unit) => units.push(unit),
                    None => rest.push(other),
                },
            }
            after
        };
    }
    (units, rest)
}

/// The length of time that the words start with, such as `min`, `5m` or `10 seconds`, and the words after it.
fn length_of_time<'a, 'b>(words: &'a [&'b str]) -> Option<(Span, &'a [&'b str])> {
    let (first, after) = words.split_first()?;
    let (number, unit) = first.split_at(first.find(|c: char| !c.is_ascii_digit()).unwrap_or(first.len()));
    let (unit, after) = if unit.is_empty() { after.split_first()? } else { (&unit, after) };
    let unit = match *unit {
        "m" => Span::MINUTE,
        "d" => Span::DAY,
        "week" => Span::DAY * 7,
        other => unit_of_time(other)?,
    };
    let number = if number.is_empty() { 1 } else { number.parse::<u16>().ok().filter(|number| *number > 0)? };
    Some((unit * u64::from(number), after))
}
