//! Queries that have names in `.sql` files, and become methods: aiosql, PugSQL, yesql and their like.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use throughline_core::files::file_stem;
use throughline_program::{Site, Sym};
use throughline_syntax::ExprKind;

use crate::code::called_name;
use crate::{Catalog, Effects, Place, Project, Scene, SqlText, Statement};

static HEADER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*(?:--|/\*)\s*(?:name\s*:|:name|@name)\s*([\w-]+)").expect("a valid pattern"));

/// Both are by the names of their methods.
pub(super) struct NamedQueries {
    queries: BTreeMap<String, Vec<Statement>>,
    /// Those that sqlc has copied into constants. Each is one statement with its copy.
    copied: BTreeMap<String, Vec<Statement>>,
}

impl NamedQueries {
    pub fn read(project: &Project, in_code: &[(Site, SqlText)], catalog: &Catalog) -> Self {
        let mut queries = BTreeMap::<String, Vec<Statement>>::new();
        for (path, text) in project.texts("sql").into_iter().filter(|(_, text)| text.contains("name")) {
            let mut found: Vec<(String, Place, SqlText)> = Vec::new();
            for (line, text) in (1..).zip(text.split_inclusive('\n')) {
                match (HEADER.captures(text), found.last_mut()) {
                    (Some(header), _) => {
                        found.push((header[1].replace('-', "_"), Place::new(path, line), SqlText::default()))
                    }
                    (_, Some((.., sql))) => sql.push(text, Place::new(path, line)),
                    _ => {}
                }
            }
            for (name, place, sql) in found {
                let mut statement = Statement::new(super::LIBRARY, format!("{}.{name}", file_stem(path)), place);
                sql.add_to(&mut statement, catalog);
                queries.entry(name).or_default().extend((!statement.touches.is_empty()).then_some(statement));
            }
        }
        let headers = in_code.iter().filter_map(|(_, sql)| HEADER.captures(sql.text()));
        let copied = headers.filter_map(|header| queries.remove_entry(&header[1])).collect();
        Self { queries, copied }
    }

    pub fn add_original(&self, sql: &SqlText, statement: &mut Statement) {
        let originals = HEADER.captures(sql.text()).and_then(|header| self.copied.get(&header[1]));
        originals.into_iter().flatten().flat_map(|it| &it.touches).for_each(|touch| statement.add(*touch));
    }

    pub fn all(&self) -> impl Iterator<Item = &Statement> {
        self.queries.values().flatten()
    }

    pub fn at(&self, site: Site, scene: &Scene, effects: &mut Effects) {
        let unit = scene.program.unit(site.file);
        let ExprKind::Call { callee, .. } = unit[site.expr].kind else { return };
        let name = called_name(unit, site.expr);
        let Some(statements) = self.queries.get(name).or_else(|| self.queries.get(name.strip_suffix("_cursor")?))
        else {
            return;
        };
        let is_described = |it: &Sym| scene.program[it.file].path.ends_with(".pyi");
        let is_method = matches!(unit[callee].kind, ExprKind::Field { .. });
        let own = scene.resolver.definitions_in(site.file.site(callee), scene.frame);
        if is_method && own.iter().all(is_described) {
            effects.statements.extend(statements.iter().cloned());
        }
    }
}
