//! What a file uses, and what uses it: by tag, by import and by lazy route.

use throughline_syntax::{DefKind, ExprId, ExprKind, Family, Unit};

use crate::model::{FileId, Site};
use crate::resolve::{Constant, Resolver, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    /// The file at the other end.
    pub file: FileId,
    pub link: Link,
    /// In the file that uses the other.
    pub line: u32,
    /// The tag, or the route's path.
    pub name: Option<String>,
}

/// From the closest tie to the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    /// A tag, whose component the file itself imports or registers.
    Local,
    /// A tag, whose component is registered for the whole application.
    Global,
    /// A tag, whose component a build plugin finds by its name.
    Automatic,
    Route,
    /// It registers the component for the whole application.
    Registers,
    Lazy,
    Import,
    /// An import whose path is put together at run time, and which may lead here.
    Computed,
}

impl Link {
    pub fn is_rendered(self) -> bool {
        self <= Self::Automatic
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Global => "global",
            Self::Automatic => "auto_import",
            Self::Route => "route",
            Self::Registers => "registers",
            Self::Lazy => "lazy",
            Self::Import => "import",
            Self::Computed => "computed_import",
        }
    }
}

impl Resolver<'_> {
    /// The closest tie to each file of the project that `file` uses.
    pub fn uses(&self, file: FileId) -> Vec<Dependency> {
        let unit = self.unit(file);
        let mut used = self.imports_of(file);
        let mut seen = foldhash::HashSet::default();
        for element in unit.template.iter().flat_map(|template| &template.elements) {
            // `<tr is="order-row">`
            let written = element.attributes.iter().find(|it| it.directive.is_none() && it.name == "is");
            let tag = written.map_or(element.tag.as_str(), |is| unit[is.text].trim_start_matches("vue:"));
            if seen.insert(tag)
                && let Some((component, link)) = self.rendered(file, tag)
            {
                used.push(Dependency { file: component.file, link, line: element.line, name: Some(tag.into()) });
            }
        }
        let registered = self.registrations();
        let registered = registered.iter().filter(|it| it.at.file == file);
        used.extend(registered.map(|it| Dependency {
            file: it.component.file,
            link: Link::Registers,
            line: self.program[it.at].line,
            name: None,
        }));
        used.retain(|it| it.file != file);
        used.sort_by_key(|it| (it.file, it.link, it.line));
        used.dedup_by_key(|it| it.file);
        used.sort_by_key(|it| it.link);
        used
    }

    pub fn used_by(&self, file: FileId) -> Vec<Dependency> {
        let scripts =
            self.program.files().filter(|(id, _)| self.family(*id) == Family::Script && !self.cancel.is_cancelled());
        let users = scripts.filter_map(|(user, _)| {
            Some(Dependency { file: user, ..self.uses(user).into_iter().find(|it| it.file == file)? })
        });
        let mut users: Vec<_> = users.collect();
        users.sort_by_key(|it| it.link);
        users
    }

    /// The tags of a template that are no HTML and lead to no file of the project.
    pub fn outside_tags(&self, file: FileId) -> Vec<&'static str> {
        let mut tags: Vec<_> =
            self.unit(file).template.iter().flat_map(|it| &it.elements).map(|element| element.tag.as_str()).collect();
        tags.sort_unstable();
        tags.dedup();
        tags.retain(|tag| {
            (tag.contains('-') || tag.contains(char::is_uppercase)) && self.rendered(file, tag).is_none()
        });
        tags
    }

    pub(super) fn imports_of(&self, file: FileId) -> Vec<Dependency> {
        let unit = self.unit(file);
        let mut imports = Vec::new();
        for (id, expr) in unit.exprs() {
            if let Value::Module(module) = self.module_at(file.site(id)) {
                let is_lazy = expr.parent.is_some_and(|parent| matches!(unit[parent].kind, ExprKind::Unary { .. }));
                let route = is_lazy.then(|| self.route_around(file.site(id))).flatten();
                let link = if route.is_some() {
                    Link::Route
                } else if is_lazy {
                    Link::Lazy
                } else {
                    Link::Import
                };
                imports.push(Dependency { file: module, link, line: expr.line, name: route });
            } else if expr.name().is_some()
                && unit[expr.owner].name == "component"
                && let Value::Component(component) = self.value(file.site(id))
            {
                let route = self.route_around(file.site(id));
                imports.extend(route.map(|route| Dependency {
                    file: component.file,
                    link: Link::Route,
                    line: expr.line,
                    name: Some(route),
                }));
            }
            for start in computed_path_starts(unit, id) {
                let folders = self.program.layout.script.paths(&self.program[file].path, &start);
                let is_below = |path: &str| folders.iter().any(|folder| path.starts_with(&format!("{folder}/")));
                let reached = self.program.files().filter(|(_, it)| it.unit.template.is_some() && is_below(&it.path));
                imports.extend(reached.map(|(file, _)| Dependency {
                    file,
                    link: Link::Computed,
                    line: expr.line,
                    name: Some(format!("{start}/…")),
                }));
            }
        }
        imports
    }

    /// The `path` beside the `component` that `site` is in.
    fn route_around(&self, site: Site) -> Option<String> {
        let unit = self.unit(site.file);
        let option = unit.ancestors(unit[site.expr].owner).find(|def| unit[*def].name == "component")?;
        let route = Some(site.file.sym(unit[option].parent)).filter(|it| self.program[*it].kind == DefKind::Object)?;
        Some(self.constant_of(self.option(route, "path")?).map_or("?".into(), Constant::shown))
    }
}

/// The fixed folders of ``import(`@/views/${name}`)``, `import.meta.glob('./views/**')` and `require.context('./views')`.
fn computed_path_starts(unit: &Unit, expr: ExprId) -> Vec<String> {
    let folder_of = |start: &str| start.split('*').next()?.rsplit_once('/').map(|(folder, _)| folder.to_owned());
    let first_string = |whole: ExprId| unit.descendants(whole).find_map(|part| unit.string(part));
    let first = unit.arguments(expr).first().copied();
    match (unit[expr].kind, first) {
        (ExprKind::Unary { operator, operand }, _) if operator == "import" => {
            first_string(operand).and_then(folder_of).into_iter().collect()
        }
        (ExprKind::Call { callee, .. }, Some(first)) => match unit[callee].name().unwrap_or_default().as_str() {
            "require" => first_string(first).and_then(folder_of).into_iter().collect(),
            "glob" | "globEager" => {
                unit.descendants(first).filter_map(|it| unit.string(it)).filter_map(folder_of).collect()
            }
            "context" if unit.dotted(callee).is_some_and(|it| it == "require.context") => {
                first_string(first).map(|folder| folder.trim_end_matches('/').to_owned()).into_iter().collect()
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}
