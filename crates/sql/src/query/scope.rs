//! What a name in a query can refer to, and where that value comes from.
//!
//! Engines differ on which of several candidates a name means. So no candidate hides another here:
//! a name is as secret as the most secret thing that it could be.

use throughline_core::secrets::is_secret_name;

use crate::Dialect;

/// In rising order of secrecy. The text names the secret column, or what is unproved.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    #[default]
    Open,
    /// A secret column of a table or view.
    Stored(String),
    /// What a subquery passes on in place of one: NULL where that is NULL.
    StandIn(String),
    /// Not even its being NULL may be told.
    Computed(String),
    Unproved(String),
}

impl Origin {
    pub fn source(&self) -> Option<&str> {
        match self {
            Self::Open => None,
            Self::Stored(source) | Self::StandIn(source) | Self::Computed(source) | Self::Unproved(source) => {
                Some(source)
            }
        }
    }

    pub fn is_open(&self) -> bool {
        *self == Self::Open
    }

    /// The origin of a subquery's column that selects this one.
    pub fn passed_on(self) -> Self {
        match self {
            Self::Stored(source) => Self::StandIn(source),
            other => other,
        }
    }

    /// The origin of a value that is computed from this one.
    pub fn computed(self) -> Self {
        match self {
            Self::Stored(source) | Self::StandIn(source) => Self::Computed(source),
            other => other,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Field {
    /// None where the engine makes one up.
    pub name: Option<String>,
    pub origin: Origin,
    /// A row id or an invisible column, which `*` leaves out.
    pub is_implicit: bool,
    /// Left out by `--secret-columns hide`.
    pub is_hidden: bool,
}

impl Field {
    pub fn new(name: Option<String>, origin: Origin) -> Self {
        Self { name, origin, ..Self::default() }
    }
}

/// A table, a subquery or a function in FROM, or a query's own result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Relation {
    pub name: Option<String>,
    pub fields: Vec<Field>,
    /// True where it has columns that only the engine knows, as a function does.
    pub has_more: bool,
    /// True where its secret fields hold real values, not stand-ins.
    pub is_stored: bool,
}

impl Relation {
    /// The origin of its whole row.
    pub fn origin(&self) -> Origin {
        self.fields.iter().map(|field| &field.origin).max().cloned().unwrap_or_default()
    }

    pub fn has(&self, name: &str, dialect: Dialect) -> bool {
        self.fields.iter().filter_map(|field| field.name.as_deref()).any(|own| dialect.is_same(own, name))
    }

    pub fn may_be_named(&self, name: &str, dialect: Dialect) -> bool {
        self.name.as_deref().is_some_and(|own| may_be_same(own, name, dialect))
    }

    pub fn may_have_any_name(&self) -> bool {
        self.has_more || self.fields.iter().any(|field| field.name.is_none())
    }
}

/// One SELECT's tables, inside those of the queries around it.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub relations: &'a [Relation],
    /// The SELECT's own result, whose names its other clauses may use.
    pub outputs: Option<&'a Relation>,
    pub outer: Option<&'a Scope<'a>>,
}

#[derive(Default)]
pub(super) struct Meaning {
    /// None where nothing in scope has the name.
    pub origin: Option<Origin>,
    /// True where a table of the innermost SELECT has exactly this column.
    pub is_local: bool,
    /// True where only a hidden column has the name.
    pub is_hidden: bool,
}

impl<'a> Scope<'a> {
    pub fn inner(&'a self, relations: &'a [Relation]) -> Self {
        Self { relations, outputs: None, outer: Some(self) }
    }

    pub fn all_relations(&self) -> impl Iterator<Item = &Relation> {
        std::iter::successors(Some(self), |scope| scope.outer)
            .flat_map(|scope| scope.relations.iter().chain(scope.outputs))
    }

    pub fn column(&self, table: Option<&str>, name: &str, dialect: Dialect) -> Meaning {
        let chosen =
            || self.all_relations().filter(|relation| table.is_none_or(|table| relation.may_be_named(table, dialect)));
        let fields = chosen().flat_map(|relation| &relation.fields);
        let fields: Vec<_> =
            fields.filter(|field| field.name.as_deref().is_some_and(|own| may_be_same(own, name, dialect))).collect();
        // A table's own name stands for its whole row, unless it has such a column.
        let is_row = |relation: &&Relation| {
            dialect == Dialect::Postgres
                && table.is_none()
                && relation.may_be_named(name, dialect)
                && !relation.has(name, dialect)
        };
        let rows = chosen().filter(is_row).map(|relation| relation.origin().computed());
        let origin = fields.iter().map(|field| field.origin.clone()).chain(rows).max();
        let is_named = |relation: &Relation| {
            table.is_none_or(|table| {
                relation
                    .name
                    .as_deref()
                    .is_some_and(|own| own == table || dialect == Dialect::Sqlite && dialect.is_same(own, table))
            })
        };
        let by_name_alone = || if is_secret_name(name) { Origin::Unproved(format!("`{name}`")) } else { Origin::Open };
        Meaning {
            origin: origin.or_else(|| chosen().any(Relation::may_have_any_name).then(by_name_alone)),
            is_local: self.relations.iter().any(|relation| is_named(relation) && relation.has(name, dialect)),
            is_hidden: !fields.is_empty() && fields.iter().all(|field| field.is_hidden),
        }
    }
}

/// MySQL compares names by a collation, which can overlook accents and outer spaces.
pub(super) fn may_be_same(a: &str, b: &str, dialect: Dialect) -> bool {
    if dialect != Dialect::Mysql {
        return dialect.is_same(a, b);
    }
    let is_latin = |c: char| matches!(c, 'A'..='Z' | 'a'..='z' | '\u{c0}'..='\u{24f}' | '\u{1e00}'..='\u{1eff}' | '\u{2126}'..='\u{212b}');
    let is_alike = |(a, b): (char, char)| {
        a.to_lowercase().eq(b.to_lowercase()) || is_latin(a) && is_latin(b) && !(a.is_ascii() && b.is_ascii())
    };
    let (a, b) = (a.trim().chars(), b.trim().chars());
    a.clone().count() == b.clone().count() && a.zip(b).all(is_alike)
}
