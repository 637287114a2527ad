# Encoders, data libraries, bean copiers, and the settings that make a parser safe.
language: java

sanitisers:
  - {call: htmlEscape* escapeHtml escapeHtml3 escapeHtml4 encodeForHTML encodeForHTMLAttribute encodeForXML encodeForJavaScript forHtml forHtmlContent forHtmlAttribute forJavaScript forXml, for: xss, from: 0}
  - {of: Jsoup HtmlUtil EscapeUtil PolicyFactory Sanitizers.* HtmlEscapers.*, call: clean escape filter cleanHtmlTag sanitize, for: xss, from: 0}
  - {call: escapeXml escapeXml10 escapeXml11, for: xss quotes, from: 0}
  - {call: encodeForSQL escapeSql, for: quotes}
  - {call: encodeForLDAP encodeForDN filterEncode nameEncode escapeValue encodeValue, for: ldap-injection}
  - {call: encodeForXPath, for: xpath-injection}
  - {call: encodeForOS, for: command-injection}
  - {of: URLEncoder UriUtils URLUtil, call: encode encodePathSegment encodeQueryParam, from: 0, for: xss ssrf open-redirect path-traversal command-injection quotes}
  - {of: FilenameUtils FileUtil FileNameUtil StringUtils, call: getName getBaseName getExtension extName mainName getFilename getFilenameExtension, for: path-traversal}
  - {of: "File Path *.File Paths.get", call: getName getFileName, for: path-traversal}
  - {of: DigestUtils DigestUtil SecureUtil Hex HexUtil PasswordEncoder BCryptPasswordEncoder, call: md5* sha* encode encodeHex*, for: all}

guards:
  - {of: FilenameUtils FileUtils FileUtil, call: directoryContains isSub, test: accepts, subject: 1, for: path-traversal}
  - {of: UrlUtils, call: isAbsoluteUrl, test: accepts, subject: 0, for: open-redirect, negated: true}

sources:
  - {call: executeQuery getResultSet getResultList getSingleResult uniqueResult queryFor*, is: stored}
  - {of: "*JdbcTemplate JdbcOperations QueryRunner", call: query, is: stored}
  - {of: "*Repository *Mapper IService ServiceImpl MongoTemplate", unless: [{argument: receiver, is: ObjectMapper}], call: find* select* getOne getById getReferenceById list listBy* page, is: stored}
  - {of: EntityManager, call: find, is: stored}
  # An archive's author chooses the names of its entries.
  - {of: "ZipEntry JarEntry *ArchiveEntry", call: getName}
  # Whoever signed a token chose its claims.
  - {call: parseClaimsJws parseSignedClaims, is: unknown}
  - {of: JWTVerifier JWT.require.*, call: verify, is: unknown}
  - {of: JwsHeader Header, call: get getKeyId}

summaries:
  - {of: SqlSession SqlSessionTemplate getSqlSession, call: select* insert update delete, does: statement}
  - {of: BeanUtils BeanUtil, call: copyProperties, unless: [{argument: 1, is: "^<(class|unknown)>$"}], does: fill, from: 0, into: 1}
  - {of: IOUtils IoUtil StreamUtils FileCopyUtils, call: copy, does: fill, from: 0, into: 1}
  - {of: PreparedStatement CallableStatement Query TypedQuery, call: set*, does: nothing}
  - {of: "*Wrapper Wrappers.*", call: eq ne gt ge lt le like* notLike in notIn between set, does: nothing}
  - {of: Logger Log, call: "*", does: nothing}
  - {of: JSONObject JsonNode JsonObject, call: getString getJSONObject getJSONArray path, does: get}
  - {of: JSONObject, call: getLong getInteger getIntValue getLongValue getBoolean getBigDecimal getDate, does: nothing}

  - {call: setFeature, when: [{argument: 0, is: "disallow-doctype-decl"}, {argument: 1, is: "^true$"}], hardens: xxe}
  - {call: setFeature setProperty, when: [{argument: 0, is: "external-general-entities|SUPPORT_DTD|supportDTD|IS_SUPPORTING_EXTERNAL_ENTITIES|isSupportingExternalEntities"}, {argument: 1, is: "^false$|FALSE"}], hardens: xxe}
  - {call: setAttribute setProperty, when: [{argument: 0, is: "ACCESS_EXTERNAL_DTD|accessExternalDTD"}], hardens: xxe}
  - {call: setEntityResolver, hardens: xxe}
  - {of: SAXReader, call: createDefault, hardens: xxe}
  - {call: SafeConstructor ValidatingObjectInputStream setObjectInputFilter setupDefaultSecurity, hardens: unsafe-deserialisation}
  - {of: XStream, call: addPermission, when: [{argument: 0, is: "NoTypePermission"}], hardens: unsafe-deserialisation}
  - {call: enableDefaultTyping activateDefaultTyping, arms: unsafe-deserialisation}
  - {of: SimpleEvaluationContext, call: for*, hardens: code-injection}
  - {call: setContentType contentType, unless: [{argument: 0, is: "(?i)html|xml|^<|^$"}], hardens: xss}
  - {call: setHeader addHeader, when: [{argument: 0, is: "(?i)^content.type$"}, {argument: 1, is: "(?i)json|plain|octet"}], hardens: xss}
