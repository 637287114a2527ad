//! Django: the tree of URL patterns under each project's root, and the settings that hold for all of them.

mod permissions;
mod routers;
mod views;

use foldhash::HashSet;
use throughline_program::{FileId, Site};
use throughline_syntax::{DefId, Family};

use crate::endpoint::{App, Endpoint};
use crate::machine::{Arguments, Machine, Value};
use crate::paths::{from_angles, from_regex, join};
use crate::project::{Gap, Project};

/// From one pattern to those that it includes: `include`, the module's name, the module and its list.
const STEPS_A_MOUNT: usize = 4;

struct Reader<'m, 'p> {
    machine: &'m mut Machine<'p>,
    app: App,
    /// The settings module, if one was found.
    settings: Option<FileId>,
    /// Each entry of `MIDDLEWARE`, made once.
    middleware: Vec<(Value, Site)>,
    doubt: Option<String>,
    included: &'m mut HashSet<FileId>,
    endpoints: Vec<Endpoint>,
}

pub fn read<'p>(project: &'p Project<'p>) -> Vec<Endpoint> {
    let defining = |name: &str| {
        let defined = project
            .program
            .defined_as(name.into())
            .filter(|sym| project.program[*sym].parent == DefId::MODULE && project.program[*sym].kind.is_variable());
        let mut found: Vec<_> = defined
            .filter(|sym| project.program.family(sym.file) == Family::Python && !project.is_test(sym.file))
            .collect();
        found.dedup_by_key(|sym| sym.file);
        found
    };
    let url_files = defining("urlpatterns");
    let (mut endpoints, mut included, mut roots) = (Vec::new(), HashSet::default(), Vec::new());
    let declaring = defining("ROOT_URLCONF").into_iter().map(|sym| sym.file);
    for settings in url_files.first().map(|_| named_settings(project)).into_iter().flatten().chain(declaring) {
        let mut machine = new_machine(project);
        let conf = machine.dotted("django.conf");
        machine.set_field(Value::Term(conf), "settings".into(), Value::Module(settings));
        let name = machine.get(Value::Module(settings), "ROOT_URLCONF");
        let Some(Value::Module(root)) = machine.exact(name).map(|name| machine.import(settings, &name)) else {
            continue;
        };
        let Some(site) = project.site_in(root.module()).filter(|_| !roots.contains(&root)) else { continue };
        roots.push(root);
        let app = App { line: 1, ..App::created_at(project.program, site) };
        let mut reader = Reader {
            machine: &mut machine,
            app,
            settings: Some(settings),
            middleware: Vec::new(),
            doubt: None,
            included: &mut included,
            endpoints: Vec::new(),
        };
        reader.make_middleware(site);
        reader.walk(Value::Module(root), "", site, 0);
        endpoints.extend(reader.endpoints);
    }
    // What includes others comes first, so that they are not listed on their own as well.
    let mut unreached: Vec<_> = url_files.into_iter().filter(|sym| !included.contains(&sym.file)).collect();
    unreached.sort_by_key(|sym| {
        (
            !project.program.files_naming("include".into()).contains(&sym.file),
            project.program[sym.file].path.matches('/').count(),
        )
    });
    let mut machine = new_machine(project);
    for sym in unreached {
        let Some(site) = project.site_in(sym).filter(|_| !included.contains(&sym.file)) else { continue };
        if !roots.is_empty() && !project.has_gap(Gap::UnknownMount) {
            project.gap_at(Gap::NeverRegistered, site);
            continue;
        }
        let (app, doubt) = (
            App::around(project.program, site),
            Some("the settings that include its URLs were not found, nor so their default guards".into()),
        );
        let mut reader = Reader {
            machine: &mut machine,
            app,
            settings: None,
            middleware: Vec::new(),
            doubt,
            included: &mut included,
            endpoints: Vec::new(),
        };
        reader.walk(Value::Module(sym.file), &super::unknown_prefix(!roots.is_empty()), site, 0);
        endpoints.extend(reader.endpoints);
    }
    endpoints
}

fn new_machine<'p>(project: &'p Project<'p>) -> Machine<'p> {
    let mut machine = Machine::new(project);
    machine.packages = "django rest_framework";
    machine
}

/// The modules that start-up scripts name as `DJANGO_SETTINGS_MODULE`. That of a web server comes first.
fn named_settings(project: &Project) -> Vec<FileId> {
    let mut found = Vec::new();
    for file in project.files(Family::Python) {
        let unit = project.program.unit(file);
        let calls = unit.strings_holding("DJANGO_SETTINGS_MODULE").filter_map(|(key, _)| unit[key].parent);
        for name in calls.filter_map(|call| unit.string(*unit.arguments(call).get(1)?)) {
            if let throughline_program::Target::File(settings) = project.program.import(file, name) {
                found.push((!project.program[file].path.ends_with("sgi.py"), settings));
            }
        }
    }
    found.sort();
    found.dedup();
    found.into_iter().map(|(_, settings)| settings).collect()
}

impl Reader<'_, '_> {
    fn setting(&mut self, name: &str) -> Option<(Value, Site)> {
        let (settings, program) = (self.settings?, self.machine.program);
        let value = Some(self.machine.get(Value::Module(settings), name)).filter(|value| !value.is_opaque())?;
        let declared = program
            .defined_as(name.into())
            .filter(|sym| program[*sym].kind.is_variable())
            .max_by_key(|sym| sym.file == settings)?;
        Some((value, declared.file.site(program[declared].value?)))
    }

    /// What a setting's dotted path names.
    fn load(&mut self, path: Value, from: Site) -> Value {
        let each: Vec<_> = self
            .machine
            .alternatives(path)
            .into_iter()
            .map(|one| self.machine.exact(one).map_or(one, |path| self.machine.import_dotted(from.file, &path)))
            .collect();
        self.machine.either(each)
    }

    fn make_middleware(&mut self, root: Site) {
        let (listed, site) =
            self.setting("MIDDLEWARE").or_else(|| self.setting("MIDDLEWARE_CLASSES")).unwrap_or((Value::Null, root));
        for path in self.machine.items(listed) {
            let factory = self.load(path, site);
            let is_own = self.machine.alternatives(factory).iter().all(|it| it.class().is_some() || it.is_function());
            let made = if is_own {
                self.machine.settled(site.file, |machine| machine.apply(factory, &[Value::Next], site))
            } else {
                factory
            };
            self.middleware.push((made, site));
        }
    }

    /// `patterns` is anything that `include` takes, or one pattern.
    fn walk(&mut self, patterns: Value, prefix: &str, site: Site, depth: usize) {
        let project = self.machine.project;
        if !project.follows_mount(depth / STEPS_A_MOUNT, site) {
            return;
        }
        let inner = match patterns {
            Value::Null => Vec::new(),
            Value::Either(_) | Value::List(_) => {
                let items = self.machine.possibilities(patterns);
                // In `(patterns, "app")`, the text is a name.
                let is_pair = items.len() > 1 && matches!(patterns, Value::List(_));
                let first_is_module = |at: usize, item: &Value| !is_pair || at == 0 || !matches!(item, Value::Text(_));
                items
                    .iter()
                    .enumerate()
                    .filter(|(at, item)| first_is_module(*at, item))
                    .map(|(_, item)| *item)
                    .collect()
            }
            Value::Text(_) => Vec::from_iter(self.machine.exact(patterns).map_or(Some(Value::unknown()), |name| {
                (!name.is_empty()).then(|| self.machine.import(site.file, &name))
            })),
            Value::Module(file) => {
                self.included.insert(file);
                vec![self.machine.get(patterns, "urlpatterns")]
            }
            Value::Term(term) => match (self.machine[term].name.as_str(), self.machine.as_call(term)) {
                ("path" | "re_path" | "url", Some(call)) => {
                    let (Some(route), Some(view)) = (call.args.given(0, "route regex"), call.args.given(1, "view"))
                    else {
                        return;
                    };
                    // A route may be marked for translation.
                    let route = self
                        .machine
                        .call_named(route.value, "_ gettext_lazy gettext")
                        .and_then(|it| it.args.at(0))
                        .unwrap_or(route.value);
                    for own in self.machine.texts(route) {
                        let own = if self.machine[term].name == "path" { from_angles(&own) } else { from_regex(&own) };
                        self.route(view.value, &format!("{prefix}{own}"), call.site, depth);
                    }
                    return;
                }
                ("include" | "format_suffix_patterns", Some(call)) => {
                    return self.walk(call.args.at(0).unwrap_or(Value::Null), prefix, call.site, depth + 1);
                }
                ("i18n_patterns", Some(call)) => {
                    let is_prefixed = call.args.named("prefix_default_language") != Some(Value::Bool(false));
                    let prefix = format!("{prefix}{}", if is_prefixed { "{language}/" } else { "" });
                    return call.args.positional().for_each(|arg| self.walk(arg.value, &prefix, call.site, depth + 1));
                }
                ("patterns" | "+", Some(call)) => {
                    call.args.positional().map(|arg| arg.value).filter(|it| !matches!(it, Value::Text(_))).collect()
                }
                ("static" | "staticfiles_urlpatterns", _) => Vec::new(),
                _ => match self.machine.receiver(term).filter(|it| self.machine[*it].name.ends_with("Router")) {
                    Some(router) => return self.router(router, prefix),
                    None => return project.gap_at(Gap::LibraryRoutes, site),
                },
            },
            _ => return project.gap_at(Gap::UnknownMount, site),
        };
        inner.into_iter().for_each(|inner| self.walk(inner, prefix, site, depth + 1));
    }

    fn route(&mut self, view: Value, path: &str, site: Site, depth: usize) {
        for view in self.machine.alternatives(view) {
            let is_tree = matches!(view, Value::List(_))
                || view.term().is_some_and(|term| self.machine.is_named(term, "include urls"));
            if is_tree { self.walk(view, path, site, depth + 1) } else { self.view(view, &join("", path), site) }
        }
    }
}
