//! Less usual ways from a request to a sink.

use crate::{expect, expect_in_controller};

#[test]
fn each_caller_that_builds_a_query_for_a_wrapper_is_a_finding() {
    let callers: String = (0..20)
        .map(|at| {
            format!("function f{at}(req) {{ run(`select c{at} where a = ${{req.query.a}}`); }} // FLAW sql-injection\n")
        })
        .collect();
    expect(&format!(
        "--- a.js\nfunction send(text) {{ return client.query(text); }} // FLAW sql-injection\n\
         function run(text) {{ return send(text); }}\nfunction fixed() {{ run('select 1'); }}\n{callers}\
         function once(text) {{ client.query(text); }} // FLAW sql-injection\n\
         function only(req) {{ once('select ' + req.query.a); }}"
    ));
}

#[test]
fn a_field_carries_input_from_one_method_to_another() {
    expect_in_controller(
        r#"
    static String name; String sort;
    void read(HttpServletRequest request) { name = request.getParameter("name"); this.sort = request.getParameter("sort"); }
    void drop() { db.executeUpdate("drop database " + name); } // FLAW sql-injection
    void list() { db.executeQuery("order by " + sort); } // FLAW sql-injection
    "#,
    );
}

#[test]
fn a_function_in_a_go_struct_is_called() {
    expect(
        r#"
--- main.go
package main
import ("net/http"; "os")
type Action struct { Run func(name string) }
var actions = []Action{{Run: read}}
func read(name string) { os.ReadFile(name) } // FLAW path-traversal
func serve(w http.ResponseWriter, r *http.Request, action Action) { action.Run(r.FormValue("name")) }
"#,
    );
}

#[test]
fn a_jsps_expressions_read_the_model_of_each_view_that_a_handler_may_name() {
    expect(
        r#"
--- Pages.java
@Controller class Pages {
    @lombok.Data static class Note { String text, title; }
    @GetMapping("/a") String a(String q, boolean isGone, Model model) {
        String view = "redirect:/";
        Note note = new Note(); note.setText(q); note.setTitle("fixed");
        model.addAttribute("q", q); model.addAttribute("notes", java.util.List.of(note));
        if (!isGone) view = "notes";
        return view;
    }
}
--- notes.jsp
<%! static void find(Statement db, String id) { db.executeQuery("select " + id); } %> FLAW sql-injection
<% find(open(), request.getParameter("id")); %>
<%= (String) request.getAttribute("q") %> FLAW xss
<% List<Note> all = (List<Note>) request.getAttribute("notes"); for (Note note : all) { %>
<%= note.getText() %> FLAW xss
<%= note.getTitle() %>
<% } %>
"#,
    );
}

#[test]
fn gos_text_templates_escape_nothing() {
    expect(
        r#"
--- main.go
package main
import ("net/http"; "text/template")
type Page struct { Name, Title string }
func show(w http.ResponseWriter, r *http.Request) {
    page := template.Must(template.ParseFiles("views/page.tmpl"))
    page.Execute(w, Page{Name: r.FormValue("name"), Title: "fixed"})
}
--- safe/safe.go
package safe
import ("net/http"; "html/template")
func show(w http.ResponseWriter, r *http.Request) {
    page, _ := template.ParseFiles("views/safe.tmpl")
    page.Execute(w, map[string]string{"Name": r.FormValue("name")})
}
--- views/page.tmpl
{{.Name}} FLAW xss
{{ .Title }}
--- views/safe.tmpl
{{.Name}}
"#,
    );
}

#[test]
fn a_frameworks_constraints_count() {
    expect(
        r#"
--- api.py
import os
from fastapi import FastAPI, Query
from pydantic import BaseModel, Field
app = FastAPI()
class Job(BaseModel):
    host: str = Field(pattern=r"^[a-z.]+$")
    note: str
@app.post("/a")
def a(job: Job, size: str = Query(regex="^[0-9]+$")):
    os.system("ping " + job.host + size)
    os.system("echo " + job.note) # FLAW command-injection
--- items.controller.ts
import { Controller, Get, Param, ParseUUIDPipe, Query, Redirect } from '@nestjs/common';
@Controller('items')
export class Items {
  @Get(':id') one(@Param('id', ParseUUIDPipe) id: string) { return this.db.query(`select ${id}`); }
  @Get('by/:name') by(@Param('name') name: string) { return this.db.query(`select ${name}`); } // FLAW sql-injection
  @Get('go') @Redirect() go(@Query('to') url: string) { return { url }; } // FLAW open-redirect
}
"#,
    );
}

#[test]
fn a_promise_gives_what_it_is_resolved_with() {
    expect(
        r#"
--- app.js
function greet(name) {
  return new Promise((resolve, reject) => {
    users.count((error, count) => { if (error) return reject(error); resolve('<p>' + name); });
  });
}
function fixed(name) { return new Promise(resolve => { log(name); resolve('<p>fixed'); }); }
function a(req, res) { greet(req.query.name).then(page => res.send(page)); } // FLAW xss
async function b(req, res) { res.send(await greet(req.query.name).catch(() => '')); } // FLAW xss
async function c(req, res) { res.send(await fixed(req.query.name)); }
function d(req, res) { greet(req.query.name).catch(problem => res.send(problem)); }
function e(req) { connect((error, client) => client.db().collection('a').find({ b: req.body.b })); } // FLAW nosql-operator-injection
"#,
    );
}

#[test]
fn escaping_for_html_does_not_help_code_in_a_script() {
    expect(
        r#"
--- app.js
function a(req, res) { res.render('page', { size: req.query.size }); }
--- page.ejs
<p><%= size %></p>
<script>
var text = "<%= size %>";
var size = <%= size %>; FLAW xss
</script>
"#,
    );
}

#[test]
fn a_beego_controller_reads_requests() {
    expect(
        r#"
--- files.go
package main
import ("os"; "github.com/beego/beego/v2/server/web")
type Files struct { web.Controller }
func (c *Files) Get() {
    os.ReadFile(c.GetString("name")) // FLAW path-traversal
    c.Ctx.ResponseWriter.Write([]byte(c.Ctx.Input.Query("q"))) // FLAW xss
}
"#,
    );
}

#[test]
fn a_graphql_resolvers_arguments_are_input() {
    expect(
        r#"
--- schema.py
import os
class Query:
    def resolve_ping(self, info, host): os.system("ping " + host) # FLAW command-injection
def describe(info, host): os.system("ping " + host)
--- schema.js
module.exports = { Query: { run: (parent, args) => eval(args.text) } }; // FLAW code-injection
"#,
    );
}
