//! What holds for any text: sources are generated from a seed, and then damaged or laid out anew.

use fastrand::Rng;
use throughline_core::{Cancel, text};
use throughline_syntax::{Block, DefId, ExprId, ExprKind, Language, Stmt, Unit, parse};

/// In its texts, `§` stands for statements on lines of their own, and `¤` for an expression.
struct Grammar {
    path: &'static str,
    comment: &'static str,
    file: &'static str,
    /// The first of each list holds no other.
    statements: &'static [&'static str],
    exprs: &'static [&'static str],
}

#[rustfmt::skip]
const SCRIPT_STATEMENTS: &[&str] = &[
    "f(a);", "const { a, b: [c = ¤] } = ¤;", "if (¤) {\n§} else {\n§}", "for (const a of ¤) {\n§}", "a += ¤;",
    "try {\n§} catch (e) {\n§}", "function f(a, ...b) {\n§return ¤;\n}", "class C extends B {\nm() {\nthis.n = ¤;\n§}\n}",
    "switch (¤) {\ncase 1:\n§default:\n§}", "exports.g = function () {\n§};", "f.prototype.m = () => ¤;",
];
#[rustfmt::skip]
const SCRIPT_EXPRS: &[&str] = &[
    "a", "'订单'", "f(¤, ¤)", "(¤ + ¤)", "a.b[¤]", "`x${¤}`", "[¤, ...a]", "({ k: ¤, m() {} })", "(a => ¤)", "(¤ ? ¤ : ¤)",
    "new C(¤)", "require('m')",
];

#[rustfmt::skip]
const GRAMMARS: &[Grammar] = &[
    Grammar {
        path: "A.java",
        comment: "// ",
        file: "package p;\nimport q.B;\n@Data @Builder @Slf4j\nclass A<T> extends B {\nint n = ¤;\nenum E { X }\nrecord R(int x) {}\nvoid f(T a) {\n§}\n}\n",
        statements: &[
            "f(a);", "List<int[]> a = ¤, b;", "if (¤) {\n§} else {\n§}", "for (var a : ¤) {\n§}", "a += ¤;", "return ¤;",
            "try (var r = ¤) {\n§} catch (X | Y e) {\n§}", "switch (¤) {\ncase X:\n§default:\n§}", "new B() {\nvoid m() {\n§}\n};",
        ],
        exprs: &[
            "a", "\"订单\"", "f(¤, ¤)", "(¤ + ¤)", "A.super.g(¤)", "a.b[¤]", "g(a -> ¤)", "((B) ¤)", "(a instanceof B b)", "g(A::f)",
            "(switch (a) { case 1 -> ¤; default -> ¤; })",
        ],
    },
    Grammar { path: "a.js", comment: "// ", file: "import d, { e } from 'm';\n§export default ¤;\n", statements: SCRIPT_STATEMENTS, exprs: SCRIPT_EXPRS },
    Grammar {
        path: "a.ts",
        comment: "// ",
        file: "interface I<T> {\nk?: T[] | null;\n}\n@D(¤)\nexport class K {\nconstructor(private s: I<K>) {\n§}\n}\nenum E { X }\n§",
        statements: SCRIPT_STATEMENTS,
        exprs: SCRIPT_EXPRS,
    },
    Grammar {
        path: "a.vue",
        comment: "",
        file: "<template>\n<p v-for=\"(a, i) in ¤\" :k=\"¤\" @c=\"¤\">\n{{ a | f }}\n</p>\n</template>\n<script setup>\n§</script>\n",
        statements: SCRIPT_STATEMENTS,
        exprs: SCRIPT_EXPRS,
    },
    Grammar {
        path: "a.py",
        comment: "# ",
        file: "from m import d, e as g\nimport p.q\n§",
        statements: &[
            "f(a)", "a, (b, *c) = ¤", "if ¤:\n    §elif ¤:\n    §else:\n    §", "for a in ¤:\n    §", "a += ¤", "b: 'list[C]' = ¤",
            "try:\n    §except E as e:\n    §", "@d(¤)\ndef f(a, *b, c=¤):\n    §", "with ¤ as a:\n    §",
            "class C(B):\n    def __init__(self):\n        self.n = ¤\n        §",
        ],
        exprs: &["a", "'订单'", "f(¤, k=¤)", "(¤ + ¤)", "a.b[¤:]", "f'x{a}'", "[¤ for a in ¤ if ¤]", "{¤: ¤}", "(lambda a: ¤)", "(¤ if ¤ else ¤)"],
    },
    Grammar {
        path: "a.go",
        comment: "// ",
        file: "package p\nimport \"m/q\"\ntype S struct {\nq.B\nn, k int `json:\"n\"`\nc chan int\n}\nfunc (s *S) f(a ...int) (r int) {\n§}\n",
        statements: &[
            "f(a)", "a, b := g(¤)", "if c := ¤; c {\n§} else {\n§}", "for k, a := range g(¤) {\n§}", "a += ¤", "return ¤",
            "switch t := a.(type) {\ncase S:\n§default:\n§}", "defer func() {\n§}()", "var m map[string][]int = ¤",
        ],
        exprs: &["a", "\"订单\"", "f(¤, ¤)", "(¤ + ¤)", "a.b[¤]", "(&S{n: ¤})", "([]int{¤})", "a.(S)"],
    },
    Grammar {
        path: "a.rs",
        comment: "// ",
        file: "struct S {\nn: u8,\n}\nimpl S {\nfn f() {\n§}\n}\n",
        statements: &["f(a);", "let a = ¤;", "fn g() {\n§}", "loop {\n§}"],
        exprs: &["a", "f(¤)", "m!(g(a))", "a.b(¤)"],
    },
    Grammar { path: "a.c", comment: "// ", file: "#define N 1\nint f(void) {\n§}\n", statements: BRACED, exprs: CALLS },
    Grammar { path: "a.cs", comment: "// ", file: "class C {\nvoid F() {\n§}\n}\n", statements: BRACED, exprs: CALLS },
    Grammar { path: "a.php", comment: "// ", file: "<?php class C {\nfunction f() {\n§}\n}\n", statements: BRACED, exprs: CALLS },
    Grammar { path: "a.kt", comment: "// ", file: "class C {\nfun f() {\n§}\n}\n", statements: BRACED, exprs: CALLS },
    Grammar { path: "a.rb", comment: "# ", file: "class C\n§end\n", statements: &["f(a)", "def g\n§end", "f(¤)"], exprs: CALLS },
];
const BRACED: &[&str] = &["f(a);", "f(¤);", "while (¤) {\n§}"];
const CALLS: &[&str] = &["a", "f(¤, ¤)", "g(¤ + 1)"];

const SEEDS: u64 = 25;

impl Grammar {
    fn source(&self, rng: &mut Rng) -> String {
        self.filled(self.file, 3, rng)
    }

    fn filled(&self, form: &str, depth: usize, rng: &mut Rng) -> String {
        let mut one_of = |forms: &[&str]| match depth {
            0 => forms[0].to_owned(),
            _ => self.filled(forms[rng.usize(..forms.len())], depth - 1, rng),
        };
        let mut text = String::new();
        for sign in form.chars() {
            match sign {
                '¤' => text += &one_of(self.exprs),
                '§' => {
                    let indent = text.split_off(text.trim_end_matches(' ').len());
                    let statements = [one_of(self.statements), one_of(self.statements)];
                    text.extend(statements.iter().flat_map(|it| it.lines()).map(|line| format!("{indent}{line}\n")));
                }
                other => text.push(other),
            }
        }
        text
    }

    fn unit(&self, text: &str) -> Unit {
        parse(Language::of(self.path).unwrap(), text, &Cancel::default()).unwrap()
    }
}

fn each_source(mut check: impl FnMut(&Grammar, &str, &mut Rng)) {
    for (grammar, seed) in GRAMMARS.iter().flat_map(|grammar| (0..SEEDS).map(move |seed| (grammar, seed))) {
        let rng = &mut Rng::with_seed(seed);
        check(grammar, &grammar.source(rng), rng);
    }
}

/// An id that is out of range panics where it is used.
fn assert_consistent(unit: &Unit, text: &str) {
    let lines = 1..=text.lines().count().max(1) as u32;
    let count = unit.definitions().count();
    for (def, it) in unit.definitions() {
        let is_in_order = it.start_line <= it.line && it.line <= it.end_line;
        assert!(is_in_order && lines.contains(&it.start_line) && lines.contains(&it.end_line), "{it:?} in\n{text}");
        assert_eq!(unit.ancestors(def).take(count).last(), Some(DefId::MODULE), "{it:?} in\n{text}");
        assert!(text.get(it.header.range()).is_some(), "{it:?} in\n{text}");
        let shape = it.shape();
        let mut declared = shape.parameters.iter().chain(&shape.type_parameters).chain(&shape.receiver);
        assert!(declared.all(|inner| unit[*inner].parent == def), "{it:?} in\n{text}");
        let held = [it.ty.as_slice(), it.value.as_slice(), &unit[it.annotations], &shape.supertypes, &shape.returns];
        assert!(held.concat().iter().all(|expr| lines.contains(&unit[*expr].line)), "{it:?} in\n{text}");
        assert!(unit.members(def).iter().all(|(_, member)| unit[*member].parent == def), "{it:?} in\n{text}");
        assert!(unit.assignments_to(def).iter().all(|it| it.since <= it.at && it.at <= it.until), "{it:?} in\n{text}");
        shape.body.into_iter().for_each(|body| drop(spelled(unit, body)));
    }
    for (expr, it) in unit.exprs() {
        assert!(lines.contains(&it.line) && it.owner.index() < count, "{it:?} in\n{text}");
        assert!(it.kind.children(unit).all(|child| child < expr && unit[child].parent.is_some()), "{it:?} in\n{text}");
        let is_held = |parent: ExprId| unit[parent].kind.children(unit).any(|child| child == expr);
        assert!(it.parent.is_none_or(is_held), "{it:?} in\n{text}");
        assert!(
            !matches!(it.kind, ExprKind::Name { binding: Some(def), .. } if def.index() >= count),
            "{it:?} in\n{text}"
        );
    }
    assert!(unit.error_lines.is_sorted() && unit.error_lines.iter().all(|line| lines.contains(line)), "{text}");
    assert_eq!(unit.symbols_by_line().len(), *lines.end() as usize, "{text}");
}

fn spelled(unit: &Unit, block: Block) -> String {
    let each = unit[block].iter().map(|statement| {
        let inner = match *statement {
            Stmt::If { then, otherwise, .. } => vec![then, otherwise],
            Stmt::Try { body, catches, finally } => vec![body, catches, finally],
            Stmt::Switch { cases: body, .. }
            | Stmt::Case { body, .. }
            | Stmt::Loop { body, .. }
            | Stmt::Catch { body, .. } => vec![body],
            _ => Vec::new(),
        };
        format!("{statement:?} {:?}", Vec::from_iter(inner.into_iter().map(|block| spelled(unit, block))))
    });
    each.collect()
}

/// All of a unit but its spans, with each line as `moved` gives it.
fn described(unit: &Unit, moved: impl Fn(u32) -> u32) -> Vec<String> {
    let definitions = unit.definitions().skip(1).map(|(_, it)| {
        let parts = (it.name, it.kind, it.flags, it.parent, it.ty, it.value, it.annotations, it.shape());
        format!("{} {} {parts:?}", moved(it.start_line), moved(it.line))
    });
    let exprs = unit.exprs().map(|(expr, it)| {
        format!("{} {:?}", moved(it.line), (it.kind, it.role, it.owner, it.parent, unit.string(expr)))
    });
    let bodies = unit.definitions().filter_map(|(_, it)| Some(spelled(unit, it.shape().body?)));
    definitions.chain(exprs).chain(bodies).collect()
}

#[test]
fn a_generated_source_is_read_whole_and_its_parts_agree() {
    each_source(|grammar, text, _| {
        let unit = grammar.unit(text);
        assert_eq!(unit.error_lines, [0; 0], "{text}");
        assert_consistent(&unit, text);
    });
}

#[test]
fn the_parts_of_a_damaged_source_agree() {
    each_source(|grammar, text, rng| {
        let mut signs: Vec<_> = text.chars().take(1000).collect();
        for _ in 0..4 {
            let start = rng.usize(..=signs.len());
            let end = signs.len().min(start + rng.usize(..12));
            let put = match rng.u8(..3) {
                0 => Vec::new(),
                1 => signs.iter().copied().skip(rng.usize(..=signs.len())).take(20).collect(),
                _ => Vec::from_iter(rng.choice("(){}[]<>\"'`\\\n@,.:=é\u{feff}\0".chars().collect::<Vec<_>>())),
            };
            signs.splice(start..end, put);
            let damaged = String::from_iter(&signs);
            assert_consistent(&grammar.unit(&damaged), &damaged);
        }
    });
}

#[test]
fn a_byte_order_mark_line_ends_blank_lines_and_comments_change_only_lines() {
    each_source(|grammar, text, rng| {
        let (mut saved, mut new_lines, mut count) = (String::from('\u{feff}'), Vec::new(), 0);
        for line in text.lines() {
            let is_first = new_lines.is_empty();
            let comment = format!("{}注释 f(a) {{", grammar.comment);
            let added = if grammar.comment.is_empty() || rng.bool() { "" } else { comment.as_str() };
            let times = if is_first { 0 } else { rng.u32(..3) };
            saved += &format!("{added}\r\n").repeat(times as usize);
            saved += &format!("{line}\r\n");
            count += times + 1;
            new_lines.push(count);
        }
        let (decoded, _) = text::decode(saved.as_bytes());
        let expected = described(&grammar.unit(text), |line| new_lines[line as usize - 1]);
        let found = described(&grammar.unit(&decoded), |line| line);
        assert_eq!(found.iter().zip(&expected).find(|(found, expected)| found != expected), None, "{decoded}");
        assert_eq!(found.len(), expected.len(), "{decoded}");
    });
}
