//! The environment of a hosted handler, which points it at the server and keeps it from real AWS.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::process::Command;

use crate::server::account::REGION;

/// The inherited AWS variables that cannot lead a client anywhere. All others are removed.
const HARMLESS: [&str; 3] = ["AWS_EC2_METADATA_DISABLED", "AWS_MAX_ATTEMPTS", "AWS_RETRY_MODE"];
const EMPTY_FILE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

/// What the handler is to reach.
pub struct Addresses {
    pub endpoint: String,
    pub host: String,
    pub queue_url: Option<String>,
    pub topic_arn: Option<String>,
    pub metadata_url: String,
    /// A port that refuses every connection.
    pub closed_url: String,
}

impl Addresses {
    pub fn set_in(&self, command: &mut Command) {
        for (name, _) in std::env::vars_os().filter(|(name, _)| could_lead_elsewhere(name)) {
            command.env_remove(name);
        }
        let unproxied = Vec::from_iter(BTreeSet::from([&self.host, "127.0.0.1", "localhost", "::1"])).join(",");
        let values: [(&[&str], Option<&str>); _] = [
            // The second name of the endpoint and of the metadata address is the Node Termination Handler's.
            (&["AWS_ENDPOINT_URL", "AWS_ENDPOINT"], Some(&self.endpoint)),
            (&["AWS_EC2_METADATA_SERVICE_ENDPOINT", "INSTANCE_METADATA_URL"], Some(&self.metadata_url)),
            (&["AWS_REGION", "AWS_DEFAULT_REGION"], Some(REGION)),
            (&["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], Some("dummy")),
            (&["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], Some(EMPTY_FILE)),
            (&["QUEUE_URL"], self.queue_url.as_deref()),
            (&["TOPIC_ARN"], self.topic_arn.as_deref()),
            // The real metadata service speaks plain HTTP.
            (&["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"], Some(&self.closed_url)),
            (&["NO_PROXY", "no_proxy"], Some(&unproxied)),
        ];
        for (name, value) in values.iter().flat_map(|(names, value)| names.iter().map(move |name| (name, value))) {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }
}

fn could_lead_elsewhere(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_uppercase();
    (name.starts_with("AWS_") && !HARMLESS.contains(&name.as_str())) || name == "ALL_PROXY"
}
