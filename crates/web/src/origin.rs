//! Keeps other sites from driving the dashboard through a user's browser, which would send the
//! token for them.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::refusal::Refusal;

/// Only our own files run, and no other page may frame this one.
const POLICY: &str = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'";

pub(crate) async fn guard(State(any_host): State<bool>, request: Request, next: Next) -> Response {
    let mut response = match check(request.method(), request.headers(), any_host) {
        Ok(()) => next.run(request).await,
        Err(why) => Refusal::new(StatusCode::FORBIDDEN, why).into_response(),
    };
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

fn check(method: &Method, headers: &HeaderMap, any_host: bool) -> Result<(), &'static str> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text("host").unwrap_or_default();
    if !any_host && !is_literal(host) {
        return Err("without a client token, this port answers only as localhost or an IP address");
    }
    // A browser always names the site behind a request. Other programs, which name none, hold
    // no one's credentials but their own.
    let own = match (text("sec-fetch-site"), text("origin")) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => origin.split_once("://").is_some_and(|(_, from)| from == host),
        (None, None) => true,
    };
    if own || method.is_safe() { Ok(()) } else { Err("another site may not change anything here") }
}

/// Whether no outsider's DNS can have led a browser to this host.
fn is_literal(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(method: Method, any_host: bool, headers: &[(&'static str, &'static str)]) -> bool {
        let headers = headers.iter().map(|&(k, v)| (k.parse().unwrap(), v.parse().unwrap()));
        check(&method, &headers.collect(), any_host).is_ok()
    }

    #[test]
    fn another_site_can_link_to_the_dashboard_but_not_post_to_it() {
        let host = ("host", "127.0.0.1:80");
        assert!(allows(Method::GET, false, &[host, ("sec-fetch-site", "cross-site")]));
        for foreign in [
            ("sec-fetch-site", "cross-site"),
            ("sec-fetch-site", "same-site"),
            ("origin", "http://127.0.0.1:81"),
            ("origin", "null"),
        ] {
            assert!(!allows(Method::POST, false, &[host, foreign]), "{foreign:?}");
        }
    }

    #[test]
    fn the_dashboard_and_other_programs_can_post() {
        let host = ("host", "[::1]:80");
        assert!(allows(Method::POST, false, &[host]));
        assert!(allows(Method::POST, false, &[host, ("origin", "http://[::1]:80")]));
        assert!(allows(Method::POST, false, &[host, ("sec-fetch-site", "same-origin")]));
    }

    #[test]
    fn a_name_that_could_be_rebound_needs_the_operators_consent() {
        let headers = [("host", "localhost.example:80"), ("sec-fetch-site", "same-origin")];
        assert!(!allows(Method::GET, false, &headers));
        assert!(allows(Method::GET, true, &headers));
    }
}
