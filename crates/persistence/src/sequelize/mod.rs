//! Sequelize: its models and associations, and the calls on them and on their rows.

mod associations;
mod definitions;
mod methods;
mod migrations;
mod options;
mod subjects;

use throughline_program::Site;
use throughline_syntax::{DefKind, Family};

use crate::script::{Entry, Handing, Model, Models, Term, Values};
use crate::{Effects, Library, Mapping, Project, Scene};
use definitions::Definition;

const PACKAGES: [&str; 4] = ["sequelize", "sequelize-typescript", "@sequelize/core", "@nestjs/sequelize"];

struct Sequelize<'p> {
    values: Values<'p>,
    /// One for each model.
    definitions: Vec<Definition>,
    models: Models,
    handing: Handing,
}

pub(crate) fn open<'p>(project: &'p Project<'p>, mapping: &mut Mapping) -> Option<Box<dyn Library + 'p>> {
    if !PACKAGES.iter().any(|package| project.imports(Family::Script, package)) {
        return None;
    }
    let (values, files) = (Values::new(project), Vec::from_iter(project.files(Family::Script)));
    let defaults = defaults(project, &values);
    let definitions = Vec::from_iter(files.iter().flat_map(|file| definitions::in_file(*file, &defaults, &values)));
    let named = Vec::from_iter(files.iter().flat_map(|file| migrations::in_file(*file, &values)));
    let migrated = named.iter().map(|it| it.table.clone()).collect();
    let entities = definitions.iter().map(|it| values.afresh(|| it.entity(&values, &mapping.catalog, &migrated)));
    let models = Models(entities.map(|entity| Model { entity, relations: Vec::new() }).collect());
    let mut sequelize = Sequelize { values, definitions, models, handing: Handing::default() };
    sequelize.add_associations(&files, mapping);

    sequelize.models.0.iter().for_each(|model| mapping.add_entity(model.entity.clone()));
    named.into_iter().for_each(|it| it.add_to(mapping));
    mapping.mentions.extend(sequelize.models.field_uses(&sequelize.values, |object| sequelize.rows(object)));
    Some(Box::new(sequelize))
}

/// What a connection's `define` gives every model.
fn defaults(project: &Project, values: &Values) -> Vec<Entry> {
    let keys =
        project.definitions(Family::Script).filter(|(_, it)| it.kind == DefKind::Property && it.name == "define");
    keys.filter_map(|(key, it)| Some(key.file.site(it.value?)))
        .flat_map(|it| values.afresh(|| values.read(&values.term(it)).entries))
        .collect()
}

impl Library for Sequelize<'_> {
    fn at(&self, site: Site, scene: &Scene, effects: &mut Effects) {
        let Some(method) = self.values.called_at(site) else { return };
        let (values, call) = (&self.values, Term::new(site, scene.frame));
        values.afresh(|| {
            let mut sent = self.statements(&call);
            if sent.is_empty() {
                sent = self.handing.added_by(&call, values, &|call| self.statements(call));
                let is_only_its = matches!(method.as_str(), "findByPk" | "findAndCountAll" | "bulkCreate");
                effects.has_unknown_table |= is_only_its && scene.resolver.callees(site, scene.frame).frames.is_empty();
            } else {
                effects.is_understood = true;
                effects.is_cut_short |= values.is_spent();
            }
            effects.statements.extend(sent);
        });
    }
}
