//! The functions of each language's standard library that set-up code leans on.

use throughline_core::files::{below, file_name, folder_of};
use throughline_core::text::listed;
use throughline_program::{FileId, Site, follow};

use super::heap::LONGEST_LIST;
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
const MAP_MAKERS: &str = ".dict .Map .HashMap .LinkedHashMap .TreeMap .ConcurrentHashMap Maps.newHashMap Maps.newLinkedHashMap Maps.newLinkedHashMapWithExpectedSize collections.OrderedDict";
pub(super) fn is_python_builtin(name: &str) -> bool {
    listed(name, PYTHON_BUILTINS)
}

impl Machine<'_> {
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
                    .take(LONGEST_LIST + 1)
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
            "lodash.each" | "lodash.forEach" | "lodash.forOwn" | "underscore.each" if !first.is_opaque() => {
                self.for_each(first, |machine, [key, item]| machine.apply(second, &[item, key], site))?
            }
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
            ".copy" if let Value::List(target) = first => {
                let items = self.items(second);
                self.insert(target, 0, items);
                Value::unknown()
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
            _ if name == "getBean"
                && let Some(class) = values.iter().find_map(|it| it.class()) =>
            {
                self.bean(class)
            }
            // Express keeps settings of its own.
            "express.get"
                if args.len() == 1
                    && let Some(app) = holder =>
            {
                let set = self.calls_on(app).into_iter().rfind(|(term, call)| {
                    self.is_named(*term, "set") && call.args.at(0).and_then(|key| self.equal(key, first)) == Some(true)
                });
                set.and_then(|(_, call)| call.args.at(1)).unwrap_or(Value::Unknown(self.key(first).unwrap_or_default()))
            }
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
            ".require" | ".__import__" | "importlib.import_module" => self.load_module(site.file, first)?,
            "utils.import_string" | "module_loading.import_string" => {
                self.exact(first).map_or(Value::unknown(), |path| self.import_dotted(site.file, &path))
            }
            "process.exit" | "sys.exit" | "os.Exit" | "log.Fatal" | "log.Fatalf" | ".panic" => self.throw(first)?,
            "pydantic.Field" | "dataclasses.field" => {
                args.given(0, "default").map_or(Value::unknown(), |default| default.value)
            }
            _ if self.is_setting(callee)
                && let Some(value) = self.setting(callee, args, site)? =>
            {
                value
            }
            _ => return Ok(None),
        }))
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
