//! Which code to run, so that a framework's set-up happens as it would when the application starts.

use foldhash::{HashMap, HashSet};
use throughline_core::files::{file_stem, folder_of};
use throughline_core::text::listed;
use throughline_program::{FileId, Site, Sym, Target};
use throughline_syntax::{DefId, DefKind, ExprKind, Family, Role};

use crate::machine::{Machine, Origin, Value};
use crate::project::{Gap, Project};

const ENTRY_NAMES: &str = "main index server app www wsgi asgi manage run start";
/// How far up its callers a function that never ran is traced.
const MOST_CALLERS: usize = 6;

pub struct Startup {
    pub family: Family,
    /// The packages that the framework is imported as.
    pub packages: &'static str,
    /// What is called to make an application.
    pub applications: &'static str,
    /// What is called to make any other router.
    pub routers: &'static str,
    /// The methods that add to a router.
    pub registrations: &'static str,
    /// The type of a parameter that is used as a router and has no declared type.
    pub stand_in: &'static str,
}

impl Startup {
    fn is_framework(&self, written: &str) -> bool {
        listed(
            if self.family == Family::Python { written.split('.').next().unwrap_or_default() } else { written },
            self.packages,
        )
    }

    /// None if the project does not use the framework.
    pub fn run<'p>(&self, project: &'p Project<'p>) -> Option<Machine<'p>> {
        let files: Vec<_> = project.files(self.family).collect();
        let users: Vec<_> = files
            .iter()
            .copied()
            .filter(|file| project.imports(*file).any(|(_, written)| self.is_framework(written)))
            .collect();
        users.first()?;
        let mut machine = Machine::new(project);
        machine.packages = self.packages;
        let importers = importers(project, &files);
        let mut relevant = users.clone();
        machine.relevant.extend(&users);
        let mut next = 0;
        while let Some(&file) = relevant.get(next) {
            next += 1;
            relevant.extend(importers.get(&file).into_iter().flatten().filter(|it| machine.relevant.insert(**it)));
        }
        let seeds = self.seeds(project, &machine.relevant);
        relevant.extend(seeds.iter().map(|site| site.file).filter(|file| machine.relevant.insert(*file)));

        machine.users.extend(users.into_iter().chain(seeds.iter().map(|site| site.file)));

        // The order of middleware depends on which file starts.
        let is_entry = |file: &FileId| {
            !importers.contains_key(file) && listed(file_stem(&project.program[*file].path), ENTRY_NAMES)
        };
        let creators: HashSet<_> = self.calls_named(project, self.applications).map(|site| site.file).collect();
        relevant.sort_by_key(|file| (!is_entry(file), !creators.contains(file), *file));
        if self.family == Family::Go {
            for name in ["init", "main"] {
                let declared = relevant.iter().flat_map(|file| {
                    project.program.unit(*file).members_named(DefId::MODULE, name.into()).map(|def| file.sym(def))
                });
                declared.for_each(|function| self.enter(&mut machine, function));
            }
        } else {
            for file in relevant {
                machine.main = Some(file).filter(|file| !importers.contains_key(file));
                machine.module_scope(file);
            }
        }
        self.run_unreached(&mut machine, &seeds);
        Some(machine)
    }

    fn calls_named<'a>(&self, project: &'a Project, names: &'a str) -> impl Iterator<Item = Site> + 'a {
        let family = self.family;
        let mentions = names.split_whitespace().flat_map(move |name| project.mentions(family, name));
        mentions.filter(|site| matches!(project.program[*site].role, Role::Callee | Role::Constructed))
    }

    /// The callees that make a router or add to one: applications first, then routers, then the rest.
    fn seeds(&self, project: &Project, relevant: &HashSet<FileId>) -> Vec<Site> {
        let program = project.program;
        let is_library = |site: &Site| {
            let unit = program.unit(site.file);
            let mut root = site.expr;
            while let ExprKind::Field { object, .. } = unit[root].kind {
                root = object;
            }
            let ExprKind::Name { binding: Some(import), .. } = unit[root].kind else { return false };
            let mut parts = unit[import].value.into_iter().flat_map(|value| unit.descendants(value));
            relevant.contains(&site.file)
                && parts.any(|part| match unit[part].kind {
                    ExprKind::Module(path) => self.is_framework(&unit[path]),
                    // A name that is taken out of a `require`.
                    ExprKind::Name { name, .. } => name.is_empty(),
                    _ => false,
                })
        };
        let is_on_router = |site: &Site| {
            let unit = program.unit(site.file);
            let ExprKind::Field { object, .. } = unit[site.expr].kind else { return false };
            let ExprKind::Name { binding: Some(def), .. } = unit[object].kind else {
                return relevant.contains(&site.file) && self.family == Family::Go && site_has_path(project, *site);
            };
            unit[def].kind == DefKind::Parameter && self.is_router(project, site.file.sym(def))
        };
        let made = self
            .calls_named(project, self.applications)
            .chain(self.calls_named(project, self.routers))
            .filter(is_library);
        made.chain(self.calls_named(project, self.registrations).filter(is_on_router)).collect()
    }

    fn is_router(&self, project: &Project, parameter: Sym) -> bool {
        let (unit, definition) = (project.program.unit(parameter.file), &project.program[parameter]);
        match definition.ty.and_then(|ty| unit[unit.head(ty)].name()).filter(|name| name != "any") {
            Some(ty) => {
                ty.contains("Router")
                    || listed(&ty, "Engine IRoutes Express Application")
                    || listed(&ty, self.applications)
                    || listed(&ty, self.routers)
            }
            None => listed(&definition.name, "app router application server"),
        }
    }

    /// Runs the set-up functions that nothing was seen to call, from their outermost callers inwards.
    fn run_unreached(&self, machine: &mut Machine, seeds: &[Site]) {
        let (project, program) = (machine.project, machine.program);
        let function_at =
            |site: Site| program.unit(site.file).function_around(program[site].owner).map(|def| site.file.sym(def));
        let callers = |function: Sym| {
            project
                .resolver
                .references(function)
                .into_iter()
                .map(|it| it.site)
                .filter(|site| !project.is_test(site.file))
        };
        let mut tried = HashSet::default();
        for (site, seed) in seeds.iter().filter_map(|site| Some((*site, function_at(*site)?))) {
            if machine.entered.contains(&seed) || !tried.insert(seed) {
                continue;
            }
            let makes_application = program[site].name().is_some_and(|name| listed(&name, self.applications));
            // Go finds nothing by name at run time, so what nothing refers to is dead, unless the project is a library.
            if self.family == Family::Go
                && !makes_application
                && callers(seed).next().is_none()
                && machine.calls().iter().any(|(term, _)| {
                    machine.is_from(*term, self.packages) && machine.is_named(*term, self.applications)
                })
            {
                project.gap_at(Gap::NeverRegistered, site);
                continue;
            }
            let mut chain = vec![seed];
            while let Some(&inner) = chain.last().filter(|_| chain.len() < MOST_CALLERS) {
                let around =
                    program.unit(inner.file).function_around(program[inner].parent).map(|def| inner.file.sym(def));
                let outer = around.into_iter().chain(callers(inner).filter_map(function_at));
                match outer.into_iter().find(|it| !machine.entered.contains(it) && !chain.contains(it)) {
                    Some(outer) => chain.push(outer),
                    None => break,
                }
            }
            for function in chain.into_iter().rev() {
                if !machine.entered.contains(&seed) && !machine.entered.contains(&function) {
                    self.enter(machine, function);
                }
            }
        }
    }

    fn enter(&self, machine: &mut Machine, function: Sym) {
        let Some(site) = machine.project.site_in(function) else { return };
        machine.relevant.insert(function.file);
        // In Python's frameworks the order of set-up does not bear on guards, so a plug-in can be given the real application.
        let mut made = machine.calls();
        made.retain(|(term, _)| {
            self.family == Family::Python
                && machine.is_from(*term, self.packages)
                && machine.is_named(*term, self.applications)
        });
        let only = made
            .first()
            .filter(|(_, first)| made.iter().all(|(_, call)| call.site == first.site))
            .map(|(term, _)| *term);
        machine.settled(function.file, |machine| {
            let callee = machine.method_of_bean(function).unwrap_or_else(|| machine.closure_of(function));
            let mut args = machine.injected_arguments(function)?;
            for (arg, parameter) in args.iter_mut().zip(&machine.program[function].shape().parameters) {
                let is_application =
                    arg.value.term().map_or(machine.program[function.file.sym(*parameter)].name == "app", |it| {
                        machine.is_named(it, self.applications)
                    });
                if let Some(only) = only.filter(|_| is_application) {
                    arg.value = Value::Term(only);
                } else if matches!(arg.value, Value::Unknown(_))
                    && self.is_router(machine.project, function.file.sym(*parameter))
                {
                    let class = machine.root(self.packages.split(' ').next().unwrap_or_default());
                    let class = machine.member_term(class, self.stand_in.into());
                    arg.value = Value::Term(machine.derived(machine[class].name, Origin::Instance(class)));
                }
            }
            machine.call(callee, None, args, site)
        });
    }
}

/// Whether the call of `callee` starts with a literal path and has more.
fn site_has_path(project: &Project, callee: Site) -> bool {
    let unit = project.program.unit(callee.file);
    matches!(unit.call_of(callee.expr).map(|call| unit.arguments(call)), Some([path, _, ..]) if unit.string(*path).is_some_and(|path| path.starts_with('/')))
}

/// For each file, those that import it.
fn importers(project: &Project, files: &[FileId]) -> HashMap<FileId, Vec<FileId>> {
    let (program, mut importers) = (project.program, HashMap::<_, Vec<_>>::default());
    for &file in files {
        let (unit, mut imported) = (program.unit(file), Vec::new());
        for (site, written) in project.imports(file) {
            // Python's `from package import module`.
            let member = unit[site.expr]
                .parent
                .and_then(|parent| unit[parent].name())
                .filter(|_| unit.language.family == Family::Python);
            let member = member.map(|name| format!("{written}{}{name}", if written.ends_with('.') { "" } else { "." }));
            for written in member.as_deref().into_iter().chain([written]) {
                match program.import(file, written) {
                    Target::File(other) => imported.push(other),
                    Target::Folder(folder) => imported.extend(program.go_package(&folder)),
                    Target::Outside | Target::Missing => {}
                }
            }
        }
        // The files of a Go package see each other.
        imported.extend(
            program.go_package(folder_of(&program[file].path)).iter().filter(|_| unit.language.family == Family::Go),
        );
        imported
            .into_iter()
            .filter(|other| *other != file)
            .for_each(|other| importers.entry(other).or_default().push(file));
    }
    importers
}
