//! One call of a program that may do anything: hang, flood, ignore its input or leave children behind.

use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::time::sleep;

use crate::cli::interrupt;

const TIME_LIMIT: Duration = Duration::from_secs(2);
/// Lambda's own limit on a response.
pub const MOST_OUTPUT_MIB: u64 = 6;
const MOST_LOGGED_BYTES: u64 = 64 << 10;

pub enum Ending {
    Exited(ExitStatus),
    Overran,
    Flooded,
}

pub struct Call {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Runs a program to its end or to a limit. Nothing that it started in its process group outlives the call.
pub async fn call(program: &Path, arguments: &[String], input: &[u8]) -> io::Result<Call> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    #[cfg(unix)]
    command.process_group(0);
    let (mut child, family) = Family::start(&mut command)?;
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    let ((mut stdin, out), mut err) = pipes.expect("all three are piped");
    let (mut stdout, mut stderr, mut ending) = (Vec::new(), Vec::new(), Ending::Overran);

    let feed = async move {
        // A program is free to answer without reading.
        _ = stdin.write_all(input).await;
        Ok(())
    };
    let hear = async {
        let most = MOST_OUTPUT_MIB << 20;
        let read = out.take(most + 1).read_to_end(&mut stdout).await?;
        if read as u64 > most { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
    };
    let log = async {
        (&mut err).take(MOST_LOGGED_BYTES).read_to_end(&mut stderr).await?;
        tokio::io::copy(&mut err, &mut tokio::io::sink()).await
    };
    let wait = async {
        ending = Ending::Exited(child.wait().await?);
        // Its children may hold its pipes open.
        drop(family);
        Ok(())
    };
    let finished = tokio::select! {
        biased;
        finished = async { tokio::try_join!(feed, hear, log, wait) } => finished.map(drop),
        () = sleep(TIME_LIMIT) => Ok(()),
        // Ctrl-C does not reach another process group, so the call has to be ended from here.
        () = interrupt::until_asked() => Ok(()),
    };
    match finished {
        Err(error) if error.kind() == io::ErrorKind::FileTooLarge => ending = Ending::Flooded,
        other => other?,
    }
    Ok(Call { ending, stdout, stderr })
}

/// Kills a child's process group when dropped, as a signal that ends asgsim does too.
struct Family;

impl Family {
    fn start(command: &mut Command) -> io::Result<(Child, Self)> {
        let mut leftovers = interrupt::leftovers();
        let child = command.spawn()?;
        leftovers.set_program(child.id());
        Ok((child, Self))
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        interrupt::leftovers().kill_program();
    }
}
