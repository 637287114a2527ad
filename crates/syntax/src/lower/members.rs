//! The unit's tables of members and assignments, with the members that assignments create.

use foldhash::HashMap;

use super::Write;
use crate::ir::Member;
use crate::{Assignment, DefId, DefKind, Definition, ExprId, ExprKind, Flags, Name, Unit};

pub(super) fn index(unit: &mut Unit, writes: &[Write], assigns_members: bool) {
    let declared = unit.definitions().skip(1).filter(|(_, it)| !it.is(Flags::LOCAL) && !it.name.is_empty());
    let members = declared.map(|(def, definition)| {
        let name = match unit.receiver_type(def) {
            Some(receiver) => format!("{receiver}.{}", definition.name).as_str().into(),
            None => definition.name,
        };
        Member { holder: definition.parent, name, def }
    });
    unit.members = members.collect();
    unit.members.sort_by_key(Member::key);

    let mut created = HashMap::default();
    let mut added = Vec::new();
    for &Write { at, since, until } in writes {
        let ExprKind::Assign { target, value } = unit[at].kind else { continue };
        let def = match unit[target].kind {
            ExprKind::Name { binding, .. } => binding,
            ExprKind::Field { object, name } if assigns_members => holder(unit, object).map(|(holder, flags)| {
                let declared = unit.members_named(holder, name).next();
                declared.unwrap_or_else(|| {
                    *created.entry((holder, name)).or_insert_with(|| {
                        let def = create(unit, holder, flags, name, target, value);
                        added.push(Member { holder, name, def });
                        def
                    })
                })
            }),
            _ => None,
        };
        unit.assignments.extend(def.map(|target| Assignment { target, value, at, since, until: until.unwrap_or(at) }));
    }
    unit.members.extend(added);
    unit.members.sort_by_key(Member::key);
    unit.assignments.sort_by_key(|assignment| assignment.target);
}

/// What gains a member when a field of `object` is assigned.
fn holder(unit: &Unit, object: ExprId) -> Option<(DefId, Flags)> {
    let owner = unit[object].owner;
    match unit[object].kind {
        ExprKind::This => {
            let is_own_this = |def: &DefId| {
                let kind = unit[*def].kind;
                kind.is_callable() && !unit[*def].is(Flags::ARROW) || unit[unit[*def].parent].kind.is_class()
            };
            let function = unit.ancestors(owner).find(is_own_this)?;
            let parent = unit[function].parent;
            match unit[function].kind {
                _ if unit[parent].kind.is_class() => Some((parent, unit[function].flags & Flags::STATIC)),
                DefKind::Method if unit[function].is(Flags::ASSIGNED) => {
                    Some((parent, unit[function].flags & Flags::STATIC))
                }
                // A function that is used with `new`.
                DefKind::Function => Some((function, Flags::empty())),
                _ => None,
            }
        }
        ExprKind::Name { binding: Some(def), .. } if unit[def].is(Flags::RECEIVER) => {
            Some((unit[unit[def].parent].parent, Flags::empty()))
        }
        ExprKind::Name { binding: Some(def), .. } => is_set_up_beside(unit, def, owner).then_some((def, Flags::STATIC)),
        ExprKind::Field { object, name } if name == "prototype" => match unit[object].kind {
            ExprKind::Name { binding: Some(def), .. } => {
                is_set_up_beside(unit, def, owner).then_some((def, Flags::empty()))
            }
            _ => None,
        },
        _ => None,
    }
}

/// Whether `def` is a function, a class or a fresh object, declared in the same body as the code of `owner`.
fn is_set_up_beside(unit: &Unit, def: DefId, owner: DefId) -> bool {
    let definition = &unit[def];
    let is_fresh = |mut value: ExprId| {
        while let ExprKind::Assign { value: assigned, .. } = unit[value].kind {
            value = assigned;
        }
        match unit[value].kind {
            ExprKind::Map { object, .. } => object.is_some(),
            ExprKind::Call { callee, .. } => unit.dotted(callee).as_deref() == Some("Object.create"),
            _ => false,
        }
    };
    let is_extensible = match definition.kind {
        DefKind::Function | DefKind::Class => true,
        DefKind::Variable | DefKind::Constant => definition.value.is_some_and(is_fresh),
        _ => false,
    };
    is_extensible && unit.function_around(definition.parent) == unit.function_around(owner)
}

/// A function that was named after the member becomes the member. Any other value gets a field.
fn create(unit: &mut Unit, holder: DefId, flags: Flags, name: Name, target: ExprId, value: ExprId) -> DefId {
    let flags = flags | Flags::ASSIGNED;
    if let ExprKind::Function(function) = unit[value].kind
        && unit[function].name == name
        && unit.ancestors(holder).all(|around| around != function)
    {
        let definition = &mut unit.definitions[function.index()];
        (definition.kind, definition.parent) = (DefKind::Method, holder);
        definition.flags = (definition.flags - Flags::LOCAL) | flags;
        return function;
    }
    let line = unit[target].line;
    // `self.x: int = 1` is lowered with a cast.
    let ty = match unit[value].kind {
        ExprKind::Cast { ty, .. } => Some(ty),
        _ => None,
    };
    unit.definitions.push(Definition { flags, ty, ..Definition::new(DefKind::Field, name, holder, line) });
    DefId::at(unit.definitions.len() - 1)
}
