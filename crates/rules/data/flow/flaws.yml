# The classes of flaw that data flow finds. docs/own-rules.md explains the fields of these files.
flaws:
  - id: sql-injection
    name: SQL injection
    cwe: 89
    severity: high
    reason: Text that is built into a query can change the query, and read or write any data that the account can.
    fix: Bind the value as a parameter. For a column or a sort order, pick from a fixed list.
    characters: "'\"();=\\"
    nature: quoted
    stored: medium
  - id: nosql-injection
    name: NoSQL injection
    cwe: 943
    severity: high
    reason: Text that is built into a query document or a $where script can change what the query matches or runs.
    fix: Build the filter from the driver's own objects, with the value as data, and do without $where.
    characters: "'\"{}()$"
  - id: nosql-operator-injection
    name: NoSQL operator injection
    cwe: 943
    severity: high
    reason: 'A JSON body or a query string can hold an object such as {"$ne": null}, which a filter takes as an operator.'
    fix: 'Convert the value with String(), or compare with {$eq: value}.'
    characters: "$"
    nature: object
  - id: command-injection
    name: Command injection
    cwe: 78
    severity: high
    reason: Text that reaches a shell, or names the program, runs any command as the server's user.
    fix: Run a fixed program without a shell, and pass the value as one argument of a list.
    characters: ";&|$`<>()\n"
    stored: medium
  - id: code-injection
    name: Code injection
    cwe: 94
    severity: high
    reason: Text that is evaluated as code or as an expression runs with all the rights of the server.
    fix: Do not evaluate input. Parse it as data, or pick the operation from a fixed table.
    characters: "([`=\"'"
    stored: medium
  - id: template-injection
    name: Template injection
    cwe: 1336
    severity: high
    reason: Text that becomes part of a template's source can call whatever the engine exposes, often any code.
    fix: Keep the template fixed, and pass the value as its data.
    characters: "{$#<%"
    passes_on: true
  - id: ldap-injection
    name: LDAP injection
    cwe: 90
    severity: high
    reason: Text in a search filter or a name can widen the search and so pass a login.
    fix: Escape the value with the library's filter encoder, or pass it as a filter argument.
    characters: "()*\\"
  - id: xpath-injection
    name: XPath injection
    cwe: 643
    severity: high
    reason: Text in an XPath expression can select any node of the document.
    fix: Pass the value as an XPath variable.
    characters: "'\"[]|("
    nature: quoted
  - id: path-traversal
    name: Path traversal
    cwe: 22
    severity: high
    reason: A name with ../ or a leading / leads out of the intended folder, to any file that the server can reach.
    fix: Resolve the path and check that it is still inside the folder, or keep only the last part of the name.
    characters: "/\\"
    stopped_by: ["..", "../", "/", "."]
    nature: path
  - id: xss
    name: Cross-site scripting
    cwe: 79
    severity: medium
    reason: Text that is written into a page unescaped can run script in the browser of whoever opens it.
    fix: Escape the value for HTML where it is written, or send it as JSON or plain text.
    characters: "<\""
    stopped_by: ["<"]
    passes_on: true
    stored: medium
  - id: ssrf
    name: Server-side request forgery
    cwe: 918
    severity: high
    reason: A URL from outside makes the server call internal services or read local files.
    fix: Parse the URL and accept only hosts from a fixed list, or fix the host and take only the path.
    characters: ".:/@"
    nature: url
  - id: open-redirect
    name: Open redirect
    cwe: 601
    severity: medium
    reason: A link to this site can send its visitor on to any other, which lends a phishing page this site's name.
    fix: Redirect only to a path of this site, or to a host from a fixed list.
    characters: ":/\\"
    nature: url
  - id: unsafe-deserialisation
    name: Unsafe deserialisation
    cwe: 502
    severity: high
    reason: These formats let the sender choose which classes are built, and building some of them runs code.
    fix: Use a format that holds only data, such as JSON read into a fixed type, or the library's safe loader.
    passes_on: true
  - id: xxe
    name: XML external entity
    cwe: 611
    severity: high
    reason: A parser that resolves entities lets a document read local files and call internal URLs.
    fix: Turn off DOCTYPE declarations, or external entities, on the parser before it reads.
    characters: "<"
    stopped_by: ["<!DOCTYPE", "DOCTYPE", "<!ENTITY", "ENTITY"]
    passes_on: true
  - id: trust-boundary
    name: Trust boundary violation
    cwe: 501
    severity: low
    reason: Later code takes what is in the session as checked, so raw input there is trusted by mistake.
    fix: Validate the value before it goes into the session.
    characters: "<'\""
