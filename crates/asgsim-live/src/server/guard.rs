//! Refuses requests from web pages. A page can make a browser send requests to any address, or reach this server
//! through DNS rebinding.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state, map_response};
use axum::response::{IntoResponse, Response};

use super::http::error_as_json;

const MAX_BODY_BYTES: usize = 1 << 20;

pub struct Guard {
    only_loopback: bool,
    names: Vec<String>,
}

impl Guard {
    pub fn new(listens_on: IpAddr, names: &[String]) -> Self {
        Self { only_loopback: listens_on.is_loopback(), names: [names, &["localhost".into()]].concat() }
    }

    /// These routes, behind the checks that every port has.
    pub fn around(self, routes: Router) -> Router {
        let guarded =
            routes.layer(DefaultBodyLimit::max(MAX_BODY_BYTES)).layer(from_fn_with_state(Arc::new(self), admit));
        // A layer of the same router would not see the `Allow` header of a 405.
        Router::new().fallback_service(guarded).layer(map_response(error_as_json))
    }

    fn reason_to_refuse(&self, headers: &HeaderMap) -> Option<&'static str> {
        let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let Some(host) = host.filter(|host| self.accepts_host(host.host())) else {
            return Some("the Host header does not name this server; --allow-host adds a name");
        };
        let own_origin = format!("http://{host}");
        let is_foreign = headers.get_all(header::ORIGIN).iter().any(|origin| *origin != *own_origin)
            // A page's images and scripts come without an Origin.
            || headers.get("sec-fetch-site").is_some_and(|site| site != "none" && site != "same-origin");
        is_foreign.then_some("requests from web pages are refused")
    }

    fn accepts_host(&self, host: &str) -> bool {
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        address.is_ok_and(|address| address.is_loopback() || !self.only_loopback)
            || self.names.iter().any(|name| name.eq_ignore_ascii_case(host))
    }
}

async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    match guard.reason_to_refuse(request.headers()) {
        Some(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
        None => next.run(request).await,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_on_every_interface_answers_to_any_address_but_not_to_any_name() {
        let guard = Guard::new([0, 0, 0, 0].into(), &["sim".into()]);
        assert_eq!(["192.0.2.1", "SIM", "other.example"].map(|host| guard.accepts_host(host)), [true, true, false]);
    }
}
