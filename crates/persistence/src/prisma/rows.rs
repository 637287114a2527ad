//! The model that an object is a row of: by the call that gave it, or by a generated type.

use throughline_core::text::listed;
use throughline_program::{Site, Target};
use throughline_syntax::{DefKind, ExprId, ExprKind, Name};

use super::{Prisma, operation};
use crate::script::{Term, each_once};

/// Generic types whose first argument has the fields.
const WRAPPERS: &str = "Promise Array ReadonlyArray Partial Required Readonly Pick Omit NonNullable Awaited";
/// How the names of a model's generated types go on, after its own.
const ENDINGS: &str = "GetPayload Model CreateInput UncheckedCreateInput UpdateInput UncheckedUpdateInput \
                       CreateManyInput WhereInput WhereUniqueInput";

impl Prisma<'_> {
    pub(super) fn rows(&self, term: &Term) -> Vec<usize> {
        let (values, mut models) = (&self.values, Vec::new());
        let reading = values.read(term);
        for end in &reading.ends {
            match values.kind(end) {
                ExprKind::Call { .. } if operation(values.name(end)).is_some_and(|(_, gives_rows)| gives_rows) => {
                    models.extend(self.models_called(end));
                }
                ExprKind::Call { .. } => models.extend(self.fluent_models(end)),
                ExprKind::Field { object, name } if self.models.0.iter().any(|it| it.relation(&name).is_some()) => {
                    let owners = self.rows(&end.to(object)).into_iter();
                    models.extend(owners.filter_map(|it| Some(self.models[it].relation(&name)?.target)));
                }
                _ => {}
            }
        }
        models.extend(reading.types.iter().filter_map(|ty| self.model_of_type(*ty, 0)));
        each_once(models)
    }

    fn model_of_type(&self, ty: Site, depth: u32) -> Option<usize> {
        let program = self.values.program;
        let unit = program.unit(ty.file);
        let of = |expr: ExprId| self.model_of_type(ty.file.site(expr), depth + 1);
        match unit[ty.expr].kind {
            _ if depth > 6 => None,
            ExprKind::ArrayOf(item) => of(item),
            ExprKind::Union(parts) | ExprKind::Intersection(parts) => unit[parts].iter().take(4).find_map(|it| of(*it)),
            ExprKind::Generic { base, args } if unit[base].name().is_some_and(|it| listed(&it, WRAPPERS)) => {
                of(*unit[args].first()?)
            }
            ExprKind::Generic { base, .. } => of(base),
            ExprKind::Field { object, name } if unit[object].name().is_some_and(|it| it == "Prisma") => {
                self.model_of_generated(&name, ty)
            }
            ExprKind::Name { binding, .. } => {
                if let Some(name) = binding.and_then(|import| self.generated_import(unit[import].value?, ty)) {
                    return self.model_of_generated(&name, ty);
                }
                let own = self.values.resolver.definition(ty)?;
                let meant = match program[own].kind {
                    DefKind::TypeAlias => program[own].ty,
                    _ => program[own].shape().supertypes.first().copied(),
                };
                self.model_of_type(own.file.site(meant?), depth + 1)
            }
            _ => None,
        }
    }

    /// The name that an import takes from the generated client.
    fn generated_import(&self, imported: ExprId, at: Site) -> Option<Name> {
        let unit = self.values.program.unit(at.file);
        let ExprKind::Field { object, name } = unit[imported].kind else { return None };
        let ExprKind::Module(written) = unit[object].kind else { return None };
        let (written, target) = (&unit[written], self.values.program.import(at.file, &unit[written]));
        let is_generated =
            written.contains("generated") || written.contains("prisma") && !matches!(target, Target::File(_));
        is_generated.then_some(name)
    }

    fn model_of_generated(&self, name: &str, at: Site) -> Option<usize> {
        let mut stems = [""].into_iter().chain(ENDINGS.split_whitespace()).filter_map(|end| name.strip_suffix(end));
        stems.find_map(|stem| self.model_named(stem, at))
    }
}
