use crate::expect;

#[test]
fn gin_and_net_http_inputs_reach_sinks() {
    expect(
        r#"
--- go.mod
module shop
--- main.go
package main
import ("database/sql"; "errors"; "fmt"; "net/http"; "os"; "os/exec"; "path/filepath"; "regexp"; "strconv"; "strings"
    "github.com/gin-gonic/gin"; "shop/store")
var db *sql.DB
var word = regexp.MustCompile(`^[a-z]+$`)
var sorts = map[string]bool{"name": true}
type Search struct { Name string; Size int }
func check(text string) error {
    if !word.MatchString(text) { return errors.New("no word") }
    return nil
}
func find(c *gin.Context) {
    var search Search
    if err := c.ShouldBindJSON(&search); err != nil { return }
    items := store.Items{}
    items.ByName(search.Name)
    items.BySize(search.Size)
    id, sort, kind := c.Param("id"), c.Query("sort"), c.Query("kind")
    db.Query("select " + kind) // FLAW sql-injection
    if _, err := strconv.Atoi(id); err != nil { return }
    if err := check(kind); err != nil { return }
    db.Query("select " + id + kind)
    if sorts[sort] { db.Query("order by " + sort) }
    if _, ok := sorts[sort]; ok { db.Query("order by " + sort) }
    var text strings.Builder
    fmt.Fprintf(&text, "order by %s", sort)
    db.Query(text.String()) // FLAW sql-injection
}
func plain(w http.ResponseWriter, r *http.Request) {
    q := r.URL.Query().Get("q")
    exec.Command("sh", "-c", q) // FLAW command-injection
    exec.Command("ls", q)
    os.ReadFile(filepath.Join("/srv", q)) // FLAW path-traversal
    os.ReadFile(filepath.Join("/srv", filepath.Base(q)))
    http.Get(r.FormValue("url")) // FLAW ssrf
    http.Redirect(w, r, q, 302) // FLAW open-redirect
    fmt.Fprintf(w, "<p>%s</p>", q) // FLAW xss
    w.Write([]byte(q)) // FLAW xss
    w.Header().Set("Content-Type", "text/plain")
    w.Write([]byte(q))
}
func main() { r := gin.Default(); r.POST("/items/:id", find); http.HandleFunc("/plain", plain) }
--- store/store.go
package store
import ("fmt"; "gorm.io/gorm")
type Items struct { db *gorm.DB }
func (items *Items) ByName(name string) {
    items.db.Where("name = ?", name)
    items.db.Model(nil).Order(name) // FLAW sql-injection
}
func (items *Items) BySize(size int) { items.db.Raw(fmt.Sprintf("select %v", size)) }
"#,
    );
}
