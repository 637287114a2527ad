id: bare-except
category: quality
cwe: 396
severity: medium
reason: It also catches KeyboardInterrupt and SystemExit, so the program cannot be stopped there, and it hides every bug.
fix: Name the exceptions that can be handled.
language: python
message: "`except:` catches everything."
needs: ["except:", "except :"]
rule:
  kind: except_clause
  regex: '^except *:'
  not: { has: { kind: block, has: { kind: raise_statement } } }
examples:
  flagged: ["try:\n    f()\nexcept:\n    pass"]
  clean: ["try:\n    f()\nexcept KeyError:\n    pass", "try:\n    f()\nexcept:\n    undo()\n    raise"]
---
id: broad-catch
category: quality
cwe: 396
severity: low
reason: Catching every exception treats a bug like an expected failure.
fix: Catch the types that can be handled, and let the others pass.
---
id: broad-catch
language: python
message: Every exception is caught, and none is raised again.
needs: [" Exception", "(Exception", BaseException]
rule:
  kind: except_clause
  regex: '(?-u)^except\b[\w\s(,.]*[ (,](Base)?Exception\b'
  not: { has: { kind: raise_statement, stopBy: end } }
examples:
  flagged: ["try:\n    f()\nexcept Exception as error:\n    log(error)", "try:\n    f()\nexcept (OSError, Exception):\n    pass"]
  clean:
    - "try:\n    f()\nexcept HTTPException:\n    pass"
    - "try:\n    f()\nexcept Exception as error:\n    raise Failed() from error"
---
id: broad-catch
language: java
message: Every exception is caught, and none is thrown again.
needs: ["(Exception ", "(Throwable ", "final Exception ", "final Throwable ", "| Exception ", "lang.Exception ", "lang.Throwable "]
rule:
  kind: catch_clause
  has:
    kind: catch_formal_parameter
    has: { kind: catch_type, has: { regex: '^(java\.lang\.)?(Exception|Throwable)$' } }
  not: { has: { kind: throw_statement, stopBy: end } }
examples:
  flagged: ['class A { void f() { try { g(); } catch (Exception e) { log(e); } } }']
  clean:
    - 'class A { void f() { try { g(); } catch (IOException e) { log(e); } } }'
    - 'class A { void f() { try { g(); } catch (Exception e) { throw new Failed(e); } } }'
---
id: broad-catch
language: javascript
message: Every error is caught and dropped.
needs: [catch]
rule: { kind: catch_clause, has: { field: body, regex: '(?-u)^\{\s*\}$' } }
examples:
  flagged: ["try { f() } catch (error) {}"]
  clean: ["try { f() } catch (error) { report(error) }", "try { f() } catch { /* the default will do */ }"]
