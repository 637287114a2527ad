# List the recipes
default:
    @just --list --unsorted

# Build the three servers and the throughline command into target/release
build:
    cargo build --release

# Build the servers, and have each answer about the sample shop
demo:
    cargo run --release --bin demo

# Run the tests, or those whose name holds FILTER
test *FILTER:
    cargo test {{ FILTER }}

# Check formatting and lints
lint:
    cargo fmt --all --check
    cargo clippy --workspace --all-targets --all-features -- -D warnings

# Write the reference pages in docs/tools from the tools' own types, and docs/rules.md from the rules
docs:
    THROUGHLINE_UPDATE=1 cargo test --test e2e -- the_reference_pages_are_current the_page_of_rules_is_current

# Measure beside ripgrep, git, the dump tools and Bandit, at ten times the size, and over 10,000 calls
bench CHECKOUT=".":
    cargo run --release --bin bench -- {{ quote(CHECKOUT) }}

# One part of bench: time and memory at ten times the size, of the workloads whose name holds FILTER
bench-growth FILTER="":
    cargo run --release --bin bench -- growth {{ quote(FILTER) }}

# One part of bench: db-server beside pg_dump and mariadb-dump
bench-schema:
    cargo run --release --bin bench -- schema

# One part of bench: search, history and start-up beside ripgrep, git and Node on a git checkout
bench-checkout CHECKOUT:
    cargo run --release --bin bench -- checkout {{ quote(CHECKOUT) }}

# One part of bench: memory over 10,000 calls
bench-endurance:
    cargo run --release --bin bench -- endurance

# Measure the program model on generated trees of up to a million lines, or on CHECKOUT with a symbol's NAME
bench-model *CHECKOUT_AND_NAME:
    cargo run --release --bin bench -- model {{ CHECKOUT_AND_NAME }}

# Measure reading routes beside building the program model, on each CHECKOUT
bench-routes +CHECKOUTS:
    cargo run --release --bin bench -- routes {{ CHECKOUTS }}

# Measure the static analysis beside building the program model, on each CHECKOUT
bench-analysis +CHECKOUTS:
    cargo run --release --bin bench -- analysis {{ CHECKOUTS }}

# Measure a whole report beside the analysis alone, on each CHECKOUT
bench-report +CHECKOUTS:
    cargo run --release --bin bench -- report {{ CHECKOUTS }}

# Measure search_logs on generated logs of 1 GB, or of MEGABYTES
bench-logs *MEGABYTES:
    cargo run --release --bin bench -- logs {{ MEGABYTES }}

# Fuzz each of our parsers, or each TARGET, for SECONDS
fuzz SECONDS="60" *TARGETS:
    tests/fuzz/run {{ SECONDS }} {{ TARGETS }}

# Install HEAD from git and from its packages, and audit a project with each
try-installing *FLAGS:
    .ci/try-installing {{ FLAGS }}

# Write the sample shop's database from its schema and seed
shop-db:
    THROUGHLINE_UPDATE=1 cargo test its_database_is_its_schema_and_seed
