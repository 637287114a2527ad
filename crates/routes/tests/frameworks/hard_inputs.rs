use crate::{check, line, note_codes, survey};

#[test]
fn endless_and_circular_set_up_ends() {
    check(
        "
--- app.js
const express = require('express');
const app = express(), a = express.Router(), b = express.Router();
function grow(text) { return grow(text + text) + grow(text); }
const list = []; list.push(list);
function spin() { for (let i = 0; true; i++) for (let j = 0; true; j++) grow('x'); }
class Loop extends Loop {}
spin(); new Loop().x;
a.use('/b', b); b.use('/a', a);
a.get('/x', (q, s) => s.end()).get('/y', list, (q, s) => s.end());
app.use(a);",
        "GET /x open; GET /y unknown",
    );
    check(
        "\n--- a.py\nfrom b import *\nfrom flask import Flask\napp = Flask('a')\n@app.get(missing)\ndef f(): ...\n--- b.py\nfrom a import *",
        "GET /{?missing} open",
    );
}

#[test]
fn a_guard_that_does_not_end_is_unknown() {
    let spin = "const spin = (n) => { for (let i = 0; i < 400; i++) for (let j = 0; j < 400; j++) n++; };";
    check(
        &format!(
            "\n--- app.js\n{spin}\nrequire('express')().get('/x', (q, s, next) => {{ spin(0); next(); }}, (q, s) => s.end());"
        ),
        "GET /x unknown",
    );
}

#[test]
fn secrets_stay_out_of_paths_and_roles() {
    let routes = survey(
        "
--- app.js
const app = require('express')();
const BOT_TOKEN = 'abcdefHIJKLmnop', password = 'swordfish', RESET_PASSWORD = '/reset';
const needs = (role) => (req, res, next) => (req.user ? next() : res.sendStatus(401));
const keyed = (key) => (req, res, next) => (req.get('x-api-key') === key ? next() : res.sendStatus(401));
app.post('/hook/' + BOT_TOKEN, needs(password), keyed('letmein'), (q, s) => s.end());
app.post('/upper/' + BOT_TOKEN.toUpperCase(), (q, s) => s.end());
app.post(RESET_PASSWORD, (q, s) => s.end());
--- src/main/resources/application.yml
hook.secret: opensesame
--- src/main/java/C.java
@RestController class C { @PostMapping(\"/java/${hook.secret}\") void a() {} }",
    );
    let lines: Vec<_> = routes.endpoints.iter().map(line).collect();
    assert_eq!(
        lines,
        [
            "POST /hook/[redacted] login[[redacted]]",
            "POST /[redacted] open",
            "POST /reset open",
            "POST /java/[redacted] open"
        ]
    );
}

#[test]
fn a_project_with_no_framework_gives_nothing() {
    let routes =
        check("\n--- a.js\nconst app = axios.create(); app.get('/users', config);\n--- b.py\ncache.get('/x', 1)", "");
    assert_eq!(note_codes(&routes), [""; 0]);
}

#[test]
fn deep_chains_of_wrappers_do_not_overflow_the_stack() {
    let fixture = "
--- app.js
const app = require('express')();
let bound = (q, s, next) => next(), made = bound, wrapped = bound, chain = require('x');
for (let i = 0; i < 60; i++) for (let j = 0; j < 60; j++) {
  const inner = made;
  bound = bound.bind(null); made = (() => () => inner)(); wrapped = require('wrap')(wrapped); chain = chain.more();
  app.set('keep going', 1);
}
const odd = {}; odd['name()'] = odd;
app.get('/' + odd, bound, made, wrapped, chain, (q, s) => s.end());";
    assert_eq!(survey(fixture).endpoints.iter().map(|it| it.path.as_str()).collect::<Vec<_>>(), ["/{?}"]);
}

#[test]
fn partial_functions_of_ever_more_alternatives_end() {
    let level = "f = partial(f) if unknown() else partial(f, 1)\n".repeat(60);
    let start = "from flask import Flask\nfrom functools import partial\napp = Flask('a')\nf = lambda: 1";
    check(&format!("\n--- a.py\n{start}\n{level}@app.get(f)\ndef x(): ..."), "GET /{?} open");
}
