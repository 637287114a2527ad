//! Code that takes a statement's results by name: row mappers, bean mappers and scans.

use foldhash::HashMap;
use throughline_program::{Frame, Resolver, Site, Sym};
use throughline_syntax::{ExprKind, Family, Name};

use super::name_at;
use super::roots::taker;
use crate::code::called_name;
use crate::naming::{is_respelling, property_of_accessor};
use crate::{Binding, Catalog, Distinct, Mapping, Mention, MentionKind, Place, SqlText, Table};

/// The results of the statements of one function.
#[derive(Default)]
struct Results {
    /// Each label with its column.
    columns: Distinct<(String, Table, Name)>,
    /// The tables whose columns are all there, and not known.
    starred: Distinct<Table>,
}

impl Results {
    fn of(sql: &SqlText, catalog: &Catalog) -> Self {
        let usage = sql.usage(catalog);
        let columns = usage.outputs.into_iter().map(|output| {
            let table = catalog.table(output.table.schema.as_deref(), &output.table.name);
            (output.label, table, catalog.column(table, &output.column))
        });
        let starred = usage.starred.iter().map(|it| catalog.table(it.schema.as_deref(), &it.name));
        Self { columns: columns.collect(), starred: starred.collect() }
    }

    /// None unless all that have the label agree.
    fn column(&self, is_label: impl Fn(&str) -> bool) -> Option<(Table, Name)> {
        let mut found =
            self.columns.iter().filter(|(label, ..)| is_label(label)).map(|(_, table, column)| (*table, *column));
        found.next().filter(|first| found.all(|it| it == *first))
    }

    fn labelled(&self, label: &str, catalog: &Catalog) -> Option<(Table, Name)> {
        if self.columns.iter().any(|(it, ..)| it.eq_ignore_ascii_case(label)) {
            return self.column(|it| it.eq_ignore_ascii_case(label));
        }
        let table = *self.starred.first().filter(|first| self.starred.iter().all(|it| it == *first))?;
        Some((table, catalog.column(table, label)))
    }
}

/// `statements` has the expression that hands each on.
pub(super) fn read(resolver: &Resolver, statements: &[(Site, SqlText)], mapping: &mut Mapping) {
    let program = resolver.program;
    let (mut order, mut by_function) = (Distinct::default(), HashMap::<Sym, Results>::default());
    let mut helpers_of = HashMap::default();
    for (site, sql) in statements {
        let unit = program.unit(site.file);
        let own = Results::of(sql, &mapping.catalog);
        let given =
            taker(unit, site.expr).into_iter().flat_map(|call| unit.descendants(call)).map(|it| site.file.site(it));
        let mut readers = Distinct::from_iter(unit.function_around(program[*site].owner).map(|it| site.file.sym(it)));
        for part in given {
            bean_class(resolver, part).into_iter().for_each(|class| bind_bean(resolver, class, &own, mapping));
            readers.extend(mappers(resolver, part));
        }
        for at in 0..readers.len() {
            let reader = readers[at];
            readers.extend(helpers_of.entry(reader).or_insert_with(|| helpers(resolver, reader)).iter().copied());
        }
        for reader in readers {
            order.push(reader);
            let results = by_function.entry(reader).or_default();
            results.columns.extend(own.columns.iter().cloned());
            results.starred.extend(own.starred.iter().copied());
        }
    }
    for function in order {
        for site in resolver.body(function) {
            read_label(resolver, site, &by_function[&function], mapping);
            read_scan(resolver, site, &by_function[&function], mapping);
        }
    }
}

/// The code of a mapper that is given beside a statement: an object, a constant or a method.
fn mappers(resolver: &Resolver, argument: Site) -> Vec<Sym> {
    let (program, frame) = (resolver.program, Frame::of(argument.file.module()));
    if program.family(argument.file) != Family::Java {
        return Vec::new();
    }
    let classes = resolver.classes_in(argument, &frame).into_iter();
    let methods = classes.flat_map(|class| ["mapRow", "extractData", "processRow", "map"].map(|it| (class, it.into())));
    let mut found = Vec::from_iter(methods.flat_map(|(class, name)| resolver.members_of(class, name)));
    let is_named = program[argument].name().is_some() && program.unit(argument.file).call_of(argument.expr).is_none();
    found.extend(resolver.definition(argument).filter(|_| is_named));
    found
}

/// The functions that `function` hands a `ResultSet` to.
fn helpers(resolver: &Resolver, function: Sym) -> Vec<Sym> {
    let program = resolver.program;
    let takes_rows = |callee: &Sym| {
        let unit = program.unit(callee.file);
        let mut types = unit[callee.def].shape().parameters.iter().filter_map(|it| unit[unit[*it].ty?].name());
        types.any(|it| it == "ResultSet")
    };
    let sites = resolver.body(function).filter(|_| program.family(function.file) == Family::Java);
    let callees = sites.flat_map(|site| resolver.callees(site, &Frame::of(function)).frames);
    callees.map(|it| it.function).filter(takes_rows).collect()
}

/// `Order` of `new BeanPropertyRowMapper<>(Order.class)`.
fn bean_class(resolver: &Resolver, site: Site) -> Option<Sym> {
    let ExprKind::ClassOf(ty) = resolver.program[site].kind else { return None };
    resolver.definition(site.file.site(ty))
}

fn bind_bean(resolver: &Resolver, class: Sym, results: &Results, mapping: &mut Mapping) {
    for holder in resolver.lineage(class) {
        let unit = resolver.program.unit(holder.file);
        for (name, def) in unit.members(holder.def).into_iter().filter(|(_, def)| unit[*def].kind.is_variable()) {
            let found =
                results.column(|label| is_respelling(label, &name)).filter(|(_, column)| is_respelling(column, &name));
            bind(class, holder.file.sym(def), found, mapping);
        }
    }
}

/// `rs.getString("name")` and `row["name"]`.
fn read_label(resolver: &Resolver, site: Site, results: &Results, mapping: &mut Mapping) -> Option<()> {
    let (program, unit) = (resolver.program, resolver.program.unit(site.file));
    let (row, key) = match unit[site.expr].kind {
        ExprKind::Index { object, index } => (object, index),
        ExprKind::Call { callee, args, .. } if called_name(unit, site.expr).starts_with("get") => {
            (unit[callee].kind.children(unit).next()?, *unit[args].first()?)
        }
        _ => return None,
    };
    let row_name = unit[row].name()?.to_lowercase();
    let is_row =
        ["rs", "r", "rset"].contains(&&*row_name) || ["row", "result", "record"].iter().any(|it| row_name.contains(it));
    let label = unit.string(key).filter(|_| is_row)?;
    let (table, column) = results.labelled(label, &mapping.catalog)?;
    if column.eq_ignore_ascii_case(label) {
        let (place, symbol) = (Place::of_site(program, site.file.site(key)), name_at(program, site));
        mapping.mentions.push(Mention { kind: MentionKind::ResultMap, place, symbol, table, column: Some(column) });
    }
    let setter = unit.head(taker(unit, site.expr)?);
    let ExprKind::Field { object, name } = unit[setter].kind else { return None };
    let property = property_of_accessor(&name).filter(|it| is_respelling(it, &column))?;
    let class = *resolver.classes_in(site.file.site(object), &Frame::of(site.file.module())).first()?;
    bind(class, *resolver.members_of(class, property.as_str().into()).first()?, Some((table, column)), mapping);
    Some(())
}

/// Go's `rows.Scan(&order.Total)`.
fn read_scan(resolver: &Resolver, site: Site, results: &Results, mapping: &mut Mapping) {
    let unit = resolver.program.unit(site.file);
    let is_scan = matches!(unit[site.expr].kind, ExprKind::Call { .. }) && called_name(unit, site.expr) == "Scan";
    for argument in unit.arguments(site.expr).iter().filter(|_| is_scan) {
        let ExprKind::Unary { operand, .. } = unit[*argument].kind else { continue };
        let ExprKind::Field { name, .. } = unit[operand].kind else { continue };
        let Some(field) = resolver.definition(site.file.site(operand)) else { continue };
        let found =
            results.column(|label| is_respelling(label, &name)).filter(|(_, column)| is_respelling(column, &name));
        bind(resolver.program.parent(field), field, found, mapping);
    }
}

fn bind(class: Sym, field: Sym, column: Option<(Table, Name)>, mapping: &mut Mapping) {
    mapping.bindings.extend(column.map(|(table, column)| Binding { class, field, table, column }));
}
