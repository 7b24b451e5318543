mod remote_flags;

pub use remote_flags::RemoteFlags;

pub fn run_if_called_by_another_name() -> Option<std::process::ExitCode> {
    None
}
