//! A registry on loopback, which can be made to misbehave.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/locks/files");
pub const WHEEL: &str = "wick-1.0-py2.py3-none-any.whl";
pub const SDIST: &str = "wick-1.0.tar.gz";

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub authorization: Option<String>,
    /// How many came for the same path before.
    pub earlier: usize,
}

pub enum Reply {
    /// What a registry of any of the three kinds would send.
    Genuine,
    Body(&'static str),
    /// With a line of headers.
    Status(u16, String),
    /// Half of the file, and then the end.
    Cut,
    /// Half of the file, and then silence.
    Stall,
    Endless,
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Self::Status(status, "Server: test".into())
    }

    pub fn redirect(to: &str) -> Self {
        Self::Status(302, format!("Location: {to}"))
    }
}

pub struct Server {
    /// `127.0.0.1:PORT`
    pub host: String,
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn genuine() -> Self {
        Self::new(|_| Reply::Genuine)
    }

    pub fn new(reply: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let server = Self { url: format!("http://{host}"), host, requests: Arc::default() };
        let shared = Arc::new((reply, server.requests.clone(), server.url.clone()));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                std::thread::spawn(move || {
                    let (reply, requests, url) = &*shared;
                    let request = read_request(&stream, requests);
                    // The program hangs up on some replies.
                    let _ = send(&stream, reply(&request), &genuine(&request.path, url));
                });
            }
        });
        server
    }

    /// Those since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    /// Their paths, sorted.
    pub fn take_paths(&self) -> Vec<String> {
        let mut paths =
            Vec::from_iter(self.take_requests().into_iter().map(|request| request.path));
        paths.sort();
        paths
    }
}

fn read_request(stream: &TcpStream, requests: &Mutex<Vec<Request>>) -> Request {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let lines = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let path = lines[0].split(' ').nth(1).unwrap().to_owned();
    let authorization = lines.iter().find_map(|line| line.strip_prefix("authorization: "));
    let mut requests = requests.lock().unwrap();
    let earlier = requests.iter().filter(|request| request.path == path).count();
    let request = Request { path, authorization: authorization.map(String::from), earlier };
    requests.push(request.clone());
    request
}

fn genuine(path: &str, url: &str) -> Option<Vec<u8>> {
    let file = |name: &str| std::fs::read(format!("{FILES}/{name}")).ok();
    let link = |name| {
        let sum = <sha2::Sha256 as sha2::Digest>::digest(file(name).unwrap());
        let hex = String::from_iter(sum.iter().map(|byte| format!("{byte:02x}")));
        format!("<a href=\"../../files/{name}#sha256={hex}\">{name}</a>")
    };
    match path.split('?').next()?.rsplit('/').collect::<Vec<_>>()[..] {
        ["config.json", ..] => Some(format!(r#"{{"dl": "{url}/crates"}}"#).into()),
        ["download", version, name, ..] => file(&format!("{name}-{version}.crate")),
        ["", "wick", ..] => Some([WHEEL, SDIST].map(link).concat().into()),
        [name, "-", ..] => file(&format!("glow-{name}")),
        [name, ..] => file(name),
        [] => None,
    }
}

fn send(mut stream: &TcpStream, reply: Reply, genuine: &Option<Vec<u8>>) -> io::Result<()> {
    let mut start = |status: u16, header: &str, body: &[u8]| {
        write!(stream, "HTTP/1.1 {status} Status\r\nConnection: close\r\n{header}\r\n\r\n")?;
        stream.write_all(body)
    };
    let length = |body: &[u8]| format!("Content-Length: {}", body.len());
    match (&reply, genuine) {
        (Reply::Status(status, header), _) => {
            start(*status, &format!("{header}\r\n{}", length(b"")), b"")
        }
        (Reply::Body(body), _) => start(200, &length(body.as_bytes()), body.as_bytes()),
        (_, None) => start(404, &length(b""), b""),
        (Reply::Genuine, Some(body)) => start(200, &length(body), body),
        (Reply::Cut, Some(body)) => start(200, &length(body), &body[..body.len() / 2]),
        (Reply::Stall, Some(body)) => {
            start(200, &length(body), &body[..body.len() / 2])?;
            io::copy(&mut stream, &mut io::sink()).map(drop)
        }
        (Reply::Endless, _) => {
            start(200, "Server: test", b"")?;
            io::copy(&mut io::repeat(0), &mut stream).map(drop)
        }
    }
}
