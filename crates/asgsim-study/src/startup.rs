//! An assumed startup is cut to fit the health checks, so a study of those checks would find that every value passes.

use asgsim_scenario::Scenario;

use crate::{Axis, Error};

/// The keys that decide when a new instance is marked Unhealthy, in lower case and without underscores. Each is also
/// the start of the name that the provider's API has for it.
const HEALTH_CHECK_KEYS: &[&str] = &[
    "healthchecktype",
    "healthcheckgraceperiod",
    "healthcheckinterval",
    "healthythreshold",
    "unhealthythreshold",
    "healthdetection",
];

/// Refuses a grid that varies the health checks of a scenario whose startup is assumed.
pub(crate) fn require_if_health_checks_vary(axes: &[Axis], scenarios: &[Scenario]) -> Result<(), Error> {
    let mut startups = scenarios.iter().filter(|it| it.startup_is_assumed()).map(Scenario::shortened_startup);
    let Some(first) = startups.next() else { return Ok(()) };
    let varied = match axes.iter().find(|axis| names_health_check(axis)) {
        Some(axis) => format!("`{}`", axis.key),
        // Other keys, such as the balancer's type, change the checks through their defaults.
        None if startups.any(|other| other != first) => "these keys".into(),
        None => return Ok(()),
    };
    Err(Error::refused(
        format!(
            "varying {varied} changes the health checks, and a startup that is not given is assumed to fit them, so no \
             value could fail because of a slow startup"
        ),
        "give `timing.startup`, the time that your application takes to start, as in --set timing.startup=90s",
    ))
}

/// Whether the axis is one of those keys, or a table that sets one.
fn names_health_check(axis: &Axis) -> bool {
    let tables = axis.labels.iter().filter(|label| label.contains('{'));
    let assigned = tables.flat_map(|table| table.rsplit('=').skip(1));
    assigned.chain([axis.key.as_str()]).any(ends_in_health_check_key)
}

pub(crate) fn ends_in_health_check_key(text: &str) -> bool {
    let last_step = text.rsplit(['.', ',', '{']).next().unwrap_or(text);
    let key: String = last_step.chars().filter(char::is_ascii_alphanumeric).collect();
    HEALTH_CHECK_KEYS.iter().any(|known| key.to_ascii_lowercase().starts_with(known))
}
