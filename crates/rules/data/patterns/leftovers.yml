id: debug-print
category: quality
severity: low
reason: It bypasses the log's levels and format, and may show private data.
fix: Remove it, or write to the log.
---
id: debug-print
language: python
message: "{call} is left in the code."
confidence: medium
calls: [print, pprint.pprint, breakpoint, pdb.set_trace]
ignores: ["scripts/", "bin/", "cli/", "cli.py", "commands/", "manage.py", "setup.py", "__main__.py"]
examples:
  flagged: ["def f(order):\n    print(order)", "import pdb\npdb.set_trace()"]
  clean: ["log.info(order)", "printer.print(order)"]
---
id: debug-print
language: java
message: "{call} writes straight to the console."
confidence: medium
calls: [java.lang.System.out.print*, java.lang.System.err.print*]
examples:
  flagged: ['class A { void f() { System.out.println(order); } }']
  clean: ['class A { void f(PrintWriter out) { out.println(order); } }']
---
id: debug-print
language: java
message: "{call} writes straight to the console."
confidence: medium
calls: ["*.printStackTrace"]
rule: { has: { field: arguments, regex: '^\(\)$' } }
examples:
  flagged: ['class A { void f(Exception e) { e.printStackTrace(); } }']
  clean: ['class A { void f(Exception e) { e.printStackTrace(writer); } }']
---
id: debug-print
language: javascript
message: "{call} writes straight to the console."
confidence: medium
calls: [console.log, console.debug, console.dir, console.trace]
ignores: ["scripts/", "bin/", "cli/", "build/"]
examples:
  flagged: ["console.log(order)"]
  clean: ["console.error(error)", "logger.log(order)"]
---
id: debug-print
language: javascript
message: "`debugger` is left in the code."
needs: [debugger]
rule: { kind: debugger_statement }
examples:
  flagged: ["function f() { debugger }"]
  clean: ["attach('debugger')"]
---
id: debug-print
language: go
message: "{call} writes straight to the console."
confidence: medium
calls: [fmt.Print*, print, println]
ignores: ["cmd/", "main.go"]
examples:
  flagged: ["package a\nimport \"fmt\"\nfunc f() { fmt.Println(order) }"]
  clean: ["package a\nimport \"fmt\"\nfunc f() { fmt.Fprintln(out, order) }"]
---
id: todo
category: quality
severity: low
reason: The code is known to be unfinished, and a comment reminds nobody.
fix: Do the work, or move the note to the issue tracker.
check: todos
examples:
  flagged:
    - { file: a.py, code: "f()  # TODO: check the owner" }
    - { file: A.java, code: "/**\n * FIXME rounds wrongly\n */\nclass A {}" }
    - { file: a.vue, code: "<template>\n  <!-- todo: a label -->\n</template>" }
  clean:
    - { file: a.js, code: "const state = '// TODO'" }
    - { file: a.go, code: "package a\n// Adds a todo to the list.\nvar c = context.TODO()" }
