//! Throwaway databases, and running SQL on them directly.

mod servers;
mod session;

pub use servers::{Database, OwnServer, PASSWORD};
pub use session::Session;
