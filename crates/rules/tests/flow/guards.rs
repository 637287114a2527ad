use crate::{expect, expect_in_controller};

#[test]
fn a_guard_counts_only_where_it_has_passed_and_for_what_it_rules_out() {
    expect_in_controller(
        r#"
    static final Set<String> COLUMNS = Set.of("name", "price");
    static final Pattern WORD = Pattern.compile("^[a-z_]+$");
    @GetMapping("/a") void a(String q, String other) {
        if (COLUMNS.contains(q)) db.executeQuery("order by " + q);
        else db.executeQuery("order by " + q); // FLAW sql-injection
        if (q.equals("name") || "price".equals(q)) db.executeQuery("order by " + q);
        if (q.equals("name") || other.equals("x")) db.executeQuery("order by " + q); // FLAW sql-injection
        if (WORD.matcher(q).find()) db.executeQuery("order by " + q + other); // FLAW sql-injection
        if (WORD.matcher(q).find()) db.executeQuery("order by " + q);
        if (Pattern.compile("[a-z]+").matcher(q).find()) db.executeQuery("order by " + q); // FLAW sql-injection
        if (q.matches(".{1,20}")) db.executeQuery("order by " + q); // FLAW sql-injection
        if (q.contains("..")) return;
        new FileInputStream("/srv/" + q);
        db.executeQuery("order by " + q); // FLAW sql-injection
    }
    @GetMapping("/b") void b(String q) {
        File file = new File("/srv", q);
        if (file.getPath().startsWith("/srv/")) new FileInputStream(file); // FLAW path-traversal
        if (file.getCanonicalPath().startsWith("/srv/")) new FileInputStream(file);
        if (COLUMNS.contains(q.substring(q.lastIndexOf('.')))) new FileInputStream(file); // FLAW path-traversal
    }
    @GetMapping("/c") void c(String q) {
        java.net.URL url = new java.net.URL(q);
        if (!COLUMNS.contains(url.getHost())) return;
        url.openStream();
        db.executeQuery("select " + q); // FLAW sql-injection
    }"#,
    );
}

#[test]
fn a_guard_counts_from_inside_a_helper() {
    expect_in_controller(
        r#"
    boolean isPlain(String text) { return text.matches("[a-z0-9_, ]+"); }
    void require(String text) { if (text != null && !isPlain(text)) throw new IllegalArgumentException(); }
    String orNull(String text) { if (!isPlain(text)) return null; return text; }
    void logOnly(String text) { if (!isPlain(text)) System.out.println("odd"); }
    @GetMapping("/a") void a(String q) { boolean ok = isPlain(q); if (!ok) return; db.executeQuery("order by " + q); }
    @GetMapping("/b") void b(String q) { require(q); db.executeQuery("order by " + q); }
    @GetMapping("/c") void c(String q) { db.executeQuery("order by " + orNull(q)); }
    @GetMapping("/d") void d(String q) { if (orNull(q) != null) db.executeQuery("order by " + q); }
    @GetMapping("/e") void e(String q) { if (orNull(q) == null) db.executeQuery("order by " + q); } // FLAW sql-injection
    @GetMapping("/f") void f(String q) { logOnly(q); db.executeQuery("order by " + q); } // FLAW sql-injection
    @GetMapping("/g") void g(String q) { try { require(q); } catch (Exception e) {} db.executeQuery("order by " + q); } // FLAW sql-injection
    "#,
    );
}

#[test]
fn a_check_of_a_field_counts_when_it_is_read_again() {
    expect_in_controller(
        r#"
    @lombok.Data static class Page { String sort, name; @Pattern(regexp = "asc|desc") String order; }
    void bySort(Page page) { db.executeQuery("order by " + page.getSort()); }
    void byName(Page page) { db.executeQuery("order by " + page.getName()); } // FLAW sql-injection
    @GetMapping("/a") void a(Page page) { if (!page.getSort().matches("\\w+")) return; bySort(page); byName(page); }
    @GetMapping("/b") void b(Page page) { if (!page.getSort().matches("\\w+")) page.setSort("id"); bySort(page); }
    @GetMapping("/c") void c(@Valid Page page) { db.executeQuery("order by id " + page.getOrder()); }
    @GetMapping("/d") void d(Page page) { db.executeQuery("order by id " + page.getOrder()); } // FLAW sql-injection
    @GetMapping("/e") void e(HttpServletRequest request) {
        if (!request.getParameter("sort").matches("\\w+")) return;
        db.executeQuery("order by " + request.getParameter("sort"));
        db.executeQuery("order by " + request.getParameter("name")); // FLAW sql-injection
    }
    Map<String, String> cache;
    @GetMapping("/f") void f(String q) { if (cache.get(q) == null) db.executeQuery("select " + q); } // FLAW sql-injection
    "#,
    );
}

#[test]
fn a_loop_that_checks_each_item_checks_them_all() {
    expect_in_controller(
        r#"
    static void word(String text) { if (!text.matches("\\w+")) throw new IllegalArgumentException(); }
    @GetMapping("/a") void a(String sort) {
        String[] columns = sort.split(",");
        for (String column : columns) word(column);
        db.executeQuery("order by " + String.join(",", columns));
    }
    @GetMapping("/b") void b(@RequestParam List<String> columns) {
        for (String column : columns) word(column);
        db.executeQuery("order by " + String.join(",", columns));
    }
    @GetMapping("/c") void c(@RequestParam List<String> columns) {
        for (String column : columns) { word(column); if (column.equals("id")) break; }
        db.executeQuery("order by " + String.join(",", columns)); // FLAW sql-injection
    }
    @GetMapping("/d") void d(@RequestParam List<String> columns) {
        for (String column : columns) { if (column.startsWith("_")) continue; word(column); }
        db.executeQuery("order by " + String.join(",", columns)); // FLAW sql-injection
    }
    "#,
    );
    expect(
        r#"
--- main.go
package main
import ("database/sql"; "net/http")
func list(db *sql.DB, r *http.Request) {
    known, sort := make(map[string]bool, 2), r.FormValue("sort")
    known["id"] = true
    if !known[sort] { return }
    db.Query("select 1 order by " + sort)
}
"#,
    );
}

#[test]
fn a_flag_that_a_failed_check_sets_stands_for_the_check() {
    expect_in_controller(
        r#"
    @GetMapping("/a") void a(String x, String y, String z) {
        boolean ok = true; String error = null;
        if (!x.matches("[a-z]+")) ok = false;
        if (!y.matches("[a-z]+")) error = "letters only";
        if (z.length() > 9) error = "too long";
        if (ok) db.executeQuery(x);
        db.executeQuery(x); // FLAW sql-injection
        if (error != null) return;
        db.executeQuery(y);
        db.executeQuery(z); // FLAW sql-injection
    }
    "#,
    );
}
