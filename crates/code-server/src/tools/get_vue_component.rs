//! `get_vue_component`: a component's members, and what a move to the Composition API must deal with.

use std::fmt::Write;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::Note;
use throughline_core::text::printable;
use throughline_core::tool::{Call, Record, Tool};
use throughline_program::vue::{self, Group};
use throughline_program::{FileId, Program, Resolver};

use crate::project::Project;
use crate::symbols::{self, Lines, error_note, unless_masked};

pub struct GetVueComponent(pub Project);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// A .vue file, or a script that exports a component or mixin, such as src/views/order/List.vue.
    file_path: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Component {
    file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// `setup` for a file with `<script setup>`, otherwise `options`.
    api: &'static str,
    props: Vec<Member>,
    /// In `<script setup>`: refs and reactive objects, and with `from` what composables give.
    data: Vec<Member>,
    computed: Vec<Member>,
    methods: Vec<Member>,
    watch: Vec<Member>,
    /// Declared, or emitted without being declared.
    emits: Vec<Member>,
    hooks: Vec<Member>,
    /// `extends` too.
    mixins: Vec<Member>,
    inject: Vec<Member>,
    filters: Vec<Member>,
    /// Registered here, or used in the template and not built into Vue.
    directives: Vec<Member>,
    /// The template's `ref` attributes.
    refs: Vec<Member>,
    migration: Vec<Obstacle>,
}

#[derive(Serialize, JsonSchema)]
pub struct Member {
    name: String,
    line: u32,
    /// The file that `line` is in, where that is another one.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    /// The mixin, helper (such as mapState), spread or composable that it comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<String>,
    /// A prop's type, or the tag that a ref is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    r#type: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Obstacle {
    /// Such as $refs, filters, .sync, .native, $set, $on, $listeners, slot-scope, beforeDestroy or mixin clash.
    name: &'static str,
    line: u32,
    /// Which ref, filter, event or member.
    #[serde(skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
    /// On the first of each name.
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<&'static str>,
}

impl Tool for GetVueComponent {
    const NAME: &str = "get_vue_component";
    const DESCRIPTION: &str = "Understand a Vue 2 or 3 component without reading it: its props, data, computed values, methods, \
        watchers, emits, hooks, mixins, directives and refs with their lines, and what a move to Vue 3's Composition API must deal \
        with. For who uses it, call get_vue_dependencies.";
    const NARROW: &str = "read its parts with get_file_outline";

    type Args = Args;
    type Output = Component;

    fn run(&self, args: Args, call: &Call) -> Result<Component> {
        let root = self.0.root()?;
        let program = self.0.program(&root, call)?;
        let file = symbols::source_file(&program, &root, &args.file_path, &call.cancel)?;
        let (path, unit) = (&program[file].path, program.unit(file));
        let resolver = Resolver::new(&program, &call.cancel);
        let component = resolver.component_in(file).with_context(|| {
            format!("`{path}` is no .vue file, and exports no component's options as its default. Use get_file_outline")
        })?;
        call.notes(notes(&program, file, &component));

        let mut lines = Lines::new(&root);
        let mut shown = |file: FileId, line: u32, text: &str| {
            let masked = lines.of(&program[file]).ok().and_then(|lines| lines.get(line as usize - 1));
            unless_masked(text, masked.map_or("", String::as_str)).to_owned()
        };
        let mut migration: Vec<Obstacle> = Vec::new();
        for found in resolver.obstacles(file, &component) {
            let advice = migration.iter().all(|earlier| earlier.name != found.name).then_some(found.advice);
            let subject = found.subject.map(|subject| shown(file, found.line, &subject));
            migration.push(Obstacle { name: found.name, line: found.line, subject, advice });
        }
        let mut group = |group| -> Vec<_> {
            let members = component.group(group).map(|member| Member {
                name: shown(member.file, member.line, &member.name),
                line: member.line,
                file: (member.file != file).then(|| program[member.file].path.clone()),
                from: member.from.clone(),
                r#type: member.detail.clone(),
            });
            members.collect()
        };
        call.cancel.check()?;
        Ok(Component {
            file: path.clone(),
            name: component.name.clone(),
            api: if unit.template.as_ref().is_some_and(|template| template.setup.is_some()) {
                "setup"
            } else {
                "options"
            },
            props: group(Group::Props),
            data: group(Group::Data),
            computed: group(Group::Computed),
            methods: group(Group::Methods),
            watch: group(Group::Watch),
            emits: group(Group::Emits),
            hooks: group(Group::Hooks),
            mixins: group(Group::Mixins),
            inject: group(Group::Inject),
            filters: group(Group::Filters),
            directives: group(Group::Directives),
            refs: group(Group::Refs),
            migration,
        })
    }
}

fn notes(program: &Program, file: FileId, component: &vue::Component) -> impl Iterator<Item = Note> {
    let (path, unit) = (&program[file].path, program.unit(file));
    let unread: Vec<_> = component.unread.iter().map(|part| format!("{} (line {})", part.name, part.line)).collect();
    let language = unit.template.as_ref().and_then(|template| template.unread_language);
    let template = language.map(|language| {
        Note::about(path, "template_language", format!("the template is in {language}, and only HTML is read"))
    });
    [
        error_note(path, unit),
        template,
        Note::naming("unresolved", "these add members that the source does not show", &unread),
    ]
    .into_iter()
    .flatten()
}

impl Record for Component {
    fn text(&self) -> String {
        let name = self.name.iter().map(|name| format!("{}, ", printable(name))).collect::<String>();
        let api = if self.api == "setup" { "<script setup>" } else { "Options API" };
        let mut out = format!("{} ({name}{api}); a number is a line\n", printable(&self.file));
        let groups = [
            ("props", &self.props),
            ("data", &self.data),
            ("computed", &self.computed),
            ("methods", &self.methods),
            ("watch", &self.watch),
            ("emits", &self.emits),
            ("hooks", &self.hooks),
            ("mixins", &self.mixins),
            ("inject", &self.inject),
            ("filters", &self.filters),
            ("directives", &self.directives),
            ("refs", &self.refs),
        ];
        for (title, members) in groups {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|member| (&member.from, &member.file));
            for alike in members.chunk_by(|a, b| (&a.from, &a.file) == (&b.from, &b.file)) {
                let from = alike[0].from.iter().map(|from| format!(" from {from}"));
                let origin: String = from.chain(alike[0].file.iter().map(|file| format!(" in {file}"))).collect();
                let listed = alike.iter().map(|it| {
                    format!(
                        "{}{} {}",
                        it.name,
                        it.r#type.iter().map(|ty| format!(" ({ty})")).collect::<String>(),
                        it.line
                    )
                });
                let _ = writeln!(
                    out,
                    "{}",
                    printable(&format!("{title}{origin}: {}", listed.collect::<Vec<_>>().join(", ")))
                );
            }
        }
        out += if self.migration.is_empty() {
            "Nothing found that Vue 3 removes."
        } else {
            "To move to Vue 3's Composition API:"
        };
        for first in self.migration.iter().filter(|obstacle| obstacle.advice.is_some()) {
            let alike = self.migration.iter().filter(|obstacle| obstacle.name == first.name);
            let places: Vec<_> = alike
                .map(|it| {
                    format!("{}{}", it.subject.iter().map(|subject| format!("{subject} ")).collect::<String>(), it.line)
                })
                .collect();
            let _ = write!(
                out,
                "\n{} ({}): {}",
                first.name,
                printable(&places.join(", ")),
                first.advice.unwrap_or_default()
            );
        }
        out
    }
}
