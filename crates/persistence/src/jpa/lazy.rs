//! Lazy relations, which are loaded when code or the writer of a response reads them.

use throughline_program::{Frame, Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Family, Name, Role};

use super::Jpa;
use super::annotation::Annotation;
use super::code::{Call, field_of_getter, local};
use super::model::{Attribute, ClassId};
use super::names::property;
use crate::naming::{capitalised, decapitalised, property_of_accessor};
use crate::{Distinct, Place, Project, Statement};

const HIDING: &str = "JsonIgnore JsonBackReference XmlTransient";
/// With one of these, Jackson leaves out what is not loaded.
const JACKSON_MODULES: [&str; 5] =
    ["Hibernate4Module", "Hibernate5Module", "Hibernate5JakartaModule", "Hibernate6Module", "Hibernate7Module"];

/// Whether the session is still open as a response is written, and lazy relations go into it.
pub(super) fn are_loaded_for_responses(project: &Project, entity: Sym) -> bool {
    let program = project.program;
    project.imports(Family::Java, "org.springframework.boot")
        && property(program, entity.file, &["spring.jpa.open-in-view"]).is_none_or(|it| it != "false")
        && JACKSON_MODULES.into_iter().all(|name| program.files_naming(name.into()).is_empty())
}

impl Jpa<'_> {
    pub(super) fn lazy_statement(&self, site: Site, frame: &Frame) -> Option<Statement> {
        let (resolver, program, call) = (self.resolver, self.resolver.program, Call::at(self.resolver, site));
        call.map(|it| it.name.into()).or(program[site].name()).filter(|it| self.lazy_names.contains(it))?;
        let is_read = call.is_some() || program[site].role == Role::Value && local(resolver, site).is_none();
        let (field, object) = self.field_at(site, frame).filter(|_| is_read)?;
        // What a getter hands out is loaded only if its caller uses it.
        let function = &program[frame.function];
        let is_own = object.is_none_or(|it| matches!(program[it].kind, ExprKind::This));
        if is_own && (function.kind != DefKind::Method || field_of_getter(resolver, frame.function) == Some(field)) {
            return None;
        }
        let origin = call.map_or_else(|| self.origin_of_object(object, site), |it| self.receiver_origin(it));
        let holders = &self.model.holders[&field];
        let told =
            object.and_then(|it| self.model.among(&resolver.classes_in(it, frame))).filter(|it| holders.contains(it));
        let class = told.or(holders.first().copied()).filter(|_| origin.is_loaded || origin.is_unknown)?;
        let (attribute, relation) = self.model.classes[class].relations().find(|(it, _)| it.sym == field)?;
        if relation.is_eager || !relation.is_many && !self.opens_proxy(site, relation.target?) {
            return None;
        }
        let name = format!("{}.{} (lazy)", self.model.classes[class].name, attribute.path);
        let mut statement = Statement::new("JPA", name, Place::of_sym(program, field));
        self.model.load_relation(&mut statement, class, attribute);
        Some(statement)
    }

    /// A proxy knows its id, and can be compared with null or stored, without being loaded.
    fn opens_proxy(&self, value: Site, target: ClassId) -> bool {
        let (resolver, unit) = (self.resolver, self.resolver.program.unit(value.file));
        let is_id = |name: String| self.model.classes[target].attribute(&name).is_some_and(|it| it.is_id);
        let opens = |site: Site| match Call::on(resolver, site) {
            Some(next) => !property_of_accessor(next.name).is_some_and(is_id),
            None => {
                let is_stored = |call: Call| {
                    let is_on_entity = call.receiver.is_some_and(|it| {
                        self.model.among(&resolver.classes_in(it, &Frame::of(site.file.module()))).is_some()
                    });
                    call.name.starts_with("set") && is_on_entity
                };
                !unit[site.expr]
                    .parent
                    .is_some_and(|it| matches!(unit[it].kind, ExprKind::Binary { operator, .. } if operator != "+"))
                    && !Call::taking(resolver, site).is_some_and(is_stored)
            }
        };
        let variable = value.file.sym(unit[value.expr].owner);
        if unit[variable.def].kind != DefKind::Variable || unit[variable.def].value != Some(value.expr) {
            return opens(value);
        }
        self.project.uses_of(variable).iter().any(|it| opens(value.file.site(*it)))
    }

    /// The names under which code can read a lazy relation.
    pub(super) fn read_lazy_names(&self) -> impl Iterator<Item = Name> {
        let lazy = self.model.classes.iter().flat_map(|it| it.relations()).filter(|(_, it)| !it.is_eager);
        lazy.flat_map(move |(attribute, _)| {
            let (holder, name) = (self.resolver.program.parent(attribute.sym), attribute.name());
            let members = self.resolver.program.unit(holder.file).members(holder.def).into_iter();
            let getters = members
                .filter(move |(_, def)| field_of_getter(self.resolver, holder.file.sym(*def)) == Some(attribute.sym));
            getters.map(|(name, _)| name).chain([name.into()])
        })
    }

    /// A handler that answers a query with an entity has Jackson call its getters.
    pub(super) fn response_statement(&self, frame: &Frame) -> Option<Statement> {
        let (resolver, program, function) = (self.resolver, self.resolver.program, frame.function);
        let mapping =
            Annotation::among(resolver, function, "GetMapping RequestMapping").filter(|_| self.loads_for_responses)?;
        let controller = resolver.receiver_in(frame)?;
        let is_marked = |sym| Annotation::among(resolver, sym, "RestController ResponseBody").is_some();
        let is_query = mapping.argument("method").is_none() || mapping.says("method", "GET");
        let ty = function
            .file
            .site(program[function].ty.filter(|_| is_query && (is_marked(controller) || is_marked(function)))?);
        let parts = program.unit(ty.file).descendants(ty.expr).map(|it| ty.file.site(it));
        let first = parts.filter_map(|it| self.model.among(&resolver.classes_of_type(it, frame))).next()?;
        let name = format!("{} (lazy, in the response)", self.model.classes[first].name);
        let mut statement = Statement::new("JPA", name, Place::of_sym(program, function));
        let ignored =
            |sym| Annotation::on(resolver, sym, "JsonIgnoreProperties").map(|it| it.texts("value")).unwrap_or_default();
        let (mut pending, mut at) = (Distinct::from_iter([(first, self.model.classes[first].sym)]), 0);
        while let Some((class, holder)) = pending.get(at).copied() {
            let left_out = [ignored(holder), ignored(self.model.classes[class].sym)].concat();
            for (attribute, relation) in self.model.classes[class].relations() {
                if self.is_serialised(attribute)
                    && left_out.iter().all(|(name, _)| decapitalised(name) != attribute.name())
                {
                    if !relation.is_eager {
                        self.model.load_relation(&mut statement, class, attribute);
                    }
                    pending.extend(relation.target.map(|it| (it, attribute.annotated)));
                }
            }
            at += 1;
        }
        Some(statement).filter(|it| !it.touches.is_empty())
    }

    fn is_serialised(&self, attribute: &Attribute) -> bool {
        let (resolver, holder) = (self.resolver, self.resolver.program.parent(attribute.sym));
        let getters = resolver.members_of(holder, format!("get{}", capitalised(attribute.name())).as_str().into());
        let is_hidden = |sym: &Sym| {
            Annotation::among(resolver, *sym, HIDING).is_some()
                || Annotation::on(resolver, *sym, "JsonProperty").is_some_and(|it| it.says("access", "WRITE_ONLY"))
                || Annotation::on(resolver, *sym, "JSONField").is_some_and(|it| it.flag("serialize") == Some(false))
        };
        !getters.is_empty() && !getters.iter().chain([&attribute.sym]).any(is_hidden)
    }
}
