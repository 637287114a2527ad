//! The project's code that TypeORM runs around a statement: an entity's listeners, and subscribers.

use throughline_core::text::listed;
use throughline_program::{Frame, Sym};
use throughline_syntax::{DefKind, Family};

use super::entities::Entities;
use crate::Project;
use crate::code::members;
use crate::naming::capitalised;
use crate::script::Values;

/// For each model, its listeners, each with its event, such as `BeforeInsert`.
pub(super) struct Listeners(Vec<Vec<(String, Frame)>>);

impl Listeners {
    pub fn read(project: &Project, values: &Values, entities: &Entities) -> Self {
        let (program, resolver) = (project.program, project.resolver);
        let methods =
            |class: Sym| members(program, resolver.lineage(class)).filter(|it| program[*it].kind == DefKind::Method);
        let of_entity = |class: Sym| {
            let events = |method: Sym| values.decorators(method).into_iter().map(move |it| (values.name(&it), method));
            methods(class).flat_map(events).map(|(event, it)| (event.into(), resolver.frame_on(it, class))).collect()
        };
        let mut all: Vec<Vec<_>> =
            entities.models.0.iter().map(|it| it.entity.class.map(of_entity).unwrap_or_default()).collect();
        let classes =
            project.definitions(Family::Script).filter(|(_, it)| it.kind == DefKind::Class).map(|(class, _)| class);
        let subscribes = |class: &Sym| {
            values.decorator(*class, "EventSubscriber").is_some()
                || resolver.library_bases(*class).iter().any(|it| it.ends_with("EntitySubscriberInterface"))
        };
        for class in classes.filter(subscribes) {
            let heard = resolver.members_of(class, "listenTo".into()).first().map(|it| {
                let results =
                    Vec::from_iter(program[*it].shape().returns.iter().map(|expr| values.term(it.file.site(*expr))));
                values.afresh(|| values.classes(&values.read_all(&results)))
            });
            for (model, listeners) in entities.models.0.iter().zip(&mut all) {
                let lineage = model.entity.class.map(|it| resolver.lineage(it)).unwrap_or_default();
                if heard.as_ref().is_none_or(|heard| heard.iter().any(|it| lineage.contains(it))) {
                    listeners.extend(
                        methods(class).map(|it| (capitalised(&program[it].name), resolver.frame_on(it, class))),
                    );
                }
            }
        }
        Self(all)
    }

    pub fn of(&self, model: usize, events: &str) -> Vec<Frame> {
        self.0[model].iter().filter(|(event, _)| listed(event, events)).map(|(_, frame)| frame.clone()).collect()
    }
}
