use crate::check;

#[test]
fn servlets_have_the_methods_that_they_override_and_the_filters_that_are_mapped() {
    check(
        r#"
--- src/main/webapp/WEB-INF/web.xml
<!DOCTYPE web-app PUBLIC "-//Sun Microsystems, Inc.//DTD Web Application 2.3//EN" "http://java.sun.com/dtd/web-app_2_3.dtd">
<web-app>
  <servlet><servlet-name>s</servlet-name><servlet-class>shop.Any</servlet-class></servlet>
  <servlet-mapping><servlet-name>s</servlet-name><url-pattern>/user/list.do</url-pattern><url-pattern>/user/login.do</url-pattern></servlet-mapping>
  <filter><filter-name>f</filter-name><filter-class>shop.Wall</filter-class></filter>
  <filter-mapping><filter-name>f</filter-name><url-pattern>/user/*</url-pattern><url-pattern>/ant/**</url-pattern></filter-mapping>
  <security-constraint>
    <web-resource-collection><url-pattern>/report/*</url-pattern><http-method>GET</http-method></web-resource-collection>
    <auth-constraint><role-name>boss</role-name></auth-constraint>
  </security-constraint>
</web-app>
--- src/main/java/shop/Web.java
package shop;
class Any extends HttpServlet { protected void service(HttpServletRequest q, HttpServletResponse s) {} }
@WebServlet(urlPatterns = {"/report/x", "/ant/x"}) class Report extends HttpServlet {
  protected void doGet(HttpServletRequest q, HttpServletResponse s) {}
  protected void doPost(HttpServletRequest q, HttpServletResponse s) {}
}
class Wall implements Filter {
  public void doFilter(ServletRequest q, ServletResponse s, FilterChain chain) {
    HttpServletRequest request = (HttpServletRequest) q;
    if (request.getRequestURI().endsWith("login.do") || request.getSession().getAttribute("user") != null) chain.doFilter(q, s);
    else ((HttpServletResponse) s).sendRedirect("/error.jsp");
  }
}"#,
        "ANY /user/list.do login; ANY /user/login.do open; GET /report/x login[boss]; POST /report/x open; GET /ant/x open; POST /ant/x open",
    );
}

#[test]
fn xml_configures_interceptors_spring_security_and_shiro() {
    let with = |xml: &str| {
        format!(
            r#"
--- src/main/resources/spring-web.xml
<beans xmlns:mvc="m" xmlns:s="s">{xml}</beans>
--- src/main/java/shop/Web.java
package shop;
class Wall implements HandlerInterceptor {{ public boolean preHandle(HttpServletRequest q, HttpServletResponse s, Object h) {{ return q.getSession().getAttribute("admin") != null; }} }}
@Controller class C {{ @GetMapping("/a") void a() {{}} @GetMapping("/in") void in() {{}} }}"#
        )
    };
    for xml in [
        r#"<mvc:interceptors><mvc:interceptor><mvc:mapping path="/**"/><mvc:exclude-mapping path="/in"/><bean class="shop.Wall"/></mvc:interceptor></mvc:interceptors>"#,
        r#"<s:http pattern="/in" security="none"/><s:http><s:intercept-url pattern="/**" access="isAuthenticated()"/></s:http>"#,
        "<bean><property name=\"filterChainDefinitions\"><value>\n/in = anon\n/** = authc\n</value></property></bean>",
    ] {
        check(&with(xml), "GET /a login; GET /in open");
    }
}

#[test]
fn a_descriptor_that_does_not_parse_is_named_and_leaves_logins_unknown() {
    let routes = check(
        "\n--- WEB-INF/web.xml\n<web-app><filter></web-app>\n--- src/A.java\n@WebServlet(\"/a\") class A extends HttpServlet { void doGet() {} }",
        "GET /a unknown",
    );
    assert_eq!(crate::note_codes(&routes), ["bad_config"]);
}
