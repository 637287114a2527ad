id: syntax-error
category: quality
severity: high
reason: The code cannot run as it is, and the other rules see only the parts that could be read.
fix: Correct the syntax at this line or just before it.
check: syntax
examples:
  flagged:
    - { file: a.py, code: "def f(:\n    pass", is_snippet: true }
  clean:
    - { file: a.py, code: "def f():\n    pass", is_snippet: true }
    - { file: a.py, code: "def f(:\n    pass" }
---
id: long-function
category: quality
severity: low
reason: A function of over 50 lines is hard to read and to test as a whole.
fix: Move each of its steps to a function with a name.
check: length
examples:
  flagged:
    - { file: a.js, code: "function f() {\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n}" }
  clean:
    - { file: a.js, code: "function f() {\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n}" }
---
id: complex-function
category: quality
severity: low
reason: A function with over 10 independent paths is seldom tested on all of them.
fix: Return early, put cases in a table, or move branches to functions of their own.
check: complexity
examples:
  flagged:
    - { file: a.js, code: "function f() { if (a && b || c) for (x of y) while (d) z = e ? 1 : 2; try {} catch {} switch (k) { case 1: case 2: case 3: } }" }
    - { file: a.py, code: "def f():\n    if a and b and c and d: pass\n    elif e or g or h or i: return [x for x in y if x]" }
  clean:
    - { file: a.js, code: "function f() { if (a && b || c) for (x of y) while (d) z = e ? 1 : 2; try {} catch {} switch (k) { case 1: case 2: default: } }" }
    - { file: a.js, code: "function f() { return a && b && c && d && e && g && (() => h || i || j || k || l || m) }" }
---
id: missing-return-annotation
category: quality
severity: low
reason: Without it, a type checker cannot follow the result into the callers.
fix: Add `-> Type`, or `-> None`.
check: return_annotation
examples:
  flagged:
    - { file: a.py, code: "def total(order: Order):\n    return 1" }
  clean:
    - { file: a.py, code: "def total(order) -> int:\n    def inner(): pass\n    return (lambda: 1)()" }
    - { file: a.py, code: "class A:\n    def __init__(self): pass\n    def _help(self): pass" }
---
id: global-state
category: quality
severity: low
reason: Any code can change it, so requests and tests affect each other.
fix: Pass the value in, or keep it in an object that owns it.
---
id: global-state
language: python
message: A function rebinds a variable of the module.
needs: ["global "]
rule: { kind: global_statement }
examples:
  flagged: ["def f():\n    global count\n    count += 1"]
  clean: ["def f():\n    # no global here\n    return LIMIT"]
---
id: global-state
language: java
message: A public static field is not final.
needs: [public static, static public]
rule:
  kind: field_declaration
  has:
    kind: modifiers
    all: [{ has: { regex: ^public$ } }, { has: { regex: ^static$ } }]
    not: { has: { regex: ^final$ } }
examples:
  flagged: ["class A { public static int count; }"]
  clean: ["class A { public static final int LIMIT = 1; private static int count; }"]
---
id: global-state
language: javascript
message: A value is put on the global object.
needs: [global., globalThis., window.]
rule:
  kind: assignment_expression
  has:
    field: left
    regex: '(?-u)^(global|globalThis|window)\.[\w$]+$'
    not: { regex: '\.(on[a-z]+|location|name)$' }
examples:
  flagged: ["global.currentUser = user"]
  clean: ["window.location = url", "window.onload = start", "window.location.href = url"]
---
id: global-state
language: go
message: An exported variable of the package has no value, so other code must set it.
needs: ["\nvar "]
rule:
  kind: var_spec
  has: { field: name, regex: '^[A-Z]' }
  not: { any: [{ has: { field: value, kind: expression_list } }, { inside: { kind: block, stopBy: end } }] }
examples:
  flagged: ["package a\nvar DB *sql.DB"]
  clean: ["package a\nvar ErrGone = errors.New(\"gone\")\nvar once sync.Once"]
