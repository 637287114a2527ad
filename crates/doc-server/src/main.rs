fn main() -> std::process::ExitCode {
    throughline_serve::main::<doc_server::DocServer>()
}
