use crate::assert_uses;

#[test]
fn a_function_is_followed_through_renames_and_re_exports() {
    assert_uses(
        "load",
        "
        --- api/order.ts
        export function load() {} // DEF
        --- api/user.ts
        export function load() {}
        --- api/index.ts
        export * from './order.js';
        export { load as loadOrder, load as default } from './order';
        export * as users from './user';
        --- page.ts
        import fetchIt, { load, loadOrder as again, users } from './api';
        import * as api from './api';
        load(); // USE
        again(); // USE
        fetchIt(); // USE
        api.loadOrder(); // USE
        users.load();
        [1].map(load); // USE
        function shadow(load) { load(); }
        import('./api').then(module => module.load()); // USE
        whatever.load(); // MAYBE",
    );
}

#[test]
fn every_form_of_commonjs_export_is_followed() {
    let user = "
        --- user.js
        const { find } = require('./store');
        const store = require('./store');
        find(); // USE
        store.find(); // USE
        require('./store')['find'].call(null); // USE
        require('fs').find();";
    for store in [
        "function find() {} // DEF\nmodule.exports = { find };",
        "exports.find = function () {}; // DEF",
        "module.exports = function () {};\nmodule.exports.find = function () {}; // DEF",
        "exports.find = wrap(async () => {}); // DEF",
        "module.exports = { find() {} }; // DEF",
        "const store = module.exports;\nstore.find = () => {}; // DEF",
        "var store = exports = module.exports = {};\nstore.find = function () {}; // DEF",
        "class Store { find() {} } // DEF\nmodule.exports = new Store();",
    ] {
        let uses = format!("--- store.js\n{store}\n{user}");
        assert_uses("find", &uses.replace("= { find };", "= { find }; // USE"));
    }
}

#[test]
fn aliases_come_from_tsconfig_bundlers_and_workspaces() {
    assert_uses("price", "
        --- web/package.json
        { \"name\": \"@shop/web\", \"main\": \"dist/lib/money.js\", \"imports\": { \"#money\": \"./src/lib/money.ts\" } }
        --- web/tsconfig.base.json
        { /* shared */ \"compilerOptions\": { \"baseUrl\": \"src\", \"paths\": { \"~lib/*\": [\"lib/*\"], }, } }
        --- web/tsconfig.json
        { \"extends\": \"./tsconfig.base\" }
        --- web/vite.config.js
        export default { resolve: { alias: { tools: path.resolve(__dirname, 'src/lib') } } };
        --- web/src/lib/money.ts
        export const price = () => 1; // DEF
        --- web/src/page.ts
        import { price as a } from '~lib/money';
        import { price as b } from 'lib/money';
        import { price as c } from 'tools/money';
        import { price as d } from '@/lib/money';
        import { price as e } from '#money';
        import { price as f } from 'money';
        a(); // USE
        b(); // USE
        c(); // USE
        d(); // USE
        e(); // USE
        f();
        --- admin/page.ts
        import { price } from '@shop/web';
        price(); // USE");
}

#[test]
fn types_flow_through_injection_promises_and_arrays() {
    assert_uses(
        "ship",
        "
        --- order.ts
        export class Order { ship() {} } // DEF
        export class Crate { ship() {} }
        export abstract class Store<T> { abstract all(): Promise<T[]>; abstract one(): Promise<T | null> }
        --- service.ts
        import { Order, Crate, Store } from './order';
        class Service {
            constructor(private readonly orders: Store<Order>, private crates: Store<Crate>) {}
            async run(given: { order: Order }, either: Order | Crate, unknown) {
                (await this.orders.one())?.ship(); // USE
                for (const order of await this.orders.all()) order.ship(); // USE
                this.orders.all().then(all => all.forEach(order => order.ship())); // USE
                const [first, crate] = await Promise.all([this.orders.one(), this.crates.one()]);
                first.ship(); // USE
                crate.ship();
                const { order } = given;
                order.ship(); // USE
                either.ship(); // USE
                await using held = new Order();
                held.ship(); // USE
                if (unknown instanceof Order) unknown.ship(); // USE
            }
        }",
    );
}

#[test]
fn a_variable_holds_what_was_last_assigned_to_it() {
    assert_uses(
        "open",
        "
        --- doors.js
        function Door() {}
        Door.prototype.open = function () {}; // DEF
        Door.prototype.force = function () { this.open(); }; // USE
        class Gate { open() {} }
        function walk() {
            let way = new Gate();
            way.open();
            way = new Door();
            way.open(); // USE
        }
        function knock(door) { door.open(); } // USE
        knock(new Door());",
    );
}

#[test]
fn a_member_may_be_added_from_another_file() {
    assert_uses(
        "ban",
        "
        --- user/ban.js
        module.exports = function (User) {
            User.ban = async function () {}; // DEF
        };
        --- user/index.js
        const User = module.exports;
        require('./ban')(User);
        --- admin.js
        require('./user').ban(); // USE",
    );
}

#[test]
fn a_private_function_has_no_uses_in_other_modules() {
    assert_uses(
        "format",
        "
        --- a.js
        function format() {} // DEF
        export const text = format(); // USE
        --- b.js
        import x from 'x';
        x().format();",
    );
}

#[test]
fn scripts_that_are_no_modules_share_their_functions() {
    assert_uses(
        "refresh",
        "
        --- static/common.js
        function refresh() {} // DEF
        --- static/page.js
        refresh(); // USE
        window.refresh(); // USE",
    );
}

#[test]
fn a_jsx_tag_uses_its_component() {
    assert_uses(
        "Price",
        "
        --- Price.tsx
        export default function Price() { return <b />; } // DEF
        --- Page.tsx
        import Cost from './Price';
        export const Page = () => <p>
            <Cost /> {/* USE */}
        </p>;",
    );
}

#[test]
fn cycles_of_imports_classes_and_types_end() {
    assert_uses(
        "spin",
        "
        --- a.ts
        export * from './b';
        export { loop } from './b';
        export class Wheel { spin() {} } // DEF
        class A extends B {}
        class B extends A {}
        type T<X> = T<X[]> | { next: T<T<X>> };
        let x = y, y = x;
        declare const deep: T<string>;
        new A().spin(); // MAYBE
        x.spin(); // MAYBE
        deep.next.next.spin(); // MAYBE
        --- b.ts
        export * from './a';
        import { loop } from './a';
        export { loop };
        loop.spin(); // MAYBE",
    );
}

#[test]
fn a_wrapped_component_is_followed_to_its_tags() {
    let project = |wrapper: &str, mark: &str| {
        format!(
            "
        --- Card.jsx
        import {{ memo }} from 'react';
        function Card() {{}} // DEF
        export default {wrapper}(Card); // USE
        --- Page.jsx
        import Tile from './Card';
        const page = <Tile />; // {mark}"
        )
    };
    assert_uses("Card", &project("memo", "USE"));
    assert_uses("Card", &project("connect(null)", "MAYBE"));
}

#[test]
fn a_class_may_meet_an_interface_without_naming_it() {
    assert_uses(
        "save",
        "
        --- a.ts
        interface Store { save(): void }
        interface Editor { save(): void; undo(): void }
        class Disk { save() {} } // DEF
        function keep(store: Store) { store.save(); } // MAYBE
        function edit(editor: Editor) { editor.save(); }",
    );
}

#[test]
fn a_typed_literals_key_is_a_use_of_the_field() {
    assert_uses(
        "size",
        "
        --- a.ts
        interface Options { size: number } // DEF
        function open(options: Options) {}
        open({ size: 1 }); // USE
        const other = { size: 2 };",
    );
}

#[test]
fn an_import_that_leads_nowhere_may_still_mean_the_file_of_its_name() {
    assert_uses(
        "price",
        "
        --- lib/money.js
        export function price() {} // DEF
        --- page.js
        import { price } from 'aliased-elsewhere/money';
        price(); // MAYBE",
    );
}
