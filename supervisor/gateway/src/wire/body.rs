//! Finds whatever in a request's body would make the provider fetch, run or keep something.
//!
//! The whole body is walked, because the APIs take tools in the middle of a conversation too.
//! Keys are written here as `json::fold` leaves them: in lower case, without underscores.

use oqx_policy::Action;
use serde_json::value::RawValue;

use super::excerpt;
use super::json::{self, Level, Object};

/// Real requests are about eight deep, outside their free-form parts.
const DEEPEST: usize = 16;

/// Free-form data, such as a tool's schema or arguments. The provider does not act on it.
const FREE_FORM: [&str; 7] = [
    "arguments",
    "clientmetadata",
    "input",
    "inputexamples",
    "inputschema",
    "parameters",
    "schema",
];

/// Where a tool can be declared or chosen.
const TOOL_PLACES: [&str; 4] = ["definition", "tool", "toolchoice", "tools"];

/// Tools that the agent runs itself, wrappers around tools, and ways to choose among them.
const CLIENT_TOOLS: [&str; 11] = [
    "custom",
    "function",
    "namespace",
    "tool_definition",
    "tool_reference",
    "allowed_tools",
    "any",
    "auto",
    "none",
    "required",
    "tool",
];

/// Sources whose content is in the request.
const INLINE_SOURCES: [&str; 3] = ["base64", "content", "text"];

/// Fields that must be absent or empty, and what they ask for.
const FORBIDDEN: [(&[&str], &str); 10] = [
    (&["connectorid", "mcpservers", "serverurl"], "an MCP server that the provider would call"),
    (&["container", "containerid"], "a container at the provider"),
    (&["fileid", "fileids", "fileurl", "vectorstoreids"], "a file that the provider would fetch"),
    (&["conversation", "previousresponseid", "prompt"], "something stored at the provider"),
    (&["background", "store"], "storing the request at the provider"),
    // A company's gateway may obey these.
    (&["apibase", "apikey", "baseurl", "extrabody", "extraheaders", "plugins"], "another service"),
    (&["datasources", "kvtransferparams", "models"], "another service"),
    (&["fileuri", "gcsuri", "s3location", "s3uri"], "a file that the provider would fetch"),
    // Local servers take these.
    (&["inputaudio", "inputvideo"], "a recording, which the provider might fetch"),
    (&["chattemplate", "logitsprocessors"], "code that the provider would run"),
];

/// Fields that ask for a web search, and parts of the names of models that search by themselves.
const SEARCH_FIELDS: [&str; 3] = ["enablesearch", "searchparameters", "websearchoptions"];
const SEARCH_MODELS: [&str; 3] = [":online", "-search-api", "-search-preview"];

/// Fields that may hold a `data:` URL, but not one to fetch.
const INLINE_URLS: [&str; 4] = ["audiourl", "filedata", "imageurl", "videourl"];

/// Returns the top level of a body that passes.
pub(crate) fn check(body: &[u8], web: bool, stores_by_default: bool) -> Result<Object<'_>, Action> {
    let request = top_level(body)?;
    if stores_by_default && request.get("store").is_none_or(|store| store.get() != "false") {
        return Err(forbidden("storing the request at the provider"));
    }
    Walk { web }.object("", &request, 0)?;
    Ok(request)
}

pub(crate) fn top_level(body: &[u8]) -> Result<Object<'_>, Action> {
    let Level::Object(request) = serde_json::from_slice(body).map_err(unclear)? else {
        return Err(unclear("it is not an object"));
    };
    Ok(request)
}

struct Walk {
    web: bool,
}

impl Walk {
    /// `place` is the key that `value`, or the list that holds it, is under.
    fn value(&self, place: &str, value: &RawValue, depth: usize) -> Result<(), Action> {
        if depth > DEEPEST {
            return Err(unclear("it is nested too deeply"));
        }
        match json::level(value).map_err(unclear)? {
            Level::Object(object) => self.object(place, &object, depth),
            Level::List(list) => {
                list.iter().try_for_each(|item| self.value(place, item, depth + 1))
            }
            Level::Scalar if ["toolchoice", "tools"].contains(&place) => self.tool(Some(value)),
            Level::Scalar => Ok(()),
        }
    }

    fn object(&self, place: &str, object: &Object<'_>, depth: usize) -> Result<(), Action> {
        let kind = object.get("type").copied();
        let has = |key: &str, wanted: &str| {
            object.get(key).and_then(|value| json::text(value)).is_some_and(|text| text == wanted)
        };
        if TOOL_PLACES.contains(&place)
            && !(has("type", "tool_search") && has("execution", "client"))
        {
            self.tool(kind)?;
        }
        if place == "source" && !INLINE_SOURCES.iter().any(|inline| has("type", inline)) {
            return Err(forbidden("an image or document that the provider would fetch"));
        }
        if has("type", "item_reference") {
            return Err(forbidden("something stored at the provider"));
        }
        for (key, value) in object {
            self.field(key, value)?;
            // At the top, `input` is the conversation itself.
            if depth == 0 || !FREE_FORM.contains(&key.as_str()) {
                self.value(key, value, depth + 1)?;
            }
        }
        Ok(())
    }

    /// Every kind that is not known to be the agent's own is taken to run at the provider.
    fn tool(&self, kind: Option<&RawValue>) -> Result<(), Action> {
        let Some(kind) = kind.filter(|kind| kind.get() != "null") else { return Ok(()) };
        let kind = json::text(kind).ok_or_else(|| unclear("a tool's type is not text"))?;
        if CLIENT_TOOLS.contains(&kind.as_str()) || self.web && kind.starts_with("web_search") {
            return Ok(());
        }
        Err(forbidden(&format!("the server-side tool {}", excerpt(&kind))))
    }

    fn field(&self, key: &str, value: &RawValue) -> Result<(), Action> {
        if ["null", "false", "[]"].contains(&value.get()) {
            return Ok(());
        }
        if let Some((_, what)) = FORBIDDEN.iter().find(|(keys, _)| keys.contains(&key)) {
            return Err(forbidden(what));
        }
        if INLINE_URLS.contains(&key) && !is_inline(value) {
            return Err(forbidden("a URL that the provider would fetch"));
        }
        let searches_by_itself = |name: String| SEARCH_MODELS.iter().any(|it| name.contains(it));
        let searches = SEARCH_FIELDS.contains(&key)
            || key == "model" && json::text(value).is_some_and(searches_by_itself);
        if searches && !self.web {
            return Err(forbidden("a web search"));
        }
        Ok(())
    }
}

/// Chat Completions wraps a URL in an object.
fn is_inline(value: &RawValue) -> bool {
    let is_data = |url: &RawValue| url.get().starts_with("\"data:");
    match json::level(value) {
        Ok(Level::Scalar) => is_data(value),
        Ok(Level::Object(wrapper)) => wrapper.get("url").is_some_and(|url| is_data(url)),
        Ok(Level::List(_)) | Err(_) => false,
    }
}

pub(crate) fn forbidden(what: &str) -> Action {
    Action::Forbidden(what.to_owned())
}

pub(crate) fn unclear(why: impl ToString) -> Action {
    Action::Unintelligible(format!("its body is not plain JSON: {}", excerpt(&why.to_string())))
}
