//! What declared types say: that a number carries no text, and which library an object is from.

use throughline_core::text::among;
use throughline_program::{Nature, Site, Sym};
use throughline_syntax::{DefKind, ExprId, ExprKind, Family, Name};

use super::Run;
use crate::flow::domain::{Classes, Value, What};

const HARMLESS: &str = "int long short float double boolean Integer Long Short Float Double Boolean Number BigDecimal \
    BigInteger AtomicInteger AtomicLong UUID Date Timestamp LocalDate LocalDateTime LocalTime Instant OffsetDateTime \
    ZonedDateTime Duration number bigint bool Decimal datetime date UUID4 PositiveInt StrictInt int8 int16 int32 int64 \
    uint uint16 uint32 uint64 float32 float64 Time ObjectID ObjectId";
/// Harmless alone, but a list of them is text.
const BYTES: &str = "byte Byte uint8";
const CHARACTERS: &str = "char Character rune";

/// The names that a label keeps from its start, and from its end.
const KEPT_NAMES: (usize, usize) = (3, 4);

/// A library's dotted name as rows spell it: Java's without its package, and a Go or npm path with dots.
pub fn label(family: Family, dotted: &str) -> Name {
    let is_version = |part: &str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let names: Vec<_> = dotted.trim_start_matches('@').split(['.', '/']).filter(|name| !is_version(name)).collect();
    let class = names.iter().position(|name| name.starts_with(char::is_uppercase)).filter(|_| family == Family::Java);
    names[class.unwrap_or(0)..].join(".").as_str().into()
}

pub fn extended(owner: Name, name: Name) -> Name {
    let mut names: Vec<_> = owner.split('.').filter(|name| *name != "builtins").chain([name.as_str()]).collect();
    if names.len() > KEPT_NAMES.0 + KEPT_NAMES.1 {
        names.remove(KEPT_NAMES.0);
    }
    names.join(".").as_str().into()
}

pub fn last_name(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or(dotted)
}

impl Run<'_> {
    /// `value`, less what the type of `expr` cannot carry.
    pub(super) fn typed(&self, expr: ExprId, value: Value) -> Value {
        let is_harmless = value.has_taint(&|_| true) && self.are_harmless(&self.resolver.natures(self.site(expr)));
        if is_harmless { emptied(&value) } else { value }
    }

    pub(super) fn declared_as(&self, variable: Sym, value: Value) -> Value {
        match self.program[variable].ty {
            Some(ty) => self.of_type(variable.file.site(ty), value),
            None => value,
        }
    }

    pub(super) fn of_type(&self, ty: Site, value: Value) -> Value {
        match self.program[ty].name() {
            _ if !value.has_taint(&|_| true) => value,
            Some(name) if among(&name, CHARACTERS) => value.clearing(Classes::CHARACTER),
            _ if self.is_harmless_type(ty) => emptied(&value),
            _ => value,
        }
    }

    pub(super) fn is_harmless_type(&self, ty: Site) -> bool {
        let unit = self.program.unit(ty.file);
        let is_literal = |choice: &ExprId| matches!(unit[*choice].kind, ExprKind::Str(_) | ExprKind::Null);
        match unit[ty.expr].kind {
            ExprKind::Generic { base, .. } if unit[base].name().is_some_and(|name| name == "Literal") => true,
            ExprKind::Union(choices) if unit[choices].iter().all(is_literal) => true,
            _ => self.are_harmless(&self.resolver.type_natures(ty)),
        }
    }

    pub(super) fn are_harmless(&self, natures: &[Nature]) -> bool {
        let is_byte = |nature: &Nature| matches!(nature, Nature::Foreign(name) if among(name, BYTES));
        let is_harmless = |nature: &Nature| match nature {
            Nature::Foreign(name) => among(last_name(name), HARMLESS) || is_byte(nature),
            Nature::Instance(class) => {
                self.program[*class].kind == DefKind::Enum
                    || self.program[*class].kind == DefKind::NamedType
                        && self.program[*class].ty.is_some_and(|ty| self.is_number_type(class.file.site(ty)))
                    || self.resolver.library_bases(*class).iter().any(|base| base.starts_with("enum."))
            }
            Nature::Sequence(items) => !items.iter().any(is_byte) && self.are_harmless(items),
            _ => false,
        };
        !natures.is_empty() && natures.iter().all(is_harmless)
    }

    fn is_number_type(&self, ty: Site) -> bool {
        self.program[ty].name().is_some_and(|name| among(&name, HARMLESS))
    }

    /// A variable that is declared without a value.
    pub(super) fn zero_of(&self, variable: Sym) -> Value {
        match (self.family(), self.program[variable].ty) {
            (Family::Go, Some(ty)) => self.instance_of(variable.file.site(ty)).into(),
            _ => Value::from(What::Null).uncertain(),
        }
    }

    /// What a value of a declared type is, where that helps to tell what its methods do.
    pub(super) fn instance_of(&self, ty: Site) -> What {
        match self.resolver.type_natures(ty)[..] {
            [Nature::Instance(class)] if self.program[class].kind != DefKind::Interface => What::Instance(class),
            [Nature::Foreign(name)] if name.contains('.') => What::Library(label(self.program.family(ty.file), &name)),
            [Nature::Sequence(_)] => What::List(None),
            _ => What::Any,
        }
    }

    /// The libraries' names for what `expr` is.
    pub(super) fn library_types(&self, expr: ExprId) -> Vec<Name> {
        let names = self.resolver.natures(self.site(expr)).into_iter().flat_map(|nature| match nature {
            Nature::Library(name) | Nature::Foreign(name) => vec![name],
            Nature::Instance(class) | Nature::Class(class) => self.resolver.library_bases(class),
            Nature::Sequence(_) => vec!["List".into()],
            _ => Vec::new(),
        });
        names.filter(|name| *name != "Object").map(|name| label(self.family(), &name)).collect()
    }
}

fn emptied(value: &Value) -> Value {
    let mut empty = Value::from(if value.what == What::Position { What::Position } else { What::Any });
    empty.edit().implied = value.implied.clone();
    empty
}
