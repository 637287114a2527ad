//! `find_table_usage`.

use serde_json::{Value, json};

use crate::support::*;

const SCHEMA: &str =
    "create table users (\n  id int,\n  nick_name text\n);\ncreate table teams (id int, nick_name text);\n";
const MAPPER: &str = r#"<mapper namespace="Users">
  <select id="all" resultType="User">select u.nick_name from users u</select>
  <select id="teams">select t.nick_name from users u join teams t on t.id = u.id</select>
  <select id="whole" resultType="User">select * from users</select>
  <!-- 改名 -->
  <update id="rename">update users set nick_name = #{nickName}</update>
</mapper>
"#;
const CODE: &str = r#"import org.springframework.web.bind.annotation.*;
class User { String nickName;
    String getNickName() { return nickName; } }
class Team { String nickName; }
interface Users { User all(); Object teams(); User whole(); void rename(User user); }
@RestController class Api { Users users;
    @GetMapping("/name") String name(Team team) { return users.all().getNickName(); }
    @GetMapping("/teams") Object teams(Team team) { return team.nickName; }
    @GetMapping("/whole") void whole() { users.whole(); }
    @PostMapping("/name") void rename(User user) { users.rename(user); } }
"#;

fn project() -> Project {
    let page = "<template><p>{{ row.nickName }}</p></template>";
    Project::with(&[("schema.sql", SCHEMA), ("Users.xml", MAPPER), ("Api.java", CODE), ("Other.vue", page)])
}

fn rows(reply: &Value) -> Vec<String> {
    let row = |it: &Value| {
        let (doubt, access) = (if it["resolved"] == true { "" } else { "?" }, it["access"].as_str().unwrap_or("-"));
        format!("{doubt}{} {access} {}:{}", it["kind"].as_str().unwrap(), it["file"].as_str().unwrap(), it["line"])
    };
    reply["items"].as_array().unwrap().iter().map(row).collect()
}

const USES: [&str; 7] = [
    "ddl - schema.sql:3",
    "statement read Users.xml:2",
    "statement write Users.xml:6",
    "field - Api.java:2",
    "accessor - Api.java:3",
    "code read Api.java:7",
    "?name - Other.vue:1",
];

#[test]
fn a_column_is_found_in_each_layer_and_told_from_its_namesake() {
    let reply =
        project().serve("code-server").json("find_table_usage", json!({"table": "users", "column": "nick_name"}));
    assert_eq!(rows(&reply), USES);
    assert_eq!(reply["items"][2]["endpoints"], json!([{"method": "POST", "path": "/name", "auth": "none"}]));
    assert_eq!(field(reply["read_by"].as_array().unwrap(), "path"), ["/name", "/whole"]);
    assert_eq!(reply["total_implied"], 1);
}

#[test]
fn names_are_forgiven_or_corrected() {
    let project = project();
    let mut server = project.serve("code-server");
    for arguments in [json!({"table": "USERS.nick_name"}), json!({"table": "`users`", "column": "nickName"})] {
        assert_eq!(rows(&server.json("find_table_usage", arguments)), USES);
    }
    assert_has(&server.error("find_table_usage", json!({"table": "usres"})), &["Did you mean `users`", "teams"]);
    assert_has(&server.error("find_table_usage", json!({"table": "users", "column": "nick"})), &["`nick_name`"]);
    assert_has(
        &server.text("find_table_usage", json!({"table": "users"})),
        &["Statements that write it:", "Entities:\nApi.java:2 User"],
    );
}

#[test]
fn files_as_people_save_them_give_the_same_uses() {
    for ((encoding, mapper), (_, schema)) in saved_forms(MAPPER).into_iter().zip(saved_forms(SCHEMA)) {
        let project = project();
        project.write("Users.xml", mapper);
        project.write("schema.sql", schema);
        let reply =
            project.serve("code-server").json("find_table_usage", json!({"table": "users", "column": "nick_name"}));
        assert_eq!(rows(&reply), USES, "{encoding}");
    }
}

#[test]
fn ddl_outside_the_root_decides_whose_a_column_is() {
    let code = "def count(db):\n    return db.execute('select rank from users, teams')\n";
    let project = Project::with(&[
        ("app/main.py", code),
        ("db.sql", "create table users (id int); create table teams (rank int);"),
    ]);
    let arguments = json!({"table": "teams", "column": "rank"});
    let guessed = project.serve_folder("code-server", "app").json("find_table_usage", arguments.clone());
    assert_eq!(
        (rows(&guessed), note_codes(&guessed)),
        (vec!["?statement read main.py:2".into()], vec!["no_ddl".into()])
    );
    let mut server = start("code-server", &["--root", &project.path("app"), "--ddl", &project.path("db.sql")]);
    assert_eq!(rows(&server.json("find_table_usage", arguments))[1], "statement read main.py:2");
}

#[test]
fn only_lock_files_are_left_out_of_the_search_by_name() {
    let schema = ("schema.sql", "create table orders (unit_price int);");
    let project = Project::with(&[schema, ("Block.html", "{{ unitPrice }}"), ("app-lock.json", r#"{"unitPrice": 1}"#)]);
    let uses =
        project.serve("code-server").items("find_table_usage", json!({"table": "orders", "column": "unit_price"}));
    assert_eq!(field(&uses, "file"), ["schema.sql", "Block.html"]);
}

#[test]
fn a_table_that_is_not_found_may_be_in_a_mapper_that_could_not_be_read() {
    let project = Project::with(&[("Users.xml", &MAPPER.replace("</update>", "")), ("User.java", "class User {}")]);
    let mut code = project.serve("code-server");
    assert_has(&code.error("find_table_usage", json!({"table": "users"})), &["no table", "Not read whole: Users.xml"]);
}
