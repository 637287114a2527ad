# The standard library's text, collections, paths and URLs, and common encoders.
language: python

guards:
  - {call: startswith, test: starts_with}
  - {call: endswith, test: ends_with}
  - {call: is_relative_to, test: starts_with}
  - {of: builtins, call: len, test: length, subject: 0}
  - {of: String, call: find, test: position}
  - {call: isdigit isdecimal isnumeric isalnum isalpha isidentifier, test: accepts}
  - {of: re regex, call: fullmatch, test: matches_whole, subject: 1, other: 0}
  - {of: re regex, call: match, test: matches_start, subject: 1, other: 0}
  - {of: re regex, call: search, test: matches_part, subject: 1, other: 0}
  - {of: String, call: fullmatch, test: matches_whole, subject: 0, other: receiver}
  - {of: String, call: match, test: matches_start, subject: 0, other: receiver}
  - {of: String, call: search, test: matches_part, subject: 0, other: receiver}
  - {call: isinstance, when: [{argument: 1, is: "^(int|float|bool)$"}], test: accepts, subject: 0}
  - {call: isinstance, when: [{argument: 1, is: "^str$"}], test: accepts, subject: 0, for: nosql-operator-injection}
  - {call: url_has_allowed_host_and_scheme is_safe_url, test: accepts, subject: 0 url, for: open-redirect}
  - {of: builtins uuid decimal bson bson.*, call: int float UUID Decimal ObjectId, test: accepts, subject: 0, throws: true}
  - {of: ipaddress, call: ip_address IPv4Address ip_network, test: accepts, subject: 0, throws: true, for: command-injection sql-injection xss path-traversal}
  - {call: relative_to, test: accepts, throws: true, for: path-traversal}

sanitisers:
  - {of: re, call: escape, for: quotes}
  - {call: escape escapejs conditional_escape format_html strip_tags, for: xss}
  - {of: bleach nh3, call: clean, for: xss}
  - {of: shlex pipes, call: quote join, for: command-injection}
  - {call: quote quote_plus urlencode, for: xss ssrf open-redirect command-injection quotes}
  - {call: secure_filename basename safe_join get_valid_filename, for: path-traversal}
  - {call: escape_filter_chars escape_rdn escape_dn_chars, for: ldap-injection}
  - {call: escape_string, for: quotes}
  - {of: sql, call: Identifier Literal, for: sql-injection}
  - {call: quote_name quote_ident mogrify, for: sql-injection}
  - {call: slugify hexdigest url_for reverse reverse_lazy, for: all}

sources:
  - {of: builtins, call: input, is: unknown}

summaries:
  - {call: bool hash ord round isinstance hasattr print strftime strptime fromisoformat timestamp uuid4 count exists get_absolute_url, does: nothing}
  - {of: "logging logging.* <logger> <log>", call: "*", does: nothing}
  - {of: builtins re io, call: str compile StringIO, unless: [{argument: 2, is: "^(exec|eval)$"}], does: text}
  - {call: getvalue, does: text, from: receiver}
  - {of: String, call: write, does: append}
  - {call: format, does: format, pattern: receiver, from: 0..}
  - {of: os.path posixpath, call: join, does: same}
  - {call: join, does: join}
  - {of: os.path posixpath, call: split, does: split_last, from: 0}
  - {call: split rsplit, when: [{argument: 1, is: "^<absent>$"}], does: split}
  - {call: rsplit, when: [{argument: 1, is: "^1$"}], does: split_last}
  - {call: splitext, does: split_last, from: 0}
  - {call: replace, does: replace}
  - {of: re, call: sub, does: replace_matches, from: 2}
  - {of: String, call: sub, does: replace_matches, pattern: receiver, with: 0, from: 1}
  - {call: unquote unquote_plus unescape b64decode urlsafe_b64decode, does: decode, from: 0}
  - {call: realpath abspath normpath resolve, does: normalise}
  - {call: commonpath commonprefix expanduser expandvars, does: same}
  # JSON leaves `<` as it is, and most responses are pages unless they say otherwise.
  - {of: json, call: dumps, does: same, from: 0}
  - {call: urlparse urlsplit url_parse, does: same, gives: URL}
  - {of: URL, member: netloc hostname host, does: host}
  - {call: Path PurePath joinpath, does: same, gives: Path}
  - {call: strip lstrip rstrip lower upper casefold translate encode decode dedent geturl urljoin, unless: [{argument: receiver, is: "jwt"}], does: same}

  - {of: builtins collections, call: dict OrderedDict defaultdict, does: map}
  - {of: builtins, call: list set tuple frozenset sorted reversed, when: [{argument: 0, is: "^<absent>$"}], does: list}
  - {of: builtins, call: list set tuple frozenset sorted reversed iter, does: items, from: 0}
  - {of: builtins, call: locals, does: locals}
  - {of: builtins, call: any, does: any_passes, from: 0}
  - {of: builtins, call: all, does: all_pass, from: 0}
  - {of: sys builtins, call: exit, does: throw}
  - {call: keys values items, does: items}
  - {call: append add, does: add}
  - {of: "deque *Queue", call: appendleft put put_nowait, does: add}
  - {of: builtins, call: setattr, does: put, into: 0, from: 1}
  - {of: builtins, call: map, does: transform, from: 1}
  - {call: extend, does: add_all}
  - {of: Map, call: update, does: put_all}
  - {of: List, call: insert, does: reorder, from: 1}
  - {of: List, call: sort reverse remove, does: reorder}
  # A config parser's values have a section and an option.
  - {of: "*ConfigParser", call: set, does: put, from: 0 1}
  - {of: "*ConfigParser", call: get, does: get, from: 0 1}
  - {call: get getlist getone get_all, does: get, with: 1 default}
  - {call: pop, does: take, with: 1}
  - {call: setdefault, does: reorder, from: 1}
  - {call: copy, when: [{argument: 0, is: "^<absent>$"}], does: then}
  - {call: execute* send* request invoke fetch* post* query* upload* chat* generate* list_* retrieve lookup, does: ask}
