//! `throughline refactor`: plans, checked edits, and what the model is kept from.

use serde_json::{Value, json};

use crate::support::model::*;
use crate::support::*;

const COUNTER: &str = "<template>
  <button @click=\"add\">{{ label }}：{{ count }}</button>
</template>

<script>
export default {
  props: ['label'],
  data() {
    return { count: 0 }
  },
  methods: {
    add() {
      this.$emit('added', ++this.count)
    }
  }
}
</script>
";

const COUNTER_SETUP: &str = "<script setup>
import { ref } from 'vue'

defineProps(['label'])
const emit = defineEmits(['added'])
const count = ref(0)

function add() {
  emit('added', ++count.value)
}
</script>
";

const CART: &str = "<template>
  <Counter label=\"数量\" @added=\"total = $event\" />
</template>

<script>
import Counter from './Counter.vue'

export default { components: { Counter }, data: () => ({ total: 0 }) }
</script>
";

const CART_SETUP: &str = "<script setup>\nimport { ref } from 'vue'\nimport Counter from './Counter.vue'\n\nconst total = ref(0)\n</script>\n";

pub fn edit(old: &str, new: &str) -> Turn {
    propose(json!([{"old": old, "new": new}]))
}

pub fn propose(edits: Value) -> Turn {
    call("propose_edits", json!({"edits": edits}))
}

/// Has git apply a diff in `folder`.
#[track_caller]
pub fn apply(repository: &Repository, folder: &str, diff: &[u8]) {
    let scratch = Project::with(&[]);
    scratch.write("change.diff", diff);
    repository.succeed(&["-C", &format!("./{folder}"), "apply", &scratch.path("change.diff")]);
}

fn read(project: &Project, path: &str) -> String {
    std::fs::read_to_string(project.path(path)).unwrap()
}

#[test]
fn components_move_to_the_composition_api_through_each_provider() {
    let script_of = |component: &'static str| &component[component.find("<script").unwrap()..];
    for provider in PROVIDERS {
        let Some(repository) = Repository::with(&[("web/src/Counter.vue", COUNTER), ("web/src/Cart.vue", CART)]) else {
            return;
        };
        let plan = |first| {
            call(
                "plan_files",
                json!({"files": [{"file_path": first, "change": "Keep its prop."}, {"file_path": "src/Cart.vue"}]}),
            )
        };
        let script = vec![
            plan("Counter.vue"),
            plan("src/Counter.vue"),
            call("get_vue_component", json!({"file_path": "src/Counter.vue"})),
            edit(script_of(COUNTER), &COUNTER_SETUP.replace("function add", "function increase")),
            edit(script_of(COUNTER), COUNTER_SETUP),
            edit("export default {\n", ""),
            edit(script_of(CART), CART_SETUP),
        ];
        let (model, before) = (Model::start(provider, script), repository.snapshot());
        let run = model
            .run(&["refactor", "Move these components to the Composition API", "--root", &repository.path("web")])
            .ending(0);
        assert_eq!(repository.snapshot(), before);

        let requests = model.requests();
        assert_has(requests[1].last("result"), &["Did you mean src/Counter.vue?"]);
        assert_has(requests[2].last("user"), &["Composition API", "Keep its prop.", "this.$emit"]);
        assert_has(requests[4].last("result"), &["Not OK", "add", "None of these edits was made."]);
        assert_eq!(requests[5].kinds(), "user");
        assert_has(requests[6].last("result"), &["edits[0]: `old` is not in `src/Cart.vue`"]);
        assert!(requests.iter().all(|request| !request.body.contains("@@ -")));
        assert_has(
            &run.log,
            &[
                "File 2 of 2: src/Cart.vue",
                "The diff changes 2 files: src/Cart.vue, src/Counter.vue",
                "check_edits: OK",
            ],
        );

        apply(&repository, "web", &run.bytes);
        assert_eq!(read(&repository, "web/src/Counter.vue"), COUNTER.replace(script_of(COUNTER), COUNTER_SETUP));
        assert_eq!(read(&repository, "web/src/Cart.vue"), CART.replace(script_of(CART), CART_SETUP));
    }
}

#[test]
fn a_query_is_parameterised_once_its_edit_passes() {
    let mapper = "src/main/resources/mapper/OrderMapper.xml";
    let script = vec![
        say("Use #{keyword} there."),
        edit("like '%${keyword}%'", "like <#{keyword}"),
        edit("like '%${keyword}%'", "like '%' || #{keyword} || '%'"),
    ];
    let model = Model::start(Provider::Ollama, script);
    let run = model.run(&["refactor", "Parameterise the keyword", mapper, "--config", &shop_config()]).ending(0);
    assert_has(model.requests()[1].last("user"), &["Only a call of propose_edits changes anything."]);
    assert_has(model.requests()[2].last("result"), &["Syntax error at"]);
    assert!(run.out.starts_with(&format!("--- a/{mapper}\n+++ b/{mapper}\n@@ -11,7 +11,7 @@\n")), "{}", run.out);
    assert_has(&run.log, &[&format!("Fixed: sql-injection at {mapper}:14")]);
}

#[test]
fn a_change_that_breaks_a_caller_passes_only_together_with_that_caller() {
    let files = [("prices.py", "def total(a):\n    return a\n"), ("cart.py", "from prices import total\n\ntotal(1)\n")];
    let Some(repository) = Repository::with(&files) else { return };
    let own = json!({"old": "total(a)", "new": "total(a, tax)"});
    let with_caller = json!([own, {"file_path": "cart.py", "old": "total(1)", "new": "total(1, 0)"}, {"file_path": "new/tax.py", "old": "", "new": "RATE = 0\n"}]);
    let model = Model::start(
        Provider::OpenAi,
        vec![propose(json!([own])), propose(with_caller), say("Done already."), say("Done already.")],
    );
    let run = model.run(&["refactor", "Add a tax", "prices.py", "cart.py", "--root", &repository.path("")]).ending(0);
    assert_has(model.requests()[1].last("result"), &["breaks cart.py:3"]);
    assert_has(model.requests()[2].last("user"), &["accepted already", "total(1, 0)"]);
    apply(&repository, "", &run.bytes);
    assert_eq!(
        [read(&repository, "cart.py"), read(&repository, "new/tax.py")],
        ["from prices import total\n\ntotal(1, 0)\n", "RATE = 0\n"]
    );
}

#[test]
fn an_edit_of_a_masked_line_is_refused_and_the_diff_keeps_clear_of_it() {
    let settings = "mail:\n  host: old.example\n  port: 25\n  password: s3cr3t-Pa55\n  user: shop\n  tls: false\n";
    let Some(repository) = Repository::with(&[("app.yml", settings)]) else { return };
    let script = vec![
        edit("password: [redacted]", "password: ${MAIL_PASSWORD}"),
        edit("  password:", "  comment:"),
        edit("port: 25\n", "port: 25 #"),
        edit("user: shop", "user: [redacted]"),
        edit("s3cr3t", "x"),
        propose(json!([{"old": "old.example", "new": "new.example"}, {"old": "user: shop", "new": "user: orders"}])),
    ];
    let (model, scratch) = (Model::start(Provider::Anthropic, script), Project::with(&[]));
    let run = model
        .run(&["refactor", "Move", "app.yml", "--root", &repository.path(""), "--transcript", &scratch.path("t.md")])
        .ending(0);
    let requests = model.requests();
    requests[1..4].iter().for_each(|request| assert_has(request.last("result"), &["line 4 holds a masked secret"]));
    assert_has(requests[4].last("result"), &["`new` holds [redacted]"]);
    assert_has(requests[5].last("result"), &["`old` is not in `app.yml`"]);
    assert_lacks(&[run.out, run.log, requests[5].body.clone(), read(&scratch, "t.md")].concat(), &["Pa55"]);
    apply(&repository, "", &run.bytes);
    assert_eq!(read(&repository, "app.yml"), settings.replace("old.", "new.").replace("shop", "orders"));

    // Git cannot place a hunk without the line after it.
    let model = Model::start(Provider::Ollama, vec![edit("port: 25", "port: 587")]);
    let run = model
        .run(&["refactor", "Port", "app.yml", "--root", &repository.path(""), "--transcript", &scratch.path("t.md")])
        .ending(0);
    assert_has(&run.log, &["The diff shows a line of app.yml that holds a secret"]);
    assert_lacks(&(read(&scratch, "t.md") + &run.log), &["Pa55"]);
    apply(&repository, "", &run.bytes);
}

#[test]
fn two_proposals_in_one_turn_are_both_sent_back() {
    let project = Project::with(&[("a.py", "A = 1\nB = 2\n")]);
    let both = [("1", "3"), ("missing", "4")]
        .map(|(old, new)| ("propose_edits".into(), json!({"edits": [{"old": old, "new": new}]})));
    let model =
        Model::start(Provider::OpenAi, vec![Turn::Reply(String::new(), both.into()), edit("1\nB = 2", "3\nB = 4")]);
    assert_has(
        &model.run(&["refactor", "Both", "a.py", "--root", &project.path("")]).ending(0).out,
        &["+A = 3\n+B = 4\n"],
    );
    assert_has(model.requests()[1].last("result"), &["Put everything into one call"]);
}

#[test]
fn what_could_not_be_done_is_named_beside_what_was() {
    let project = Project::with(&[("a.py", "A = 1\n"), ("b.py", "B = 1\n"), ("c.py", "C = 1\n"), ("d.py", "D = 1\n")]);
    let script = vec![
        edit("1", "2"),
        edit("1", "("),
        edit("1", "(("),
        say("I cannot."),
        say("It is right as it is."),
        Turn::HangUp,
    ];
    let model = Model::start(Provider::Ollama, script);
    let run = model
        .run(&["refactor", "Two", "a.py", "b.py", "c.py", "d.py", "--root", &project.path(""), "--max-rounds", "1"])
        .ending(3);
    assert_eq!(run.out, "--- a/a.py\n+++ b/a.py\n@@ -1,1 +1,1 @@\n-A = 1\n+A = 2\n");
    assert_has(
        &run.log,
        &[
            "Not done, b.py: Not OK: 1 syntax error",
            "Not done, c.py: the model proposed no edit. It is right",
            "Not done, d.py",
        ],
    );

    let run = model.run(&["refactor", "Two", "../a.py", "--root", &project.path("")]).ending(2);
    assert_has(&run.log, &["outside the root"]);
}
