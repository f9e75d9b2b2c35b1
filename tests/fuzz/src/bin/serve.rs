//! Requests to a new server in this process, on a free loopback port.
//!
//! Each line is a request: its method, its path, a header or `-`, and its body, with spaces between them.

#![no_main]

use std::net::SocketAddr;
use std::sync::LazyLock;

use asgsim_fuzz::accepted;
use asgsim_live::Speed;
use asgsim_live::server::{Options, Server};
use asgsim_scenario::Scenario;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

asgsim_fuzz::target!(read);

const MOST_REQUESTS: usize = 8;
/// How many turns the server gets to answer. A long poll is left unanswered.
const MOST_TURNS: usize = 100;

static SCENARIO: LazyLock<Scenario> =
    LazyLock::new(|| include_str!("../../seeds/served.toml").parse().expect("it is valid"));

fn read(bytes: &[u8]) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("it has the resources");
    runtime.block_on(async {
        let options =
            Options { speed: Speed::STILL, queues: "events".parse().into_iter().collect(), ..Options::default() };
        let server = Server::bind(&SCENARIO, options).await.expect("a port is free");
        let (address, stop) = (server.address(), server.stop_token());
        let client = async {
            accepted(send(address, bytes).await);
            stop.cancel();
        };
        let mut observer = ();
        accepted(tokio::join!(server.run(&mut observer), client).0);
    });
}

async fn send(address: SocketAddr, lines: &[u8]) -> std::io::Result<()> {
    let mut stream = TcpStream::connect(address).await?;
    // Closed sockets would otherwise linger, and take all of the machine's ports.
    stream.set_zero_linger()?;
    stream.set_nodelay(true)?;
    let mut answer = vec![0; 1 << 16];
    for line in lines.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()).take(MOST_REQUESTS) {
        let mut words = line.splitn(4, |byte| *byte == b' ');
        let [method, path, header, body] = ["GET", "/", "-", ""].map(|usual| words.next().unwrap_or(usual.as_bytes()));
        let head = format!(" HTTP/1.1\r\nhost: localhost\r\ncontent-length: {}\r\n", body.len());
        let header = if header == b"-" { Vec::new() } else { [header, b"\r\n"].concat() };
        stream.write_all(&[method, b" ", path, head.as_bytes(), &header, b"\r\n", body].concat()).await?;
        for _ in 0..MOST_TURNS {
            tokio::task::yield_now().await;
            if stream.try_read(&mut answer).is_ok() {
                break;
            }
        }
    }
    Ok(())
}
