//! REST framework's routers, which make a view set's actions into routes.

use throughline_core::text::listed;
use throughline_program::Site;

use super::Reader;
use super::views::{Action, library_classes};
use crate::frameworks::python_views::{declared, methods_of};
use crate::machine::{Arg, Arguments, TermId, Value};
use crate::paths::{from_regex, join};
use crate::project::Gap;

struct Standard {
    action: &'static str,
    method: &'static str,
    is_detail: bool,
    /// The library's classes that have it.
    from: &'static str,
}

const STANDARD: [Standard; 6] = [
    Standard {
        action: "list",
        method: "GET",
        is_detail: false,
        from: "ListModelMixin ReadOnlyModelViewSet ModelViewSet ListAPIView ListCreateAPIView",
    },
    Standard {
        action: "create",
        method: "POST",
        is_detail: false,
        from: "CreateModelMixin ModelViewSet CreateAPIView ListCreateAPIView",
    },
    Standard {
        action: "retrieve",
        method: "GET",
        is_detail: true,
        from: "RetrieveModelMixin ReadOnlyModelViewSet ModelViewSet RetrieveAPIView",
    },
    Standard { action: "update", method: "PUT", is_detail: true, from: "UpdateModelMixin ModelViewSet UpdateAPIView" },
    Standard {
        action: "partial_update",
        method: "PATCH",
        is_detail: true,
        from: "UpdateModelMixin ModelViewSet UpdateAPIView",
    },
    Standard {
        action: "destroy",
        method: "DELETE",
        is_detail: true,
        from: "DestroyModelMixin ModelViewSet DestroyAPIView",
    },
];

impl Reader<'_, '_> {
    pub(super) fn router(&mut self, router: TermId, prefix: &str) {
        let args = self.machine.arguments_of(router);
        let slash = self.machine.field(Value::Term(router), "trailing_slash").or(args.named("trailing_slash"));
        let end = if slash.is_some_and(|slash| self.machine.truth(slash) == Some(false)) { "" } else { "/" };
        let start = format!("{prefix}{}", self.nesting(router, 0));
        // `router.registry.extend(other.registry)` takes over another's view sets.
        let registry = self.machine.member_term(router, "registry".into());
        let others = self
            .machine
            .calls_on(registry)
            .into_iter()
            .filter_map(|(_, call)| self.machine.receiver(call.args.at(0)?.term()?));
        let calls: Vec<_> =
            [router].into_iter().chain(others).flat_map(|router| self.machine.calls_on(router)).collect();
        for (_, call) in
            calls.into_iter().filter(|(term, _)| self.machine.is_named(*term, "register")).collect::<Vec<_>>()
        {
            let (Some(own), Some(class)) = (call.args.given(0, "prefix"), call.args.given(1, "viewset")) else {
                continue;
            };
            let base = format!("{start}{}", from_regex(&self.machine.shown(own.value)));
            match class.value {
                Value::Class(_) => self.view_set(class.value, &base, end, call.site),
                Value::Term(_) => self.machine.project.gap_at(Gap::LibraryRoutes, call.site),
                _ => self.machine.project.gap_at(Gap::UnknownMount, call.site),
            }
        }
    }

    /// The path of the parent's object, for a router of drf-nested-routers.
    fn nesting(&self, router: TermId, depth: usize) -> String {
        let args = self.machine.arguments_of(router);
        let parent = args.given(0, "parent_router").and_then(|parent| self.machine.library_part(parent.value));
        let Some((parent, prefix)) = parent.zip(args.given(1, "parent_prefix")).filter(|_| depth < 8) else {
            return String::new();
        };
        let lookup = args.named("lookup").map_or("nested".into(), |lookup| self.machine.shown(lookup));
        format!("{}{}/{{{lookup}_pk}}/", self.nesting(parent, depth + 1), from_regex(&self.machine.shown(prefix.value)))
    }

    fn view_set(&mut self, class: Value, base: &str, end: &str, site: Site) {
        let machine = &mut *self.machine;
        let lookup = ["lookup_url_kwarg", "lookup_field"]
            .into_iter()
            .find_map(|name| declared(machine, class, name).filter(|it| *it != Value::Null));
        let detail = format!("{base}/{{{}}}", lookup.map_or("pk".into(), |name| machine.shown(name)));
        let action = |method: &str, name: &str, overrides: &[Arg]| Action {
            method: method.into(),
            name: name.into(),
            class: Some(class),
            overrides: overrides.into(),
            view: Value::Null,
            is_rest: true,
        };
        let (bases, mut actions) = (library_classes(machine, class), Vec::new());
        for standard in &STANDARD {
            if declared(machine, class, standard.action).is_some()
                || bases.iter().any(|base| machine.is_named(*base, standard.from))
            {
                actions.push((
                    action(standard.method, standard.action, &[]),
                    if standard.is_detail { detail.clone() } else { base.into() },
                ));
            }
        }
        let classes = machine.lineage(class).into_iter().filter_map(Value::class).map(|class| machine[class].sym);
        let mut names: Vec<_> =
            classes.flat_map(|sym| machine.program.unit(sym.file).members(sym.def)).map(|(name, _)| name).collect();
        let mut seen = foldhash::HashSet::default();
        names.retain(|name| seen.insert(*name));
        for name in names {
            let layers = declared(machine, class, &name).map(|method| machine.layers(method)).unwrap_or_default();
            let Some(marker) = layers.into_iter().filter_map(Value::term).find(|it| {
                machine.is_named(*it, "action detail_route list_route")
                    && machine.receiver(*it).is_none_or(|on| machine.as_call(on).is_none())
            }) else {
                continue;
            };
            let options = machine.factory_arguments(Value::Term(marker));
            let is_detail = options
                .given(1, "detail")
                .map_or(machine[marker].name == "detail_route", |it| it.value == Value::Bool(true));
            let own =
                options.given(2, "url_path").map_or(name.to_string(), |path| from_regex(&machine.shown(path.value)));
            let path = format!("{}/{own}", if is_detail { &detail } else { base });
            let methods =
                options.given(0, "methods").map_or(vec!["GET".into()], |methods| methods_of(machine, methods.value));
            let keywords: Vec<_> = options.iter().copied().filter(|arg| arg.name.is_some()).collect();
            actions.extend(methods.iter().map(|method| (action(method, &name, &keywords), path.clone())));
            // `@name.mapping.delete` adds a method to the same path.
            let mapping = machine.member_term(marker, "mapping".into());
            for (term, call) in machine
                .calls_on(mapping)
                .into_iter()
                .filter(|(term, _)| listed(&machine[*term].name.to_uppercase(), crate::paths::METHODS))
            {
                let other = call.args.at(0).and_then(|it| machine.code_of(it)).map(|code| machine.program[code].name);
                actions.extend(
                    other.map(|other| (action(&machine[term].name.to_uppercase(), &other, &keywords), path.clone())),
                );
            }
        }
        for (action, path) in actions {
            self.add(&action, &join(&path, end), site);
        }
    }
}
