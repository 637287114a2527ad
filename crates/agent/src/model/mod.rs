//! Asking a model for one reply, through genai.

mod failures;
mod settings;

use std::time::Duration;

use anyhow::Result;
use genai::chat::{ChatOptions, ChatRequest, MessageContent, ToolChoice};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ServiceTarget};
use serde_json::Value;

use crate::console::{Console, DIM};
pub use settings::ModelFlags;
use settings::{Provider, Settings};

const CONNECT_TIME: Duration = Duration::from_secs(10);
const LONGEST_REPLY_TOKENS: usize = 16_000;

/// An estimate for code, JSON and Chinese alike, since no tokenizer of the model is at hand.
const BYTES_PER_TOKEN: usize = 3;

pub struct Model {
    settings: Settings,
    http: reqwest::Client,
    client: Client,
    console: Console,
    has_answered: bool,
}

pub enum Reply {
    Said {
        content: MessageContent,
        /// True where it ran into the limit on a reply's length.
        is_cut: bool,
    },
    /// Mostly a call whose arguments are not JSON.
    Unreadable(String),
}

impl Model {
    /// Says where the code is going. Nothing is sent yet.
    pub fn new(flags: &ModelFlags, console: &Console) -> Result<Self> {
        let settings = flags.settings()?;
        let (name, address) = (&settings.model, settings.address());
        match settings.outside() {
            None => console.say(DIM, &format!("Model: {name} at {address}, on this machine.")),
            Some(place) => console.warn(&format!(
                "Model: {name} at {address}. The code and schema that it reads leave this machine for {place}. Secrets are masked."
            )),
        }
        // It fails only if one is installed already.
        #[expect(deprecated, reason = "the database drivers use ring too; the other provider is a second C build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect, or a proxy in front of a local model, would take the code somewhere that was not announced.
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let http = if settings.is_loopback() { http.no_proxy() } else { http };
        // Trusted certificates are loaded here, and a bare container that talks plain HTTP may have none.
        let http = if settings.url.scheme() == "http" { http.tls_certs_only([]) } else { http };
        let http = http.connect_timeout(CONNECT_TIME).timeout(Duration::from_secs(settings.timeout_seconds)).build()?;
        let client = Client::builder().with_reqwest(http.clone()).build()?;
        Ok(Self { settings, http, client, console: console.clone(), has_answered: false })
    }

    /// What a request may hold, so that a reply still fits the context.
    pub fn request_bytes(&self) -> usize {
        self.settings.context_tokens.saturating_sub(self.reply_tokens()).saturating_mul(BYTES_PER_TOKEN)
    }

    fn reply_tokens(&self) -> usize {
        self.settings.reply_tokens.unwrap_or((self.settings.context_tokens / 4).min(LONGEST_REPLY_TOKENS))
    }

    /// The error for a context that cannot hold even the start of a task.
    pub fn too_small(&self) -> anyhow::Error {
        failures::too_small(&self.settings)
    }

    /// Without `may_call`, the tools are only there to explain the calls in the history.
    pub async fn reply(&mut self, mut request: ChatRequest, may_call: bool) -> Result<Reply> {
        let Settings { provider, model, url, key, .. } = &self.settings;
        let mut options =
            ChatOptions::default().with_max_tokens(self.reply_tokens() as u32).with_normalize_reasoning_content(true);
        // Several hosted models refuse any temperature but their own.
        options.temperature = self.settings.is_loopback().then_some(0.2);
        if !may_call && request.tools.is_some() {
            options.tool_choice = Some(ToolChoice::None);
            // Ollama has no such choice.
            request.tools.take_if(|_| *provider == Provider::Ollama);
        }
        let target = ServiceTarget {
            endpoint: Endpoint::from_owned(url.to_string()),
            auth: AuthData::from_single(key.as_deref().unwrap_or("none")),
            model: ModelIden::new(provider.adapter(), model.clone()),
        };
        let mut attempt = 0;
        let response = loop {
            let chat = self.client.exec_chat(target.clone(), request.clone(), Some(&options));
            let error = match self.console.during("Waiting for the model", chat).await {
                Ok(response) => break response,
                Err(genai::Error::ChatResponseGeneration { cause, .. }) => return Ok(Reply::Unreadable(cause)),
                Err(error) => error,
            };
            let Some((status, wait)) = failures::back_off(&error, attempt).filter(|_| attempt < self.settings.retries)
            else {
                return Err(failures::explained(error, &self.settings));
            };
            self.console.warn(&format!("The model's server answered {status}. Trying again in {} s.", wait.as_secs()));
            tokio::time::sleep(wait).await;
            attempt += 1;
        };
        if !std::mem::replace(&mut self.has_answered, true) {
            self.adopt_ollamas_context().await;
        }
        Ok(Reply::Said {
            is_cut: response.stop_reason.is_some_and(|reason| reason.is_max_tokens()),
            content: response.content,
        })
    }

    /// Ollama drops what does not fit its own context without a word, and tells the size only of a loaded model.
    async fn adopt_ollamas_context(&mut self) -> Option<()> {
        let url = self.settings.url.join("api/ps").ok().filter(|_| self.settings.provider == Provider::Ollama)?;
        let loaded: Value = self.http.get(url).timeout(CONNECT_TIME).send().await.ok()?.json().await.ok()?;
        let names = [self.settings.model.clone(), format!("{}:latest", self.settings.model)];
        let own = loaded["models"].as_array()?.iter().find(|model| names.iter().any(|name| model["name"] == *name))?;
        let size = usize::try_from(own["context_length"].as_u64()?)
            .ok()
            .filter(|size| (1..self.settings.context_tokens).contains(size))?;
        self.console.warn(&format!(
            "Ollama gives this model {size} tokens of context, so that is kept within. For more: OLLAMA_CONTEXT_LENGTH={} ollama serve",
            self.settings.context_tokens
        ));
        self.settings.context_tokens = size;
        Some(())
    }
}
