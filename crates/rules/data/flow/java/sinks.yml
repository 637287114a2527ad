language: java

sinks:
  - {flaw: sql-injection, call: "${}", argument: 0, fix: "Write #{…}, which binds the value. For a list use <foreach>, and for a column or a sort order pick from a fixed list."}
  - {flaw: xss, call: "<template>", argument: 0, fix: "Use the engine's escaping form of output, or clean the HTML first."}
  - {flaw: sql-injection, call: executeQuery executeUpdate executeLargeUpdate prepareStatement prepareCall nativeSQL addBatch createQuery createNativeQuery createSQLQuery createStoredProcedureQuery sqlRestriction, argument: 0}
  - {flaw: sql-injection, of: "*Statement createStatement <stmt> <statement>", call: execute, argument: 0}
  - {flaw: sql-injection, of: "*JdbcTemplate *JdbcOperations JdbcClient DatabaseClient <jdbcTemplate>", call: query* update batchUpdate execute sql, argument: 0}
  # Whatever the receiver, by what the text reads like.
  - {flaw: sql-injection, call: query* execute* update select* find*, when: [{argument: 0, is: "(?is)^[…\\s(]*(select\\s|insert\\s+into|update\\s|delete\\s+from)"}], argument: 0}
  - {flaw: sql-injection, of: QueryRunner, call: query update insert execute batch, argument: 0 1, reading: text}
  - {flaw: sql-injection, of: Db Db.use SqlRunner.* Handle DSL DSLContext Sql, call: query execute find findFirst update select selectList selectOne fetch resultQuery condition createUpdate rows, argument: 0, reading: text}
  - {flaw: sql-injection, of: "*Wrapper *Wrapper.* Wrappers.* lambdaQuery.*", call: apply last having setSql exists notExists, argument: 0}
  - {flaw: sql-injection, of: "*Wrapper *Wrapper.* Wrappers.*", call: inSql notInSql, argument: 1}
  - {flaw: sql-injection, of: QueryWrapper QueryWrapper.* EntityWrapper EntityWrapper.* Wrapper, call: orderBy* orderAsc orderDesc groupBy, argument: 0..}
  - {flaw: sql-injection, of: PageHelper PageMethod, call: orderBy, argument: 0}
  - {flaw: sql-injection, of: PageHelper PageMethod, call: startPage, argument: 2}
  - {flaw: sql-injection, of: PageHelper.* PageMethod.* Page, call: setOrderBy setUnsafeOrderBy setAsc setDesc setOrderByField, argument: 0..}
  - {flaw: sql-injection, of: OrderItem, call: asc desc ascs descs setColumn, argument: 0..}
  - {flaw: sql-injection, call: SELECT FROM WHERE ORDER_BY GROUP_BY HAVING SET VALUES UPDATE INSERT_INTO DELETE_FROM *JOIN LIMIT OFFSET, argument: 0..}
  - {flaw: sql-injection, of: JpaSort, call: unsafe, argument: last}

  - {flaw: nosql-injection, of: BasicDBObject Document BsonDocument Filters, call: parse where, argument: 0}
  - {flaw: nosql-injection, call: BasicQuery, argument: 0, reading: text}
  - {flaw: nosql-injection, of: BasicDBObject Document, call: put append, when: [{argument: 0, is: "^\\$where$"}], argument: 1}

  - {flaw: command-injection, of: Runtime Runtime.getRuntime, call: exec, argument: 0, reading: command_line}
  - {flaw: command-injection, of: Runtime Runtime.getRuntime, call: exec, argument: 1}
  - {flaw: command-injection, call: ProcessBuilder, argument: 0.., reading: command_line}
  - {flaw: command-injection, of: ProcessBuilder RuntimeUtil, call: command exec execForStr execForLines, argument: 0.., reading: command_line}
  - {flaw: command-injection, of: CommandLine ChannelExec, call: parse setCommand, argument: 0}

  - {flaw: code-injection, of: "*ScriptEngine getEngineByName getEngineByExtension Compilable", call: eval compile, argument: 0}
  - {flaw: code-injection, of: GroovyShell GroovyClassLoader Eval Interpreter PythonInterpreter, call: evaluate parse parseClass run me eval exec, argument: 0}
  - {flaw: code-injection, of: Expression parseExpression, call: getValue setValue, argument: receiver}
  - {flaw: code-injection, of: Ognl MVEL ExpressRunner AviatorEvaluator JexlEngine ELProcessor, call: getValue setValue parseExpression eval execute compile compileExpression createExpression createScript, argument: 0}
  - {flaw: code-injection, of: InitialContext Context, call: lookup, argument: 0, fix: "Look up only names from a fixed list: a JNDI URL can load remote code."}
  - {flaw: template-injection, of: Velocity VelocityEngine, call: evaluate, argument: 3}
  - {flaw: template-injection, of: RuntimeServices RuntimeInstance, call: parse, argument: 0}
  - {flaw: template-injection, call: Template, argument: 1}
  - {flaw: template-injection, of: StringTemplateLoader, call: putTemplate, argument: 1}
  - {flaw: template-injection, of: "*TemplateEngine PebbleEngine Jinjava Handlebars", call: process getLiteralTemplate render compileInline, argument: 0}

  - {flaw: ldap-injection, of: "*DirContext *LdapContext LdapTemplate", call: search authenticate searchForObject, argument: 0 1}
  - {flaw: ldap-injection, of: "LDAPConnection* LDAPInterface LdapConnection getConnection", call: search searchForEntry, argument: 0 1 2, reading: text}
  - {flaw: xpath-injection, of: XPath newXPath, call: evaluate compile, argument: 0}
  - {flaw: xpath-injection, call: selectNodes selectSingleNode, argument: 0}

  - {flaw: path-traversal, call: FileInputStream FileOutputStream FileReader FileWriter RandomAccessFile FileSystemResource ClassPathResource UrlResource, argument: 0}
  - {flaw: path-traversal, of: Files, call: read* write* new* delete* create lines list walk createFile toString toByteArray, argument: 0}
  - {flaw: path-traversal, of: Files, call: createDirectory createDirectories, argument: 0, minor: true}
  - {flaw: path-traversal, of: Files, call: copy move, argument: 1}
  - {flaw: path-traversal, of: Files, call: copy move, when: [{argument: 0, is: "Path|File\\b|resolve"}], argument: 0}
  - {flaw: path-traversal, of: FileUtils FileUtil, call: read* open* getInputStream getOutputStream, argument: 0}
  - {flaw: path-traversal, of: FileUtils FileUtil, call: delete* del forceDelete cleanDirectory, argument: 0, minor: true, confidence: high}
  - {flaw: path-traversal, of: FileUtils, call: write*, argument: 0}
  - {flaw: path-traversal, of: FileUtil, call: write*, argument: 1}
  - {flaw: path-traversal, of: FileUtils, call: copyFile copyInputStreamToFile moveFile, argument: 1}
  - {flaw: path-traversal, of: FileCopyUtils, call: copy, when: [{argument: 1, is: "File$"}], argument: 1}
  - {flaw: path-traversal, of: FileCopyUtils, call: copyToByteArray, when: [{argument: 0, is: "File$"}], argument: 0}
  - {flaw: path-traversal, of: ImageIO, call: read write, when: [{argument: last, is: "File$"}], argument: last}
  - {flaw: path-traversal, of: MultipartFile Part FileItem, call: transferTo write, argument: 0}
  - {flaw: path-traversal, of: File, call: renameTo, argument: receiver 0}
  - {flaw: path-traversal, of: File, call: delete createNewFile listFiles list, argument: receiver, minor: true, confidence: high}
  - {flaw: path-traversal, of: File, call: exists isFile isDirectory mkdir mkdirs canRead, argument: receiver, minor: true}
  - {flaw: path-traversal, call: getResourceAsStream getRequestDispatcher, argument: 0, confidence: medium}

  - {flaw: xss, of: "getWriter getWriter.* JspWriter *ServletResponse.getOutputStream ServletOutputStream", call: print println write append printf format, argument: 0..}
  - {flaw: open-redirect, call: sendRedirect RedirectView, argument: 0}
  - {flaw: open-redirect, call: setHeader addHeader header add set put, when: [{argument: 0, is: "(?i)^(location|HttpHeaders.location)$"}], argument: 1}
  - {flaw: open-redirect, call: setLocation location seeOther temporaryRedirect, of: HttpHeaders ResponseEntity.* Response, argument: 0}
  - {flaw: trust-boundary, of: HttpSession, call: setAttribute putValue, argument: 0 1}

  - {flaw: ssrf, of: URL toURL, call: openConnection openStream getContent, argument: receiver}
  - {flaw: ssrf, call: HttpGet HttpPost HttpPut HttpDelete HttpPatch HttpHead GetMethod PostMethod Socket UrlJwkProvider JwkProviderBuilder, argument: 0}
  - {flaw: ssrf, of: RestTemplate RestOperations, call: getFor* postFor* put delete exchange execute patchForObject headForHeaders, argument: 0}
  - {flaw: ssrf, of: Jsoup Request HttpUtil HttpRequest Unirest WebClient, call: connect Get Post get post createGet createPost downloadFile downloadBytes newBuilder create, argument: 0}
  - {flaw: ssrf, of: Builder Builder.* newBuilder newBuilder.* WebClient.* RestClient.*, call: url uri, argument: 0}
  - {flaw: ssrf, of: ImageIO IOUtils FileUtils, call: read toByteArray toString copyURLToFile, when: [{argument: 0, is: "\\bUR[LI](\\.create)?$"}], argument: 0}
  - {flaw: ssrf, of: DriverManager, call: getConnection, argument: 0}

  - {flaw: unsafe-deserialisation, of: ObjectInputStream XMLDecoder HessianInput Hessian2Input, call: readObject readUnshared, argument: receiver}
  - {flaw: unsafe-deserialisation, of: SerializationUtils Kryo, call: deserialize readClassAndObject, argument: 0}
  - {flaw: unsafe-deserialisation, of: XStream, call: fromXML, argument: 0}
  - {flaw: unsafe-deserialisation, of: Yaml, call: load loadAll, argument: 0, fixed_in: 'snakeyaml[^0-9]{0,40}[2-9]\.'}
  - {flaw: unsafe-deserialisation, of: ObjectMapper, call: readValue, argument: 0, only_if_armed: true}
  - flaw: unsafe-deserialisation
    of: JSON JSONObject
    call: parse parseObject
    when: [{argument: 1, is: "^<absent>$|Feature"}]
    argument: 0
    confidence: medium
    fixed_in: 'fastjson2|fastjson[^0-9]{0,60}(1\.2\.8[3-9]|2\.)'
    fix: Use fastjson 1.2.83 or later in safe mode, or read into a fixed class. Earlier versions build the class that @type names.

  - {flaw: xxe, of: DocumentBuilder newDocumentBuilder SAXParser newSAXParser XMLReader Digester, call: parse, argument: 0}
  - {flaw: xxe, of: SAXReader SAXBuilder DocumentHelper, call: read build parseText, argument: 0}
  - {flaw: xxe, call: createXMLStreamReader createXMLEventReader, argument: 0}
  - {flaw: xxe, of: Transformer TransformerFactory Validator SchemaFactory, call: transform newTransformer validate newSchema, when: [{argument: 0, is: StreamSource}], argument: 0}
  - {flaw: xxe, of: Unmarshaller createUnmarshaller, call: unmarshal, unless: [{argument: 0, is: "XML(Stream|Event)Reader|SAXSource|parse"}], argument: 0, confidence: medium}

  - {rule: weak-hash, of: MessageDigest, call: getInstance, when: [{argument: 0, is: "(?i)^(MD[245]|SHA-?1?)$"}], argument: 0}
  - {rule: weak-cipher, of: Cipher, call: getInstance, when: [{argument: 0, is: "(?i)^(DES|TripleDES|RC[24]|ARCFOUR|Blowfish|AES$|AES/ECB)"}], argument: 0}
