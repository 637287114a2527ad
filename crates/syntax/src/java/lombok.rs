//! The members that Lombok's annotations add at compile time.

use super::Java;
use crate::lower::Lowering;
use crate::{DefId, DefKind, ExprId, ExprKind, Flags};

const LOGGERS: [&str; 7] = ["Slf4j", "XSlf4j", "Log", "Log4j", "Log4j2", "CommonsLog", "JBossLog"];

impl Lowering<'_, Java> {
    pub(super) fn imply_lombok_members(&mut self, class: DefId) {
        let children: Vec<_> = self.children(class).collect();
        for &field in &children {
            if self.unit[field].kind == DefKind::Field {
                self.accessors(class, field);
            }
        }
        self.constructors(class);
        let callables = Vec::from_iter(children.into_iter().filter(|def| self.unit[*def].kind.is_callable()));
        for origin in [class].into_iter().chain(callables) {
            if let Some(annotation) = self.any_annotation(origin, &["Builder", "SuperBuilder"]) {
                self.builder(class, origin, annotation);
            }
        }
        if self.any_annotation(class, &LOGGERS).is_some() {
            let log = self.imply(DefKind::Field, "log", class);
            self.flag(log, Flags::STATIC | Flags::PRIVATE, true);
            let line = self.unit[class].line;
            let package = self.module("org.slf4j", line);
            self.def(log).ty = Some(self.push(ExprKind::Field { object: package, name: "Logger".into() }, line));
        }
    }

    fn any_annotation(&self, def: DefId, names: &[&str]) -> Option<ExprId> {
        names.iter().find_map(|name| self.unit.annotation(def, name))
    }

    fn option(&self, annotation: Option<ExprId>, name: &str) -> Option<bool> {
        Some(matches!(self.unit[self.unit.keyword(annotation?, name)?].kind, ExprKind::Bool(true)))
    }

    fn text_option(&self, annotation: ExprId, name: &str) -> Option<String> {
        self.unit.string(self.unit.keyword(annotation, name)?).map(str::to_owned)
    }

    /// The field's own annotation decides, and then the class's, which passes over static fields.
    fn is_generated(&self, class: DefId, field: DefId, names: &[&str]) -> bool {
        let of_class = || self.any_annotation(class, names).filter(|_| !self.unit[field].is(Flags::STATIC));
        self.unit.annotation(field, names[0]).or_else(of_class).is_some_and(|annotation| {
            let level = self.unit.keyword(annotation, "value").or(self.unit.arguments(annotation).first().copied());
            level.and_then(|level| self.unit[level].name()).is_none_or(|level| level != "NONE")
        })
    }

    /// The class as a type, with its own parameters as arguments.
    fn this_type(&mut self, class: DefId) -> ExprId {
        let line = self.unit[class].line;
        let parameters = self.unit[class].shape().type_parameters.clone();
        let args: Vec<_> = parameters.into_iter().map(|parameter| self.reference(parameter, line)).collect();
        let (base, args) = (self.reference(class, line), self.list(&args));
        self.push(ExprKind::Generic { base, args }, line)
    }

    fn accessors(&mut self, class: DefId, field: DefId) {
        let (name, ty) = (self.unit[field].name, self.unit[field].ty);
        let style = self.unit.annotation(field, "Accessors").or(self.unit.annotation(class, "Accessors"));
        let is_fluent = self.option(style, "fluent") == Some(true);
        let is_boolean = ty.and_then(|ty| self.unit[ty].name()).is_some_and(|ty| ty == "boolean");
        // `boolean isOpen` has `isOpen()` and `setOpen()`.
        let stem =
            name.strip_prefix("is").filter(|rest| is_boolean && rest.starts_with(|first: char| !first.is_lowercase()));
        let stem = capitalised(stem.unwrap_or(&name));
        let spelled = |prefix: &str| if is_fluent { name.to_string() } else { format!("{prefix}{stem}") };
        if self.is_generated(class, field, &["Getter", "Data", "Value"]) {
            self.imply_method(&spelled(if is_boolean { "is" } else { "get" }), field, &[], ty);
        }
        if self.is_generated(class, field, &["Setter", "Data"]) && !self.unit[field].is(Flags::FINAL) {
            let result = self.option(style, "chain").unwrap_or(is_fluent).then(|| self.this_type(class));
            self.imply_method(&spelled("set"), field, &[(name, ty)], result);
        }
        if self.is_generated(class, field, &["With"]) {
            let result = self.this_type(class);
            self.imply_method(&format!("with{stem}"), field, &[(name, ty)], Some(result));
        }
    }

    fn constructors(&mut self, class: DefId) {
        let has_own = self.children(class).any(|def| self.unit[def].kind == DefKind::Constructor);
        for name in ["NoArgsConstructor", "RequiredArgsConstructor", "AllArgsConstructor", "Data", "Value"] {
            let Some(annotation) = self.unit.annotation(class, name) else { continue };
            if has_own && matches!(name, "Data" | "Value") {
                continue;
            }
            let mut fields = self.instance_fields(class);
            fields.retain(|field| {
                let (is_final, is_unset) = (self.unit[*field].is(Flags::FINAL), self.unit[*field].value.is_none());
                match name {
                    "NoArgsConstructor" => false,
                    "AllArgsConstructor" | "Value" => is_unset || !is_final,
                    _ => is_unset && (is_final || self.unit.annotation(*field, "NonNull").is_some()),
                }
            });
            let parameters: Vec<_> =
                fields.iter().map(|field| (self.unit[*field].name, self.unit[*field].ty)).collect();
            let constructor = self.imply(DefKind::Constructor, self.unit[class].name.as_str(), class);
            self.inside(constructor, |java| {
                parameters.iter().for_each(|(name, ty)| _ = java.imply_parameter(*name, *ty))
            });
            if let Some(factory) =
                self.text_option(annotation, "staticName").or(self.text_option(annotation, "staticConstructor"))
            {
                let result = self.this_type(class);
                if let Some(factory) = self.imply_method(&factory, class, &parameters, Some(result)) {
                    self.flag(factory, Flags::STATIC, true);
                }
            }
        }
    }

    /// `origin` is the class, or the constructor or method whose parameters the builder collects.
    fn builder(&mut self, class: DefId, origin: DefId, annotation: ExprId) {
        let line = self.unit[origin].line;
        let name =
            self.text_option(annotation, "builderClassName").unwrap_or(format!("{}Builder", self.unit[class].name));
        let written = self.children(class).find(|def| self.unit[*def].kind.is_class() && self.unit[*def].name == name);
        let builder = written.unwrap_or_else(|| self.imply(DefKind::Class, &name, origin));
        let parts = match origin == class {
            true => self.instance_fields(class),
            false => self.unit[origin].shape().parameters.clone(),
        };
        // A super builder's setters give back the builder that they were called on, which may be a subclass's.
        let itself = self.push(ExprKind::This, line);
        if self.unit.annotation(origin, "SuperBuilder").is_some()
            && let Some(base) = self.unit[class].shape().supertypes.first().map(|base| self.unit.head(*base))
            && let Some(base_name) = self.unit[base].name()
        {
            let name = format!("{base_name}Builder").as_str().into();
            let inherited = self.push(ExprKind::Field { object: base, name }, line);
            self.shape(builder).supertypes.push(inherited);
        }
        let product = self.unit[origin].ty.unwrap_or_else(|| self.this_type(class));
        let prefix = self.text_option(annotation, "setterPrefix");
        let build = self.text_option(annotation, "buildMethodName").unwrap_or("build".into());
        self.inside(builder, |java| {
            for part in parts {
                let (name, ty) = (java.unit[part].name, java.unit[part].ty);
                let setter =
                    prefix.as_ref().map_or(name.to_string(), |prefix| format!("{prefix}{}", capitalised(&name)));
                java.imply_method(&setter, part, &[(name, ty)], Some(itself));
                if let Some(singular) = java.unit.annotation(part, "Singular") {
                    let given = java.unit.arguments(singular).first().and_then(|given| java.unit.string(*given));
                    let one = given.unwrap_or(setter.strip_suffix('s').unwrap_or(&setter)).to_owned();
                    java.imply_method(&one, part, &[(name, None)], Some(itself));
                }
            }
            java.imply_method(&build, origin, &[], Some(product));
        });
        let result = self.reference(builder, line);
        let start = self.text_option(annotation, "builderMethodName").unwrap_or("builder".into());
        if let Some(start) = self.imply_method(&start, origin, &[], Some(result)) {
            self.flag(start, Flags::STATIC, true);
        }
        if self.option(Some(annotation), "toBuilder") == Some(true) {
            self.imply_method("toBuilder", origin, &[], Some(result));
        }
    }
}

fn capitalised(name: &str) -> String {
    let mut chars = name.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}
