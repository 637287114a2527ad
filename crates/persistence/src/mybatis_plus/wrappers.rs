//! Wrappers, which gather a statement's conditions call by call: which one an expression is, and of which entity.

use throughline_core::text::listed;
use throughline_program::{Nature, Site};
use throughline_syntax::{DefId, DefKind, ExprId, ExprKind, Flags, Unit};

use super::Plus;
use crate::code::{name_of, object_of};
use crate::naming::last_word;
use crate::{Entity, Scene};

const TYPES: &str = "Wrapper AbstractWrapper QueryWrapper UpdateWrapper LambdaQueryWrapper LambdaUpdateWrapper \
    AbstractLambdaWrapper EntityWrapper QueryChainWrapper UpdateChainWrapper LambdaQueryChainWrapper \
    LambdaUpdateChainWrapper MPJLambdaWrapper MPJQueryWrapper MPJLambdaQueryWrapper MPJBaseJoin UpdateJoinWrapper \
    DeleteJoinWrapper Example Condition Weekend";
const FACTORIES: &str = "Wrappers ChainWrappers JoinWrappers MPJWrappers Db Example Weekend Condition";
/// On a service, each starts a chain that ends by running itself.
const CHAIN_STARTS: &str = "lambdaQuery lambdaUpdate query update";
/// What these give is no longer the wrapper.
const CHAIN_ENDS: &str = "list one oneOpt page count exists update remove delete";
const STEP_LIMIT: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Wrapper<'s> {
    pub origin: Origin,
    pub entity: Option<&'s Entity>,
}

/// Where a function gets a wrapper from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Made(ExprId),
    Given(DefId),
}

impl Plus {
    pub(super) fn wrapper<'s>(&self, site: Site, scene: &Scene<'s>) -> Option<Wrapper<'s>> {
        let unit = scene.program.unit(site.file);
        let way = std::iter::successors(Some(site.expr), |it| earlier(unit, *it)).take(STEP_LIMIT);
        let way = Vec::from_iter(way.map(|it| site.file.site(it)));
        let (first, made) = way.iter().enumerate().rev().find_map(|(at, it)| Some((at, self.made_at(*it, scene)?)))?;
        if way[..first].iter().any(|it| ends_chain(unit, it.expr)) {
            return None;
        }
        let declared = || way[..first].iter().find_map(|it| self.by_type(*it, scene)?);
        Some(Wrapper { entity: made.entity.or_else(declared), ..made })
    }

    fn made_at<'s>(&self, site: Site, scene: &Scene<'s>) -> Option<Wrapper<'s>> {
        let unit = scene.program.unit(site.file);
        let of_arguments =
            || unit.arguments(site.expr).iter().find_map(|it| self.entity_at(site.file.site(*it), scene));
        let made = |entity| Some(Wrapper { origin: Origin::Made(site.expr), entity });
        match unit[site.expr].kind {
            ExprKind::Name { binding: Some(def), .. } => {
                Some(Wrapper { origin: Origin::Given(def), entity: self.by_type(site, scene)? })
            }
            ExprKind::New { .. } => made(self.by_type(site, scene)?.or_else(of_arguments)),
            ExprKind::Call { callee, type_args, args } => {
                let (name, object) = (unit[callee].name()?, object_of(unit, callee));
                let factory = object.filter(|it| listed(name_of(unit, *it), FACTORIES));
                let factory = factory.filter(|it| scene.resolver.definition(site.file.site(*it)).is_none());
                // Most of what `Db` has are statements. Its `update` starts a chain only when given a class.
                let takes_class = matches!(unit[args], [only] if matches!(unit[only].kind, ExprKind::ClassOf(_)));
                let starts_chain = is_start(&name) && (name != "update" || takes_class);
                if factory.is_some_and(|it| name_of(unit, it) != "Db" || starts_chain) {
                    let written = unit[type_args]
                        .iter()
                        .flat_map(|it| scene.resolver.classes_of_type(site.file.site(*it), scene.frame));
                    return made(self.entity_among(written, scene).or_else(of_arguments));
                }
                if is_start(&name)
                    && (args.is_empty() || name.starts_with("lambda"))
                    && let Some(holder) = self.holder(site.file.site(callee), scene)
                {
                    return made(holder.entity);
                }
                made(self.by_type(site, scene)?)
            }
            _ => None,
        }
    }

    /// None for what is no wrapper.
    fn by_type<'s>(&self, site: Site, scene: &Scene<'s>) -> Option<Option<&'s Entity>> {
        let types = scene.resolver.library_types_in(site, scene.frame);
        let (name, arguments) = types.into_iter().find(|(name, _)| listed(name, TYPES))?;
        let is_theirs =
            name.contains("Wrapper") || name.starts_with("MPJ") || scene.program.unit(site.file).imports("tk.mybatis");
        is_theirs.then(|| self.entity_among(arguments.into_iter().flatten(), scene))
    }

    /// The entity that a value is, holds, or is the class of.
    pub(super) fn entity_at<'s>(&self, site: Site, scene: &Scene<'s>) -> Option<&'s Entity> {
        let classes = match scene.program[site].kind {
            ExprKind::ClassOf(ty) => scene.resolver.classes_of_type(site.file.site(ty), scene.frame),
            _ => scene.resolver.classes_in(site, scene.frame),
        };
        self.entity_among(classes, scene)
    }
}

fn is_start(method: &str) -> bool {
    listed(method, CHAIN_STARTS)
}

/// `exists` with an argument is a condition.
pub(super) fn ends_chain(unit: &Unit, call: ExprId) -> bool {
    let ExprKind::Call { callee, args, .. } = unit[call].kind else { return false };
    let name = name_of(unit, callee);
    listed(name, CHAIN_ENDS) && (name != "exists" || args.is_empty())
}

/// The expression whose wrapper `expr` goes on with, if that is one.
fn earlier(unit: &Unit, expr: ExprId) -> Option<ExprId> {
    match unit[expr].kind {
        ExprKind::Call { callee, .. } => object_of(unit, callee),
        ExprKind::Cast { value, .. } | ExprKind::Assign { value, .. } => Some(value),
        ExprKind::Name { binding: Some(def), .. } if unit[def].kind == DefKind::Parameter => {
            // As in `wrapper.and(inner -> inner.eq(…))`.
            let closure = Some(&unit[unit[def].parent]).filter(|it| it.kind == DefKind::Closure)?;
            let call = unit[closure.value?].parent?;
            listed(name_of(unit, unit.head(call)), "and or not nested func").then_some(call)
        }
        ExprKind::Name { binding: Some(def), .. } if unit[def].is(Flags::LOCAL) => {
            let mut values = unit[def].value.into_iter().chain(unit.assignments_to(def).iter().map(|it| it.value));
            values.rfind(|it| *it < expr && !matches!(unit[*it].kind, ExprKind::Null))
        }
        _ => None,
    }
}

pub(super) fn is_of_type(site: Site, names: &str, scene: &Scene) -> bool {
    let is_named = |it: &Nature| matches!(it, Nature::Foreign(name) if listed(last_word(name), names));
    scene.resolver.natures_in(site, scene.frame).iter().any(is_named)
}
