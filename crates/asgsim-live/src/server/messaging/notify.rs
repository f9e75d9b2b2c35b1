//! Posts each event to the user's endpoint. It reads the feed like any other client, so a slow endpoint never delays
//! the run.

use std::error::Error;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{Request, Uri, header};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use tokio::net::TcpStream;

use super::Delivery;
use super::feed::{Item, Reader};
use crate::server::Shared;

const ATTEMPTS: u32 = 3;
const RETRY_DELAY: Duration = Duration::from_millis(250);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
const PROBE_INTERVAL: Duration = Duration::from_millis(50);

/// Which messages a [`Webhook`] gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NotifyAs {
    /// EventBridge's events.
    #[default]
    EventBridge,
    /// What is published on any topic, as a Lambda function that is subscribed to it gets it.
    Sns,
}

/// An `http://` URL to post events to.
#[derive(Clone, Debug)]
pub struct Webhook(Uri);

impl FromStr for Webhook {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_plain = |uri: &Uri| {
            uri.scheme_str() == Some("http") && uri.authority().is_some_and(|host| !host.as_str().contains('@'))
        };
        let uri = text.trim().parse().ok().filter(is_plain);
        uri.map(Self).ok_or("it takes a URL such as http://127.0.0.1:9000/events, with no TLS and no password")
    }
}

impl Webhook {
    pub(in crate::server) async fn deliver(self, mut reader: Reader, shared: Arc<Shared>) {
        if let Some(hosting) = &shared.hosting {
            tokio::select! {
                () = self.until_listening() => hosting.pacer.note_listening(),
                () = hosting.pacer.until_started() => {}
            }
        }
        let client = Client::builder(TokioExecutor::new()).build_http();
        while let Some(item) = reader.next().await {
            match item {
                Item::Event(delivery) => match self.post_with_retries(&client, &delivery.body).await {
                    Ok(()) => shared.note_received(&delivery),
                    Err(why) => {
                        let (what, url) = (name_of(&delivery), &self.0);
                        shared.warn(&format!("{what} was not delivered to {url} in {ATTEMPTS} attempts: {why}"));
                    }
                },
                Item::Lagged(missed) => shared.warn(&format!("{} fell behind, and missed {missed} events", self.0)),
            }
        }
    }

    async fn until_listening(&self) {
        let host = self.0.host().unwrap_or_default().trim_matches(['[', ']']);
        while TcpStream::connect((host, self.0.port_u16().unwrap_or(80))).await.is_err() {
            tokio::time::sleep(PROBE_INTERVAL).await;
        }
    }

    async fn post_with_retries(&self, client: &Client<HttpConnector, String>, line: &str) -> Result<(), String> {
        for _ in 1..ATTEMPTS {
            if self.post(client, line).await.is_ok() {
                return Ok(());
            }
            tokio::time::sleep(RETRY_DELAY).await;
        }
        self.post(client, line).await
    }

    async fn post(&self, client: &Client<HttpConnector, String>, line: &str) -> Result<(), String> {
        let request = Request::post(&self.0).header(header::CONTENT_TYPE, "application/json").body(line.into());
        match tokio::time::timeout(REQUEST_TIMEOUT, client.request(request.expect("its parts are valid"))).await {
            Ok(Ok(response)) if response.status().is_success() => Ok(()),
            Ok(Ok(response)) => Err(format!("it answered {}", response.status())),
            Ok(Err(error)) => {
                let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
                Err(causes.last().map(ToString::to_string).unwrap_or_default())
            }
            Err(_) => Err(format!("it did not answer within {} s", REQUEST_TIMEOUT.as_secs())),
        }
    }
}

fn name_of(delivery: &Delivery) -> String {
    let event: serde_json::Value = serde_json::from_str(&delivery.body).unwrap_or_default();
    event.get("detail-type").map_or("a topic's message".into(), ToString::to_string)
}
