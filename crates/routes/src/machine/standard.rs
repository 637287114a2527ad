//! The functions of each language's standard library that set-up code leans on, and those that read settings.

use throughline_core::files::{below, file_name, folder_of};
use throughline_core::text::listed;
use throughline_program::{FileId, Site, follow};
use throughline_syntax::Family;

use super::{Arg, Arguments, Flow, Machine, Object, Stored, TermId, Value};

const PYTHON_BUILTINS: &str = "len str int bool list tuple set dict any all isinstance getattr hasattr setattr enumerate sorted reversed \
    callable print range type super Exception __import__";
/// Functions that give their first argument, as far as set-up can tell.
const IDENTITIES: &str = "Object.freeze Object.seal Promise.resolve Promise.all Objects.requireNonNull Collections.unmodifiableList \
    Collections.unmodifiableSet Collections.unmodifiableMap .String .str .string String.valueOf copy.copy copy.deepcopy asyncio.run \
    util.promisify functools.update_wrapper .__importDefault .__importStar tslib.__importDefault tslib.__importStar";
/// Functions that give a list of their arguments, with lists among them opened.
const LIST_MAKERS: &str = "Arrays.asList Arrays.stream List.of Set.of Stream.of List.copyOf Collections.singletonList Collections.emptyList \
    Lists.newArrayList Sets.newHashSet ImmutableList.of ImmutableSet.of CollUtil.newArrayList ArrayUtils.addAll Array.from .list .tuple .set \
    .frozenset .sorted .reversed .Set .ArrayList .LinkedList .HashSet .LinkedHashSet .CopyOnWriteArrayList itertools.chain";
const MAP_MAKERS: &str = ".dict .Map .HashMap .LinkedHashMap .TreeMap .ConcurrentHashMap Maps.newHashMap Maps.newLinkedHashMap collections.OrderedDict";
/// The roots and holders through which environment variables and config files are read.
const SETTINGS: &str =
    "env environ getenv Getenv config decouple environs github.com/spf13/viper nconf ConfigService Environment";

pub(super) fn is_python_builtin(name: &str) -> bool {
    listed(name, PYTHON_BUILTINS)
}

impl Machine<'_> {
    pub fn is_setting(&self, term: TermId) -> bool {
        // Nest's `app.get(ConfigService)` gives a reader too.
        let gives_reader = |link| {
            self.as_call(link)
                .and_then(|call| call.args.at(0)?.term())
                .is_some_and(|it| self[it].name == "ConfigService")
        };
        self.chain(term).any(|link| self.is_named(link, SETTINGS) || gives_reader(link))
    }

    /// Settings are taken to have their defaults, so `process.env.PREFIX || '/api'` is `/api`.
    pub(super) fn is_unset_setting(&self, value: Value) -> bool {
        self.visit.is_none() && value.term().is_some_and(|term| self.is_setting(term))
    }

    /// None for a function that is only to be recorded.
    pub(super) fn standard_function(&mut self, callee: TermId, args: &[Arg], site: Site) -> Flow<Option<Value>> {
        let holder = self.receiver(callee).filter(|_| self.as_call(callee).is_none());
        let (holder_name, name) = (holder.map_or("", |holder| self[holder].name.as_str()), self[callee].name.as_str());
        let (first, second) = (args.at(0).unwrap_or(Value::Null), args.at(1).unwrap_or(Value::Null));
        if self.as_call(callee).is_some() {
            // `wraps(f)` gives a decorator that changes nothing.
            return Ok((name == "wraps").then_some(first));
        }
        let (path, values) =
            (format!("{holder_name}.{name}"), args.positional().map(|arg| arg.value).collect::<Vec<_>>());
        let truth = |truth: Option<bool>| truth.map_or(Value::unknown(), Value::Bool);
        Ok(Some(match path.as_str() {
            _ if listed(&path, IDENTITIES) => first,
            _ if first == Value::Absent && listed(&path, LIST_MAKERS) => first,
            _ if listed(&path, LIST_MAKERS) => {
                let items = values
                    .iter()
                    .filter(|it| !matches!(it, Value::Number(_)))
                    .flat_map(|value| self.items(*value))
                    .collect();
                self.list(items)
            }
            _ if listed(&path, MAP_MAKERS) => {
                let map = self.object(args.iter().filter_map(|arg| Some((arg.name?, arg.value))));
                if let Value::Object(object) = map {
                    self[object].is_unordered = listed(name, "HashMap TreeMap ConcurrentHashMap newHashMap");
                }
                if let Value::List(pairs) = first {
                    for pair in self[pairs].clone() {
                        let pair = self.items(pair);
                        pair.first()
                            .zip(pair.get(1))
                            .into_iter()
                            .for_each(|(key, value)| self.set_index(map, *key, *value));
                    }
                } else {
                    self.copy_members(map, first)?;
                }
                map
            }
            "Object.keys" | "Object.values" | "Object.entries" => self.map_view(first, name)?,
            ".enumerate" => self.map_view(first, "entries")?,
            "Object.assign" => {
                values.iter().skip(1).try_for_each(|source| self.copy_members(first, *source))?;
                first
            }
            "Object.create" => Value::Object(Object { is_open: first != Value::Null, ..Object::default() }.store(self)),
            "Array.isArray" => truth((!first.is_opaque()).then_some(matches!(first, Value::List(_)))),
            ".Symbol" | "Symbol.for" => first,
            ".Boolean" | ".bool" => truth(self.truth(first)),
            ".append" => {
                let items = [self.items(first), values.into_iter().skip(1).collect()].concat();
                self.list(items)
            }
            ".len" if first == Value::Null => Value::Number(0),
            ".len" if !first.is_opaque() => self.member(first, "length".into(), None)?,
            ".any" | ".all" => {
                let truths: Vec<_> = self.items(first).into_iter().map(|item| self.truth(item)).collect();
                let decisive = name == "any";
                truth(if truths.contains(&Some(decisive)) {
                    Some(decisive)
                } else {
                    (!truths.contains(&None)).then_some(!decisive)
                })
            }
            "slices.Contains" | "lo.Contains" | "ArrayUtils.contains" => truth(self.contains(first, second, site)?),
            ".isinstance" => truth(self.is_instance(first, second)),
            ".callable" => truth(first.is_function().then_some(true)),
            ".getattr" | ".hasattr" => {
                let found = match self.key(second) {
                    Some(key) => self.member(first, key, None)?,
                    None => Value::unknown(),
                };
                let is_missing = matches!(found, Value::Unknown(_)) && !first.is_opaque() && self.key(second).is_some();
                match args.at(2) {
                    _ if name == "hasattr" => truth(
                        Some(!is_missing && found != Value::Absent)
                            .filter(|_| is_missing || !first.is_opaque() || !found.is_opaque()),
                    ),
                    Some(default) if is_missing => default,
                    _ => found,
                }
            }
            ".setattr" => {
                self.set_index(first, second, args.at(2).unwrap_or(Value::Null));
                Value::Null
            }
            "functools.partial" => self.bound(first, None, args.iter().skip(1).copied().collect()),
            ".RegExp" | "re.compile" | "regexp.MustCompile" => {
                self.exact(first).map_or(Value::unknown(), |pattern| self.regex(&pattern))
            }
            "re.match" => truth(self.regex_finds(first, "^(?:{})", second)),
            "re.search" | "regexp.MatchString" => truth(self.regex_finds(first, "{}", second)),
            "fmt.Sprintf" | "String.format" => self.formatted(first, args.get(1..).unwrap_or_default(), false),
            "strings.Join" => self.joined(first, second),
            _ if listed(holder_name, "strings StringUtils StrUtil")
                && self.text(first).is_some()
                && let Some(result) = self.text_method(first, name, &args[1..]) =>
            {
                result
            }
            "path.join" | "path.resolve" | "posix.join" | "path.Join" | "path/filepath.Join" | "posixpath.join" => self
                .built(&values, &|machine, parts| {
                    let parts: Vec<_> = parts.iter().map(|part| machine.spelled(*part)).collect();
                    let joined = follow("", &parts.join("/")).unwrap_or_else(|| parts.join("/"));
                    if parts.first().is_some_and(|first| first.starts_with('/')) {
                        format!("/{joined}")
                    } else {
                        joined
                    }
                }),
            "path.basename" | "path.dirname" | "path.extname" if let Some(text) = self.exact(first) => {
                let (base, ending) = (file_name(&text), self.exact(second).unwrap_or_default());
                self.string(match name {
                    "basename" => base.strip_suffix(&*ending).unwrap_or(base),
                    "dirname" => folder_of(&text),
                    _ => base.rfind('.').map_or("", |at| &base[at..]),
                })
            }
            "process.cwd" => self.string(&format!("/{}", self.program.script_package(site.file).unwrap_or_default())),
            "fs.readdirSync" | "os.listdir" if args.len() == 1 => self.folder_listing(site.file, first),
            ".require" | ".__import__" | "importlib.import_module" | "utils.import_string" => {
                self.load_module(site.file, first)?
            }
            "process.exit" | "sys.exit" | "os.Exit" | "log.Fatal" | "log.Fatalf" | ".panic" => self.throw(first)?,
            "pydantic.Field" | "dataclasses.field" => {
                args.given(0, "default").map_or(Value::unknown(), |default| default.value)
            }
            _ if self.is_setting(callee)
                && let Some(value) = self.setting(name, args, site)? =>
            {
                value
            }
            _ => return Ok(None),
        }))
    }

    /// What a reader of settings gives: the project's own value for the key, or else the default that is passed.
    fn setting(&mut self, reader: &str, args: &[Arg], site: Site) -> Flow<Option<Value>> {
        let Some(key) = args.at(0).and_then(|key| self.exact(key)) else { return Ok(None) };
        if !listed(reader, "get getOrThrow getenv getProperty config env Env str bool GetString GetBool") {
            return Ok(None);
        }
        let default = args
            .given(1, "default")
            .map(|it| it.value)
            .filter(|it| matches!(it, Value::Text(_) | Value::Bool(_) | Value::Number(_)));
        let own = match self.program.family(site.file) {
            Family::Java => self.property(&key),
            Family::Script | Family::Go => self.project.resources.setting(&self.program[site.file].path, &key),
            _ => None,
        };
        let own = own.filter(|_| !throughline_core::secrets::is_secret_name(&key));
        Ok(self
            .registered_setting(&key, site)?
            .or(own.map(|text| text.parse().map_or_else(|_| self.string(&text), Value::Bool)))
            .or(default))
    }

    /// `app.prefix`, where `registerAs('app', …)` gives the section.
    fn registered_setting(&mut self, key: &str, site: Site) -> Flow<Option<Value>> {
        let (program, mut names) = (self.program, key.split('.'));
        let section = names.next();
        let calls = program
            .mentions("registerAs".into())
            .filter_map(|it| Some(it.file.site(program.unit(it.file).call_of(it.expr)?)));
        let mut calls = calls.filter(|call| program.script_package(call.file) == program.script_package(site.file));
        let factory = calls.find_map(|call| match program.unit(call.file).arguments(call.expr) {
            [name, factory] if self.text_at(call.file.site(*name)).as_deref() == section => {
                Some(call.file.site(*factory))
            }
            _ => None,
        });
        let Some(factory) = factory else { return Ok(None) };
        let function = self.constant(factory);
        let section = self.settled(factory.file, |machine| machine.apply(function, &[], factory));
        names.try_fold(section, |holder, name| self.member(holder, name.into(), None)).map(Some)
    }

    fn text_at(&mut self, site: Site) -> Option<std::rc::Rc<str>> {
        let value = self.constant(site);
        self.exact(value)
    }

    /// The source files and folders in a folder of the project.
    fn folder_listing(&mut self, from: FileId, folder: Value) -> Value {
        let Some(written) = self.exact(folder) else { return Value::unknown() };
        let start = if written.starts_with('/') { "" } else { self.program.script_package(from).unwrap_or_default() };
        let Some(folder) = follow(start, &written) else { return Value::unknown() };
        let inside = self
            .program
            .files()
            .filter_map(|(_, file)| if folder.is_empty() { Some(&*file.path) } else { below(&file.path, &folder) });
        let mut names: Vec<_> = inside.filter_map(|path| path.split('/').next()).collect();
        names.dedup();
        let names: Vec<_> = names.into_iter().map(|name| self.string(name)).collect();
        if names.is_empty() { Value::unknown() } else { self.list(names) }
    }

    /// An import whose path is computed.
    pub(super) fn load_module(&mut self, from: FileId, path: Value) -> Flow {
        let Some(written) = self.exact(path) else { return Ok(Value::unknown()) };
        let written = match written.strip_prefix('/') {
            Some(rooted) => format!("./{}{rooted}", "../".repeat(self.program[from].path.matches('/').count())),
            None => written.to_string(),
        };
        let module = self.import(from, &written);
        if let Value::Module(file) = module {
            self.module_scope(file);
        }
        self.whole_module(module)
    }
}
