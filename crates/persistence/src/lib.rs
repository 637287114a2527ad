//! The statements that a project runs through its data libraries; one module a library.
//!
//! This crate is internal. What Throughline offers is its commands and their tools.

pub mod mybatis;
