//! Google's Gemini API. The path names the model.
//!
//! Its tools and parts are told apart by their keys, and new ones that run at Google keep coming.
//! So a body may hold only the keys that are listed here, as `json::fold` leaves them.

use hyper::{HeaderMap, Method, Uri};
use oqx_policy::Action;
use serde_json::value::RawValue;

use super::{Call, Provider, Route, is_name, posted};
use crate::wire::body::{forbidden, top_level, unclear};
use crate::wire::fault::{Complaint, Fault};
use crate::wire::json::{self, Level, Object};
use crate::wire::{Dialect, excerpt};

const MODELS: &str = "/v1beta/models/";
/// Without this query a stream is one long JSON list.
const AS_EVENTS: Option<&str> = Some("alt=sse");
/// Google answers these with 400.
const BAD_KEY: [&str; 2] = ["api key expired", "api key not valid"];

#[derive(Debug)]
pub(crate) struct Gemini;

impl Provider for Gemini {
    fn base_path(&self) -> &'static str {
        ""
    }

    fn route(&self, method: &Method, uri: &Uri) -> Option<Call> {
        let path = posted(method, uri, AS_EVENTS)?;
        let (model, verb) = path.strip_prefix(MODELS)?.split_once(':')?;
        let route = match (verb, uri.query()) {
            ("streamGenerateContent", Some(_)) | ("generateContent", None) => Route::Completion,
            ("countTokens", None) => Route::CountTokens,
            _ => return None,
        };
        // A research agent searches and fetches by itself.
        let is_a_model = is_name(model, "-._") && !model.contains("deep-research");
        is_a_model.then(|| Call::new(route, Dialect::Gemini, path))
    }

    fn label(&self, _headers: &HeaderMap, error: Complaint<'_>) -> Option<Fault> {
        if error.opens_with(&BAD_KEY) {
            return Some(Fault::Login);
        }
        // The API is not offered in that country, or not without billing.
        (error.field("status") == "FAILED_PRECONDITION").then_some(Fault::Lasting)
    }
}

/// What an object in a request stands for. Only `Count` holds a `Request`, so the depth is bounded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Count,
    Request,
    Content,
    Part,
    ToolResult,
    Attachment,
    Tool,
    ToolChoice,
    /// Text, a schema or a setting. The provider fetches, runs and keeps nothing for it.
    Inert,
}

impl Shape {
    fn under(self, key: &str, web: bool) -> Option<Self> {
        Some(match (self, key) {
            (Self::Count, "generatecontentrequest") => Self::Request,
            (Self::Count, "contents") | (Self::Request, "contents" | "systeminstruction") => {
                Self::Content
            }
            (Self::Request, "tools") => Self::Tool,
            (Self::Request, "toolconfig") => Self::ToolChoice,
            (Self::Content, "parts") => Self::Part,
            (Self::Part, "functionresponse") => Self::ToolResult,
            (Self::ToolResult, "parts") => Self::Attachment,
            (Self::Tool, "googlesearch") if web => Self::Inert,
            (Self::Request, "generationconfig" | "model" | "safetysettings")
            | (Self::Content, "role")
            | (
                Self::Part,
                "functioncall" | "inlinedata" | "text" | "thought" | "thoughtsignature",
            )
            | (Self::ToolResult, "id" | "name" | "response")
            | (Self::Attachment, "inlinedata")
            | (Self::Tool, "functiondeclarations")
            | (Self::ToolChoice, "functioncallingconfig") => Self::Inert,
            _ => return None,
        })
    }

    fn check(self, object: &Object<'_>, web: bool) -> Result<(), Action> {
        for (key, value) in object {
            let unknown =
                || forbidden(&format!("`{}`, which may act at the provider", excerpt(key)));
            let shape = self.under(key, web).ok_or_else(unknown)?;
            if shape != Self::Inert {
                objects_in(value)?.iter().try_for_each(|object| shape.check(object, web))?;
            }
        }
        Ok(())
    }
}

/// Google takes one object where a list of them belongs.
fn objects_in(value: &RawValue) -> Result<Vec<Object<'_>>, Action> {
    let items = match json::level(value).map_err(unclear)? {
        Level::Object(object) => return Ok(vec![object]),
        Level::List(items) => items,
        Level::Scalar if value.get() == "null" => Vec::new(),
        Level::Scalar => vec![value],
    };
    let object = |item| match json::level(item).map_err(unclear)? {
        Level::Object(object) => Ok(object),
        Level::List(_) | Level::Scalar => Err(unclear("an object is missing")),
    };
    items.into_iter().map(object).collect()
}

/// Checks that `body` makes Google do nothing but answer.
pub(crate) fn check_body(route: Route, body: &[u8], web: bool) -> Result<(), Action> {
    let request = top_level(body)?;
    let shape = if route == Route::CountTokens { Shape::Count } else { Shape::Request };
    shape.check(&request, web)
}
