# Express and its kin, NestJS, the browser, and what databases give back.
language: javascript

parameters:
  - {annotated: Req Request, is: carrier, gives: Request}
  - {annotated: Res Response, is: trusted, gives: Response}
  - {annotated: Param Headers, harmless_for: nosql-operator-injection}
  - {annotated: Query Body Args UploadedFile UploadedFiles MessageBody}
  - {handler_of: Express, position: 0, is: carrier, gives: Request}
  - {handler_of: Express, position: 1, is: trusted, gives: Response}
  - {named: req, is: carrier, gives: Request}
  - {typed: express.Request Request FastifyRequest NextApiRequest NextRequest IncomingMessage, is: carrier, gives: Request}
  - {named: res reply, position: 1, is: trusted, gives: Response}
  - {typed: express.Response FastifyReply NextApiResponse ServerResponse, is: trusted, gives: Response}
  - {named: args, position: 1, after: _ parent _parent root _root obj, harmless_for: nosql-operator-injection}
  - {named: ctx, position: 0, is: carrier, gives: Context}

sources:
  - {of: Request req Context, member: query body cookies payload}
  - {of: Request req Context, member: params headers hostname querystring, harmless_for: nosql-operator-injection}
  - {of: Request req Context, member: url originalUrl path, harmless_for: nosql-operator-injection open-redirect ssrf}
  - {of: Request req, member: file files}
  - {of: Request req Context, call: param get header, harmless_for: nosql-operator-injection}
  - {of: Request, call: json text formData file files parts}
  - {of: Request, call: "on", when: [{argument: 0, is: "^data$"}]}
  - {of: formidable formidable.* multiparty.*, call: parse}
  - {of: Context, member: request req, is: carrier, gives: Request}
  # Whoever signed a token chose its claims.
  - {of: "jsonwebtoken jose JwtService <jwt> <jwtService>", call: verify* jwtVerify, is: unknown}
  # The upload middleware chooses these itself.
  - {of: "*ile> *ileObj> <upload>", member: path filename tempFilePath destination, is: trusted}
  - {of: "location <location>", member: hash search, harmless_for: ssrf nosql-operator-injection}
  - {of: "location <location>", member: href pathname, harmless_for: ssrf nosql-operator-injection open-redirect}
  - {of: "ActivatedRoute ActivatedRoute.snapshot <snapshot>", member: queryParams queryParamMap params paramMap fragment, harmless_for: ssrf nosql-operator-injection}
  - {call: useSearchParams useParams, harmless_for: ssrf nosql-operator-injection}
  - {of: document, member: URL documentURI referrer, harmless_for: ssrf open-redirect}
  - {of: "<$route> <route> $route useRoute", member: query params, harmless_for: ssrf nosql-operator-injection}
  - {call: find, when: [{argument: 0, is: "^<(object|absent|unknown)>$"}], is: stored}
  - {call: findOne* findAll findBy* findMany findUnique findFirst findAndCount* aggregate getMany getOne, is: stored}
  - {of: "mysql.* mysql2.* pg.* mssql.* sqlite3.* better-sqlite3.* sequelize.* Sequelize.* <db> <pool> <connection> <sequelize>", call: query execute all, is: stored}
  - {of: $ jQuery, call: ajax getJSON, is: stored}
  - {of: "XMLHttpRequest <xhr>", member: responseText response, is: stored}

summaries:
  - {of: Response Response.* res, call: render, does: render, from: 1}
  - {of: Context, call: render, does: render, from: 1}
  - {of: Response Response.*, call: type contentType, unless: [{argument: 0, is: "html|xml|^<"}], hardens: xss}
  - {of: Response Response.*, call: set header setHeader, when: [{argument: 0, is: "(?i)^content-type$"}], unless: [{argument: 1, is: "html|xml|^<"}], hardens: xss}
  - {of: Response, call: writeHead, when: [{argument: 1.Content-Type 1.content-type, is: "json|plain|octet|event|csv"}], hardens: xss}
  - {of: Response Response.*, call: status set header setHeader cookie type, does: nothing}
