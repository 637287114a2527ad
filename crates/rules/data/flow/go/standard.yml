# The standard library's text, slices, paths and URLs.
language: go

guards:
  - {of: strings, call: EqualFold, test: equals, subject: 0, other: 1}
  - {of: builtins, call: len, test: length, subject: 0}
  - {of: strings slices lo, call: Contains, test: contains, subject: 0, other: 1}
  - {of: strings, call: ContainsAny, test: contains_any, subject: 0, other: 1}
  - {of: strings, call: Index, test: position, subject: 0, other: 1}
  - {of: strings, call: HasPrefix, test: starts_with, subject: 0, other: 1}
  - {of: strings, call: HasSuffix, test: ends_with, subject: 0, other: 1}
  - {of: regexp, call: MatchString Match, test: matches_part, subject: 1, other: 0}
  - {call: MatchString Match, test: matches_part, subject: 0, other: receiver}
  - {of: filepath, call: IsLocal, test: accepts, subject: 0, for: path-traversal}
  - {of: net, call: ParseIP, test: accepts, subject: 0, for: command-injection sql-injection xss path-traversal}
  - {of: strconv uuid, call: Atoi Parse*, test: accepts, subject: 0, fails: true}

sanitisers:
  - {call: EscapeString HTMLEscapeString HTMLEscaper JSEscapeString Sanitize, for: xss, from: 0..}
  - {of: url, call: QueryEscape PathEscape, for: xss ssrf open-redirect path-traversal command-injection quotes}
  - {of: filepath path, call: Base Ext, for: path-traversal}
  - {call: SecureJoin, for: path-traversal}
  - {call: QuoteIdentifier QuoteLiteral, for: sql-injection}
  - {call: EscapeFilter, for: ldap-injection}
  - {of: hex, call: EncodeToString, for: all}

sources:
  - {of: os, call: Getenv, is: unknown}

summaries:
  - {of: errors fmt, call: New Errorf, does: error}
  - {of: strconv, call: Itoa Format*, does: nothing}
  - {of: time, call: Parse*, does: nothing}
  - {call: ToInt* ToUint* ToBool ToFloat* MustInt* Int Int64 Uint Uint64 Bool Float64, does: nothing}
  - {of: builtins log os logrus, call: panic Panic* Fatal* Exit, does: throw}
  - {of: log slog logrus zap.*, call: "*", does: nothing}
  - {of: builtins, call: int int32 int64 uint uint32 uint64 float64 bool new, does: nothing}
  - {of: builtins, call: make, does: map, from: none}
  - {of: builtins regexp, call: string MustCompile Compile, does: text}
  - {of: bytes, call: NewBufferString, does: text}
  - {call: String, when: [{argument: 0, is: "^<absent>$"}], does: text, from: receiver}
  - {of: Builder Buffer String, call: WriteString Write ReadFrom, does: append}
  - {of: fmt, call: Sprintf, does: format}
  - {of: fmt, call: Fprintf, does: format, pattern: 1, from: 2.., into: 0}
  - {of: fmt, call: Fprint Fprintln, does: append, from: 1.., into: 0}
  - {of: fmt, call: Sscan Sscanf, does: fill, from: 0, into: 1..}
  - {of: strings, call: Cut, does: list, from: 0 0}
  - {of: filepath path, call: Split, does: split_last, from: 0}
  - {of: fmt, call: Sprint Sprintln, does: join, with: none}
  - {of: strings, call: Join, does: join, from: 0, with: 1}
  - {of: strings, call: Replace ReplaceAll, does: replace, from: 0, pattern: 1, with: 2}
  - {call: ReplaceAllString, does: replace_matches, from: 0, pattern: receiver, with: 1}
  - {of: url html, call: QueryUnescape PathUnescape UnescapeString, does: decode, from: 0}
  - {of: filepath path, call: Join Clean Abs Rel EvalSymlinks, does: normalise}
  - {of: url, call: Parse ParseRequestURI, does: same, gives: url.URL}
  - {of: url.URL, call: Hostname, does: host}
  - {of: url.URL, member: Host, does: host}
  - {of: strings, call: TrimSpace ToLower ToUpper, does: same}
  - {of: builtins, call: append, does: items, from: 0, with: 1..}
  - {call: Get, when: [{argument: 1, is: "^<absent>$"}], does: get}
  - {call: Unmarshal, does: fill, from: 0, into: 1}
  - {call: Decode Read, when: [{argument: 1, is: "^<absent>$"}], does: fill, from: receiver, into: 0}
  - {of: mapstructure gconv, call: Decode WeakDecode Struct, does: fill, from: 0, into: 1}
  - {of: schema.* form.*, call: Decode, does: fill, from: 1, into: 0}
  - {of: io copier builtins, call: Copy copy, does: fill, from: 1, into: 0}
  - {call: Do Send* Call Invoke Fetch* Query* Search* Upload* List* Lookup*, does: ask}
