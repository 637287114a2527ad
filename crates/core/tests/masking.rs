//! Masking by example. In each, `«` and `»` stand around what must be masked; all else must stay.

use throughline_core::secrets::{PLACEHOLDER, mask_file, scrub};

fn check(path: &str, examples: &[&str]) {
    let mut failures = Vec::new();
    for example in examples {
        let raw = example.replace(['«', '»'], "");
        let parts = example.split(['«', '»']).enumerate();
        let expected: String = parts.map(|(index, part)| if index % 2 == 0 { part } else { PLACEHOLDER }).collect();
        let masked = mask_file(path, &raw).map_or(raw.clone(), |masked| masked.text().to_owned());
        if masked != expected || scrub(&masked) != masked {
            failures.push(format!("{path}\n  expected {expected}\n  got      {}", scrub(&masked)));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn env_and_properties() {
    let examples = [
        "DB_PASSWORD=«violet garden»\nPORT=8080\n",
        "export API_TOKEN=\"«abc»\" # for CI",
        "# OLD_SECRET=«hunter2»",
        "DB_PASS=«123»\nTOKEN_TTL=3600\nPASSWORD=\nNEXT=1",
        "SECRET=«a#b&c;d»",
        "SIGNING_KEY=\"«one»\n«two»\"\nA=1",
        "STRIPE_KEY=«a81Kd0s9Zq7Lm2Xw4»\nCACHE_KEY=orders",
        "PASSWORD_MYSQL=«violet»",
        "spring.datasource.password = «root»\nspring.datasource.username = root",
        "jwt.secret=«abc\\»\n  «def»\njwt.header=Authorization",
        "db.password=${DB_PASSWORD}\nother.password=${DB_PASSWORD:«hunter2»}\nbuilt.password=@db.password@",
        "url=jdbc:mysql://db/shop?user=a&password=«hunter2»&useSSL=false",
        "password.min-length=8\nssl.key-store=classpath:a.p12\nssl.key-store-password=«changeit»",
        "requirepass «violet»\n# the password must be long",
        "//registry.example.com/:_authToken=«violetgarden»",
    ];
    for path in [".env", "a/.env.production", "app.properties", "app.properties.bak", "redis.conf"] {
        check(path, &examples);
    }
    check(".pgpass", &["db:5432:shop:ann:«a:b»\n"]);
}

#[test]
fn yaml() {
    check(
        "application.yml",
        &[
            "password: «123456» # local\nport: 1",
            "redis:\n  password: # none\n  port: 6379",
            "password: '«it''s»'",
            "a: 1\nuser: ann\rpassword: «violet garden»\rport: 1",
            "secret: |\n  «one»\n  «two»\nnext: 1",
            "secret:\n  «violet»\nnext: 1",
            "token:\n  header: Authorization\n  secret: «abcdefghij»\n  expireTime: 30",
            "environment:\n  - MYSQL_ROOT_PASSWORD=«root»\n  - \"API_KEY=«abc»\"",
            "env:\n  - name: DB_PASSWORD\n    value: «violet»\n  - name: PORT\n    value: '80'",
            "db: {user: ann, password: «violet», port: 1}",
            "password: &shared «violet»\nother_password: *shared",
            "password: «*violet»",
            "password: «root» #本地\nsecret: «$ECRET1»",
            "kind: Secret\ndata:\n  dsn: «dmlvbGV0»\ntype: Opaque",
            "properties:\n  password:\n    type: string\nsecurity:\n  - api_key: []",
            "token: ${{ secrets.TOKEN }}\nid-token: write",
            "tokenHeader: Authorization\ntokenHead: 'Bearer '",
            "# password: «hunter2»\n# password: see the vault",
        ],
    );
}

#[test]
fn json_and_xml() {
    check(
        "config.json",
        &[
            r#"{"password": "«a\"b»", "user": "ann", "pwd": «123456», "token_type": "bearer"}"#,
            r#"{"jsonwebtoken": "^9.0.0", "js-tokens": "4.0.0", "passport": "1.0.0"}"#,
            r#"{"name": "API_KEY", "value": "«violet»"}"#,
            r#"{"secret_columns": "hide"}"#,
            r#"{"raw": "{\"password\": \"«violet»\"}"}"#,
        ],
    );
    check(
        "beans.xml",
        &[
            "<password>«violet»</password><username>ann</username>",
            "<db.password><![CDATA[«a<b»]]></db.password>",
            r#"<property name="password" value="«root»"/><property name="user" value="root"/>"#,
            "<property name=\"password\">\n  <value>«root»</value>\n</property>",
            r#"<jdbcConnection userId="root" password="«root»">"#,
            r#"<jdbcConnection password="${jdbc.password}"/>"#,
            r#"<result column="password" property="password"/>"#,
            r#"<if test="password != null and password != ''">password = #{password},</if>"#,
            "where name = '${name}' and password = '${password}'",
        ],
    );
}

#[test]
fn literals_in_code() {
    check(
        "A.java",
        &[
            r#"private static final String DB_PASSWORD = "«violet»";"#,
            "String apiKey =\n    \"«abc»\" +\n    \"«def»\";",
            r#"source.setPassword("«violet»"); builder.password("«violet»").user("ann");"#,
            r#"props.put("password", "«violet»");"#,
            r#"if (password.equals("«letmein»")) {"#,
            r#"String key = "«a81Kd0s9Zq7Lm2Xw4»";"#,
            r#"connect("Server=db;User=sa;Password=«violet»;");"#,
            r#"@Value("${jwt.secret:«violet»}")"#,
            r#"SECRET_KEY = os.getenv("SECRET_KEY", "«dev»")"#,
            r#"password: str = '«correct horse battery»'"#,
            r#"const secret = process.env.JWT_SECRET || '«shh»';"#,
            r#"const PASSWORD: &'static str = "«violet»";"#,
            r#"var password string = "«violet»"; token := "«violetgarden»""#,
            r#"config['SECRET_KEY'] = b'«violet»'"#,
            r#"'password' => '«password»',"#,
            r#"{ username: "admin", password: "«admin123»" }"#,
            r#"#define API_KEY "«violet»""#,
            r#"dsn := "root:«p@ss»@tcp(db:3306)/shop""#,
            r#"dsn := "host=db user=ann password=«violet» dbname=shop""#,
            "// password: «hunter2»",
            r#"Map.of("user", "ann", "password", "«123456»"); password = "«My Pass 12»"; pwd = "«a1%sb2c3d4»";"#,
            r#"token = "«staging-token-42»""#,
            r#"password = encoder.encode("«violet»"); password = getString("violet");"#,
            r#"password: Optional[SecretStr] = "«violet»"; let secret: Cow<str> = "«violet»".into();"#,
        ],
    );
}

#[test]
fn ordinary_code_stays() {
    check(
        "a.vue",
        &[
            r#"password = request.form["password"]"#,
            r#"login(user=user, password=password, token=get_token("a"))"#,
            r#"String sql = "select 1 from u where password = '" + password + "'";"#,
            r#"sql = "where password='%s' and token='{}'" % password"#,
            r#"url = "/login?password=" + password + "&token=" + token;"#,
            r#"log.info("password: " + password + " token: {}", token);"#,
            r#"sb.append(", password=").append(password).append(", icon=");"#,
            r#"fields = ["username", "password", "email"]"#,
            r#"@RequestParam("password") String password, @RequestParam("token") String token"#,
            r#"<input type="password" name="password" :password="form.password" @reset-password="save">"#,
            r#"<label for="password">Password</label><input name="password" value="">"#,
            r#"const type = shown ? 'password' : 'text'"#,
            r#"static final String PASSWORD = "password", TOKEN_PREFIX = "Bearer ", LOGIN_TOKEN_KEY = "login_tokens:";"#,
            r#"const TokenKey = 'Admin-Token'; SET_TOKEN: 'SET_TOKEN'"#,
            r#"{ password: '请输入密码', newPassword: 'Enter a new password', resetPassword: '/api/reset' }"#,
            r#"fetch(url, { credentials: 'same-origin' }); if (token === 'identifier') {}"#,
            r#"List<Secret> secrets = new ArrayList<Secret>(); // password: the user's own"#,
            r#"const header = `Bearer ${token}`, key = "order_status_2024";"#,
            r#"pem.replace("-----BEGIN PRIVATE KEY-----", "").replace("-----END PRIVATE KEY-----", "");"#,
            r#"get("http://localhost:8080/users/@me"), get("https://example.com:443?mail=a@b.org")"#,
            r#"f"postgres://{user}:{password}@{host}/db", "mysql://%s:%s@tcp(%s)/db""#,
            r#"{ token: "empty_line" }, { token: "identifier" }, fields = ("password1", "password2")"#,
            r#"class="task-list-item-checkbox-wrapper-element""#,
            r#"Password for <strong id="reset-user"></strong> <meter password strength="weak">"#,
        ],
    );
    check(
        "messages_en.properties",
        &["password=Passwort\npassword.confirm=Wiederhole Passwort\nuser.password.not.match=Wrong password"],
    );
}

#[test]
fn urls_and_token_shapes() {
    // Built here, so that no scanner takes this file for a leak.
    let tail = "a1B2".repeat(9);
    check(
        "notes.txt",
        &[
            "mysql://shop:«violet»@localhost/shop redis://:«violet»@cache:6379",
            "postgres://ann:«p@ss#1»@db/shop postgres://ann:«pa/ss»@db/shop postgres://ann:«p@s/s»@db/shop",
            "smtp://ann@example.com:«violet»@mail.example.com",
            &format!("use «ghp_{tail}», «sk-{tail}» or «AKIA{}».", "A1".repeat(8)),
            &format!("Authorization: Bearer «{tail}»"),
            &format!("«eyJ{tail}.eyJ{tail}.{tail}» «$2a$10${tail}{tail}»"),
            "mysql -uroot -p«violet» shop; mysql -u root -p shop; curl -u ann:«violet» localhost",
        ],
    );
}

#[test]
fn private_keys_keep_their_lines() {
    let line = "Zm9v".repeat(16);
    let (begin, end) = ("-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----");
    check(
        "id_rsa",
        &[
            &format!("{begin}\n«{line}»\n«Zg==»\n{end}\nafter"),
            &format!("{begin}\n«{line}»\n«{line}»\n\nthe end is lost"),
            &format!(r#"{{"pem": "{begin}\n«{line}\n{line}»\n{end}\n"}}"#),
            &format!("s = \"{begin}\\n\" +\n  \"«{line}»\\n\" +\n  \"{end}\";"),
            &format!("-----BEGIN CERTIFICATE-----\n{line}\n-----END CERTIFICATE-----"),
        ],
    );
}

#[test]
fn documents_shell_and_logs() {
    check(
        "README.md",
        &[
            "password: «violet»\n",
            "账号：admin 密码：«macro123»，登录后修改",
            "**Password**: «hunter2»",
            "The password: whatever you chose.\npassword = request.form[\"password\"]\npassword: string\n",
            "docker run -e MYSQL_ROOT_PASSWORD=«root» mysql",
            "GET /login?user=ann&password=«violet» 200",
        ],
    );
    check(
        "deploy.sh",
        &[
            "PASSWORD=«violet» ./run --token «a1b2c3d4» --password \"$PASSWORD\"",
            "TOKEN=$(cat token.txt)\nPASS=$1\nURL_PASS=$PROTO/x\nSECRET='«$abc»'\nlibsecret: libsecret.o",
        ],
    );
    check("Dockerfile", &["ENV DB_PASSWORD «violet»\nENV API_KEY=«violet» PORT=80"]);
}

#[test]
fn sql_dumps() {
    check(
        "dump.sql",
        &[
            "CREATE TABLE `u` (\n id int, -- it's, the key\n `password` varchar(64) DEFAULT '«violet»' COMMENT '密码',\n n decimal(4,2), PRIMARY KEY (id));\n\
         INSERT INTO `u` VALUES (1, '«a,b)»', 2), (2, md5('«c»'), NULL), (3, NULL, 1);",
            "insert into t (name, api_key) values ('it''s', '«violet»');",
            "COPY public.u (id, passwd, name) FROM stdin;\n1\t«violet»\tann\n2\t\\N\tbo\n\\.\nSELECT 1;",
            "CREATE USER a IDENTIFIED BY '«violet»'; ALTER ROLE b PASSWORD '«violet»'; UPDATE u SET password = '«violet»';",
            "set password for 'ann'@'localhost' = password('«123»');",
            "SET PASSWORD = PASSWORD('«violet»'); UPDATE u SET pwd = md5('«123456»');",
            "SELECT password, token FROM u WHERE password = ? AND u.token = t.token;",
        ],
    );
}

/// A seeded run over jumbled fragments: no panic, and the same lines.
#[test]
fn any_text_keeps_its_line_count() {
    let fragments = [
        "password",
        "token",
        "密码",
        "key",
        "=",
        ":",
        "：",
        " ",
        "\n",
        "\"",
        "'",
        "\\",
        "`",
        "(",
        ")",
        "<",
        ">",
        "</",
        "${",
        "}",
        "|",
        "é",
        "a1b2",
        "://",
        "@",
        "@tcp(",
        ",",
        "name",
        "value",
        "-----BEGIN PRIVATE KEY-----",
        "-----END",
        "insert into t ",
        "create table t ",
        "--",
        "#",
        "mysql ",
        "-p",
        "+",
        "&",
        ".equals",
    ];
    let mut random = fastrand::Rng::with_seed(0x5eed);
    let mut next = |bound: usize| random.usize(..bound);
    for _ in 0..6000 {
        let text: String = (0..next(24)).map(|_| fragments[next(fragments.len())]).collect();
        for path in ["a.java", ".env", "a.yml", "a.json", "a.sql", "a.md", "a.sh"] {
            if let Some(masked) = mask_file(path, &text) {
                assert_eq!(masked.text().matches('\n').count(), text.matches('\n').count(), "{path}: {text:?}");
                assert_eq!(masked.searchable().len(), masked.text().len());
            }
        }
    }
}

#[test]
fn defaults_and_examples() {
    let java = [
        r#"void pay(@RequestParam(defaultValue = "web") String from, @RequestParam(defaultValue = "«vio1et»") String apiSecret) {"#,
        "@Schema(description = \"密码 (必填)\", example = \"«vio1et»\")\n    @NotBlank\n    private String password;",
        "@Value(\"${pay.signing:«vio1et»}\")\nprivate final String secret;",
        "@Value(\"${pay.signing}\") String secret;",
        "@Schema(example = \"clerk1\") private String name;\nprivate String password;",
        "@Value(\"${jwt.header:Authorization}\") private String tokenHeader;",
    ];
    check("Pay.java", &java);
    check("pay.py", &["def pay(api_secret: str = Header(default='«vio1et»'), page: str = Query('first')):"]);
    let yaml = [
        "- name: password\n  in: query\n  schema:\n    default: «violet»\n  example: '«indigo»'\n- name: user\n  example: clerk",
        "- example: clerk\n  name: user\n- default: «violet»\n  in: query\n  name: password\nexample: other",
        "- { name: user, example: clerk }\n- { example: «violet», name: password, schema: { default: «indigo» } }",
        "properties:\n  password:\n    type: string\n    example: «violet, too» # why\n  user:\n    example: clerk",
        "password: { type: string, example: «violet» }\nuser: { example: clerk }",
        "Password:\n  properties:\n    hint:\n      example: colour",
        "- name: password\n  description: the default: none\n  default: false",
    ];
    check("openapi.yaml", &yaml);
    let json = [
        r#"[{"example":"clerk","name":"user"},{"default":"«violet»","name":"password","schema":{"example":«123456»}}]"#,
        "{\n  \"password\": {\n    \"example\": «123456»,\n    \"type\": \"string\"\n  },\n  \"user\": {\"example\": \"clerk\"}\n}",
    ];
    check("swagger.json", &json);
}

#[test]
fn wrapped_values() {
    check(
        "auth.go",
        &[
            "var jwtSecret = []byte(\"«violet»\")",
            "const apiSecret = ref<string>('«violet»')",
            "const password = ref('')\nconst secret = read('secret.txt')",
            "secret_key: SecretStr = SecretStr(\"«violet»\")",
            "db_password: str = Field(default=\"«violet»\")",
            "SECRET_KEY = (\n    \"«violet»\"\n)",
            "SECRET_KEY = os.environ.get('KEY') or '«violet»'",
            "SECRET_KEY = os.getenv('KEY', '«violet»')\npassword = os.getenv('OTHER')",
            "export const secret: string = process.env.S || '«violet»'",
            "public string Password { get; set; } = \"«violet»\";",
            "password: {\n  type: String,\n  default: '«violet»'\n}",
            "password: { required: true, message: 'Enter it' }",
            "enum Key { SECRET(\"«a81Kd0s9Zq7Lm2Xw4»\"), PASSWORD(\"password\") }",
            "jwt.sign({ id: user.id }, '«violet»', { expiresIn: '1h' })",
            "jwt.verify(given, key, 'HS256')",
            "var user, passwd = \"ann\", \"«violet»\"\npassword, user = '«violet»', 'ann'",
            "String user, password = \"«violet»\";",
            "defineModel('password', { default: '«violet»' })",
        ],
    );
}

#[test]
fn a_secret_among_any_other_lines_is_masked_and_nothing_depends_on_it() {
    let forms = [
        (".env", "DB_PASSWORD=«»"),
        ("a.properties", "spring.datasource.password = «»"),
        ("a.yml", "api-key: «»"),
        ("a.json", "{\"clientSecret\": \"«»\"},"),
        ("a.xml", "<password>«»</password>"),
        ("A.java", "user.setPassword(\"«»\");"),
        ("a.py", "SECRET_KEY = '«»'"),
        ("a.sh", "mysql -u root -p«» shop"),
        ("a.sql", "insert into users (name, pwd) values ('ann', '«»');"),
        ("a.md", "Open postgres://ann:«»@db/shop now."),
    ];
    let others =
        ["", "# 订单", "it's", "a = \"", "key", "token:", "(", "<a>", "-- x", "mysql", "://", "eyJ", "${", "curl x"];
    let random = &mut fastrand::Rng::with_seed(9);
    for _ in 0..1500 {
        let (path, form) = random.choice(forms).unwrap();
        let mut lines: Vec<_> = (0..random.usize(..6)).map(|_| random.choice(others).unwrap()).collect();
        lines.insert(random.usize(..=lines.len()), form);
        let text = lines.join(random.choice(["\n", "\r\n"]).unwrap());
        let [one, other] = [(); 2].map(|()| {
            let secret: String =
                (0..random.usize(4..20)).flat_map(|_| [random.alphabetic(), random.digit(10)]).collect();
            mask_file(path, &text.replace("«»", &secret)).expect(&text).text().to_owned()
        });
        assert_eq!(one, other, "{path}");
    }
}
