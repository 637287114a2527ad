use crate::expect;

#[test]
fn unescaped_output_is_bound_to_what_is_rendered() {
    expect(
        r#"
--- app.js
const app = require('express')();
app.get('/a', async (req, res) => res.render('list', { term: req.query.q, title: 'Items', items: await Item.findAll() }));
--- views/list.ejs
<%- include('head') %>
<%= term %>
<%- term %> FLAW xss
<%- title %> DOUBT xss
<%# <%- term %>
<% items.forEach(item => { %>
<%- item.name %> FLAW xss
<%- item.id %>
<% }) %>
--- views/head.ejs
<%- term %> FLAW xss
--- site.py
from flask import Flask, render_template, request
app = Flask(__name__)
@app.route("/b")
def b():
    return render_template("page.html", note=request.form["note"])
--- templates/page.html
{{ note }}
{{ note|safe }} FLAW xss
{% autoescape false %}{{ note }}{% endautoescape %} FLAW xss
--- Pages.java
@Controller class Pages {
    @GetMapping("/c") String c(String q, Model model) { model.addAttribute("q", q); return "shop/search"; }
    @GetMapping("/d") String d(String to) { return "redirect:" + to; } // FLAW open-redirect
}
--- templates/shop/search.html
<p th:text="${q}"></p>
<p th:utext="${q}"></p> FLAW xss
--- hello.jsp
<c:out value="${param.name}"/>
<p>${param.name}</p> FLAW xss
"#,
    );
}

#[test]
fn code_inside_a_page_is_followed() {
    expect(
        r#"
--- find.jsp
<%@ page import="java.sql.*" %>
<% String q = request.getParameter("q");
   if (q != null) { Statement db = open();
     db.executeQuery("select " + q); // FLAW sql-injection
%>
<%-- <%= q %> --%>
<p><%= q %></p> FLAW xss
<p><%= q.length() %></p>
<% out.print(q); } %> FLAW xss
--- index.html
<script src="other.js"></script>
<script>
  document.write(location.search); // FLAW xss
</script>
"#,
    );
}

#[test]
fn gos_html_templates_escape_unless_a_function_says_not_to() {
    expect(
        r#"
--- main.go
package main
import "github.com/gin-gonic/gin"
func show(c *gin.Context) { c.HTML(200, "posts/show", gin.H{"Body": c.Query("b"), "Title": "Posts"}) }
--- views/posts/show.gohtml
{{ .Body }}
{{ noescape .Body }} FLAW xss
{{ .Body | safeHTML }} FLAW xss
{{ noescape .Title }} DOUBT xss
"#,
    );
}

#[test]
fn a_redirect_is_no_templates_name_wherever_it_is_kept() {
    expect(
        r#"
--- Pages.java
@Controller class Pages {
    ModelAndView view(String page) { return new ModelAndView(theme() != null ? theme() : page); }
    @GetMapping("/a") ModelAndView a(String id) { return view("redirect:/items?id=" + id); }
    @GetMapping("/b") ModelAndView b(String id) { return view("items/" + id); } // FLAW template-injection
}
--- templates/items.html
<p th:text="${id}"></p>
"#,
    );
}
