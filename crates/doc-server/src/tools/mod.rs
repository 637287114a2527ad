//! One file a tool.

mod describe_endpoint;
mod get_api_endpoints;

use std::sync::Arc;

use throughline_core::tool::Offered;

use crate::api::Api;

pub fn all(api: &Arc<Api>) -> Vec<Offered> {
    vec![
        Offered::listing(get_api_endpoints::GetApiEndpoints(Arc::clone(api))),
        Offered::record(describe_endpoint::DescribeEndpoint(Arc::clone(api))),
    ]
}
