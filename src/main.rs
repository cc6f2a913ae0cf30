fn main() -> std::process::ExitCode {
    gosight::run(std::env::args_os())
}
