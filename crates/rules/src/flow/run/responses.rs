//! What a handler gives back: a page as text, the name of a view, or a template with its data.

use throughline_core::text::among;
use throughline_routes::Framework;
use throughline_syntax::{DefId, ExprId, ExprKind, Family, Unit};

use super::Run;
use super::invocation::Invocation;
use super::sinks::{Manner, Spot};
use crate::flow::domain::{Classes, Input, Key, Origin, Taint, Turn, Value, Variable, What};
use crate::flow::model::{Effect, Pick, Reading, Summary};
use crate::flow::templates::{Output, Raw, Template};

fn view_key() -> Key {
    Key::Name("<view>".into())
}

/// The texts that a variable is ever given, or that a conditional picks from.
fn literals_of(unit: &Unit, expr: ExprId) -> Vec<&str> {
    let choices = match unit[expr].kind {
        ExprKind::Name { binding: Some(def), .. } => {
            unit[def].value.into_iter().chain(unit.assignments_to(def).iter().map(|it| it.value)).collect()
        }
        ExprKind::Conditional { then, otherwise, .. } => vec![then, otherwise],
        _ => Vec::new(),
    };
    choices.into_iter().filter_map(|choice| unit.string(choice)).collect()
}

/// `word` is in lower case.
fn mentions(unit: &Unit, expr: ExprId, word: &str) -> bool {
    let mut texts =
        unit.descendants(expr).filter_map(|part| unit[part].name().map(|name| name.as_str()).or(unit.string(part)));
    texts.any(|text| text.to_lowercase().contains(word))
}

impl Run<'_> {
    /// Checks what the current function returns, if it is a handler. Its caller may be another, which sends the same.
    pub(super) fn respond(&mut self, value: Value, at: ExprId) -> Value {
        if self.providers.contains(&self.frame.function) {
            self.reach("sql-injection", &value, at, "the statement that a provider returns");
        }
        let page = match self.handlers.get(&self.frame.function) {
            Some(Framework::Spring) => self.spring_page(&value, at),
            Some(Framework::Flask)
                if matches!(value.what, What::List(Some(_))) && matches!(self.unit()[at].kind, ExprKind::Tuple(_)) =>
            {
                Some(self.read(&value, Key::Position(0)))
            }
            Some(Framework::Flask) => Some(value.clone()),
            Some(Framework::Nest) if self.unit().annotation(self.frame.function.def, "Redirect").is_some() => {
                self.reach("open-redirect", &self.read(&value, Key::Name("url".into())), at, "the url for @Redirect");
                None
            }
            Some(Framework::Nest) if value.skeleton().is_some_and(|text| text.contains('<')) => Some(value.clone()),
            Some(Framework::FastApi) if self.annotations_mention("HTMLResponse") => Some(value.clone()),
            _ => None,
        };
        let Some(page) = page else { return value };
        let taints = self.exposed(
            if self.family() == Family::Java { Reading::Value } else { Reading::Text },
            std::slice::from_ref(&page),
        );
        // Stored text with no markup around it is as likely an API's answer.
        let is_markup = page.skeleton().is_some_and(|text| text.contains('<'));
        // No link or form sends JSON.
        let is_reflected = |taint: &Taint| taint.origin == Origin::Request && !self.takes_json();
        let taints: Vec<_> = taints.into_iter().filter(|taint| is_markup || is_reflected(taint)).collect();
        self.reach("xss", &Value::default().tainted(taints), at, "the handler's response");
        value.clearing(self.models.flaw("xss").map_or(Classes::empty(), Classes::nth))
    }

    fn takes_json(&self) -> bool {
        let unit = self.unit();
        let is_text = |def: &DefId| unit[*def].ty.and_then(|ty| unit[ty].name()).is_some_and(|name| name == "String");
        unit[self.frame.function.def]
            .shape()
            .parameters
            .iter()
            .any(|def| unit.annotation(*def, "RequestBody").is_some() && !is_text(def))
    }

    fn produces_another_type(&self) -> bool {
        let (unit, function) = (self.unit(), self.frame.function.def);
        let mut annotations =
            [function, unit[function].parent].into_iter().flat_map(|def| &unit[unit[def].annotations]);
        annotations.find_map(|it| unit.keyword(*it, "produces")).is_some_and(|types| !mentions(unit, types, "html"))
    }

    fn annotations_mention(&self, word: &str) -> bool {
        let (unit, function) = (self.unit(), self.frame.function.def);
        let mut annotations =
            [function, unit[function].parent].into_iter().flat_map(|def| &unit[unit[def].annotations]);
        annotations.any(|annotation| mentions(unit, *annotation, &word.to_lowercase()))
    }

    /// The text that a Spring handler sends as a page. Where it names a view, that is rendered.
    fn spring_page(&mut self, value: &Value, at: ExprId) -> Option<Value> {
        let unit = self.unit();
        let written = unit[self.frame.function.def].ty.into_iter().flat_map(|ty| unit.descendants(ty));
        let types: Vec<_> = written.filter_map(|ty| unit[ty].name()).map(|name| name.as_str()).collect();
        let is_body = self.annotations_mention("ResponseBody") || self.annotations_mention("RestController");
        if types == ["ResponseEntity", "String"] || is_body && types == ["String"] {
            let is_other_type = self.produces_another_type();
            let is_hardened = self.models.flaw("xss").is_some_and(|xss| value.hardened.contains(Classes::nth(xss)));
            return (!is_other_type && !is_hardened).then(|| value.clone());
        }
        let view = value.part(view_key()).or(Some(value).filter(|_| types == ["String"]))?.clone();
        let is_redirect =
            view.skeleton().is_some_and(|name| name.starts_with("redirect:") || name.starts_with("forward:"));
        // Thymeleaf reads an expression in a view's name.
        if self.templates.has_thymeleaf && !is_redirect {
            self.reach("template-injection", &view, at, "the name of a view");
        }
        let count = unit[self.frame.function.def].shape().parameters.len() as u16;
        let models = (1..=count)
            .filter_map(|index| self.state.get(Variable::Argument(index)))
            .filter(|it| !matches!(it.what, What::Instance(_)));
        let parts: Vec<_> = models.chain([value]).flat_map(|model| model.parts.iter().cloned()).collect();
        let data =
            parts.into_iter().fold(Value::from(What::Map), |data, (key, part)| data.with_part(key, part, &self.inputs));
        match view.constant() {
            Some(_) => self.fill_templates(&view, &data, Effect::Render, at),
            None => literals_of(unit, at)
                .into_iter()
                .for_each(|name| self.fill_templates(&Value::text(name), &data, Effect::Render, at)),
        }
        None
    }

    pub(super) fn render(&mut self, row: &Summary, call: &Invocation) -> Value {
        let name = self.value(call, &row.pattern, Pick::Position(0));
        let data =
            self.values(call, &row.from, &[]).into_iter().find(|it| !it.parts.is_empty() || !it.taints.is_empty());
        let data = data.unwrap_or_else(|| self.keywords(call));
        if row.does != Effect::View {
            self.fill_templates(&name, &data, row.does, call.at);
            return self.library_result(call);
        }
        let view = if call.object.is_some() { call.receiver.clone() } else { data.being(What::Library(call.name)) };
        self.change_receiver(call, view.with_part(view_key(), name, &self.inputs))
    }

    fn fill_templates(&mut self, name: &Value, data: &Value, effect: Effect, at: ExprId) {
        let name = name.constant().filter(|_| data.has_taint(&|_| true));
        let templates =
            name.map(|name| self.templates.named(name, &self.program[self.file()].path)).unwrap_or_default();
        let outputs = templates.iter().flat_map(|template| template.outputs.iter().map(move |it| (template, it)));
        for (template, output) in
            outputs.filter(|(_, it)| it.raw != Raw::InTextTemplates || effect == Effect::RenderText)
        {
            let read = output.reads.iter().map(|way| self.template_value(data, way));
            let value = Value::default().tainted(read.flat_map(|value| value.all_taints()).collect::<Vec<_>>());
            let value = self.passing(value, self.unit()[at].line);
            self.sight_output(template, output, value.taints.clone());
        }
    }

    fn template_value(&self, data: &Value, way: &[Key]) -> Value {
        // A row's numbers and dates are no text that anyone chose.
        let is_id = matches!(way.last(), Some(Key::Name(name)) if among(name, "id pk length size count") || ["Id", "_id", "Time", "Date", "_at"].iter().any(|end| name.ends_with(end)));
        let value = way.iter().fold(data.clone(), |whole, key| self.read(&whole, *key));
        if is_id {
            Value::default().tainted(value.taints.iter().copied().filter(|it| it.origin == Origin::Request))
        } else {
            value
        }
    }

    fn sight_output(&mut self, template: &Template, output: &Output, mut taints: Vec<Taint>) {
        let manner = if output.raw == Raw::Deliberately { Manner::Plain } else { Manner::Unescaping };
        // What is stored and stands as code is mostly a number or JSON.
        taints.retain(|taint| output.raw != Raw::InScripts || taint.origin == Origin::Request);
        let spot = Spot { file: &template.path, line: output.line, sink: output.form, manner };
        // A mail is no page, and its text and subject are no markup.
        let is_mail = template.path.split('/').rev().skip(1).any(|folder| folder.contains("mail"));
        if let Some(xss) =
            self.models.flaw("xss").filter(|_| !is_mail || taints.iter().any(|it| it.origin == Origin::Request))
        {
            self.sight(xss, taints, &spot, self.models.sink_named("<template>"));
        }
    }

    /// Every unescaped output is fed by something unknown, and some read the request by themselves.
    pub(super) fn sight_all_outputs(&mut self) {
        let input = self.inputs.derive(Input::OUTSIDE, Turn::Part(Key::Any));
        for template in &self.templates.all {
            for output in &template.outputs {
                let origin = if output.reads_request { Origin::Request } else { Origin::Unknown };
                if output.reads_request || output.raw == Raw::Deliberately {
                    self.sight_output(
                        template,
                        output,
                        vec![Taint { input, origin, cleared: Default::default(), trail: Default::default() }],
                    );
                }
            }
        }
    }

    /// Vue's `v-html`, whose expression is in the program.
    pub(super) fn sight_raw_bindings(&mut self) {
        let elements = self.unit().template.iter().flat_map(|template| &template.elements);
        let raw = elements
            .flat_map(|element| &element.attributes)
            .filter(|it| it.directive.is_some_and(|name| name == "html"));
        for expr in raw.filter_map(|attribute| attribute.value) {
            let value = self.eval(expr);
            let is_inert =
                value.taints.is_empty() && !matches!(self.unit()[expr].kind, ExprKind::Str(_) | ExprKind::Call { .. });
            let value = if is_inert { value.tainted([self.unknown(expr)]) } else { value };
            self.reach("xss", &value, expr, "v-html");
        }
    }
}
