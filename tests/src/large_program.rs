//! A generated project of any size. Its modules are alike, each in Java, TypeScript, Vue, Python and Go,
//! and each calls the one before it, so a method's name has as many definitions as there are modules.

use std::fs;
use std::path::Path;

const METHODS: usize = 16;

/// A path, the text before the methods, one method, and the text after them. `@` is the module's
/// number, `^` that of the one before, and `~` the method's.
const FILES: [[&str; 4]; 5] = [
    [
        "java/m@/Service@.java",
        "package m@;\n\nimport java.util.List;\nimport m^.*;\n\npublic class Service@ {\n    private Service^ before;\n",
        "\n    /** Step ~. */\n    public int step~(List<Service^> all, String name) {\n        int total = name.length();\n        \
         if (total > ~) {\n            all.forEach(each -> each.step~(null, name + \"-~\"));\n        }\n        \
         return total + before.step~(null, name.trim());\n    }\n",
        "}\n",
    ],
    [
        "web/m@/service.ts",
        "import { Service^ as Before } from '../m^/service';\n\nexport class Service@ {\n  constructor(private before: Before) {}\n",
        "\n  async step~(all: Before[], name: string): Promise<number> {\n    const options = { name, limit: ~ };\n    \
         for (const each of all) {\n      await each.step~([], `${options.name}-~`);\n    }\n    \
         return this.before.step~([], name);\n  }\n",
        "}\n",
    ],
    [
        "web/m@/Page.vue",
        "<template>\n  <before v-if=\"total\" :total=\"total + 1\" v-on:done=\"step0\" />\n</template>\n<script>\n\
         import Before from '../m^/Page';\n\nexport default {\n  components: { Before },\n  data: () => ({ total: 0 }),\n  methods: {\n",
        "    step~(name) {\n      this.total += name.length;\n      this.$emit('done', { step: ~ });\n    },\n",
        "  },\n};\n</script>\n",
    ],
    [
        "python/m@/service.py",
        "from m^.service import Service^ as Before\n\n\nclass Service@:\n    def __init__(self, before: Before):\n        self.before = before\n",
        "\n    def step~(self, all: list[Before], name: str) -> int:\n        total = len(name)\n        for each in all:\n            \
         total += each.step~([], f\"{name}-~\")\n        return total + self.before.step~([], name)\n",
        "",
    ],
    [
        "go/m@/service.go",
        "package m@\n\nimport before \"example.com/large/m^\"\n\ntype Service@ struct{ before *before.Service^ }\n",
        "\nfunc (s *Service@) Step~(all []before.Service^, name string) int {\n\ttotal := len(name)\n\tfor _, each := range all {\n\t\t\
         total += each.Step~(nil, name+\"-~\")\n\t}\n\treturn total + s.before.Step~(nil, name)\n}\n",
        "",
    ],
];

/// Writes modules until there are `lines` lines. Gives the numbers of files and lines.
pub fn write(root: &Path, lines: usize) -> (usize, usize) {
    let put = |path: &str, text: &str| {
        let path = root.join(path);
        fs::create_dir_all(path.parent().expect("a folder"))
            .and_then(|()| fs::write(path, text))
            .expect("the file is written");
    };
    put("go/go.mod", "module example.com/large\n");
    let (mut module, mut written) = (0_usize, 0);
    while written < lines {
        let numbered =
            |text: &str| text.replace('@', &module.to_string()).replace('^', &module.saturating_sub(1).to_string());
        for [path, before, method, after] in FILES {
            let methods: String = (0..METHODS).map(|step| method.replace('~', &step.to_string())).collect();
            let text = numbered(&format!("{before}{methods}{after}"));
            written += text.lines().count();
            put(&numbered(path), &text);
        }
        module += 1;
    }
    (module * FILES.len(), written)
}
