//! Traces and table uses at and past their limits.
