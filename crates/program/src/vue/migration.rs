//! What stands between a component and Vue 3's Composition API.

use throughline_syntax::{Attribute, Element, ExprKind, Unit};

use super::{Component, Group};
use crate::model::FileId;
use crate::resolve::Resolver;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub name: &'static str,
    pub line: u32,
    /// Which ref, filter, event or member.
    pub subject: Option<String>,
    pub advice: &'static str,
}

const EVENT_BUS: &str = "removed; use props and emits, or an emitter library";
const REACTIVE: &str = "removed; plain assignment and `delete` are reactive";

/// Members of an instance.
const MEMBERS: [(&str, &str); 11] = [
    ("$refs", "declare a ref() for each; a child in <script setup> must defineExpose what is called on it"),
    ("$set", REACTIVE),
    ("$delete", REACTIVE),
    ("$on", EVENT_BUS),
    ("$once", EVENT_BUS),
    ("$off", EVENT_BUS),
    ("$listeners", "removed; listeners are part of $attrs"),
    ("$children", "removed; use template refs"),
    ("$scopedSlots", "removed; $slots holds every slot, as a function"),
    ("$destroy", "removed; let the parent unmount the component"),
    ("$createElement", "removed; import h"),
];
const HOOKS: [(&str, &str); 4] = [
    ("beforeDestroy", "becomes onBeforeUnmount"),
    ("destroyed", "becomes onUnmounted"),
    ("beforeCreate", "has no Composition API hook; run it in setup"),
    ("created", "has no Composition API hook; run it in setup"),
];
const FILTERS: (&str, &str) = ("filters", "removed; call a function or use a computed value");
const FUNCTIONAL: (&str, &str) = ("functional", "removed; make it a plain component");

impl Obstacle {
    fn new((name, advice): (&'static str, &'static str), line: u32, subject: Option<&str>) -> Self {
        Self { name, line, subject: subject.filter(|it| !it.is_empty()).map(str::to_owned), advice }
    }
}

impl Resolver<'_> {
    /// In the order of their lines.
    pub fn obstacles(&self, file: FileId, component: &Component) -> Vec<Obstacle> {
        let unit = self.unit(file);
        let mut found = in_expressions(unit);
        if let Some(template) = &unit.template {
            found.extend(
                template.filters.iter().map(|it| Obstacle::new(FILTERS, unit[*it].line, unit[*it].name().as_deref())),
            );
            found.extend(
                template
                    .elements
                    .iter()
                    .flat_map(|element| element.attributes.iter().filter_map(|it| in_attribute(unit, element, it))),
            );
            found.extend(template.is_functional.then(|| Obstacle::new(FUNCTIONAL, 1, None)));
        }
        let emits_input = component.group(Group::Emits).any(|event| event.name == "input");
        for member in component.members.iter().filter(|member| member.file == file) {
            let rule = match (member.group, member.name.as_str()) {
                (Group::Filters, _) => FILTERS,
                (Group::Mixins, _) => ("mixins", "setup cannot see a mixin's members; turn it into a composable"),
                (Group::Props, "value") if emits_input => {
                    ("v-model", "the prop becomes modelValue, and the event update:modelValue")
                }
                (Group::Hooks, hook) if let Some(rule) = HOOKS.iter().find(|(name, _)| *name == hook) => *rule,
                _ => continue,
            };
            found.push(Obstacle::new(rule, member.line, Some(member.name.as_str()).filter(|name| *name != rule.0)));
        }
        for (name, advice) in [("model", "removed; use defineModel"), FUNCTIONAL] {
            let option = component.options.filter(|it| it.file == file).and_then(|options| self.option(options, name));
            found.extend(option.map(|option| Obstacle::new((name, advice), self.program[option].line, None)));
        }
        for mixin in component.group(Group::Mixins).filter(|mixin| mixin.file == file) {
            let options = mixin.value.and_then(|site| self.options_in(&self.value(site))).filter(|it| it.file != file);
            let inner =
                options.and_then(|it| self.deeper(|| self.component(it).map(|mixed| self.obstacles(it.file, &mixed))));
            found.extend(inner.into_iter().flatten().map(|it| Obstacle {
                line: mixin.line,
                subject: Some(format!("in {}", mixin.name)),
                ..it
            }));
        }
        for (lost, winner) in &component.clashes {
            let mixin = component.group(Group::Mixins).find(|mixin| Some(&mixin.name) == lost.from.as_ref());
            let line = if winner.file == file { winner.line } else { mixin.map_or(1, |mixin| mixin.line) };
            let subject = format!(
                "{} of {} is replaced by {}",
                lost.name,
                lost.from.as_deref().unwrap_or_default(),
                winner.from.as_deref().unwrap_or("the component")
            );
            found.push(Obstacle::new(
                ("mixin clash", "composables do not override each other; pass the value in or rename one"),
                line,
                Some(&subject),
            ));
        }
        found.sort_by_key(|obstacle| obstacle.line);
        found.dedup();
        found
    }
}

fn in_expressions(unit: &Unit) -> Vec<Obstacle> {
    let found = unit.exprs().filter_map(|(id, expr)| {
        let name = expr.name()?;
        let rule = match MEMBERS.iter().find(|(member, _)| name == *member) {
            Some(rule) => *rule,
            None if !matches!(name.as_str(), "set" | "delete" | "filter") => return None,
            None => match unit.dotted(id)?.as_str() {
                "Vue.set" => ("$set", REACTIVE),
                "Vue.delete" => ("$delete", REACTIVE),
                "Vue.filter" => FILTERS,
                _ => return None,
            },
        };
        let member = expr
            .parent
            .filter(|parent| matches!(unit[*parent].kind, ExprKind::Field { .. }))
            .and_then(|parent| unit[parent].name());
        let event = unit
            .call_of(id)
            .and_then(|call| unit.string(*unit.arguments(call).first()?))
            .filter(|_| rule.1 == EVENT_BUS);
        Some(Obstacle::new(rule, expr.line, member.as_deref().or(event)))
    });
    found.collect()
}

fn in_attribute(unit: &Unit, element: &Element, attribute: &Attribute) -> Option<Obstacle> {
    let has = |wanted: &str| attribute.modifiers.iter().any(|modifier| modifier == wanted);
    let is_repeated = || element.attributes.iter().any(|other| other.directive.is_some_and(|name| name == "for"));
    let (name, value) = (attribute.name.as_str(), &unit[attribute.text]);
    let (rule, subject) = match (attribute.directive.as_deref(), name) {
        (Some("bind"), _) if has("sync") => ((".sync", "becomes v-model:name"), Some(name)),
        (Some("on"), _) if has("native") => {
            ((".native", "removed; an event that the child does not declare in emits is native"), Some(name))
        }
        (Some("on"), _) if attribute.modifiers.iter().any(|it| it.parse::<u8>().is_ok()) => {
            (("key code", "removed; name the key, as in .enter"), Some(name))
        }
        (Some("on"), _) if name.starts_with("hook:") => (("@hook", "the prefix becomes vue:"), Some(name)),
        (Some("if"), _) if is_repeated() => {
            (("v-if with v-for", "v-if now comes first and cannot see the loop's variables"), None)
        }
        (None, "slot-scope") => (("slot-scope", "becomes v-slot on a <template>"), None),
        (None | Some("bind"), "slot") => {
            (("slot", "becomes v-slot:name on a <template>"), Some(value).filter(|_| attribute.directive.is_none()))
        }
        _ => return None,
    };
    Some(Obstacle::new(rule, attribute.line, subject))
}
