use crate::assert_uses;

#[test]
fn a_function_is_found_through_its_modules_path() {
    assert_uses(
        "Open",
        "
        --- go.mod
        module example.com/shop
        --- store/v2/open.go
        package orders
        func Open() {} // DEF
        --- store/v2/other.go
        package orders
        func reopen() { Open() } // USE
        --- main.go
        package main
        import (
            \"os\"
            \"example.com/shop/store/v2\"
            db \"example.com/shop/store/v2\"
        )
        func main() {
            orders.Open() // USE
            db.Open() // USE
            os.Open()
        }",
    );
}

#[test]
fn a_method_is_reached_through_results_fields_embedding_and_interfaces() {
    assert_uses(
        "Save",
        "
        --- order.go
        package shop
        type Order struct{}
        type Note struct{}
        type Rush struct{ *Order }
        type Orders []*Order
        type Box[T any] struct{ item T }
        type Saver interface{ Save() error }
        type Other interface{ Save(path string) }
        func load() (*Order, error) { return nil, nil }
        func (b Box[V]) Take() V { return b.item }
        --- methods.go
        package shop
        import \"sync\"
        func (o *Order) Save() error { return nil } // DEF
        func (n Note) Save() error { return nil }
        var shared = sync.OnceValue(func() *Order { return nil })
        func run(all Orders, byID map[int]Note, box Box[Order], saver Saver, other Other, anything any) {
            order, _ := load()
            order.Save() // USE
            Rush{}.Save() // USE
            for _, each := range all { each.Save() } // USE
            byID[1].Save()
            box.Take().Save() // USE
            saver.Save() // USE
            other.Save(\"\")
            shared().Save() // USE
            switch it := anything.(type) {
            case *Order: it.Save() // USE
            case Note: it.Save()
            }
            later := order.Save // USE
            defer later() // USE
        }",
    );
}

#[test]
fn a_field_is_used_by_a_literals_key() {
    assert_uses(
        "Name",
        "
        --- tag.go
        package shop
        type Tag struct{ Name string } // DEF
        type User struct{ Name string }
        var one = Tag{Name: \"a\"} // USE
        var many = []Tag{{Name: \"a\"}} // USE
        var user = User{Name: one.Name} // USE
        var other = User{Name: \"a\"}",
    );
}

#[test]
fn a_maps_key_is_a_constant_and_a_librarys_interface_is_a_doubt() {
    let project = "
        --- a.go
        package shop
        import \"io\"
        const Key = \"k\" // Key
        type Labels map[string]string
        type File struct{}
        func (f File) Close() error { return nil } // Close
        var labels = Labels{Key: \"a\"} // label
        func shut(c io.Closer) { c.Close() } // shut";
    assert_uses("Key", &project.replace("// Key", "// DEF").replace("// label", "// USE"));
    assert_uses("Close", &project.replace("// Close", "// DEF").replace("// shut", "// MAYBE"));
}
