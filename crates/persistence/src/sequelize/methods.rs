//! The methods of models, of their rows, and those that associations add.

use throughline_core::text::listed;

use super::Sequelize;
use crate::script::{Link, Reading, Relation, Term};
use crate::{Mode, Statement};

const OF_MODELS: &str = "findAll findOne findByPk findById find findAndCountAll findAndCount count max min sum create \
                         bulkCreate upsert findOrCreate findOrBuild update destroy truncate restore increment decrement";
const OF_ROWS: &str = "save update updateAttributes destroy restore reload increment decrement";

impl Sequelize<'_> {
    pub(super) fn statements(&self, call: &Term) -> Vec<Statement> {
        let (values, method) = (&self.values, self.values.name(call));
        let Some(receiver) = values.receiver(call) else { return Vec::new() };
        let sent = |model: usize, run: &dyn Fn(&mut Statement)| {
            let name = format!("{}.{method}", self.definitions[model].name);
            let mut statement = Statement::new("Sequelize", name, values.place(call));
            run(&mut statement);
            statement
        };
        if !listed(method, OF_MODELS) && !listed(method, OF_ROWS) {
            let accessors = self.accessors(call).into_iter();
            return accessors.map(|(verb, it)| sent(it.owner, &|to| self.access(verb, it, call, to))).collect();
        }
        if values.is_own_code(call) {
            return Vec::new();
        }
        let models = if listed(method, OF_MODELS) { self.models_of(&receiver) } else { Vec::new() };
        if models.is_empty() && listed(method, OF_ROWS) {
            let mut rows = self.rows(&receiver);
            if rows.is_empty() && method == "save" {
                rows.extend(self.definitions.iter().position(|it| values.is_on_namesake(call, &it.name)));
            }
            return rows.into_iter().map(|it| sent(it, &|to| self.on_row(it, call, &receiver, to))).collect();
        }
        models.into_iter().map(|it| sent(it, &|to| self.on_model(it, call, &receiver, to))).collect()
    }

    fn on_model(&self, model: usize, call: &Term, receiver: &Term, statement: &mut Statement) {
        let (values, method, arguments) = (&self.values, self.values.name(call), self.values.arguments(call));
        let argument = |at: usize| values.read_all(arguments.get(at));
        let scoped = |at: usize| values.read_all(self.scopes(model, Some(receiver)).iter().chain(arguments.get(at)));
        let filter = |at: usize, statement: &mut Statement| {
            self.name_keys(model, &values.read_key(&argument(at), "where"), Mode::Read, statement);
        };
        match method {
            "findByPk" | "findById" => self.find(model, &scoped(1), true, statement),
            "count" => self.find(model, &scoped(0), false, statement),
            "max" | "min" | "sum" => {
                self.name_listed(model, &argument(0), Mode::Read, statement);
                self.find(model, &scoped(1), false, statement);
            }
            "findOrCreate" => {
                self.find(model, &scoped(0), true, statement);
                self.insert(model, &values.read_key(&argument(0), "defaults"), &Reading::default(), statement);
            }
            "create" | "bulkCreate" | "upsert" => self.insert(model, &argument(0), &argument(1), statement),
            "update" | "increment" | "decrement" => {
                self.set(model, &argument(0), statement);
                filter(1, statement);
            }
            "destroy" | "truncate" | "restore" => {
                self.destroy(model, method, &argument(0), statement);
                filter(0, statement);
            }
            _ => self.find(model, &scoped(0), true, statement),
        }
    }

    fn on_row(&self, model: usize, call: &Term, row: &Term, statement: &mut Statement) {
        let (values, method) = (&self.values, self.values.name(call));
        let given = values.read_all(values.arguments(call).first());
        match method {
            "reload" => self.find(model, &given, true, statement),
            "destroy" | "restore" => self.destroy(model, method, &given, statement),
            "save" => {
                let mut row = values.read(row);
                let made = row.ends.iter().filter(|it| values.name(it) == "build" || values.receiver(it).is_none());
                row.entries.extend(Vec::from_iter(made.flat_map(|it| values.options(it).entries)));
                self.set(model, &row, statement);
            }
            _ => self.set(model, &given, statement),
        }
    }

    fn set(&self, model: usize, row: &Reading, statement: &mut Statement) {
        let entity = &self.models[model].entity;
        statement.touch(entity.table, Mode::Write);
        self.name_keys(model, row, Mode::Write, statement);
        if !self.name_listed(model, row, Mode::Write, statement) && !row.ends.is_empty() {
            statement.touch_entity(entity, Mode::Write);
        }
    }

    /// The associations in `include` are created with it.
    fn insert(&self, model: usize, row: &Reading, options: &Reading, statement: &mut Statement) {
        statement.touch_entity(&self.models[model].entity, Mode::Write);
        self.name_keys(model, row, Mode::Write, statement);
        for (relation, options) in self.included(model, &self.values.read_key(options, "include")) {
            self.models.link(relation, Mode::Write, statement);
            self.insert(relation.target, &self.values.read_key(row, &relation.name), &options, statement);
        }
    }

    /// A paranoid model's rows are only marked.
    fn destroy(&self, model: usize, method: &str, options: &Reading, statement: &mut Statement) {
        let is_kept =
            self.values.is_set(&self.definitions[model].options, "paranoid") && !self.values.is_set(options, "force");
        match is_kept || method == "restore" {
            true => statement.touch(self.models.table(model), Mode::Write),
            false => self.models.delete(model, statement),
        }
    }

    fn access(&self, verb: &str, relation: &Relation, call: &Term, statement: &mut Statement) {
        let (values, target) = (&self.values, relation.target);
        let given = values.arguments(call).into_iter().nth(usize::from(values.name(call).starts_with('$')));
        match verb {
            "get" | "count" | "has" => {
                if matches!(relation.link, Link::Through(..)) {
                    self.models.link(relation, Mode::Read, statement);
                }
                let options =
                    Vec::from_iter(self.scopes(target, None).into_iter().chain(given.filter(|_| verb != "has")));
                self.find(target, &values.read_all(&options), verb == "get", statement);
            }
            "create" => {
                self.models.link(relation, Mode::Write, statement);
                self.insert(target, &values.read_all(&given), &Reading::default(), statement);
            }
            _ => self.models.link(relation, Mode::Write, statement),
        }
    }
}
