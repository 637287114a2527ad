//! From a name as a person writes it to definitions.

use throughline_core::files::file_stem;
use throughline_syntax::{DefKind, Flags, Name};

use crate::model::{FileId, Program, Sym};
use crate::resolve::{Found, Resolver, Value};

/// A bare name, or one with what holds it in front: `Type.member`, `package.Type`, `module.function`.
#[derive(Clone, Debug)]
pub struct Query {
    pub name: Name,
    qualifiers: Vec<String>,
}

impl Query {
    pub fn new(written: &str) -> Self {
        // As a stack trace or a signature has it: `(*Server).Run`, `find(Long)`.
        let written = written.trim();
        let bare = written
            .rsplit_once('(')
            .filter(|(name, _)| written.ends_with(')') && !name.is_empty())
            .map_or(written, |(name, _)| name);
        let spelled = bare.replace("::", ".").replace("->", ".").replace(['(', ')', '*'], "");
        let mut words: Vec<_> = spelled
            .split('.')
            .flat_map(|word| match word.split_once('#') {
                Some((class, member)) if !class.is_empty() => vec![class, member],
                _ => vec![word],
            })
            .filter(|word| *word != "prototype")
            .map(str::to_owned)
            .collect();
        Self { name: words.pop().unwrap_or_default().as_str().into(), qualifiers: words }
    }
}

impl Program {
    /// The name of each symbol, for suggesting one. An object's keys are left out, as one may be a secret.
    pub fn symbol_names(&self, within: Option<FileId>) -> impl Iterator<Item = &str> {
        let files = self.files().filter(move |(id, _)| within.is_none_or(|only| only == *id));
        files.flat_map(|(_, file)| {
            file.unit
                .definitions()
                .filter(|(def, it)| file.unit.is_symbol(*def) && it.kind != DefKind::Property)
                .map(|(_, it)| it.name.as_str())
        })
    }

    /// Whether the qualifiers are among the words of the symbol's path and qualified name, in order.
    fn is_qualified_by(&self, sym: Sym, qualifiers: &[String]) -> bool {
        let (file, qualified) = (&self[sym.file], self.unit(sym.file).qualified_name(sym.def));
        let mut holders: Vec<_> = qualified.split('.').collect();
        holders.pop();
        let stem = file_stem(&file.path);
        let mut around: Vec<_> = file.path.split('/').collect();
        around.pop();
        around.extend(file.unit.package.iter().flat_map(|package| package.as_str().split('.')));
        // A class's file has its name, and does not make its nested classes' members its own.
        around.extend(Some(stem).filter(|stem| holders.first() != Some(stem)));
        let Some((last, rest)) = qualifiers.split_last() else { return true };
        let is_direct = holders.last().is_none_or(|holder| holder == last || !self[self.parent(sym)].kind.is_class());
        let mut words = around.into_iter().chain(holders);
        is_direct && rest.iter().chain([last]).all(|qualifier| words.any(|word| word == qualifier))
    }
}

impl Resolver<'_> {
    /// The symbols that `query` names. Locals and plain keys count only where nothing else does.
    pub fn symbols(&self, query: &Query, within: Option<FileId>) -> Vec<Sym> {
        let program = self.program;
        let named = program.defined_as(query.name).filter(|sym| within.is_none_or(|file| sym.file == file));
        let named: Vec<_> = named
            .filter(|sym| !self.is_only_an_alias(*sym) && program.is_qualified_by(*sym, &query.qualifiers))
            .collect();
        let is_symbol = |sym: &Sym| self.unit(sym.file).is_symbol(sym.def) && program[*sym].kind != DefKind::Impl;
        let is_lesser =
            |sym: &Sym| program[*sym].kind == DefKind::Property || within.is_some() && program[*sym].kind.is_variable();
        let found = [&is_symbol as &dyn Fn(&Sym) -> bool, &is_lesser]
            .map(|test| named.iter().copied().filter(test).collect::<Vec<_>>());
        found.into_iter().find(|found| !found.is_empty()).unwrap_or_else(|| self.inherited(query))
    }

    fn is_only_an_alias(&self, sym: Sym) -> bool {
        let definition = &self.program[sym];
        definition.kind == DefKind::Property
            && definition.value.is_some_and(|value| self.unit(sym.file)[value].name() == Some(definition.name))
    }

    /// `Type.member`, where the member is declared by a base of the type.
    fn inherited(&self, query: &Query) -> Vec<Sym> {
        let Some(class) = query.qualifiers.last() else { return Vec::new() };
        let classes = self.program.defined_as(class.as_str().into()).filter(|sym| self.program[*sym].kind.is_class());
        let members = classes.flat_map(|class| {
            let ancestry = self.ancestry(class);
            let declared = ancestry.iter().filter_map(|base| {
                if let Value::Instance(base, _) = base { Some(self.declared(*base, query.name)) } else { None }
            });
            declared.into_iter().find(|members| !members.is_empty()).unwrap_or_default()
        });
        members.filter(|sym| !self.program.is_library(sym.file)).collect()
    }

    /// What the uses of `name` in a file refer to, on one line or on any.
    pub fn used_as(&self, name: Name, file: FileId, line: Option<u32>) -> Vec<Sym> {
        fn gather(found: &Found, into: &mut Vec<Sym>) {
            match found {
                Found::Def(sym, _) => into.push(*sym),
                Found::Each(all) | Found::Unsure(all) => all.iter().for_each(|found| gather(found, into)),
                Found::Unknown | Found::Other(_) => {}
            }
        }
        let (unit, mut used) = (self.unit(file), Vec::new());
        for expr in self.program[file].mentions(name).filter(|expr| line.is_none_or(|line| unit[*expr].line == line)) {
            let found = self.binding(file.site(expr));
            let aliased = found.sym().filter(|sym| self.is_only_an_alias(*sym)).and_then(|sym| self.sole_value(sym));
            gather(&aliased.map_or(found, |value| self.binding(value)), &mut used);
        }
        used.retain(|sym| !self.program.is_library(sym.file));
        used.sort();
        used.dedup();
        used
    }

    /// Keeps one of the definitions that are the same thing to a caller: a class for its constructors,
    /// a function for its signatures, and a method for those that override it.
    pub fn distinct(&self, symbols: &[Sym]) -> Vec<Sym> {
        let program = self.program;
        let stands_for = |one: Sym, other: Sym| {
            let is_sibling = program.parent(one) == program.parent(other) && program[one].kind == program[other].kind;
            let rank = |sym: Sym| (program[sym].is(Flags::ABSTRACT | Flags::SETTER), sym);
            program[other].kind == DefKind::Constructor && program.parent(other) == one
                || is_sibling
                    && self.is_dynamic(one.file)
                    && !program[one].is(Flags::LOCAL)
                    && program[one].is(Flags::STATIC) == program[other].is(Flags::STATIC)
                    && rank(one) < rank(other)
                || program[other].shape().stands_for == Some(one.def) && one.file == other.file
                || program[one].is(Flags::ABSTRACT) && self.overrides(other, one) && !self.overrides(one, other)
        };
        // Comparing each with each is for a handful.
        if symbols.len() > 200 {
            return symbols.to_vec();
        }
        symbols
            .iter()
            .copied()
            .filter(|other| !symbols.iter().any(|one| one != other && stands_for(*one, *other)))
            .collect()
    }
}
