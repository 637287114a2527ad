//! The Composition API: `<script setup>`, and the `setup` option.

use throughline_core::text::listed;
use throughline_syntax::{DefId, DefKind, ExprId, ExprKind, Stmt, Unit};

use super::{Component, Group, Member};
use crate::model::{FileId, Site, Sym};
use crate::resolve::{Resolver, Value};

const STATE: &str = "ref shallowRef reactive shallowReactive customRef $ref";
const WATCHERS: &str = "watch watchEffect watchPostEffect watchSyncEffect";

impl Resolver<'_> {
    pub(super) fn read_script_setup(&self, file: FileId, component: &mut Component) {
        if self.unit(file).template.as_ref().is_some_and(|template| template.setup.is_some()) {
            self.read_bindings(file.module(), None, component);
        }
    }

    /// What the top of `body`, a module or a function, declares and calls.
    pub(super) fn read_bindings(&self, body: Sym, from: Option<&str>, component: &mut Component) {
        let (file, unit) = (body.file, self.unit(body.file));
        let lines =
            unit.template.as_ref().and_then(|template| template.setup.clone()).filter(|_| body.def == DefId::MODULE);
        let is_inside = |line: u32| lines.as_ref().is_none_or(|lines| lines.contains(&line));
        for statement in unit[body.def].shape().body.iter().flat_map(|block| &unit[*block]) {
            let (declared, value) = match *statement {
                Stmt::Declare(def) if is_inside(unit[def].line) => (Some(def), unit[def].value),
                Stmt::Expr(expr) if is_inside(unit[expr].line) => (None, Some(expr)),
                _ => continue,
            };
            for call in value.into_iter().flat_map(|value| unit.descendants(value)) {
                self.read_call(file.site(call), from, component);
            }
            if let Some(def) = declared.filter(|def| !unit[*def].name.is_empty()) {
                component.members.extend(self.binding_member(file.sym(def)).map(|member| member.from(from)));
            }
        }
    }

    fn binding_member(&self, sym: Sym) -> Option<Member> {
        let (unit, definition) = (self.unit(sym.file), &self.program[sym]);
        if definition.kind == DefKind::Function {
            return (!definition.is(throughline_syntax::Flags::ABSTRACT))
                .then(|| self.declared_member(Group::Methods, sym));
        }
        let value = unit.without_casts(definition.value.filter(|_| definition.kind.is_variable())?);
        let maker = maker_of(unit, value)?;
        let is_direct = matches!(unit[value].kind, ExprKind::Call { .. });
        let (group, from) = match maker {
            _ if maker.starts_with("define") || maker == "withDefaults" => return None,
            _ if is_direct && listed(maker, STATE) => (Group::Data, None),
            "computed" | "$computed" => (Group::Computed, None),
            "inject" => (Group::Inject, None),
            _ if matches!(self.symbol_value(sym), Value::Function(..)) => (Group::Methods, Some(maker)),
            _ if maker.starts_with("use") || maker.ends_with("oRefs") || maker == "toRef" => (Group::Data, Some(maker)),
            _ => return None,
        };
        Some(self.declared_member(group, sym).from(from))
    }

    fn read_call(&self, call: Site, from: Option<&str>, component: &mut Component) {
        let (file, unit) = (call.file, self.unit(call.file));
        let ExprKind::Call { callee, args, type_args } = unit[call.expr].kind else { return };
        let ExprKind::Name { name, .. } = unit[callee].kind else { return };
        let first = unit[args].first().map(|argument| file.site(*argument));
        let member = |group, name: &str| Member::at(group, name, file, unit[callee].line).from(from);
        match name.as_str() {
            "defineProps" | "defineEmits" => {
                let group = if name == "defineProps" { Group::Props } else { Group::Emits };
                first.into_iter().for_each(|names| self.read_entries(group, names, None, component));
                for written in &unit[type_args] {
                    if !self.read_type(group, &self.type_at(file.site(*written)), component) {
                        component
                            .unread
                            .push(member(group, &unit.dotted(unit.head(*written)).unwrap_or("a type".into())));
                    }
                }
            }
            "defineModel" => {
                let prop = first.and_then(|name| unit.string(name.expr)).unwrap_or("modelValue");
                component.add_once(member(Group::Props, prop));
                component.add_once(member(Group::Emits, &format!("update:{prop}")));
            }
            "defineOptions" => {
                first
                    .and_then(|it| self.options_in(&self.value(it)))
                    .into_iter()
                    .for_each(|options| self.read_options(options, component));
            }
            watcher if listed(watcher, WATCHERS) => {
                let sources =
                    first.filter(|_| watcher == "watch").map(|source| watched(unit, source.expr)).unwrap_or_default();
                component
                    .members
                    .push(member(Group::Watch, &if sources.is_empty() { watcher.into() } else { sources.join(", ") }));
            }
            hook if hook.strip_prefix("on").is_some_and(|rest| rest.starts_with(char::is_uppercase)) => {
                let is_own =
                    self.binding(file.site(callee)).sym().is_some_and(|sym| !self.program.is_library(sym.file));
                component.members.extend((!is_own).then(|| member(Group::Hooks, hook)));
            }
            _ => {}
        }
    }

    /// The members of a type, or the events of its call signatures. False if some cannot be seen.
    fn read_type(&self, group: Group, ty: &Value, component: &mut Component) -> bool {
        let mut signatures = Vec::new();
        let mut is_whole = true;
        match ty {
            Value::Intersection(parts) | Value::Union(parts) => {
                parts.iter().for_each(|part| is_whole &= self.read_type(group, part, component))
            }
            Value::Function(signature, _) => signatures.push(*signature),
            Value::Instance(class, _) => {
                for ancestor in self.ancestry(*class).iter() {
                    let Value::Instance(holder, _) = ancestor else {
                        is_whole = false;
                        continue;
                    };
                    for (name, def) in self.unit(holder.file).members(holder.def) {
                        match name.as_str() {
                            "()" => signatures.push(holder.file.sym(def)),
                            _ => component.add_once(self.declared_member(group, holder.file.sym(def))),
                        }
                    }
                }
            }
            _ => is_whole = false,
        }
        for signature in signatures {
            let unit = self.unit(signature.file);
            let written = unit[signature.def].shape().parameters.first().and_then(|event| unit[*event].ty);
            for event in written.into_iter().flat_map(|ty| unit.descendants(ty)) {
                unit.string(event)
                    .into_iter()
                    .for_each(|name| component.add_once(Member::at(group, name, signature.file, unit[event].line)));
            }
        }
        is_whole
    }
}

/// The name of the function whose result, or a part of it, `value` is.
fn maker_of(unit: &Unit, mut value: ExprId) -> Option<&'static str> {
    loop {
        value = match unit[value].kind {
            ExprKind::Call { callee, .. } => return unit[callee].name().map(|name| name.as_str()),
            ExprKind::Field { object: whole, .. } | ExprKind::Part { whole, .. } | ExprKind::Await(whole) => whole,
            ExprKind::Name { name, binding: Some(source) } if name.is_empty() => unit[source].value?,
            _ => return None,
        };
    }
}

/// `a`, `() => props.a`, or a list of such.
fn watched(unit: &Unit, source: ExprId) -> Vec<String> {
    let parts = if matches!(unit[source].kind, ExprKind::List(_)) {
        unit[source].kind.children(unit).collect()
    } else {
        vec![source]
    };
    let read = parts.into_iter().flat_map(|part| match unit[part].kind {
        ExprKind::Function(getter) => unit[getter].shape().returns.clone(),
        _ => vec![part],
    });
    let listed =
        read.flat_map(|it| if let ExprKind::List(items) = unit[it].kind { unit[items].to_vec() } else { vec![it] });
    listed.filter_map(|expr| unit.dotted(expr)).collect()
}
