//! Values of one line. Each input goes to every parser.

#![no_main]

use std::fmt::Display;
use std::hint::black_box;
use std::str::FromStr;
use std::sync::LazyLock;

use asgsim_fuzz::accepted;
use asgsim_history::wording::{Cause, Description};
use asgsim_import::Ownership;
use asgsim_live::Speed;
use asgsim_live::server::{DetailType, QueueName, Webhook};
use asgsim_scenario::*;
use asgsim_study::{Axis, Choices, Search, Shard};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

// The command keeps this module private.
#[expect(dead_code, reason = "only the reply is parsed")]
#[path = "../../../../crates/asgsim/src/cli/policy/wire.rs"]
mod wire;

asgsim_fuzz::target!(read);

static DOCUMENT: LazyLock<Document> = LazyLock::new(|| {
    Document::parse("scenario", include_str!("../../../../sim-configs/graceful-drain.toml")).expect("it is valid")
});

fn read(bytes: &[u8]) {
    black_box([Provider::Aws, Provider::Alibaba].map(|provider| wire::offers(provider, bytes)).len());
    let Ok(text) = str::from_utf8(bytes) else { return };
    black_box((Cause::read(text), Description::read(text)));
    options(text);
    // A value reaches its parser as text or, if it is TOML or JSON, as a number, a list or a table.
    let toml = text.parse::<toml::Value>().ok().and_then(|value| serde_json::to_value(value).ok());
    [Some(text.into()), toml, serde_json::from_str(text).ok()].iter().flatten().for_each(values);
}

fn options(text: &str) {
    fn parse<T: FromStr<Err: Display>>(text: &str) {
        black_box(accepted(text.parse::<T>()));
    }
    let parsers = [
        parse::<Axis>,
        parse::<Choices>,
        parse::<DetailType>,
        parse::<Ownership>,
        parse::<QueueName>,
        parse::<Search>,
        parse::<Shard>,
        parse::<Speed>,
        parse::<Webhook>,
    ];
    parsers.iter().for_each(|parse| parse(text));
    if let Some(change) = accepted(text.parse::<Override>()) {
        accepted(DOCUMENT.clone().set(&[change]));
    }
}

fn values(value: &Value) {
    fn read<T: DeserializeOwned + serde::Serialize>(value: &Value) {
        black_box(accepted(T::deserialize(value)).map(|value| serde_json::to_string(&value)));
    }
    let readers = [
        read::<Amount>,
        read::<Clearable>,
        read::<Completion>,
        read::<ConfiguredCapacity>,
        read::<Date>,
        read::<Distribution>,
        read::<HealthChecks>,
        read::<InstanceId>,
        read::<LaunchSource>,
        read::<LaunchTemplate>,
        read::<ListedPolicy>,
        read::<MetricKey>,
        read::<Name>,
        read::<PodCount>,
        read::<Quantity>,
        read::<Rates>,
        read::<Reading>,
        read::<Span>,
        read::<StackTime>,
        read::<Target>,
        read::<TimeZone>,
    ];
    readers.iter().for_each(|read| read(value));
    let schedule = json!({ "name": "a", "recurrence": value, "time_zone": "America/New_York" });
    if let Some(schedule) = accepted(serde_json::from_value::<ScheduledAction>(schedule)) {
        black_box(schedule.next_run("2026-03-08T00:00Z".parse().expect("it is a date"), Time::ZERO));
    }
}
