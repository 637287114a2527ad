//! REST framework's permissions. A view's own list replaces the default, and all of a list must allow.

use throughline_program::Site;

use super::Reader;
use super::views::{ACCOUNT_PACKAGES, Action, library_classes};
use crate::endpoint::Guard;
use crate::frameworks::python_views::{declared, declared_at, declared_sym};
use crate::guards::Request;
use crate::machine::{Arguments, Certainty, Flow, Machine, Value, deeper};

/// Libraries' views that set no permissions for themselves, whatever the default.
const OPEN_VIEWS: &str = "ObtainAuthToken obtain_auth_token TokenViewBase TokenObtainPairView TokenRefreshView TokenVerifyView TokenBlacklistView \
    ObtainJSONWebToken obtain_jwt_token refresh_jwt_token SpectacularAPIView SpectacularSwaggerView SpectacularRedocView";

impl Reader<'_, '_> {
    /// The view's own classes under `attribute`, or else the default of the settings.
    fn policy(&mut self, action: &Action, attribute: &str, site: Site) -> (Vec<Value>, Site) {
        if let Some((own, at)) = self.attribute(action, attribute) {
            return (self.machine.items(own), at.unwrap_or(site));
        }
        let is_open = action.class.is_some_and(|class| {
            library_classes(self.machine, class)
                .iter()
                .any(|it| self.machine.is_named(*it, OPEN_VIEWS) || self.machine.is_from(*it, ACCOUNT_PACKAGES))
        });
        let Some((settings, at)) = self.setting("REST_FRAMEWORK").filter(|_| !is_open) else {
            return (Vec::new(), site);
        };
        let paths = self.machine.get(settings, &format!("DEFAULT_{}", attribute.to_uppercase()));
        (self.machine.items(paths).into_iter().map(|path| self.load(path, at)).collect(), at)
    }

    pub(super) fn rest_guards(
        &mut self,
        action: &Action,
        view: Option<Value>,
        request: &Request,
        site: Site,
    ) -> Vec<Guard> {
        let (authenticators, authenticators_at) = self.policy(action, "authentication_classes", site);
        let (permissions, at) = self.policy(action, "permission_classes", site);
        let is_default = self.attribute(action, "permission_classes").is_none();
        let (machine, mut guards) = (&mut *self.machine, Vec::new());
        let mut bases = action.class.into_iter().flat_map(|class| library_classes(machine, class));
        let is_foreign = is_default
            && bases.any(|it| !machine.is_from(it, "rest_framework adrf") && machine[it].name.contains("View"));
        // The library's authenticators pass over a request with no credentials. The project's may raise.
        for class in authenticators.into_iter().filter_map(Value::class) {
            let authenticator = machine.bean(class);
            let Some(method) = declared(machine, authenticator, "authenticate") else { continue };
            let found = machine.guard(
                authenticator.into(),
                authenticators_at,
                Certainty::Always,
                request,
                &|machine, _, incoming| machine.apply(method, &[incoming], at).map(|_| true),
            );
            guards.extend(found.filter(|guard| guard.effect != crate::Effect::Admits));
        }
        let view = view.unwrap_or(Value::unknown());
        // A permission may read the view, so its verdict on one holds for no other.
        let request = &Request { handler: Some(Value::Next), ..request.clone() };
        let is_property = action
            .class
            .and_then(|class| declared_sym(machine, class, "permission_classes"))
            .is_some_and(|it| machine.program[it].is(throughline_syntax::Flags::GETTER));
        let chooser = ["check_permissions", "get_permissions"]
            .into_iter()
            .find_map(|name| Some((name, declared(machine, view, name)?)));
        let chooser = chooser.or(is_property.then_some(("permission_classes", view)));
        let Some((name, chooser)) = chooser else {
            for permission in permissions {
                let found = machine.guard(
                    permission.into(),
                    at,
                    Certainty::Always,
                    request,
                    &|machine, permission, incoming| allows(machine, permission, incoming, view, at),
                );
                let found = found.map(|guard| Guard { name: written(machine, permission, 0), ..guard });
                let found = found.map(|guard| {
                    if is_reassigned(machine, view) {
                        guard.doubted("may be replaced by the view while it runs")
                    } else {
                        guard
                    }
                });
                guards.extend(found.map(|guard| {
                    if is_foreign { guard.doubted("is the default, which a library's view may replace") } else { guard }
                }));
            }
            return guards;
        };
        let attempt = |machine: &mut Machine, chooser, incoming| {
            if !is_property {
                let listed = machine.list(permissions.clone());
                machine.set_field(view, "permission_classes".into(), listed);
            }
            let mut chosen = if chooser == view { Value::Null } else { machine.apply(chooser, &[incoming], at)? };
            // What the library's own method gives, or goes by.
            let has_called_base = machine.visit.as_ref().is_some_and(|visit| visit.has_called_base);
            if chooser == view || has_called_base || machine.call_named(chosen, "get_permissions").is_some() {
                chosen = machine.get(view, "permission_classes");
            }
            machine
                .items(chosen)
                .into_iter()
                .try_fold(true, |all, permission| Ok(all && allows(machine, permission, incoming, view, at)?))
        };
        let at = action.class.and_then(|class| declared_at(machine, class, name)).unwrap_or(at);
        guards.extend(machine.guard(chooser.into(), at, Certainty::Always, request, &attempt));
        guards
    }
}

fn is_reassigned(machine: &Machine, view: Value) -> bool {
    let classes: Vec<_> =
        machine.lineage(view).into_iter().filter_map(Value::class).map(|class| machine[class].sym).collect();
    let mut writes = machine
        .program
        .mentions("permission_classes".into())
        .filter(|site| machine.program[*site].role == throughline_syntax::Role::Write);
    writes.any(|site| {
        let (unit, owner) = (machine.program.unit(site.file), machine.program[site].owner);
        unit.function_around(owner).is_some_and(|method| classes.contains(&site.file.sym(unit[method].parent)))
    })
}

fn allows(machine: &mut Machine, permission: Value, request: Value, view: Value, site: Site) -> Flow<bool> {
    deeper(|| asks(machine, permission, request, view, site))
}

fn asks(machine: &mut Machine, permission: Value, request: Value, view: Value, site: Site) -> Flow<bool> {
    let permission = machine.chosen(permission);
    machine.step()?;
    // Calling a combination gives an instance of it.
    let combined = permission.term().and_then(|term| {
        machine.chain(term).filter(|it| machine.is_named(*it, "| & ~")).filter_map(|it| machine.as_call(it)).last()
    });
    if let Some(call) = combined {
        let (operator, first) = (machine[call.callee].name, allows(machine, call.args[0].value, request, view, site)?);
        return match call.args.at(1) {
            Some(second) if first == (operator == "&") => allows(machine, second, request, view, site),
            Some(_) => Ok(first),
            None => Ok(!first),
        };
    }
    if permission == Value::Null {
        return Ok(true);
    }
    let instance = permission.class().map_or(permission, |class| machine.bean(class));
    let answer = machine.call_member(instance, "has_permission".into(), vec![request.into(), view.into()], site)?;
    Ok(machine.decide(answer) == Some(true))
}

/// Such as `IsAdminUser | ReadOnly`.
fn written(machine: &Machine, permission: Value, depth: usize) -> String {
    match machine.call_named(permission, "| & ~").filter(|_| depth < 5) {
        Some(call) if call.args.len() == 1 => format!("~{}", written(machine, call.args[0].value, depth + 1)),
        Some(call) => call
            .args
            .iter()
            .map(|arg| written(machine, arg.value, depth + 1))
            .collect::<Vec<_>>()
            .join(&format!(" {} ", machine[call.callee].name)),
        None => machine.label(permission).to_string(),
    }
}
