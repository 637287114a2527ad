//! The agent and a model's server: waiting, failing, keys and where requests go.

use serde_json::json;

use crate::support::model::*;
use crate::support::*;

const AT_ONCE: &str = "retry-after: 0\r\n";

fn ask(model: &Model, more: &[&str]) -> Run {
    model.run(&[&["ask", "?", "--root", &shop()], more].concat())
}

#[test]
fn it_backs_off_on_429_and_5xx() {
    for provider in PROVIDERS {
        let busy = [429, 503, 529].map(|status| Turn::Http(status, AT_ONCE, "{}".into()));
        let model = Model::start(provider, busy.into_iter().chain([say("Hi."), say("Hi.")]).collect());
        assert_has(
            &ask(&model, &[]).ending(0).log,
            &["answered 429 Too Many Requests. Trying again in 0 s.", "answered 503"],
        );
    }
    let model = Model::start(
        Provider::OpenAi,
        (0..3).map(|_| Turn::Http(500, "", r#"{"error": "out of memory"}"#.into())).collect(),
    );
    assert_has(&ask(&model, &["--retries", "2"]).ending(2).log, &["again in 1 s.", "again in 2 s.", "out of memory"]);
}

#[test]
fn a_model_that_does_not_answer_gets_a_message_on_how_to_start_one() {
    for (provider, advice) in [(Provider::Ollama, "ollama pull scripted"), (Provider::OpenAi, "llama-server --model")] {
        let (model, scratch) = (Model::start(provider, vec![Turn::HangUp]), Project::with(&[]));
        let run = ask(&model, &["--transcript", &scratch.path("t.md")]).ending(2);
        assert_has(&run.log, &[&format!("no model answers at {}", model.url()), advice]);
        assert_has(&std::fs::read_to_string(scratch.path("t.md")).unwrap(), &["## Stopped", "## Calls"]);
    }
}

#[test]
fn a_refusal_is_not_retried_and_names_the_next_step() {
    let missing =
        Model::start(Provider::Ollama, vec![Turn::Http(404, "", r#"{"error": "model 'scripted' not found"}"#.into())]);
    assert_has(&ask(&missing, &[]).ending(2).log, &["run: ollama pull scripted"]);
    let refusing = Model::start(
        Provider::Anthropic,
        vec![Turn::Http(401, "", json!({"error": format!("bad key {KEY}")}).to_string())],
    );
    let log = ask(&refusing, &[]).ending(2).log;
    assert_has(&log, &["bad key [redacted]", "Check the key in ANTHROPIC_API_KEY."]);
    assert_lacks(&log, &[KEY]);
}

#[test]
fn a_local_model_is_reached_through_no_proxy_and_no_redirect() {
    let elsewhere = Model::start(Provider::Ollama, Vec::new());
    let moved = format!("location: {}/api/chat\r\n", elsewhere.url()).leak();
    let model = Model::start(Provider::Ollama, vec![Turn::Http(307, moved, "{}".into())]);
    let mut command = model.command(&["ask", "?", "--root", &shop()]);
    let proxies = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "OLLAMA_HOST"].map(|name| (name, elsewhere.url()));
    let run = elsewhere.finish(model.finish(Run::of(command.envs(proxies), ""))).ending(2);
    assert_has(&run.log, &["A redirect is not followed."]);
}

#[test]
fn a_model_that_ollama_passes_on_is_announced() {
    let model = Model::start(Provider::Ollama, Vec::new());
    let run = run(&["ask", "--root", &shop(), "--base-url", model.url(), "--model", "large:120b-cloud"]).ending(0);
    assert_has(&model.finish(run).log, &["leave this machine for Ollama's cloud service"]);
}

#[test]
fn ollamas_default_context_is_noticed_and_kept_within() {
    let script = vec![say("Made of half a prompt."), call("search_code", json!({"pattern": "${sort}"})), say("Found.")];
    let model = Model::start(Provider::Ollama, script);
    model.load_in_ollama_with(4096);
    assert_has(
        &ask(&model, &[]).ending(0).log,
        &["Ollama gives this model 4096 tokens", "OLLAMA_CONTEXT_LENGTH=32768"],
    );
    let requests = model.requests();
    assert!(requests[1..].iter().all(|request| request.body.len() < 4096 * 3));
    assert_eq!(requests[1].kinds(), "user");
}
