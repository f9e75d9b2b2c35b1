//! The names of queues and topics.

use std::borrow::Borrow;
use std::fmt;
use std::str::FromStr;

use crate::server::account::{NUMBER, REGION};

/// The name of a standard SQS queue.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueueName(String);

impl QueueName {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for QueueName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let rule =
            "a queue's name has 1 to 80 letters, digits, hyphens and underscores, and a FIFO queue is not served";
        is_name(text, 80).then(|| Self(text.into())).ok_or(rule)
    }
}

impl Borrow<str> for QueueName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for QueueName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

fn is_name(text: &str, longest: usize) -> bool {
    (1..=longest).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

/// A queue's ARN. Queues are told apart by name alone, so that a real account's ARNs and URLs work unchanged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QueueArn {
    pub text: String,
    pub name: QueueName,
    account: String,
}

impl QueueArn {
    pub fn in_own_account(name: QueueName) -> Self {
        Self { text: format!("arn:aws:sqs:{REGION}:{NUMBER}:{name}"), name, account: NUMBER.into() }
    }

    pub fn url(&self, endpoint: &str) -> String {
        format!("{endpoint}/{}/{}", self.account, self.name)
    }
}

/// Where a hook sends its messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Queue(QueueArn),
    /// A topic's ARN.
    Topic(String),
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(arn: &str) -> Result<Self, Self::Err> {
        match Vec::from_iter(arn.split(':'))[..] {
            ["arn", _, "sqs" | "sns", _, _, name] if name.ends_with(".fifo") => {
                Err("a FIFO queue or topic cannot be a hook's target")
            }
            ["arn", _, "sqs", _, account, name] => {
                Ok(Self::Queue(QueueArn { text: arn.into(), name: name.parse()?, account: account.into() }))
            }
            ["arn", _, "sns", _, _, name] if is_name(name, 256) => Ok(Self::Topic(arn.into())),
            _ => Err(
                "it is not the ARN of an SQS queue or an SNS topic, such as arn:aws:sqs:us-east-1:123456789012:drain",
            ),
        }
    }
}
