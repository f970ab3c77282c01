//! Clew's side of `server.py`: `server DATABASE QUERIES.json ADDRESS TOKEN` searches from 32 threads, through the library
//! and through a server of the same database in turn, and prints the searches a second of each round.

use std::error::Error;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use clewdb::Database;
use serde_json::json;

const CLIENTS: usize = 32;
const ROUNDS: usize = 3;
const ROUND: Duration = Duration::from_secs(2);
const SEARCH: &str = "SEARCH $text";

/// `connect` makes a client, which searches for the query with a given number.
fn rate<Client: FnMut(usize)>(connect: impl Fn() -> Client + Sync) -> f64 {
    let started = Instant::now();
    let run = |first: usize| {
        let mut search = connect();
        (first..).take_while(|_| started.elapsed() < ROUND).map(&mut search).count()
    };
    let searches: usize = std::thread::scope(|threads| {
        let clients = Vec::from_iter((0..CLIENTS).map(|number| threads.spawn(move || run(number * 10))));
        clients.into_iter().map(|client| client.join().unwrap()).sum()
    });
    searches as f64 / started.elapsed().as_secs_f64()
}

/// As little of HTTP as will do, since the clients take their time from the server's cores.
fn exchange(connection: &mut BufReader<TcpStream>, request: &str) {
    connection.get_mut().write_all(request.as_bytes()).unwrap();
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert!(connection.read_line(&mut head).unwrap() > 0);
    }
    assert!(head.starts_with("HTTP/1.1 200"), "{head}");
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    connection.read_exact(&mut vec![0; length.parse().unwrap()]).unwrap();
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, database, queries, address, token] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: server DATABASE QUERIES.json ADDRESS TOKEN".into());
    };
    let queries: Vec<String> = serde_json::from_str(&std::fs::read_to_string(queries)?)?;
    let requests = Vec::from_iter(queries.iter().map(|text| {
        let body = json!({"query": SEARCH, "params": {"text": text}}).to_string();
        let headers =
            format!("Host: {address}\r\nAuthorization: Bearer {token}\r\nContent-Length: {}", body.len());
        format!("POST /query HTTP/1.1\r\n{headers}\r\n\r\n{body}")
    }));
    let (queries, requests) = (&queries, &requests);
    let db = Database::open(database)?;
    for _ in 0..ROUNDS {
        let library = rate(|| {
            let db = db.clone();
            move |at| {
                drop(db.query(SEARCH, &[("text", queries[at % queries.len()].as_str().into())]).unwrap())
            }
        });
        let http = rate(|| {
            let mut connection = BufReader::new(TcpStream::connect(address).unwrap());
            move |at| exchange(&mut connection, &requests[at % requests.len()])
        });
        println!("{}", json!([library, http]));
    }
    Ok(())
}
