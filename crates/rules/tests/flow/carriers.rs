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

#[test]
fn what_is_put_into_a_holder_comes_out() {
    expect_in_controller(
        r#"
    @GetMapping("/a") void a(String x) {
        Map<String, String> made = new HashMap<>(); made.computeIfAbsent("a", key -> x);
        db.executeQuery(made.get("a")); // FLAW sql-injection
        List<String> all = new ArrayList<>(); Collections.addAll(all, x);
        db.executeQuery(all.get(0)); // FLAW sql-injection
        Properties set = new Properties(); set.setProperty("a", x); set.setProperty("b", "b");
        db.executeQuery(set.getProperty("a")); // FLAW sql-injection
        db.executeQuery(set.getProperty("b"));
        db.executeQuery("a" + NumberUtils.toInt(x) + new java.text.SimpleDateFormat("y").parse(x));
    }
    "#,
    );
    expect(
        r#"
--- a.py
class Box:
    def __init__(self): self.a = self.b = None
def f(request):
    one, all, x = Box(), Box(), request.GET["x"]
    setattr(one, "a", x)
    db.execute(one.a) # FLAW sql-injection
    db.execute(one.b)
    all.__dict__.update(request.POST)
    db.execute(all.b) # FLAW sql-injection
    db.execute(",".join(map(str, map(int, x.split(",")))))
"#,
    );
}

#[test]
fn gos_results_are_followed_however_they_are_returned() {
    expect(
        r#"
--- a.go
package a
import ("database/sql"; "errors"; "net/http"; "os"; "strings")
func named(text string) (fixed, given string) { fixed = "a"; given = text; return }
func failing(text string) (given string, err error) { given = text; _, err = os.Getwd(); return }
func written(text string) (string, error) { _, err := os.Getwd(); return text, err }
func check(text string) (err error) { if text != "a" { err = errors.New("no") }; return }
func f(db *sql.DB, r *http.Request) {
    x := r.FormValue("x")
    fixed, given := named(x)
    db.Query(fixed)
    db.Query(given) // FLAW sql-injection
    one, err := failing(x)
    if err != nil { return }
    db.Query(one) // FLAW sql-injection
    other, err := written(x)
    if err != nil { return }
    db.Query(other) // FLAW sql-injection
    _, after, _ := strings.Cut(x, ",")
    db.Query(after) // FLAW sql-injection
    if check(x) != nil { return }
    db.Query(x)
}
"#,
    );
}
