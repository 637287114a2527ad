# net/http, Gin, Echo, Fiber, Beego and the routers, and what databases give back.
language: go

parameters:
  - {typed: http.Request, is: carrier, gives: http.Request}
  - {typed: gin.Context, is: carrier, gives: gin.Context}
  - {typed: echo.Context, is: carrier, gives: echo.Context}
  - {typed: fiber.Ctx, is: carrier, gives: fiber.Ctx}
  - {typed: http.ResponseWriter, is: trusted, gives: http.ResponseWriter}
  - {typed: httprouter.Params}

sources:
  - {of: http.Request, call: FormValue PostFormValue FormFile Cookie Cookies Referer UserAgent PathValue MultipartReader BasicAuth}
  - {of: http.Request, member: Form PostForm MultipartForm Body Header}
  - {of: http.Request, member: Host, harmless_for: ssrf open-redirect xss path-traversal}
  - {of: http.Request, member: RequestURI, harmless_for: ssrf open-redirect}
  - {of: Request.URL, call: Query}
  - {of: Request.URL, member: Path RawQuery, harmless_for: ssrf open-redirect}
  - {of: gin.Context, member: Request, is: carrier, gives: http.Request}
  - {of: echo.Context, call: Request, is: carrier, gives: http.Request}
  - {of: gin.Context, member: Writer, is: trusted, gives: http.ResponseWriter}
  - {of: gin.Context echo.Context fiber.Ctx, call: Query* DefaultQuery GetQuery* Param Params PostForm* DefaultPostForm GetPostForm* GetHeader Cookie Cookies FormFile FormValue FormParams MultipartForm GetRawData Body}
  - {of: gin.Context echo.Context fiber.Ctx, call: Bind* ShouldBind* MustBindWith BodyParser QueryParser, into: 0}
  # Since Go 1.17 it has no folder.
  - {member: Filename, of: "FileHeader FormFile <file> <header> <handler>", harmless_for: path-traversal}
  - {of: web.Controller beego.Controller, call: GetString GetStrings Input GetFile GetFiles}
  - {of: web.Controller beego.Controller, call: ParseForm Bind*, into: 0}
  - {of: web.Controller beego.Controller, member: Ctx, is: carrier, gives: beego.Context}
  - {of: beego.Context, member: Request, is: carrier, gives: http.Request}
  - {of: beego.Context, member: ResponseWriter, is: trusted, gives: http.ResponseWriter}
  - {of: beego.Context.Input, call: Query Param Header Cookie Referer UserAgent}
  - {of: beego.Context.Input, member: RequestBody}
  # An archive's author chooses the names of its entries.
  - {of: archive.zip.* archive.tar.*, member: Name}
  - {of: mux chi, call: Vars URLParam}
  - {call: Scan StructScan, is: stored, into: 0..}
  - {of: gorm.* sqlx.*, call: First Find Take Last Get, is: stored, into: 0}

summaries:
  - {call: Set Add Header, when: [{argument: 0, is: "(?i)^content-type$"}, {argument: 1, is: "json|plain|octet|csv|image"}], hardens: xss}
  - {of: http.ResponseWriter, call: Header, does: then}
  - {of: text.template text.template.*, call: ParseFiles, does: view}
  - {of: template, call: Must, does: then, from: 0}
  - {of: text.template text.template.*, call: Execute, when: [{argument: 0, is: "ResponseWriter$"}], does: render_text, pattern: "receiver.<view>", from: 1}
  - {of: html.template html.template.*, call: ExecuteTemplate, does: render, pattern: 1, from: 2}
  - {of: gin.Context echo.Context, call: HTML Render, unless: [{argument: 2, is: "^<absent>$"}], does: render, pattern: 1, from: 2}
