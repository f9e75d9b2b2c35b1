//! Finds the activities and hook notices in JSON, however they are wrapped.

mod fields;
mod sift;

use std::collections::BTreeSet;

use asgsim_scenario::{Name, Transition};
use serde_json::{Map, Value};

use self::fields::Fields;
pub use self::sift::{Content, Sifted};
use crate::{Activity, Notice, Status};

/// The members under which the CLI, SNS, Lambda, SQS and CloudWatch Logs put a record, or a list of them.
const WRAPPERS: &[&str] =
    &["Activities", "Activity", "Records", "Sns", "Message", "Messages", "Body", "body", "events", "message"];
/// A message can be wrapped a few times, each as JSON in a string, which the parser's own limit does not see.
const MOST_WRAPPED: usize = 12;

/// All that some files hold, of any groups and in any order.
#[derive(Clone, Debug, Default)]
pub struct Records {
    /// The activities. One may be there twice.
    pub activities: Vec<Activity>,
    /// The hooks' notices.
    pub notices: Vec<Notice>,
    /// The kinds of message that are neither, and so were passed over.
    pub passed_over: BTreeSet<String>,
    /// Whether an activity had no status, so that it was taken from its description.
    pub lacks_status: bool,
    pages: usize,
    pages_with_more: usize,
}

impl Records {
    /// Adds what a value holds. The error says which activity cannot be read, and why.
    pub fn read(&mut self, value: Value) -> Result<(), String> {
        self.read_wrapped(value, 0)
    }

    /// Adds the records of another file.
    pub fn append(&mut self, mut other: Self) {
        // A long list is moved, and not copied.
        if other.activities.len() > self.activities.len() {
            std::mem::swap(&mut self.activities, &mut other.activities);
        }
        self.activities.append(&mut other.activities);
        self.notices.append(&mut other.notices);
        self.passed_over.extend(other.passed_over);
        self.lacks_status |= other.lacks_status;
        self.pages += other.pages;
        self.pages_with_more += other.pages_with_more;
    }

    /// Whether every page of `describe-scaling-activities` says that more remain, so that the oldest are missing.
    pub fn is_cut_short(&self) -> bool {
        self.pages > 0 && self.pages_with_more == self.pages
    }

    /// The names of the groups.
    pub fn groups(&self) -> BTreeSet<&Name> {
        self.activities.iter().filter_map(|activity| activity.group.as_ref()).collect()
    }

    fn read_wrapped(&mut self, value: Value, depth: usize) -> Result<(), String> {
        match value {
            _ if depth > MOST_WRAPPED => Ok(()),
            Value::Array(row) if fields::is_row(&row) => self.add(Fields::of_row(row), None),
            Value::Array(items) => items.into_iter().try_for_each(|item| self.read_wrapped(item, depth + 1)),
            Value::String(text) => match serde_json::from_str(&text) {
                Ok(inner) => self.read_wrapped(inner, depth + 1),
                Err(_) => self.pass_over("text that is not JSON"),
            },
            Value::Object(object) => self.read_object(object, depth),
            _ => Ok(()),
        }
    }

    fn read_object(&mut self, mut object: Map<String, Value>, depth: usize) -> Result<(), String> {
        if let Some(Value::Object(detail)) = object.get_mut("detail").map(Value::take) {
            let [kind, time] = ["detail-type", "time"].map(|key| text(&object, key));
            return self.read_message(detail, kind.unwrap_or("an event of no type"), time);
        }
        if object.contains_key("Event") || object.contains_key("LifecycleTransition") {
            let [kind, time] = ["Event", "Time"].map(|key| text(&object, key).map(String::from));
            return self.read_message(object, kind.as_deref().unwrap_or_default(), time.as_deref());
        }
        if fields::is_activity(&object) {
            return self.add(Fields::of_object(object), None);
        }
        if object.contains_key("Activities") {
            self.pages += 1;
            self.pages_with_more += usize::from(text(&object, "NextToken").is_some());
        }
        match WRAPPERS.iter().find_map(|key| object.get_mut(*key).map(Value::take)) {
            Some(inner) => self.read_wrapped(inner, depth + 1),
            None => self.pass_over("an object with no Description or Cause"),
        }
    }

    /// Reads a notification. Its `kind` is SNS's `Event` or EventBridge's `detail-type`.
    fn read_message(&mut self, message: Map<String, Value>, kind: &str, time: Option<&str>) -> Result<(), String> {
        if let Some(notice) = notice(&message, time) {
            self.notices.push(notice);
            return Ok(());
        }
        // A success is announced before it is recorded, so its StatusCode is still an open one.
        let outcome = match kind {
            "autoscaling:EC2_INSTANCE_LAUNCH" | "EC2 Instance Launch Successful" => Status::Successful,
            "autoscaling:EC2_INSTANCE_TERMINATE" | "EC2 Instance Terminate Successful" => Status::Successful,
            "autoscaling:EC2_INSTANCE_LAUNCH_ERROR" | "EC2 Instance Launch Unsuccessful" => Status::Failed,
            "autoscaling:EC2_INSTANCE_TERMINATE_ERROR" | "EC2 Instance Terminate Unsuccessful" => Status::Failed,
            "" => return self.pass_over("a hook's notice with no time or instance"),
            other => return self.pass_over(other),
        };
        self.add(Fields::of_message(message, kind.to_ascii_lowercase().contains("launch")), Some(outcome))
    }

    fn add(&mut self, fields: Fields, outcome: Option<Status>) -> Result<(), String> {
        self.lacks_status |= outcome.is_none() && fields.lacks_status();
        self.activities.push(fields.into_activity(outcome)?);
        Ok(())
    }

    fn pass_over(&mut self, kind: &str) -> Result<(), String> {
        self.passed_over.insert(kind.into());
        Ok(())
    }
}

/// A capture can open with messages of other kinds, so any one record is enough.
fn is_history(value: &Value, depth: usize) -> bool {
    match value {
        _ if depth > MOST_WRAPPED => false,
        Value::Array(items) => fields::is_row(items) || items.iter().any(|item| is_history(item, depth + 1)),
        Value::String(text) => serde_json::from_str(text).is_ok_and(|inner| is_history(&inner, depth + 1)),
        Value::Object(object) => {
            ["Activities", "detail-type", "LifecycleActionToken"].iter().any(|key| object.contains_key(*key))
                || text(object, "Service") == Some("AWS Auto Scaling")
                || fields::is_activity(object)
                || WRAPPERS.iter().filter_map(|key| object.get(*key)).any(|inner| is_history(inner, depth + 1))
        }
        _ => false,
    }
}

fn text<'a>(object: &'a Map<String, Value>, key: &str) -> Option<&'a str> {
    object.get(key)?.as_str().filter(|text| !text.is_empty())
}

fn notice(message: &Map<String, Value>, time: Option<&str>) -> Option<Notice> {
    Some(Notice {
        transition: Transition::parse(text(message, "LifecycleTransition")?)?,
        at: time?.parse().ok()?,
        group: text(message, "AutoScalingGroupName")?.parse().ok()?,
        instance: text(message, "EC2InstanceId")?.parse().ok()?,
        hook: text(message, "LifecycleHookName")?.parse().ok()?,
    })
}
