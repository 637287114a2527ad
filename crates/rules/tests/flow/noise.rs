//! Code that looks like a flaw, and is none.

use throughline_rules::Level;

use crate::{ANALYSER, analyse_with, expect, expect_in_controller, files};

#[test]
fn a_files_extension_or_last_name_leads_nowhere() {
    expect_in_controller(
        r#"
    @PostMapping("/a") void a(org.springframework.web.multipart.MultipartFile file) {
        String name = file.getOriginalFilename();
        int dot = name.lastIndexOf('.');
        file.transferTo(new File("/up/" + UUID.randomUUID() + name.substring(dot)));
        file.transferTo(new File("/up/" + name.substring(name.lastIndexOf("/") + 1)));
        file.transferTo(new File("/up/a." + name.split("\\.")[1]));
        file.transferTo(new File("/up/" + name.substring(name.indexOf(".")))); // FLAW path-traversal
        file.transferTo(new File("/up/" + name.substring(0, dot))); // FLAW path-traversal
        new File("/up/" + name).delete();
    }
    "#,
    );
    expect(
        r#"
--- up.py
import os
from flask import request
def save():
    name = request.files["f"].filename
    open("/up/a." + name.split(".")[-1])
    open("/up/a." + name.rsplit(".", 1)[1].lower())
    open("/up/a" + os.path.splitext(name)[1])
    open("/up/" + os.path.splitext(name)[0]) # FLAW path-traversal
--- up.js
const fs = require('fs');
function save(req) {
  fs.readFileSync('/up/a.' + req.query.name.split('.').pop());
  fs.readFileSync(req.file.path);
  fs.readFileSync('/up/' + req.file.originalname); // FLAW path-traversal
}
"#,
    );
}

#[test]
fn what_a_service_or_a_command_answers_is_not_what_it_was_asked() {
    expect_in_controller(
        r#"
    com.pay.Client client;
    @GetMapping("/a") String a(String order) { return client.pageExecute(new com.pay.Request(order)).getBody(); }
    @GetMapping("/b") String b(String line) {
        Process process = Runtime.getRuntime().exec(line); // FLAW command-injection
        return new String(process.getInputStream().readAllBytes());
    }
    @GetMapping("/c") String c(String text) { return client.decode(text); } // FLAW xss
    "#,
    );
}

#[test]
fn a_response_that_is_no_page_runs_no_script() {
    expect(
        r#"
--- views.py
from django.http import HttpResponse
def export(request):
    return HttpResponse(request.GET["q"], content_type="text/yaml")
def later(request):
    response = HttpResponse(request.GET["q"])
    response["Content-Type"] = "text/plain"
    return response
def page(request):
    return HttpResponse(request.GET["q"]) # FLAW xss
--- app.js
function events(req, res) { res.setHeader('Content-Type', 'text/event-stream'); res.write(`data: ${req.query.q}`); }
function image(req, res) { res.type('image/svg+xml'); res.send(`<svg>${req.query.q}</svg>`); } // FLAW xss
--- Api.java
@RestController class Api {
    record Item(String name) {}
    @PostMapping("/a") String a(@RequestBody Item item) { return "no such " + item.name(); }
    @PostMapping("/b") String b(@RequestBody String text) { return "no such " + text; } // FLAW xss
}
"#,
    );
}

#[test]
fn stored_text_is_a_flaw_as_a_value_and_a_doubt_as_a_clause() {
    expect_in_controller(
        r#"
    void report() {
        java.sql.ResultSet row = db.executeQuery("select name, sort from reports");
        db.executeQuery("select 1 where name = '" + row.getString(1) + "'"); // FLAW sql-injection
        db.executeQuery("select 1 order by " + row.getString(2)); // DOUBT sql-injection
    }
    "#,
    );
}

#[test]
fn a_prepared_statements_arguments_are_bound() {
    expect(
        r#"
--- main.go
package main
import ("database/sql"; "net/http")
func find(db *sql.DB, r *http.Request) {
    statement, _ := db.Prepare("select 1 where id = ?")
    statement.QueryRow(r.FormValue("id"))
    db.QueryRow(r.FormValue("id")) // FLAW sql-injection
}
"#,
    );
}

#[test]
fn a_library_that_is_safe_in_the_projects_version_is_a_doubt() {
    for (version, mark) in [("1.2.47", "FLAW"), ("1.2.83", "DOUBT")] {
        expect(&format!(
            "--- pom.xml\n<project><artifactId>fastjson</artifactId><version>{version}</version></project>\n\
             --- Api.java\nimport com.alibaba.fastjson.JSON; class Api {{ void a(@RequestBody String text) {{\n\
             JSON.parseObject(text); }} }} // {mark} unsafe-deserialisation"
        ));
    }
}

#[test]
fn a_route_with_a_validator_is_doubted_alone() {
    expect(
        r#"
--- app.js
const app = require('express')(), User = require('mongoose').model('User'), z = require('zod');
const validate = require('./validate'), login = z.object({ name: z.string() });
app.post('/a', validate(rules), (req, res) => User.findOne({ name: req.body.name })); // DOUBT nosql-operator-injection
app.post('/b', (req, res) => User.findOne({ name: req.body.name })); // FLAW nosql-operator-injection
app.post('/c', (req, res) => User.findOne({ name: login.parse(req.body).name }));
"#,
    );
}

#[test]
fn the_flow_decides_on_a_call_that_a_pattern_matches() {
    let fixture = "--- a.py\nimport os, shlex\nfrom flask import request\n\
        def a(): os.system('ls ' + shlex.quote(request.args['a']))\n\
        def b(folder): os.system('ls ' + folder)\n\
        def c(): os.system('ls ' + request.args['a'])\n";
    let findings = analyse_with(&ANALYSER, &files(fixture), false).findings;
    let found: Vec<_> =
        findings.iter().filter(|it| it.cwe == Some(78)).map(|it| (it.line, &*it.rule, it.confidence)).collect();
    assert_eq!(found, [(5, "command-injection", Level::High), (4, "shell-command", Level::Low)]);
}

#[test]
fn a_served_copy_of_a_library_is_named_and_not_checked() {
    let script = "document.write(location.hash);";
    let fixture = format!("--- static/js/slider.js\n/*! Slider */{script}\n--- static/js/own.js\n{script}\n");
    let analysis = analyse_with(&ANALYSER, &files(&fixture), false);
    assert_eq!(Vec::from_iter(analysis.findings.iter().map(|it| &it.file)), ["static/js/own.js"]);
    assert!(analysis.notes.iter().any(|note| note.code == "library_copies" && note.message.ends_with("slider.js")));
}

#[test]
fn an_engine_that_escapes_nothing_is_one_note_and_no_flood() {
    let code = "--- Pages.java\n@Controller class Pages { ItemRepository items;\n\
        @GetMapping(\"/a\") String a(Model model) { model.addAttribute(\"item\", items.findFirst()); return \"item\"; } }\n";
    for (outputs, confidence) in [(3, Level::Medium), (70, Level::Low)] {
        let fixture = format!("{code}--- item.ftl\n{}", "<p>${item.name} </p>\n".repeat(outputs));
        let analysis = analyse_with(&ANALYSER, &files(&fixture), false);
        assert_eq!(analysis.findings.iter().filter(|it| it.confidence == confidence).count(), outputs);
        assert_eq!(analysis.notes.iter().any(|note| note.code == "no_escaping"), confidence == Level::Low);
    }
}

#[test]
fn a_validator_of_the_projects_own_is_run() {
    expect_in_controller(
        r#"
    @Constraint(validatedBy = Known.class) @interface Sort {}
    @Constraint(validatedBy = Brief.class) @interface Short {}
    static class Known { List<String> all; public boolean isValid(String text, Object c) { return all.contains(text.toUpperCase()); } }
    static class Brief { public boolean isValid(String text, Object c) { return text.length() < 40; } }
    @GetMapping("/a") void a(@Sort String sort) { db.executeQuery("order by " + sort); }
    @GetMapping("/b") void b(@Short String sort) { db.executeQuery("order by " + sort); } // FLAW sql-injection
    @GetMapping("/c/{id:[0-9]+}") void c(@PathVariable String id) { db.executeQuery("id = " + id); }
    @GetMapping("/d/{id}") void d(@PathVariable String id) { db.executeQuery("id = " + id); } // FLAW sql-injection
    @GetMapping("/jsonp") String e(String name) { return name + "()"; } // FLAW xss
    @GetMapping(value = "/f", produces = "application/javascript") String f(String name) { return name + "()"; }
    @GetMapping("/g") void g(String text, org.xml.sax.XMLReader unused) {
        org.xml.sax.XMLReader reader = org.xml.sax.helpers.XMLReaderFactory.createXMLReader();
        reader.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
        reader.setContentHandler(new Brief());
        reader.parse(text);
    }
    "#,
    );
}

#[test]
fn a_paths_pattern_confines_its_parameter_even_where_it_is_included() {
    expect(
        r#"
--- urls.py
from django.urls import include, re_path
urlpatterns = [re_path(r"^(?P<user>[0-9]+)/", include("notes.urls"))]
--- notes/urls.py
from django.urls import re_path
from . import views
urlpatterns = [
    re_path(r"^a/(?P<note>[-\w]+)$", views.a),
    re_path(r"^b/(?P<note>.+)$", views.b),
]
--- notes/views.py
from django.http import HttpResponse
def a(request, user, note): return HttpResponse("<p>" + user + note)
def b(request, user, note): return HttpResponse("<p>" + note) # FLAW xss
"#,
    );
}

#[test]
fn a_signed_tokens_claims_are_not_the_senders() {
    expect(
        r#"
--- app.js
const app = require('express')(), jwt = require('jsonwebtoken'), fs = require('fs');
function signed(req, res, next) { req.user = jwt.verify(req.headers.token, key); next(); }
function unsigned(req, res, next) { req.user = jwt.decode(req.headers.token); next(); }
app.get('/a', signed, (req, res) => fs.readFileSync('/up/' + req.user.id));
app.get('/b', unsigned, (req, res) => fs.readFileSync('/up/' + req.user.id)); // FLAW path-traversal
"#,
    );
}

#[test]
fn a_rooted_or_plain_go_path_stays_in_its_folder() {
    expect(
        r#"
--- main.go
package main
import ("net/http"; "os"; "path/filepath"; "strings")
func serve(r *http.Request) {
    name, other := r.FormValue("a"), r.FormValue("b")
    os.Open(filepath.Join("/srv", filepath.Clean(name))) // FLAW path-traversal
    if !strings.HasPrefix(name, "/") { name = "/" + name }
    os.Open(filepath.Join("/srv", name)) // FLAW path-traversal
    os.Open(filepath.Join("/srv", filepath.Clean(name)))
    if strings.ContainsAny(other, "\\/:") { return }
    os.Open(filepath.Join("/srv", other))
}
"#,
    );
}
