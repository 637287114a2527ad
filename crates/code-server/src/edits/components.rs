//! What edits change about Vue components: their props and emits, and the names that their templates rely on.

use std::collections::{BTreeMap, BTreeSet};

use throughline_core::text::listed;
use throughline_program::vue::{Component, Group, Member};
use throughline_program::{FileId, Resolver};
use throughline_syntax::{Attribute, DefId, DefKind, ExprId, ExprKind, Family, Flags, Role, Unit};

use super::interface::{Comparison, InterfaceChange, Uses};

/// What Vue lets every template use.
const GLOBALS: &str = "Infinity undefined NaN isFinite isNaN parseFloat parseInt decodeURI decodeURIComponent encodeURI \
    encodeURIComponent Math Number Date Array Object Boolean String RegExp Map Set JSON Intl BigInt Symbol Error console \
    require arguments";

impl Comparison<'_> {
    pub(super) fn prop_and_emit_changes(&self, old_file: FileId, file: FileId) -> Vec<InterfaceChange> {
        let Some(old) = self.before.resolver.component_in(old_file) else { return Vec::new() };
        let new = self.after.resolver.component_in(file).unwrap_or_default();
        let mut changes = Vec::new();
        for (group, kind) in [(Group::Props, "prop"), (Group::Emits, "emit")] {
            let mut sides: BTreeMap<String, [Option<&Member>; 2]> = BTreeMap::new();
            for (side, component) in [&old, &new].into_iter().enumerate() {
                component.group(group).for_each(|it| sides.entry(normal(&it.name)).or_default()[side] = Some(it));
            }
            for (name, [was, is]) in sides {
                let Some(member) = is.or(was) else { continue };
                // `String` and `string` are one type in two notations.
                let [old_form, new_form] = [was, is].map(|it| it.map(declaration));
                if old_form.as_deref().map(normal) == new_form.as_deref().map(normal) {
                    continue;
                }
                let is_gone = is.is_none() && new.unread.is_empty();
                let uses = was.map(|_| self.passing(file, group, &name, is_gone)).unwrap_or_default();
                let place = (is.map_or(file, |it| it.file), member.line);
                changes.push(InterfaceChange {
                    before: old_form,
                    after: new_form,
                    ..self.change(kind, &member.name, place, uses)
                });
            }
        }
        changes
    }

    /// The tags of a component that give it a prop, or listen to one of its events.
    fn passing(&self, component: FileId, group: Group, name: &str, is_gone: bool) -> Uses {
        let (resolver, mut uses) = (&self.after.resolver, Uses::new());
        for user in resolver.used_by(component).into_iter().filter(|it| it.link.is_rendered()) {
            let elements = resolver.program.unit(user.file).template.iter().flat_map(|template| &template.elements);
            let tags = elements.filter(|it| user.name.as_deref().map(normal) == Some(normal(&it.tag)));
            let attributes = tags.flat_map(|element| &element.attributes);
            let passing = attributes.filter(|it| names_meant(it, group).contains(&name.to_owned()));
            uses.extend(passing.map(|attribute| ((user.file, attribute.line), is_gone)));
        }
        uses
    }

    /// In the edited components, and in those that an edited file may be a mixin of.
    pub(super) fn lost_bindings(&self) -> Vec<InterfaceChange> {
        let (before, after) = (&self.before.resolver, &self.after.resolver);
        let edited = self.lines.0.keys().filter_map(|path| after.program.file_at(path));
        let edited = edited.filter(|file| after.program.family(*file) == Family::Script);
        let users = |file| after.used_by(file).into_iter().filter(|it| !it.link.is_rendered()).map(|it| it.file);
        let files: BTreeSet<_> = edited.flat_map(|file| users(file).chain([file])).collect();
        let mut changes = Vec::new();
        for file in files.into_iter().filter(|file| after.program.unit(*file).template.is_some()) {
            let old_file = before.program.file_at(&after.program[file].path);
            let known = old_file.map(|old_file| unbound(before, old_file)).unwrap_or_default();
            let mut lost = unbound(after, file);
            // A tag that never led to a file of the project is a library's.
            let was_own = |tag: &str| {
                old_file.is_some_and(|old| before.uses(old).iter().any(|it| it.name.as_deref() == Some(tag)))
            };
            lost.retain(|name, _| {
                name.strip_prefix('<').map_or(!known.contains_key(name), |tag| was_own(tag.trim_end_matches('>')))
            });
            // A mixin from a library or a spread may hold the name.
            let is_certain = after.component_in(file).is_none_or(|component| component.unread.is_empty());
            for (name, lines) in lost {
                let uses = lines.iter().map(|line| ((file, *line), is_certain)).collect();
                changes.push(self.change("binding", &name, (file, lines[0]), uses));
            }
        }
        changes
    }
}

fn declaration(member: &Member) -> String {
    member.detail.as_ref().map_or(member.name.clone(), |ty| format!("{}: {ty}", member.name))
}

/// `order-id` and `orderId` are one name.
fn normal(name: &str) -> String {
    name.replace(['-', ' '], "").to_lowercase()
}

/// The props or the events of its component that an attribute stands for, in their normal form.
fn names_meant(attribute: &Attribute, group: Group) -> Vec<String> {
    let (name, is_synced) = (normal(&attribute.name), attribute.modifiers.iter().any(|it| *it == "sync"));
    match (group, attribute.directive.map(|it| it.as_str())) {
        (Group::Props, Some("model")) if name.is_empty() => vec!["value".into(), "modelvalue".into()],
        (Group::Emits, Some("model")) if name.is_empty() => vec!["input".into(), "update:modelvalue".into()],
        (Group::Props, None | Some("bind" | "model")) | (Group::Emits, Some("on")) => vec![name],
        (Group::Emits, Some(directive)) if directive == "model" || is_synced => vec![format!("update:{name}")],
        _ => Vec::new(),
    }
}

/// The lines of each name that a component uses and is not known to have: in its template, as `this.name`, or as a `<tag>`.
fn unbound(resolver: &Resolver, file: FileId) -> BTreeMap<String, Vec<u32>> {
    let (unit, component) = (resolver.program.unit(file), resolver.component_in(file).unwrap_or_default());
    let mut names: BTreeMap<String, Vec<u32>> = BTreeMap::new();
    for (id, expr) in unit.exprs().filter(|(_, it)| it.role != Role::Type) {
        let is_known =
            |name: &str| name.starts_with('$') || has(&component, name) || resolver.definition(file.site(id)).is_some();
        let name = match expr.kind {
            ExprKind::Name { name, binding: None }
                if unit.is_in_template(id) && !listed(&name, GLOBALS) && !is_known(&name) =>
            {
                name.to_string()
            }
            ExprKind::Field { object, name } if matches!(unit[object].kind, ExprKind::This) => {
                match is_thisless(unit, id) {
                    true => format!("this.{name} in <script setup>"),
                    false if !is_known(&name) && !is_assigned(unit, &name) => format!("this.{name}"),
                    false => continue,
                }
            }
            _ => continue,
        };
        names.entry(name).or_default().push(expr.line);
    }
    let outside = resolver.outside_tags(file);
    for element in unit.template.iter().flat_map(|it| &it.elements).filter(|it| outside.contains(&it.tag.as_str())) {
        names.entry(format!("<{}>", element.tag)).or_default().push(element.line);
    }
    names
}

fn has(component: &Component, name: &str) -> bool {
    let is_usable = |group| {
        matches!(group, Group::Props | Group::Data | Group::Computed | Group::Methods | Group::Inject | Group::Filters)
    };
    component.members.iter().any(|member| is_usable(member.group) && normal(&member.name) == normal(name))
}

/// As `this.timer = …`, which needs no declaration.
fn is_assigned(unit: &Unit, name: &str) -> bool {
    unit.exprs().any(|(_, it)| match it.kind {
        ExprKind::Field { object, name: own } => {
            it.role == Role::Write && own == name && matches!(unit[object].kind, ExprKind::This)
        }
        _ => false,
    })
}

/// Whether `expr` is in `<script setup>`, and in no method or callback that could be given a `this`.
fn is_thisless(unit: &Unit, expr: ExprId) -> bool {
    let setup = unit.template.as_ref().and_then(|template| template.setup.as_ref());
    let has_this = |def: DefId| {
        let it = &unit[def];
        it.kind.is_class() || matches!(it.kind, DefKind::Method | DefKind::Closure) && !it.is(Flags::ARROW)
    };
    setup.is_some_and(|lines| lines.contains(&unit[expr].line)) && !unit.ancestors(unit[expr].owner).any(has_this)
}
