//! Queries that are built from objects: Specifications, the Criteria API and QueryDSL.

use foldhash::HashSet;
use throughline_core::text::listed;
use throughline_program::{Frame, Site, Sym};
use throughline_syntax::{DefId, DefKind, ExprKind, Flags};

use super::Jpa;
use super::code::{Call, local, values};
use super::model::ClassId;
use super::paths::{Path, Purpose};
use crate::naming::is_respelling;
use crate::{Mode, Place, Statement};

const PATH_TYPES: &str = "Root From Path Join ListJoin SetJoin CollectionJoin MapJoin Fetch";
const JOINS: &str = "join joinList joinSet joinCollection joinMap leftJoin innerJoin rightJoin";
const DEPTH_LIMIT: usize = 16;

impl Jpa<'_> {
    /// All the paths that one function builds, as one statement.
    pub(super) fn criteria_statement(&self, frame: &Frame) -> Option<Statement> {
        let (resolver, program) = (self.resolver, self.resolver.program);
        let mut statement = None;
        let paths = resolver.body(frame.function).filter_map(|site| {
            let is_step = match program[site].kind {
                ExprKind::Call { .. } => Call::at(resolver, site).is_some_and(|it| is_step(it.name)),
                ExprKind::Name { .. } | ExprKind::Field { .. } => {
                    self.has_querydsl && program.unit(site.file).call_of(site.expr).is_none()
                }
                _ => false,
            };
            Some((site, is_step.then(|| self.path_at(site, frame, 0))??))
        });
        let paths = Vec::from_iter(paths);
        let inner = HashSet::from_iter(paths.iter().filter_map(|(outer, _)| self.before(*outer)));
        let mut changes = false;
        for (site, path) in &paths {
            let (own, taker) = (Call::at(resolver, *site).map_or("", |it| it.name), Call::taking(resolver, *site));
            let verb = taker.filter(|it| it.argument(0) == Some(*site) || it.name == "from").map_or("", |it| it.name);
            let is_fetched = own == "fetch"
                || taker.and_then(|it| Call::on(resolver, it.site)).is_some_and(|it| it.name == "fetchJoin");
            let purpose = match verb {
                _ if is_fetched || listed(verb, "selectFrom select") => Purpose::Loaded,
                _ if listed(own, JOINS) || listed(verb, JOINS) => Purpose::Joined,
                "set" | "setNull" => Purpose::Assigned,
                _ if inner.contains(site) => continue,
                _ => Purpose::Compared,
            };
            let new = || Statement::new("JPA", self.name_around(*site), Place::of_site(program, *site));
            let statement = statement.get_or_insert_with(new);
            let builder = Call::at(resolver, *site).filter(|_| own == "from").and_then(|it| self.builder_of(it));
            match (path.entity(), builder.map_or(verb, |it| it.name)) {
                (Some(class), "delete" | "createCriteriaDelete") => self.model.delete_in_bulk(statement, class),
                (Some(class), "update" | "createCriteriaUpdate") => {
                    changes = true;
                    statement.touch(self.model.classes[class].table, Mode::Write);
                }
                (Some(class), "createQuery")
                    if builder.is_some_and(|it| self.class_argument(it, frame) == Some(class)) =>
                {
                    self.model.load(statement, class);
                }
                (Some(class), verb) if own == "from" || verb == "from" || listed(verb, JOINS) => {
                    self.model.scan(statement, class)
                }
                _ => {}
            }
            path.add_to(statement, if purpose == Purpose::Assigned && !changes { Purpose::Compared } else { purpose });
        }
        statement.filter(|it| !it.touches.is_empty())
    }

    /// The `createQuery` or the like that made the query which `from` is called on.
    fn builder_of(&self, from: Call) -> Option<Call<'_>> {
        let variable = local(self.resolver, from.receiver?);
        let made = variable.and_then(|it| values(self.resolver.program.unit(it.file), it).next());
        Call::at(self.resolver, made.or(from.receiver)?)
    }

    fn class_argument(&self, call: Call, frame: &Frame) -> Option<ClassId> {
        let argument = call.argument(0)?;
        let is_class = self.resolver.library_types_in(argument, frame).iter().any(|(name, _)| name == "Class");
        let is_literal = matches!(self.resolver.program[argument].kind, ExprKind::ClassOf(_));
        let told = self.model.among(&self.resolver.classes_in(argument, frame)).filter(|_| is_class || is_literal);
        told.or_else(|| self.class_of_generic_code(frame).filter(|_| is_class && !is_literal))
    }

    /// What the step at `site` is taken from.
    fn before(&self, site: Site) -> Option<Site> {
        match self.resolver.program[site].kind {
            ExprKind::Field { object, .. } => Some(site.file.site(object)),
            _ => Call::at(self.resolver, site)?.receiver,
        }
    }

    fn path_at(&self, site: Site, frame: &Frame, depth: usize) -> Option<Path<'_>> {
        let (resolver, unit) = (self.resolver, self.resolver.program.unit(site.file));
        let inner = |site| (depth < DEPTH_LIMIT).then(|| self.path_at(site, frame, depth + 1))?;
        let place = |site| Some(Place::of_site(resolver.program, site));
        match unit[site.expr].kind {
            ExprKind::Cast { value, .. } => inner(site.file.site(value)),
            ExprKind::New { class, .. } => self.generated_root(site.file.site(class), "Q", ""),
            ExprKind::Field { object, name } => {
                let object = site.file.site(object);
                self.generated_root(object, "Q", "").or_else(|| match unit[object.expr].kind {
                    ExprKind::This => self.path_in(resolver.definition(site)?, frame, depth),
                    _ => inner(object)?.then(&name, place(site)),
                })
            }
            ExprKind::Name { name, binding } => {
                let imported = || unit.members_named(DefId::MODULE, name).find(|it| unit[*it].is(Flags::STATIC));
                self.path_in(site.file.sym(binding.or_else(imported)?), frame, depth)
            }
            _ => {
                let call = Call::at(resolver, site)?;
                if call.name == "from" {
                    let is_ours = !resolver.definitions_in(call.head, frame).is_empty();
                    return self.class_argument(call, frame).filter(|_| !is_ours).map(|it| self.model.root(it));
                }
                if listed(call.name, "any on as") {
                    return inner(call.receiver?);
                }
                let key = call.argument(0).filter(|_| is_step(call.name))?;
                let (outer, name) = match unit[key.expr].kind {
                    ExprKind::Field { object, name }
                        if let Some(root) = self.generated_root(site.file.site(object), "", "_") =>
                    {
                        (inner(call.receiver?).unwrap_or(root), name.to_string())
                    }
                    _ => (inner(call.receiver?)?, resolver.constant(key)?.text),
                };
                // The metamodel also has each name as a constant in capitals.
                let (_, attribute) = outer.choices().find(|(_, it)| is_respelling(it.name(), &name))?;
                outer.then(attribute.name(), place(key))
            }
        }
    }

    /// The entity of a class that is generated for it, such as `QOrder` or `Order_`.
    fn generated_root(&self, class: Site, prefix: &str, suffix: &str) -> Option<Path<'_>> {
        let name = self.resolver.program[class].name()?.as_str().strip_prefix(prefix)?.strip_suffix(suffix)?;
        let entity = self
            .resolver
            .program
            .defined_as(name.into())
            .filter_map(|it| Some((it.file.max(class.file), self.model.id(it)?)));
        entity.min().map(|(_, id)| self.model.root(id))
    }

    fn path_in(&self, variable: Sym, frame: &Frame, depth: usize) -> Option<Path<'_>> {
        let (unit, definition) = (self.resolver.program.unit(variable.file), &self.resolver.program[variable]);
        let ty = definition.ty.map(|ty| variable.file.site(ty));
        let type_name = ty.and_then(|ty| unit[unit.head(ty.expr)].name()).map_or("var", |it| it.as_str());
        let is_path = listed(type_name, PATH_TYPES);
        if !(is_path || type_name == "var" || type_name.starts_with('Q')) || depth >= DEPTH_LIMIT {
            return None;
        }
        let given = values(unit, variable).find(|it| !matches!(unit[it.expr].kind, ExprKind::Null));
        given.and_then(|it| self.path_at(it, frame, depth + 1)).or_else(|| {
            let typed = || self.model.among(&self.resolver.classes_of_type(ty.filter(|_| is_path)?, frame));
            let is_first = || unit[definition.parent].shape().parameters.first() == Some(&variable.def);
            let specified = || self.specified_class(variable, frame).filter(|_| is_first());
            typed().or_else(specified).map(|it| self.model.root(it)).or_else(|| self.generated_root(ty?, "Q", ""))
        })
    }

    /// The entity of the Specification whose lambda has `parameter`, which only the lambda's place tells.
    pub(super) fn specified_class(&self, parameter: Sym, frame: &Frame) -> Option<ClassId> {
        let (resolver, file, unit) = (self.resolver, parameter.file, self.resolver.program.unit(parameter.file));
        let lambda = &unit[unit[parameter.def].parent];
        let is_ours = lambda.kind == DefKind::Closure && unit[parameter.def].kind == DefKind::Parameter;
        let written = lambda.value.filter(|_| is_ours && lambda.shape().parameters.len() == 3)?;
        let of_type = |ty| {
            let is_specification = unit[unit.head(ty)].name().is_some_and(|it| it.ends_with("Specification"));
            self.model.among(&resolver.classes_of_type(file.site(ty), frame)).filter(|_| is_specification)
        };
        let of_variable = |site| of_type(unit[local(resolver, site)?.def].ty?);
        let around = std::iter::successors(unit[written].parent, |it| unit[*it].parent).map(|it| file.site(it));
        let mut told = around.filter_map(|site| match unit[site.expr].kind {
            ExprKind::Cast { ty, .. } => of_type(ty),
            ExprKind::Assign { target, .. } => of_variable(file.site(target)),
            _ => {
                let call = Call::at(resolver, site)?;
                let stored = self.repositories_at(call, frame).into_iter().find_map(|it| self.model.id(it.domain?));
                stored.or_else(|| of_variable(call.receiver?))
            }
        });
        told.next().or_else(|| unit.ancestors(lambda.parent).find_map(|def| of_type(unit[def].ty?)))
    }

    /// Whether a chain of calls starts at a path, or at a Specification's builder.
    pub(super) fn builds_criteria(&self, call: Call, frame: &Frame) -> bool {
        let chain = std::iter::successors(call.receiver, |it| self.before(*it));
        let Some(start) = chain.take(DEPTH_LIMIT).last() else { return false };
        local(self.resolver, start).is_some_and(|it| self.specified_class(it, frame).is_some())
            || self.has_querydsl && call.receiver.is_some_and(|it| self.path_at(it, frame, 0).is_some())
    }
}

fn is_step(method: &str) -> bool {
    matches!(method, "get" | "from" | "fetch") || listed(method, JOINS)
}
