id: weak-random
cwe: 330
severity: medium
reason: An ordinary generator's next values can be worked out from a few earlier ones, so what it makes can be guessed.
fix: Use SecureRandom, Python's secrets, Node's crypto.randomBytes or Go's crypto/rand.
---
id: weak-random
language: java
message: "{call} gives predictable values."
confidence: medium
calls:
  - java.lang.Math.random
  - java.util.Random().next*
  - java.util.Random().ints
  - java.util.Random().longs
  - java.util.SplittableRandom().next*
  - java.util.concurrent.ThreadLocalRandom.current().next*
  - org.apache.commons.lang.RandomStringUtils.random*
  - org.apache.commons.lang3.RandomStringUtils.random*
  - org.apache.commons.lang3.RandomUtils.next*
  - cn.hutool.core.util.RandomUtil.random*
used_for: >-
  token password passwd pwd secret nonce salt iv otp csrf cookie credential credentials captcha remember pin
  api_key secret_key session_id session_key auth_code verify_code verification sms reset_code invite_code invitation activation
examples:
  flagged:
    - 'class A { void f() { long n = new java.util.Random().nextLong(); String token = "" + n; } }'
    - 'import java.util.Random; class A { Random r = new Random(); void f(byte[] b) { this.r.nextBytes(b); setSalt(b); } }'
    - 'class A { static final Random R = new Random(); int newAuthCode() { return R.nextInt(999999); } }'
    - 'class A { void f() { double nonce = Math.random(); } }'
  doubtful:
    - 'class A { void f(String token) { check(token); sleep(Math.random() * 100); } }'
  clean:
    - 'import java.util.Random; class A { int token() { Random r = new SecureRandom(); return r.nextInt(); } }'
    - 'class A { int token() { java.util.Random r = SecureRandom.getInstance("SHA1PRNG"); return r.nextInt(); } }'
    - 'import java.util.Random; class A { int token(Random given) { return given.nextInt(); } }'
---
id: weak-random
language: python
message: "{call} gives predictable values."
confidence: medium
calls:
  - random.rand*
  - random.getrandbits
  - random.choice*
  - random.sample
  - random.uniform
  - random.gauss
  - random.triangular
  - random.normalvariate
  - random.expovariate
  - random.lognormvariate
  - random.Random().*
used_for: >-
  token password passwd pwd secret nonce salt iv otp csrf cookie credential credentials captcha remember pin
  api_key secret_key session_id session_key auth_code verify_code verification sms reset_code invite_code invitation activation
examples:
  flagged:
    - "import random\ndef reset_token():\n    return ''.join(random.choice(LETTERS) for _ in range(20))"
    - "from random import randint\notp = randint(0, 999999)"
  doubtful:
    - "import random\ndelay = random.uniform(1, 2)"
  clean:
    - "import random\ntoken = random.SystemRandom().getrandbits(128)"
    - "import random\ntoken = random.SystemRandom().normalvariate()"
    - "from random import SystemRandom\nrandom = SystemRandom()\ntoken = random.choice(LETTERS)"
    - "import secrets\ntoken = secrets.choice(LETTERS)"
---
id: weak-random
language: javascript
message: "{call} gives predictable values."
confidence: medium
calls: [Math.random, crypto.pseudoRandomBytes]
used_for: >-
  token password passwd pwd secret nonce salt iv otp csrf cookie credential credentials captcha remember pin
  api_key secret_key session_id session_key auth_code verify_code verification sms reset_code invite_code invitation activation
examples:
  flagged:
    - 'const resetToken = Math.random().toString(36).slice(2)'
    - 'const link = base + "/reset?user=" + id + "&token=" + Math.random()'
    - 'function f() { const n = Math.random(); image.src = "/a?t=" + n; session.captcha = n }'
  doubtful:
    - 'const left = Math.random() * width'
    - 'var url = base + "captcha/image?type=" + captchaType + "&s=" + Math.random()'
    - 'function newCaptcha() { image.src = `/captcha.png?${Math.random()}` }'
    - 'function newCaptcha() { const n = Math.random(); image.src = "/captcha?t=" + n }'
  clean: ["const token = crypto.randomBytes(32).toString('hex')"]
---
id: weak-random
language: go
message: "{call} gives predictable values."
confidence: medium
# Without the import, `rand` may be crypto/rand.
needs: [math/rand]
calls: [math/rand.Int*, math/rand.Uint*, math/rand.Float*, math/rand.Read, math/rand.Perm, math/rand.N, math/rand.New().*]
used_for: >-
  token password passwd pwd secret nonce salt iv otp csrf cookie credential credentials captcha remember pin
  api_key secret_key session_id session_key auth_code verify_code verification sms reset_code invite_code invitation activation
examples:
  flagged:
    - "package a\nimport \"math/rand\"\nfunc NewToken() int { return rand.Intn(999999) }"
    - "package a\nimport \"math/rand/v2\"\nfunc f() { r := rand.New(source); salt := r.Uint64() }"
  clean:
    - "package a\nimport \"crypto/rand\"\nfunc NewToken(b []byte) { rand.Read(b) }"
