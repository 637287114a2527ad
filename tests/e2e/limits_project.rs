//! Files, history, logs, snippets and rule files at and past their limits.
