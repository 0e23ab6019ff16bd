//! Checks the token of each call.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tonic::Status;
use tonic::metadata::MetadataMap;

use super::Credentials;
use crate::{Audience, Guard};

impl Guard for Credentials {
    fn check(&self, audience: Audience, headers: &MetadataMap) -> Result<(), Status> {
        let (wanted, other, name) = match audience {
            Audience::Client => (&self.client_token, &self.worker_token, "client"),
            Audience::Worker => (&self.worker_token, &self.client_token, "worker"),
        };
        let Some(wanted) = wanted else { return Ok(()) };
        match headers.get("authorization").and_then(|value| offered(value.to_str().ok()?)) {
            Some(token) if wanted.matches(&token) => Ok(()),
            Some(token) if other.as_ref().is_some_and(|other| other.matches(&token)) => {
                Err(Status::permission_denied(format!("this service takes only the {name} token")))
            }
            Some(_) => Err(Status::unauthenticated(format!("the {name} token is wrong"))),
            None => Err(Status::unauthenticated(format!("this service needs the {name} token"))),
        }
    }
}

/// Puts every route, and the answer for a path that is none, behind the node's token.
pub(super) fn http(routes: Router, credentials: Arc<Credentials>) -> Router {
    routes.layer(from_fn_with_state(credentials, check_http))
}

async fn check_http(
    State(credentials): State<Arc<Credentials>>,
    request: Request,
    next: Next,
) -> Response {
    let offered = request
        .headers()
        .get(header::AUTHORIZATION)
        .and_then(|value| offered(value.to_str().ok()?));
    if credentials.token().is_none_or(|wanted| offered.is_some_and(|token| wanted.matches(&token)))
    {
        return next.run(request).await;
    }
    let challenge = [(header::WWW_AUTHENTICATE, r#"Basic realm="Inquest""#)];
    let advice = "Send the token as a bearer token, or as the password of any user.\n";
    (StatusCode::UNAUTHORIZED, challenge, advice).into_response()
}

/// The token in an `authorization` header. A browser can send it only as a password.
fn offered(header: &str) -> Option<Vec<u8>> {
    let (scheme, value) = header.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(value.trim().into()),
        "basic" => {
            let pair = STANDARD.decode(value.trim()).ok()?;
            pair.splitn(2, |byte| *byte == b':').nth(1).map(Vec::from)
        }
        _ => None,
    }
}
