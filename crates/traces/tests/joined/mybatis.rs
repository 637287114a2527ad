use super::expect;

const DDL: &str = "--- db/schema.sql
create table users (id int, nick_name varchar(9), status int, dept_id int, created_by int, password varchar(9));
create table depts (id int, name varchar(9), status int, created_by int);
create table roles (id int, user_id int, name varchar(9));
create table audit (id int, note varchar(9));
create table audit_old (id int, note varchar(9));
";

fn with_ddl(fixture: &str) -> super::Joined {
    expect(&format!("{DDL}{fixture}"))
}

#[test]
fn a_method_runs_its_statement_through_includes_and_dynamic_tags() {
    let joined = with_ddl(
        r#"--- app/UserMapper.java
package app;
interface UserMapper extends Counting {
    Object search(Object filter); // TABLES users depts COLUMNS users.id users.nick_name users.dept_id depts.id depts.status
    void log(Object entry); // TABLES >audit roles COLUMNS >audit.id >audit.note roles.id
    Object history(boolean old); // TABLES audit audit_old
    Object history2(boolean old); // TABLES audit audit_old
    void purge(); // TABLES >audit >audit_old
    Object any(String table); // TABLES ?
    Object unwritten(); // TABLES ?
}
interface Counting { int count(); }
class Users {
    UserMapper users;
    int count() { return users.count(); } // TABLES users
    int any(Counting counting) { return counting.count(); } // TABLES users
}
--- Shared.xml
<mapper namespace="shared">
  <sql id="columns">${alias}.id,
    ${alias}.nick_name <!-- NAMES users.nick_name -->
  </sql>
</mapper>
--- UserMapper.xml
<mapper namespace="app.UserMapper">
  <select id="search">
    select <include refid="shared.columns"><property name="alias" value="u"/></include>
    from users u join depts d on d.id = u.dept_id
    <where>
      <if test="name != null"><![CDATA[ and d.status < 2
        and nick_name ]]> &lt;&gt; #{name}</if> <!-- NAMES users.nick_name -->
      <foreach collection="ids" item="it" open="and u.id in (" separator="," close=")">#{it}</foreach>
    </where>
    # from roles
    order by ${sort}
  </select>
  <insert id="log">
    <selectKey keyProperty="id">select max(id) from roles</selectKey>
    insert into audit <trim prefix="(" suffix=")">id, <if test="note != null">note,</if></trim>
    <trim prefix="values (" suffix=")">#{id}, <if test="note != null">#{note},</if></trim>
  </insert>
  <select id="history">select * from <choose><when test="old">audit_old</when><otherwise>audit</otherwise></choose> a</select>
  <select id="history2">select * from <if test="old">audit_old</if> <if test="!old">audit</if> a</select>
  <delete id="purge" databaseId="mysql">delete from audit</delete>
  <delete id="purge" databaseId="oracle">delete from audit_old</delete>
  <select id="any">select * from ${table}</select>
  <select id="count">select count(*) from users</select>
  <select id="idle">select nick_name from users</select> <!-- NAMES users.nick_name -->
</mapper>
"#,
    );
    let search = joined.traces.statements.iter().find(|it| it.name == "UserMapper.search").unwrap();
    assert_eq!(Vec::from_iter(search.splices.iter().map(|it| (&*it.name, it.place.line))), [("${sort}", 11)]);
}

#[test]
fn result_maps_tie_fields_to_the_columns_of_their_own_tables() {
    with_ddl(
        r#"--- app/User.java
package app;
class Base { int createdBy; } // NAMES depts.created_by
class User extends Base {
    int id;
    int status; // NAMES users.status
    String nick; // NAMES users.nick_name
    Dept dept;
    java.util.List<Role> roles;
}
class Dept extends Base {
    int id; // NAMES depts.id
    int status; // NAMES depts.status
}
class Role { String name; } // NAMES roles.name
interface UserMapper {
    User find(int id); // TABLES users depts roles
}
class Report {
    int of(Dept dept) { return dept.createdBy; } // NAMES depts.created_by
    int of(User user) { return user.createdBy; }
}
--- UserMapper.xml
<mapper namespace="app.UserMapper">
  <resultMap id="plain" type="user">
    <id property="id" column="id"/>
    <result property="status" column="status"/> <!-- NAMES users.status -->
    <result property="nick" column="nick_name"/> <!-- NAMES users.nick_name -->
  </resultMap>
  <resultMap id="whole" type="app.User" extends="plain">
    <association property="dept" resultMap="dept" columnPrefix="d_"/>
    <collection property="roles" column="{user=id}" select="rolesOf"/>
  </resultMap>
  <resultMap id="dept" type="Dept">
    <id property="id" column="id"/> <!-- NAMES depts.id -->
    <result property="status" column="status"/> <!-- NAMES depts.status -->
    <result property="createdBy" column="created_by"/> <!-- NAMES depts.created_by -->
  </resultMap>
  <select id="find" resultMap="whole">
    select u.id, u.status, <!-- NAMES users.status -->
      d.id d_id, d.status as d_status <!-- NAMES depts.id depts.status -->
    from users u, depts d
  </select>
  <select id="rolesOf" resultType="Role">select * from roles where user_id = #{user}</select>
</mapper>
"#,
    );
}

#[test]
fn a_placeholder_ties_its_field_to_the_column_that_it_fills() {
    with_ddl(
        r#"--- app/User.java
package app;
class User {
    int id; // NAMES users.id
    String nickName; // NAMES users.nick_name
    int since;
}
interface UserMapper { void add(@Param("all") java.util.List<User> users); Object roles(User user); }
--- UserMapper.xml
<mapper namespace="app.UserMapper">
  <insert id="add">
    insert into users (id, nick_name) values <!-- NAMES users.id users.nick_name -->
    <foreach collection="all" item="it" separator=",">
      (#{it.id}, #{it.nickName,jdbcType=VARCHAR}) <!-- NAMES users.id users.nick_name -->
    </foreach>
  </insert>
  <select id="roles">select 1 from roles where id = #{id} and user_id > #{since}</select> <!-- NAMES roles.id roles.user_id -->
</mapper>
"#,
    );
}

#[test]
fn annotations_and_providers_hold_statements_too() {
    with_ddl(
        r#"--- app/UserMapper.java
package app;
import org.apache.ibatis.annotations.*;
import org.apache.ibatis.jdbc.SQL;
interface UserMapper {
    String FIELDS = "id, nick_name"; // NAMES users.nick_name
    @Select({"<script>select " + FIELDS + " from us" + "ers", // TABLES users roles
        "<if test='s != null'>where status &lt; #{s}</if></script>"}) // NAMES users.status
    @Results(id = "user", value = {
        @Result(property = "nick", column = "nick_name"), // NAMES users.nick_name
        @Result(property = "roles", column = "id", many = @Many(select = "app.UserMapper.roles"))})
    User find(Integer s);
    @Select("select * from users") @ResultMap("user") User first(); // TABLES users roles
    @Select("select name from roles") java.util.List<String> roles(int id);
    @UpdateProvider(type = Sql.class, method = "rename") void rename(Dept dept); // TABLES >depts COLUMNS >depts.name depts.id
    @SelectProvider(type = Sql.class, method = "log") Object log(String note); // TABLES audit COLUMNS audit.id audit.note
}
class User { String nick; Object roles; } // NAMES users.nick_name
class Dept { int id; String name; } // NAMES depts.name
class Sql {
    String log() { return "select id from audit where note = #{name}"; }
    String rename(Dept dept) {
        return new SQL() {{
            WHERE("id = #{id}");
            UPDATE("depts");
            SET("name = #{name}"); // NAMES depts.name
        }}.toString();
    }
}
"#,
    );
}

#[test]
fn a_session_runs_the_statement_that_it_is_told() {
    with_ddl(
        r#"--- app/Dao.java
package app;
import org.apache.ibatis.session.SqlSession;
class Base<T> {
    SqlSession session;
    Object find(String name) { return session.selectList(name); }
    void add(T row) { session.insert(getClass().getName() + ".add", row); }
}
class Dept {}
class DeptDao extends Base<Dept> {
    static final String SPACE = "AuditMapper.";
    Object all() { return session.selectList(SPACE + "all"); } // TABLES audit
    Object wrapped() { return find("AuditMapper.all"); } // TABLES audit
    void create() { add(new Dept()); } // TABLES >depts
    Object missing() { return session.selectOne("AuditMapper.none"); } // TABLES ?
}
--- Audit.xml
<mapper namespace="AuditMapper">
  <select id="all">select * from audit</select>
  <insert id="add">insert into audit values (1, 2)</insert>
</mapper>
--- Dept.xml
<mapper namespace="DeptMapper"><insert id="add">insert into depts (id) values (1)</insert></mapper>
"#,
    );
}

#[test]
fn a_generated_example_names_its_columns() {
    with_ddl(
        r#"--- app/UserExample.java
package app;
class UserExample {
    Criteria createCriteria() { return new Criteria(); }
    void setOrderByClause(String clause) {}
    static class Criteria {
        void addCriterion(String condition, Object value) {}
        Criteria andStatusEqualTo(int value) { addCriterion("`status` =", value); return this; } // NAMES users.status
    }
}
interface UserMapper { long countByExample(UserExample example); }
class Users {
    void count(UserExample example) {
        example.createCriteria().andStatusEqualTo(1); // NAMES users.status
        example.setOrderByClause("id, status desc"); // NAMES users.status
    }
}
--- UserMapper.xml
<mapper namespace="app.UserMapper"><select id="countByExample">select count(*) from users</select></mapper>
"#,
    );
}

#[test]
fn cycles_of_includes_maps_and_selects_end() {
    with_ddl(
        r#"--- app/M.java
package app;
interface M {
    Object tree(); // TABLES depts ?
}
--- M.xml
<mapper namespace="app.M">
  <sql id="a"><include refid="a"><property name="p" value="${p}${p}x"/></include><include refid="a"/></sql>
  <resultMap id="node" extends="node">
    <association property="a" resultMap="node" columnPrefix="a"/><association property="b" resultMap="node"/>
    <collection property="children" column="id" select="tree"/>
  </resultMap>
  <select id="tree" resultMap="node">select id from depts <include refid="a"/></select>
</mapper>
"#,
    );
}

#[test]
fn a_generator_s_unused_map_fragment_and_constants_name_their_columns() {
    with_ddl(
        r#"--- app/User.java
package app;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
@TableName("users") class User {
    String nickName; // NAMES users.nick_name
    enum Column { nickName } // NAMES users.nick_name
}
interface UserMapper extends BaseMapper<User> {}
class Users { Object shown = User.Column.nickName; } // NAMES users.nick_name
--- UserMapper.xml
<mapper namespace="app.UserMapper">
  <resultMap id="base" type="app.User">
    <result property="nickName" column="nick_name"/> <!-- NAMES users.nick_name -->
  </resultMap>
  <sql id="columns">id, nick_name</sql> <!-- NAMES users.nick_name -->
</mapper>
"#,
    );
}

#[test]
fn variables_and_constants_are_filled_in_and_labels_may_be_paths() {
    with_ddl(
        r#"--- src/main/resources/application.properties
mybatis.configuration-properties.age=_old
--- src/main/java/app/M.java
package app;
class Tables { static final String DEPTS = "depts"; }
class User { Dept dept; }
class Dept { String name; } // NAMES depts.name
interface M {
    Object old(); // TABLES audit_old
    User user(); // TABLES users depts
}
--- M.xml
<mapper namespace="app.M">
  <select id="old">select * from audit${age}</select>
  <select id="user" resultType="User">
    select name as "dept.name" from users, ${@app.Tables@DEPTS} <!-- NAMES depts.name -->
  </select>
</mapper>
"#,
    );
}

#[test]
fn another_engine_s_ddl_tells_whose_a_column_is() {
    expect(
        r#"--- db/shop-hsqldb-schema.sql
create table item (id int, price int);
create table stock (item int, qty int);
--- app/M.java
package app;
interface M {
    Object all(); // COLUMNS item.price stock.qty
}
--- M.xml
<mapper namespace="app.M"><select id="all">select price, qty from item, stock</select></mapper>
"#,
    );
}
