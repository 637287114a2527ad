//! The graph of modules under an application's root.

use throughline_program::Site;

use super::decorators::Decorator;
use crate::machine::{Arguments, ClassId, Machine, Value};
use crate::paths::{from_colons, join_trimmed};

#[derive(Default)]
pub struct Graph {
    /// Each with the path that `RouterModule` gives its module.
    pub controllers: Vec<(ClassId, String)>,
    pub modules: Vec<ClassId>,
    /// Each with where its module lists it.
    pub providers: Vec<(Value, Site)>,
    /// Some import or list of controllers could not be worked out.
    pub is_partial: bool,
}

impl Graph {
    pub fn of(machine: &mut Machine, roots: &[Value]) -> Self {
        let (mut graph, mut pending, mut seen) = (Self::default(), roots.to_vec(), Vec::new());
        let (mut owned, mut paths) = (Vec::new(), Vec::new());
        while let Some(next) = pending.pop() {
            for module in machine.possibilities(next) {
                if seen.contains(&module) {
                    continue;
                }
                seen.push(module);
                let class = machine.field(module, "module").unwrap_or(module).class();
                let Some(class) = class else {
                    match module.term().and_then(|term| Some((machine[term].name, machine.as_call(term)?))) {
                        Some((name, call)) if name == "forwardRef" => {
                            pending.extend(call.args.at(0).map(|get| {
                                machine.settled(call.site.file, |machine| machine.apply(get, &[], call.site))
                            }));
                        }
                        Some((_, call))
                            if machine.receiver(call.callee).is_some_and(|it| machine.is_named(it, "RouterModule")) =>
                        {
                            routed(machine, call.args.at(0).unwrap_or(Value::Null), "", (call.site, 0), &mut paths);
                        }
                        Some((name, call)) if name == "registerWhen" => pending.extend(call.args.at(0)),
                        _ => graph.is_partial |= matches!(module, Value::Unknown(_)),
                    }
                    continue;
                };
                let Some(site) = machine.project.site_in(machine[class].sym) else { continue };
                // A dynamic module adds to what its class declares.
                let metadata = if module == Value::Class(class) {
                    graph.modules.push(class);
                    let decorators = Decorator::all(machine, machine[class].sym, machine[class].scope);
                    decorators.iter().find(|it| it.name == "Module").and_then(|it| it.args.at(0)).unwrap_or(Value::Null)
                } else {
                    pending.push(Value::Class(class));
                    module
                };
                let [imports, controllers, providers] =
                    ["imports", "controllers", "providers"].map(|key| machine.get(metadata, key));
                pending.push(imports);
                graph.providers.extend(machine.flattened(providers).into_iter().map(|provider| (provider, site)));
                for controller in machine.possibilities(controllers) {
                    owned.extend(controller.class().map(|controller| (controller, class)));
                    graph.is_partial |= controller.class().is_none();
                }
            }
        }
        for (controller, module) in owned {
            let own: Vec<_> =
                paths.iter().filter(|(routed, _)| *routed == module).map(|(_, path)| path.clone()).collect();
            graph.controllers.extend(
                if own.is_empty() { vec![String::new()] } else { own }.into_iter().map(|path| (controller, path)),
            );
        }
        graph
    }
}

/// The path that a tree of `RouterModule` routes gives each module.
fn routed(
    machine: &mut Machine,
    routes: Value,
    prefix: &str,
    (site, depth): (Site, usize),
    paths: &mut Vec<(ClassId, String)>,
) {
    let project = machine.project;
    for route in machine.possibilities(routes).into_iter().take_while(|_| project.follows_mount(depth, site)) {
        let own = machine.field(route, "path").map(|path| from_colons(&machine.shown(path))).unwrap_or_default();
        let path = join_trimmed(prefix, &own);
        paths.extend(machine.field(route, "module").unwrap_or(route).class().map(|module| (module, path.clone())));
        if let Some(children) = machine.field(route, "children") {
            routed(machine, children, &path, (site, depth + 1), paths);
        }
    }
}
