//! Looking up a member of a value.

use std::rc::Rc;

use throughline_syntax::{DefKind, ExprKind, Family, Flags, Name};

use super::value::THIS;
use super::{Env, Found, Resolver, Value, Want};
use crate::model::{Site, Sym};

impl Resolver<'_> {
    pub(crate) fn member(&self, family: Family, receiver: &Value, name: Name, want: Want) -> Found {
        let is_dynamic = matches!(family, Family::Script | Family::Python);
        let of = |other: &Value| self.deeper(|| self.member(family, other, name, want));
        match receiver {
            Value::Unknown | Value::Null => Found::Unknown,
            Value::Library(module) if name == "default" && family == Family::Script => {
                Found::Other(Value::Library(*module))
            }
            Value::Library(package) if family == Family::Java => {
                Found::Other(Value::Library(format!("{package}.{name}").as_str().into()))
            }
            Value::Library(_) if let Some(found) = self.member_of_logged_in(receiver, name, want) => found,
            Value::Library(package) => self.library(family, package, name, want),
            Value::Foreign(..) if is_dynamic => Found::Other(Value::Unknown),
            Value::Foreign(_, arguments) => Found::Other(Value::Foreign(Name::default(), arguments.clone())),
            Value::Module(module) if family == Family::Python => self.python_module_member(*module, name, want),
            Value::Module(module) => self.exported(*module, name, want),
            Value::Package(folder) => match family {
                Family::Go => self.go_package_member(*folder, name),
                Family::Python => self.python_submodule(folder, name),
                _ => Found::Unknown,
            },
            Value::Class(class) | Value::Function(class, _) if name == "prototype" && want != Want::Write => {
                Found::Other(Value::instance(*class))
            }
            Value::Class(class) if name == "__class__" => Found::Other(Value::Class(*class)),
            Value::Instance(class, _) if matches!(name.as_str(), "__class__" | "constructor") && is_dynamic => {
                Found::Other(Value::Class(*class))
            }
            Value::Class(class) => self.member_in(family, &self.ancestry(*class), receiver, name, want),
            Value::Instance(class, env) => {
                let ancestry = self.ancestry(*class);
                let seen: Rc<[_]> = if env.0.is_empty() {
                    ancestry
                } else {
                    ancestry.iter().map(|it| self.substitute(it, env)).collect()
                };
                self.member_in(family, &seen, receiver, name, want)
            }
            Value::Function(holder, _) | Value::Object(holder) => {
                let own = self.declared(*holder, name).into_iter().map(|sym| (sym, Env::default())).collect();
                self.choose(own, want).or_else(|| match receiver {
                    Value::Object(_) => self.spread_member(*holder, name, want),
                    _ => Found::Unknown,
                })
            }
            Value::Component(component) => self.component_member(*component, name, want),
            Value::Refs(component) => self.template_ref(*component, name).map_or(Found::Unknown, Found::Other),
            Value::Sequence(_) | Value::Tuple(_) | Value::Mapping(_) => {
                self.collection_member(family, receiver, name, want)
            }
            Value::Union(alternatives) => Found::each(alternatives.iter().map(of)),
            Value::Intersection(parts) => {
                let found: Vec<_> = parts.iter().map(of).collect();
                let declared = found
                    .iter()
                    .find(|found| !matches!(found, Found::Unknown | Found::Other(Value::Unknown | Value::Foreign(..))));
                let all_outside = found.iter().all(|found| *found != Found::Unknown);
                declared.or(found.first().filter(|_| all_outside)).cloned().unwrap_or_default()
            }
            Value::Parameter(parameter) => match self.bound(*parameter) {
                Value::Unknown if !is_dynamic => Found::Other(Value::Unknown),
                bound => of(&bound),
            },
        }
    }

    /// The members of one name that `holder` itself declares.
    pub(crate) fn declared(&self, holder: Sym, name: Name) -> Vec<Sym> {
        let mut members: Vec<_> =
            self.unit(holder.file).members_named(holder.def, name).map(|def| holder.file.sym(def)).collect();
        if members.is_empty() && self.family(holder.file) == Family::Go {
            members = self.go_methods(holder, name);
        }
        members
    }

    /// `ancestry` is that of `receiver`, or the end of it.
    pub(super) fn member_in(
        &self,
        family: Family,
        ancestry: &[Value],
        receiver: &Value,
        name: Name,
        want: Want,
    ) -> Found {
        let mut namesakes: Vec<(Sym, Env)> = Vec::new();
        // Only Java gathers overloads from several classes.
        let gathers = family == Family::Java && matches!(want, Want::Call(_));
        for ancestor in ancestry {
            let Value::Instance(class, env) = ancestor else {
                if matches!(ancestor, Value::Object(_) | Value::Intersection(_))
                    && let Some(found) = self.deeper(|| self.member(family, ancestor, name, want)).known()
                {
                    return found;
                }
                continue;
            };
            for member in self.declared(*class, name) {
                let env = env.with([(THIS, receiver.clone())]);
                let is_overridden = || {
                    namesakes.iter().any(|(nearer, _)| {
                        self.program.parent(*nearer) != *class && self.has_same_parameters(*nearer, member)
                    })
                };
                if family != Family::Java || self.is_java_candidate(member, want) && !is_overridden() {
                    namesakes.push((member, env));
                }
            }
            // A field that a subclass only assigns is the one that its base declares.
            let is_only_assigned = namesakes
                .iter()
                .all(|(sym, _)| self.program[*sym].is(Flags::ASSIGNED) && self.program[*sym].kind == DefKind::Field);
            if !namesakes.is_empty() && !gathers && !is_only_assigned {
                break;
            }
        }
        if let Some(declared) = namesakes
            .iter()
            .position(|(sym, _)| !self.program[*sym].is(Flags::ASSIGNED) && self.program[*sym].ty.is_some())
        {
            namesakes.drain(..declared);
        } else if !gathers && let Some(nearest) = namesakes.first().map(|(sym, _)| self.holder(*sym)) {
            namesakes.retain(|(sym, _)| self.holder(*sym) == nearest);
        }
        let found = match (want, &namesakes[..]) {
            (Want::Call(call), [_, ..]) if gathers => self.overload(namesakes, call),
            (_, [_, _, ..]) if family == Family::Go => {
                Found::each(namesakes.into_iter().map(|(sym, env)| Found::Def(sym, env)))
            }
            _ => self.choose(namesakes, want),
        };
        found.or_else(|| self.undeclared_member(family, ancestry, name, want))
    }

    fn is_java_candidate(&self, member: Sym, want: Want) -> bool {
        let definition = &self.program[member];
        match want {
            Want::Call(call) => {
                definition.kind == DefKind::Method && (call.file == member.file || !definition.is(Flags::PRIVATE))
            }
            Want::Type => definition.kind.is_type(),
            Want::Value | Want::Write => !definition.kind.is_callable(),
        }
    }

    /// A member that no class of the project declares.
    fn undeclared_member(&self, family: Family, ancestry: &[Value], name: Name, want: Want) -> Found {
        let outside = ancestry.iter().filter(|ancestor| match ancestor {
            Value::Instance(class, _) => self.program.is_library(class.file),
            _ => true,
        });
        let outside: Vec<_> = outside.collect();
        match (family, ancestry.first()) {
            (Family::Python, _) if let Some(found) = self.sqlalchemy_member(ancestry, name) => found,
            _ if ancestry.contains(&Value::Unknown) => Found::Unknown,
            (Family::Java | Family::Go, _) => {
                let arguments = outside.iter().flat_map(|ancestor| self.type_arguments(ancestor));
                Found::Other(Value::Foreign(Name::default(), arguments.collect()))
            }
            // Templates and stores unwrap a ref.
            (_, Some(boxed @ Value::Instance(class, _)))
                if self.program.is_library(class.file) && self.program[*class].name.ends_with("Ref") =>
            {
                self.deeper(|| {
                    self.member(family, self.type_arguments(boxed).first().unwrap_or(&Value::Unknown), name, want)
                })
            }
            _ if !outside.is_empty() => Found::Other(Value::Unknown),
            _ => Found::Unknown,
        }
    }

    fn collection_member(&self, family: Family, collection: &Value, name: Name, want: Want) -> Found {
        let (class, arguments) = match (family, collection) {
            (Family::Script, Value::Mapping(parts)) => {
                return if parts[1].is_known() { Found::Other(parts[1].clone()) } else { Found::Unknown };
            }
            (Family::Python, Value::Mapping(parts)) => ("dict", parts.to_vec()),
            (Family::Python, _) => ("list", vec![self.element(family, collection)]),
            (Family::Script, _) => ("Array", vec![self.element(family, collection)]),
            _ => return Found::Other(if name == "clone" { Value::Unknown } else { Value::foreign("int") }),
        };
        let Some(&class) = self.program.described(family, "", class.into()).first() else { return Found::Unknown };
        let described = Value::Instance(class, self.applied(class, arguments));
        self.member_in(family, std::slice::from_ref(&described), &described, name, want)
    }

    /// A member of the type that an earlier `instanceof` or `isinstance` tests the variable for.
    pub(super) fn narrowed(&self, object: Site, name: Name, want: Want) -> Found {
        let (file, unit) = (object.file, self.unit(object.file));
        let Some(subject) = unit.dotted(object.expr) else { return Found::Unknown };
        let function = unit.function_around(unit[object.expr].owner);
        let first_line = function.map_or(0, |function| unit[function].start_line);
        let earlier = unit.exprs_before(object.expr).take_while(|(_, expr)| expr.line >= first_line).take(2000);
        let mut tests = earlier.filter_map(|(id, expr)| {
            let (tested, class) = match (expr.kind, unit.arguments(id)) {
                (ExprKind::Binary { operator, left, right }, _) if operator == "instanceof" => (left, right),
                (ExprKind::Call { callee, .. }, [tested, class])
                    if unit[callee].name().is_some_and(|it| it == "isinstance") =>
                {
                    (*tested, *class)
                }
                _ => return None,
            };
            (unit.dotted(tested)? == subject).then(|| self.type_at(file.site(class)))
        });
        tests
            .find_map(|class| {
                self.member(self.family(file), &class, name, want).known().filter(|it| !matches!(it, Found::Other(_)))
            })
            .unwrap_or_default()
    }
}
