//! The `histotope` program: arguments, progress bars and exit codes around the library.

mod analyse;
mod apply;
mod completions;
mod demo;
mod finish;
mod image;
mod input;
mod inspect;
mod interrupt;
mod options;
mod recluster;
mod run;
mod score;
mod terminal;

use std::io::Write;
use std::num::NonZero;
use std::panic;
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::{Parser, Subcommand};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Finds spatial domains in spatial transcriptomics data.
#[derive(Parser)]
#[command(name = "histotope", version)]
struct Program {
    #[command(subcommand)]
    command: Command,

    /// The number of threads, which does not change the result [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZero<u16>>,
}

#[derive(Subcommand)]
enum Command {
    /// Find the domains of a simulated tissue, and draw them
    Demo(demo::Demo),
    /// Find the domains of one or more sections
    Run(run::Run),
    /// Add a layout, trajectories, mixtures or plots to the result of an earlier run
    Analyse(analyse::Analyse),
    /// Label new sections with the pipeline that an earlier run saved
    Apply(apply::Apply),
    /// Divide a stored embedding into domains again, without training
    Recluster(recluster::Recluster),
    /// Score labels and an embedding that are already in a file
    Score(score::Score),
    /// Show what an input holds, and what a run would do with it
    Inspect(inspect::Inspect),
    /// Print a script that completes commands and options in a shell
    Completions(completions::Completions),
}

fn main() -> ExitCode {
    // The library turns a decoder's panic on a damaged file into an error, which is all that needs
    // saying. So a panic is only noted, and is shown if it gets this far.
    static PANIC: OnceLock<String> = OnceLock::new();
    panic::set_hook(Box::new(|info| drop(PANIC.set(info.to_string()))));
    let outcome = panic::catch_unwind(|| execute(Program::parse())).unwrap_or_else(|_| {
        Err(format!("a fault in histotope, which {}", PANIC.get().map_or("panicked", |it| it))
            .into())
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.downcast_ref().is_some_and(histotope::Error::is_cancelled) => {
            interrupt::INTERRUPTED.into()
        }
        Err(error) => {
            interrupt::wait_if_handling();
            // With standard error closed, the exit code is all that can be said.
            let _ = writeln!(std::io::stderr(), "error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn execute(program: Program) -> Result {
    let threads = program.threads.map_or(0, |threads| threads.get().into());
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
    match program.command {
        Command::Demo(command) => command.execute(),
        Command::Run(command) => command.execute(),
        Command::Analyse(command) => command.execute(),
        Command::Apply(command) => command.execute(),
        Command::Recluster(command) => command.execute(),
        Command::Score(command) => command.execute(),
        Command::Inspect(command) => command.execute(),
        Command::Completions(command) => command.execute(),
    }
}
