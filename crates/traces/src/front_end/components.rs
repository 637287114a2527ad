//! Requests whose URL a Vue component gives without a call: to a mixin, to an upload's tag, or as another's prop.

use std::rc::Rc;

use throughline_persistence::naming::camel_case;
use throughline_program::vue::Group;
use throughline_program::{FileId, Site};
use throughline_syntax::{Attribute, Element, Name};

use super::clients::{Send, Spot, combined};
use super::evaluate::Scope;
use super::members::declaration;
use super::sends::Finder;
use super::value::{GENERAL, ScopeId, Value};

/// With one of these, an upload's tag sends nothing itself.
const OWN_SENDERS: [&str; 2] = ["httpRequest", "customRequest"];

/// `template-action` as `templateAction`.
fn prop_name(attribute: &Attribute) -> Name {
    camel_case(&attribute.name, '-').as_str().into()
}

fn unknown_arguments() -> Rc<[Value]> {
    [const { Value::Unknown }; 4].into()
}

impl Finder<'_> {
    pub fn sent_by_component(&mut self, file: FileId) -> Vec<Send> {
        let Some(template) = &self.evaluator.program.unit(file).template else { return Vec::new() };
        let mut sends = self.sent_by_mixins(file);
        sends.extend(self.uploads(file, GENERAL));
        for element in &template.elements {
            sends.extend(self.sent_by_child(file, element));
            // A composable's function, which knows its URL from the composable's arguments.
            let handlers = element.attributes.iter().filter(|it| it.directive.is_some());
            for handler in handlers.filter_map(|it| Some(file.site(it.value?))) {
                if self.evaluator.program[handler].name().is_some()
                    && let function @ Value::Function(_, made_in, _) = self.evaluator.value(handler, GENERAL)
                    && made_in != GENERAL
                {
                    sends.extend(self.sent_through(&function, unknown_arguments(), handler));
                }
            }
        }

        sends
    }

    /// A mixin's `getAction(this.url.list)`, with the URLs that one component gives it.
    fn sent_by_mixins(&mut self, file: FileId) -> Vec<Send> {
        let (program, mut sends) = (self.evaluator.program, Vec::new());
        let Some(component) = self.evaluator.resolver.component_in(file) else { return sends };
        let functions = component.group(Group::Methods).chain(component.group(Group::Hooks));
        for method in functions.filter(|it| it.file != file).filter_map(|it| declaration(program, it)) {
            let Some(&call) = self.open_calls(method).first() else { continue };
            let function = Value::Function(method, GENERAL, Value::Component(file).into());
            for send in self.sent_through(&function, unknown_arguments(), call) {
                let written = send.url.origin.filter(|it| it.file == file);
                sends.extend(written.map(|it| Send { at: Spot::Code(it), ..send }));
            }
        }
        sends
    }

    fn attribute(&mut self, file: FileId, attribute: &Attribute, scope: ScopeId) -> Value {
        match attribute.value {
            Some(bound) => self.evaluator.value(file.site(bound), scope),
            None => Value::text(&self.evaluator.program.unit(file)[attribute.text]),
        }
    }

    /// The project's component that a tag in `file` renders.
    fn child(&self, file: FileId, element: &Element) -> Option<FileId> {
        let mut used = self.evaluator.sources.uses.get(&file)?.iter();
        used.find(|it| it.link.is_rendered() && it.name.as_deref() == Some(&element.tag)).map(|it| it.file)
    }

    /// `<el-upload :action="url">` and its like.
    fn uploads(&mut self, file: FileId, scope: ScopeId) -> Vec<Send> {
        let mut sends = Vec::new();
        for element in self.evaluator.program.unit(file).template.iter().flat_map(|it| &it.elements) {
            let attribute = |name: &str| element.attributes.iter().find(|it| it.name == name);
            if let Some(action) = attribute("action")
                && element.tag.to_lowercase().contains("upload")
                && element.attributes.iter().all(|it| !OWN_SENDERS.contains(&prop_name(it).as_str()))
                && self.child(file, element).is_none()
            {
                let method = attribute("method").map_or(Value::text("POST"), |it| self.attribute(file, it, scope));
                let url = self.attribute(file, action, scope);
                sends.extend(combined(&Value::Null, &url, &method, Spot::Markup(file, action.line)));
            }
        }
        // `action="#"` stands where the tag needs one.
        sends.retain(|it| !it.url.is_whole() || it.url.text.contains('/'));
        sends
    }

    /// What a child sends with the props that one tag gives it.
    fn sent_by_child(&mut self, file: FileId, element: &Element) -> Vec<Send> {
        let Some(child) = self.child(file, element) else { return Vec::new() };
        let (calls, uploads) = (self.open_calls_in(child), self.uploads(child, GENERAL));
        if calls.is_empty() && uploads.is_empty() {
            return Vec::new();
        }
        let bound = element.attributes.iter().filter(|it| it.directive.is_none_or(|it| it == "bind"));
        let props = Vec::from_iter(bound.map(|it| (it, self.attribute(file, it, GENERAL))));
        let paths = Vec::from_iter(props.iter().flat_map(|(attribute, value)| {
            let texts = value.texts().into_iter().filter(|it| it.text.contains('/'));
            texts.map(|it| (attribute.line, it.text))
        }));
        if paths.is_empty() {
            return Vec::new();
        }
        let given = props.iter().map(|(it, value)| Value::Keyed(prop_name(it), value.clone().into()));
        let arguments = [Value::Merged(given.collect())].into();
        let scope =
            self.evaluator.enter(Scope { function: child.module(), arguments, this: Value::Unknown, outer: GENERAL });
        let mut sends = self.uploads(child, scope);
        calls.iter().for_each(|call: &Site| sends.extend(self.sent(*call, scope)));
        let placed = sends.into_iter().filter_map(|send| {
            let (line, _) = paths.iter().find(|(_, path)| send.url.text.contains(&**path))?;
            Some(Send { at: Spot::Markup(file, *line), ..send })
        });
        placed.collect()
    }
}
