use throughline_core::Cancel;
use throughline_program::Resolver;

use crate::{definition, program};

fn value(name: &str, project: &str) -> Option<String> {
    let (program, cancel) = (program(project), Cancel::default());
    Resolver::new(&program, &cancel).constant_of(definition(&program, project, name)).map(|constant| constant.text)
}

#[test]
fn a_constant_is_built_from_those_of_other_files() {
    for project in [
        "--- A.java\ninterface A { String API = \"/api/v\" + 1; }\n--- B.java\nclass B { static final String PATH = A.API + \"/orders\"; } // DEF",
        "--- a.js\nexport default { api: '/api/v1' };\n--- b.js\nimport a from './a';\nconst PATH = `${a.api}/orders`; // DEF",
        "--- a.py\nclass A:\n    api: str = '/api/v1'\na = A()\n--- b.py\nfrom a import a\nPATH = f'{a.api}' '/orders' # DEF",
        "--- a.go\npackage p\nconst api = `/api/v1`\n--- b.go\npackage p\nconst PATH = api + \"/\\x6frders\" // DEF",
    ] {
        assert_eq!(value("PATH", project).as_deref(), Some("/api/v1/orders"), "{project}");
    }
}

#[test]
fn what_can_change_or_leads_to_itself_is_no_constant() {
    assert_eq!(value("path", "--- a.js\nlet path = '/a'; // DEF\nfunction move() { path = '/b'; }"), None);
    assert_eq!(value("A", "--- A.java\nclass C { static String A = C.B + \"a\", B = C.A; } // DEF"), None);
    assert_eq!(value("SUM", "--- a.py\nSUM = 1 + 2 # DEF"), None);
}

#[test]
fn a_property_comes_from_the_modules_config_and_its_active_profile() {
    let project = |written: &str| {
        format!(
            "
            --- web/src/main/resources/application.yml
            spring.profiles.active: dev
            shop:
              base-path: /api
              orders: ${{shop.base-path}}/orders
            --- web/src/main/resources/application-dev.properties
            shop.base-path=/dev
            --- web/src/main/resources/application-prod.properties
            shop.base-path=/prod
            --- job/src/main/resources/application.yml
            shop.orders: /other
            --- web/src/main/java/Page.java
            class Page {{ @Value(\"{written}\") String path; }} // DEF"
        )
    };
    assert_eq!(value("path", &project("${shop.orders}")).as_deref(), Some("/dev/orders"));
    assert_eq!(value("path", &project("${shop.missing:/fallback}")).as_deref(), Some("/fallback"));
    assert_eq!(value("path", &project("${HOME}")), None);
}
