//! What an endpoint takes and gives, as its handler declares or reads it, in the shape that a spec's operation has.

mod declared;
mod reads;
mod types;

use throughline_core::Cancel;
use throughline_openapi::{Body, Details, Field, Parameter, Response};
use throughline_program::{Program, Resolver, Site};

use crate::endpoint::Endpoint;
use crate::paths;

struct Input {
    /// path, query, header, cookie, formData or body.
    location: &'static str,
    /// Empty for the body as a whole.
    name: String,
    ty: Option<Site>,
    is_required: bool,
}

pub fn details(program: &Program, endpoint: &Endpoint, cancel: &Cancel) -> Details {
    let resolver = Resolver::new(program, cancel);
    let handler = endpoint.handler.as_ref().map(|handler| handler.sym).filter(|sym| program[*sym].kind.is_callable());
    let mut inputs = Vec::new();
    if let Some(handler) = handler {
        inputs.extend(declared::inputs(&resolver, endpoint, handler));
        inputs.extend(reads::inputs(program, handler));
    }
    let in_path: Vec<_> = paths::parameters(&endpoint.path).collect();
    inputs.extend(in_path.iter().map(|name| Input {
        location: "path",
        name: (*name).into(),
        ty: None,
        is_required: true,
    }));
    inputs.retain(|input| input.location != "path" || in_path.contains(&input.name.as_str()));
    inputs.sort_by_key(|input| input.location != "path");

    let mut types = types::Types::new(&resolver);
    let (mut parameters, mut request_body) = (Vec::<Parameter>::new(), None);
    for Input { location, name, ty, is_required } in inputs {
        let data_type = ty.map(|ty| types.name(ty));
        if name.is_empty() {
            request_body.get_or_insert(Body { required: is_required, content_types: Vec::new(), data_type });
        } else if !parameters.iter().any(|known| known.location == location && known.field.name == name) {
            let data_type = data_type.unwrap_or(if location == "body" { "any" } else { "string" }.into());
            let field = Field { name, data_type, required: is_required, constraints: Vec::new(), description: None };
            parameters.push(Parameter { location: location.into(), field });
        }
    }
    let returned = handler.and_then(|handler| declared::result(program, handler)).map(|ty| types.name(ty));
    let returned = returned.filter(|name| !throughline_core::text::listed(name, "void None Promise<void>"));
    let responses = Vec::from_iter(returned.map(|name| Response {
        status: "2XX".into(),
        description: None,
        content_types: Vec::new(),
        data_type: Some(name),
    }));
    Details { operation_id: None, description: None, parameters, request_body, responses, schemas: types.schemas() }
}
