//! Which model is asked, and where.

use anyhow::{Context, Result, ensure};
use genai::adapter::AdapterKind;
use throughline_core::config::environment;
use url::{Host, Position, Url};

const DEFAULT_MODEL: &str = "qwen2.5-coder:7b";
const LOCAL_CONTEXT_TOKENS: usize = 32_768;
const HOSTED_CONTEXT_TOKENS: usize = 120_000;

#[derive(clap::Args)]
#[command(next_help_heading = "The model")]
pub struct ModelFlags {
    /// openai is any OpenAI-compatible server [default: ollama, or openai for a --base-url that ends in /v1]
    #[arg(long, env = "THROUGHLINE_PROVIDER", ignore_case = true)]
    provider: Option<Provider>,
    /// The model's name [default: qwen2.5-coder:7b on Ollama]
    #[arg(long, env = "THROUGHLINE_MODEL", value_name = "NAME")]
    model: Option<String>,
    /// Where it is served, such as http://127.0.0.1:8080/v1 [default: the provider's own; for Ollama, this machine]
    #[arg(long, env = "THROUGHLINE_BASE_URL", hide_env_values = true, value_name = "URL")]
    base_url: Option<String>,
    /// The variable that holds the key [default: OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY]
    #[arg(long, value_name = "NAME")]
    api_key_env: Option<String>,
    /// The size of the model's context, which is kept within [default: 32768; 120000 at a provider's own service]
    #[arg(long, env = "THROUGHLINE_CONTEXT_TOKENS", value_name = "N")]
    context_tokens: Option<usize>,
    /// The longest reply, which is set aside from the context [default: a quarter of it, up to 16000]
    #[arg(long, value_name = "N")]
    reply_tokens: Option<usize>,
    /// How often to try again after a 429 or a 5xx
    #[arg(long, value_name = "N", default_value_t = 4)]
    retries: u32,
    /// The longest wait for one reply
    #[arg(long, value_name = "N", default_value_t = 900)]
    model_timeout_seconds: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Provider {
    Ollama,
    Openai,
    Anthropic,
    Gemini,
}

pub struct Settings {
    pub provider: Provider,
    pub model: String,
    /// Its path ends in a slash.
    pub url: Url,
    pub key_variable: Option<String>,
    pub key: Option<String>,
    pub context_tokens: usize,
    pub reply_tokens: Option<usize>,
    pub retries: u32,
    pub timeout_seconds: u64,
}

impl Provider {
    pub fn adapter(self) -> AdapterKind {
        match self {
            Self::Ollama => AdapterKind::Ollama,
            Self::Openai => AdapterKind::OpenAI,
            Self::Anthropic => AdapterKind::Anthropic,
            Self::Gemini => AdapterKind::Gemini,
        }
    }

    fn own_url(self) -> &'static str {
        match self {
            Self::Ollama => "http://localhost:11434/",
            Self::Openai => "https://api.openai.com/v1/",
            Self::Anthropic => "https://api.anthropic.com/v1/",
            Self::Gemini => "https://generativelanguage.googleapis.com/v1beta/",
        }
    }
}

impl ModelFlags {
    /// No key or variable of another program chooses a provider or an address, and neither does a model's name.
    pub fn settings(&self) -> Result<Settings> {
        let given = self.base_url.as_deref().map(base_url).transpose()?;
        let is_v1 = given.as_ref().is_some_and(|url| url.path().ends_with("/v1/"));
        let provider = self.provider.unwrap_or(if is_v1 { Provider::Openai } else { Provider::Ollama });
        let is_hosted = given.is_none() && provider != Provider::Ollama;
        let model = self.model.clone().or_else(|| (provider == Provider::Ollama).then(|| DEFAULT_MODEL.into()));
        let key_variable =
            self.api_key_env.clone().or_else(|| provider.adapter().default_key_env_name().map(str::to_owned));
        let key = key_variable.as_deref().and_then(environment).map(|key| key.trim().to_owned());
        ensure!(
            key.is_some() || !is_hosted && self.api_key_env.is_none(),
            "there is no key: set {}",
            // A key that was given in place of its variable's name must not be shown.
            if self.api_key_env.is_some() {
                "the variable that --api-key-env names"
            } else {
                key_variable.as_deref().unwrap_or_default()
            }
        );
        Ok(Settings {
            provider,
            model: model.context("name the model with --model")?,
            url: given.map_or_else(|| base_url(provider.own_url()), Ok)?,
            key_variable,
            key,
            context_tokens: self.context_tokens.unwrap_or(if is_hosted {
                HOSTED_CONTEXT_TOKENS
            } else {
                LOCAL_CONTEXT_TOKENS
            }),
            reply_tokens: self.reply_tokens,
            retries: self.retries,
            timeout_seconds: self.model_timeout_seconds,
        })
    }
}

fn base_url(given: &str) -> Result<Url> {
    let url = Url::parse(given.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let mut url = url.context("--base-url must be a URL such as http://127.0.0.1:8080/v1")?;
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}

impl Settings {
    pub fn is_loopback(&self) -> bool {
        match self.url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }

    /// With no login and no query, which may hold a key.
    pub fn address(&self) -> String {
        format!("{}://{}", self.url.scheme(), self.url[Position::BeforeHost..Position::AfterPath].trim_end_matches('/'))
    }

    /// Where the code goes, if that is off this machine.
    pub fn outside(&self) -> Option<String> {
        // A local Ollama passes the requests for these on.
        if self.model.ends_with(":cloud") || self.model.ends_with("-cloud") {
            return Some("Ollama's cloud service".into());
        }
        let plain = if self.url.scheme() == "http" { ", not encrypted" } else { "" };
        (!self.is_loopback()).then(|| format!("{}{plain}", self.url.host_str().unwrap_or_default()))
    }
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use super::*;

    /// Nothing here connects to anything.
    fn settings(flags: &str) -> Result<Settings> {
        let command =
            ModelFlags::augment_args(Command::new("test").no_binary_name(true)).mut_args(|flag| flag.env(None));
        ModelFlags::from_arg_matches(&command.try_get_matches_from(flags.split_whitespace())?)?.settings()
    }

    #[test]
    fn the_default_is_a_model_on_this_machine() {
        let usual = settings("").unwrap();
        assert_eq!((usual.provider, &*usual.model), (Provider::Ollama, "qwen2.5-coder:7b"));
        assert_eq!((usual.address(), usual.outside()), ("http://localhost:11434".into(), None));
        assert_eq!(settings("--model gpt-5").unwrap().outside(), None);
    }

    #[test]
    fn an_address_off_this_machine_is_named_without_its_login() {
        let remote = settings("--model m --base-url http://me:hunter2@models.example:8000/v1?key=k").unwrap();
        assert_eq!((remote.provider, remote.address()), (Provider::Openai, "http://models.example:8000/v1".into()));
        assert_eq!(remote.outside().as_deref(), Some("models.example, not encrypted"));
        assert_eq!(
            settings("--base-url https://localhost.example").unwrap().outside().as_deref(),
            Some("localhost.example")
        );
        assert_eq!(settings("--base-url http://[::1]:9").unwrap().outside(), None);
        assert_eq!(settings("--model big:120b-cloud").unwrap().outside().as_deref(), Some("Ollama's cloud service"));
    }

    #[test]
    fn what_is_missing_is_named() {
        let error = |flags| settings(flags).err().unwrap().to_string();
        assert_eq!(error("--base-url http://127.0.0.1:9/v1"), "name the model with --model");
        assert!(error("--base-url localhost:8080").starts_with("--base-url must be a URL"));
        assert_eq!(error("--api-key-env sk-not-a-name"), "there is no key: set the variable that --api-key-env names");
    }
}
