//! Reading the arguments of Java's annotations.

use throughline_program::{Frame, Resolver, Site, Sym};
use throughline_syntax::{ExprKind, Unit};

use crate::Place;
use crate::code::called_name;

#[derive(Clone, Copy)]
pub(super) struct Annotation<'p> {
    resolver: &'p Resolver<'p>,
    pub site: Site,
}

impl<'p> Annotation<'p> {
    pub fn on(resolver: &'p Resolver<'p>, sym: Sym, name: &str) -> Option<Self> {
        let expr = resolver.program.unit(sym.file).annotation(sym.def, name)?;
        Some(Self { resolver, site: sym.file.site(expr) })
    }

    /// The first of `names` that is there.
    pub fn among(resolver: &'p Resolver<'p>, sym: Sym, names: &str) -> Option<Self> {
        names.split(' ').find_map(|name| Self::on(resolver, sym, name))
    }

    /// Those that are repeated, or stand inside another.
    pub fn all_on(resolver: &'p Resolver<'p>, sym: Sym, name: &str) -> Vec<Self> {
        let unit = resolver.program.unit(sym.file);
        let parts = unit[unit[sym.def].annotations].iter().flat_map(|it| unit.descendants(*it));
        let calls = parts.filter(|it| matches!(unit[*it].kind, ExprKind::Call { .. }));
        calls.map(|it| Self { resolver, site: sym.file.site(it) }).filter(|it| it.name() == name).collect()
    }

    fn unit(self) -> &'p Unit {
        self.resolver.program.unit(self.site.file)
    }

    pub fn name(self) -> &'static str {
        called_name(self.unit(), self.site.expr)
    }

    pub fn argument(self, key: &str) -> Option<Site> {
        let unit = self.unit();
        let bare = unit.arguments(self.site.expr).first().copied();
        let bare = bare.filter(|it| key == "value" && !matches!(unit[*it].kind, ExprKind::Keyword { .. }));
        unit.keyword(self.site.expr, key).or(bare).map(|expr| self.site.file.site(expr))
    }

    /// A list of one may be written without its braces.
    pub fn items(self, key: &str) -> Vec<Site> {
        let Some(site) = self.argument(key) else { return Vec::new() };
        match self.unit()[site.expr].kind {
            ExprKind::List(items) => self.unit()[items].iter().map(|it| site.file.site(*it)).collect(),
            _ => vec![site],
        }
    }

    pub fn texts(self, key: &str) -> Vec<(String, Place)> {
        let text = |site| Some((self.resolver.constant(site)?.text, Place::of_site(self.resolver.program, site)));
        self.items(key).into_iter().filter_map(text).filter(|(text, _)| !text.is_empty()).collect()
    }

    pub fn text(self, key: &str) -> Option<String> {
        self.texts(key).into_iter().next().map(|(text, _)| text)
    }

    /// The name of a table or a column, which JPA calls `name` and Spring Data `value`.
    pub fn given_name(self) -> Option<(String, Place)> {
        self.texts("name").into_iter().chain(self.texts("value")).next()
    }

    /// Whether the argument is or holds this constant of an enum.
    pub fn says(self, key: &str, constant: &str) -> bool {
        self.items(key).iter().any(|it| self.unit()[it.expr].name().is_some_and(|name| name == constant))
    }

    pub fn flag(self, key: &str) -> Option<bool> {
        self.argument(key).map(|it| matches!(self.unit()[it.expr].kind, ExprKind::Bool(true)))
    }

    pub fn nested(self, key: &str) -> Vec<Self> {
        self.items(key).into_iter().map(|site| Self { site, ..self }).collect()
    }

    pub fn class(self, key: &str) -> Option<Sym> {
        let site = self.argument(key)?;
        self.resolver.classes_in(site, &Frame::of(site.file.module())).pop()
    }
}
