id: weak-hash
cwe: 328
severity: medium
reason: Collisions can be made for MD5 and SHA-1, and both are fast enough to guess passwords from.
fix: Use SHA-256 or better. For passwords, use Argon2, scrypt or bcrypt.
---
id: weak-hash
language: java
message: "{call} is given a broken hash algorithm."
calls: [java.security.MessageDigest.getInstance, org.apache.commons.codec.digest.DigestUtils.getDigest]
not_used_for: etag checksum cache gravatar avatar identicon colour color bucket shard pwned
rule:
  has:
    field: arguments
    has: { nthChild: 1, kind: string_literal, regex: '(?i-u)^"(md[245]|sha-?1?)"$' }
examples:
  flagged:
    - 'class A { void f() { java.security.MessageDigest.getInstance("SHA1", "SUN"); } }'
    - 'import java.security.*; class A { void f() { MessageDigest.getInstance("md5"); } }'
    - 'import static java.security.MessageDigest.getInstance; class A { void f() { getInstance("SHA-1"); } }'
  doubtful:
    - 'class A { byte[] checksum(byte[] file) { return MessageDigest.getInstance("MD5").digest(file); } }'
  clean:
    - 'class A { void f() { MessageDigest.getInstance("SHA-256"); } }'
    - 'class A { void f() { Mac.getInstance("HmacSHA1"); Registry.getInstance("MD5"); } }'
---
id: weak-hash
language: java
message: "{call} uses a broken hash algorithm."
calls:
  - org.apache.commons.codec.digest.DigestUtils.md2*
  - org.apache.commons.codec.digest.DigestUtils.md5*
  - org.apache.commons.codec.digest.DigestUtils.sha1*
  - org.apache.commons.codec.digest.DigestUtils.shaHex
  - org.springframework.util.DigestUtils.md5*
  - com.google.common.hash.Hashing.md5
  - com.google.common.hash.Hashing.sha1
  - cn.hutool.crypto.SecureUtil.md5
  - cn.hutool.crypto.SecureUtil.sha1
  - cn.hutool.crypto.digest.DigestUtil.md5*
  - cn.hutool.crypto.digest.DigestUtil.sha1*
  - org.apache.shiro.crypto.hash.Md5Hash
  - org.apache.shiro.crypto.hash.Sha1Hash
not_used_for: etag checksum cache gravatar avatar identicon colour color bucket shard pwned
examples:
  flagged:
    - 'import org.springframework.util.DigestUtils; class A { String f(byte[] b) { return DigestUtils.md5DigestAsHex(b); } }'
    - 'class A { String f(String password) { return new Md5Hash(password).toHex(); } }'
  clean:
    - 'class A { String f(String text) { return DigestUtils.sha256Hex(text); } }'
---
id: weak-hash
language: python
message: "{call} uses a broken hash algorithm."
calls:
  - hashlib.md5
  - hashlib.sha1
  - Crypto.Hash.MD*
  - Crypto.Hash.SHA1.new
  - Crypto.Hash.SHA.new
  - Cryptodome.Hash.MD*
  - Cryptodome.Hash.SHA1.new
  - cryptography.hazmat.primitives.hashes.MD5
not_used_for: etag checksum cache gravatar avatar identicon colour color bucket shard pwned
rule:
  not: { matches: disclaimed }
utils:
  disclaimed:
    has: { field: arguments, has: { kind: keyword_argument, regex: '^usedforsecurity *= *False' } }
examples:
  flagged:
    - "import hashlib\nstored = hashlib.md5(password).hexdigest()"
    - "from hashlib import sha1 as digest\ndigest(data)"
    - "from hashlib import *\nmd5(data)"
  doubtful:
    - "import hashlib\ndef key(text):\n    digest = hashlib.md5(text).hexdigest()\n    return cache.get(digest)"
  clean:
    - "import hashlib\nhashlib.sha256(data)"
    - "import hashlib\nhashlib.md5(data, usedforsecurity=False)"
    - "def md5(data): pass\nmd5(data)"
    - "import hmac, hashlib\nhmac.new(key, data, hashlib.sha1)"
---
id: weak-hash
language: python
message: "{call} is given a broken hash algorithm."
calls: [hashlib.new]
not_used_for: etag checksum cache gravatar avatar identicon colour color bucket shard pwned
rule:
  has: { field: arguments, regex: '(?i-u)^\(\s*(name *= *)?["''](md[245]|sha-?1)["'']' }
  not: { regex: 'usedforsecurity *= *False' }
examples:
  flagged: ["import hashlib\nhashlib.new('md5')", "import hashlib as h\nh.new(name=\"SHA1\")"]
  clean: ["import hashlib\nhashlib.new('sha384')", "import hashlib\nhashlib.new('md5', usedforsecurity=False)"]
---
id: weak-hash
language: javascript
message: "{call} is given a broken hash algorithm."
calls: [crypto.createHash, crypto.hash, "*.subtle.digest"]
not_used_for: etag checksum cache gravatar avatar identicon colour color bucket shard pwned
rule:
  has: { field: arguments, has: { nthChild: 1, regex: '(?i-u)^["''`](md[245]|sha-?1)["''`]$' } }
examples:
  flagged:
    - "const crypto = require('crypto')\ncrypto.createHash('md5').update(password)"
    - "import { createHash as hasher } from 'node:crypto'\nhasher(\"sha1\")"
    - "require('crypto')\n  .createHash('md5')"
  clean:
    - "import crypto from 'crypto'\ncrypto.createHash('sha256')"
    - "import crypto from 'crypto'\ncrypto.createHmac('sha1', key)"
---
id: weak-hash
language: javascript
message: "{call} uses a broken hash algorithm."
calls: [md5, js-md5, js-md5.md5, blueimp-md5, sha1, crypto-js.MD5, crypto-js.SHA1, crypto-js/md5, crypto-js/sha1, CryptoJS.MD5, CryptoJS.SHA1]
not_used_for: etag checksum cache gravatar avatar identicon colour color bucket shard pwned
examples:
  flagged: ["import md5 from 'md5'\nuser.password = md5(password)", "import C from 'crypto-js'\nC.SHA1(text)"]
  clean: ["import C from 'crypto-js'\nC.SHA256(text)"]
---
id: weak-hash
language: go
message: "{call} uses a broken hash algorithm."
calls: [crypto/md5.New, crypto/md5.Sum, crypto/sha1.New, crypto/sha1.Sum, golang.org/x/crypto/md4.New]
not_used_for: etag checksum cache gravatar avatar identicon colour color bucket shard pwned
examples:
  flagged: ["package a\nimport \"crypto/md5\"\nfunc f(b []byte) { md5.Sum(b) }"]
  clean: ["package a\nimport \"crypto/sha256\"\nfunc f(b []byte) { sha256.Sum256(b) }"]
