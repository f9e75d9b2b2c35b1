//! A message on an SNS topic, in the shapes that a queue and a Lambda function get it in.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Delivery;
use crate::server::account::Account;
use crate::server::dates::to_millisecond;

/// Nothing is signed. The address cannot exist, so that a client which follows it reaches nobody.
const NOWHERE: &str = "https://sns.invalid/";

pub struct Publication {
    pub topic: String,
    pub subject: Option<String>,
    pub delivery: Delivery,
    pub date: Timestamp,
}

impl Publication {
    pub fn id(&self, account: &Account) -> String {
        account.id("publication", self.delivery.number)
    }

    pub fn for_queue(&self, account: &Account) -> Delivery {
        let mut envelope = self.envelope(account);
        envelope["SigningCertURL"] = NOWHERE.into();
        envelope["UnsubscribeURL"] = NOWHERE.into();
        if let Some(subject) = &self.subject {
            envelope["Subject"] = subject.as_str().into();
        }
        self.delivery.with_body(envelope)
    }

    pub fn for_function(&self, account: &Account) -> Delivery {
        let mut envelope = self.envelope(account);
        envelope["SigningCertUrl"] = NOWHERE.into();
        envelope["UnsubscribeUrl"] = NOWHERE.into();
        envelope["Subject"] = json!(self.subject);
        envelope["MessageAttributes"] = json!({});
        let record = json!({
            "EventSource": "aws:sns",
            "EventVersion": "1.0",
            "EventSubscriptionArn": format!("{}:{}", self.topic, account.id("function", 0)),
            "Sns": envelope,
        });
        self.delivery.with_body(json!({ "Records": [record] }))
    }

    fn envelope(&self, account: &Account) -> Value {
        json!({
            "Type": "Notification",
            "MessageId": self.id(account),
            "TopicArn": self.topic,
            "Message": self.delivery.body,
            "Timestamp": to_millisecond(self.date),
            "SignatureVersion": "1",
            "Signature": "unsigned",
        })
    }
}
