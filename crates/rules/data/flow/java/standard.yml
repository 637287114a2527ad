# The JDK's text, collections and files.
language: java

guards:
  - {of: Objects StringUtils Strings.* StrUtil ObjectUtils ObjectUtil, call: equals equalsIgnoreCase equalsAny equalsAnyIgnoreCase, test: equals, subject: 0, other: 1..}
  - {call: equals equalsIgnoreCase contentEquals, test: equals}
  - {call: isEmpty isBlank isNull isNullOrEmpty, when: [{argument: 0, is: "^<absent>$"}], test: empty}
  - {call: isEmpty isBlank isNull isNullOrEmpty, test: empty, subject: 0}
  - {call: isNotEmpty isNotBlank isNotNull nonNull hasText hasLength, test: empty, subject: 0, negated: true}
  - {call: length size, test: length}
  - {of: StringUtils Strings.* StrUtil ArrayUtils ArrayUtil CollUtil, call: contains containsAny containsIgnoreCase, test: contains, subject: 0, other: 1..}
  - {call: contains containsKey, test: contains}
  - {of: StringUtils, call: indexOf, test: position, subject: 0, other: 1}
  - {call: indexOf lastIndexOf, test: position}
  - {of: StringUtils Strings.* StrUtil, call: startsWith startWith, test: starts_with, subject: 0, other: 1}
  - {call: startsWith, test: starts_with}
  - {call: endsWith, test: ends_with}
  - {of: Pattern ReUtil, call: matches isMatch, test: matches_whole, subject: 1, other: 0}
  - {of: Matcher, call: matches, test: matches_whole, subject: receiver.1, other: receiver.0}
  - {of: Matcher, call: find, test: matches_part, subject: receiver.1, other: receiver.0}
  - {call: matches, test: matches_whole}
  - {call: isNumeric isDigits isAlpha isAlphanumeric isNumber isCreatable isParsable isLetterOrDigit isDigit isLetter isInteger isLong, test: accepts, subject: 0}
  - {of: InetAddresses InetAddressValidator, call: isInetAddress isValid isValidInet4Address, test: accepts, subject: 0, for: command-injection sql-injection xss path-traversal}
  - {of: Integer Long Short Double Float UUID LocalDate, call: parse* valueOf fromString, test: accepts, subject: 0, throws: true}
  - {of: Assert Preconditions Validate, call: isTrue state checkArgument checkState, test: holds, subject: 0, throws: true}
  - {of: Assert, call: isFalse, test: holds, subject: 0, throws: true, negated: true}

sources:
  - {of: System, call: getenv, is: unknown}

summaries:
  - {of: System, call: exit, does: throw}
  - {call: getProperty, does: property}
  - {of: Pattern, call: compile, does: text}
  - {call: matcher, does: list, from: receiver 0, gives: Matcher}
  - {call: StringBuilder StringBuffer StringWriter, does: text}
  - {of: String, call: valueOf, does: text}
  - {call: toString intern, when: [{argument: 0, is: "^<absent>$"}], does: text, from: receiver}
  - {call: append insert concat, unless: [{argument: receiver, is: "^<class>$"}], of: StringBuilder StringBuffer StringWriter StringJoiner Appendable, does: append}
  - {of: StringWriter StringJoiner, call: write add, does: append}
  - {of: StringBuilder StringBuffer, call: replace, does: append, from: 2}
  - {of: String MessageFormat StrUtil, call: format, does: format}
  - {call: formatted, does: format, pattern: receiver, from: 0..}
  - {of: String, call: concat, does: format, pattern: receiver, from: 0}
  - {of: String, call: join, does: join, with: 0, from: 1..}
  - {of: StringUtils StrUtil, call: replace, does: replace, from: 0, pattern: 1, with: 2}
  - {of: StringUtils, call: remove, does: replace, from: 0, pattern: 1, with: 2}
  - {call: replace, does: replace}
  - {call: replaceAll, does: replace_matches}
  - {call: split, when: [{argument: 1, is: "^(<absent>|-?\\d+)$"}], does: split}
  - {call: substring, when: [{argument: 1, is: "^<absent>$"}], does: tail}
  - {call: charAt, does: char_at}
  - {of: URLDecoder StringEscapeUtils HtmlUtils UriUtils URLUtil, call: decode unescape* htmlUnescape, does: decode, from: 0}
  - {call: getCanonicalPath getCanonicalFile toRealPath normalize cleanPath, does: normalise}
  - {call: getHost, does: host}
  - {call: trim strip toLowerCase toUpperCase lowerCase upperCase trimToEmpty trimToNull defaultString requireNonNull getBytes toCharArray String, does: same}
  - {call: File URL URI toPath toFile toURI toURL toAbsolutePath getAbsolutePath getAbsoluteFile getPath resolve, does: same}
  - {of: Paths Path URI, call: get of create, does: same}
  - {call: hashCode compareTo getClass exists isFile isDirectory hasNext hasMoreElements currentTimeMillis randomUUID now digest, does: nothing}

  - {call: ArrayList LinkedList Vector HashSet LinkedHashSet TreeSet ArrayDeque Stack CopyOnWriteArrayList, when: [{argument: 0, is: "^(<absent>|\\d+)$"}], does: list, from: none}
  - {call: ArrayList LinkedList Vector HashSet LinkedHashSet TreeSet unmodifiableList unmodifiableSet copyOf, does: items, from: 0}
  - {of: Arrays List Set Stream Collections Lists Sets ImmutableList ImmutableSet, call: asList of singletonList singleton newArrayList newHashSet, does: list}
  - {call: HashMap LinkedHashMap TreeMap Hashtable ConcurrentHashMap newHashMap ModelMap JSONObject, does: map}
  - {of: Map ImmutableMap Collections, call: of singletonMap unmodifiableMap, does: map}
  - {of: List ArrayList LinkedList Vector, call: add, unless: [{argument: 1, is: "^<absent>$"}], does: reorder, from: 1}
  - {call: add addLast offer addElement, when: [{argument: 1, is: "^<absent>$"}], does: add}
  - {call: addAll, does: add_all}
  - {call: putAll addAllAttributes addAllObjects, does: put_all}
  - {call: put setAttribute addAttribute addObject, unless: [{argument: 1, is: "^<absent>$"}], does: put}
  - {of: List ArrayList LinkedList Vector, call: set, does: put}
  - {call: putIfAbsent push addFirst, does: reorder, from: last}
  - {call: get getAttribute, unless: [{argument: 0, is: "^<absent>$"}], does: get}
  - {call: getOrDefault, does: get, with: 1}
  - {call: remove removeAttribute, does: take}
  - {call: sort removeIf removeAll removeFirst retainAll, does: reorder}
  - {of: Arrays, call: stream, does: items, from: 0}
  - {call: stream values keySet iterator toArray chars toList subList distinct sorted limit skip, does: items}
  - {call: anyMatch, does: any_passes}
  - {call: noneMatch, does: none_passes}
  - {call: allMatch, does: all_pass}
  - {call: forEach filter peek, does: each}
  - {of: Optional Optional.* CompletableFuture Mono, call: map flatMap thenApply ifPresent, does: then}
  - {call: map flatMap, does: transform}
  - {of: Optional, call: of ofNullable, does: same, from: 0}
  - {call: read readFully, unless: [{argument: 0, is: "^<absent>$"}], does: fill, from: receiver, into: 0}
  - {of: System, call: arraycopy, does: fill, from: 0, into: 2}
  - {of: ByteArrayOutputStream CharArrayWriter, call: write, does: fill}
  - {call: set* add* put* with*, does: fill}
  - {call: "*xecute* call send* request exchange fetch* post* query* search* upload* chat* generate* list* find* select* lookup", does: ask}
