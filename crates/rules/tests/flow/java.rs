use crate::{expect, expect_in_controller};

#[test]
fn order_and_dead_branches_count() {
    expect_in_controller(
        r#"
    @GetMapping("/a") void a(String q) {
        String text = q;
        db.executeQuery("select " + text); // FLAW sql-injection
        text = "fixed";
        db.executeQuery("select " + text);
        int size = 12;
        if (size * 2 > 100) text = q;
        db.executeQuery("select " + text);
        switch ("xyz".charAt(1)) { case 'x': text = q; break; case 'y': text = "y"; break; default: text = q; }
        db.executeQuery("select " + text);
        switch (size) { case 12: case 13: text = q; case 14: text += "!"; break; default: text = ""; }
        db.executeQuery("select " + text); // FLAW sql-injection
    }
    @GetMapping("/b") void b(String q) {
        String first = "", second = "";
        for (int i = 0; i < 9; i++) { second = first; if (i == 4) first = q; }
        db.executeQuery(second); // FLAW sql-injection
    }
    @GetMapping("/c") void c(String q) {
        String text = "";
        try { text = q; risky(); text = "done"; } catch (Exception e) { db.executeQuery(text); } // FLAW sql-injection
    }"#,
    );
}

#[test]
fn fields_keys_and_positions_are_told_apart() {
    expect_in_controller(
        r#"
    static class Pair { String one, two; Pair(String one) { this.one = one; two = "b"; } String two() { return two; } }
    @GetMapping("/a") void a(String q) {
        Pair pair = new Pair(q);
        db.executeQuery(pair.one); // FLAW sql-injection
        db.executeQuery(pair.two());
        Map<String, String> map = new HashMap<>();
        map.put("a", q); map.put("b", "fixed");
        db.executeQuery(map.get("a")); // FLAW sql-injection
        db.executeQuery(map.get("b"));
        db.executeQuery(Map.of("name", "u.name").get(q));
        List<String> list = new ArrayList<>();
        list.add("first"); list.add(q); list.add("last"); list.remove(0);
        db.executeQuery(list.get(0)); // FLAW sql-injection
        db.executeQuery(list.get(1));
        list.forEach(each -> db.executeQuery(each)); // FLAW sql-injection
    }
    void fill(StringBuilder into, String text) { into.append(" and ").append(text); }
    @GetMapping("/b") void b(String q) {
        StringBuilder sql = new StringBuilder("select 1"), same = sql, other = new StringBuilder();
        fill(same, q); fill(other, "fixed");
        db.executeQuery(sql.toString()); // FLAW sql-injection
        db.executeQuery(other.toString());
    }"#,
    );
}

#[test]
fn numbers_booleans_and_enums_carry_nothing() {
    expect_in_controller(
        r#"
    enum Sort { UP, DOWN }
    @lombok.Data static class Filter { Long id; String name; Sort sort; List<Integer> tags; }
    @GetMapping("/a") void a(long id, Boolean flag, Sort sort, Long[] ids, String q, Filter filter) {
        db.executeQuery("select " + id + flag + sort + ids[0] + Integer.parseInt(q.trim()) + q.length());
        db.executeQuery("select " + filter.getId() + filter.getSort() + filter.getTags());
        db.executeQuery("select " + filter.getName()); // FLAW sql-injection
        filter.setName("fixed");
        db.executeQuery("select " + filter.getName());
    }"#,
    );
}

#[test]
fn a_sanitiser_counts_for_its_own_flaw() {
    expect_in_controller(
        r#"
    @GetMapping("/a") void a(String q, HttpServletResponse response) {
        String html = org.springframework.web.util.HtmlUtils.htmlEscape(q);
        response.getWriter().print(html);
        db.executeQuery("select " + html); // FLAW sql-injection
        response.getWriter().print(HtmlUtils.htmlUnescape(html)); // FLAW xss
        String doubled = q.replace("'", "''");
        db.executeQuery("select 1 where name = '" + doubled + "'");
        db.executeQuery("select 1 where id = " + doubled); // FLAW sql-injection
        new FileInputStream("/srv/" + q.replace("../", "")); // FLAW path-traversal
        new FileInputStream("/srv/" + new File(q).getName());
        new java.net.URL("https://api.example.com/items/" + q).openStream();
        new java.net.URL("https://" + q + "/items").openStream(); // FLAW ssrf
        response.sendRedirect("/orders/" + q);
        response.sendRedirect("/" + q); // FLAW open-redirect
    }
    @GetMapping("/b") void b(String q, HttpServletResponse response) {
        response.setContentType("application/json");
        response.getWriter().print(q);
    }
    @GetMapping("/c") String c(String q) { return "<b>" + q; } // FLAW xss
    @GetMapping(value = "/d", produces = "text/plain") String d(String q) { return q; }"#,
    );
}

#[test]
fn each_class_of_flaw_has_its_sinks() {
    expect_in_controller(
        r#"
    org.springframework.jdbc.core.JdbcTemplate jdbc; javax.persistence.EntityManager entities; DirContext directory;
    @PostMapping("/a") void a(HttpServletRequest request) {
        String q = request.getParameter("q");
        jdbc.queryForList("select " + q); // FLAW sql-injection
        jdbc.queryForList("select ?", q);
        entities.createQuery(String.format("from Item where name = '%s'", q)); // FLAW sql-injection
        BasicDBObject.parse("{name: '" + q + "'}"); // FLAW nosql-injection
        new ProcessBuilder("sh", "-c", "ls " + q); // FLAW command-injection
        new ProcessBuilder("ls", q);
        new SpelExpressionParser().parseExpression(q).getValue(); // FLAW code-injection
        new SpelExpressionParser().parseExpression(q).getValue(SimpleEvaluationContext.forReadOnlyDataBinding().build());
        Velocity.evaluate(null, null, "tag", q); // FLAW template-injection
        directory.search("ou=people", "(uid=" + q + ")", null); // FLAW ldap-injection
        XPathFactory.newInstance().newXPath().compile("//item[@id='" + q + "']"); // FLAW xpath-injection
        new ObjectInputStream(request.getInputStream()).readObject(); // FLAW unsafe-deserialisation
        new Yaml(new SafeConstructor()).load(q);
        request.getSession().setAttribute("name", q); // FLAW trust-boundary
        DocumentBuilderFactory open = DocumentBuilderFactory.newInstance(), closed = DocumentBuilderFactory.newInstance();
        closed.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
        open.newDocumentBuilder().parse(request.getInputStream()); // FLAW xxe
        closed.newDocumentBuilder().parse(request.getInputStream());
    }"#,
    );
}

#[test]
fn data_crosses_files_and_interfaces_and_callers_are_told_apart() {
    expect(
        r#"
--- Orders.java
@RestController class Orders {
    Finder finder;
    @GetMapping("/a") void a(@RequestBody Search search) { finder.byName(Texts.same(search.name())); finder.byKind(Texts.same("fixed")); }
    @GetMapping("/b") void b(@AuthenticationPrincipal Account account) { finder.byOwner(account.name); }
}
--- Search.java
record Search(String name) {}
--- Texts.java
class Texts { static String same(String text) { return text.isEmpty() ? text : same(text.substring(1)) + text; } }
--- Finder.java
interface Finder { void byName(String name); void byKind(String kind); void byOwner(String owner); }
--- JdbcFinder.java
class JdbcFinder implements Finder {
    java.sql.Statement db;
    public void byName(String name) { db.executeQuery("select " + name); } // FLAW sql-injection
    public void byKind(String kind) { db.executeQuery("select " + kind); }
    public void byOwner(String owner) { db.executeQuery("select " + owner); } // DOUBT sql-injection
    void unused(String text) { db.executeQuery("select " + text); } // DOUBT sql-injection
}
"#,
    );
}

#[test]
fn a_weak_algorithm_is_found_through_variables_and_properties() {
    expect(
        r#"
--- app.properties
digest=MD5
other.digest=SHA-256
--- Sums.java
import java.security.MessageDigest;
class Sums {
    static final String CIPHER = "DES/CBC/PKCS5Padding";
    void run(java.util.Properties settings) {
        MessageDigest.getInstance(settings.getProperty("digest", "SHA-512")); // FLAW weak-hash
        MessageDigest.getInstance(settings.getProperty("other.digest", "MD5"));
        javax.crypto.Cipher.getInstance(CIPHER); // FLAW weak-cipher
    }
}
"#,
    );
}
