//! Which code reads or writes which table and column; one module a data library.
//!
//! Each library first adds its entities to the [`Mapping`]. It is then shown the program's code, one [`Frame`] at a
//! time, and says which [`Statement`]s that code runs.
//!
//! This crate is internal. What Throughline offers is its commands and their tools.
//!
//! [`Frame`]: throughline_program::Frame

pub mod branches;
mod catalog;
mod code;
mod data;
mod distinct;
pub mod django;
mod gorm;
mod jpa;
mod liquibase;
mod mapping;
mod memo;
pub mod mybatis;
mod mybatis_plus;
pub mod naming;
mod plurals;
mod prisma;
mod project;
mod script;
mod sequelize;
mod sql_text;
mod sqlalchemy;
mod statement;
mod strings;
mod typeorm;
mod unread;
mod xml_file;

pub use catalog::{Catalog, KnownTable, Table};
pub use data::{Data, Effects, Library, Scene};
pub use distinct::Distinct;
pub use mapping::{Binding, Entity, Field, Mapping, Mention, MentionKind};
pub use project::Project;
pub use sql_text::SqlText;
pub use statement::{Place, Splice, Statement, Touch};
pub use throughline_sql::usage::Mode;
