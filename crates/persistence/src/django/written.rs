//! Small questions about how Python code is written, which need nothing to be evaluated.

use throughline_core::files::is_test_file;
use throughline_program::{Nature, Resolver, Site, Sym, Target};
use throughline_syntax::{DefKind, ExprKind, Name};

use super::computed::computed;
use crate::code::{self, members, unhidden};
use crate::naming::last_word;

/// The last name of the library's class or function that `site` means.
pub fn library_name(resolver: &Resolver, site: Site) -> Option<Name> {
    library_path(resolver, site).map(|it| last_word(&it).into())
}

/// Its dotted name, or the last name alone for one whose signature the resolver has.
pub fn library_path(resolver: &Resolver, site: Site) -> Option<Name> {
    resolver.program[site].name()?;
    resolver.natures(site).into_iter().find_map(|nature| match nature {
        Nature::Library(name) => Some(name),
        _ => None,
    })
}

/// The last names of the libraries' classes that `class` derives from.
pub fn bases(resolver: &Resolver, class: Sym) -> Vec<Name> {
    resolver.library_bases(class).iter().map(|it| last_word(it).into()).collect()
}

pub fn own_class(resolver: &Resolver, site: Site) -> Option<Sym> {
    resolver.program[site].name()?;
    resolver.natures(site).into_iter().find_map(|nature| match nature {
        Nature::Class(class) => Some(class),
        _ => None,
    })
}

pub fn callee(resolver: &Resolver, call: Site) -> Option<Site> {
    match resolver.program[call].kind {
        ExprKind::Call { callee, .. } => Some(call.file.site(callee)),
        _ => None,
    }
}

/// The libraries' classes that a call makes an instance of, directly or through a subclass of the project's.
pub fn made_by(resolver: &Resolver, call: Site) -> Vec<Name> {
    let Some(callee) = callee(resolver, call) else { return Vec::new() };
    match own_class(resolver, callee) {
        Some(class) => bases(resolver, class),
        None => Vec::from_iter(library_name(resolver, callee).or(resolver.program[callee].name())),
    }
}

pub fn keyword(resolver: &Resolver, call: Site, name: &str) -> Option<Site> {
    resolver.program.unit(call.file).keyword(call.expr, name).map(|it| call.file.site(it))
}

/// As [`code::argument`].
pub fn argument(resolver: &Resolver, call: Site, position: usize, name: &str) -> Option<Site> {
    code::argument(resolver.program.unit(call.file), call.expr, position, name).map(|it| call.file.site(it))
}

pub fn flag(resolver: &Resolver, site: Option<Site>) -> Option<bool> {
    match resolver.program[site?].kind {
        ExprKind::Bool(value) => Some(value),
        _ => None,
    }
}

pub fn is_set(resolver: &Resolver, call: Site, name: &str) -> bool {
    flag(resolver, keyword(resolver, call, name)) == Some(true)
}

pub fn text(resolver: &Resolver, site: Option<Site>) -> Option<String> {
    computed(resolver, site?, &|_| None)
}

pub fn value_of(resolver: &Resolver, variable: Sym) -> Option<Site> {
    let definition = &resolver.program[variable];
    definition.value.filter(|_| definition.kind.is_variable()).map(|it| variable.file.site(it))
}

/// What the body of `class`, or of its nearest base that does, gives an attribute.
pub fn class_value(resolver: &Resolver, class: Sym, name: &str) -> Option<Site> {
    resolver.members_of(class, name.into()).into_iter().find_map(|it| value_of(resolver, it))
}

pub fn meta(resolver: &Resolver, class: Sym) -> Option<Sym> {
    resolver.members_of(class, "Meta".into()).into_iter().find(|it| resolver.program[*it].kind == DefKind::Class)
}

pub fn meta_value(resolver: &Resolver, class: Sym, name: &str) -> Option<Site> {
    class_value(resolver, meta(resolver, class)?, name)
}

/// The attributes that the bodies of `classes` give values, of each name the first.
pub fn attributes(resolver: &Resolver, classes: &[Sym]) -> Vec<(Sym, Site)> {
    let valued = members(resolver.program, classes.iter().copied()).filter(|it| value_of(resolver, *it).is_some());
    unhidden(resolver.program, valued).into_iter().filter_map(|it| Some((it, value_of(resolver, it)?))).collect()
}

/// `site` and the expressions inside it.
pub fn within<'p>(resolver: &Resolver<'p>, site: Site) -> impl Iterator<Item = Site> + use<'p> {
    resolver.program.unit(site.file).descendants(site.expr).map(move |it| site.file.site(it))
}

/// The values that modules give a setting.
pub fn settings(resolver: &Resolver, name: &str) -> Vec<Site> {
    let program = resolver.program;
    let globals = program.defined_as(name.into()).filter(|it| program[program.parent(*it)].kind == DefKind::Module);
    globals.filter(|it| !is_test_file(&program[it.file].path)).filter_map(|it| value_of(resolver, it)).collect()
}

/// The project's classes that the strings inside `site` name by their dotted paths.
pub fn classes_named_in(resolver: &Resolver, site: Site) -> Vec<Sym> {
    let program = resolver.program;
    let named = |string: Site| {
        let (module, name) = program.unit(string.file).string(string.expr)?.rsplit_once('.')?;
        let Target::File(file) = program.import(site.file, module) else { return None };
        let member = resolver.members_of(file.module(), name.into()).into_iter().next()?;
        Some(member).filter(|it| program[*it].kind == DefKind::Class)
    };
    within(resolver, site).filter_map(named).collect()
}
