//! Starts the command line. Everything else is in the library, where tests can reach it.

fn main() -> std::process::ExitCode {
    opshelf::run()
}
