//! What the names of a series say that its numbers are: counts, a rate, or something that is no traffic at all.

use super::names::{unit_of_time, words};
use super::{Flaw, Reading, quoted};
use crate::Span;

/// Words that show a series to be something else than traffic, after what they show it to be.
const OTHER_QUANTITIES: [(&str, &[&str]); 11] = [
    ("a maximum", &["maximum", "max", "peak"]),
    ("a minimum", &["minimum", "min"]),
    ("a percentile", &["percentile", "pctl", "quantile", "median"]),
    ("a measure of CPU or memory", &["cpu", "memory", "mem"]),
    ("a percentage", &["percent", "percentage", "pct", "ratio", "utilization", "utilisation"]),
    ("a length of time", &["latency", "duration", "ms", "microseconds", "milliseconds", "seconds"]),
    ("an amount of data", &["bytes", "kilobytes", "megabytes", "gigabytes", "bits", "kbps", "mbps", "gbps"]),
    (
        "the work held at one moment",
        &["active", "concurrent", "concurrency", "inflight", "backlog", "depth", "visible"],
    ),
    ("a number of machines", &["instances", "healthy", "unhealthy"]),
    ("a running total", &["cumulative", "cumsum"]),
    ("partial data", &["partial", "incomplete", "sampled"]),
];

/// `per` in the languages whose units of time are known.
const PER: [&str; 5] = ["per", "every", "pro", "par", "por"];
const MACHINES: [&str; 9] = ["target", "instance", "host", "node", "server", "pod", "container", "task", "worker"];

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Count,
    /// So many in each length of time.
    Rate(Span),
    /// No measure of the traffic, in words for a message.
    Other(&'static str),
}

/// The unit of time of a series that is a rate, or `None` for counts. Its `column` is what `trace_column` would pick it
/// by, and its `names` are everything that the file says of it.
pub(super) fn rate_unit<'a>(
    column: &str,
    names: impl IntoIterator<Item = &'a str>,
    reading: &Reading,
) -> Result<Option<Span>, Flaw> {
    if reading.takes_values_as_counts {
        return Ok(None);
    }
    let refusal = |cause: String| {
        let as_they_are = format!("set trace_column = {}, and `trace_scale`", quoted(column));
        let fix = format!(
            "export the Sum of a count, such as RequestCount, or name a rate's unit, as in \"req/s\"\n\
             to use these values, {as_they_are} to what turns one into a count"
        );
        Flaw::new(cause, fix)
    };
    let said: Vec<_> = names.into_iter().flat_map(apart).filter_map(|name| Some((name, quantity(name)?))).collect();
    if let Some((name, Quantity::Other(what))) = said.iter().find(|(_, it)| matches!(it, Quantity::Other(_))) {
        return Err(refusal(format!("{} is not a count of the arrivals in each period, but {what}", quoted(name))));
    }
    let Some(&(name, rate @ Quantity::Rate(unit))) = said.iter().find(|(_, it)| *it != Quantity::Count) else {
        return Ok(None);
    };
    // The Sum of a rate depends on how often it was sampled, which the file does not tell.
    match said.iter().find(|(_, it)| *it != rate) {
        Some((other, _)) => {
            Err(refusal(format!("{} is a rate per {unit}, but {} is not", quoted(name), quoted(other))))
        }
        None => Ok(Some(unit)),
    }
}

/// A name or, for a full label of the CloudWatch console such as `RequestCount Sum 300`, its metric and its statistic.
fn apart(name: &str) -> Vec<&str> {
    match name.rsplitn(3, ' ').collect::<Vec<_>>()[..] {
        [period, statistic @ ("Sum" | "Average"), metric] if period.parse::<u32>().is_ok() => vec![statistic, metric],
        _ => vec![name],
    }
}

/// What one name says, if anything.
fn quantity(name: &str) -> Option<Quantity> {
    let words = words(&without_resources(name).replace('/', " per ").replace('%', " percent "));
    let (units, rest) = rate_units(&words.iter().map(String::as_str).collect::<Vec<_>>());
    let has = |among: &[&str]| rest.iter().any(|word| among.contains(word));
    let has_pair = |firsts: &[&str], seconds: &[&str]| {
        rest.windows(2).any(|pair| firsts.contains(&pair[0]) && seconds.contains(&pair[1]))
    };
    let is_percentile =
        |word: &&str| word.len() > 2 && word.strip_prefix('p').is_some_and(|n| n.parse::<u16>().is_ok());
    let other = |what| Some(Quantity::Other(what));
    if let Some((what, _)) = OTHER_QUANTITIES.iter().find(|(_, among)| has(among)) {
        return other(what);
    }
    match units[..] {
        _ if rest.iter().any(is_percentile) => other("a percentile"),
        _ if has_pair(&["response", "service", "processing", "wait"], &["time"]) => other("a length of time"),
        _ if has_pair(&["sample"], &["count"]) => other("a number of samples"),
        _ if has_pair(&["running"], &["total", "sum"]) => other("a running total"),
        _ if has_pair(&PER, &MACHINES) => other("one machine's share"),
        _ if has_pair(&PER, &["month", "year"]) => other("a rate over a time of no fixed length"),
        // The mean of a rate, unlike that of a count's samples, gives the period's traffic exactly.
        [unit, ..] if units.iter().all(|it| *it == unit) => Some(Quantity::Rate(unit)),
        [_, ..] => other("a rate with several units"),
        [] if has(&["average", "avg", "mean"]) => other("an average"),
        [] if has(&["rate", "irate", "throughput"]) => other("a rate with no unit"),
        [] => (name == "Sum" || name.ends_with("Count") && name != "Count").then_some(Quantity::Count),
    }
}

/// A name without the parts that say whose traffic it is, in which any word may occur: CloudWatch's dimensions, the
/// ids of load balancers, and labels in braces.
fn without_resources(name: &str) -> String {
    let is_resource = |part: &&str| {
        let is_dimension = part.starts_with(char::is_uppercase) && part.trim_end_matches(':').contains(':');
        is_dimension || ["AWS/", "app/", "net/", "targetgroup/"].iter().any(|start| part.starts_with(start))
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
        words = if let Some((unit, after)) = length_of_time(after).filter(|_| is_per) {
            units.push(unit);
            after
        } else if let Some((_, after)) = length_of_time(words).filter(|_| is_counted) {
            // As in `requests (5 min)`, which is a count and no minimum.
            after
        } else {
            match *word {
                "rps" | "qps" | "tps" | "eps" | "reqps" | "persec" | "persecond" | "hz" => units.push(Span::SECOND),
                "rpm" | "qpm" | "tpm" | "permin" | "perminute" => units.push(Span::MINUTE),
                "rph" | "qph" | "tph" | "perhour" => units.push(Span::HOUR),
                other => rest.push(other),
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
