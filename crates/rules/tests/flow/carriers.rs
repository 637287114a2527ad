//! Everyday expressions that keep the data they are given. A row that loses it hides every flaw behind it.

use crate::{expect, expect_in_controller};

/// `line` puts each expression over `x` and the map `m` into a query, in a function with the given number.
fn lines(expressions: &[&str], line: impl Fn(usize, &str) -> String) -> String {
    expressions.iter().enumerate().map(|(at, it)| format!("\n{} FLAW sql-injection\n", line(at, it))).collect()
}

#[test]
fn java() {
    let expressions = [
        r#""a".concat("b").concat(x)"#,
        r#"org.apache.commons.lang3.StringUtils.replaceAll(x, "a", "b")"#,
        r#"CollUtil.get(List.of(x), 0)"#,
        r#"Pattern.compile(",").split(x)[0]"#,
        r#"CompletableFuture.supplyAsync(() -> x).get()"#,
        r#"String.format(Locale.US, "a %s", x)"#,
        r#"new StringBuilder("a").insert(0, x).toString()"#,
        r#"Optional.ofNullable(x).map(String::trim).orElse("a")"#,
        r#"m.entrySet().stream().map(e -> e.getKey() + "=?").collect(Collectors.joining())"#,
    ];
    expect_in_controller(&lines(&expressions, |at, it| {
        format!(
            r#"@GetMapping("/{at}") void f{at}(String x, @RequestBody Map<String, String> m) {{ db.executeQuery("a" + {it}); }} //"#
        )
    }));
}

#[test]
fn javascript() {
    let expressions = [
        "'a'.concat('b', x)",
        "'a ?'.replace(/\\?/, () => x)",
        "_.split(x, ',')[0]",
        "_.join([x], ',')",
        "_.map([x], it => it).join()",
        "_.keys(m).join()",
        "_.toString(x)",
        "Reflect.get(m, 'a')",
        "x.split(',').reduce((all, it) => all + it, '')",
    ];
    let handlers = lines(&expressions, |at, it| {
        format!("function f{at}(req) {{ const x = req.query.x, m = req.body; db.query('select ' + {it}); }} //")
    });
    expect(&format!("--- a.js\nconst _ = require('lodash');{handlers}"));
}

#[test]
fn python() {
    let expressions = [
        "os.path.split(x)[0]",
        "' '.join(shlex.split(x))",
        "re.compile(',').split(x)[0]",
        "'%(x)s' % locals()",
        "'{x}'.format(**locals())",
        "dict([('a', x)])['a']",
        "string.Template('$a').substitute(m)",
    ];
    let handlers = lines(&expressions, |at, it| {
        format!("def f{at}(request): x = request.GET['x']; m = request.POST; db.execute('select ' + {it}) #")
    });
    expect(&format!("--- a.py\nimport os, re, shlex, string{handlers}"));
}
