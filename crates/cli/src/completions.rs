//! `histotope completions`.

use clap::{Args, CommandFactory};
use clap_complete::{Shell, generate};

use crate::terminal::say;
use crate::{Program, Result};

#[derive(Args)]
pub(crate) struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub(crate) fn execute(self) -> Result {
        let mut script = Vec::new();
        generate(self.shell, &mut Program::command(), "histotope", &mut script);
        say(String::from_utf8(script)?)
    }
}
