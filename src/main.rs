fn main() -> std::process::ExitCode {
    smtw::run()
}
