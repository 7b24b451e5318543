fn main() -> std::process::ExitCode {
    opshelf::run()
}
