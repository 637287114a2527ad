//! What the analysis knows at one point of a function.

mod inputs;
mod joins;
mod state;
mod taint;
mod trails;
mod value;

pub use inputs::{Checks, Input, Inputs, Turn};
pub use state::{Place, State, Variable};
pub use taint::{Classes, Origin, Taint};
pub use trails::{Trail, Trails};
pub use value::{HOLE, Implied, Key, Value, What};
