//! Which calls are the client's, and of which model. Its types are generated and seldom in the project, so a call is
//! known by its shape.

use foldhash::HashMap;

use throughline_core::text::listed;
use throughline_program::{Frame, Site};
use throughline_syntax::{DefKind, ExprKind, Family, Name, Role};

use super::schema::nearness;
use super::{Prisma, operation};
use crate::code::calls_named;
use crate::naming::decapitalised;
use crate::script::{Entry, Reading, Term, Values, each_once};

const CLIENT_NAMES: &str = "db tx trx transaction database";
/// Methods that other libraries, and a project's own services, have as well.
const COMMON_METHODS: &str =
    "create update delete count upsert aggregate findOne paginate updateMany deleteMany groupBy";
const ALL_MODELS: &str = "$allModels";

/// The options of each call or construction of `name`.
fn options_of(values: &Values, name: &str) -> Vec<Reading> {
    let program = values.program;
    let calls = calls_named(program, name).filter(|it| program.family(it.file) == Family::Script);
    calls.map(|call| values.afresh(|| values.read_all(&values.arguments(&values.term(call))))).collect()
}

/// The fields that every client leaves out of its results, each with its model's accessor.
pub(super) fn omitted(values: &Values) -> Vec<(Name, Entry)> {
    let mut clients = options_of(values, "PrismaClient");
    let subclasses = values.program.mentions("PrismaClient".into());
    for base in subclasses.filter(|it| values.program[*it].role == Role::Supertype) {
        let unit = values.program.unit(base.file);
        let supers = unit.exprs().filter(|(_, it)| matches!(it.kind, ExprKind::Super));
        let calls = supers.filter_map(|(expr, _)| unit.call_of(expr)).map(|it| values.term(base.file.site(it)));
        clients.extend(calls.map(|call| values.afresh(|| values.read_all(&values.arguments(&call)))));
    }
    let of_client = |options: &Reading| {
        let of_model = |model: Entry| values.read(&model.value).entries.into_iter().map(move |it| (model.name, it));
        let fields = values.read_key(options, "omit").entries.into_iter().flat_map(of_model);
        Vec::from_iter(fields.filter(|(_, field)| values.is_always(&field.value, true)))
    };
    clients.iter().flat_map(|options| values.afresh(|| of_client(options))).collect()
}

pub(super) fn extensions(values: &Values) -> HashMap<Name, Vec<(Name, Frame)>> {
    let mut methods = HashMap::<Name, Vec<_>>::default();
    for options in ["$extends", "defineExtension"].into_iter().flat_map(|name| options_of(values, name)) {
        for model in values.afresh(|| values.read_key(&options, "model")).entries {
            for Entry { name, value, .. } in values.afresh(|| values.read(&model.value)).entries {
                let functions = match values.kind(&value) {
                    ExprKind::Member(def) => vec![value.site.file.sym(def)],
                    _ => values.resolver.definitions(value.site),
                };
                methods.entry(name).or_default().extend(functions.into_iter().map(|it| (model.name, Frame::of(it))));
            }
        }
    }
    methods
}

impl Prisma<'_> {
    /// The one in the schema that is nearest to `site`.
    pub(super) fn model_named(&self, name: &str, site: Site) -> Option<usize> {
        let (path, namesakes) =
            (&self.values.program[site.file].path, self.by_accessor.get(&decapitalised(name).as_str().into())?);
        namesakes.iter().rev().copied().max_by_key(|it| nearness(&self.models[*it].entity.place.file, path))
    }

    /// The models that `call` may be one of the client's methods of.
    pub(super) fn models_called(&self, call: &Term) -> Vec<usize> {
        let (values, method) = (&self.values, self.values.name(call));
        let Some(receiver) = values.receiver(call).filter(|_| operation(method).is_some()) else { return Vec::new() };
        if values.is_own_code(call) {
            return Vec::new();
        }
        let has_its_shape = || {
            let arguments = values.read_all(values.arguments(call).first());
            let keys: &[&str] = if method == "findOne" { &[] } else { &["data", "where"] };
            !listed(method, COMMON_METHODS) || keys.iter().any(|key| arguments.first(key).is_some())
        };
        self.delegates(&receiver, &has_its_shape)
    }

    /// The models that `term` is the client's member for. One on an object that is not known for a client counts
    /// only where `is_likely`.
    fn delegates(&self, term: &Term, is_likely: &dyn Fn() -> bool) -> Vec<usize> {
        let (values, mut models) = (&self.values, Vec::new());
        let reading = values.read(term);
        for end in &reading.ends {
            let (client, names) = match values.kind(end) {
                ExprKind::Field { object, name } => (object, vec![name.to_string()]),
                ExprKind::Index { object, index } => {
                    (object, values.texts(&end.to(index)).into_iter().map(|(text, _)| text).collect())
                }
                _ => {
                    models.extend(self.extended_model(end));
                    continue;
                }
            };
            let named = Vec::from_iter(names.iter().filter_map(|name| self.model_named(name, end.site)));
            let client = end.to(client);
            // Drizzle has `db.query.user.findMany`.
            if !named.is_empty() && (self.is_client(&client) || values.name(&client) != "query" && is_likely()) {
                models.extend(named);
            }
        }
        if models.is_empty() {
            models.extend(reading.types.iter().filter_map(|ty| self.model_of_delegate_type(*ty)));
        }
        each_once(models)
    }

    /// `Prisma.UserDelegate`, or `PrismaClient['user']`.
    fn model_of_delegate_type(&self, ty: Site) -> Option<usize> {
        let unit = self.values.program.unit(ty.file);
        match unit[ty.expr].kind {
            ExprKind::Index { object, index } if unit[object].name().is_some_and(|it| it.contains("Prisma")) => {
                self.model_named(unit.string(index)?, ty)
            }
            _ => self.model_named(unit[unit.head(ty.expr)].name()?.strip_suffix("Delegate")?, ty),
        }
    }

    /// The model that `this` is in a method that `$extends` adds to it.
    fn extended_model(&self, term: &Term) -> Option<usize> {
        let unit = self.values.unit(term);
        if !matches!(self.values.kind(term), ExprKind::This) && self.values.name(term) != "getExtensionContext" {
            return None;
        }
        let method = unit.ancestors(unit[term.site.expr].owner).find(|it| unit[*it].kind == DefKind::Method)?;
        let mut namesakes = self.extensions.get(&unit[method].name)?.iter();
        let (accessor, _) = namesakes.find(|(_, frame)| frame.function == term.site.file.sym(method))?;
        self.model_named(accessor, term.site)
    }

    pub(super) fn extensions_run_by(&self, call: &Term) -> Vec<Frame> {
        let namesakes = self.extensions.get(&self.values.name(call).into());
        let Some((namesakes, receiver)) = namesakes.zip(self.values.receiver(call)) else { return Vec::new() };
        let models = self.delegates(&receiver, &|| true);
        let is_run = |accessor: &Name| {
            let own = self.model_named(accessor, call.site);
            models.iter().any(|model| *accessor == ALL_MODELS || own == Some(*model))
        };
        namesakes.iter().filter(|(accessor, _)| is_run(accessor)).map(|(_, frame)| frame.clone()).collect()
    }

    /// As `prisma[name].findMany()` does.
    pub(super) fn goes_to_unknown_model(&self, call: &Term) -> bool {
        let (values, method) = (&self.values, self.values.name(call));
        let Some(receiver) = values.receiver(call).filter(|_| operation(method).is_some()) else { return false };
        let is_of_client = |end: &Term| match values.kind(end) {
            ExprKind::Index { object, .. } => self.is_client(&end.to(object)),
            _ => values.name(end) == "getExtensionContext",
        };
        let is_only_prismas = method.starts_with("findUnique") || method == "findFirstOrThrow";
        (is_only_prismas || values.read(&receiver).ends.iter().any(is_of_client))
            && values.resolver.callees(call.site, call.frame()).frames.is_empty()
    }

    pub(super) fn is_client(&self, term: &Term) -> bool {
        let values = &self.values;
        let says_so = |name: &str| name.to_lowercase().contains("prisma") || listed(name, CLIENT_NAMES);
        let is_named = |term: &Term| match values.kind(term) {
            ExprKind::This => values.class_of_this(term).is_some_and(|class| {
                says_so(&values.program[class].name)
                    || values.resolver.library_bases(class).iter().any(|it| says_so(it))
            }),
            _ => says_so(values.name(term)) || values.name(term) == "$extends",
        };
        let holds_one = |term: &Term| {
            let reading = values.read(term);
            let is_type = |ty: &Site| {
                let unit = values.program.unit(ty.file);
                let classes = values.resolver.classes_of_type(*ty, term.frame());
                unit.descendants(ty.expr).filter_map(|it| unit[it].name()).any(|it| says_so(&it))
                    || classes.iter().flat_map(|it| values.resolver.library_bases(*it)).any(|it| says_so(&it))
            };
            reading.ends.iter().any(is_named) || reading.types.iter().any(is_type)
        };
        // A wrapper has it as a member, as in `this.prisma.client`.
        let wrapper = match values.kind(term) {
            ExprKind::Field { object, .. } => values.name(&term.to(object)),
            _ => "",
        };
        is_named(term) || wrapper.to_lowercase().contains("prisma") || holds_one(term)
    }
}
