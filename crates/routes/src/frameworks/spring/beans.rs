//! An application's beans: which classes and methods make one, under what conditions, and running such a method.

use throughline_core::text::listed;
use throughline_program::{Site, Sym};
use throughline_syntax::{DefKind, Family};

use super::annotations::{annotations, find};
use super::applications::Application;
use crate::machine::{Certainty, Machine, TermId, Value};
use crate::project::Project;

const COMPONENTS: &str = "Configuration Component Service Controller RestController AutoConfiguration SpringBootApplication \
    SpringBootConfiguration EnableWebSecurity EnableWebFluxSecurity";

impl Application<'_> {
    /// Whether the application makes a bean of `class`.
    pub fn has_bean(&self, machine: &mut Machine, class: Sym) -> Certainty {
        let (project, program) = (machine.project, machine.program);
        let qualified = format!("{}.{}", program.unit(class.file).package.unwrap_or_default(), program[class].name);
        let is_listed = self.resources(project).any(|(_, text)| text.contains(&qualified));
        let is_imported = || {
            let is_in_import = |site: Site| {
                std::iter::successors(Some(site.expr), |it| program.unit(site.file)[*it].parent).any(|it| {
                    program.unit(site.file)[program.unit(site.file).head(it)]
                        .name()
                        .is_some_and(|name| name == "Import")
                })
            };
            project.mentions(Family::Java, &program[class].name).any(is_in_import)
        };
        let is_found = match find(project, &[class], COMPONENTS).is_some() {
            true if self.scans(project, class) => Certainty::Always,
            _ if is_listed || is_imported() => Certainty::Always,
            true => Certainty::Perhaps,
            false => Certainty::Never,
        };
        let outer = program.unit(class.file).ancestors(class.def).map(|def| class.file.sym(def));
        outer.map(|class| conditions(machine, class)).fold(is_found, Certainty::min)
    }

    /// The methods of its beans, inherited ones too, that pass `is_wanted`, with whether each is in effect.
    pub fn bean_methods(
        &self,
        machine: &mut Machine,
        is_wanted: impl Fn(&Project, Sym) -> bool,
    ) -> Vec<(Value, Sym, Certainty)> {
        let (project, mut found) = (machine.project, Vec::new());
        for &class in &self.classes {
            let has_supertypes = !project.program[class].shape().supertypes.is_empty();
            let lineage = if has_supertypes { project.resolver.lineage(class) } else { vec![class] };
            let members = lineage.iter().flat_map(|holder| {
                project.program.unit(holder.file).members(holder.def).into_iter().map(|(_, def)| holder.file.sym(def))
            });
            let mut methods: Vec<_> =
                members.filter(|it| project.program[*it].kind == DefKind::Method && is_wanted(project, *it)).collect();
            let overridden: Vec<_> = methods.iter().flat_map(|method| project.resolver.overridden(*method)).collect();
            methods.retain(|method| !overridden.contains(method));
            for method in methods {
                let applies = self.has_bean(machine, class).min(conditions(machine, method));
                if let Some(class) = machine.class_at(class).filter(|_| applies != Certainty::Never) {
                    found.push((machine.bean(class), method, applies));
                }
            }
        }
        found
    }
}

/// Whether the conditions on a class or a bean's method hold, with the settings that the project's files have.
fn conditions(machine: &mut Machine, element: Sym) -> Certainty {
    let mut holds = Certainty::Always;
    for annotation in annotations(machine.project, element) {
        holds = holds.min(match annotation.name.as_str() {
            "ConditionalOnProperty" => {
                let (prefix, wanted) =
                    (annotation.texts(machine, "prefix").concat(), annotation.texts(machine, "havingValue").concat());
                let if_missing = annotation.value(machine, "matchIfMissing") == Some(Value::Bool(true));
                let each = annotation.texts(machine, "name value").into_iter().map(|name| {
                    let key = format!("{prefix}.{name}");
                    match machine.property(&key) {
                        Some(value) if value.contains(crate::paths::HOLE) => Certainty::Perhaps,
                        Some(value) => Certainty::of(if wanted.is_empty() {
                            value != "false"
                        } else {
                            value.eq_ignore_ascii_case(&wanted)
                        }),
                        None if machine.may_be_set_elsewhere(&key) => Certainty::Perhaps,
                        None => Certainty::of(if_missing),
                    }
                });
                each.min().unwrap_or(Certainty::Always)
            }
            // Which profile is deployed is seldom the one that the files choose.
            "Profile" => {
                let active = machine.property("spring.profiles.active").unwrap_or("default".into());
                let is_on = |profile: &String| {
                    active.split(',').any(|it| it.trim() == profile)
                        || profile.strip_prefix('!').is_some_and(|it| it.contains("test"))
                };
                if annotation.texts(machine, "value").iter().any(is_on) {
                    Certainty::Always
                } else {
                    Certainty::Perhaps
                }
            }
            "Conditional" | "ConditionalOnExpression" => Certainty::Perhaps,
            _ => Certainty::Always,
        });
    }
    holds
}

/// Calls a bean's method with what Spring would inject. Gives the arguments, the result and the library calls made.
pub fn run(machine: &mut Machine, bean: Value, method: Sym) -> (Vec<Value>, Value, Vec<TermId>) {
    let Some(site) = machine.project.site_in(method) else { return (Vec::new(), Value::unknown(), Vec::new()) };
    let (mut given, mut result) = (Vec::new(), Value::unknown());
    let scope = machine.module_scope(method.file);
    let calls = machine.calls_made_by(method.file, |machine| {
        let (function, args) = (machine.function(method, scope), machine.injected_arguments(method)?);
        given.extend(args.iter().map(|arg| arg.value));
        result = machine.call(function, Some(bean), args, site)?;
        Ok(result)
    });
    (given, result, calls.into_iter().filter_map(Value::term).collect())
}

/// Whether a method makes a bean, and takes or returns one of these types.
pub fn is_bean_with(project: &Project, method: Sym, types: &str) -> bool {
    project.program.unit(method.file).annotation(method.def, "Bean").is_some() && has_type(project, method, types)
}

/// Whether a method takes a parameter of one of these types, or returns one.
pub fn has_type(project: &Project, method: Sym, types: &str) -> bool {
    let (unit, definition) = (project.program.unit(method.file), &project.program[method]);
    let mut written =
        definition.shape().parameters.iter().filter_map(|parameter| unit[*parameter].ty).chain(definition.ty);
    written.any(|ty| unit[unit.head(ty)].name().is_some_and(|name| listed(&name, types)))
}
