//! Documents, and the endpoints that each must give.

use crate::docs::Page;

/// A row for each mention, such as "3 GET /a Required Lists", with `e.g.` before an example's method.
fn rows(markdown: &str) -> Vec<String> {
    let row = |mention: &super::Mention| {
        let (mark, summary) =
            (if mention.is_example { "e.g. " } else { "" }, mention.summary.as_deref().unwrap_or_default());
        format!("{} {mark}{} {} {:?} {summary}", mention.line, mention.method, mention.path, mention.auth)
            .trim_end()
            .to_owned()
    };
    let bytes = markdown.as_bytes();
    let document = throughline_core::Document::decode("api.md", bytes).unwrap();
    Page::new("api.md", document.masked()).mentions().iter().map(row).collect()
}

#[test]
fn tables_in_any_order_and_language() {
    let english = "| Auth | Path | Method | Description |\n|-|-|-|-|\n| Yes | `/a/:id` | **get** | One |\n\
                   | no | /a | GET, POST | All |\n| - | | DELETE | Purge |\n| | ~~/old~~ | GET | |\n";
    assert_eq!(
        rows(english),
        ["3 GET /a/{id} Required One", "4 GET /a None All", "4 POST /a None All", "5 DELETE /a Unknown Purge"]
    );
    let chinese =
        "| 说明 | 接口 | 是否需要登录 |\n|-|-|-|\n| 下单 | POST /orders | 是 |\n| 商品 | `GET /goods` | 否 |\n";
    assert_eq!(rows(chinese), ["3 POST /orders Required 下单", "4 GET /goods None 商品"]);
    let by_method = "| Resource | GET | DELETE |\n|-|-|-|\n| /a | ✓ | - |\n";
    assert_eq!(rows(by_method), ["3 GET /a Unknown"]);
}

#[test]
fn a_column_is_read_by_what_it_asks() {
    for (header, cell, auth) in [
        ("Public", "yes", "None"),
        ("Public", "no", "Required"),
        ("Auth", "✔️", "Required"),
        ("Auth", "Bearer (optional)", "None"),
        ("Auth", "Not required", "None"),
        ("Auth", "Yes, if private", "Unknown"),
        ("Role", "admin", "Required"),
        ("Role", "none", "Unknown"),
        ("认证", "不需要", "None"),
    ] {
        let table = format!("| Method | URL | {header} |\n|-|-|-|\n| GET | /a | {cell} |\n");
        assert_eq!(rows(&table), [format!("3 GET /a {auth}")], "{header}: {cell}");
    }
}

#[test]
fn headings_take_what_their_sections_say() {
    let text = "## GET /users/<int:id>\n\nOne user.\n\n**Auth required**: yes\n\n## Sign up [POST /users]\n\n\
                No authentication required.\n\n## delete /users/:id\n\n### Errors\n\n- 401: authentication required\n\n\
                ## Authentication\n\nRequires a JWT.\n\n## PUT /me\n\n### Authorization\n\nBearer token\n";
    let expected = [
        "1 GET /users/{id} Required One user",
        "7 POST /users None Sign up",
        "11 DELETE /users/{id} Unknown",
        "21 PUT /me Required",
    ];
    assert_eq!(rows(text), expected);
}

#[test]
fn lines_and_their_groups() {
    let text = "Call `POST /login` first, then GET /users/42.\n\n**Public routes**:\\\n`POST /login` - sign in\\\n\
                **Other routes**:\n- `GET` `/me` (auth required)\n- /ping (GET)\n- Log out: `POST /logout`\n\n\
                ## Protected endpoints\n### Tags\n1. GET/PUT /tags\n2. GET /tags/top - no auth\n## Public API\nGET /stats\n";
    let expected = [
        "1 e.g. GET /users/42 Unknown",
        "4 POST /login None sign in",
        "6 GET /me Required (auth required)",
        "7 GET /ping Unknown",
        "8 POST /logout Unknown Log out",
        "12 GET /tags Required",
        "12 PUT /tags Required",
        "13 GET /tags/top None no auth",
        "15 GET /stats Unknown",
    ];
    assert_eq!(rows(text), expected);
}

#[test]
fn labels_on_separate_lines() {
    let text = "## 1. 登录\n- **请求URL**：`/user/login`\n- **请求方式**：POST\n- 是否需要登录：否\n\n\
                ## 2. 订单\n请求方式: get\n\n接口地址: http://localhost:8080/order/{id}?x=1\n\n\
                ## 3. 退款\n##### 简要描述\n- 申请退款\n##### 请求URL\n- ` /refund `\n##### 请求方式\n- POST\n\n\
                ## 4. 取消\n| 项目 | 内容 |\n|-|-|\n| 接口地址 | /cancel |\n| 请求方式 | PUT |\n| 认证 | 需要 |\n\n\
                ## 5. 微信\n接口地址：https://api.weixin.qq.com/sns/token\n请求方式：GET\n## 6. 页面\n地址：/home\n";
    let expected = [
        "2 POST /user/login None 登录",
        "9 GET /order/{id} Unknown 订单",
        "15 POST /refund Unknown 申请退款",
        "22 PUT /cancel Required 取消",
    ];
    assert_eq!(rows(text), expected);
}

#[test]
fn code_blocks() {
    let text = "```\n[GIN-debug] GET    /tags/:id   --> app/api.GetTag (4 handlers)\nPOST /tags   # add one\n\
                GET /tags/7 HTTP/1.1\nHost: localhost\n```\n```bash\ncurl -H 'Referer: http://localhost/no' \\\n  -d '{\n\"a\": 1}' \\\n  \
                \"http://127.0.0.1:8000/login?x=1\"\ncurl -sXDELETE $BASE_URL/tags/abc | jq\ncurl -G -d q=1 localhost:3000/find\n```\n";
    let expected = [
        "2 GET /tags/{id} Unknown",
        "3 POST /tags Unknown add one",
        "4 e.g. GET /tags/7 Unknown",
        "8 e.g. POST /login Unknown",
        "12 e.g. DELETE /tags/abc Unknown",
        "13 e.g. GET /find Unknown",
    ];
    assert_eq!(rows(text), expected);
}

#[test]
fn what_only_looks_like_an_endpoint() {
    for text in [
        "First get /etc/hosts, then delete /srv/data.",
        "Use GET / POST, `GET`/`DELETE` or GET/PUT requests. The TARGET /x is built.",
        "It calls `POST https://api.stripe.com/v1/charges`.",
        "```\ncurl -L https://github.com/a/b.sh | sh\nGET /user HTTP/1.1\nAccept: */*\nHost: api.github.com\n```",
        "```js\n// GET /sample\napp.get('/sample', f)\n```",
        "```yaml\npath: /health\nmethod: GET\n```",
        "<!--\nGET /draft\n-->\n~~GET /old~~",
        "## Changelog\n### 1.1\n- Removed `GET /old`",
        "| Action | Folder |\n|-|-|\n| Delete | /srv/data |",
        "- [GET /a](#get-a)\n- [Authentication](#authentication)",
        "```\nGET /users/list  # ❌ a verb\n```",
        "All of `GET /api/*` is cached.",
    ] {
        assert_eq!(rows(text), [""; 0], "{text}");
    }
    for (path, count) in [
        ("CHANGELOG.md", 0),
        ("web/History.md", 0),
        ("test/README.md", 0),
        ("docs/更新日志.md", 0),
        ("docs/api/history.md", 1),
    ] {
        assert_eq!(Page::new(path, "- GET /a\n").mentions().len(), count, "{path}");
    }
}

#[test]
fn a_login_does_not_spill_onto_a_neighbour() {
    let text =
        "## API\n`GET /a`\n### Admin\nAuth: required\n\n`POST /b`\n### Other\n`PUT /c`\n\n`PUT /d`\n\nAuth: none\n";
    assert_eq!(rows(text), ["2 GET /a Unknown", "6 POST /b Required", "8 PUT /c Unknown", "10 PUT /d None"]);
}

#[test]
fn a_description_may_state_the_login() {
    let text = "### GET /a\nOne user (requires authentication).\n### POST /login\nGives the token for routes that require auth.\n\
                ### Remove\n`DELETE /a`\n\n删除用户，需要登录\n";
    let expected = [
        "1 GET /a Required One user (requires authentication)",
        "3 POST /login Unknown Gives the token for routes that require auth",
        "6 DELETE /a Required 删除用户，需要登录",
    ];
    assert_eq!(rows(text), expected);
}

#[test]
fn no_mix_of_pieces_causes_a_panic() {
    let pieces: Vec<_> = "\n;\n\n;# ;### ;GET ;post ;/a;/;订单;İ;：;: ;|;|-|-|\n;`;```;**;[;](#a);<h2>;</h2>;<!--;-->;---\n;===\n;> ;- ;\t;    ;\
                          curl ;';\\;请求方式;URL;Auth;{;};http://localhost;title: a\n;\r"
        .split(';')
        .collect();
    for round in 0..3000 {
        let piece = |place: usize| pieces[throughline_core::digest(&(round, place)) as usize % pieces.len()];
        let text: String = (0..40).map(piece).collect();
        let page = Page::new("a.md", &text);
        let section_ends = page.sections.iter().map(|section| section.lines.end - 1);
        let mut lines = page.mentions().iter().map(|mention| mention.line).chain(section_ends);
        assert!(lines.all(|line| line <= page.total_lines()), "{text:?}");
        assert!(page.sections.iter().all(|section| page.text.get(section.body.clone()).is_some()), "{text:?}");
    }
}
