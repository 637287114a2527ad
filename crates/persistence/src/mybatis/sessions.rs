//! Calls that name their statement in a string, as `session.selectList("orders.search", filter)` does.

use throughline_core::text::listed;
use throughline_program::{Nature, Site};
use throughline_syntax::{DefKind, ExprKind, Name};

use super::classes::full_name;
use super::library::MyBatis;
use crate::naming::last_word;
use crate::{Effects, Scene};

const SESSION_METHODS: &str = "selectOne selectList selectMap selectCursor select insert update delete";

impl MyBatis {
    pub(super) fn call_by_name(&self, call: Site, method: Name, scene: &Scene, effects: &mut Effects) {
        let (unit, resolver) = (scene.program.unit(call.file), scene.resolver);
        let (Some(first), callee) = (unit.arguments(call.expr).first(), unit.head(call.expr)) else { return };
        let is_on_session = listed(&method, SESSION_METHODS) && is_on_session(call.file.site(callee), scene);
        if !is_on_session && !self.has_statements_without_methods {
            return;
        }
        if let Some(name) = resolver.constant(call.file.site(*first)).map(|it| it.text) {
            // The project's own wrapper of a session is known by the full name that it is given.
            let is_meant = |at: &&usize| match name.rsplit_once('.') {
                Some((namespace, _)) => self.all[**at].namespace == namespace,
                None => is_on_session,
            };
            let meant = Vec::from_iter(self.with_id(last_word(&name)).iter().filter(is_meant).copied());
            if is_on_session || !meant.is_empty() && resolver.definition(call.file.site(callee)).is_some() {
                effects.is_understood = true;
                effects.has_unknown_table |= meant.is_empty();
                self.run(&meant, effects);
            }
        } else if is_on_session {
            let meant = self.by_id_and_class(call.file.site(*first), scene);
            let is_handed_on = matches!(unit[*first].kind,
                ExprKind::Name { binding: Some(def), .. } if unit[def].kind == DefKind::Parameter);
            effects.is_understood = true;
            effects.has_unknown_table |= meant.is_empty() && !(is_handed_on && self.has_statements_without_methods);
            self.run(&meant, effects);
        }
    }

    /// For `namespace() + ".insert"` in a base class. The namespace is taken to be called after the subclass, or after
    /// a class that the expression names or the subclass gives to its base.
    fn by_id_and_class(&self, name: Site, scene: &Scene) -> Vec<usize> {
        let Scene { program, resolver, frame, .. } = *scene;
        let parts = Vec::from_iter(program.unit(name.file).descendants(name.expr).map(|it| name.file.site(it)));
        let Some(id) = parts.iter().rev().find_map(|it| resolver.constant(*it)) else { return Vec::new() };
        let literals = parts.iter().filter(|it| matches!(program[**it].kind, ExprKind::ClassOf(_)));
        let inside = literals.flat_map(|it| program[*it].kind.children(program.unit(it.file)));
        let mut classes = Vec::from_iter(inside.filter_map(|it| resolver.definition(name.file.site(it))));
        for class in resolver.receiver_in(frame).into_iter() {
            let bases =
                program[class].shape().supertypes.iter().flat_map(|it| program.unit(class.file).descendants(*it));
            classes.extend([class].into_iter().chain(bases.filter_map(|it| resolver.definition(class.file.site(it)))));
        }
        let stem = |name: &str| {
            let name = name.trim_end_matches("Impl");
            ["Mapper", "Dao", "DAO"].iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name).to_lowercase()
        };
        let namesakes = self.with_id(last_word(&id.text));
        let fitting = |test: &dyn Fn(&str) -> bool| {
            Some(Vec::from_iter(namesakes.iter().copied().filter(|at| test(&self.all[*at].namespace))))
                .filter(|it| !it.is_empty())
        };
        let exact = classes.iter().find_map(|class| fitting(&|it| it == full_name(program, *class)));
        let alike =
            || classes.iter().find_map(|class| fitting(&|it| stem(last_word(it)) == stem(&program[*class].name)));
        exact.or_else(alike).or_else(|| fitting(&|_| namesakes.len() == 1)).unwrap_or_default()
    }
}

fn is_on_session(callee: Site, scene: &Scene) -> bool {
    let unit = scene.program.unit(callee.file);
    let ExprKind::Field { object, .. } = unit[callee.expr].kind else { return false };
    let is_session = |name: &str| last_word(name).starts_with("SqlSession");
    let natures = scene.resolver.natures_in(callee.file.site(object), scene.frame);
    natures.iter().any(|it| matches!(it, Nature::Foreign(name) if is_session(name)))
        || unit[unit.head(object)]
            .name()
            .is_some_and(|name| listed(&name, "getSqlSession getSqlSessionTemplate openSession"))
}
