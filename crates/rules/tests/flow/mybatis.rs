use throughline_rules::Level;

use crate::{ANALYSER, analyse_with, expect, files, flows};

const SHOP: &str = r#"
--- shop/Orders.java
package shop;
@RestController class Orders {
    OrderMapper mapper; org.apache.ibatis.session.SqlSession session;
    @GetMapping("/a") void a(Filter filter, String q, String[] names, Long[] ids) {
        mapper.search(filter); mapper.two("fixed", q); mapper.alone(q); mapper.each(names, ids);
        session.selectList("shop.OrderMapper.byId", q);
        mapper.again(mapper.search(new Filter()).get(0));
    }
}
--- shop/Filter.java
package shop;
@lombok.Data class Filter { String name, sort; Integer size; java.util.Map<String, Object> extra; }
--- shop/OrderMapper.java
package shop;
interface OrderMapper {
    java.util.List<Filter> search(Filter filter);
    void two(@Param("table") String first, @Param("column") String second);
    void alone(String text);
    void each(@Param("names") String[] names, @Param("ids") Long[] ids);
    void again(Filter stored);
    void idle(@Param("text") String text, @Param("size") int size);
}
--- mapper/Common.xml
<mapper namespace="common">
  <sql id="scope">and ${extra.scope}</sql> <!-- FLAW sql-injection -->
  <sql id="columns">${alias}.id</sql>
</mapper>
--- mapper/OrderMapper.xml
<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE mapper PUBLIC "-//mybatis.org//DTD Mapper 3.0//EN" "http://mybatis.org/dtd/mybatis-3-mapper.dtd">
<mapper namespace="shop.OrderMapper">
  <select id="search">
    select <include refid="common.columns"><property name="alias" value="o"/></include> from 订单 o
    <!-- where name = ${name} -->
    where id &gt; 0 and name = #{name} <![CDATA[ and size <
      ${size} and note like '%${name}%' ]]> <!-- FLAW sql-injection -->
    <include refid="common.scope"/>
    <if test="sort == 'asc' or sort == 'desc'">order by id ${sort}</if>
    <if test="sort != null">order by ${sort}</if> <!-- FLAW sql-injection -->
    <bind name="pattern" value="'%' + name + '%'"/>
    and title like '${pattern}' <!-- FLAW sql-injection -->
  </select>
  <select id="two">select
    ${column} <!-- FLAW sql-injection -->
    from ${table}
    order by ${param2} <!-- FLAW sql-injection -->
  </select>
  <select id="alone">select ${value}</select> <!-- FLAW sql-injection -->
  <select id="each">
    <foreach collection="names" item="name" index="at">${at}
      '${name}'</foreach> <!-- FLAW sql-injection -->
    <foreach collection="ids" item="id">${id}</foreach>
  </select>
  <select id="byId">select ${id}</select> <!-- FLAW sql-injection -->
  <update id="again">update t set a = ${name}</update> <!-- FLAW sql-injection -->
  <select id="idle">select ${text}</select> <!-- DOUBT sql-injection -->
</mapper>
"#;

#[test]
fn a_splice_is_bound_to_its_parameter_and_reported_at_its_line() {
    expect(SHOP);
    expect(
        &SHOP
            .replace('\n', "\r\n")
            .replace(".java\r", ".java")
            .replace(".xml\r", ".xml")
            .replace("<?xml", "\u{feff}<?xml"),
    );
}

#[test]
fn a_value_from_the_database_is_of_medium_confidence() {
    let stored: Vec<_> = flows(SHOP).into_iter().filter(|it| it.confidence == Level::Medium).collect();
    assert_eq!(stored.len(), 1);
    assert_eq!(stored[0].message, "SQL injection: stored data reaches ${name}");
    assert!(stored[0].fix.contains("#{"));
}

#[test]
fn annotations_hold_splices_too() {
    expect(
        r#"
--- Pets.java
interface Pets {
    @Select({"<script>select 1 where kind = #{kind}",
        "<if test='name != null'>and name = '${name}'</if>", // FLAW sql-injection
        "limit ${size}</script>"})
    void find(@Param("kind") String kind, @Param("name") String name, @Param("size") int size);
    @Select("select 1 " +
        "order by ${sort}") // FLAW sql-injection
    void sorted(String sort);
}
@RestController class Shop { Pets pets; @GetMapping("/a") void a(String q, int n) { pets.find(q, q, n); pets.sorted(q); } }
"#,
    );
}

#[test]
fn an_aspect_that_resets_a_property_is_followed() {
    let fixture = r#"
--- Shop.java
@RestController class Shop { Items items; @GetMapping("/a") void a(Filter filter) { items.open(filter); items.scoped(filter); } }
class Filter {
    java.util.Map<String, Object> extra;
    java.util.Map<String, Object> getExtra() { if (extra == null) extra = new java.util.HashMap<>(); return extra; }
}
class Items { Rows rows; @Scoped void scoped(Filter filter) { rows.one(filter); } void open(Filter filter) { rows.two(filter); } }
interface Rows {
    @Select("select 1 ${extra.scope}") void one(Filter filter);
    @Select("select 2 ${extra.scope}") void two(Filter filter); // FLAW sql-injection
}
@Aspect class Scopes {
    @Before("@annotation(scoped)") void reset(JoinPoint point, Scoped scoped) {
        Object first = point.getArgs()[0];
        if (first != null && first instanceof Filter) ((Filter) first).getExtra().put("scope", "");
    }
}
"#;
    expect(fixture);
}

#[test]
fn a_broken_mapper_is_named_and_fragments_may_include_each_other() {
    let fixture = r#"
--- a.xml
<mapper namespace="a">
<select id="x">select 1 where a < 2</select></mapper>
--- b.xml
<mapper namespace="b"><sql id="loop">${x}<include refid="loop"/><include refid="loop"/></sql>
<select id="y"><include refid="loop"/></select></mapper>
"#;
    let analysis = analyse_with(&ANALYSER, &files(fixture), false);
    let note = analysis.notes.iter().find(|note| note.code == "bad_mapper").unwrap();
    assert_eq!((note.file.as_deref(), note.message.contains("line 2")), (Some("a.xml"), true));
    assert_eq!(analysis.findings.iter().map(|it| (it.file.as_str(), it.line)).collect::<Vec<_>>(), [("b.xml", 1)]);
}

#[test]
fn a_wrappers_sort_column_is_a_sink_in_any_position() {
    crate::expect_in_controller(
        r#"
    @GetMapping("/a") void a(String sort, Boolean up) {
        Wrapper<Item> old = new EntityWrapper<Item>();
        old.orderBy(sort, up); // FLAW sql-injection
        old.orderBy("name", up);
        new QueryWrapper<Item>().orderBy(true, up, sort); // FLAW sql-injection
        new QueryWrapper<Item>().orderByAsc(sort != null, "name");
    }
    "#,
    );
}
