id: weak-cipher
cwe: 327
severity: medium
reason: DES, Triple DES, RC2, RC4 and Blowfish are broken or have too small a block, and ECB mode shows which blocks are equal.
fix: Use AES in GCM mode, or ChaCha20-Poly1305, with a new nonce for each message.
---
id: weak-cipher
language: java
message: "{call} is given a broken cipher."
calls: [javax.crypto.Cipher.getInstance]
rule:
  has:
    field: arguments
    has: { nthChild: 1, kind: string_literal, regex: '(?i-u)^"(des|desede|tripledes|rc[24]|arcfour|blowfish|pbewith\w*(des|rc[24])\w*)["/]' }
examples:
  flagged:
    - 'class A { void f() { javax.crypto.Cipher.getInstance("DES/CBC/PKCS5Padding", "SunJCE"); } }'
    - 'import javax.crypto.Cipher; class A { void f() { Cipher.getInstance("RC4"); } }'
  clean:
    - 'class A { void f() { Cipher.getInstance("AES/GCM/NoPadding"); } }'
---
id: weak-cipher
language: java
message: "{call} selects ECB mode, which is also the default where no mode is named."
calls: [javax.crypto.Cipher.getInstance]
rule:
  has: { field: arguments, has: { nthChild: 1, kind: string_literal, regex: '(?i-u)^"(aes(_\d+)?|sm4)("|/ecb)' } }
examples:
  flagged:
    - 'class A { void f() { Cipher.getInstance("AES"); } }'
    - 'class A { void f() { Cipher.getInstance("AES/ECB/PKCS5Padding"); } }'
  clean:
    - 'class A { void f() { Cipher.getInstance("RSA/ECB/OAEPWithSHA-256AndMGF1Padding"); } }'
    - 'class A { void f() { KeyGenerator.getInstance("AES"); } }'
---
id: weak-cipher
language: python
message: "{call} makes a broken cipher or mode."
calls:
  - "*.Cipher.DES.new"
  - "*.Cipher.DES3.new"
  - "*.Cipher.ARC2.new"
  - "*.Cipher.ARC4.new"
  - "*.Cipher.Blowfish.new"
  - DES.new
  - DES3.new
  - ARC4.new
  - "*algorithms.TripleDES"
  - "*algorithms.ARC4"
  - "*algorithms.Blowfish"
  - cryptography.hazmat.primitives.ciphers.modes.ECB
examples:
  flagged:
    - "from Crypto.Cipher import DES\nDES.new(key, DES.MODE_CBC)"
    - "from cryptography.hazmat.primitives.ciphers import modes\nCipher(algorithm, modes.ECB())"
  clean:
    - "from cryptography.hazmat.primitives.ciphers import algorithms, modes\nCipher(algorithms.AES(key), modes.GCM(nonce))"
---
id: weak-cipher
language: python
message: "{call} is given ECB mode."
calls: ["*AES.new"]
rule: { has: { field: arguments, regex: MODE_ECB } }
examples:
  flagged: ["from Crypto.Cipher import AES\nAES.new(key, AES.MODE_ECB)"]
  clean: ["from Crypto.Cipher import AES\nAES.new(key, AES.MODE_GCM)"]
---
id: weak-cipher
language: javascript
message: "{call} is given a broken cipher or mode."
calls: [crypto.createCipher*, crypto.createDecipher*]
rule:
  has: { field: arguments, has: { nthChild: 1, regex: '(?i-u)^["''`]((des|rc[24]|bf|blowfish)[\w-]*|[\w-]+-ecb)["''`]$' } }
examples:
  flagged:
    - "const crypto = require('crypto')\ncrypto.createCipheriv('des-ede3-cbc', key, iv)"
    - "import { createDecipheriv } from 'crypto'\ncreateDecipheriv('aes-128-ecb', key, null)"
  clean: ["const crypto = require('crypto')\ncrypto.createCipheriv('aes-256-gcm', key, iv)"]
---
id: weak-cipher
language: javascript
message: CryptoJS is used with a broken cipher or mode.
needs: [crypto-js, CryptoJS]
rule:
  kind: member_expression
  regex: '(?-u)^(\w+\.)?((DES|TripleDES|RC4|Blowfish)\.(en|de)crypt|mode\.ECB)$'
examples:
  flagged: ["CryptoJS.DES.encrypt(text, key)", "CryptoJS.AES.encrypt(text, key, { mode: CryptoJS.mode.ECB })"]
  clean: ["CryptoJS.AES.encrypt(text, key, { iv, mode: CryptoJS.mode.CBC })"]
---
id: weak-cipher
language: go
message: "{call} makes a broken cipher."
calls: [crypto/des.New*, crypto/rc4.NewCipher, golang.org/x/crypto/blowfish.NewCipher]
examples:
  flagged: ["package a\nimport \"crypto/des\"\nfunc f(key []byte) { des.NewTripleDESCipher(key) }"]
  clean: ["package a\nimport \"crypto/aes\"\nfunc f(key []byte) { aes.NewCipher(key) }", "package a\nfunc f() { NewClient().Send(); NewCipher(key) }"]
