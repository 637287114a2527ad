//! One file a tool.

mod check_api_docs;
mod describe_endpoint;
mod get_api_endpoints;
mod get_doc;
mod search_docs;

use std::sync::Arc;

use throughline_core::tool::Offered;

use crate::api::Api;

pub fn all(api: &Arc<Api>) -> Vec<Offered> {
    vec![
        Offered::listing(get_api_endpoints::GetApiEndpoints(Arc::clone(api))),
        Offered::record(describe_endpoint::DescribeEndpoint(Arc::clone(api))),
        Offered::listing(check_api_docs::CheckApiDocs(Arc::clone(api))),
        Offered::listing(search_docs::SearchDocs(Arc::clone(api))),
        Offered::record(get_doc::GetDoc(Arc::clone(api))),
    ]
}
