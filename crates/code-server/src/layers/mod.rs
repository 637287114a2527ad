//! What the tools that cross the layers share: endpoints, pages and tables as replies show them.

mod access;
mod choice;
mod crossings;
mod diagram;
mod requests;
mod trace;
mod trace_text;
mod usage;
mod usage_text;

use throughline_openapi::Auth;

pub use choice::choose;
pub use crossings::{Entry, with_crossings};
pub use diagram::diagram;
pub use requests::pages_of;
pub use trace::{Trace, findings_by_endpoint};
pub use trace_text::{detailed, overview};
pub use usage::{Summary, Use};
pub use usage_text::usage_text;

/// What follows a route, where a login is not sure to guard it.
fn login_warning(auth: Auth) -> &'static str {
    match auth {
        Auth::None => " (no login)",
        Auth::Unknown => " (login unknown)",
        Auth::Required => "",
    }
}
