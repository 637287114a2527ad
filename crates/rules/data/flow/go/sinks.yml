language: go

sinks:
  - {flaw: sql-injection, of: sql.* sqlx.* gorm.* xorm.* orm.*, call: Query QueryRow Queryx QueryRowx Exec MustExec Prepare Preparex NamedExec NamedQuery Raw SQL, unless: [{argument: receiver, is: "Prepare|Stmt"}], argument: 0}
  - {flaw: sql-injection, call: QueryContext QueryRowContext ExecContext PrepareContext, unless: [{argument: receiver, is: "Prepare|Stmt"}], argument: 1}
  - {flaw: sql-injection, of: sqlx.* pgx.* pgxpool.*, call: Get Select Query QueryRow Exec, when: [{argument: 1, is: "^[^<]"}], argument: 1}
  - {flaw: sql-injection, call: Query QueryRow Exec Prepare Raw, when: [{argument: 0, is: "(?is)^[…\\s(]*(select|insert|update|delete|replace|with)\\s"}], argument: 0}
  - {flaw: sql-injection, of: gorm.* xorm.* squirrel.*, call: Where And Or Not Having Order OrderBy Group Joins Select Table, argument: 0, reading: text, unless: [{argument: 0, is: "^<(object|list)>$"}]}
  # A text in place of a primary key is taken as a condition.
  - {flaw: sql-injection, of: gorm.*, call: First Take Last Find Delete, argument: 1, reading: text}

  - {flaw: command-injection, of: exec, call: Command, argument: 0.., reading: command_line}
  - {flaw: command-injection, of: exec, call: CommandContext, argument: 1.., reading: command_line}
  - {flaw: command-injection, of: syscall os, call: Exec StartProcess, argument: 0}
  - {flaw: code-injection, of: otto.* goja.* gopher-lua.*, call: Run RunString DoString, argument: 0}
  - {flaw: template-injection, of: template.*, call: Parse, argument: 0}
  - {flaw: ldap-injection, call: NewSearchRequest, argument: 0 6}
  - {flaw: xpath-injection, of: xmlquery htmlquery, call: Find FindOne Query QueryAll, argument: 1}

  - {flaw: path-traversal, of: os ioutil, call: Open OpenFile Create ReadFile WriteFile Remove RemoveAll Chmod, argument: 0}
  - {flaw: path-traversal, of: os, call: Rename, argument: 0 1}
  - {flaw: path-traversal, of: os, call: Stat Lstat ReadDir Mkdir MkdirAll, argument: 0, minor: true}
  - {flaw: path-traversal, of: http, call: ServeFile, argument: 2}
  - {flaw: path-traversal, of: gin.Context echo.Context fiber.Ctx, call: File FileAttachment Attachment SendFile, argument: 0}
  - {flaw: path-traversal, call: SaveUploadedFile SaveFile SaveToFile, argument: 1}

  - {flaw: xss, of: http.ResponseWriter, call: Write WriteString, argument: 0, reading: text}
  - {flaw: xss, of: fmt io, call: Fprintf Fprint Fprintln WriteString, when: [{argument: 0, is: "ResponseWriter$"}], argument: 1..}
  - {flaw: xss, of: template, call: HTML JS HTMLAttr, argument: 0}
  - {flaw: xss, of: text.template.*, call: Execute ExecuteTemplate, when: [{argument: 0, is: "ResponseWriter$"}, {argument: "receiver.<view>", is: "^<"}], argument: last, reading: members}
  - {flaw: xss, of: gin.Context, call: Data, when: [{argument: 1, is: html}], argument: 2}
  - {flaw: xss, of: beego.Context, call: WriteString, argument: 0}
  - {flaw: xss, of: echo.Context, call: HTML, argument: 1}
  - {flaw: open-redirect, of: http, call: Redirect, argument: 2}
  - {flaw: open-redirect, of: gin.Context echo.Context, call: Redirect, argument: 1}
  - {flaw: open-redirect, of: fiber.Ctx web.Controller beego.Controller, call: Redirect, argument: 0}
  - {flaw: open-redirect, call: Set Add Header, when: [{argument: 0, is: "(?i)^location$"}], argument: 1}
  - {flaw: trust-boundary, of: sessions.Default sessions.Session, call: Set, argument: 0 1}

  - {flaw: ssrf, of: http http.Client http.DefaultClient resty.*, call: Get Post Head PostForm, argument: 0}
  - {flaw: ssrf, of: http, call: NewRequest, argument: 1}
  - {flaw: ssrf, of: http, call: NewRequestWithContext, argument: 2}
  - {flaw: ssrf, of: net, call: Dial DialTimeout, argument: 1}
