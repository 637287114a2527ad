//! The Java applications of a repository: which modules and classes each is made of.

use std::sync::LazyLock;

use regex::Regex;
use throughline_core::files::{below, file_name, folder_of};
use throughline_core::text::{among, listed};
use throughline_program::{Site, Sym};
use throughline_syntax::{DefKind, Family, Flags};

use super::annotations::{annotations, find as find_annotation};
use crate::endpoint::App;
use crate::machine::Machine;
use crate::paths::join_trimmed;
use crate::project::Project;

const STARTERS: &str = "SpringBootApplication SpringCloudApplication";
/// Names that show that a file has handlers.
const SIGNS: [&str; 6] =
    ["RestController", "Controller", "WebServlet", "HttpServlet", "RequestMapping", "SpringBootApplication"];

pub struct Application<'p> {
    pub app: App,
    /// Its own module first.
    pub modules: Vec<&'p str>,
    /// Those that can have an instance.
    pub classes: Vec<Sym>,
    pub starter: Option<Sym>,
    /// Nothing was seen to deploy it, so the modules that it needs lend their configuration and not their routes.
    is_module_alone: bool,
    /// The packages that are scanned for components. Empty for all.
    packages: Vec<String>,
    /// Another module, which stands in front of this one.
    pub gateway: Option<String>,
    pub doubt: Option<String>,
}

pub fn find<'p>(project: &'p Project<'p>) -> Vec<Application<'p>> {
    let program = project.program;
    let files: Vec<_> = project.files(Family::Java).collect();
    let has_handlers =
        |file| SIGNS.iter().any(|sign| program.files_naming((*sign).into()).binary_search(&file).is_ok());
    if !files.iter().copied().any(has_handlers) {
        return Vec::new();
    }
    let classes = files.iter().flat_map(|file| {
        let concrete = program.unit(*file).definitions().filter(|(_, it)| {
            it.kind == DefKind::Class && !it.is(Flags::ABSTRACT | Flags::LOCAL) && !it.name.is_empty()
        });
        concrete.map(move |(def, _)| (program.java_module(&program[*file].path), file.sym(def)))
    });
    let classes: Vec<_> = classes.collect();
    let gateway = project.resources.all().find(|(path, text)| {
        is_build_file(path) && ["starter-gateway", "netflix-zuul"].iter().any(|it| dependencies(text).contains(it))
    });
    let around = |module: &'p str, app: App| {
        let modules = program.java_modules_needed_by(module);
        let classes = classes.iter().filter(|(home, _)| modules.contains(home)).map(|(_, class)| *class).collect();
        let gateway = gateway
            .map(|(path, _)| folder_of(path))
            .filter(|folder| *folder != module && !folder.is_empty())
            .map(String::from);
        Application {
            app,
            modules,
            classes,
            starter: None,
            is_module_alone: false,
            packages: Vec::new(),
            gateway,
            doubt: None,
        }
    };
    let starters: Vec<_> = classes
        .iter()
        .filter_map(|(module, class)| Some((*module, *class, find_annotation(project, &[*class], STARTERS)?.site())))
        .collect();
    let mut applications = Vec::new();
    for &(module, class, site) in &starters {
        let mut application = Application {
            starter: Some(class),
            packages: scanned(project, class, site),
            ..around(module, App::created_at(program, site))
        };
        if starters.iter().filter(|(other, ..)| *other == module).count() > 1 {
            let classes = std::mem::take(&mut application.classes);
            application.classes = classes.into_iter().filter(|class| application.scans(project, *class)).collect();
        }
        applications.push(application);
    }
    // A module with a web.xml is deployed, and then so are those that it needs.
    let described =
        project.resources.all().filter(|(path, _)| file_name(path) == "web.xml").map(|(path, _)| (path, true));
    let with_handlers =
        files.iter().filter(|file| has_handlers(**file)).map(|file| (program[*file].path.as_str(), false));
    for (path, is_deployed) in described.chain(with_handlers) {
        let own = program.java_module(path);
        // Eclipse keeps WebContent beside src, with no build file.
        let module = if classes.iter().any(|(module, _)| *module == own) || !is_deployed {
            own
        } else {
            classes
                .iter()
                .map(|(module, _)| *module)
                .filter(|module| below(path, module).is_some())
                .max()
                .unwrap_or(own)
        };
        if !applications.iter().any(|known| known.serves(module)) {
            let app = App { home: module.into(), file: path.into(), line: 1, ..App::default() };
            let mut application = around(module, app);
            if !is_deployed {
                application.is_module_alone = true;
                application.doubt = (!starters.is_empty())
                    .then(|| "no application was seen to use its module, so the guards there are not known".into());
            }
            applications.push(application);
        }
    }
    applications
}

fn is_build_file(path: &str) -> bool {
    among(file_name(path), "pom.xml build.gradle build.gradle.kts")
}

/// A build file, less what brings no dependency into the application.
fn dependencies(text: &str) -> std::borrow::Cow<'_, str> {
    static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
        let blocks = r"(?s:<!--.*?-->|<dependencyManagement>.*?</dependencyManagement>|<exclusions>.*?</exclusions>|/\*\s.*?\*/)";
        Regex::new(&format!(r"{blocks}|(?m:^\s*(?://|test|exclude|compileOnly).*)")).expect("a fixed pattern")
    });
    ASIDE.replace_all(text, "")
}

fn scanned(project: &Project, starter: Sym, site: Site) -> Vec<String> {
    let mut machine = Machine::new(project);
    let mut packages = Vec::new();
    for annotation in
        annotations(project, starter).into_iter().filter(|it| listed(&it.name, STARTERS) || it.name == "ComponentScan")
    {
        packages.extend(annotation.texts(&mut machine, "scanBasePackages basePackages value"));
    }
    // A package that is a setting, or a pattern, may be any.
    let mut packages: Vec<_> =
        packages.iter().map(|package| package.split(['{', '*']).next().unwrap_or_default().to_owned()).collect();
    packages.push(project.program.unit(site.file).package.unwrap_or_default().to_string());
    packages
}

impl<'p> Application<'p> {
    /// Whether the routes of a module are this application's.
    pub fn serves(&self, module: &str) -> bool {
        self.modules.iter().take(if self.is_module_alone { 1 } else { usize::MAX }).any(|own| *own == module)
    }

    pub fn scans(&self, project: &Project, class: Sym) -> bool {
        let own = project.program.unit(class.file).package.unwrap_or_default();
        self.packages.is_empty() || self.packages.iter().any(|package| own.starts_with(package.as_str()))
    }

    /// The files beside the code, in any of its modules.
    pub fn resources<'a>(&'a self, project: &'a Project) -> impl Iterator<Item = (&'a str, &'a str)> {
        let is_own = |path: &str| self.modules.contains(&project.program.java_module(path)) || self.app.file == path;
        project.resources.all().filter(move |(path, _)| is_own(path))
    }

    /// The build file that brings in `artifact`: its own module's, one that it needs, or a parent's.
    pub fn dependency(&self, project: &'p Project, artifact: &str) -> Option<(&'p str, usize)> {
        let is_around = |path: &str| {
            self.modules.iter().any(|module| {
                *module == folder_of(path)
                    || module.starts_with(&format!("{}/", folder_of(path)))
                    || folder_of(path).is_empty()
            })
        };
        let mut files = project
            .resources
            .all()
            .filter(|(path, text)| is_build_file(path) && is_around(path) && dependencies(text).contains(artifact));
        let (path, text) = files.next_back()?;
        Some((path, text.lines().position(|line| line.contains(artifact)).unwrap_or_default() + 1))
    }

    pub fn base_path(&self, machine: &Machine) -> Option<String> {
        let context = ["server.servlet.context-path", "server.context-path", "spring.webflux.base-path"]
            .iter()
            .find_map(|key| machine.property(key));
        let path = join_trimmed(
            &context.unwrap_or_default(),
            &machine.property("spring.mvc.servlet.path").unwrap_or_default(),
        );
        Some(path).filter(|path| path != "/")
    }
}
