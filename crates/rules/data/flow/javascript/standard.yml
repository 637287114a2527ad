# The language's own text and collections, Node's paths and URLs, and common helpers.
language: javascript

guards:
  - {of: lodash _, call: includes, test: contains, subject: 0, other: 1}
  - {call: includes has hasOwnProperty, test: contains}
  - {of: Object, call: hasOwn, test: contains, subject: 0, other: 1}
  - {call: indexOf lastIndexOf, test: position}
  - {member: length, test: length}
  - {call: startsWith, test: starts_with}
  - {call: endsWith, test: ends_with}
  - {call: test, test: matches_part, subject: 0, other: receiver}
  - {call: match, test: matches_part}
  - {call: isNaN, test: accepts, subject: 0, negated: true}
  - {call: isInteger isSafeInteger isFinite isInt isNumeric isAlphanumeric isAlpha isUUID isMongoId isHexadecimal isSlug isValidObjectId, test: accepts, subject: 0}
  - {of: ObjectId, call: isValid, test: accepts, subject: 0}
  - {call: isIP isIPv4 isFQDN, test: accepts, subject: 0, for: command-injection sql-injection xss path-traversal nosql-operator-injection}
  - {call: isString isEmail, test: accepts, subject: 0, for: nosql-operator-injection}
  - {of: "zod.* joi.* Joi.* yup.* *chema>", call: parse* safeParse* validate*, test: accepts, subject: 0, for: nosql-operator-injection, throws: true}
  - {call: isIn, test: contains, subject: 1, other: 0}
  - {of: builtins assert, call: assert ok, test: holds, subject: 0, throws: true}

sanitisers:
  - {of: "mysql.* mysql2.* sqlstring sequelize.* Sequelize.* pg.* <connection> <conn> <db> <pool> <sequelize>", call: escape escapeId escapeLiteral escapeIdentifier format, for: sql-injection}
  - {call: escape escapeHtml escapeHTML escape-html sanitize-html sanitizeHtml xss filterXSS escapeExpression htmlEncode inHTMLData encodeForHTML, for: xss}
  - {of: dompurify.* DOMPurify isomorphic-dompurify.* he html-entities, call: sanitize encode, for: xss}
  - {call: toString, when: [{argument: 0, is: "^(base64|hex)"}], for: xss quotes command-injection}
  - {of: $ $.* jQuery jQuery.*, call: text, for: xss}
  - {call: encodeURIComponent, for: xss ssrf open-redirect path-traversal}
  - {of: path path.*, call: basename extname, for: path-traversal}
  - {call: sanitize-filename filenamify slugify, for: path-traversal}
  - {call: mongo-sanitize sanitizeFilter, for: nosql-operator-injection}
  - {of: shell-quote builtins, call: quote shell-escape, for: command-injection}
  - {imported: express-mongo-sanitize class-validator express-openapi-validator, for: nosql-operator-injection}
  - {routed_with: "*alid* *chema* *anitiz* celebrate check* body", for: nosql-operator-injection}

summaries:
  - {call: parseInt parseFloat Number Boolean BigInt Date moment dayjs ObjectId ObjectID digest hash hashSync compare compareSync toFixed, does: nothing}
  - {of: Math console, call: "*", does: nothing}
  - {call: String RegExp, does: text}
  - {call: toString, does: text, from: receiver}
  - {of: util, call: format, does: format}
  - {of: path path.*, call: resolve normalize join relative, does: normalise}
  - {call: realpath realpathSync, does: normalise, from: 0}
  - {call: join, does: join, with: 0, from: receiver}
  - {of: String, call: concat, does: join, from: receiver 0.., with: none}
  - {call: replace replaceAll, does: replace_matches}
  - {call: split, does: split}
  - {call: slice substring substr, does: tail}
  - {call: charAt, does: char_at}
  - {call: decodeURIComponent decodeURI unescape, does: decode, from: 0}
  - {call: trim trimStart trimEnd toLowerCase toUpperCase, does: same}
  - {of: builtins url, call: URL parse, does: same, gives: URL}
  - {of: URL, member: hostname host origin, does: host}
  - {of: URL, member: href, does: same}
  - {of: builtins, call: Promise, does: promise}
  - {call: promisify, does: then, from: 0}
  - {of: process Context, call: exit throw, does: throw}
  - {of: Promise, call: resolve all, does: then, from: 0}

  - {call: Map, when: [{argument: 0, is: "^<absent>$"}], does: map}
  - {call: Set, does: items, from: 0}
  - {of: Object lodash _, call: assign merge extend, does: put_all, into: 0, from: 1..}
  - {of: Object, call: freeze, does: then, from: 0}
  - {of: Object Array, call: keys values entries from, does: items, from: 0}
  - {call: keys values entries, does: items}
  - {call: concat, does: items, with: 0..}
  - {call: push add, does: add}
  - {call: unshift splice, does: reorder, from: 0..}
  - {of: List, call: shift pop, does: take}
  - {of: List, call: sort reverse, does: reorder}
  - {of: Map, call: set, does: put}
  - {of: lodash _ Reflect, call: get pick omit, does: carry, from: 0}
  - {call: get, does: get}
  - {call: forEach filter, does: each}
  - {call: some, does: any_passes}
  - {call: every, does: all_pass}
  - {call: map flatMap, does: transform}
  - {call: then computed useMemo, does: then}
  - {call: catch finally, does: then, from: receiver}
  - {call: execute* send* request invoke fetch* post* query* search* upload* chat* generate* list* retrieve lookup, does: ask}
