//! Annotations on handlers. One guards only if something enforces it: a switch, an aspect or an argument resolver.

use std::sync::LazyLock;

use regex::Regex;
use throughline_core::text::listed;
use throughline_program::Sym;
use throughline_syntax::{Family, Name};

use super::annotations::{Annotation, annotations, find};
use super::applications::Application;
use super::aspects::{self, Advice};
use super::filters::Check;
use super::mappings::Route;
use crate::endpoint::{Effect, Guard};
use crate::guards::Request;
use crate::guards::vocabulary::{is_role_like, sounds_like_login, words};
use crate::machine::{Certainty, Machine, Value};
use crate::project::Project;

const SHIRO: &str = "RequiresPermissions RequiresRoles RequiresAuthentication RequiresUser";
const SA_TOKEN: &str = "SaCheckLogin SaCheckRole SaCheckPermission SaCheckSafe SaCheckHttpBasic";
const DOCUMENTATION: &str =
    "SecurityRequirement SecurityRequirements PermitAll SaIgnore RequiresGuest AuthenticationPrincipal";

/// Which families of annotations are switched on.
pub struct Enabled {
    expressions: Certainty,
    secured: Certainty,
    jsr250: Certainty,
    shiro: Certainty,
    sa_token: Certainty,
    advice: Vec<Advice>,
}

/// What an access expression does with an anonymous request, and the roles that it names.
pub fn of_expression(expression: &str) -> (Effect, Vec<String>) {
    static OR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)\sor\s|\|\|").expect("a fixed pattern"));
    static REFUSING: LazyLock<Regex> = LazyLock::new(|| {
        let tests = r"has(?:Any)?(?:Role|Authority)\(|is(?:Fully)?Authenticated\(|isRememberMe\(|denyAll|authenticated$|!\s*isAnonymous\(|ROLE_|IS_AUTHENTICATED_[FR]";
        Regex::new(&format!(r"(?:^|(?i:\sand\s)|&&)[\s(]*(?:{tests})")).expect("a fixed pattern")
    });
    let quoted: Vec<_> = expression.split('\'').collect();
    let named = quoted.chunks_exact(2).filter(|pair| !pair[0].ends_with("hasIpAddress(") && is_role_like(pair[1]));
    let roles = named.map(|pair| pair[1].to_owned()).collect();
    let is_open = |part: &str| {
        ["permitAll", "isAnonymous", "true", "IS_AUTHENTICATED_ANONYMOUSLY"]
            .iter()
            .any(|it| part.trim_start_matches([' ', '(']).starts_with(it))
            || part.contains("ANONYMOUS")
    };
    let effect = match OR.split(expression).all(|part| REFUSING.is_match(part)) {
        _ if OR.split(expression).any(is_open) => Effect::Admits,
        true => Effect::Refuses,
        false => Effect::Unsure("leaves the decision to an expression that could not be followed".into()),
    };
    (effect, roles)
}

impl Enabled {
    pub fn read(machine: &mut Machine, application: &Application) -> Self {
        let (project, never) = (machine.project, Certainty::Never);
        let mut enabled = Self {
            expressions: never,
            secured: never,
            jsr250: never,
            shiro: never,
            sa_token: never,
            advice: aspects::read(machine, application),
        };
        for &class in application.classes.iter().filter(|class| !project.program[**class].annotations.is_empty()) {
            let Some(switch) =
                find(project, &[class], "EnableMethodSecurity EnableGlobalMethodSecurity EnableReactiveMethodSecurity")
            else {
                continue;
            };
            // The older switch makes a configuration of its class by itself.
            let applies =
                if find(project, &[class], "Configuration").is_some() || switch.name != "EnableGlobalMethodSecurity" {
                    application.has_bean(machine, class)
                } else {
                    Certainty::Always
                };
            let mut flag = |name: &str, default: bool| {
                applies.min(Certainty::of(switch.value(machine, name).map_or(default, |on| on == Value::Bool(true))))
            };
            enabled.expressions =
                enabled.expressions.max(flag("prePostEnabled", switch.name != "EnableGlobalMethodSecurity"));
            enabled.secured = enabled.secured.max(flag("securedEnabled", false));
            enabled.jsr250 = enabled.jsr250.max(flag("jsr250Enabled", false));
        }
        let is_named = |name: &str| {
            let is_in_code = project
                .mentions(Family::Java, name)
                .any(|site| application.classes.iter().any(|class| class.file == site.file));
            is_in_code || application.resources(project).any(|(_, text)| text.contains(name))
        };
        let has_advisor = is_named("AuthorizationAttributeSourceAdvisor")
            || application.dependency(project, "shiro-spring-boot").is_some();
        enabled.shiro = if has_advisor { Certainty::Always } else { Certainty::Perhaps };
        enabled.sa_token = match is_named("SaInterceptor") || is_named("SaAnnotationInterceptor") {
            _ if is_named("sa-token-spring-aop") => Certainty::Always,
            // Then it depends on the route.
            true => never,
            false => Certainty::Perhaps,
        };
        if application.resources(project).any(|(_, text)| text.contains("method-security")) {
            [&mut enabled.expressions, &mut enabled.secured, &mut enabled.jsr250]
                .into_iter()
                .for_each(|flag| *flag = Certainty::Perhaps.max(*flag));
        }
        enabled
    }

    pub fn guards(
        &self,
        machine: &mut Machine,
        application: &Application,
        route: &Route,
        request: &Request,
        checks: &[Check],
    ) -> Vec<Guard> {
        let (project, mut all) = (machine.project, route.annotations(machine.project));
        let parameters = route
            .methods
            .iter()
            .flat_map(|method| project.program[*method].shape().parameters.iter().map(|def| method.file.sym(*def)));
        all.extend(parameters.flat_map(|parameter| annotations(project, parameter)));
        let is_ignored = all.iter().any(|it| it.name == "SaIgnore");
        let mut guards: Vec<_> =
            self.advice.iter().filter_map(|advice| advice.guard(machine, route, &all, request)).collect();
        let mut seen = Vec::new();
        for annotation in all {
            // The method's annotation replaces the class's. JSR-250's are one family.
            let family = if listed(&annotation.name, "RolesAllowed PermitAll DenyAll") {
                "RolesAllowed"
            } else {
                annotation.name.as_str()
            };
            if seen.contains(&family) {
                continue;
            }
            seen.push(family);
            let mut roles =
                annotation.value(machine, "value").map(|value| machine.role_names(value)).unwrap_or_default();
            let (effect, is_on) = match annotation.name.as_str() {
                name if annotation.class.is_some() || self.advice.iter().any(|it| it.names(annotation.name)) => {
                    let holds_known = annotation.class.is_some_and(|class| {
                        find(project, &[class], "PreAuthorize Secured RolesAllowed AuthenticationPrincipal").is_some()
                    });
                    if !asks_for_login(name)
                        || holds_known
                        || self.advice.iter().any(|it| it.names(annotation.name))
                        || is_read_by_filter(project, annotation.name)
                    {
                        continue;
                    }
                    (Effect::Unsure("is enforced by code that was not found".into()), Certainty::Always)
                }
                "PreAuthorize" => {
                    let expression =
                        annotation.value(machine, "value").map(|value| machine.shown(value)).unwrap_or_default();
                    let (effect, named) = of_expression(&expression);
                    roles = named;
                    (
                        bean_check(machine, application, &annotation, &expression, request).unwrap_or(effect),
                        self.expressions,
                    )
                }
                "Secured" if roles.iter().any(|role| role.contains("ANONYMOUS")) => (Effect::Admits, self.secured),
                "Secured" => (Effect::Refuses, self.secured),
                "RolesAllowed" | "DenyAll" => (Effect::Refuses, self.jsr250),
                name if listed(name, SHIRO) => (Effect::Refuses, self.shiro),
                name if listed(name, SA_TOKEN) && !is_ignored => (
                    Effect::Refuses,
                    checks
                        .iter()
                        .map(|check| check.enforces_sa_token(machine, route))
                        .fold(self.sa_token, Certainty::max),
                ),
                name if asks_for_login(name) && !is_ignored => {
                    (Effect::Unsure("is a library's, and what enforces it is not known".into()), Certainty::Always)
                }
                _ => continue,
            };
            let guard = Guard {
                roles,
                ..Guard::at(project.program, annotation.site(), format!("@{}", annotation.name), effect)
            };
            guards.push(match is_on {
                Certainty::Always => guard,
                Certainty::Perhaps => guard.doubted("was not seen to be switched on"),
                Certainty::Never => {
                    Guard { name: format!("{} (not switched on)", guard.name), effect: Effect::Admits, ..guard }
                }
            });
        }
        guards
    }
}

fn asks_for_login(name: &str) -> bool {
    let is_exemption = words(name).iter().any(|word| {
        listed(word, "no not ignore skip anonymous pass public free without exclude permit optional un data")
    });
    sounds_like_login(name) && !is_exemption && !listed(name, DOCUMENTATION)
}

/// `@PreAuthorize("@permissions.has('x')")`, tried on the bean's own code.
fn bean_check(
    machine: &mut Machine,
    application: &Application,
    annotation: &Annotation,
    expression: &str,
    request: &Request,
) -> Option<Effect> {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*@(\w+)\.(\w+)\(([^()]*)\)\s*$").expect("a fixed pattern"));
    let (found, program) = (CALL.captures(expression)?, machine.program);
    let holders = program
        .defined_as(found[2].into())
        .map(|method| program.parent(method))
        .filter(|class| application.classes.contains(class));
    let is_named = |machine: &mut Machine, class: Sym| {
        let given = ["Service", "Component"].iter().find_map(|it| machine.annotation_text(class, it, "value"));
        given.unwrap_or(program[class].name).eq_ignore_ascii_case(&found[1])
    };
    let class = holders.into_iter().find(|class| is_named(machine, *class))?;
    let (class, site) = (machine.class_at(class)?, annotation.site());
    let given = found[3].split(',').map(str::trim).filter(|it| !it.is_empty());
    let args: Vec<_> = given
        .map(|it| if it.starts_with('\'') { machine.string(it.trim_matches('\'')) } else { Value::unknown() }.into())
        .collect();
    let bean = machine.bean(class);
    let attempt = |machine: &mut Machine, bean, _| {
        machine
            .call_member(bean, found[2].into(), args.clone(), site)
            .map(|answer| machine.decide(answer) == Some(true))
    };
    let request = Request { handler: Some(Value::Next), ..request.clone() };
    machine
        .guard(bean.into(), site, Certainty::Always, &request, &attempt)
        .map(|guard| guard.effect)
        .filter(|effect| *effect == Effect::Refuses)
}

/// Whether an interceptor or a filter, which has been tried as such, reads one of the project's own annotations.
fn is_read_by_filter(project: &Project, name: Name) -> bool {
    project.mentions(Family::Java, &name).any(|site| {
        let unit = project.program.unit(site.file);
        let mut classes = unit.ancestors(unit[site.expr].owner).filter(|def| unit[*def].kind.is_class());
        classes.any(|class| {
            unit.members(class).iter().any(|(method, _)| listed(method, "preHandle doFilter doFilterInternal"))
        })
    })
}
