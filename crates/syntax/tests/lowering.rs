//! What one file's text becomes.

use throughline_core::Cancel;
use throughline_syntax::{Block, DefId, ExprId, ExprKind, Flags, Language, Role, Stmt, Unit, parse};

fn unit(path: &str, text: &str) -> Unit {
    parse(Language::of(path).expect("a known language"), text, &Cancel::default()).expect("nothing cancels this")
}

fn symbols(unit: &Unit) -> String {
    let written = unit.definitions().filter(|(def, it)| unit.is_symbol(*def) && !it.is(Flags::IMPLIED));
    written.map(|(def, it)| format!("{} {}", it.kind.word(), unit.qualified_name(def))).collect::<Vec<_>>().join(", ")
}

/// A path, a text, its symbols, and the names that it calls.
const SAMPLES: [(&str, &str, &str, &str); 12] = [
    (
        "A.java",
        "class 订单 { int n; 订单() { a.pay(1); } enum E { X } }",
        "class 订单, field 订单.n, constructor 订单.订单, enum 订单.E, enum_member 订单.E.X",
        "pay",
    ),
    (
        "a.js",
        "const fs = require('fs'), N = 1; const go = () => { let x = run(); }; export default { m() {} };",
        "constant N, function go, method m",
        "run",
    ),
    (
        "a.ts",
        "interface I { m(): void } namespace N { export class C<T> { constructor(private s: S) { s.go<T>(); } } }",
        "interface I, method I.m, namespace N, class N.C, constructor N.C.constructor, field N.C.s",
        "go",
    ),
    (
        "a.vue",
        "<template><a @click='save(1)'/></template><script>export default { methods: { save() {} } }</script>",
        "property methods, method methods.save, template <template>",
        "save",
    ),
    (
        "a.py",
        "LIMIT = 1\nclass C:\n    def __init__(self):\n        self.n = n = size()\n",
        "constant LIMIT, class C, constructor C.__init__, field C.n",
        "size",
    ),
    (
        "a.go",
        "package p\ntype S struct{ n int }\nfunc (s *S) Run() { x := fmt.Sprint() }\n",
        "struct S, field S.n, method S.Run",
        "Sprint",
    ),
    (
        "a.rs",
        "struct S { n: u8 } impl<T> Run for S<T> { fn run(&self) { a.b::<u8>(); } }",
        "struct S, field S.n, impl S, method S.run",
        "b",
    ),
    (
        "a.c",
        "#define N 1\ntypedef struct s { int n; } s_t;\nstatic char *name(void) { int x = p->size(); }\n",
        "macro N, type s_t, struct s_t.s, field s_t.s.n, function name",
        "size",
    ),
    (
        "a.cs",
        "namespace Shop { class C { int n; public int P { get; } C() { a.Pay<int>(); } } }",
        "namespace Shop, class Shop.C, field Shop.C.n, field Shop.C.P, constructor Shop.C.C",
        "Pay",
    ),
    (
        "a.php",
        "<?php class C { const K = 1; private $n; function run() { $this->pay(); } }",
        "class C, constant C.K, field C.n, method C.run",
        "pay",
    ),
    (
        "a.rb",
        "module Shop\n  class C\n    MAX = 1\n    def self.run\n      a.pay 1\n    end\n  end\nend\n",
        "namespace Shop, class Shop.C, constant Shop.C.MAX, method Shop.C.run",
        "pay",
    ),
    (
        "a.kt",
        "class C(val n: Int) {\n    fun run() {\n        val x = a.pay { 1 }\n    }\n}\n",
        "class C, field C.n, method C.run",
        "pay",
    ),
];

#[test]
fn every_language_gives_its_symbols_and_calls() {
    for (path, text, expected, called) in SAMPLES {
        let unit = unit(path, text);
        assert_eq!(unit.error_lines, [0; 0], "{path}");
        assert_eq!(symbols(&unit), expected, "{path}");
        let calls: Vec<_> =
            unit.exprs().filter(|(_, it)| it.role == Role::Callee).filter_map(|(_, it)| it.name()).collect();
        assert_eq!(calls, [called], "{path}");
    }
}

#[test]
fn any_cut_of_a_file_is_lowered_within_its_lines() {
    for (path, text, ..) in SAMPLES {
        for (cut, _) in text.char_indices() {
            for part in [&text[..cut], &text[cut..]] {
                let unit = unit(path, part);
                let is_inside = |(_, it): (DefId, &throughline_syntax::Definition)| {
                    it.start_line >= 1 && part.get(it.header.range()).is_some()
                };
                assert!(unit.definitions().all(is_inside), "{path}: {part}");
                assert_eq!(unit.symbols_by_line().len(), part.lines().count().max(1), "{path}: {part}");
            }
        }
    }
}

#[test]
fn nesting_past_the_limit_is_reported_and_the_rest_is_read() {
    let unit = unit("a.js", &format!("const x = {}{};\nfunction after() {{}}", "[".repeat(20_000), "]".repeat(20_000)));
    assert_eq!((symbols(&unit).as_str(), &unit.error_lines[..]), ("constant x, function after", &[1][..]));
}

#[test]
fn no_chain_or_doubling_makes_the_ir_deeper_than_the_limit() {
    for (path, text) in [
        ("A.java", format!("class A {{ int{} a; }}", "[]".repeat(10_000))),
        ("a.py", format!("match a:\n case a{}: pass", ".b".repeat(10_000))),
        ("a.vue", format!("<template>{{{{ a{} }}}}</template>", "|f".repeat(10_000))),
        ("a.js", format!("{}0{}", "a[".repeat(40), "]++".repeat(40))),
        ("a.go", format!("package p\nvar c {}int", "chan ".repeat(40))),
    ] {
        let unit = unit(path, &text);
        let (last, _) = unit.exprs().last().expect("an expression");
        assert_eq!(unit.error_lines.len(), 1, "{path}");
        assert!(unit.descendants(last).take(8001).count() <= 8000, "{path}");
    }
}

#[test]
fn a_cancelled_parse_leaves_nothing_for_the_next() {
    let cancel = Cancel::default();
    cancel.cancel();
    assert!(parse(Language::of("a.py").expect("Python"), &"def a(): pass\n".repeat(5000), &cancel).is_err());
    assert_eq!(symbols(&unit("a.py", "def b(): pass")), "function b");
}

fn spelled(unit: &Unit, expr: ExprId) -> String {
    let inner: Vec<_> = unit[expr].kind.children(unit).map(|child| spelled(unit, child)).collect();
    match unit[expr].kind {
        ExprKind::Name { name, .. } => name.to_string(),
        ExprKind::Str(text) => format!("'{}'", &unit[text]),
        ExprKind::Field { name, .. } => format!("{}.{name}", inner[0]),
        ExprKind::Call { .. } => format!("{}({})", inner[0], inner[1..].join(", ")),
        ExprKind::Binary { operator, .. } => inner.join(&format!(" {operator} ")),
        ExprKind::Assign { .. } => inner.join(" = "),
        ExprKind::Element(_) => format!("each of {}", inner[0]),
        other => format!("{other:?}"),
    }
}

fn spelled_block(unit: &Unit, block: Block) -> String {
    let statements = unit[block].iter().map(|statement| match *statement {
        Stmt::Expr(expr) => spelled(unit, expr),
        Stmt::Declare(def) => format!("let {} = {}", unit[def].name, spelled(unit, unit[def].value.expect("a value"))),
        Stmt::Return(value) => format!("return {}", spelled(unit, value.expect("a value"))),
        Stmt::If { condition, then, .. } => {
            format!("if {} {{ {} }}", spelled(unit, condition), spelled_block(unit, then))
        }
        Stmt::Loop { body, .. } => format!("loop {{ {} }}", spelled_block(unit, body)),
        other => format!("{other:?}"),
    });
    statements.collect::<Vec<_>>().join("; ")
}

#[test]
fn one_function_has_one_body_in_every_language() {
    for (path, text) in [
        (
            "A.java",
            r#"class A { Object f(List<T> ids) { var q = "x"; for (var id : ids) if (ok(id)) q += id; return db.run(q); } }"#,
        ),
        (
            "a.ts",
            "function f(ids: T[]) { let q = 'x'; for (const id of ids) { if (ok(id)) q += id; } return db.run(q); }",
        ),
        (
            "a.py",
            "def f(ids):\n    q = 'x'\n    for id in ids:\n        if ok(id):\n            q += id\n    return db.run(q)\n",
        ),
        (
            "a.go",
            "package p\nfunc f(ids []T) R { q := \"x\"; for _, id := range ids { if ok(id) { q += id } }; return db.run(q) }",
        ),
    ] {
        let unit = unit(path, text);
        let (_, function) = unit.definitions().find(|(_, it)| it.name == "f").expect("the function");
        assert_eq!(
            spelled_block(&unit, function.shape().body.expect("a body")),
            "let q = 'x'; loop { let id = each of ids; if ok(id) { q = q + id } }; return db.run(q)",
            "{path}"
        );
    }
}

#[test]
fn javascript_may_hold_vues_jsx_and_flows_types() {
    for text in ["function draw() { return <i class='a' for='b' />; }", "function draw(size: number): void {}"] {
        for unit in [unit("a.js", text), unit("a.vue", &format!("<script>{text}</script>"))] {
            assert_eq!((symbols(&unit).as_str(), unit.error_lines.len()), ("function draw", 0), "{text}");
        }
    }
}

#[test]
fn a_python_decorator_is_kept_where_the_next_is_commented_out() {
    let unit = unit("a.py", "class A:\n    def g(s): pass\n    @route('/')\n# @login_required\n    def f(s): pass\n");
    let (function, _) = unit.definitions().find(|(_, it)| it.name == "f").expect("the function");
    assert!(unit.annotation(function, "route").is_some() && unit.error_lines.is_empty());
}
