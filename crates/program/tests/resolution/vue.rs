use throughline_core::Cancel;
use throughline_program::Resolver;
use throughline_program::vue::Group;

use crate::{assert_uses, program};

/// Each group of `Page.vue` as `name`, or `name<from`.
#[track_caller]
fn assert_members(project: &str, expected: &[(Group, &str)]) {
    let (program, cancel) = (program(project), Cancel::default());
    let component = Resolver::new(&program, &cancel)
        .component_in(program.file_at("Page.vue").expect("the file"))
        .expect("a component");
    for (group, names) in expected {
        let members = component
            .group(*group)
            .map(|it| it.from.iter().fold(it.name.clone(), |name, from| format!("{name}<{from}")));
        assert_eq!(members.collect::<Vec<_>>().join(" "), *names, "{group:?}");
    }
}

const OPTIONS: &str = "
    --- paging.js
    export default { data: () => ({ page: 1 }), methods: { next() {}, load() {} }, created() {} };
    --- Page.vue
    <template>
      <grid ref='grid' v-can='1' :rows.sync='rows' @click.native='$emit(\"pick\")' v-on='$listeners'>
        <b slot-scope='{ row }'>{{ row.price | money }}</b>
      </grid>
    </template>
    <script>
    import paging from './paging';
    const shared = { reset() {} };
    export default {
      mixins: [paging],
      props: ['id', 'title'],
      data() { const state = { rows: [], 'is-open': false }; return state; },
      computed: { ...mapState('cart', ['items']), ...mapGetters({ who: 'user' }), total: { get() {} } },
      watch: { '$route.path'() {}, id: { handler() {} } },
      filters: { money(value) {} },
      methods: { ...shared, load() { this.$set(this.rows, 0, 1); this.$refs.grid.sort(); }, find: debounce(function () {}) },
      mounted() { bus.$on('paid', () => this.$emit('done')); bus.$emit('other'); },
      beforeDestroy() {},
    };
    </script>";

#[test]
fn options_give_their_members_and_where_each_comes_from() {
    assert_members(
        OPTIONS,
        &[
            (Group::Props, "id title"),
            (Group::Data, "rows is-open page<paging"),
            (Group::Computed, "items<mapState who<mapGetters total"),
            (Group::Methods, "reset<shared load find next<paging"),
            (Group::Watch, "$route.path id"),
            (Group::Emits, "done pick"),
            (Group::Hooks, "mounted beforeDestroy created<paging"),
            (Group::Directives, "can"),
            (Group::Refs, "grid"),
        ],
    );
}

#[test]
fn what_vue_3_removes_is_listed_with_its_line() {
    let (program, cancel) = (program(OPTIONS), Cancel::default());
    let (resolver, file) = (Resolver::new(&program, &cancel), program.file_at("Page.vue").expect("the file"));
    let obstacles = resolver.obstacles(file, &resolver.component_in(file).expect("a component"));
    assert_eq!(
        obstacles.iter().map(|it| format!("{} {}", it.name, it.line)).collect::<Vec<_>>().join(", "),
        "$listeners 2, .sync 2, .native 2, filters 3, slot-scope 3, mixins 10, created 10, filters 15, $set 16, $refs 16, \
         mixin clash 16, $on 17, beforeDestroy 18"
    );
}

#[test]
fn script_setup_gives_the_same_groups() {
    let project = "
        --- types.ts
        export interface Base { id: number }
        --- cart.ts
        export function useCart() { return { items: ref([]), add() {} }; }
        --- Page.vue
        <script setup lang='ts'>
        import type { Base } from './types';
        import { useCart } from './cart';
        interface Props extends Base { title?: string }
        const props = withDefaults(defineProps<Props>(), { title: '' });
        const emit = defineEmits<{ (event: 'save' | 'close'): void }>();
        const open = defineModel<boolean>('open');
        const count = ref(0), LIMIT = 3;
        const { items, add } = useCart();
        const double = computed(() => count.value * 2);
        const save = () => emit('save');
        async function load() { const inner = ref(1); }
        watch(() => props.id, load);
        onMounted(load);
        </script>";
    assert_members(
        project,
        &[
            (Group::Props, "title id open"),
            (Group::Data, "count items<useCart"),
            (Group::Computed, "double"),
            (Group::Methods, "add<useCart save load"),
            (Group::Emits, "save close update:open"),
            (Group::Watch, "props.id"),
            (Group::Hooks, "onMounted"),
        ],
    );
}

#[test]
fn a_class_component_gives_the_same_groups() {
    let project = "
        --- Page.vue
        <script lang='ts'>
        @Component({ name: 'Page' })
        export default class extends Vue {
          @Prop() id!: number;
          rows = [];
          get total() { return 0; }
          @Watch('id') reload() {}
          created() {}
        }
        </script>";
    assert_members(
        project,
        &[
            (Group::Props, "id"),
            (Group::Data, "rows"),
            (Group::Computed, "total"),
            (Group::Methods, "reload"),
            (Group::Watch, "id"),
        ],
    );
}

#[test]
fn a_method_is_used_by_this_the_template_and_a_parents_ref() {
    assert_uses(
        "reset",
        "
        --- Form.vue
        <template>
          <a @click='reset' /> <!-- USE -->
          <a v-for='reset in steps' :title='reset' />
        </template>
        <script>
        export default {
          methods: {
            reset() {}, // DEF
            close() { wait().then(() => this.reset()); }, // USE
          },
          watch: { id: { handler() { const that = this; later(function () { that.reset(); }); } } }, // USE
        };
        </script>
        --- Page.vue
        <template><order-form ref='form' @done='reset()' /></template>
        <script>
        import OrderForm from './Form';
        export default { components: { OrderForm }, methods: { reset() { this.$refs.form.reset(); } } }; // USE
        </script>",
    );
}

#[test]
fn a_function_is_used_through_the_prototype_a_store_and_define_expose() {
    assert_uses(
        "notify",
        "
        --- notify.js
        export function notify() {} // DEF
        --- main.js
        import { notify } from './notify';
        Vue.prototype.$notify = notify; // USE
        --- store.js
        import { defineStore } from 'pinia';
        import { notify } from './notify';
        export const useNews = defineStore('news', () => ({ notify })); // USE
        --- Old.vue
        <script>export default { created() { this.$notify(); } };</script> <!-- USE -->
        --- Bell.vue
        <script setup>
        import { notify } from './notify';
        defineExpose({ notify }); // USE
        </script>
        --- New.vue
        <template><Bell ref='bell' /></template>
        <script setup>
        import Bell from './Bell.vue';
        import { useNews } from './store';
        const bell = ref();
        bell.value.notify(); // USE
        useNews().notify(); // USE
        </script>",
    );
}

#[test]
fn a_component_is_used_by_tags_routes_and_computed_imports() {
    let (program, cancel) = (
        program(
            "
        --- package.json
        {}
        --- src/views/Pager.vue
        <script>export default { name: 'ShopPager' };</script>
        --- src/main.js
        import Pager from '@/views/Pager';
        [Pager].forEach(part => Vue.component(part.name, part));
        --- src/router.js
        export default [{ path: '/pager', component: resolve => require(['@/views/Pager'], resolve) }];
        --- src/menu.js
        export const load = view => () => import(`@/views/${view}`);
        --- src/Global.vue
        <template><shop-pager /></template>
        --- src/Lazy.vue
        <template><my-pager /></template>
        <script>export default { components: { MyPager: () => import('./views/Pager.vue') } };</script>
        --- src/Hides.vue
        <template><shop-pager /></template>
        <script>import ShopPager from 'a-library'; export default { components: { ShopPager } };</script>
        --- src/Unused.vue
        <script setup>import Pager from './views/Pager.vue';</script>",
        ),
        Cancel::default(),
    );
    let users = Resolver::new(&program, &cancel).used_by(program.file_at("src/views/Pager.vue").expect("the file"));
    assert_eq!(
        users.iter().map(|it| format!("{} {}", program[it.file].path, it.link.word())).collect::<Vec<_>>(),
        [
            "src/Lazy.vue local",
            "src/Global.vue global",
            "src/router.js route",
            "src/main.js registers",
            "src/Unused.vue import",
            "src/menu.js computed_import"
        ]
    );
}

#[test]
fn a_stores_action_is_named_by_strings_and_helpers() {
    assert_uses(
        "login",
        "
        --- user.js
        export default { actions: { login() {} } }; // DEF
        --- Page.vue
        <script>
        export default {
          methods: {
            ...mapActions('user', ['login']), // MAYBE
            enter() { this.login(); }, // MAYBE
            again() { this.$store.dispatch('user/login'); }, // MAYBE
            leave() { this.$router.push('/login'); track('login'); },
          },
        };
        </script>",
    );
}

#[test]
fn filters_and_mixins_may_be_registered_for_all() {
    let project = "
        --- shared.js
        export function money() {} // money
        export const mixin = { methods: { track() {} } }; // track
        --- main.js
        import * as shared from './shared';
        Object.keys(shared).forEach(key => Vue.filter(key, shared[key]));
        Vue.mixin(shared.mixin);
        --- Page.vue
        <template><b @click='track'>{{ 1 | money }}</b></template> <!-- USE -->";
    for name in ["money", "track"] {
        assert_uses(name, &project.replace(&format!("// {name}"), "// DEF"));
    }
}
