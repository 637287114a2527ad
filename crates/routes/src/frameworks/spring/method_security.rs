//! Annotations on handlers. One guards only if something enforces it: a switch, an aspect or an argument resolver.

use std::sync::LazyLock;

use regex::Regex;
use throughline_core::text::listed;
use throughline_program::Sym;
use throughline_syntax::{DefId, Family, Name, Unit};

use super::annotations::{Annotation, annotations, find};
use super::applications::Application;
use super::mappings::Route;
use crate::endpoint::{Effect, Guard};
use crate::guards::Request;
use crate::guards::vocabulary::{is_role_like, sounds_like_login, words};
use crate::machine::{Certainty, Machine, Value};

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
        let mut enabled = Self { expressions: never, secured: never, jsr250: never, shiro: never, sa_token: never };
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
        let or_perhaps = |is_on: bool| if is_on { Certainty::Always } else { Certainty::Perhaps };
        enabled.shiro = or_perhaps(
            is_named("AuthorizationAttributeSourceAdvisor")
                || application.dependency(project, "shiro-spring-boot").is_some(),
        );
        enabled.sa_token = or_perhaps(
            is_named("SaInterceptor") || is_named("SaAnnotationInterceptor") || is_named("sa-token-spring-aop"),
        );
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
    ) -> Vec<Guard> {
        let (project, mut all) = (machine.project, route.annotations(machine.project));
        let parameters = route
            .methods
            .iter()
            .flat_map(|method| project.program[*method].shape().parameters.iter().map(|def| method.file.sym(*def)));
        all.extend(parameters.flat_map(|parameter| annotations(project, parameter)));
        let is_ignored = all.iter().any(|it| it.name == "SaIgnore");
        let (mut guards, mut seen) = (Vec::new(), Vec::new());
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
                _ if annotation.class.is_some() => {
                    let Some(effect) = enforced(machine, application, &annotation, request) else { continue };
                    (effect, Certainty::Always)
                }
                "PreAuthorize" => {
                    let (effect, expression);
                    expression =
                        annotation.value(machine, "value").map(|value| machine.shown(value)).unwrap_or_default();
                    (effect, roles) = of_expression(&expression);
                    (
                        bean_check(machine, application, &annotation, &expression, request).unwrap_or(effect),
                        self.expressions,
                    )
                }
                "Secured" if roles.iter().any(|role| role.contains("ANONYMOUS")) => (Effect::Admits, self.secured),
                "Secured" => (Effect::Refuses, self.secured),
                "RolesAllowed" | "DenyAll" => (Effect::Refuses, self.jsr250),
                name if listed(name, SHIRO) => (Effect::Refuses, self.shiro),
                name if listed(name, SA_TOKEN) && !is_ignored => (Effect::Refuses, self.sa_token),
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

/// Whether a method is advice whose pointcut, its own or a named one, or whose parameter names `annotation`.
fn is_advice_for(unit: &Unit, method: DefId, annotation: Name) -> bool {
    let text = |holder: DefId, kinds: &[&str]| {
        let parts = kinds.iter().filter_map(|kind| unit.annotation(holder, kind)).flat_map(|it| unit.descendants(it));
        parts.filter_map(|part| unit.string(part)).collect::<String>()
    };
    let own = text(method, &["Before", "Around"]);
    let named = unit.members(unit[method].parent).into_iter().filter(|(name, _)| own.contains(&format!("{name}(")));
    let pointcuts = named.fold(own.clone(), |all, (_, def)| all + &text(def, &["Pointcut"]));
    let takes_it = unit[method]
        .shape()
        .parameters
        .iter()
        .any(|it| unit[*it].ty.is_some_and(|ty| unit[ty].name() == Some(annotation)));
    !own.is_empty() && (takes_it || pointcuts.split(|it: char| !it.is_alphanumeric()).any(|word| annotation == word))
}

/// What the aspects and argument resolvers that name one of the project's own annotations do.
fn enforced(
    machine: &mut Machine,
    application: &Application,
    annotation: &Annotation,
    request: &Request,
) -> Option<Effect> {
    let (program, name, site) = (machine.program, annotation.name, annotation.site());
    if listed(&name, "Target Retention") || !asks_for_login(&name) {
        return None;
    }
    let names_it = |class: &Sym| {
        program.files_naming(name).binary_search(&class.file).is_ok()
            || program.unit(class.file).strings_holding(&format!("{name})")).next().is_some()
    };
    let (mut effects, mut is_read) = (Vec::new(), false);
    for class in application.classes.iter().copied().filter(names_it).collect::<Vec<_>>() {
        let unit = program.unit(class.file);
        for (method, def) in unit.members(class.def) {
            let lines = unit[class.def].line..=unit[class.def].end_line;
            let is_named_here =
                || program.mentions(name).any(|it| it.file == class.file && lines.contains(&program[it].line));
            is_read |= listed(&method, "preHandle doFilter doFilterInternal") && is_named_here();
            let is_advice = is_advice_for(unit, def, name);
            let Some(class) =
                machine.class_at(class).filter(|_| is_advice || method == "resolveArgument" && is_named_here())
            else {
                continue;
            };
            let (bean, instance) = (machine.bean(class), annotation.instance(machine));
            let attempt = |machine: &mut Machine, bean, incoming| {
                let is_annotation = |def: &DefId| unit[*def].ty.is_some_and(|ty| unit[ty].name() == Some(name));
                let args = unit[def]
                    .shape()
                    .parameters
                    .iter()
                    .map(|it| if is_annotation(it) { instance } else { incoming }.into())
                    .collect();
                machine.call_member(bean, method, args, site).map(|_| unit.annotation(def, "Around").is_none())
            };
            let request = Request { handler: Some(Value::Next), ..request.clone() };
            effects.push(
                machine
                    .guard(bean.into(), site, Certainty::Always, &request, &attempt)
                    .map_or(Effect::Admits, |guard| guard.effect),
            );
        }
    }
    // An interceptor or a filter that reads it has been tried as such, and so has a library's annotation that it holds.
    let holds_known = annotation.class.is_some_and(|class| {
        find(machine.project, &[class], "PreAuthorize Secured RolesAllowed AuthenticationPrincipal").is_some()
    });
    let unseen = (effects.is_empty() && !is_read && !holds_known)
        .then(|| Effect::Unsure("is enforced by code that was not found".into()));
    effects
        .iter()
        .find(|it| **it == Effect::Refuses)
        .or(effects.iter().find(|it| **it != Effect::Admits))
        .cloned()
        .or(unseen)
}
