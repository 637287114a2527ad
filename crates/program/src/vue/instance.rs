//! What `this`, `$refs` and the names in a template mean.

use throughline_core::text::listed;
use throughline_syntax::{DefId, DefKind, ExprKind, Family, Name, Role};

use super::Group;
use crate::model::{FileId, Site, Sym};
use crate::resolve::{Env, Found, Resolver, Value, Want};

const TELLING_OPTIONS: &str = "methods computed mixins props watch created mounted template components setup";

impl Resolver<'_> {
    pub(super) fn looks_like_options(&self, object: Sym) -> bool {
        self.unit(object.file).members(object.def).iter().any(|(name, def)| {
            listed(name, TELLING_OPTIONS) || *name == "data" && self.unit(object.file)[*def].kind.is_callable()
        })
    }

    /// The component that is `this` in a method of `object`.
    pub(crate) fn component_of_options(&self, object: Sym) -> Option<Sym> {
        let (file, unit) = (object.file, self.unit(object.file));
        // `methods: {…}` is one object deep, and `watch: { key: {…} }` two.
        let chain: Vec<_> = unit
            .ancestors(object.def)
            .take_while(|def| matches!(unit[*def].kind, DefKind::Object | DefKind::Property))
            .take(5)
            .collect();
        let group = chain.iter().find(|def| matches!(unit[**def].name.as_str(), "methods" | "computed" | "watch"));
        let options = group.map_or(object, |group| file.sym(unit[*group].parent));
        if unit.template.is_some() && self.default_options(file) == Some(options) {
            return Some(file.module());
        }
        self.looks_like_options(options).then_some(options)
    }

    /// `defineComponent({…})` and `Vue.extend({…})`.
    pub(crate) fn defined_component(&self, call: Site) -> Option<Sym> {
        let unit = self.unit(call.file);
        let callee = unit.head(call.expr);
        let is_definer = matches!(unit[callee].name()?.as_str(), "defineComponent" | "defineNuxtComponent")
            || unit.dotted(callee).is_some_and(|dotted| dotted == "Vue.extend");
        match self.value(call.file.site(*unit.arguments(call.expr).first().filter(|_| is_definer)?)) {
            Value::Component(same) => Some(same),
            options => self.options_in(&options),
        }
    }

    pub(crate) fn component_member(&self, sym: Sym, name: Name, want: Want) -> Found {
        if name == "$refs" {
            return Found::Other(Value::Refs(sym));
        }
        let component = self.component(sym);
        let member = component
            .iter()
            .flat_map(|it| &it.members)
            .find(|it| it.group.is_on_instance() && it.name == name.as_str());
        match member {
            Some(member) => member.sym.map_or(Found::Unknown, Found::def),
            None => self
                .exposed(sym, name, want)
                .or_else(|| self.global_property(sym, name, want))
                .or_else(|| self.global_mixin_member(name)),
        }
    }

    /// What `defineExpose` lets a parent reach.
    fn exposed(&self, component: Sym, name: Name, want: Want) -> Found {
        let (file, unit) = (component.file, self.unit(component.file));
        let callee = self.program[file].mentions("defineExpose".into()).next();
        let exposed = callee.and_then(|callee| unit.arguments(unit.call_of(callee)?).first());
        exposed.map_or(Found::Unknown, |it| self.member(Family::Script, &self.value(file.site(*it)), name, want))
    }

    /// What `Vue.prototype` or `app.config.globalProperties` gives every component of the package.
    fn global_property(&self, component: Sym, name: Name, want: Want) -> Found {
        let package = |file: FileId| self.program.layout.script.package_of(&self.program[file].path);
        let writes = self.program.mentions(name).filter(|site| {
            let unit = self.unit(site.file);
            let ExprKind::Field { object, .. } = unit[site.expr].kind else { return false };
            unit[site.expr].role == Role::Write
                && package(site.file) == package(component.file)
                && unit
                    .dotted(object)
                    .is_some_and(|holder| holder == "Vue.prototype" || holder.ends_with("globalProperties"))
        });
        Found::each(writes.map(|write| self.assigned_at(write, want)))
    }

    fn global_mixin_member(&self, name: Name) -> Found {
        let members = self.program.mentions("mixin".into()).filter_map(|callee| {
            let unit = self.unit(callee.file);
            let [options] = unit.arguments(unit.call_of(callee.expr)?) else { return None };
            let mixin = self.component(self.options_in(&self.value(callee.file.site(*options)))?)?;
            mixin.members.iter().find(|it| it.group.is_on_instance() && it.name == name.as_str())?.sym
        });
        Found::each(members.map(Found::def))
    }

    pub(crate) fn template_name(&self, site: Site, name: Name, want: Want) -> Found {
        let (file, unit) = (site.file, self.unit(site.file));
        if unit.template.as_ref().is_none_or(|template| template.filters.binary_search(&site.expr).is_err()) {
            return self.component_member(file.module(), name, want);
        }
        let component = self.component(file.module());
        let local = component.iter().flat_map(|it| it.group(Group::Filters)).find(|it| it.name == name.as_str());
        local
            .and_then(|filter| filter.sym)
            .map_or_else(|| self.global_filter(name), |sym| Found::Def(sym, Env::default()))
    }

    fn global_filter(&self, name: Name) -> Found {
        let registered = self.program.mentions("filter".into()).filter_map(|callee| {
            let unit = self.unit(callee.file);
            match unit.arguments(unit.call_of(callee.expr)?) {
                [key, filter] if unit.string(*key) == Some(&name) => Some(self.binding(callee.file.site(*filter))),
                // `Vue.filter(key, filters[key])`, in a loop.
                [_, filter] if let ExprKind::Index { object, .. } = unit[*filter].kind => {
                    self.member(Family::Script, &self.value(callee.file.site(object)), name, Want::Value).known()
                }
                _ => None,
            }
        });
        Found::each(registered)
    }

    /// The component that the template puts `ref="name"` on.
    pub(crate) fn template_ref(&self, owner: Sym, name: Name) -> Option<Value> {
        let component = self.component(owner).filter(|_| owner.def == DefId::MODULE)?;
        let tag = component.group(Group::Refs).find(|it| it.name == name.as_str())?.detail.as_ref()?;
        Some(Value::Component(self.rendered(owner.file, tag)?.0))
    }

    /// In `<script setup>`, a variable holds the element whose `ref` names it.
    pub(crate) fn with_template_ref(&self, variable: Sym, value: Value) -> Value {
        let (unit, definition) = (self.unit(variable.file), &self.program[variable]);
        let Some(template) =
            unit.template.as_ref().filter(|it| it.setup.is_some() && definition.parent == DefId::MODULE)
        else {
            return value;
        };
        let named =
            definition.value.and_then(|call| unit.string(*unit.arguments(call).first()?)).unwrap_or(&definition.name);
        let element = template.elements.iter().find(|element| {
            element.attributes.iter().any(|it| it.directive.is_none() && it.name == "ref" && unit[it.text] == *named)
        });
        match (&value, element.and_then(|element| self.rendered(variable.file, &element.tag))) {
            (Value::Instance(holder, _), Some((child, _))) => {
                Value::Instance(*holder, self.applied(*holder, vec![Value::Component(child)]))
            }
            _ => value,
        }
    }
}
