fn main() -> std::process::ExitCode {
    throughline_serve::main::<code_server::CodeServer>()
}
