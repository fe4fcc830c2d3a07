//! What a server of the user's own says about itself: its models, their context, their tools.
//!
//! It is asked from outside the sandbox, and is sent nothing of the repository's. A server that
//! says nothing is no fault: the review shows whether it works.

use std::time::Duration;

use oqx_gateway::{Config, Gateway, Network, Upstream, UpstreamError};
use oqx_policy::text::excerpt;
use oqx_report::{Code, Reason};
use serde_json::Value;
use url::form_urlencoded::byte_serialize;

use super::api::{Dialect, Entry, Question};
use super::client;
use super::protocol::{Door, Plan};
use super::way::{Server, Way};

/// Where llama.cpp, vLLM, OpenRouter and the Messages API put a model's context in their lists.
const CONTEXT_FIELDS: [&str; 4] =
    ["/meta/n_ctx", "/max_model_len", "/context_length", "/max_input_tokens"];
const TO_LOAD: Duration = Duration::from_secs(300);
const LONGEST_QUOTE: usize = 400;

/// A server's answer to `GET /v1/models`.
pub struct Listing(Vec<Listed>);

#[derive(Debug, PartialEq, Eq)]
pub struct Listed {
    pub name: String,
    pub context_tokens: Option<u64>,
    is_llama_cpp: bool,
}

impl Listing {
    /// Empty if `body` is no such list.
    pub fn read(body: &[u8]) -> Self {
        let listing: Value = serde_json::from_slice(body).unwrap_or_default();
        let listed = |entry: &Value| {
            let sizes = CONTEXT_FIELDS.iter().filter_map(|field| entry.pointer(field)?.as_u64());
            Some(Listed {
                name: entry["id"].as_str()?.to_owned(),
                context_tokens: sizes.filter(|&size| size > 0).min(),
                is_llama_cpp: entry["owned_by"] == "llamacpp",
            })
        };
        Self(listing["data"].as_array().into_iter().flatten().filter_map(listed).collect())
    }

    /// llama.cpp with one model answers to any name.
    pub fn find(&self, model: &str) -> Option<&Listed> {
        match &self.0[..] {
            [only] if only.is_llama_cpp => Some(only),
            all => all.iter().find(|listed| is_same_model(&listed.name, model)),
        }
    }

    /// The model to use when the user names none.
    fn choose(&self, usual: &str) -> Result<String, Reason> {
        match &self.0[..] {
            // Ollama passes the requests for such a model on to its maker's servers.
            [only] if !only.name.ends_with("cloud") => Ok(only.name.clone()),
            [] => Ok(usual.to_owned()),
            _ if self.find(usual).is_some() => Ok(usual.to_owned()),
            _ => Err(self.ask_for_a_choice("no model is chosen")),
        }
    }

    fn ask_for_a_choice(&self, problem: &str) -> Reason {
        let names = Vec::from_iter(self.0.iter().map(|listed| listed.name.as_str())).join(", ");
        let message = format!(
            "{problem}: give --model, or set `model` under [builtin] in your settings. The server has {}",
            excerpt(&names, LONGEST_QUOTE)
        );
        Reason::new(Code::BadSettings, message)
    }
}

/// Ollama adds a tag to a name that has none.
fn is_same_model(listed: &str, asked: &str) -> bool {
    let names = [Some(listed), listed.strip_suffix(":latest")];
    names.into_iter().flatten().any(|name| name.eq_ignore_ascii_case(asked))
}

struct Inquiry<'a> {
    way: &'a Way,
    gateway: Gateway,
}

async fn open(way: &Way, network: Network) -> Result<Gateway, Reason> {
    let gateway = Gateway::start(way.configure(Config::new(network))).await;
    gateway.map_err(|error| Reason::new(Code::LaunchFailed, error))
}

fn list_of_models(way: &Way) -> &'static str {
    if way.dialect == Dialect::Messages { "v1/models" } else { "models" }
}

async fn list(way: &Way, network: &Network) -> Result<(Gateway, Listing), Reason> {
    let gateway = open(way, network.clone()).await?;
    let listing = Listing::read(&gateway.look_up(list_of_models(way)).await.unwrap_or_default());
    Ok((gateway, listing))
}

/// Any answer will do, since a server need not list its models.
pub(super) async fn reach(way: &Way, network: Network) -> Result<(), Reason> {
    match open(way, network).await?.look_up(list_of_models(way)).await {
        Err(
            error @ (UpstreamError::Unreachable { .. }
            | UpstreamError::Untrusted { .. }
            | UpstreamError::Blocked { .. }
            | UpstreamError::ProxyLogin(_)),
        ) => Err(Reason::new(Code::UpstreamFailed, error)),
        Ok(_) | Err(_) => Ok(()),
    }
}

/// Settles where the API begins, fills in `plan`, and returns the model to ask for.
pub(super) async fn inquire(
    way: &mut Way,
    network: Network,
    asked: Option<&str>,
    plan: &mut Plan,
) -> Result<String, Reason> {
    let (mut gateway, mut listing) = list(way, &network).await?;
    if let Server::Named { versioned: Some(upstream) } = &way.server
        && listing.0.is_empty()
    {
        let below = Way { upstream: Upstream::clone(upstream), ..way.clone() };
        let (its_gateway, its_listing) = list(&below, &network).await?;
        if !its_listing.0.is_empty() {
            (*way, gateway, listing) = (below, its_gateway, its_listing);
        }
    }
    let inquiry = Inquiry { way, gateway };
    let model = match asked {
        Some(model) => model.to_owned(),
        None => listing.choose(way.usual_model())?,
    };
    let listed = listing.find(&model);
    let mut tokens = listed.and_then(|listed| listed.context_tokens);
    if listed.is_some_and(|listed| listed.is_llama_cpp) {
        let name: String = byte_serialize(model.as_bytes()).collect();
        let properties = inquiry.at_the_root(&format!("props?model={name}")).await;
        tokens = properties["default_generation_settings"]["n_ctx"].as_u64().or(tokens);
        // It would take the tools, and not show them to the model.
        plan.has_tools &= properties["chat_template_caps"]["supports_tool_calls"] != false;
    } else if tokens.is_none()
        && !listing.0.is_empty()
        && let Some(loaded) = inquiry.loaded_by_ollama().await
    {
        if listed.is_none() {
            return Err(listing.ask_for_a_choice(&format!("there is no model {model:?}")));
        }
        plan.window.is_cut_silently = true;
        tokens = inquiry.context_in_ollama(&loaded, &model).await?;
        if tokens.or(plan.window.tokens).is_none() {
            let message = "Ollama does not say what context this model has, and silently cuts what \
                           does not fit: set `context_tokens` under [builtin] in your settings";
            return Err(Reason::new(Code::BadSettings, message));
        }
    }
    plan.window.tokens = plan.window.tokens.into_iter().chain(tokens).min();
    plan.window.is_unknown = plan.window.tokens.is_none();
    Ok(model)
}

impl Inquiry<'_> {
    /// What lies beside `/v1`. Null if nothing does.
    async fn at_the_root(&self, name: &str) -> Value {
        let up = if self.way.dialect == Dialect::Messages { "" } else { "../" };
        let body = self.gateway.look_up(&[up, name].concat()).await.unwrap_or_default();
        serde_json::from_slice(&body).unwrap_or_default()
    }

    /// `None` if the server is not Ollama.
    async fn loaded_by_ollama(&self) -> Option<Vec<Value>> {
        self.at_the_root("api/ps").await["models"].as_array().cloned()
    }

    /// Ollama chooses a context when it loads a model, which a first request makes it do.
    async fn context_in_ollama(
        &self,
        loaded: &[Value],
        model: &str,
    ) -> Result<Option<u64>, Reason> {
        let context = |loaded: &[Value]| {
            let is_ours =
                |it: &&Value| is_same_model(it["name"].as_str().unwrap_or_default(), model);
            loaded.iter().find(is_ours)?["context_length"].as_u64().filter(|&size| size > 0)
        };
        if let Some(tokens) = context(loaded) {
            return Ok(Some(tokens));
        }
        let greeted = tokio::time::timeout(TO_LOAD, self.greet(model)).await;
        greeted.unwrap_or_else(|late| Err(late.to_string())).map_err(|words| {
            let words = excerpt(&words, LONGEST_QUOTE);
            Reason::new(Code::UpstreamFailed, format!("Ollama did not load {model:?}: {words}"))
        })?;
        Ok(context(&self.loaded_by_ollama().await.unwrap_or_default()))
    }

    async fn greet(&self, model: &str) -> Result<(), String> {
        let question = Question {
            model,
            effort: None,
            output_tokens: Some(1),
            system: "Greet back.",
            history: &[Entry::User("Hello.".to_owned())],
            tools: &[],
            is_last: false,
            schema: None,
            extras: &[],
            cache_key: "",
        };
        let body = self.way.dialect.write(&question).map_err(|error| error.to_string())?;
        match client::post(&Door::at(&self.gateway, &self.way.path(model)), body).await {
            Ok((status, _)) if status.is_success() => Ok(()),
            Ok((_, body)) => Err(String::from_utf8_lossy(&body).into_owned()),
            Err(error) => Err(error.to_string()),
        }
    }
}
