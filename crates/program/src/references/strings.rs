//! Functions that are called through a string: `dispatch('cart/addItem')`, `@PreAuthorize("@auth.hasRole(…)")`,
//! `getattr(job, "run_once")`. Such a use is never more than likely.

use throughline_core::text::listed;
use throughline_syntax::{DefKind, ExprId, ExprKind, Family, Unit};

use crate::model::{Site, Sym};
use crate::resolve::Resolver;

/// Calls that take the name of a function, and options whose value is one.
const TAKE_NAMES: &str = "dispatch commit mapActions mapMutations mapGetters spyOn getattr patch getMethod getDeclaredMethod \
    MethodSource initMethod destroyMethod fallbackMethod handler watch";

impl Resolver<'_> {
    pub(super) fn strings_naming(&self, function: Sym) -> Vec<Site> {
        let (name, family) = (self.program[function].name.as_str(), self.family(function.file));
        if !self.program[function].kind.is_callable() || self.program[function].kind == DefKind::Constructor {
            return Vec::new();
        }
        // A plain word such as `list` is in too many strings to mean anything by itself.
        let is_compound = name.trim_matches('_').contains('_') || name.chars().skip(1).any(char::is_uppercase);
        let files = self.program.files().filter(|(id, _)| self.family(*id) == family);
        let sites = files.flat_map(|(id, file)| {
            let naming = file.unit.strings_holding(name).filter(move |(expr, text)| {
                let is_word = !text.starts_with('/') && !text.contains(char::is_whitespace);
                let ends_in_name =
                    text.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with(['.', '/']));
                let is_expression =
                    family == Family::Java && text.contains(['@', '#']) && text.contains(&format!(".{name}("));
                is_expression
                    || is_word
                        && ends_in_name
                        && (is_compound && !text.contains('/') || is_given_as_name(&file.unit, *expr))
            });
            naming.map(move |(expr, _)| id.site(expr))
        });
        sites.collect()
    }
}

fn is_given_as_name(unit: &Unit, string: ExprId) -> bool {
    let around = std::iter::successors(unit[string].parent, |expr| unit[*expr].parent).take(2);
    let takers = around.filter_map(|expr| match unit[expr].kind {
        ExprKind::Keyword { name, .. } => Some(name),
        _ => unit[unit.head(expr)].name(),
    });
    let keys =
        unit.ancestors(unit[string].owner).take(3).map(|def| unit[def].name).filter(|_| unit[string].parent.is_none());
    takers.chain(keys).any(|taker| listed(&taker, TAKE_NAMES))
}
