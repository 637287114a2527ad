//! Whether one mention is a use of one definition. There are three answers: it is, it is not, and
//! the code does not say.

use throughline_syntax::{DefKind, ExprKind, Family, Flags, Role};

use crate::model::{Site, Sym};
use crate::resolve::{Env, Found, Resolver, Value, Want};

pub(super) struct Target {
    pub sym: Sym,
    /// The definitions that are one symbol with it: overload signatures, a getter and its setter, a field's accessors.
    pub forms: Vec<Sym>,
    /// The class that a constructor is called through.
    pub class: Option<Sym>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    Unrelated,
    Possible,
    /// It makes a subclass, which may be built with the constructor that is looked for.
    Inherits(Sym),
    /// No use, but what it is given to may be.
    PassesOn,
    Resolved(Option<Sym>),
}

impl Target {
    pub fn new(resolver: &Resolver, sym: Sym) -> Self {
        let (program, unit) = (resolver.program, resolver.unit(sym.file));
        let definition = &program[sym];
        let mut forms = vec![sym];
        if resolver.is_dynamic(sym.file) && !definition.is(Flags::LOCAL) {
            let is_alike = |other: &Sym| {
                let other = &program[*other];
                other.kind == definition.kind && other.is(Flags::STATIC) == definition.is(Flags::STATIC)
            };
            forms.extend(resolver.declared(program.parent(sym), definition.name).into_iter().filter(is_alike));
        }
        if definition.kind == DefKind::Field {
            forms.extend(
                unit.definitions()
                    .filter(|(_, it)| it.shape().stands_for == Some(sym.def))
                    .map(|(def, _)| sym.file.sym(def)),
            );
        }
        Self { sym, forms, class: (definition.kind == DefKind::Constructor).then(|| program.parent(sym)) }
    }
}

impl Resolver<'_> {
    pub(super) fn judge(&self, site: Site, target: &Target) -> Verdict {
        let [here, there] = [site.file, target.sym.file].map(|file| self.unit(file).language);
        if here.family == Family::Outline || here.family != there.family {
            let share_a_machine = matches!((here.name, there.name), ("Java", "Kotlin") | ("Kotlin", "Java"));
            return if here.name == there.name || share_a_machine { Verdict::Possible } else { Verdict::Unrelated };
        }
        if self.is_definition_of(site, target.sym) {
            return Verdict::Unrelated;
        }
        self.judge_found(site, site, &self.binding(site), target)
    }

    /// The `a.b` of `a.b = function () {…}`, or the assignment that creates a field.
    fn is_definition_of(&self, site: Site, sym: Sym) -> bool {
        let (unit, definition) = (self.unit(site.file), &self.program[sym]);
        let assigned = unit[site.expr].parent.and_then(|parent| match unit[parent].kind {
            ExprKind::Assign { value, .. } if site.file == sym.file && unit[site.expr].role == Role::Write => {
                Some(value)
            }
            _ => None,
        });
        assigned.is_some_and(|value| definition.kind.is_callable() && definition.value == Some(value))
    }

    /// `found` is what `link` names. That is `site` itself, or an expression that gave `site`'s variable its value.
    fn judge_found(&self, site: Site, link: Site, found: &Found, target: &Target) -> Verdict {
        let judged = |all: &[Found]| {
            all.iter().map(|found| self.judge_found(site, link, found, target)).max().unwrap_or(Verdict::Unrelated)
        };
        match found {
            Found::Def(sym, env) => self.judge_definition(site, link, *sym, env, target),
            Found::Each(all) => judged(all),
            Found::Unsure(all) => judged(all).min(Verdict::Possible),
            Found::Unknown if self.could_name(link, target) => Verdict::Possible,
            Found::Other(_) if self.could_name(link, target) && self.could_reach_through_library(link, target) => {
                Verdict::Possible
            }
            Found::Other(Value::Library(path)) if self.could_be_imported_as(path, target.sym) => Verdict::Possible,
            Found::Unknown | Found::Other(_) => Verdict::Unrelated,
        }
    }

    fn judge_definition(&self, site: Site, link: Site, sym: Sym, env: &Env, target: &Target) -> Verdict {
        let (definition, role) = (&self.program[sym], self.program[site].role);
        if target.forms.contains(&sym) {
            return Verdict::Resolved((definition.name != self.program[target.sym].name).then_some(sym));
        }
        if let Some(class) = target.class.filter(|_| definition.kind.is_class()) {
            return self.judge_construction(site, sym, class, target);
        }
        if self.program.is_library(sym.file) {
            return self.judge_found(site, link, &Found::Other(Value::Unknown), target);
        }
        if self.implements(sym, env, target.sym)
            || self.overrides(target.sym, sym) && self.can_dispatch(link, env, target)
        {
            return Verdict::Resolved(Some(sym));
        }
        if self.could_stand_in(target.sym, sym) {
            return Verdict::Possible;
        }
        let is_used = matches!(role, Role::Callee | Role::Constructed | Role::Markup);
        if self.wraps(sym, target) {
            let held = matches!(self.value(link), Value::Function(held, _) if target.forms.contains(&held));
            return if !is_used {
                Verdict::PassesOn
            } else if held {
                Verdict::Resolved(None)
            } else {
                Verdict::Possible
            };
        }
        if !definition.kind.is_variable()
            || self.family(sym.file) == Family::Java
            || !is_used && definition.kind != DefKind::Property && !self.is_taken_apart(sym)
        {
            return Verdict::Unrelated;
        }
        let aliased = self.sole_value(sym).filter(|value| self.program[*value].name().is_some());
        let through_alias =
            aliased.and_then(|value| self.deeper(|| Some(self.judge_found(site, value, &self.binding(value), target))));
        let held = if is_used { self.value(link) } else { Value::Unknown };
        let through_value = held.alternatives().iter().filter_map(|value| match value {
            Value::Function(held, env) => self.deeper(|| Some(self.judge_definition(site, link, *held, env, target))),
            Value::Class(held) => {
                self.deeper(|| Some(self.judge_definition(site, link, *held, &Env::default(), target)))
            }
            _ => None,
        });
        through_value.chain(through_alias).max().unwrap_or(Verdict::Unrelated)
    }

    /// A call of an implementation is a use of the abstract method. The receiver's class may inherit the
    /// one from its base, and take the other from an interface.
    fn implements(&self, method: Sym, env: &Env, declared: Sym) -> bool {
        let (own, holder) = (&self.program[method], self.program.parent(declared));
        let is_inherited = || match env.receiver() {
            Some(Value::Instance(class, _))
                if own.name == self.program[declared].name && self.family(method.file) != Family::Go =>
            {
                self.derives(*class, holder)
                    && !self.derives(holder, self.holder(method))
                    && (self.is_dynamic(method.file) || self.has_same_parameters(method, declared))
            }
            _ => false,
        };
        let is_abstract = self.program[declared].is(Flags::ABSTRACT) || self.program[holder].kind == DefKind::Interface;
        is_abstract && (self.overrides(method, declared) || is_inherited())
    }

    /// Whether `variable` is the `a` of `const { a } = …`.
    fn is_taken_apart(&self, variable: Sym) -> bool {
        self.sole_value(variable).is_some_and(|value| match self.program[value].kind {
            ExprKind::Field { object, .. } => self.unit(value.file)[object].name().is_some_and(|name| name.is_empty()),
            _ => false,
        })
    }

    fn judge_construction(&self, site: Site, built: Sym, class: Sym, target: &Target) -> Verdict {
        let (unit, expr) = (self.unit(site.file), &self.program[site]);
        let call = unit.call_of(site.expr).filter(|_| expr.role != Role::Annotation).map(|call| site.file.site(call));
        let is_reference = matches!(expr.kind, ExprKind::MethodRef { .. });
        match call.or(is_reference.then_some(site)) {
            Some(call) => match self.constructor(built, Want::Call(call)) {
                Found::Unknown => Verdict::Unrelated,
                found => self.judge_found(site, site, &found, target),
            },
            None if !self.derives(built, class) => Verdict::Unrelated,
            // A Java subclass runs the constructor that takes nothing, unless it says otherwise.
            None if expr.role == Role::Supertype && !self.is_dynamic(site.file) && self.takes(target.sym, 0) => {
                Verdict::Possible
            }
            None if expr.role == Role::Supertype && self.is_dynamic(site.file) => {
                Verdict::Inherits(site.file.sym(expr.owner))
            }
            None => Verdict::PassesOn,
        }
    }

    /// Whether the receiver of a call that is bound to a base's method can be of the target's class.
    fn can_dispatch(&self, site: Site, env: &Env, target: &Target) -> bool {
        let is_super =
            matches!(self.program[site].kind, ExprKind::Field { object, .. } if self.is_super(site.file.site(object)));
        let class = self.holder(target.sym);
        !is_super
            && match env.receiver() {
                Some(Value::Instance(seen, _) | Value::Class(seen)) if self.family(site.file) != Family::Go => {
                    self.derives(class, *seen)
                }
                _ => true,
            }
    }
}
