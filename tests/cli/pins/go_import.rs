//! The request for a module's `go-import` tag.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::go::{LANTERN, lines};
use super::lantern::{Lantern, REPOSITORY_LINES};

/// A proxy on this machine that answers for example.org itself, with the page that `pages` has.
struct Host {
    port: u16,
    pages: Arc<Mutex<Vec<(&'static str, String)>>>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Host {
    fn start(lantern: &Lantern) -> Self {
        let script = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
            -addext subjectAltName=DNS:example.org -addext basicConstraints=critical,CA:FALSE -keyout key.pem -out cert.pem";
        lantern.run(script).exits(0);
        let certificate = CertificateDer::from_pem_file(lantern.0.path("cert.pem")).unwrap();
        let key = PrivateKeyDer::from_pem_file(lantern.0.path("key.pem")).unwrap();
        #[allow(deprecated, reason = "it is the provider that the program has")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = rustls::ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions();
        let config = Arc::new(
            config.unwrap().with_no_client_auth().with_single_cert(vec![certificate], key).unwrap(),
        );

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = Self {
            port: listener.local_addr().unwrap().port(),
            pages: Arc::default(),
            requests: Arc::default(),
        };
        let (pages, requests) = (host.pages.clone(), host.requests.clone());
        let answer = move |mut stream: TcpStream| -> std::io::Result<()> {
            first_line(&mut stream)?;
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            let mut stream = rustls::StreamOwned::new(
                rustls::ServerConnection::new(config.clone()).unwrap(),
                stream,
            );
            let path = first_line(&mut stream)?.split(' ').nth(1).unwrap_or_default().to_owned();
            let pages = pages.lock().unwrap();
            let page = pages.iter().find(|(own, _)| format!("{own}?go-get=1") == path);
            let (status, body) = page.map_or((404, ""), |(_, page)| (200, page));
            requests.lock().unwrap().push(path);
            write!(
                stream,
                "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            )?;
            stream.flush()
        };
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|stream| drop(answer(stream)))
        });
        host
    }
}

/// Reads the whole head of a request.
fn first_line(stream: impl std::io::Read) -> std::io::Result<String> {
    let lines = BufReader::new(stream)
        .lines()
        .take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    Ok(lines.collect::<Result<Vec<_>, _>>()?.into_iter().next().unwrap_or_default())
}

#[test]
fn fetch_asks_a_modules_host_for_its_repository() {
    let lantern = Lantern::new();
    let host = Host::start(&lantern);
    lantern.0.write("go.sum", lines("example.org/lamp/flame"));
    let run = |command: &str, own: &str, root: &str| {
        *host.pages.lock().unwrap() = vec![("/lamp/flame", own.into()), ("/lamp", root.into())];
        host.requests.lock().unwrap().clear();
        let port = host.port;
        let settings = format!(
            "unset GOPROXY; export https_proxy=http://127.0.0.1:{port} SSL_CERT_FILE=cert.pem"
        );
        (
            lantern.run(&format!("{settings}; {command} go.sum")),
            host.requests.lock().unwrap().clone(),
        )
    };
    let tag = |content: &str| {
        format!(
            "<!DOCTYPE html><html><head><meta charset=utf-8>\n<META content='{content}' name=go-import>"
        )
    };
    let right = tag("example.org/lamp git https://github.com/example/lantern");

    let with_proxy = tag("example.org/lamp mod https://example.org/proxy") + &right;
    let (passed, requests) = run("fetch", &with_proxy, &right);
    assert_eq!(passed.exits(0).json()["packages"][0]["repository"], format!("https://{LANTERN}"));
    assert_eq!(requests, ["/lamp/flame?go-get=1", "/lamp?go-get=1"]);

    lantern.0.write("accept", REPOSITORY_LINES);
    for (command, status) in [("gate", 3), ("GOPROXY=off fetch", 3), ("fetch --accept accept", 0)] {
        let (result, requests) = run(command, &right, &right);
        assert_eq!((result.status, requests), (status, Vec::new()), "{command}");
    }
    run("gate", &right, &right).0.says("--fetch asks");
    let fork = tag("example.org/lamp git https://github.com/example-fork/lantern");
    let local = tag(&format!(
        "example.org/lamp git file://{}",
        lantern.0.path("forge/github.com/example/lantern.git").display()
    ));
    for (own, root, why) in [
        (&fork, &right, "disagree"),
        (&(right.clone() + &fork), &right, "several"),
        (&format!("<body>{right}"), &right, "has no `go-import`"),
        (&format!("<!-- {right} -->"), &right, "has no `go-import`"),
        (&right.replace("/lamp ", "/lam "), &right, "has no `go-import`"),
        (&local, &local, "no repository on a named host"),
    ] {
        let failed = run("fetch", own, root).0.exits(3);
        assert_eq!(failed.codes(), ["no-repository"; 2]);
        failed.says(why);
    }
}
