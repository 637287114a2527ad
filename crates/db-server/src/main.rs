fn main() -> std::process::ExitCode {
    throughline_serve::main::<db_server::DbServer>()
}
