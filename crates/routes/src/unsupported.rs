//! Web frameworks that are recognised but whose routes are not read.

use std::collections::BTreeMap;

use throughline_core::Note;
use throughline_core::files::file_stem;
use throughline_core::text::listed;
use throughline_syntax::Family;

use crate::project::Project;

enum Sign {
    /// An import of one of these packages, or of something inside one unless a dot ends its name.
    Import(Family, &'static str),
    /// A mention of one of these names, in a file whose path ends so: `s` for scripts of any kind.
    Name(&'static str, &'static str),
}

const FRAMEWORKS: &[(&str, Sign)] = &[
    ("JAX-RS", Sign::Import(Family::Java, "javax.ws.rs.Path jakarta.ws.rs.Path")),
    ("Spring's functional routes", Sign::Name(".java", "RouterFunctions")),
    (
        "a Spring handler mapping of the project's own, which may change paths",
        Sign::Name(".java", "getMappingForMethod registerHandlerMethod"),
    ),
    ("Spring Data REST", Sign::Name(".java", "RepositoryRestResource")),
    ("Struts", Sign::Import(Family::Java, "org.apache.struts2 org.apache.struts com.opensymphony.xwork2")),
    ("Micronaut", Sign::Import(Family::Java, "io.micronaut.http.annotation")),
    ("Vert.x", Sign::Import(Family::Java, "io.vertx.ext.web")),
    ("Javalin", Sign::Import(Family::Java, "io.javalin")),
    ("JFinal", Sign::Import(Family::Java, "com.jfinal.core")),
    ("Solon", Sign::Import(Family::Java, "org.noear.solon")),
    ("Koa", Sign::Import(Family::Script, "koa koa-router @koa/router")),
    ("Fastify", Sign::Import(Family::Script, "fastify")),
    ("hapi", Sign::Import(Family::Script, "hapi @hapi/hapi")),
    ("Hono", Sign::Import(Family::Script, "hono")),
    ("Elysia", Sign::Import(Family::Script, "elysia")),
    ("restify", Sign::Import(Family::Script, "restify")),
    ("Egg", Sign::Import(Family::Script, "egg")),
    ("Midway", Sign::Import(Family::Script, "@midwayjs")),
    ("AdonisJS", Sign::Import(Family::Script, "@adonisjs")),
    ("Feathers", Sign::Import(Family::Script, "@feathersjs")),
    ("Next.js", Sign::Import(Family::Script, "next")),
    ("Nuxt's server routes", Sign::Name("s", "defineEventHandler")),
    ("routing-controllers", Sign::Import(Family::Script, "routing-controllers")),
    ("nestjsx/crud", Sign::Import(Family::Script, "@nestjsx/crud @dataui/crud")),
    ("tsoa", Sign::Import(Family::Script, "tsoa")),
    ("tRPC", Sign::Import(Family::Script, "@trpc/server")),
    (
        "GraphQL",
        Sign::Import(
            Family::Script,
            "@nestjs/graphql @apollo/server apollo-server apollo-server-express express-graphql",
        ),
    ),
    ("Tornado", Sign::Import(Family::Python, "tornado.web")),
    ("aiohttp", Sign::Import(Family::Python, "aiohttp.web")),
    ("Sanic", Sign::Import(Family::Python, "sanic")),
    ("Bottle", Sign::Import(Family::Python, "bottle")),
    ("Falcon", Sign::Import(Family::Python, "falcon")),
    ("Pyramid", Sign::Import(Family::Python, "pyramid")),
    ("Litestar", Sign::Import(Family::Python, "litestar")),
    ("Starlette", Sign::Import(Family::Python, "starlette.applications")),
    ("Django Ninja", Sign::Import(Family::Python, "ninja")),
    ("Flask-Admin", Sign::Import(Family::Python, "flask_admin")),
    ("Flask-AppBuilder", Sign::Import(Family::Python, "flask_appbuilder")),
    ("Flask-Classful", Sign::Import(Family::Python, "flask_classful")),
    ("fastapi-versioning, which changes paths", Sign::Import(Family::Python, "fastapi_versioning")),
    ("Connexion", Sign::Import(Family::Python, "connexion")),
    ("Echo", Sign::Import(Family::Go, "github.com/labstack/echo")),
    ("Fiber", Sign::Import(Family::Go, "github.com/gofiber/fiber")),
    ("chi", Sign::Import(Family::Go, "github.com/go-chi/chi")),
    ("gorilla/mux", Sign::Import(Family::Go, "github.com/gorilla/mux")),
    ("Beego", Sign::Import(Family::Go, "github.com/beego/beego/v2/server/web github.com/astaxie/beego.")),
    ("Iris", Sign::Import(Family::Go, "github.com/kataras/iris")),
    ("GoFrame", Sign::Import(Family::Go, "github.com/gogf/gf")),
    ("go-zero", Sign::Import(Family::Go, "github.com/zeromicro/go-zero/rest")),
    ("net/http", Sign::Name(".go", "HandleFunc")),
    ("Spring in Kotlin", Sign::Name(".kt", "RestController RequestMapping")),
    ("Ktor", Sign::Name(".kt", "embeddedServer routing")),
    ("ASP.NET", Sign::Name(".cs", "ControllerBase MapGet MapControllers")),
    ("Laravel or ThinkPHP", Sign::Name(".php", "Route")),
    ("Rails", Sign::Name("routes.rb", "draw")),
    ("axum, Actix or Rocket", Sign::Name(".rs", "axum actix_web rocket")),
];

pub fn note(project: &Project) -> Option<Note> {
    let (program, mut found) = (project.program, BTreeMap::new());
    for (file, it) in
        program.files().filter(|(file, it)| !project.is_test(*file) && !listed(file_stem(&it.path), "setup"))
    {
        for (site, written) in project.imports(file) {
            let member = program[site].parent.and_then(|parent| it.unit[parent].name()).unwrap_or_default();
            let whole = format!("{written}.{member}");
            let is_within = |package: &str| {
                whole.strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
            };
            let is_sign = |sign: &Sign| matches!(sign, Sign::Import(family, packages) if *family == it.unit.language.family && packages.split(' ').any(is_within));
            FRAMEWORKS
                .iter()
                .filter(|(_, sign)| is_sign(sign))
                .for_each(|(name, _)| _ = found.entry(*name).or_insert(file));
        }
    }
    for (name, sign) in FRAMEWORKS {
        let Sign::Name(ending, names) = sign else { continue };
        let mut files = names.split(' ').flat_map(|name| program.files_naming(name.into()));
        found.extend(
            files
                .find(|file| program[**file].path.ends_with(ending) && !project.is_test(**file))
                .map(|file| (*name, *file)),
        );
    }
    let named: Vec<_> = found.into_iter().map(|(name, file)| format!("{name} ({})", program[file].path)).collect();
    (!named.is_empty()).then(|| {
        Note::new(
            "unsupported_framework",
            format!("routes are not read for: {}", throughline_core::wording::first_few(&named, 8)),
        )
    })
}
