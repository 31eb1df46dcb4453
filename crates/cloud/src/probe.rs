//! Asks an endpoint which TLS versions and suites it accepts.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use futures::{StreamExt, stream};
use tightship_tls::Version;
use tightship_tls::handshake::{self, Answer};
use tightship_tls::survey::Survey;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

use crate::Endpoint;

/// Endpoints probed at once. Each gets only one connection at a time.
const AT_ONCE: usize = 16;

/// `server_name` is sent in place of each host's own; `limit` is for each connection.
pub async fn probe(endpoints: &[Endpoint], server_name: Option<&str>, limit: Duration) -> Vec<Survey> {
    stream::iter(endpoints).map(|endpoint| survey(endpoint, server_name, limit)).buffered(AT_ONCE).collect().await
}

async fn survey(endpoint: &Endpoint, server_name: Option<&str>, limit: Duration) -> Survey {
    let mut survey = Survey::of(&endpoint.text);
    let name = server_name.or(endpoint.host.parse::<IpAddr>().is_err().then_some(&endpoint.host));
    let mut addresses: Result<Vec<SocketAddr>, String> =
        match timeout(limit, lookup_host((endpoint.host.as_str(), endpoint.port))).await {
            Ok(found) => found.map(Iterator::collect).map_err(|error| error.to_string()),
            Err(_) => Err("its name was not resolved in time".into()),
        };
    for version in Version::ALL.into_iter().rev() {
        loop {
            let hello = handshake::client_hello(
                version,
                &survey.remaining(version),
                name,
                std::array::from_fn(|_| fastrand::u8(..)),
            );
            let answer = match &mut addresses {
                Ok(addresses) => {
                    timeout(limit, exchange(addresses, &hello)).await.unwrap_or(Err("it did not answer in time".into()))
                }
                Err(why) => Err(why.clone()),
            };
            if !survey.record(version, answer) {
                break;
            }
        }
    }
    if let (true, Ok(&[address])) = (survey.accepted.contains_key(&Version::Tls13), addresses.as_deref()) {
        let der = timeout(limit, crate::certificate::under_tls13(address, name)).await;
        der.into_iter().flatten().for_each(|der| survey.add_certificate(&der));
    }
    survey
}

/// Sends one hello. Whichever address answers first is kept, so that every offer goes to the same server.
async fn exchange(addresses: &mut Vec<SocketAddr>, hello: &[u8]) -> Result<Answer, String> {
    let mut stream = TcpStream::connect(addresses.as_slice()).await.map_err(|error| error.to_string())?;
    if let Ok(peer) = stream.peer_addr() {
        *addresses = vec![peer];
    }
    stream.write_all(hello).await.map_err(|error| error.to_string())?;
    let mut bytes = Vec::with_capacity(8192);
    loop {
        let is_over =
            !stream.read_buf(&mut bytes).await.is_ok_and(|count| count > 0) || bytes.len() > handshake::MOST_BYTES;
        match handshake::answer(&bytes) {
            Answer::Incomplete | Answer::Hello { is_whole: false, .. } if !is_over => {}
            answer => return Ok(answer),
        }
    }
}
