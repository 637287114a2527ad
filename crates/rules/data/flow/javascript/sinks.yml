language: javascript

sinks:
  - flaw: sql-injection
    of: "pg.* pg-promise.* mysql.* mysql2.* mssql.* oracledb.* sqlite3.* sqlite.* better-sqlite3.* sequelize.* Sequelize.* typeorm.* Repository DataSource EntityManager QueryRunner mikro-orm.* getConnection <sequelize>"
    call: query execute exec run all get each prepare any one oneOrNone many manyOrNone none literal
    argument: 0 0.sql 0.text
    reading: text
  - {flaw: sql-injection, of: "<db> <pool> <conn> <connection> <con>", call: query execute, argument: 0, reading: text}
  # Whatever the receiver, by what the text reads like.
  - flaw: sql-injection
    call: query execute exec run all get each prepare any one oneOrNone many none
    when: [{argument: 0 0.sql 0.text, is: "(?is)^[…\\s(]*(select\\s|insert\\s+into\\s|update\\s|delete\\s+from\\s|replace\\s+into|with\\s.*select\\s|call\\s|(drop|create|alter)\\s+table\\s)"}]
    argument: 0 0.sql 0.text
  - {flaw: sql-injection, call: whereRaw orWhereRaw havingRaw orderByRaw groupByRaw joinRaw $queryRawUnsafe $executeRawUnsafe, argument: 0}
  - {flaw: sql-injection, of: "knex knex.* sql Prisma <knex> <db> <trx>", call: raw, argument: 0}
  - {flaw: sql-injection, of: "*QueryBuilder createQueryBuilder.*", call: where andWhere orWhere having orderBy addOrderBy groupBy, argument: 0, reading: text}

  - {flaw: nosql-injection, call: find findOne* count countDocuments update* delete* remove, argument: 0.$where, reading: text, when: [{argument: 0.$where, is: "^[^<]"}]}
  - {flaw: nosql-injection, call: $where, argument: 0}
  - flaw: nosql-operator-injection
    call: find findOne findOneAndUpdate findOneAndDelete findOneAndRemove findOneAndReplace update updateOne updateMany deleteOne deleteMany remove count countDocuments exists
    of: "mongoose.* mongodb.* marsdb.* nedb.* db.* collection Collection Model *Model> *ollection>"
    unless: [{argument: 0.where 0.include, is: "^<(object|list)>$"}]
    argument: 0
    reading: members

  - {flaw: command-injection, of: child_process child_process.* shelljs builtins, call: exec execSync, argument: 0}
  - {flaw: command-injection, of: child_process execa builtins, call: spawn spawnSync execFile execFileSync execa, argument: 0 1, reading: command_line}
  - {flaw: command-injection, of: child_process, call: spawn spawnSync execFile execFileSync, when: [{argument: last.shell, is: "^(true|/|bash|sh)"}], argument: 0 1}

  - {flaw: code-injection, of: builtins window global mathjs mathjs.* math, call: eval evaluate safe-eval notevil, argument: 0}
  - {flaw: code-injection, of: builtins, call: Function, argument: last}
  - {flaw: code-injection, of: builtins window, call: setTimeout setInterval, argument: 0, reading: text, unless: [{argument: 0, is: "^<"}]}
  - {flaw: code-injection, of: vm vm2.*, call: run runIn* Script compileFunction, argument: 0}
  - {flaw: template-injection, of: ejs pug jade handlebars Handlebars mustache nunjucks lodash _ dot, call: render compile renderString template, argument: 0}
  - {flaw: ldap-injection, of: ldapjs.* ldapts.*, call: search, argument: 0 1.filter}
  - {flaw: xpath-injection, of: xpath xpath.*, call: select select1 evaluate, argument: 0}

  - {flaw: path-traversal, of: fs fs.promises fs-extra, call: readFile* writeFile* appendFile* createReadStream createWriteStream unlink* rm* remove* readdir* open openSync readJson* outputFile*, argument: 0}
  - {flaw: path-traversal, of: fs fs.promises fs-extra, call: rename* copy* move*, argument: 0 1}
  - {flaw: path-traversal, of: fs fs.promises fs-extra, call: exists* stat statSync access* mkdir*, argument: 0, minor: true}
  - {flaw: path-traversal, of: Response Response.* res, call: sendFile sendfile download, when: [{argument: 1.root, is: "^<absent>$"}], argument: 0}
  - {flaw: path-traversal, call: mv rimraf, argument: 0}
  - {flaw: path-traversal, call: mkdirp, argument: 0, minor: true}

  - {flaw: xss, of: Response Response.* res res.*, call: send write end, argument: 0, reading: text}
  - {flaw: xss, of: Context, call: body=, argument: 0, reading: text}
  - {flaw: xss, call: innerHTML= outerHTML= dangerouslySetInnerHTML= bypassSecurityTrustHtml, argument: 0, reading: members}
  - {flaw: xss, of: document, call: write writeln, argument: 0..}
  - {flaw: xss, call: insertAdjacentHTML, argument: 1}
  - {flaw: xss, of: $ $.* jQuery jQuery.*, call: html, when: [{argument: 0, is: "…"}], argument: 0}
  # What is not built into markup is mostly markup that the server has rendered.
  - {flaw: xss, of: $ $.* jQuery jQuery.*, call: html, argument: 0, stored: low}
  - {flaw: xss, of: $ $.* jQuery jQuery.*, call: append prepend before after, when: [{argument: 0, is: "^[^<]*<[a-z].*[^>]*…"}], argument: 0}
  - {flaw: open-redirect, of: Response Response.* res Context, call: redirect location, argument: last}
  - {flaw: open-redirect, of: Response, call: setHeader set, when: [{argument: 0, is: "(?i)^location$"}], argument: 1}
  - {flaw: open-redirect, of: Response, call: writeHead, argument: 1.Location 1.location}
  - {flaw: open-redirect, of: "location <location>", call: href= assign replace, argument: 0}
  - {flaw: trust-boundary, of: Request.session req.session, call: "*=", argument: last}

  - {flaw: ssrf, of: builtins, call: fetch node-fetch axios got request request-promise superagent, argument: 0 0.url 0.uri}
  - {flaw: ssrf, of: "axios got request request-promise superagent needle http https undici HttpService <httpService>", call: get post put patch delete head request, argument: 0 0.url 0.uri 0.host 0.hostname}
  - {flaw: ssrf, of: builtins, call: needle, argument: 1}
  - {flaw: ssrf, of: puppeteer.* playwright.*, call: goto, argument: 0}

  - {flaw: unsafe-deserialisation, of: node-serialize serialize-to-js funcster cryo, call: unserialize deserialize deepDeserialize parse, argument: 0}
  - {flaw: xxe, call: parseXml parseXmlString parseXmlAsync, when: [{argument: 1.noent 1.replaceEntities, is: "^true$"}], argument: 0}
