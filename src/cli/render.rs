#[derive(clap::Args)]
#[command(hide = true)]
pub struct Render {}

impl Render {
    pub fn run(self) -> anyhow::Result<std::process::ExitCode> {
        anyhow::bail!("not provided")
    }
}
