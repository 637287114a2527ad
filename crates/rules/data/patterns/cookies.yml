id: insecure-cookie
cwe: 614
severity: medium
reason: A cookie without the Secure flag is also sent over plain HTTP, where anyone on the way can read it.
fix: Set the Secure flag, and HttpOnly too unless scripts must read the cookie.
---
id: insecure-cookie
language: java
message: The cookie's Secure flag is turned off.
needs: [ookie]
calls: ["*.setSecure", "*.secure", "*.setUseSecureCookie"]
rule: { has: { field: arguments, has: { kind: "false" } } }
examples:
  flagged:
    - 'class A { void f(Cookie cookie) { cookie.setSecure(false); } }'
    - 'class A { void f() { ResponseCookie.from("id", id).secure(false).build(); } }'
  clean:
    - 'class A { void f(Cookie cookie) { cookie.setSecure(true); cookie.setSecure(isLive); } }'
---
id: insecure-cookie
language: java
message: The cookie is never given the Secure flag.
confidence: medium
calls: [javax.servlet.http.Cookie, jakarta.servlet.http.Cookie]
used_for: token session sid jwt auth remember login
rule:
  not:
    any:
      - has: { field: arguments, has: { nthChild: 2, regex: '^(""|null)$' } }
      - inside: { kind: block, stopBy: end, regex: 'setSecure|setMaxAge\(0\)' }
examples:
  flagged: ['class A { void f() { response.addCookie(new Cookie("token", value)); } }']
  doubtful: ['class A { void f() { response.addCookie(new Cookie("theme", value)); } }']
  clean:
    - 'class A { void f() { Cookie c = new Cookie("token", value); c.setSecure(true); } }'
    - 'class A { void f() { response.addCookie(new Cookie("token", "")); } }'
---
id: insecure-cookie
language: python
message: The cookie's Secure flag is turned off.
calls: ["*.set_cookie", "*.set_signed_cookie"]
rule: { has: { field: arguments, has: { kind: keyword_argument, regex: '^secure *= *False$' } } }
examples:
  flagged: ["response.set_cookie('id', value,\n    secure=False)"]
  clean: ["response.set_cookie('id', value, secure=True, httponly=False)"]
---
id: insecure-cookie
language: python
message: The cookie is not given the Secure flag.
confidence: medium
calls: ["*.set_cookie", "*.set_signed_cookie"]
used_for: token session sid jwt auth remember login
rule:
  has:
    field: arguments
    not: { has: { regex: '^(secure *=|\*\*|(value *= *)?(""|'''')$|(max_age|expires) *= *0$)' } }
examples:
  flagged: ["response.set_cookie('session', value, httponly=True)"]
  doubtful: ["response.set_cookie('theme', value)"]
  clean:
    - "response.set_cookie('session', value, secure=settings.IS_LIVE)"
    - "response.set_cookie('session', value, **options)"
    - "response.set_cookie('session', '', expires=0)"
---
id: insecure-cookie
language: python
message: The setting sends cookies over plain HTTP.
confidence: medium
needs: [_COOKIE_SECURE]
ignores: ["dev*.py", "local*.py", "test*.py"]
rule:
  kind: assignment
  regex: '^[^=]*_COOKIE_SECURE["'']?\]? *= *False$'
  not: { inside: { kind: class_definition, stopBy: end, has: { field: name, regex: Dev|Local|Test } } }
examples:
  flagged: ["SESSION_COOKIE_SECURE = False", "app.config['REMEMBER_COOKIE_SECURE'] = False"]
  clean: ["SESSION_COOKIE_SECURE = True", "class DevConfig:\n    SESSION_COOKIE_SECURE = False"]
---
id: insecure-cookie
language: javascript
message: The cookie's Secure flag is turned off.
needs: [secure]
rule:
  kind: pair
  regex: '^.?secure.? *: *false$'
  inside:
    kind: object
    any:
      - has: { kind: pair, regex: '^(httpOnly|sameSite|maxAge)' }
      - inside: { kind: pair, has: { field: key, regex: '[cC]ookie' } }
      - inside: { kind: arguments, inside: { has: { field: function, regex: '[cC]ookie(Session|s\.set)?$' } } }
examples:
  flagged: ["res.cookie('id', id, { secure: false })", "app.use(session({ cookie: { secure: false } }))"]
  clean: ["res.cookie('id', id, { secure: true })", "createTransport({ port: 587, secure: false })"]
---
id: insecure-cookie
language: javascript
message: The cookie is not given the Secure flag.
confidence: medium
calls: ["*.cookie", "*.setCookie"]
used_for: token session sid jwt auth remember login
rule:
  all:
    - has: { field: function, regex: '(^|\.)(res|response|reply)([^a-zA-Z]|$)' }
    - has:
        field: arguments
        has: { nthChild: 2, not: { any: [{ kind: string }, { kind: "null" }] } }
        not:
          has:
            nthChild: 3
            any: [{ not: { kind: object } }, { regex: 'secure|\.\.\.' }]
examples:
  flagged: ["res.cookie('token', token)", "res.status(200).cookie('jwt', value, { httpOnly: true })"]
  doubtful: ["res.cookie('theme', theme)"]
  clean:
    - "res.cookie('token', token, { secure: isLive })"
    - "res.cookie('token', token, options)"
    - "res.cookie('token', '')"
    - "$.cookie('token', token)"
---
id: insecure-cookie
language: go
message: The cookie does not have the Secure flag.
confidence: medium
needs: [http.Cookie]
rule:
  kind: composite_literal
  has: { field: type, regex: '^http\.Cookie$' }
  regex: '(?i-u)secure:\s*false|token|session|jwt|auth'
  not:
    any:
      - has: { field: body, has: { regex: '^(Secure:|Value: *""$|MaxAge: *-)', not: { regex: 'false$' } } }
      - inside: { kind: block, stopBy: end, regex: '\.Secure *=' }
examples:
  flagged:
    - "package a\nvar c = &http.Cookie{Name: \"session\", Value: id}"
    - "package a\nvar c = http.Cookie{Name: name, Value: id, Secure: false}"
  clean:
    - "package a\nvar c = &http.Cookie{Name: \"session\", Value: id, Secure: true}"
    - "package a\nvar c = &http.Cookie{Name: \"session\", MaxAge: -1}"
---
id: insecure-cookie
language: go
message: The cookie's Secure flag is turned off.
confidence: medium
calls: ["*.SetCookie"]
rule:
  has:
    field: arguments
    has: { nthChild: 6, kind: "false" }
    not: { has: { nthChild: 2, regex: '^""$' } }
examples:
  flagged: ["package a\nfunc f(c *gin.Context) { c.SetCookie(\"id\", id, 60, \"/\", \"\", false, true) }"]
  clean: ["package a\nfunc f(c *gin.Context) { c.SetCookie(\"id\", id, 60, \"/\", \"\", true, false) }"]
