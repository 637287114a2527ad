//! The Java applications of a repository: which modules and classes each is made of.

use std::sync::LazyLock;

use regex::Regex;
use throughline_core::files::{below, file_name, folder_of};
use throughline_core::text::{among, listed};
use throughline_program::{Site, Sym};
use throughline_syntax::{DefKind, Family, Flags};

use super::annotations::{annotations, find as find_annotation};
use crate::endpoint::App;
use crate::machine::{Certainty, Machine, Value};
use crate::paths::join_trimmed;
use crate::project::Project;

const STARTERS: &str = "SpringBootApplication SpringCloudApplication";
const COMPONENTS: &str = "Configuration Component Service Controller RestController AutoConfiguration SpringBootApplication \
    SpringBootConfiguration EnableWebSecurity EnableWebFluxSecurity";
/// Names that show that a file has handlers.
const SIGNS: [&str; 6] =
    ["RestController", "Controller", "WebServlet", "HttpServlet", "RequestMapping", "SpringBootApplication"];

pub struct Application<'p> {
    pub app: App,
    /// Its own module first.
    pub modules: Vec<&'p str>,
    /// Those that can have an instance.
    pub classes: Vec<Sym>,
    pub starter: Option<Sym>,
    /// Nothing was seen to deploy it, so the modules that it needs lend their configuration and not their routes.
    is_module_alone: bool,
    /// The packages that are scanned for components. Empty for all.
    packages: Vec<String>,
    /// Another module, which stands in front of this one.
    pub gateway: Option<String>,
    pub doubt: Option<String>,
}

pub fn find<'p>(project: &'p Project<'p>) -> Vec<Application<'p>> {
    let program = project.program;
    let files: Vec<_> = project.files(Family::Java).collect();
    let has_handlers =
        |file| SIGNS.iter().any(|sign| program.files_naming((*sign).into()).binary_search(&file).is_ok());
    if !files.iter().copied().any(has_handlers) {
        return Vec::new();
    }
    let classes = files.iter().flat_map(|file| {
        let concrete = program.unit(*file).definitions().filter(|(_, it)| {
            it.kind == DefKind::Class && !it.is(Flags::ABSTRACT | Flags::LOCAL) && !it.name.is_empty()
        });
        concrete.map(move |(def, _)| (program.java_module(&program[*file].path), file.sym(def)))
    });
    let classes: Vec<_> = classes.collect();
    let gateway = project.resources.all().find(|(path, text)| {
        is_build_file(path) && ["starter-gateway", "netflix-zuul"].iter().any(|it| dependencies(text).contains(it))
    });
    let around = |module: &'p str, app: App| {
        let modules = program.java_modules_needed_by(module);
        let classes = classes.iter().filter(|(home, _)| modules.contains(home)).map(|(_, class)| *class).collect();
        let gateway = gateway
            .map(|(path, _)| folder_of(path))
            .filter(|folder| *folder != module && !folder.is_empty())
            .map(String::from);
        Application {
            app,
            modules,
            classes,
            starter: None,
            is_module_alone: false,
            packages: Vec::new(),
            gateway,
            doubt: None,
        }
    };
    let starters: Vec<_> = classes
        .iter()
        .filter_map(|(module, class)| Some((*module, *class, find_annotation(project, &[*class], STARTERS)?.site())))
        .collect();
    let mut applications = Vec::new();
    for &(module, class, site) in &starters {
        let mut application = Application {
            starter: Some(class),
            packages: scanned(project, class, site),
            ..around(module, App::created_at(program, site))
        };
        if starters.iter().filter(|(other, ..)| *other == module).count() > 1 {
            let classes = std::mem::take(&mut application.classes);
            application.classes = classes.into_iter().filter(|class| application.scans(project, *class)).collect();
        }
        applications.push(application);
    }
    // A module with a web.xml is deployed, and then so are those that it needs.
    let described =
        project.resources.all().filter(|(path, _)| file_name(path) == "web.xml").map(|(path, _)| (path, true));
    let with_handlers =
        files.iter().filter(|file| has_handlers(**file)).map(|file| (program[*file].path.as_str(), false));
    for (path, is_deployed) in described.chain(with_handlers) {
        let own = program.java_module(path);
        // Eclipse keeps WebContent beside src, with no build file.
        let module = if classes.iter().any(|(module, _)| *module == own) || !is_deployed {
            own
        } else {
            classes
                .iter()
                .map(|(module, _)| *module)
                .filter(|module| below(path, module).is_some())
                .max()
                .unwrap_or(own)
        };
        if !applications.iter().any(|known| known.serves(module)) {
            let app = App { home: module.into(), file: path.into(), line: 1, ..App::default() };
            let mut application = around(module, app);
            if !is_deployed {
                application.is_module_alone = true;
                application.doubt = (!starters.is_empty())
                    .then(|| "no application was seen to use its module, so the guards there are not known".into());
            }
            applications.push(application);
        }
    }
    applications
}

fn is_build_file(path: &str) -> bool {
    among(file_name(path), "pom.xml build.gradle build.gradle.kts")
}

/// A build file, less what brings no dependency into the application.
fn dependencies(text: &str) -> std::borrow::Cow<'_, str> {
    static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
        let blocks = r"(?s:<!--.*?-->|<dependencyManagement>.*?</dependencyManagement>|<exclusions>.*?</exclusions>|/\*\s.*?\*/)";
        Regex::new(&format!(r"{blocks}|(?m:^\s*(?://|test|exclude|compileOnly).*)")).expect("a fixed pattern")
    });
    ASIDE.replace_all(text, "")
}

fn scanned(project: &Project, starter: Sym, site: Site) -> Vec<String> {
    let mut machine = Machine::new(project);
    let mut packages = Vec::new();
    for annotation in
        annotations(project, starter).into_iter().filter(|it| listed(&it.name, STARTERS) || it.name == "ComponentScan")
    {
        packages.extend(annotation.texts(&mut machine, "scanBasePackages basePackages value"));
    }
    // A package that is a setting, or a pattern, may be any.
    let mut packages: Vec<_> =
        packages.iter().map(|package| package.split(['{', '*']).next().unwrap_or_default().to_owned()).collect();
    packages.push(project.program.unit(site.file).package.unwrap_or_default().to_string());
    packages
}

impl<'p> Application<'p> {
    /// Whether the routes of a module are this application's.
    pub fn serves(&self, module: &str) -> bool {
        self.modules.iter().take(if self.is_module_alone { 1 } else { usize::MAX }).any(|own| *own == module)
    }

    fn scans(&self, project: &Project, class: Sym) -> bool {
        let own = project.program.unit(class.file).package.unwrap_or_default();
        self.packages.is_empty() || self.packages.iter().any(|package| own.starts_with(package.as_str()))
    }

    /// The files beside the code, in any of its modules.
    pub fn resources<'a>(&'a self, project: &'a Project) -> impl Iterator<Item = (&'a str, &'a str)> {
        let is_own = |path: &str| self.modules.contains(&project.program.java_module(path)) || self.app.file == path;
        project.resources.all().filter(move |(path, _)| is_own(path))
    }

    /// The build file that brings in `artifact`: its own module's, one that it needs, or a parent's.
    pub fn dependency(&self, project: &'p Project, artifact: &str) -> Option<(&'p str, usize)> {
        let is_around = |path: &str| {
            self.modules.iter().any(|module| {
                *module == folder_of(path)
                    || module.starts_with(&format!("{}/", folder_of(path)))
                    || folder_of(path).is_empty()
            })
        };
        let mut files = project
            .resources
            .all()
            .filter(|(path, text)| is_build_file(path) && is_around(path) && dependencies(text).contains(artifact));
        let (path, text) = files.next_back()?;
        Some((path, text.lines().position(|line| line.contains(artifact)).unwrap_or_default() + 1))
    }

    pub fn base_path(&self, machine: &Machine) -> Option<String> {
        let context = ["server.servlet.context-path", "server.context-path", "spring.webflux.base-path"]
            .iter()
            .find_map(|key| machine.property(key));
        let path = join_trimmed(
            &context.unwrap_or_default(),
            &machine.property("spring.mvc.servlet.path").unwrap_or_default(),
        );
        Some(path).filter(|path| path != "/")
    }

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
        let is_found = match find_annotation(project, &[class], COMPONENTS).is_some() {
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
pub fn run(machine: &mut Machine, bean: Value, method: Sym) -> (Vec<Value>, Value, Vec<crate::machine::TermId>) {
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
