//! The gateway's own replies, and what every relayed message has in common.

use bytes::Bytes;
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::header::{CONNECTION, CONTENT_TYPE, HeaderMap, HeaderValue};
use hyper::{Response, StatusCode};
use serde_json::json;

pub(crate) type Body = BoxBody<Bytes, hyper::Error>;
pub(crate) type Reply = Response<Body>;

/// Headers that are about one connection, and so are not passed to the next.
const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

pub(crate) fn whole(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(|never| match never {}).boxed()
}

/// An error in the shape that both vendors' clients show to their user.
pub(crate) fn error(status: StatusCode, message: &str) -> Reply {
    let body = json!({"type": "error", "error": {"type": "gateway_error", "message": message}});
    let mut reply = Response::new(whole(format!("{body}\n")));
    *reply.status_mut() = status;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    reply
}

/// An error that tells the client not to try again.
pub(crate) fn last_word(status: StatusCode, message: &str) -> Reply {
    let mut reply = error(status, message);
    reply.headers_mut().insert("x-should-retry", HeaderValue::from_static("false"));
    reply
}

pub(crate) fn strip_hop_by_hop(headers: &mut HeaderMap) {
    let listed = headers.get_all(CONNECTION).iter().filter_map(|value| value.to_str().ok());
    let listed = listed.collect::<Vec<_>>().join(",");
    for name in listed.split(',').map(str::trim).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
}
