use crate::{at, check};

fn project(config: &str, handlers: &str) -> String {
    format!(
        "\n--- src/main/java/shop/Config.java\npackage shop;\n{config}\n--- src/main/java/shop/C.java\npackage shop;\n@RestController class C {{\n{handlers}\n}}"
    )
}

/// A handler for each `GET /a` or `ANY /b`.
fn handlers(routes: &str) -> String {
    let each = routes.split([';', '\n']).filter_map(|route| route.trim().split_once(' ')).enumerate();
    each.map(|(at, (method, rest))| {
        let method = if method == "ANY" { String::new() } else { format!(", method = {method}") };
        format!("@RequestMapping(value = \"{}\"{method}) void h{at}() {{}}\n", rest.split(' ').next().unwrap())
    })
    .collect()
}

#[track_caller]
fn check_config(config: &str, expected: &str) -> std::sync::Arc<throughline_routes::Routes> {
    check(&project(config, &handlers(expected)), expected)
}

#[test]
fn the_first_chain_and_the_first_rule_decide() {
    let routes = check_config(
        r#"@Configuration class Config {
  static final String[] OPEN = {"/public/**", "/*.html"};
  @Bean SecurityFilterChain rest(HttpSecurity http) {
    return http.csrf(it -> it.ignoringRequestMatchers("/hooks/**")).authorizeHttpRequests(it -> it
      .requestMatchers(OPEN).permitAll()
      .requestMatchers("/public/shadowed").hasRole("ADMIN")
      .requestMatchers(HttpMethod.GET, "/items/*").permitAll()
      .requestMatchers(new AntPathRequestMatcher("/admin/**", "POST")).hasAnyRole("ADMIN", "OPS")
      .requestMatchers("/custom").access(new Manager())
      .anyRequest().authenticated()).formLogin(it -> it.loginPage("/signin").permitAll()).build();
  }
  @Bean @Order(1) SecurityFilterChain feeds(HttpSecurity http) {
    return http.securityMatcher("/feeds/**").authorizeHttpRequests(it -> it.anyRequest().permitAll()).build();
  }
  @Bean WebSecurityCustomizer ignored() { return web -> web.ignoring().requestMatchers("/health"); }
}"#,
        "GET /public open; GET /public/shadowed open; GET /items/{id} open; PUT /items/{id} login; ANY /items/any open; POST /admin/x login[ADMIN OPS]
        GET /custom unknown; POST /hooks/a login; GET /signin open; GET /feeds/a open; GET /health open; GET /{page} login",
    );
    assert_eq!(at(&routes, "POST", "/admin/x").guards[0].line, 9);
}

#[test]
fn an_adapter_leaves_open_what_no_rule_names() {
    check_config(
        r#"@EnableWebSecurity class Config extends WebSecurityConfigurerAdapter {
  protected void configure(HttpSecurity http) { http.authorizeRequests().antMatchers("/a/**").access("hasRole('A') and hasIpAddress('::1')").antMatchers("/b").anonymous(); }
  public void configure(WebSecurity web) { web.ignoring().antMatchers("/a/free"); }
}"#,
        "GET /a/x login[A]; GET /a/free open; GET /b open; GET /c open",
    );
}

#[test]
fn an_allow_list_that_is_not_known_leaves_the_login_unknown() {
    check_config(
        r#"@Configuration class Config {
  @Autowired Repository urls;
  @Bean SecurityFilterChain chain(HttpSecurity http) {
    http.authorizeRequests().antMatchers("/first").authenticated().antMatchers(urls.load()).permitAll().anyRequest().authenticated();
    return http.build();
  }
}"#,
        "GET /first login; GET /other unknown",
    );
}

#[test]
fn an_allow_list_may_be_collected_from_annotations() {
    let config = r#"@interface Anonymous {}
@Component class Urls implements InitializingBean {
  List<String> urls = new ArrayList<>();
  @Autowired RequestMappingHandlerMapping mapping;
  public void afterPropertiesSet() {
    mapping.getHandlerMethods().forEach((info, method) -> { if (method.hasMethodAnnotation(Anonymous.class)) urls.addAll(info.getPatternValues()); });
  }
}
@Configuration class Config {
  @Autowired Urls open;
  @Bean SecurityFilterChain chain(HttpSecurity http) {
    return http.authorizeHttpRequests(it -> { open.urls.forEach(url -> it.requestMatchers(url).permitAll()); it.anyRequest().authenticated(); }).build();
  }
}"#;
    check(
        &project(config, r#"@GetMapping("/a") @Anonymous void a() {} @GetMapping("/b") void b() {}"#),
        "GET /a open; GET /b login",
    );
}

#[test]
fn annotations_guard_only_when_they_are_switched_on() {
    let handlers = r#"@GetMapping("/pre") @PreAuthorize("hasAuthority('order:read')") void a() {}
@GetMapping("/secured") @Secured("ROLE_ADMIN") void b() {}
@GetMapping("/either") @PreAuthorize("isAnonymous() or hasRole('A')") void c() {}
@GetMapping("/bean") @PreAuthorize("@rights.has('x:y')") void d() {}"#;
    let rights = r#"@Service("rights") class R { boolean has(String right) { return SecurityContextHolder.getContext().getAuthentication().getAuthorities().contains(right); } }"#;
    let with = |switch: &str| project(&format!("{rights}\n@Configuration {switch} class Config {{}}"), handlers);
    check(&with(""), "GET /pre open; GET /secured open; GET /either open; GET /bean open");
    check(
        &with("@EnableMethodSecurity"),
        "GET /pre login[order:read]; GET /secured open; GET /either open; GET /bean login[x:y]",
    );
    check(
        &with("@EnableGlobalMethodSecurity(securedEnabled = true)"),
        "GET /pre open; GET /secured login[ROLE_ADMIN]; GET /either open; GET /bean open",
    );
    check(
        &with("@EnableMethodSecurity @ConditionalOnProperty(\"secure\")"),
        "GET /pre open; GET /secured open; GET /either open; GET /bean open",
    );
    check(
        &with("@EnableMethodSecurity @Profile(\"prod\")"),
        "GET /pre unknown; GET /secured open; GET /either open; GET /bean unknown",
    );
}

#[test]
fn shiro_goes_by_the_order_of_its_map() {
    let config = |map: &str| {
        format!(
            r#"@Configuration class Config {{
  @Bean ShiroFilterFactoryBean filter() {{
    ShiroFilterFactoryBean bean = new ShiroFilterFactoryBean();
    Map<String, String> chains = new {map}<>();
    chains.put("/open/**", "anon");
    chains.put("/admin/**", "authc, roles[admin]");
    chains.put("/**", "user");
    bean.setLoginUrl("/signin");
    bean.setFilterChainDefinitionMap(chains);
    return bean;
  }}
}}"#
        )
    };
    check_config(
        &config("LinkedHashMap"),
        "GET /open/a open; GET /admin/a login[admin]; POST /signin open; GET /b login",
    );
    check_config(&config("HashMap"), "GET /open/a unknown; GET /b login");
}

#[test]
fn an_allow_list_in_settings_that_were_not_read_is_not_taken_to_be_empty() {
    let config = r#"@Component @ConfigurationProperties("secure") class Open { List<String> urls = new ArrayList<>(); }
@Configuration class Config {
  @Bean SecurityFilterChain chain(HttpSecurity http, Open open) {
    for (String url : open.urls) http.authorizeRequests().antMatchers(url).permitAll();
    return http.authorizeRequests().anyRequest().authenticated().and().build();
  }
}"#;
    let with = |settings: &str| format!("{}\n--- src/main/resources/{settings}", project(config, &handlers("GET /a")));
    check(&with("application.yml\nother: 1"), "GET /a login");
    check(&with("application.yml\nsecure: {urls: [/a"), "GET /a unknown");
    check(&with("application-prod.yml\nsecure.urls: /a"), "GET /a unknown");
    check(&with("bootstrap.yml\nspring.cloud.nacos.config.server-addr: nacos"), "GET /a unknown");
    check(
        &with(
            "application.yml\nspring.profiles.active: ${P:dev}\n--- src/main/resources/application-dev.yml\nsecure.urls: /a",
        ),
        "GET /a open",
    );
}

#[test]
fn a_manager_of_the_projects_own_leaves_the_login_unknown() {
    check_config(
        "@Configuration class Config extends WebSecurityConfigurerAdapter {
  protected void configure(HttpSecurity http) { http.authorizeRequests().withObjectPostProcessor(new Processor()); }
}",
        "GET /a unknown",
    );
}

#[test]
fn sa_token_checks_what_its_interceptor_reaches() {
    let config = r#"@Configuration class Config implements WebMvcConfigurer {
  public void addInterceptors(InterceptorRegistry registry) {
    registry.addInterceptor(new SaInterceptor(handler -> {
      SaRouter.match("/a/**").notMatch("/a/in").check(r -> StpUtil.checkLogin());
      SaRouter.match("/b/**", "/b/in", () -> StpUtil.checkLogin());
    })).excludePathPatterns("/out");
  }
}"#;
    let expected = "GET /a/x login; GET /a/in open; GET /b/x login; GET /b/in open; GET /c open";
    let marked = r#"@GetMapping("/a/ignored") @SaIgnore void i() {} @GetMapping("/role") @SaCheckRole("boss") void r() {} @GetMapping("/out") @SaCheckLogin void o() {}"#;
    check(
        &project(config, &(handlers(expected) + marked)),
        &format!("{expected}; GET /a/ignored open; GET /role login[boss]; GET /out open"),
    );
}

#[test]
fn a_role_that_anonymous_requests_are_given_proves_no_login() {
    for grant in [r#"anonymous(a -> a.authorities("ROLE_GUEST"))"#, r#"anonymous().authorities("ROLE_GUEST").and()"#] {
        let fixture = r#"
--- App.java
import org.springframework.web.bind.annotation.*;
@SpringBootApplication @RestController @EnableMethodSecurity class App {
    @GetMapping("/shop") String shop() { return ""; }
    @GetMapping("/me") String me() { return ""; }
    @GetMapping("/news") @PreAuthorize("hasRole('GUEST')") String news() { return ""; }
    @Bean SecurityFilterChain chain(HttpSecurity http) {
        return http.GRANT.authorizeHttpRequests(a -> a.requestMatchers("/shop").hasAnyRole("GUEST", "USER")
            .requestMatchers("/me").hasRole("USER").anyRequest().permitAll()).build();
    }
}
"#;
        check(&fixture.replace("GRANT", grant), "GET /shop unknown; GET /me login[USER]; GET /news unknown");
    }
}
