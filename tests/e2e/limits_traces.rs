//! Traces and table uses at and past their limits. Each project serves `/a`.

use serde_json::{Value, json};

use crate::support::*;

const PAST_A_LIMIT: &str = "it is too large or too deep to read whole";
const MAPPER_API: &str = "import com.baomidou.mybatisplus.core.mapper.BaseMapper;
    interface M extends BaseMapper<Orders> { Orders q(String p); } class Orders { int id; String name; }";

/// The reply about `/a`.
struct Traced {
    trace: Value,
    notes: Vec<String>,
}

impl Traced {
    fn of(files: &[(&str, &str)]) -> Self {
        let project = Project::with(files);
        project.write("schema.sql", "create table orders (id int, name text);");
        let mut client = start_capped("code-server", &["--root", &project.path("")]);
        let reply = client.json("trace_endpoint", json!({"route": "/a", "method": "GET"}));
        Self { trace: reply["items"][0].clone(), notes: note_codes(&reply) }
    }

    fn list(&self, list: &str, name: &str) -> Vec<String> {
        field(self.trace[list].as_array().unwrap(), name)
    }

    fn has_note(&self, code: &str) -> bool {
        self.notes.iter().any(|it| it == code)
    }

    #[track_caller]
    fn assert_cut_short(&self) {
        assert!(self.list("unresolved", "reason").contains(&PAST_A_LIMIT.into()), "{}", self.trace);
        assert!(self.has_note("partly_read"), "{:?}", self.notes);
    }

    #[track_caller]
    fn assert_reads_orders_whole(&self) {
        assert_eq!((self.list("reads", "table"), &self.trace["total_unresolved"]), (vec!["orders".into()], &json!(0)));
        assert!(!self.has_note("partly_read"));
    }
}

fn each(count: usize, text: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|at| text(at, at + 1) + "\n").collect()
}

/// Constants from `s0` to `s40`, each twice the one before.
fn doubling(declaration: &str, first: &str) -> String {
    format!(
        "{declaration} s0 = \"{first}\";\n{}",
        each(40, |at, next| format!("{declaration} s{next} = s{at} + s{at};"))
    )
}

fn spring(body: &str, members: &str, others: &[(&str, &str)]) -> Traced {
    let controller = format!(
        "import org.springframework.web.bind.annotation.*;
        import com.baomidou.mybatisplus.core.conditions.query.QueryWrapper;
        @RestController class C {{ M m; jakarta.persistence.EntityManager em;
        @GetMapping(\"/a\") void a() {{\n{body}\n}}\n{members}}}"
    );
    Traced::of(&[&[("C.java", &*controller)], others].concat())
}

fn mybatis(elements: &str) -> Traced {
    let mapper = format!("<mapper namespace=\"M\">\n{elements}</mapper>");
    spring("m.q(\"\");", "", &[("M.java", MAPPER_API), ("M.xml", &mapper)])
}

fn select(id: &str, condition: &str) -> String {
    format!("<select id=\"{id}\">select id from orders where 1 = 1 {condition}</select>\n")
}

fn express(top: &str, body: &str, others: &[(&str, &str)]) -> Traced {
    let app = format!(
        "import express from 'express'\n{top}\nconst app = express()\napp.get('/a', (req, res) => {{\n{body}\n}})\napp.listen(80)"
    );
    Traced::of(&[&[("app.ts", &*app)], others].concat())
}

fn gorm(top: &str, body: &str) -> Traced {
    let main = format!(
        "package main\nimport (\"gorm.io/gorm\"; \"github.com/gin-gonic/gin\")\ntype Order struct {{ ID int; Name string }}
        var db *gorm.DB\n{top}\nfunc a(c *gin.Context) {{\nvar rows []Order\n{body}\n}}
        func main() {{ r := gin.Default(); r.GET(\"/a\", a); r.Run() }}"
    );
    Traced::of(&[("go.mod", "module shop"), ("main.go", &main)])
}

fn sqlalchemy(top: &str, body: &str) -> Traced {
    let app = format!(
        "from flask import Flask\nfrom sqlalchemy import Column, text\nfrom sqlalchemy.orm import declarative_base
Base = declarative_base()\nclass Order(Base):\n  __tablename__ = 'orders'\n  id = Column(primary_key=True)\n  name = Column()
{top}\napp = Flask(__name__)\n@app.route('/a')\ndef a():\n  {body}\n"
    );
    Traced::of(&[("app.py", &app)])
}

fn django(top: &str, body: &str, template: &str) -> Traced {
    let models = "from django.db import models
class Order(models.Model):\n  name = models.CharField()\n  class Meta:\n    db_table = 'orders'\n";
    let urls = format!(
        "from django.urls import path\nfrom django.shortcuts import render\nfrom .models import Order
{top}\ndef a(request):\n  {body}\nurlpatterns = [path('a', a)]\n"
    );
    Traced::of(&[
        ("shop/__init__.py", ""),
        ("shop/settings.py", "ROOT_URLCONF = 'shop.urls'"),
        ("shop/models.py", models),
        ("shop/urls.py", &urls),
        ("shop/templates/page.html", template),
    ])
}

#[test]
fn a_mapper_s_statement_past_a_limit_is_read_in_part() {
    let nested = "<if test=\"a\">".repeat(5000) + &"</if>".repeat(5000);
    let bound = each(3000, |at, next| format!("<bind name=\"b{next}\" value=\"b{at}.x + b{at}.y\"/>"));
    let looping = "<sql id=\"f\">and name = 1 <include refid=\"f\"/></sql>";
    for condition in [&nested, &bound, &"and name = #{p}\n".repeat(30_000), "<include refid=\"f\"/>"] {
        let traced = mybatis(&(select("q", condition) + looping));
        traced.assert_cut_short();
        assert_eq!(traced.list("reads", "table"), ["orders"]);
        assert!(traced.has_note("bad_mapper"));
    }
}

#[test]
fn includes_that_double_in_many_statements_leave_the_plain_ones_readable() {
    let fragments =
        each(30, |at, next| format!("<sql id=\"f{at}\">{}</sql>", format!("<include refid=\"f{next}\"/>").repeat(2)));
    let statements = each(500, |at, _| select(&format!("s{at}"), "<include refid=\"f0\"/>"));
    let traced = mybatis(&format!("{fragments}<sql id=\"f30\"/>{statements}{}", select("q", "and name = #{p}")));
    assert_eq!(
        (&traced.trace["reads"][0]["columns"], &traced.trace["total_unresolved"]),
        (&json!(["id", "name"]), &json!(0))
    );
    assert!(traced.has_note("bad_mapper"));
}

#[test]
fn splices_that_are_never_closed_are_text() {
    mybatis(&select("q", &format!("and name = '{}'", "${".repeat(200_000)))).assert_reads_orders_whole();
}

#[test]
fn wide_result_maps_that_extend_each_other_are_read() {
    let entries = each(5000, |at, _| format!("<result property=\"p{at}\" column=\"c{at}\"/>"));
    let maps = format!("<resultMap id=\"a\" extends=\"b\">{entries}</resultMap><resultMap id=\"b\" extends=\"a\"/>");
    mybatis(&format!("{maps}<select id=\"q\" resultMap=\"b\">select id from orders</select>"))
        .assert_reads_orders_whole();
}

#[test]
fn a_wide_result_map_is_read_for_its_first_uses_only() {
    let entries = each(5000, |at, _| format!("<result property=\"p{at}\" column=\"c{at}\"/>"));
    let using = |id: &str| format!("<select id=\"{id}\" resultMap=\"wide\">select id from orders</select>");
    let others = each(201, |at, _| using(&format!("s{at}")));
    let traced = mybatis(&format!("<resultMap id=\"wide\">{entries}</resultMap>{others}{}", using("q")));
    traced.assert_cut_short();
    assert_eq!(traced.list("reads", "table"), ["orders"]);
}

#[test]
fn a_mapper_gives_the_same_uses_however_it_was_saved() {
    let mapper = "\n<?xml version=\"1.0\" encoding=\"GBK\"?>\n<!-- 订单的查询语句，按收货人的姓名查找 -->\n<mapper namespace=\"M\">
        <select id=\"q\" resultType=\"ORDERS\">\nSELECT ID,\nNAME FROM ORDERS WHERE ID = #{p}\n</select>\n</mapper>\n";
    let project = Project::with(&[("M.java", MAPPER_API), ("schema.sql", "create table orders (id int, name text);")]);
    let mut client = project.serve("code-server");
    for (encoding, bytes) in saved_forms(mapper) {
        project.write("订单 mappers/M.XML", bytes);
        let uses = client.items("find_table_usage", json!({"table": "orders", "column": "name"}));
        let statement =
            uses.iter().find(|it| it["kind"] == "statement").unwrap_or_else(|| panic!("{encoding}: {uses:?}"));
        assert_eq!((&statement["line"], &statement["symbol"]), (&json!(7), &json!("M.q")), "{encoding}");
    }
}

#[test]
fn a_statement_that_doubles_through_constants_is_not_followed() {
    spring("jdbc.query(s40);", &doubling("static final String", "select id from orders "), &[]).assert_cut_short();
}

#[test]
fn a_large_constant_is_read_for_its_first_uses_only() {
    let constant =
        format!("static final String SQL = \"select id from orders where name = '{}'\";", "x".repeat(200_000));
    let traced = spring(&"jdbc.query(SQL);\n".repeat(100), &constant, &[]);
    traced.assert_cut_short();
    assert_eq!(traced.list("reads", "table"), ["orders"]);
}

#[test]
fn a_fragment_that_doubles_is_not_followed_in_java() {
    let plus = "m.selectList(new QueryWrapper<Orders>().apply(s40));";
    spring(plus, &doubling("static final String", "name = 1 or "), &[("M.java", MAPPER_API)]).assert_cut_short();
    let entity = "import jakarta.persistence.*; @Entity class Orders { @Id int id; String name; }";
    let jpql = "em.createQuery(\"from Orders where \" + s40);";
    spring(jpql, &doubling("static final String", "name = 1 or "), &[("Orders.java", entity)]).assert_cut_short();
}

#[test]
fn a_fragment_that_doubles_is_not_followed_in_other_languages() {
    let (constants, variables) = (doubling("const", "name = 1 or "), doubling("", "name = 1 or ").replace("\n ", "\n"));
    let entity =
        "import { Entity, Column, getRepository } from 'typeorm'\n@Entity() class Orders { @Column() name: string }\n";
    express(
        &(entity.to_owned() + &constants),
        "getRepository(Orders).createQueryBuilder('o').where(s40).getMany()",
        &[],
    )
    .assert_cut_short();
    gorm(&constants, "db.Where(s40).Find(&rows)").assert_cut_short();
    sqlalchemy(variables.trim_start(), "return session.query(Order).filter(text(s40)).all()").assert_cut_short();
    django(variables.trim_start(), "return Order.objects.extra(where=[s40])", "").assert_cut_short();
}

#[test]
fn options_that_double_are_read_in_part() {
    let client = "import { PrismaClient } from '@prisma/client'\nconst prisma = new PrismaClient(), o0 = { name: 1 }\n";
    let objects = each(40, |at, next| format!("const o{next} = {{ AND: o{at}, OR: o{at} }}"));
    let schema = [("schema.prisma", "model orders {\n id Int @id\n name String\n}")];
    express(&(client.to_owned() + &objects), "prisma.orders.findMany({ where: o40 })", &schema).assert_cut_short();

    let model = "import { Sequelize, DataTypes } from 'sequelize'
        const Order = new Sequelize().define('order', { name: DataTypes.STRING }), o0 = {}\nOrder.hasMany(Order)\n";
    let objects = each(40, |at, next| {
        format!("const o{next} = {{ include: [{{ model: Order, ...o{at} }}, {{ model: Order, ...o{at} }}] }}")
    });
    express(&(model.to_owned() + &objects), "Order.findAll(o40)", &[]).assert_cut_short();
}

#[test]
fn a_client_that_is_used_thousands_of_times_is_still_followed() {
    let client =
        "import { PrismaClient } from '@prisma/client'\nconst prisma = new PrismaClient(), where = { name: 1 }\n";
    let others = each(2000, |at, _| format!("function f{at}() {{ prisma.orders.count({{ where }}) }}"));
    let schema = [("schema.prisma", "model orders {\n id Int @id\n name String\n}")];
    express(&(client.to_owned() + &others), "prisma.orders.findMany({ where })", &schema).assert_reads_orders_whole();
}

#[test]
fn long_chains_are_read_whole() {
    let plus = format!("m.selectList(new QueryWrapper<Orders>(){});", ".eq(\"name\", 1)".repeat(400));
    spring(&plus, "", &[("M.java", MAPPER_API)]).assert_reads_orders_whole();
    let chain = |start: &str, link: &str| format!("return {start}{}.all()", link.repeat(400));
    sqlalchemy("", &chain("session.query(Order)", ".filter_by(name=1)")).assert_reads_orders_whole();
    django("", &chain("Order.objects", ".filter(name=1)"), "").assert_reads_orders_whole();
}

#[test]
fn a_gorm_query_of_too_many_steps_is_not_followed() {
    gorm("", &format!("q := db\n{}q.Find(&rows)", "q = q.Where(\"name = 1\")\n".repeat(1500))).assert_cut_short();
}

#[test]
fn entities_that_embed_without_end_are_read_in_part() {
    let fields = |next| each(14, |at, _| format!("F{at} E{next} `gorm:\"embedded\"`"));
    let structs = each(7, |at, next| format!("type E{at} struct {{\n{}}}", fields(next))) + "type E7 struct{}";
    assert!(gorm(&structs, "var e E0\ndb.Find(&e)").has_note("partly_read"));

    let classes = each(30, |at, next| format!("@Embeddable class E{at} {{ String c; E{next} a; E{next} b; }}"));
    let entities = format!("import jakarta.persistence.*; @Entity class Orders {{ @Id int id; E0 e; }}\n{classes}");
    let traced = spring("em.find(Orders.class, 1);", "", &[("Orders.java", &entities)]);
    assert!(traced.has_note("partly_read") && traced.list("reads", "table") == ["orders"]);

    let fields = each(50, |at, _| format!("@Column(() => Part) p{at}: Part; @Column() c{at}: string"));
    let classes = format!(
        "import {{ Entity, Column, getRepository }} from 'typeorm'
        class Part {{ {fields} }}\n@Entity() class Orders {{ @Column(() => Part) part: Part }}"
    );
    let traced = express(&classes, "getRepository(Orders).find()", &[]);
    assert!(traced.has_note("partly_read") && traced.list("reads", "table") == ["orders"]);
}

#[test]
fn past_two_million_columns_a_statement_keeps_its_tables() {
    let fields = each(400, |at, _| format!("String c{at};"));
    let entity = format!("import jakarta.persistence.*; @Entity class Orders {{ @Id int id; {fields} }}");
    let traced = spring(&"em.find(Orders.class, 1);\n".repeat(5100), "", &[("Orders.java", &entity)]);
    traced.assert_cut_short();
    assert_eq!(traced.list("reads", "table"), ["orders"]);
}

#[test]
fn generic_functions_with_more_kinds_of_caller_than_a_graph_holds_keep_their_tables() {
    let classes = each(900, |at, _| format!("static class K{at} {{}}"));
    let chain = each(2500, |at, next| format!("<T> void f{at}(T it) {{ f{next}(it); }}"));
    let last = "<T> void f2500(T it) { jdbc.query(\"select id from orders\"); }";
    let traced = spring(&each(900, |at, _| format!("f0(new K{at}());")), &(classes + &chain + last), &[]);
    traced.assert_reads_orders_whole();
}

#[test]
fn entities_that_inherit_from_and_load_each_other_are_each_read_once() {
    let entities = "import jakarta.persistence.*;
        @Entity @Inheritance(strategy = InheritanceType.JOINED) class A extends B { @Id int id; @ManyToOne B b; }
        @Entity @Inheritance(strategy = InheritanceType.JOINED) class B extends A { @ManyToOne A a; }";
    assert_eq!(spring("em.find(A.class, 1);", "", &[("A.java", entities)]).list("reads", "table"), ["a", "b"]);
}

#[test]
fn a_template_that_includes_itself_ends() {
    let page = "return render(request, 'page.html', {'o': Order.objects.get()})";
    django("", page, "{{ o.name }}{% include 'page.html' with o=o %}").assert_reads_orders_whole();
    let growing = each(101, |at, _| format!("{{% with a{at}=o %}}{{% include 'page.html' with b{at}=o %}}"));
    django("", page, &growing).assert_cut_short();
}

#[test]
fn a_deep_and_recursive_chain_of_calls_keeps_its_tables() {
    let chain = each(2000, |at, next| format!("void f{at}() {{ f{next}(); f0(); }}"));
    let traced = spring("f0();", &(chain + "void f2000() { jdbc.query(\"select id from orders\"); }"), &[]);
    traced.assert_reads_orders_whole();
    assert_eq!(traced.trace["total_calls"], 41);
}

#[test]
fn thousands_of_statements_in_one_function_are_counted() {
    let body =
        each(2000, |at, _| format!("String s{at} = \"select id from orders where id = {at}\"; jdbc.query(s{at});"));
    let traced = spring(&body, "", &[]);
    traced.assert_reads_orders_whole();
    assert_eq!(traced.trace["total_calls"], 2001);
}
