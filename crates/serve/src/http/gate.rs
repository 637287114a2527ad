//! What a request must pass before MCP sees it: the token, then the bounds on a message. rmcp checks Host and Origin.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use rmcp::model::RequestId;
use subtle::ConstantTimeEq;

use crate::request;

const NO_TOKEN: &str = "Send the server's token in the header `Authorization: Bearer TOKEN`.\n";
const FOREIGN: &str =
    "The Host or the Origin header is not this server's. Its --allow-host and --allow-origin flags add others.\n";

pub(super) async fn admit(State(token): State<Option<Arc<str>>>, request: Request, next: Next) -> Response {
    if token.is_some_and(|token| !bears(request.headers(), &token)) {
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], NO_TOKEN).into_response();
    }
    let (head, body) = request.into_parts();
    let Ok(body) = to_bytes(body, request::MOST_BYTES).await else {
        return refuse(StatusCode::PAYLOAD_TOO_LARGE, request::too_large(), None);
    };
    if let Some(reason) = request::excess(&body) {
        return refuse(StatusCode::BAD_REQUEST, reason, request::id(&*body));
    }
    let ends_a_session = head.method == Method::DELETE;
    let response = next.run(Request::from_parts(head, Body::from(body))).await;
    match response.status() {
        StatusCode::FORBIDDEN => (StatusCode::FORBIDDEN, FOREIGN).into_response(),
        // The official Python client takes rmcp's 202 for a failure.
        StatusCode::ACCEPTED if ends_a_session => StatusCode::NO_CONTENT.into_response(),
        _ => response,
    }
}

fn bears(headers: &HeaderMap, token: &str) -> bool {
    let given = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    given.is_some_and(|(scheme, given)| {
        scheme.eq_ignore_ascii_case("bearer") && given.trim().as_bytes().ct_eq(token.as_bytes()).into()
    })
}

fn refuse(status: StatusCode, reason: String, id: Option<RequestId>) -> Response {
    let message = serde_json::json!(request::refusal(reason, id)).to_string();
    (status, [(header::CONTENT_TYPE, "application/json")], message).into_response()
}
