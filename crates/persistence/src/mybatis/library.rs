//! Each statement as tables and columns, and the calls that run it.

use foldhash::{HashMap, HashSet};
use throughline_core::files::is_test_file;
use throughline_program::{FileId, Frame, Program, Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Family};

use super::analysis::Analysis;
use super::annotations::{provider_annotation, providers};
use super::classes::{Classes, full_name};
use super::script::Script;
use super::{LIBRARY, Mappers, builder, interfaces};
use crate::naming::last_word;
use crate::{Catalog, Distinct, Effects, Library, Mapping, Place, Project, Scene, Statement};

pub(super) struct MyBatis {
    pub all: Vec<Declared>,
    by_id: HashMap<String, Vec<usize>>,
    /// By namespace and id. A nested interface has `.` for its `$`.
    by_name: HashMap<(String, String), Vec<usize>>,
    pub has_statements_without_methods: bool,
    /// The interfaces that have statements, and those that they extend.
    mappers: HashSet<Sym>,
    /// The files that may use the `SQL` builder.
    building: HashSet<FileId>,
}

pub(super) struct Declared {
    pub namespace: String,
    statement: Statement,
    /// The mapper, and its method that runs the statement.
    method: Option<(Sym, Sym)>,
    /// The statements that its result maps run.
    selects: Vec<usize>,
}

pub(crate) fn open<'p>(project: &'p Project<'p>, mapping: &mut Mapping) -> Option<Box<dyn Library + 'p>> {
    let (program, resolver) = (project.program, project.resolver);
    project.files(Family::Java).next()?;
    let texts = project.texts("xml");
    let files = Vec::from_iter(texts.iter().map(|(path, text)| (*path, text.as_str())));
    let mut mappers = Mappers::read(resolver, &files);
    mappers.statements.retain(|it| !is_test_file(&it.file));
    project.note(mappers.notes.iter().cloned());
    let is_empty = mappers.statements.is_empty() && mappers.result_maps.is_empty() && mappers.idle.is_empty();
    if is_empty && !project.imports(Family::Java, "org.apache.ibatis") {
        return None;
    }
    let mut library = MyBatis::new(project, &mappers);
    let classes = Classes::new(project, &files);
    let mut analysis = Analysis::new(resolver, mapping, &classes, &mappers);
    for (at, written) in mappers.statements.iter().enumerate() {
        project.cancel.check().ok()?;
        let Declared { statement, method, .. } = &mut library.all[at];
        let selects = analysis.statement(written, *method, statement).into_iter().flat_map(|(map, name)| {
            let (namespace, id) = name.rsplit_once('.').unwrap_or((&map.namespace, name));
            library.declared_as(namespace, id, &map.place.file, program)
        });
        library.all[at].selects = selects.collect();
    }
    analysis.finish().settle(resolver, mapping);
    Some(Box::new(library))
}

impl MyBatis {
    fn new(project: &Project, read: &Mappers) -> Self {
        let (program, resolver) = (project.program, project.resolver);
        let (mut all, mut by_id, mut mappers) = (Vec::new(), HashMap::<_, Vec<_>>::default(), HashSet::default());
        let mut by_name = HashMap::<_, Vec<_>>::default();
        for written in &read.statements {
            let named = interfaces(resolver, &written.namespace);
            mappers.extend(named.iter().flat_map(|it| resolver.lineage(*it)));
            let mapper = nearest(named, &written.file, program, |it| &program[it.file].path).first().copied();
            let members = mapper.map(|it| resolver.members_of(it, written.id.as_str().into())).unwrap_or_default();
            let method = members.into_iter().find(|it| program[*it].shape().body.is_none());
            let name = format!("{}.{}", last_word(&written.namespace), written.id);
            by_id.entry(written.id.clone()).or_default().push(all.len());
            by_name.entry((written.namespace.replace('$', "."), written.id.clone())).or_default().push(all.len());
            all.push(Declared {
                namespace: written.namespace.clone(),
                statement: Statement::new(LIBRARY, name, Place::new(&written.file, written.line)),
                method: mapper.zip(method),
                selects: Vec::new(),
            });
        }
        let building = project.files(Family::Java).filter(|it| program.unit(*it).imports("org.apache.ibatis.jdbc"));
        let has_statements_without_methods = all.iter().any(|it| it.method.is_none());
        Self { all, by_id, by_name, has_statements_without_methods, mappers, building: building.collect() }
    }

    pub fn with_id(&self, id: &str) -> &[usize] {
        self.by_id.get(id).map_or(&[], Vec::as_slice)
    }

    /// There may be one for each kind of database. `path` is the file that asks.
    fn declared_as(&self, namespace: &str, id: &str, path: &str, program: &Program) -> Vec<usize> {
        let found = self.by_name.get(&(namespace.into(), id.into())).cloned().unwrap_or_default();
        nearest(found, path, program, |at| self.all[*at].statement.place.file.as_str())
    }

    /// MyBatis looks in the mapper's own namespace, and then in those of the interfaces that it extends.
    fn of_mapper(&self, mapper: Sym, id: &str, scene: &Scene) -> Vec<usize> {
        let of =
            |it: Sym| self.declared_as(&full_name(scene.program, it), id, &scene.program[it.file].path, scene.program);
        scene.resolver.lineage(mapper).into_iter().map(of).find(|it| !it.is_empty()).unwrap_or_default()
    }

    pub fn run(&self, statements: &[usize], effects: &mut Effects) {
        let (mut run, mut next) = (Distinct::from_iter(statements.iter().copied()), 0);
        while let Some(declared) = run.get(next).map(|at| &self.all[*at]) {
            effects.statements.extend(Some(&declared.statement).filter(|it| !it.is_empty()).cloned());
            run.extend(declared.selects.iter().copied());
            next += 1;
        }
    }

    fn enter_mapper(&self, method: Sym, scene: &Scene, effects: &mut Effects) {
        let Scene { program, resolver, frame, .. } = *scene;
        let Some(mapper) = resolver.receiver_in(frame) else { return };
        let mut found = self.of_mapper(mapper, &program[method].name, scene);
        // One of several mappers may stand behind the interface, as for each kind of database.
        if found.is_empty() && program[mapper].shape().type_parameters.is_empty() {
            let below = resolver.subclasses(mapper).iter();
            found.extend(below.flat_map(|it| self.of_mapper(*it, &program[method].name, scene)));
        }
        self.run(&found, effects);
        if let Some(annotation) = provider_annotation(program.unit(method.file), method) {
            let providers = providers(resolver, method, annotation);
            // What a builder makes is in the statement already. Other providers give strings.
            let is_built = found.iter().any(|at| !self.all[*at].statement.is_empty());
            effects.has_unknown_table |= providers.is_empty();
            let frames = providers.into_iter().map(|(class, provider)| resolver.frame_on(provider, class));
            effects.calls.extend(frames.filter(|_| !is_built));
        } else if found.is_empty() {
            let is_implemented = resolver.subclasses(mapper).iter().any(|it| program[*it].kind == DefKind::Class);
            effects.has_unknown_table |=
                !is_implemented && resolver.library_bases(mapper).iter().all(|it| *it == "Object");
        }
    }

    fn is_provider(&self, function: Sym, scene: &Scene) -> bool {
        let place = Place::of_sym(scene.program, function);
        let end = scene.program[function].end_line;
        let is_inside = |it: Place| it.file == place.file && (place.line..=end).contains(&it.line);
        self.all.iter().any(|it| it.statement.touches.first().and_then(|it| it.named_at).is_some_and(is_inside))
    }
}

impl Library for MyBatis {
    fn at(&self, site: Site, scene: &Scene, effects: &mut Effects) {
        let program = scene.program;
        let ExprKind::Call { callee, .. } = program[site].kind else { return };
        let callee = site.file.site(callee);
        let Some(name) = program[callee].name().filter(|_| program.family(site.file) == Family::Java) else { return };
        self.call_by_name(site, name, scene, effects);
        // A statement for a method that the mapper inherits from a library.
        if let ExprKind::Field { object, .. } = program[callee].kind
            && self.has_statements_without_methods
            && self.with_id(&name).iter().any(|at| self.all[*at].method.is_none())
            && scene.resolver.definitions_in(callee, scene.frame).is_empty()
        {
            let classes = scene.resolver.classes_in(site.file.site(object), scene.frame);
            for mapper in classes.into_iter().filter(|it| self.mappers.contains(it)) {
                self.run(&self.of_mapper(mapper, &name, scene), effects);
            }
        }
    }

    fn entering(&self, scene: &Scene, effects: &mut Effects) {
        let (program, Frame { function, .. }) = (scene.program, scene.frame);
        let definition = &program[*function];
        if definition.kind == DefKind::Method && definition.shape().body.is_none() {
            if self.mappers.contains(&program.parent(*function)) {
                self.enter_mapper(*function, scene, effects);
            }
        } else if self.building.contains(&function.file)
            && let Some(script) = builder::built_by(scene.resolver, *function)
            && !self.is_provider(*function, scene)
        {
            let name = program.unit(function.file).qualified_name(function.def);
            effects.statements.push(statement_of(
                &script,
                name,
                Place::of_sym(program, *function),
                &scene.mapping.catalog,
            ));
        }
    }

    fn declared(&self, _: &Catalog, each: &mut dyn FnMut(Statement)) {
        self.all.iter().map(|it| &it.statement).filter(|it| !it.is_empty()).cloned().for_each(each);
    }
}

fn statement_of(script: &Script, name: String, place: Place, catalog: &Catalog) -> Statement {
    let mut statement = Statement::new(LIBRARY, name, place);
    script.readings().iter().for_each(|it| _ = it.sql.add_to(&mut statement, catalog));
    statement
}

/// Those in the module of `path`, if any are. One repository may hold several applications.
fn nearest<'a, T>(mut all: Vec<T>, path: &str, program: &Program, path_of: impl Fn(&T) -> &'a str) -> Vec<T> {
    let is_near = |it: &T| program.java_module(path_of(it)) == program.java_module(path);
    if all.len() > 1 && all.iter().any(is_near) {
        all.retain(is_near);
    }
    all
}
