//! Source code and routes at and past their limits.
