//! check_edits on Vue components.

use serde_json::{Value, json};

use crate::edits::{changes, edits};
use crate::support::*;

const MARKUP: &str = "<template>
  <p @click=\"pick\">{{ label }} {{ orderId }} <Badge v-if=\"isBusy\" /></p>
</template>
";

const OPTIONS: &str = "<script>
import Badge from './Badge.vue'
import busy from './busy'
export default {
  components: { Badge },
  mixins: [busy],
  props: { orderId: Number },
  computed: { label() { return `#${this.orderId}` } },
  methods: { pick() { this.$emit('picked', this.label) } }
}
</script>
";

const SETUP: &str = "<script setup>
import { computed, ref } from 'vue'
import Badge from './Badge.vue'
const props = defineProps({ orderId: Number })
const emit = defineEmits(['picked'])
const isBusy = ref(false)
const label = computed(() => `#${props.orderId}`)
function pick() { emit('picked', label.value) }
</script>
";

const PAGE: &str = "<template>
  <order-row :order-id=\"1\"
    @picked=\"open\" />
</template>
<script>
import OrderRow from './OrderRow.vue'
export default { components: { OrderRow }, methods: { open() {} } }
</script>
";

fn check(all: &[[&str; 3]]) -> Value {
    let project = Project::with(&[
        ("OrderRow.vue", &format!("{MARKUP}{OPTIONS}")),
        ("Page.vue", PAGE),
        ("Badge.vue", "<template><b /></template>\n"),
        ("busy.js", "export default { data() { return { isBusy: false } } }\n"),
    ]);
    project.serve("code-server").json("check_edits", edits(all))
}

#[test]
fn a_faithful_move_to_script_setup_changes_nothing() {
    let verdict = check(&[["OrderRow.vue", OPTIONS, SETUP]]);
    assert_eq!((&verdict["ok"], changes(&verdict)), (&json!(true), Vec::new()));
}

#[test]
fn what_a_move_to_script_setup_loses_is_named() {
    for (old, new, expected) in [
        ("const isBusy = ref(false)\n", "", "binding isBusy OrderRow.vue:2!"),
        ("import Badge from './Badge.vue'\n", "", "binding <Badge> OrderRow.vue:2!"),
        ("label.value", "this.label", "binding this.label in <script setup> OrderRow.vue:11!"),
        ("'picked'", "'chosen'", "emit picked Page.vue:3!"),
    ] {
        let verdict = check(&[["OrderRow.vue", OPTIONS, &SETUP.replace(old, new)]]);
        assert_eq!((&verdict["ok"], &*changes(&verdict)[0]), (&json!(false), expected));
    }
}

#[test]
fn a_prop_is_followed_to_its_template_its_script_and_its_parents() {
    let renamed = check(&[["OrderRow.vue", "{ orderId: Number }", "{ id: Number }"]]);
    assert_eq!(
        changes(&renamed),
        [
            "prop orderId Page.vue:2!",
            "binding orderId OrderRow.vue:2!",
            "binding this.orderId OrderRow.vue:11!",
            "prop id"
        ]
    );
    let retyped = check(&[["OrderRow.vue", "Number", "String"]]);
    assert_eq!((&retyped["ok"], changes(&retyped)), (&json!(true), vec!["prop orderId Page.vue:2".into()]));
}

#[test]
fn an_edit_to_a_mixin_is_followed_to_the_templates_that_rely_on_it() {
    assert_eq!(changes(&check(&[["busy.js", "isBusy", "isLoading"]])), ["binding isBusy OrderRow.vue:2!"]);
}
