//! Advice that runs before handlers, and argument resolvers: the project's own ways to enforce an annotation.

use std::sync::LazyLock;

use regex::Regex;
use throughline_program::Sym;
use throughline_syntax::{DefId, Name, Unit};

use super::annotations::Annotation;
use super::applications::Application;
use super::mappings::Route;
use crate::endpoint::{Effect, Guard};
use crate::guards::Request;
use crate::machine::{Certainty, Machine, Value};
use crate::paths::covers;

/// Named pointcuts can double at each step. One that is left as its name may take in any method.
const LONGEST_POINTCUT: usize = 16 << 10;

pub struct Advice {
    bean: Value,
    method: Sym,
    /// With named pointcuts spelled out. A resolver's is the annotations that its class names.
    pointcut: String,
    applies: Certainty,
}

fn type_name(unit: &Unit, parameter: DefId) -> Name {
    unit[parameter].ty.and_then(|ty| unit[ty].name()).unwrap_or_default()
}

pub fn read(machine: &mut Machine, application: &Application) -> Vec<Advice> {
    let is_wanted = |project: &crate::project::Project, method: Sym| {
        let unit = project.program.unit(method.file);
        unit[method.def].name == "resolveArgument"
            || ["Before", "Around"].iter().any(|it| unit.annotation(method.def, it).is_some())
    };
    let advice = |(bean, method, applies): (Value, Sym, Certainty)| {
        let unit = machine.program.unit(method.file);
        let text = |holder: DefId, kinds: &[&str]| {
            let parts =
                kinds.iter().filter_map(|kind| unit.annotation(holder, kind)).flat_map(|it| unit.descendants(it));
            parts.filter_map(|part| unit.string(part)).collect::<String>()
        };
        let (class, mut pointcut) = (unit[method.def].parent, text(method.def, &["Before", "Around"]));
        for (name, def) in
            unit.members(class).into_iter().filter(|(_, def)| unit.annotation(*def, "Pointcut").is_some())
        {
            let (call, meaning) = (format!("{name}()"), text(def, &["Pointcut"]));
            if pointcut.len() + pointcut.matches(&call).count() * meaning.len() <= LONGEST_POINTCUT {
                pointcut = pointcut.replace(&call, &meaning);
            }
        }
        // `@annotation(check)` names a parameter, whose type is the annotation.
        for parameter in &unit[method.def].shape().parameters {
            pointcut = pointcut
                .replace(&format!("({})", unit[*parameter].name), &format!("({})", type_name(unit, *parameter)));
        }
        if pointcut.is_empty() {
            let inside = unit.exprs().filter(|(_, it)| unit.ancestors(it.owner).any(|def| def == class));
            let named = inside.filter_map(|(_, it)| {
                if let throughline_syntax::ExprKind::ClassOf(class) = it.kind { unit[class].name() } else { None }
            });
            pointcut = named.map(|name| format!("@annotation({name})")).collect::<Vec<_>>().join(" || ");
        }
        Advice { bean, method, pointcut, applies }
    };
    application.bean_methods(machine, is_wanted).into_iter().map(advice).collect::<Vec<_>>()
}

impl Advice {
    pub fn names(&self, annotation: Name) -> bool {
        self.pointcut.split(|it: char| !it.is_alphanumeric()).any(|word| annotation == word)
    }

    /// Whether the pointcut takes in the method with this qualified name.
    fn reaches(&self, qualified: &str, annotations: &[Annotation]) -> Certainty {
        static PART: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^\s*(!?)\s*(?:@(?:annotation|within)\((?:[\w.]*\.)?(\w+)\)|execution\([^(]*\s([\w.*]+)\([^()]*\)\s*\)|within\(([\w.*]+)\))\s*$").expect("a fixed pattern")
        });
        let as_path = |pattern: &str| pattern.replace("..", "/**/").replace('.', "/");
        let part = |text: &str| {
            let Some(found) = PART.captures(text) else { return Certainty::Perhaps };
            let holds = match (found.get(2), found.get(3), found.get(4)) {
                (Some(name), ..) => Certainty::of(annotations.iter().any(|it| it.name == name.as_str())),
                (_, Some(method), _) if !method.as_str().contains('.') => {
                    covers(&format!("**/{}", method.as_str()), &as_path(qualified))
                }
                (_, Some(method), _) => covers(&as_path(method.as_str()), &as_path(qualified)),
                (.., class) => {
                    covers(&format!("{}/*", as_path(class.map_or("", |it| it.as_str()))), &as_path(qualified))
                }
            };
            if found[1].is_empty() { holds } else { !holds }
        };
        let alternatives =
            self.pointcut.split("||").filter(|it| !it.is_empty()).filter_map(|all| all.split("&&").map(part).min());
        alternatives.max().unwrap_or(Certainty::Never).min(self.applies)
    }

    /// `annotations` are those of the handler, of its class and of its parameters.
    pub fn guard(
        &self,
        machine: &mut Machine,
        route: &Route,
        annotations: &[Annotation],
        request: &Request,
    ) -> Option<Guard> {
        let (program, handler) = (machine.program, *route.methods.first()?);
        let (unit, own) = (program.unit(self.method.file), program.unit(handler.file));
        let applies = self
            .reaches(&format!("{}.{}", own.package.unwrap_or_default(), own.qualified_name(handler.def)), annotations);
        let cause = annotations.iter().find(|it| self.names(it.name));
        let site = cause
            .map(Annotation::site)
            .or(machine.project.site_in(self.method))
            .filter(|_| applies != Certainty::Never)?;
        let given =
            unit[self.method.def].shape().parameters.iter().map(|it| {
                cause.filter(|cause| cause.name == type_name(unit, *it)).map(|cause| cause.instance(machine))
            });
        let given: Vec<_> = given.collect();
        let attempt = |machine: &mut Machine, bean, incoming| {
            let args = given.iter().map(|value| value.unwrap_or(incoming).into()).collect();
            machine
                .call_member(bean, unit[self.method.def].name, args, site)
                .map(|_| unit.annotation(self.method.def, "Around").is_none())
        };
        // One bean may hold several pieces of advice, so no verdict is kept for it.
        let request = Request { handler: Some(Value::Next), ..request.clone() };
        let guard = machine
            .guard(self.bean.into(), site, applies, &request, &attempt)
            .filter(|guard| guard.effect != Effect::Admits)?;
        let Some(cause) = cause else { return Some(guard) };
        let instance = cause.instance(machine);
        let stated = machine
            .fields(instance)
            .into_iter()
            .filter(|(name, _)| name == "value" || crate::guards::vocabulary::may_name_roles(name));
        let roles = stated.flat_map(|(_, value)| machine.role_names(value)).collect();
        Some(Guard { name: format!("@{}", cause.name), roles, ..guard })
    }
}
