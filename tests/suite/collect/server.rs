//! A web server on loopback that answers by path and remembers what it was asked.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub enum Answer {
    Send(String),
    /// Says nothing until the client gives up.
    Hang,
}

impl Answer {
    pub fn ok(body: impl AsRef<str>) -> Self {
        Self::with(200, "", body.as_ref())
    }

    pub fn with(status: u16, headers: &str, body: &str) -> Self {
        Self::Send(format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len()))
    }
}

pub struct Server {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    pub fn start(answer: impl Fn(&str) -> Answer + Clone + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), requests: Arc::default() };
        let requests = server.requests.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (answer, requests) = (answer.clone(), requests.clone());
                thread::spawn(move || serve(&stream, answer, &requests));
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Each request's first line and headers.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn serve(mut stream: &TcpStream, answer: impl Fn(&str) -> Answer, requests: &Mutex<Vec<String>>) {
    let lines: Vec<_> = BufReader::new(stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
    requests.lock().unwrap().push(lines.join("\n"));
    match answer(lines[0].split(' ').nth(1).unwrap()) {
        Answer::Send(reply) => stream.write_all(reply.as_bytes()).unwrap(),
        Answer::Hang => drop(stream.read(&mut [0])),
    }
}
