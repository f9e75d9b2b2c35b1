//! One call of a program that may do anything: hang, flood, ignore its input or leave children behind.

use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::time::sleep;

use crate::cli::interrupt;
use crate::cli::process_group::ProcessGroup;

const TIME_LIMIT: Duration = Duration::from_secs(2);
/// Lambda's own limit on a response.
pub const MOST_OUTPUT_MIB: u64 = 6;
const MOST_LOGGED_BYTES: u64 = 64 << 10;

pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    TooMuchOutput,
}

pub struct Call {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Runs a program to its end or to a limit. Nothing that it started in its process group outlives the call.
pub async fn call(program: &Path, arguments: &[String], input: &[u8]) -> io::Result<Call> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, process_group) = ProcessGroup::start(&mut command)?;
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    let ((mut stdin, out), mut err) = pipes.expect("all three are piped");
    let (mut stdout, mut stderr, mut ending) = (Vec::new(), Vec::new(), Ending::TimedOut);

    let feed = async move {
        // A program is free to answer without reading.
        _ = stdin.write_all(input).await;
        Ok(())
    };
    let read_answer = async {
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
        drop(process_group);
        Ok(())
    };
    let finished = tokio::select! {
        biased;
        finished = async { tokio::try_join!(feed, read_answer, log, wait) } => finished.map(drop),
        () = sleep(TIME_LIMIT) => Ok(()),
        // Ctrl-C does not reach another process group, so the call has to be ended from here.
        () = interrupt::until_asked() => Ok(()),
    };
    match finished {
        Err(error) if error.kind() == io::ErrorKind::FileTooLarge => ending = Ending::TooMuchOutput,
        other => other?,
    }
    Ok(Call { ending, stdout, stderr })
}
