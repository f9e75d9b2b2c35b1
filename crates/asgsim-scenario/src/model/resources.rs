//! What a node has room for, and what a replica asks of it.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Words;

/// An amount of CPU or memory as Kubernetes writes it: `2`, `"500m"`, `"512Mi"`, `"1G"` or `1e9`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
#[schemars(title = "quantity", inline, with = "serde_json::Value", extend("type" = ["string", "number"]))]
pub struct Quantity {
    millis: u64,
}

/// Each suffix with its worth in thousandths, the greatest first.
const SUFFIXES: [(&str, u64); 12] = [
    ("Pi", 1000 << 50),
    ("P", 1000_u64.pow(6)),
    ("Ti", 1000 << 40),
    ("T", 1000_u64.pow(5)),
    ("Gi", 1000 << 30),
    ("G", 1000_u64.pow(4)),
    ("Mi", 1000 << 20),
    ("M", 1000_u64.pow(3)),
    ("Ki", 1000 << 10),
    ("k", 1000_u64.pow(2)),
    ("m", 1),
    ("", 1000),
];

impl Quantity {
    /// The greatest: 1Pi.
    pub const MAX: Self = Self { millis: 1000 << 50 };

    /// So many thousandths of a CPU, or of a byte.
    pub const fn from_millis(millis: u64) -> Self {
        Self { millis }
    }

    /// So many CPUs, or ECS's CPU units.
    pub const fn whole(count: u32) -> Self {
        Self { millis: count as u64 * 1000 }
    }

    /// So many MiB.
    pub const fn mebibytes(count: u32) -> Self {
        Self { millis: (count as u64 * 1000) << 20 }
    }

    /// Its thousandths of a CPU, or of a byte.
    pub const fn millis(self) -> u64 {
        self.millis
    }
}

impl FromStr for Quantity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = |(suffix, worth): (&str, u64)| Some((text.trim().strip_suffix(suffix)?.trim_end(), worth));
        let (number, worth) = SUFFIXES.into_iter().find_map(read).expect("every text ends in the empty suffix");
        let millis = match (number.parse::<u64>(), number.parse::<f64>()) {
            (Ok(whole), _) => whole.saturating_mul(worth),
            (_, Ok(number)) if number >= 0.0 => (number * worth as f64).round() as u64,
            _ => return Err(format!(r#"{text:?} is not a quantity: write it like 2, "500m", "512Mi" or "16Gi""#)),
        };
        Some(Self { millis }).filter(|it| *it <= Self::MAX).ok_or_else(|| format!("{text:?} is above {}", Self::MAX))
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let divides = |(_, worth): &(&str, u64)| self.millis.is_multiple_of(*worth);
        match SUFFIXES.into_iter().filter(divides).max_by_key(|(_, worth)| *worth) {
            Some((suffix, worth)) if self.millis > 0 => write!(f, "{}{suffix}", self.millis / worth),
            _ => f.write_str("0"),
        }
    }
}

written_as_text!(Quantity);

/// The resources that a Kubernetes node has for pods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Allocatable {
    /// The node's CPUs, such as `4` or `"3920m"`. Default: no limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu: Option<Quantity>,
    /// The node's memory in bytes, such as `"16Gi"`. Default: no limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Quantity>,
    /// The most pods that the node can run. Default: no limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pods: Option<u32>,
}

impl Allocatable {
    /// These limits, and those of `others` where these have none.
    #[must_use]
    pub fn or(self, others: Self) -> Self {
        Self { cpu: self.cpu.or(others.cpu), memory: self.memory.or(others.memory), pods: self.pods.or(others.pods) }
    }

    /// The lesser amount of each resource.
    #[must_use]
    pub fn least(self, other: Self) -> Self {
        fn least<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
            one.into_iter().chain(other).min()
        }
        Self {
            cpu: least(self.cpu, other.cpu),
            memory: least(self.memory, other.memory),
            pods: least(self.pods, other.pods),
        }
    }

    /// The greater amount of each resource.
    pub(crate) fn most(self, other: Self) -> Self {
        fn most<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
            Some(one?.max(other?))
        }
        Self {
            cpu: most(self.cpu, other.cpu),
            memory: most(self.memory, other.memory),
            pods: most(self.pods, other.pods),
        }
    }
}

/// The resources that each replica reserves on its node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Requests {
    /// The CPUs that a replica requests, such as `"500m"`.
    pub cpu: Quantity,
    /// The memory that a replica requests, in bytes, such as `"1Gi"`.
    pub memory: Quantity,
}

impl Requests {
    /// Applies `operation` to the two CPU requests, and to the two of memory, each in thousandths.
    #[must_use]
    pub fn combined(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        let apply = |one: Quantity, other: Quantity| Quantity::from_millis(operation(one.millis, other.millis));
        Self { cpu: apply(self.cpu, other.cpu), memory: apply(self.memory, other.memory) }
    }
}

/// What the pods on one node request together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Requested {
    requests: Requests,
    pods: u32,
}

impl Requested {
    /// The same with one more pod.
    #[must_use]
    pub fn and(self, requests: Requests) -> Self {
        Self { requests: self.requests.combined(requests, u64::saturating_add), pods: self.pods + 1 }
    }

    /// The first resource of which they ask too much, in the words and units of the orchestrator's table.
    pub fn excess_over(self, allocatable: Allocatable, words: Words) -> Option<String> {
        let is_ecs = words == Words::ECS;
        let limit = if is_ecs { "an instance registers" } else { "a node's allocatable is" };
        let excess = |key: &str, asked: Quantity, most: Option<Quantity>, unit: Option<Quantity>| {
            let written =
                |it: Quantity| unit.map_or_else(|| it.to_string(), |unit| (it.millis / unit.millis).to_string());
            most.filter(|most| asked > *most)
                .map(|most| format!("{key} = {}, and {limit} {}", written(asked), written(most)))
        };
        let (one, replicas) = (Quantity::whole(1), if is_ecs { "tasks" } else { "pods" });
        excess("cpu", self.requests.cpu, allocatable.cpu, is_ecs.then_some(one))
            .or_else(|| {
                excess("memory", self.requests.memory, allocatable.memory, is_ecs.then_some(Quantity::mebibytes(1)))
            })
            .or_else(|| excess(replicas, Quantity::whole(self.pods), allocatable.pods.map(Quantity::whole), Some(one)))
    }
}

#[test]
fn a_quantity_is_read_as_kubernetes_reads_it_and_written_back_exactly() {
    let cases = [
        ("250m", 250, "250m"),
        ("0.5", 500, "500m"),
        ("0.1", 100, "100m"),
        ("4", 4000, "4"),
        ("0", 0, "0"),
        ("1.5Gi", 1_610_612_736_000, "1536Mi"),
        ("1e9", 1_000_000_000_000, "1G"),
        ("15134568Ki", 15_497_797_632_000, "15134568Ki"),
    ];
    for (text, millis, written) in cases {
        let quantity: Quantity = text.parse().unwrap();
        assert_eq!((quantity.millis(), quantity.to_string().as_str()), (millis, written));
    }
    for wrong in ["", "1GB", "1g", "-1", "NaN", "inf", "2Pi", "Mi"] {
        assert!(wrong.parse::<Quantity>().is_err(), "{wrong}");
    }
}
