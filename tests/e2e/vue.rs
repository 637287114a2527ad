//! The two Vue tools.

use serde_json::json;

use crate::support::{Project, assert_has, named, note_codes};

const PAGE: &str = "<template>
  <el-card><pager ref=\"pager\" :page.sync=\"page\" /></el-card>
</template>
<script>
import paging from './paging';
import Chart from './Chart.vue';
export default {
  name: 'Page',
  mixins: [paging, window.extra],
  props: { id: [String, Number] },
  computed: { ...mapGetters(['user']) },
  destroyed() { this.$refs.pager.stop(); },
};
</script>
";

fn project() -> Project {
    Project::with(&[
        ("Page.vue", PAGE),
        ("Pager.vue", "<template><nav /></template>"),
        ("Chart.vue", "<template lang=\"pug\">canvas</template>"),
        ("paging.js", "export default {\n  data: () => ({ page: 1 }),\n};\n"),
        (
            "main.js",
            "import Pager from './Pager';\nVue.component('Pager', Pager);\nconst routes = [{ path: '/p', component: () => import('./Page') }];\n",
        ),
    ])
}

#[test]
fn a_component_is_a_line_a_group_with_what_vue_3_removes() {
    let project = project();
    let mut code = project.serve("code-server");
    assert_has(
        &code.text("get_vue_component", json!({"file_path": "Page.vue"})),
        &[
            "Page.vue (Page, Options API)",
            "props: id (String|Number) 10\ndata from paging in paging.js: page 2\ncomputed from mapGetters: user 11\n",
            "refs: pager (pager) 2\n",
            ".sync (page 2): becomes v-model:name\n",
            "$refs (pager 12): ",
            "destroyed (12): becomes onUnmounted",
            "window.extra (line 9)",
        ],
    );
    let component = code.json("get_vue_component", json!({"file_path": "Page.vue"}));
    assert_eq!(
        *named(&component["data"], "page"),
        json!({"name": "page", "line": 2, "file": "paging.js", "from": "paging"})
    );
    assert_eq!(
        code.json("get_vue_component", json!({"file_path": "paging.js"}))["data"],
        json!([{"name": "page", "line": 2}])
    );
    assert_eq!(note_codes(&code.json("get_vue_component", json!({"file_path": "Chart.vue"}))), ["template_language"]);
    assert_has(&code.error("get_vue_component", json!({"file_path": "main.js"})), &["get_file_outline"]);
}

#[test]
fn dependencies_run_both_ways() {
    let project = project();
    let mut code = project.serve("code-server");
    assert_has(
        &code.text("get_vue_dependencies", json!({"file_path": "Page.vue"})),
        &[
            "Used by:\n  main.js:3 (route /p)\n",
            "Uses:\n  Pager.vue (line 2, global pager)\n  Chart.vue (line 6, import)\n",
            "project: el-card",
        ],
    );
    let pager = code.json("get_vue_dependencies", json!({"file_path": "Pager.vue"}));
    assert_eq!(
        pager["used_by"],
        json!([{"file": "Page.vue", "via": "global", "line": 2, "name": "pager"}, {"file": "main.js", "via": "registers", "line": 2}])
    );
    let chart = code.json("get_vue_dependencies", json!({"file_path": "Chart.vue"}));
    assert_eq!((&chart["used_by"], &chart["imported_by"][0]["file"]), (&json!([]), &json!("Page.vue")));
}

#[test]
fn a_long_list_of_users_is_cut_and_counted() {
    let project = project();
    (0..700).for_each(|number| project.write(&format!("views/Page{number}.vue"), "<template><pager /></template>"));
    let answer = project.serve("code-server").json("get_vue_dependencies", json!({"file_path": "Pager.vue"}));
    assert_has(&answer["notes"].to_string(), &["`used_by` shows", "of 702"]);
}
