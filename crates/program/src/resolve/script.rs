//! JavaScript's rules: exports in both module systems, globals, and `this`.

use std::rc::Rc;

use throughline_core::text::listed;
use throughline_syntax::{DefId, DefKind, ExprKind, Family, Flags, Name, Role};

use super::{Env, Found, Resolver, Value, Want};
use crate::model::{FileId, Site, Sym, WHOLE_MODULE};

const BUILT_IN: &str = "console JSON Math Date Number String Boolean Symbol BigInt RegExp Error TypeError Reflect Intl Buffer \
    process document navigator location history localStorage sessionStorage URL URLSearchParams FormData Blob fetch \
    setTimeout setInterval clearTimeout clearInterval parseInt parseFloat";

/// A name that more members are assigned than this is too common to follow.
const WRITE_LIMIT: usize = 64;

impl Resolver<'_> {
    pub(super) fn script_name(&self, site: Site, name: Name, want: Want) -> Found {
        if self.unit(site.file).is_in_template(site.expr)
            && let Some(found) = self.template_name(site, name, want).known()
        {
            return found;
        }
        let described = self.choose_among(self.program.described(Family::Script, "", name), want);
        described.or_else(|| self.global(site.file, name, want)).or_else(|| match name.as_str() {
            "window" | "globalThis" | "global" => Found::Other(Value::Package(Name::default())),
            _ if want == Want::Type || listed(&name, BUILT_IN) => Found::Other(Value::Library(name)),
            _ => Found::Unknown,
        })
    }

    /// What a file that is no module declares for all, or what a build plugin imports into every file.
    pub(super) fn global(&self, from: FileId, name: Name, want: Want) -> Found {
        if self.program.is_library(from) {
            return Found::Unknown;
        }
        let packages = &self.program.layout.script;
        let path = &self.program[from].path;
        let declaring = self.remember(&self.top_level, name, || {
            let files =
                self.program.files_naming(name).iter().copied().filter(|file| self.family(*file) == Family::Script);
            let is_declared = |file: &FileId| {
                let unit = self.unit(*file);
                let mut kinds = unit.members_named(DefId::MODULE, name).map(|def| unit[def].kind);
                kinds.any(|kind| kind == DefKind::Export || kind != DefKind::Import && !self.program[*file].is_module)
            };
            files.filter(is_declared).collect()
        });
        let neighbours = declaring
            .iter()
            .copied()
            .filter(|file| packages.package_of(&self.program[*file].path) == packages.package_of(path));
        let is_nuxt = packages.depends_on(path, "nuxt");
        let declared = neighbours.filter_map(|file| {
            let unit = self.unit(file);
            let own: Vec<_> = unit.members_named(DefId::MODULE, name).map(|def| file.sym(def)).collect();
            let is_offered =
                || ["composables/", "utils/", "stores/"].iter().any(|folder| self.program[file].path.contains(folder));
            match own.iter().find(|sym| self.program[**sym].kind == DefKind::Export) {
                Some(export) => (is_nuxt && is_offered()).then(|| self.through(*export, Env::default(), want)),
                None => Some(self.choose_among(own, want)),
            }
        });
        Found::unsure(declared).or_else(|| {
            let imports_for_all =
                is_nuxt || packages.depends_on(path, "unplugin-auto-import") || self.unit(from).template.is_some();
            self.choose_among(
                if imports_for_all { self.program.described(Family::Script, "vue", name) } else { Vec::new() },
                want,
            )
        })
    }

    /// The exports of a module under one name, through `export *`.
    fn exports(&self, file: FileId, name: Name) -> Option<Vec<Sym>> {
        self.remember(&self.exports, (file, name), || {
            let unit = self.unit(file);
            let own = unit.members_named(DefId::MODULE, name).filter(|def| unit[*def].kind == DefKind::Export);
            let passed_on = || {
                unit.wildcards.iter().filter(|_| name != "default" && name != WHOLE_MODULE).find_map(|wildcard| {
                    let Value::Module(module) = self.module_at(file.site(*wildcard)) else { return None };
                    self.exports(module, name)
                })
            };
            Some(own.map(|def| file.sym(def)).collect::<Vec<_>>()).filter(|own| !own.is_empty()).or_else(passed_on)
        })
    }

    /// The module that a variable holds whole. It may have named exports beside the one that it is.
    pub(super) fn required_by(&self, variable: Site) -> Option<FileId> {
        let ExprKind::Name { binding: Some(def), .. } = self.program[variable].kind else { return None };
        match self.module_at(self.sole_value(variable.file.sym(def))?) {
            Value::Module(module) => Some(module),
            _ => None,
        }
    }

    /// What `require` gives.
    pub(super) fn whole_module(&self, module: FileId, want: Want) -> Found {
        let assigned = self.exports(module, WHOLE_MODULE.into()).unwrap_or_default();
        match assigned.last() {
            Some(export) => self.through(*export, Env::default(), want),
            None => Found::Other(Value::Module(module)),
        }
    }

    pub(super) fn exported(&self, module: FileId, name: Name, want: Want) -> Found {
        if name == "default" && self.unit(module).template.is_some() {
            return Found::def(module.module());
        }
        if let Some(exports) = self.exports(module, name) {
            return self.choose_among(exports, want);
        }
        let whole = self.whole_module(module, Want::Value);
        match self.value_of(&whole) {
            // Bundlers give a CommonJS module's exports as its default.
            _ if name == "default" => whole,
            Value::Module(same) if same == module => Found::Unknown,
            value => self.deeper(|| self.member(Family::Script, &value, name, want)),
        }
    }

    pub(crate) fn script_this(&self, site: Site) -> Value {
        let (file, unit) = (site.file, self.unit(site.file));
        for def in unit.ancestors(unit[site.expr].owner) {
            let (definition, holder) = (&unit[def], file.sym(unit[def].parent));
            let of_holder =
                || if definition.is(Flags::STATIC) { self.symbol_value(holder) } else { Value::instance(holder) };
            if let Some(declared) = definition.shape().receiver.and_then(|this| unit[this].ty) {
                return self.type_at(file.site(declared));
            }
            return match (definition.kind, self.program[holder].kind) {
                (DefKind::Template, _) => Value::Component(file.module()),
                (_, kind) if kind.is_class() => of_holder(),
                (kind, _) if !kind.is_callable() || definition.is(Flags::ARROW) => continue,
                _ if definition.is(Flags::ASSIGNED) => of_holder(),
                (DefKind::Method, DefKind::Object) => self.object_this(holder),
                (_, DefKind::Export) if self.program[holder].name != WHOLE_MODULE => Value::Module(file),
                (DefKind::Function, _) if !unit.members(def).is_empty() => Value::instance(file.sym(def)),
                _ => self.receiver_of_function(file.sym(def)),
            };
        }
        Value::Unknown
    }

    fn object_this(&self, object: Sym) -> Value {
        if let Some(component) = self.component_of_options(object) {
            return Value::Component(component);
        }
        let around = self.program.parent(object);
        let is_its_value =
            self.program[around].value == self.program[object].value && self.program[around].kind.is_variable();
        if is_its_value {
            Value::Intersection([Value::Object(object), self.symbol_value(around)].into())
        } else {
            Value::Object(object)
        }
    }

    /// `this` in `target.name = function () {…}` and in `function () {…}.bind(target)`.
    fn receiver_of_function(&self, function: Sym) -> Value {
        let (file, unit) = (function.file, self.unit(function.file));
        let Some(parent) = unit[function.def].value.and_then(|expr| unit[expr].parent) else { return Value::Unknown };
        let receiver = match unit[parent].kind {
            ExprKind::Assign { target, .. } => match unit[target].kind {
                ExprKind::Field { object, .. } => Some(object),
                _ => None,
            },
            ExprKind::Field { name, .. } if name == "bind" => {
                unit.call_of(parent).and_then(|call| unit.arguments(call).first().copied())
            }
            // `debounce(function () {…})` as a member passes its receiver on.
            ExprKind::Call { .. } if self.program[self.program.parent(function)].kind == DefKind::Property => {
                return self.object_this(self.program.parent(self.program.parent(function)));
            }
            _ => None,
        };
        receiver.map_or(Value::Unknown, |receiver| self.value(file.site(receiver)))
    }

    /// A member that is assigned away from its holder's declaration, perhaps in another file.
    pub(super) fn written_member(&self, site: Site, receiver: &Value, name: Name, want: Want) -> Found {
        if want == Want::Write || !receiver.is_known() {
            return Found::Unknown;
        }
        let writes = self.remember(&self.writes, name, || {
            let written = self.program.mentions(name).filter(|it| self.program[*it].role == Role::Write);
            let with_receivers = written.take(WRITE_LIMIT).filter_map(|write| match self.program[write].kind {
                ExprKind::Field { object, .. } if self.is_dynamic(write.file) => {
                    Some((write, self.value(write.file.site(object))))
                }
                _ => None,
            });
            with_receivers.collect::<Rc<[_]>>()
        });
        let fitting = writes.iter().filter(|(write, holder)| {
            self.family(write.file) == self.family(site.file) && self.is_same_holder(receiver, holder)
        });
        Found::each(fitting.map(|(write, _)| self.assigned_at(*write, want)))
    }

    fn is_same_holder(&self, receiver: &Value, written: &Value) -> bool {
        let pairs =
            receiver.alternatives().iter().flat_map(|one| written.alternatives().iter().map(move |other| (one, other)));
        pairs.into_iter().any(|pair| match pair {
            (Value::Instance(class, _), Value::Instance(base, _)) => self.derives(*class, *base),
            (Value::Unknown | Value::Foreign(..), _) => false,
            (one, other) => one == other,
        })
    }

    /// What the assignment to `target` stores.
    pub(crate) fn assigned_at(&self, target: Site, want: Want) -> Found {
        let unit = self.unit(target.file);
        let Some(ExprKind::Assign { value, .. }) = unit[target.expr].parent.map(|parent| unit[parent].kind) else {
            return Found::Unknown;
        };
        let value = target.file.site(value);
        match self.program[value].kind {
            ExprKind::Function(def) => self.through(target.file.sym(def), Env::default(), want),
            ExprKind::Name { .. } | ExprKind::Field { .. } => self.binding(value),
            _ => Some(self.value(value)).filter(Value::is_known).map_or(Found::Unknown, Found::Other),
        }
    }

    /// A member of an object literal: its own, or else that of the last spread that has it.
    pub(super) fn spread_member(&self, object: Sym, name: Name, want: Want) -> Found {
        let (file, unit) = (object.file, self.unit(object.file));
        let Some(ExprKind::Map { entries, .. }) = unit[object.def].value.map(|expr| unit[expr].kind) else {
            return Found::Unknown;
        };
        let spreads = unit[entries].iter().rev().filter_map(|entry| match unit[*entry].kind {
            ExprKind::Spread(source) if unit[object.def].kind == DefKind::Object => Some(self.value(file.site(source))),
            _ => None,
        });
        let mut found = spreads.map(|source| self.deeper(|| self.member(Family::Script, &source, name, want)));
        found.find(|found| matches!(found, Found::Def(..) | Found::Each(_))).unwrap_or_default()
    }
}
