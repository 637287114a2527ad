//! What to do when a model's server fails: wait, or tell the user the next step.

use std::time::Duration;

use anyhow::anyhow;
use genai::webc;
use reqwest::StatusCode;
use reqwest::header::RETRY_AFTER;
use throughline_core::secrets::PLACEHOLDER;
use throughline_core::text::{LINE_LIMIT, clip, one_line};

use super::settings::{Provider, Settings};

const LONGEST_WAIT_SECONDS: u64 = 120;

/// How long to wait after so many earlier attempts. None where trying again is no use.
pub fn back_off(error: &genai::Error, attempt: u32) -> Option<(StatusCode, Duration)> {
    let status =
        error.status().filter(|status| *status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error())?;
    let asked = error.headers().and_then(|headers| headers.get(RETRY_AFTER)?.to_str().ok()?.trim().parse().ok());
    Some((status, Duration::from_secs(asked.unwrap_or(2u64.saturating_pow(attempt)).min(LONGEST_WAIT_SECONDS))))
}

pub fn explained(error: genai::Error, settings: &Settings) -> anyhow::Error {
    let address = settings.address();
    let message = match error {
        genai::Error::WebModelCall { webc_error, .. } => match webc_error {
            webc::Error::Reqwest(error) if error.is_timeout() && !error.is_connect() => {
                format!(
                    "the model gave no reply in {} s. Raise --model-timeout-seconds, or use a smaller one",
                    settings.timeout_seconds
                )
            }
            webc::Error::Reqwest(error) => {
                format!(
                    "no model answers at {address} ({}). {}",
                    anyhow!(error.without_url()).root_cause(),
                    how_to_start(settings)
                )
            }
            webc::Error::ResponseFailedStatus { status, body, .. } => {
                // A server may quote the key that it refuses.
                let body = settings.key.as_ref().map_or_else(|| body.clone(), |key| body.replace(key, PLACEHOLDER));
                format!(
                    "{address} answered {status}: {}{}",
                    clip(&one_line(&body), LINE_LIMIT),
                    next_step(status, &body, settings)
                )
            }
            _ => format!("{address} does not answer in JSON. Check --base-url and --provider"),
        },
        other => clip(&other.to_string(), LINE_LIMIT).into(),
    };
    anyhow!(message)
}

pub fn too_small(settings: &Settings) -> anyhow::Error {
    let ollama =
        if settings.provider == Provider::Ollama { ", and start Ollama with OLLAMA_CONTEXT_LENGTH=32768" } else { "" };
    anyhow!(
        "a context of {} tokens cannot hold the prompt, the tools, the task and a result. Offer fewer --tools, or raise --context-tokens{ollama}",
        settings.context_tokens
    )
}

fn how_to_start(settings: &Settings) -> String {
    let Settings { model, context_tokens, .. } = settings;
    match settings.provider {
        _ if settings.url.scheme() == "https" => {
            "Check --base-url, the network and HTTPS_PROXY. SSL_CERT_FILE names a private authority.".into()
        }
        Provider::Ollama => format!(
            "To start one, install Ollama and run:\n  OLLAMA_CONTEXT_LENGTH={context_tokens} ollama serve\n  ollama pull {model}\n\
             Or name another with --provider, --base-url and --model. `throughline report` needs no model."
        ),
        Provider::Openai if settings.is_loopback() => format!(
            "To start one with llama.cpp, run:\n  llama-server --model FILE.gguf --jinja --ctx-size {context_tokens} --port {}",
            settings.url.port_or_known_default().unwrap_or_default()
        ),
        _ => "Check --base-url, the network and HTTPS_PROXY.".into(),
    }
}

fn next_step(status: StatusCode, body: &str, settings: &Settings) -> String {
    match (status.as_u16(), settings.provider) {
        (401 | 403, _) => {
            settings.key_variable.as_ref().map(|name| format!("\nCheck the key in {name}.")).unwrap_or_default()
        }
        (404, Provider::Ollama) if body.contains("model") => {
            format!("\nTo fetch the model, run: ollama pull {}", settings.model)
        }
        (404, _) => "\nCheck --model, and that --base-url ends as the server asks, mostly in /v1.".into(),
        (300..400, _) => "\nA redirect is not followed. Give the new address as --base-url.".into(),
        (400 | 413, _) if body.contains("context") => "\nState the model's real size with --context-tokens.".into(),
        _ => String::new(),
    }
}
