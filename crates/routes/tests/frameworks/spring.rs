use crate::{at, check};

#[test]
fn mappings_are_combined_inherited_and_composed() {
    let routes = check(
        r#"
--- src/main/resources/application.yml
server.servlet.context-path: /ctx
api: {root: /v1}
--- src/main/java/shop/Web.java
package shop;
interface Paths { String ORDERS = "${api.root}" + "/orders"; }
@RequestMapping(method = RequestMethod.PUT) @interface Replace { String[] value() default {}; }
interface Listing { @GetMapping("/list") String list(); }
abstract class Crud<T> { @DeleteMapping("{id:\\d+}") void remove(T id) {} }
@RestController("beanName") @RequestMapping({Paths.ORDERS, "${old:/legacy}"})
class Orders extends Crud<Long> implements Listing { public String list() { return ""; } }
@Controller class Pages {
  @RequestMapping void home() {}
  @RequestMapping(path = "form", method = {GET, RequestMethod.POST}) void form() {}
  @Replace("/own") void own() {}
  @GetMapping("${nowhere}/x") void unset() {}
}
@FeignClient("other") interface Client { @GetMapping("/remote") String remote(); }
class NotAController { @GetMapping("/no") void no() {} }
--- src/test/java/shop/Probe.java
@RestController class Probe { @GetMapping("/probe") void probe() {} }
"#,
        "GET /v1/orders/list open; GET /legacy/list open; DELETE /v1/orders/{id} open; DELETE /legacy/{id} open; ANY / open
        GET /form open; POST /form open; PUT /own open; GET /{?nowhere}/x open",
    );
    let inherited = at(&routes, "DELETE", "/legacy/{id}");
    assert_eq!(
        (inherited.handler.as_ref().unwrap().name.as_str(), inherited.base_path.as_deref()),
        ("Orders.remove", Some("/ctx"))
    );
}

#[test]
fn configured_prefixes_go_to_the_controllers_that_they_name() {
    check(
        r#"
--- src/main/java/shop/Config.java
package shop;
@Configuration class Config implements WebMvcConfigurer {
  public void configurePathMatch(PathMatchConfigurer paths) {
    paths.addPathPrefix("/admin", type -> new AntPathMatcher(".").match("**.back.**", type.getPackage().getName()));
    paths.addPathPrefix("/api", HandlerTypePredicate.forAnnotation(RestController.class));
  }
}
@RestController class Rest { @GetMapping("/a") void a() {} }
@Controller class Page { @GetMapping("/b") void b() {} }
--- src/main/java/shop/back/Back.java
package shop.back;
@RestController class Back { @GetMapping("/c") void c() {} }
"#,
        "GET /api/a open; GET /b open; GET /admin/c open",
    );
}

#[test]
fn interceptors_and_aspects_are_tried_on_each_handler() {
    check(
        r#"
--- src/main/java/shop/Web.java
package shop;
@interface Pass { boolean value() default true; }
@interface NeedLogin {}
@interface CheckPermission {}
@Component class Wall implements HandlerInterceptor {
  public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
    if (!(handler instanceof HandlerMethod)) return true;
    Pass pass = ((HandlerMethod) handler).getMethodAnnotation(Pass.class);
    if (pass != null && pass.value()) return true;
    if (StringUtils.isBlank(request.getHeader("token"))) throw new IllegalStateException("未登录");
    return true;
  }
}
@Aspect @Component class Checks {
  @Before("@annotation(shop.NeedLogin)") void check() { StpUtil.checkLogin(); }
}
@Configuration class Config implements WebMvcConfigurer {
  @Autowired Wall wall;
  public void addInterceptors(InterceptorRegistry registry) {
    registry.addInterceptor(wall).excludePathPatterns(Arrays.asList("/in/free/**")).addPathPatterns("/in/**");
  }
}
@RestController class C {
  @GetMapping("/in/a") void a() {}
  @GetMapping("/in/b") @Pass void b() {}
  @GetMapping("/in/c") @Pass(false) void c() {}
  @GetMapping("/in/free/d") void d() {}
  @GetMapping("/aspect") @NeedLogin void e() {}
  @GetMapping("/unenforced") @CheckPermission void f() {}
}"#,
        "GET /in/a login; GET /in/b open; GET /in/c login; GET /in/free/d open; GET /aspect login; GET /unenforced unknown",
    );
}

#[test]
fn each_application_has_its_own_settings_and_the_modules_that_it_needs() {
    let app = |name: &str, needs: &str, settings: &str| {
        format!(
            "\n--- {name}/pom.xml\n<project><artifactId>{name}</artifactId>{needs}</project>\n--- {name}/src/main/resources/application.yml\n{settings}
--- {name}/src/main/java/shop/Main.java\npackage shop;\n@SpringBootApplication @RestController class Main {{ @GetMapping(\"/{name}\") void own() {{}} }}"
        )
    };
    let shared = r#"
--- guard/pom.xml
<project><artifactId>guard</artifactId></project>
--- guard/src/main/java/shop/Security.java
package shop;
@Component @ConfigurationProperties("secure") @Getter class Open { private List<String> openUrls = new ArrayList<>(); }
@Configuration class Security {
  @Bean SecurityFilterChain chain(HttpSecurity http, Open open) {
    return http.authorizeHttpRequests(it -> it.requestMatchers(open.getOpenUrls().toArray(new String[0])).permitAll().anyRequest().authenticated()).build();
  }
}"#;
    let needs = "<dependency><artifactId>guard</artifactId></dependency>";
    let apps = [
        app("a", needs, "secure:\n  open-urls: [/a, /b]\nserver.servlet.context-path: /x"),
        app("b", needs, ""),
        app("c", "", ""),
        app("d", "<artifactId>spring-boot-starter-security</artifactId>", ""),
    ];
    let routes = check(&format!("{shared}{}", apps.concat()), "GET /a open; GET /b login; GET /c open; GET /d login");
    let homes: Vec<_> = routes.endpoints.iter().map(|it| (it.app.name.as_str(), it.base_path.as_deref())).collect();
    assert_eq!(homes, [("a", Some("/x")), ("b", None), ("c", None), ("d", None)]);
}

#[test]
fn guards_see_the_context_path_the_handlers_name_and_the_threads_user() {
    check(
        r#"
--- src/main/resources/application.yml
server.servlet.context-path: /api
--- src/main/java/shop/UserHolder.java
package shop;
class UserHolder { static final ThreadLocal<User> CURRENT = new ThreadLocal<>(); static User get() { return CURRENT.get(); } }
--- src/main/java/shop/Web.java
package shop;
class Wall implements HandlerInterceptor {
  static final List<String> OPEN = List.of("/api/in");
  public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
    String uri = request.getRequestURI();
    return OPEN.stream().anyMatch(uri::startsWith) || ((HandlerMethod) handler).getMethod().getName().equals("ping") || UserHolder.get() != null;
  }
}
@Aspect @Component class Staff {
  @Pointcut("execution(public * shop..C.in*(..))") void inner() {}
  @Before("inner()") void check() { StpUtil.checkLogin(); }
}
@Configuration class Config implements WebMvcConfigurer {
  public void addInterceptors(InterceptorRegistry registry) { registry.addInterceptor(new Wall()); }
}
@RestController class C {
  @GetMapping("/in") void signIn() {} @GetMapping("/ping") void ping() {} @GetMapping("/me") void me() {} @GetMapping("/inner") void inner() {}
}"#,
        "GET /in open; GET /ping open; GET /me login; GET /inner login",
    );
}

#[test]
fn a_module_that_nothing_deploys_lists_only_its_own_routes() {
    let module = |name: &str, needs: &str, code: &str| {
        format!(
            "\n--- {name}/pom.xml\n<artifactId>{name}</artifactId><artifactId>{needs}</artifactId>\n--- {name}/src/main/java/shop/{name}.java\npackage shop;\n{code}"
        )
    };
    let controller =
        |name: &str| format!("@RestController class {name} {{ @GetMapping(\"/{name}\") void get() {{}} }}");
    let config = r#"@AllArgsConstructor @Data class Api { String prefix; }
@Component @ConfigurationProperties("web") @Data class Web { Api admin = new Api("/admin"); }
@Configuration class Config {
  @Bean WebMvcRegistrations registrations(Web web) {
    return new WebMvcRegistrations() {
      public RequestMappingHandlerMapping getRequestMappingHandlerMapping() {
        RequestMappingHandlerMapping mapping = new RequestMappingHandlerMapping();
        Map<String, Predicate<Class<?>>> prefixes = new LinkedHashMap<>();
        prefixes.put(web.getAdmin().getPrefix(), type -> type.isAnnotationPresent(RestController.class));
        mapping.setPathPrefixes(prefixes);
        return mapping;
      }
    };
  }
}"#;
    let modules = [
        module("base", "none", &format!("{config}{}", controller("A"))),
        module("spare", "base", &controller("B")),
        module("server", "base", "@SpringBootApplication class Main {}"),
    ];
    check(&modules.concat(), "GET /admin/A open; GET /admin/B unknown");
}
