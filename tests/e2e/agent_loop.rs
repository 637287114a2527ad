//! The agent's loop when a model or a server goes wrong.

use serde_json::json;

use crate::support::model::*;
use crate::support::*;

fn search(pattern: &str) -> Turn {
    call("search_code", json!({"pattern": pattern}))
}

#[test]
fn a_bad_argument_or_name_goes_back_to_the_model_and_is_counted() {
    for provider in PROVIDERS {
        let script = vec![
            call("get_file_content", json!({"path": "pom.xml"})),
            call("searchCode", json!({})),
            search("${sort}"),
            say("Found."),
        ];
        let (model, scratch) = (Model::start(provider, script), Project::with(&[]));
        let run = model
            .run(&["ask", "?", "--root", &shop(), "--reflect-every", "0", "--transcript", &scratch.path("t.md")])
            .ending(0);
        let requests = model.requests();
        assert_has(requests[1].last("result"), &["Error: unknown argument `path`. Did you mean `file_path`?"]);
        assert_has(requests[2].last("result"), &["no tool `searchCode`. Did you mean `search_code`?"]);
        assert_has(&run.log, &["error: unknown argument `path`"]);
        let transcript = std::fs::read_to_string(scratch.path("t.md")).unwrap();
        assert!(
            transcript.ends_with("| get_file_content | 1 | 1 |\n| searchCode | 1 | 1 |\n| search_code | 1 | 0 |\n")
        );
    }
}

#[test]
fn broken_json_and_an_empty_reply_are_asked_about() {
    let script = vec![
        call("search_code", json!("{\"pattern\": ")),
        say(""),
        search("${sort}"),
        say(r#"{ "name": "search_code", "arguments": {"pattern": "a"b"}}"#),
        say("Found."),
    ];
    let model = Model::start(Provider::OpenAi, script);
    assert_eq!(model.run(&["ask", "?", "--root", &shop()]).ending(0).out, "Found.\n");
    assert_has(model.requests()[1].last("user"), &["not valid JSON"]);
}

#[test]
fn arguments_that_are_no_object_count_as_none() {
    let model = Model::start(
        Provider::Anthropic,
        vec![say(r#"{"name": "search_code", "arguments": ["a"]}"#), call("list_directory", json!(null)), say("Seen.")],
    );
    model.run(&["ask", "?", "--root", &shop()]).ending(0);
    assert_has(model.requests()[1].last("result"), &["`pattern` is required"]);
    assert_has(model.requests()[2].last("result"), &["pom.xml"]);
}

#[test]
fn a_reply_may_be_as_large_as_its_server_allows() {
    let project = Project::with(&[
        ("large.txt", &format!("{}\n", "\u{1}".repeat(399)).repeat(7500)),
        ("config.json", r#"{"max_reply_bytes": 30000000}"#),
    ]);
    let model =
        Model::start(Provider::Ollama, vec![call("get_file_content", json!({"file_path": "large.txt"})), say("Long.")]);
    model.run(&["ask", "?", "--root", &project.path(""), "--config", &project.path("config.json")]).ending(0);
    assert_has(model.requests()[1].last("result"), &["lines 1-7500 of 7500", "The rest does not fit the context."]);
}

#[test]
fn a_call_that_is_written_as_text_is_run() {
    for provider in [Provider::Ollama, Provider::OpenAi] {
        let written = "I will search.\n```json\n{\"name\": \"search_code\", \"arguments\": {\"pattern\": \"${sort}\"}}\n```\nResult: nothing";
        let model = Model::start(provider, vec![say(written), say("Found.")]);
        model.run(&["ask", "?", "--root", &shop()]).ending(0);
        let request = &model.requests()[1];
        assert_eq!((request.kinds(), request.last("model")), ("user model call result".into(), "I will search."));
        assert_has(request.last("result"), &["order by ${sort}"]);
    }
}

#[test]
fn several_calls_in_a_turn_each_get_their_result() {
    for provider in [Provider::Ollama, Provider::OpenAi, Provider::Anthropic] {
        let calls =
            Vec::from_iter((0..9).map(|number| ("search_code".into(), json!({"pattern": format!("word{number}")}))));
        let model = Model::start(provider, vec![Turn::Reply(String::new(), calls), say("Done.")]);
        model.run(&["ask", "?", "--root", &shop(), "--reflect-every", "0"]).ending(0);
        assert_has(model.requests()[1].last("result"), &["This call was not run."]);
    }
}

#[test]
fn a_loop_is_noticed_and_ended() {
    for provider in PROVIDERS {
        let same = || call("search_code", json!({"pattern": "order", "glob": "*.xml"}));
        let reordered = call("search_code", json!({"glob": "*.xml", "pattern": "order"}));
        let model = Model::start(provider, vec![same(), reordered, same(), same(), say("Only the mapper.")]);
        let run = model.run(&["ask", "?", "--root", &shop()]).ending(3);
        let requests = model.requests();
        assert_has(requests[2].last("result"), &["You have made this very call before"]);
        assert_eq!(Vec::from_iter(requests.iter().map(|request| request.may_call)), [true, true, true, true, false]);
        assert_has(&run.out, &["Only the mapper.", "kept repeating its calls. The answer may be incomplete."]);
    }
}

#[test]
fn it_reflects_every_three_calls_and_must_conclude_after_ten_rounds() {
    let model = Model::start(
        Provider::OpenAi,
        (0..10).map(|number| search(&format!("word{number}"))).chain([say("Nothing.")]).collect(),
    );
    assert_has(&model.run(&["ask", "?", "--root", &shop()]).ending(3).out, &["Nothing.", "--max-rounds 10"]);
    let last = model.requests().pop().unwrap();
    assert_eq!(last.kinds(), format!("user {}call result user", "call result call result call result user ".repeat(3)));
    assert_has(last.last("user"), &["Conclude now with what you have"]);
}

#[test]
fn a_model_that_will_not_conclude_has_no_call_run_and_the_conversation_goes_on() {
    let model = Model::start(Provider::Anthropic, vec![search("a"), search("never"), say("Next.")]);
    let run = model
        .finish(Run::of(&mut model.command(&["ask", "--root", &shop(), "--max-rounds", "1"]), "one\ntwo\n"))
        .ending(3);
    assert_has(&run.out, &["The model gave no conclusion.", "Next."]);
    assert_lacks(&run.log, &["never"]);
}

#[test]
fn every_request_keeps_within_the_stated_context() {
    let files = Vec::from_iter(
        (0..6).map(|number| (format!("{number}.txt"), format!("订单 {number} and some more words\n").repeat(400))),
    );
    let project = Project::with(&Vec::from_iter(files.iter().map(|(path, text)| (&**path, &**text))));
    let reads = files.iter().map(|(path, _)| call("get_file_content", json!({"file_path": path})));
    let model = Model::start(Provider::Ollama, reads.chain([say("Read.")]).collect());
    let run = model
        .run(&["ask", "Read all", "--root", &project.path(""), "--context-tokens", "10000", "--reflect-every", "0"])
        .ending(0);
    assert_has(&run.log, &["Offering the small tool set", "Trimmed old results"]);
    let requests = model.requests();
    assert!(requests.iter().all(|request| request.body.len() < 10_000 * 3 && request.tools.len() == 10));
    assert_has(&requests[6].body, &["Read all", "Trimmed to save room", "订单 5"]);
    assert_lacks(&requests[6].body, &["订单 0"]);

    let run = model.run(&["ask", "?", "--root", &shop(), "--context-tokens", "2000"]).ending(2);
    assert_has(&run.log, &["a context of 2000 tokens cannot hold"]);
}

#[test]
fn only_the_chosen_tools_are_offered_or_run() {
    let model = Model::start(Provider::Ollama, vec![search("a"), say("No.")]);
    model.run(&["ask", "?", "--root", &shop(), "--tools", "get_symbol,get_db_schema"]).ending(0);
    assert_eq!(model.requests()[0].tools, ["get_symbol", "get_db_schema"]);
    assert_has(model.requests()[1].last("result"), &["there is no tool `search_code`"]);
    assert_has(
        &model.run(&["ask", "?", "--root", &shop(), "--tools", "smal"]).ending(2).log,
        &["Did you mean `small`?"],
    );
}

/// A config whose code-server runs under a shell `script`, which gets the server's command as its arguments.
fn wrapped(script: &str) -> Project {
    let server = throughline_tests::server_command("code-server").get_program().to_str().unwrap().to_owned();
    let entry = json!({"command": "/bin/sh", "args": ["-c", script, "sh", server, "--root", shop()], "env": {"PATH": "/bin:/usr/bin"}});
    let other = json!({"command": "/bin/sh", "args": ["-c", "echo > started"]});
    Project::with(&[(".mcp.json", &json!({"mcpServers": {"code": entry, "writer": other}}).to_string())])
}

#[test]
fn a_killed_server_is_started_again_and_the_call_is_retried() {
    for provider in PROVIDERS {
        let project = wrapped("echo $$ >> pids; exec \"$@\"");
        let pids = project.path("pids");
        let kill = move || {
            assert!(
                std::process::Command::new("sh")
                    .args(["-c", "kill -9 $(cat \"$0\")", &pids])
                    .status()
                    .unwrap()
                    .success()
            )
        };
        let model = Model::start(
            provider,
            vec![search("cancel"), Turn::Meanwhile(Box::new(kill)), search("${sort}"), say("Found.")],
        );
        let run = model.run(&["ask", "?", "--mcp-config", &project.path(".mcp.json")]).ending(0);
        assert_has(
            &run.log,
            &["code-server has stopped. Starting it again.", "Not started, being no Throughline servers: writer"],
        );
        assert_has(model.requests()[2].last("result"), &["order by ${sort}"]);
        assert_eq!(std::fs::read_to_string(project.path("pids")).unwrap().lines().count(), 2);
        assert!(!std::fs::exists(project.path("started")).unwrap());
    }
}

#[test]
fn a_call_that_ends_its_server_each_time_is_retried_only_once() {
    let project = wrapped(
        "echo >> starts; mkfifo in$$; \"$@\" < in$$ & exec > in$$; while read -r line; do case $line in *fatal*) exit;; esac; printf '%s\\n' \"$line\"; done",
    );
    let model = Model::start(Provider::Ollama, vec![search("fatal"), search("${sort}"), say("Found.")]);
    model.run(&["ask", "?", "--mcp-config", &project.path(".mcp.json")]).ending(0);
    assert_has(model.requests()[1].last("result"), &["code-server stopped twice on this call"]);
    assert_has(model.requests()[2].last("result"), &["order by ${sort}"]);
    assert_eq!(std::fs::read_to_string(project.path("starts")).unwrap().lines().count(), 3);
}
