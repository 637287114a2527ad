//! Reading a component: its options object or class, its mixins, and what its template adds.

use std::rc::Rc;

use throughline_core::text::listed;
use throughline_syntax::{DefId, DefKind, ExprKind, Flags, Role};

use super::{Component, Group, Member};
use crate::model::{FileId, Site, Sym};
use crate::resolve::{Resolver, Value};

pub(super) const HOOKS: &str = "beforeCreate created beforeMount mounted beforeUpdate updated activated deactivated \
    beforeDestroy destroyed beforeUnmount unmounted errorCaptured renderTracked renderTriggered serverPrefetch \
    beforeRouteEnter beforeRouteUpdate beforeRouteLeave asyncData onLoad onShow onReady onHide onUnload";
const BUILT_IN_DIRECTIVES: &str = "bind on slot model if else else-if for show text html pre cloak once memo is";

const OPTIONS: [(&str, Group); 9] = [
    ("props", Group::Props),
    ("computed", Group::Computed),
    ("methods", Group::Methods),
    ("watch", Group::Watch),
    ("emits", Group::Emits),
    ("inject", Group::Inject),
    ("filters", Group::Filters),
    ("directives", Group::Directives),
    ("components", Group::Components),
];

impl Resolver<'_> {
    /// The component of a Vue file, or the one that a script exports as its default.
    pub fn component_in(&self, file: FileId) -> Option<Rc<Component>> {
        let is_component = self.unit(file).template.is_some()
            || self.default_options(file).is_some_and(|it| self.looks_like_options(it));
        is_component.then(|| self.component(file.module()))?
    }

    /// `sym` is a file's module or an options object.
    pub(crate) fn component(&self, sym: Sym) -> Option<Rc<Component>> {
        self.remember(&self.components, sym, || {
            let is_file = sym.def == DefId::MODULE;
            let options = if is_file { self.default_options(sym.file) } else { Some(sym) };
            let mut component = Component { options, ..Component::default() };
            match options {
                Some(class) if self.program[class].kind == DefKind::Class => self.read_class(class, &mut component),
                Some(object) => self.read_options(object, &mut component),
                None => {}
            }
            if is_file {
                self.read_script_setup(sym.file, &mut component);
                self.read_template(sym.file, &mut component);
            }
            self.read_emitted(if is_file { sym } else { options? }, &mut component);
            self.merge_mixins(&mut component);
            Some(Rc::new(component))
        })
    }

    pub(super) fn default_options(&self, file: FileId) -> Option<Sym> {
        let unit = self.unit(file);
        let exports = ["default", "="].into_iter().flat_map(|name| unit.members_named(DefId::MODULE, name.into()));
        let exported = exports.filter(|def| unit[*def].kind == DefKind::Export).find_map(|def| unit[def].value)?;
        self.options_in(&self.value(file.site(exported)))
    }

    pub(super) fn options_in(&self, value: &Value) -> Option<Sym> {
        match value {
            Value::Component(sym) if sym.def == DefId::MODULE => self.deeper(|| self.default_options(sym.file)),
            Value::Object(sym) | Value::Component(sym) | Value::Class(sym) => {
                Some(*sym).filter(|it| !self.program[*it].kind.is_variable())
            }
            Value::Intersection(parts) => parts.iter().find_map(|part| self.options_in(part)),
            _ => None,
        }
    }

    pub(super) fn option(&self, options: Sym, name: &str) -> Option<Sym> {
        self.declared(options, name.into()).pop()
    }

    pub(super) fn read_options(&self, options: Sym, component: &mut Component) {
        let file = options.file;
        component.name =
            component.name.take().or_else(|| Some(self.constant_of(self.option(options, "name")?)?.shown()));
        for (name, def) in self.unit(file).members(options.def) {
            let (option, definition) = (file.sym(def), &self.unit(file)[def]);
            let value = definition.value.filter(|_| !definition.kind.is_callable()).map(|value| file.site(value));
            match (name.as_str(), value) {
                ("data", _) => {
                    let returned = self.program[option].shape().returns.iter().map(|it| file.site(*it));
                    returned.chain(value).for_each(|data| self.read_entries(Group::Data, data, None, component));
                }
                ("setup", None) => self.read_bindings(option, Some("setup"), component),
                ("extends", Some(base)) => component.members.push(self.mixin(base)),
                ("mixins", Some(list)) => {
                    let mixins = self.program[list].kind.children(self.unit(file));
                    component.members.extend(mixins.map(|mixin| self.mixin(file.site(mixin))));
                }
                (hook, _) if listed(hook, HOOKS) => component.members.push(self.declared_member(Group::Hooks, option)),
                (_, Some(value)) if let Some((_, group)) = OPTIONS.iter().find(|(known, _)| name == *known) => {
                    self.read_entries(*group, value, None, component);
                }
                _ => {}
            }
        }
    }

    fn mixin(&self, site: Site) -> Member {
        let unit = self.unit(site.file);
        let name = unit.dotted(unit.head(site.expr)).unwrap_or("(inline)".into());
        Member { value: Some(site), ..Member::at(Group::Mixins, &name, site.file, unit[site.expr].line) }
    }

    pub(super) fn declared_member(&self, group: Group, sym: Sym) -> Member {
        let (unit, definition) = (self.unit(sym.file), &self.program[sym]);
        let value = definition.value.filter(|_| !definition.kind.is_callable());
        let ty = value.map(|value| unit.without_casts(value)).and_then(|value| match unit[value].kind {
            ExprKind::Map { object, .. } => unit[unit.members_named(object?, "type".into()).next()?].value,
            _ => Some(value),
        });
        let names = ty.or(definition.ty).filter(|_| group == Group::Props).map(|ty| {
            let ty = unit.without_casts(ty);
            let parts = if matches!(unit[ty].kind, ExprKind::List(_) | ExprKind::Union(_)) {
                unit[ty].kind.children(unit).collect()
            } else {
                vec![ty]
            };
            parts.into_iter().map(|part| unit.dotted(part)).collect::<Option<Vec<_>>>()
        });
        Member {
            sym: Some(sym),
            value: value.map(|value| sym.file.site(value)),
            detail: names.flatten().map(|names| names.join("|")),
            ..Member::at(group, &definition.name, sym.file, definition.line)
        }
    }

    /// The names in an option's value: an object, a list of strings, or a helper such as `mapState`.
    pub(super) fn read_entries(&self, group: Group, site: Site, from: Option<&str>, component: &mut Component) {
        let (file, unit) = (site.file, self.unit(site.file));
        let expr = unit.without_casts(site.expr);
        let mut read =
            |expr, from: Option<&str>| self.deeper(|| self.read_entries(group, file.site(expr), from, component));
        let origin = unit.dotted(unit.head(expr));
        match unit[expr].kind {
            ExprKind::Map { entries, .. } | ExprKind::List(entries) => {
                unit[entries].iter().for_each(|entry| read(*entry, from))
            }
            ExprKind::Spread(source) => {
                read(source, from.or(Some(&unit.dotted(unit.head(source)).unwrap_or("spread".into()))))
            }
            ExprKind::Call { args, .. }
                if origin.as_deref().is_some_and(|helper| crate::resolve::last_word(helper).starts_with("map")) =>
            {
                unit[args].last().into_iter().for_each(|names| read(*names, from.or(origin.as_deref())));
            }
            ExprKind::Member(def) => component.add_once(self.declared_member(group, file.sym(def)).from(from)),
            ExprKind::Str(text) => component.add_once(Member::at(group, &unit[text], file, unit[expr].line).from(from)),
            // `[Button.name]: Button`
            ExprKind::Pair { key, value }
                if let Some(name) = self.registered_name(file.site(key), file.site(value)) =>
            {
                component.add_once(Member {
                    value: Some(file.site(value)),
                    ..Member::at(group, &name, file, unit[expr].line).from(from)
                });
            }
            _ => {
                let aliased = self.binding(file.site(expr)).sym().and_then(|sym| self.sole_value(sym));
                let value = match self.value(file.site(expr)) {
                    function @ Value::Function(..) => {
                        self.result_of(throughline_syntax::Family::Script, &function, None)
                    }
                    value => value,
                };
                let literal =
                    self.options_in(&value).and_then(|object| Some(object.file.site(self.program[object].value?)));
                match literal.or(aliased) {
                    // What `data()` builds in a variable of its own is still its own.
                    Some(source) => {
                        let is_own = source.file == file
                            && unit
                                .function_around(unit[source.expr].owner)
                                .is_some_and(|it| Some(it) == unit.function_around(unit[expr].owner));
                        self.deeper(|| {
                            self.read_entries(group, source, from.or(origin.as_deref().filter(|_| !is_own)), component)
                        });
                    }
                    None => component.unread.push(Member::at(
                        group,
                        &origin.unwrap_or("an expression".into()),
                        file,
                        unit[expr].line,
                    )),
                }
            }
        }
    }

    /// A class with the decorators of vue-class-component.
    fn read_class(&self, class: Sym, component: &mut Component) {
        let (file, unit) = (class.file, self.unit(class.file));
        let given = ["Component", "Options"]
            .into_iter()
            .filter_map(|name| unit.annotation(class.def, name))
            .flat_map(|it| unit.arguments(it));
        given
            .filter_map(|it| self.options_in(&self.value(file.site(*it))))
            .for_each(|options| self.read_options(options, component));
        component.name.get_or_insert(self.program[class].name.to_string());
        for base in &self.program[class].shape().supertypes {
            component.members.extend(unit.arguments(*base).iter().map(|mixin| self.mixin(file.site(*mixin))));
        }
        for (name, def) in unit.members(class.def) {
            let has = |names: &[&str]| names.iter().find_map(|name| unit.annotation(def, name));
            let group = match unit[def].kind {
                _ if has(&["Prop", "PropSync", "Model"]).is_some() => Group::Props,
                _ if unit[def].is(Flags::GETTER | Flags::SETTER) => Group::Computed,
                DefKind::Field => Group::Data,
                _ if listed(&name, HOOKS) => Group::Hooks,
                _ => Group::Methods,
            };
            component.add_once(self.declared_member(group, file.sym(def)));
            for (decorator, group) in [("Watch", Group::Watch), ("Emit", Group::Emits)] {
                if let Some(annotation) = has(&[decorator]) {
                    let subject = unit.arguments(annotation).first().and_then(|it| unit.string(*it)).unwrap_or(&name);
                    component.add_once(Member::at(group, subject, file, unit[annotation].line));
                }
            }
        }
    }

    fn read_template(&self, file: FileId, component: &mut Component) {
        let unit = self.unit(file);
        for element in unit.template.iter().flat_map(|template| &template.elements) {
            for attribute in &element.attributes {
                let member = |group, name: &str| Member::at(group, name, file, attribute.line);
                match attribute.directive {
                    None if attribute.name == "ref" => {
                        component.add_once(Member {
                            detail: Some(element.tag.to_string()),
                            ..member(Group::Refs, &unit[attribute.text])
                        });
                    }
                    Some(custom) if !listed(&custom, BUILT_IN_DIRECTIVES) => {
                        component.add_once(member(Group::Directives, &custom))
                    }
                    _ => {}
                }
            }
        }
    }

    /// Events that are emitted, whether or not they are declared.
    fn read_emitted(&self, within: Sym, component: &mut Component) {
        let (file, unit) = (within.file, self.unit(within.file));
        for (callee, expr) in unit.exprs().filter(|(_, expr)| expr.role == Role::Callee) {
            let is_emit = match expr.kind {
                ExprKind::Name { name, .. } => matches!(name.as_str(), "$emit" | "emit" | "emits"),
                ExprKind::Field { object, name } if name == "$emit" => {
                    matches!(self.value(file.site(object)), Value::Component(_) | Value::Instance(..))
                        && unit[object]
                            .name()
                            .is_none_or(|_| matches!(unit[object].kind, ExprKind::Name { binding: Some(_), .. }))
                        || matches!(unit[object].kind, ExprKind::This)
                }
                _ => false,
            };
            let event = unit.call_of(callee).and_then(|call| unit.arguments(call).first()).filter(|_| is_emit);
            if let Some(event) = event.and_then(|event| self.constant(file.site(*event)))
                && unit.ancestors(expr.owner).any(|def| def == within.def)
            {
                component.add_once(Member::at(Group::Emits, &event.shown(), file, expr.line));
            }
        }
    }

    /// A later mixin wins over an earlier one, and the component over all. Hooks and watchers add up.
    fn merge_mixins(&self, component: &mut Component) {
        let mixins: Vec<_> = component.group(Group::Mixins).cloned().collect();
        for mixin in mixins.into_iter().rev() {
            if !component.has_room_for(&mixin) {
                return;
            }
            let options = mixin.value.and_then(|site| self.options_in(&self.value(site)));
            let Some(mixed) = options.and_then(|options| self.component(options)) else {
                component.unread.push(mixin);
                continue;
            };
            component.unread.extend(mixed.unread.iter().cloned());
            for member in mixed.members.iter().map(|member| member.clone().from(Some(&mixin.name))) {
                if !component.has_room_for(&member) {
                    return;
                }
                let is_rival = |known: &&Member| {
                    known.name == member.name && known.group.is_on_instance() && member.group.is_on_instance()
                };
                match component.members.iter().find(is_rival) {
                    Some(winner) if winner.sym != member.sym => component.clashes.push((member, winner.clone())),
                    Some(_) => {}
                    None if matches!(member.group, Group::Hooks | Group::Watch) => component.members.push(member),
                    None => component.add_once(member),
                }
            }
        }
    }
}
