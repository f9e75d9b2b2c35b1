//! The members of one activity. Where `--query` has renamed them or dropped their names, their values tell them apart.

use asgsim_scenario::{Date, InstanceId, Zone};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::wording::{Cause, Description};
use crate::{Activity, Status};

#[derive(Default)]
pub(super) struct Fields {
    id: Option<String>,
    group: Option<String>,
    description: Option<String>,
    cause: Option<String>,
    start: Option<Value>,
    end: Option<Value>,
    status: Option<String>,
    message: Option<String>,
    zone: Option<Zone>,
}

#[derive(Deserialize)]
struct Details {
    #[serde(rename = "Availability Zone")]
    zone: Zone,
}

pub(super) fn is_activity(object: &Map<String, Value>) -> bool {
    object.contains_key("ActivityId") || object.values().any(is_wording)
}

/// Whether a list is one activity's values, as `--query 'Activities[].[StartTime,Description]'` gives.
pub(super) fn is_row(items: &[Value]) -> bool {
    items.iter().all(|item| !item.is_array() && !item.is_object()) && items.iter().any(is_wording)
}

fn is_wording(value: &Value) -> bool {
    value.as_str().is_some_and(|text| is_description(text) || is_cause(text))
}

fn is_description(text: &str) -> bool {
    !matches!(Description::read(text).0, Description::Unknown { .. })
}

fn is_cause(text: &str) -> bool {
    text.starts_with("At ") && Cause::read(text).statements().first().is_some_and(|first| first.at.is_some())
}

impl Fields {
    pub fn of_object(object: Map<String, Value>) -> Self {
        let (mut fields, mut renamed) = (Self::default(), Vec::new());
        for (key, value) in object {
            match (key.as_str(), with_plain_spaces(value)) {
                (_, Value::Null) => {}
                ("ActivityId", Value::String(text)) => fields.id = Some(text),
                ("AutoScalingGroupName", Value::String(text)) => fields.group = Some(text),
                ("Description", Value::String(text)) => fields.description = Some(text),
                ("Cause", Value::String(text)) => fields.cause = Some(text),
                ("StatusCode", Value::String(text)) => fields.status = Some(text),
                ("StatusMessage", Value::String(text)) => fields.message = Some(text),
                ("StartTime", time) => fields.start = Some(time),
                ("EndTime", time) => fields.end = Some(time),
                ("Details", details) => fields.zone = zone(details),
                ("Progress" | "AutoScalingGroupARN" | "AutoScalingGroupState", _) => {}
                (_, value) => renamed.push((key, value)),
            }
        }
        // Only `--query` leaves out the API's own name for the start.
        if fields.id.is_none() || fields.start.is_none() {
            renamed.into_iter().for_each(|(key, value)| fields.guess(&key, value));
        }
        fields
    }

    /// The members of a notification, in which a failure may have no description.
    pub fn of_message(message: Map<String, Value>, is_launch: bool) -> Self {
        let instance: Option<InstanceId> = super::text(&message, "EC2InstanceId").and_then(|id| id.parse().ok());
        let mut fields = Self::of_object(message);
        let implied = match instance {
            Some(instance) if is_launch => Some(Description::Launch { instance }),
            Some(instance) => Some(Description::Terminate { instance }),
            None => is_launch.then_some(Description::FailedLaunch),
        };
        fields.description = fields.description.or(implied.map(|description| description.to_string()));
        fields
    }

    pub fn of_row(row: Vec<Value>) -> Self {
        let mut fields = Self::default();
        row.into_iter().for_each(|value| fields.guess("", with_plain_spaces(value)));
        fields
    }

    fn guess(&mut self, key: &str, value: Value) {
        let Value::String(text) = value else { return };
        let key = key.to_ascii_lowercase();
        if text.parse::<Timestamp>().is_ok() {
            self.guess_time(&key, text.into());
        } else if text.starts_with('{') {
            self.zone = self.zone.take().or(zone(text.into()));
        } else if is_cause(&text) {
            self.cause.get_or_insert(text);
        } else if is_description(&text) || key.starts_with("desc") {
            self.description.get_or_insert(text);
        } else if !Status::read(&text).is_open() || Status::OPEN.contains(&text.as_str()) || key == "status" {
            self.status.get_or_insert(text);
        } else if ["group", "asg"].iter().any(|word| key.contains(word)) && !text.starts_with("arn:") {
            self.group.get_or_insert(text);
        }
    }

    /// Of two times with no telling names, the earlier is the start.
    fn guess_time(&mut self, key: &str, time: Value) {
        if ["end", "finish", "complet"].iter().any(|word| key.contains(word)) {
            self.end.get_or_insert(time);
        } else if let Some(start) = self.start.as_mut() {
            let is_earlier = read_time(&time) < read_time(start);
            let later = if is_earlier { std::mem::replace(start, time) } else { time };
            self.end.get_or_insert(later);
        } else {
            self.start = Some(time);
        }
    }

    pub fn lacks_status(&self) -> bool {
        self.status.is_none()
    }

    /// The activity, with the `outcome` that a notification's kind gives it.
    pub fn into_activity(self, outcome: Option<Status>) -> Result<Activity, String> {
        let fault = |what: &str| match self.id.as_ref().or(self.description.as_ref()) {
            Some(name) => format!("the activity `{name:.80}` {what}"),
            None => format!("an activity {what}"),
        };
        let time = |value: &Option<Value>, key: &str| match value {
            Some(value) => read_time(value).map(Some).ok_or_else(|| fault(&format!("has a {key} that is not a time"))),
            None => Ok(None),
        };
        let start = time(&self.start, "StartTime")?.ok_or_else(|| fault("has no StartTime"))?;
        let end = time(&self.end, "EndTime")?;
        let group = self.group.as_deref().map(str::parse).transpose();
        let group = group.map_err(|why| fault(&format!("has an AutoScalingGroupName that cannot be read: {why}")))?;
        // AWS may leave the description out. A `--query` that does leaves no way to tell what was done to whom.
        let text = self.description.as_deref().or(self.id.as_ref().and(self.status.as_ref()).map(|_| "no Description"));
        let (description, reason) = Description::read(text.ok_or_else(|| fault("has no Description"))?);
        let status = match (outcome, self.status.as_deref().map(Status::read)) {
            (Some(Status::Failed), Some(Status::Cancelled)) => Status::Cancelled,
            (Some(status), _) | (None, Some(status)) => status,
            (None, None) => implied_status(&description, reason.is_some()),
        };
        Ok(Activity {
            // EndTime is cut down to the second, so it can come before StartTime.
            end: end.filter(|_| !status.is_open()).map(|end| end.max(start)),
            message: self.message.filter(|message| !message.is_empty()).or(reason.map(String::from)),
            cause: Cause::read(self.cause.unwrap_or_default()),
            id: self.id,
            zone: self.zone,
            group,
            description,
            start,
            status,
        })
    }
}

/// Text that was copied from a web page, such as AWS's console, can have no-break spaces.
fn with_plain_spaces(value: Value) -> Value {
    match value {
        Value::String(text) if !text.is_ascii() => text.replace('\u{a0}', " ").into(),
        other => other,
    }
}

fn implied_status(description: &Description, has_reason: bool) -> Status {
    match description {
        Description::FailedLaunch => Status::Failed,
        Description::Draining { .. } => Status::Open("WaitingForELBConnectionDraining".into()),
        Description::AllProtected | Description::NoneReturned => Status::Cancelled,
        Description::UpdateBalancers { .. } => Status::Successful,
        _ if has_reason => Status::Cancelled,
        _ => Status::Successful,
    }
}

/// A date as text or, as the CLI's `cli_timestamp_format` can give it, in seconds since 1970.
fn read_time(value: &Value) -> Option<Timestamp> {
    match value {
        Value::String(text) => text.parse().ok().map(|Date(time)| time),
        _ => Timestamp::from_millisecond((value.as_f64()? * 1000.0).round() as i64).ok(),
    }
}

/// The API gives the details as JSON in a string, and notifications as an object.
fn zone(details: Value) -> Option<Zone> {
    let details: Details = match details {
        Value::String(text) => serde_json::from_str(&text).ok()?,
        object => serde_json::from_value(object).ok()?,
    };
    Some(details.zone)
}
