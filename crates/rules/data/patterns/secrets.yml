id: hard-coded-secret
cwe: 798
severity: high
reason: Everyone who can read the repository or its history has the credential, and changing it takes a release.
fix: Read it from the environment or a secret store. Replace it too, since the history keeps the old one.
check: secrets
examples:
  flagged:
    - { file: settings.py, code: 'DB_PASSWORD = "k7Pq2mZw9"' }
    - { file: Db.java, code: 'class Db { static final String PASSWORD = "tr0ub4dor"; }' }
    - { file: Pay.java, code: 'class Pay { void pay(@RequestParam(defaultValue = "k7Pq2mZw9") String token) {} }' }
    - { file: auth.js, code: 'const token = jwt.sign({ id }, "shhhhh")' }
    - { file: db.go, code: "package db\nvar dsn = \"shop:k7Pq2mZw9@tcp(db:3306)/shop\"" }
    - { file: application.yml, code: "spring:\n  datasource:\n    password: root" }
    - { file: application.properties, code: "mail.password=k7Pq2mZw9" }
    - { file: .env, code: "DATABASE_URL=postgres://shop:k7Pq2mZw9@db/shop" }
    - { file: server.key, code: "-----BEGIN PRIVATE KEY-----\nTm90IGEga2V5IGF0IGFsbCwgb25seSBzb21lIHRleHQgZm9yIGEgdGVzdA\n-----END PRIVATE KEY-----" }
  doubtful:
    - { file: .env.example, code: "DB_PASSWORD=k7Pq2mZw9" }
    - { file: old.py, code: '# password = "k7Pq2mZw9"' }
    - { file: Login.java, code: 'class Login { @Schema(example = "k7Pq2mZw9") private String password; }' }
    - { file: api.yaml, code: "password:\n  type: string\n  example: k7Pq2mZw9" }
    - { file: api.json, code: '{"password": {"type": "string", "example": "k7Pq2mZw9"}}' }
    - { file: tests/test_login.py, code: 'password = "k7Pq2mZw9"' }
  clean:
    - { file: sign.py, code: 'secret = secret.encode("utf-8")' }
    - { file: locales/de.json, code: '{ "password": "Passwort" }' }
    - { file: settings.py, code: 'DB_PASSWORD = os.environ["DB_PASSWORD"]' }
    - { file: settings.py, code: 'API_KEY = "your-api-key-here"' }
    - { file: Form.java, code: 'class Form { static final String PASSWORD = "password"; }' }
    - { file: application.yml, code: "password:\nsecret: ''\ntoken: ${TOKEN}\napi-key: ${KEY:k7Pq2mZw9}" }
    - { file: .env, code: "DB_PASSWORD=changeme\nAPI_KEY=xxxxxxxx\nSECRET=<secret>" }
