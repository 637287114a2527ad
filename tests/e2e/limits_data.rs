//! Specs, DDL, queries and documents at and past their limits.
