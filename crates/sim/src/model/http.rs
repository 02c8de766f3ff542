//! Just enough HTTP/1.1 on loopback for a host to talk to the scripted model: one JSON request per connection.

use serde_json::Value;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

const MAX_HEAD: u64 = 64 << 10;
const MAX_BODY: usize = 64 << 20;
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub struct Request {
    /// Without the query.
    pub path: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Value,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub content_type: &'static str,
    pub body: String,
}

impl Response {
    pub fn json(value: &Value) -> Self {
        Self { status: 200, content_type: "application/json", body: value.to_string() }
    }

    pub fn error(status: u16, message: &str) -> Self {
        let error = serde_json::json!({"type": "invalid_request_error", "code": status, "message": message});
        Self { status, ..Self::json(&serde_json::json!({"type": "error", "error": error})) }
    }

    /// Server-sent events. A frame with a `type` is also named by it, and a string goes out bare.
    pub fn events(frames: &[Value]) -> Self {
        let frame = |frame: &Value| match (frame.as_str(), frame["type"].as_str()) {
            (Some(text), _) => format!("data: {text}\n\n"),
            (None, Some(name)) => format!("event: {name}\ndata: {frame}\n\n"),
            (None, None) => format!("data: {frame}\n\n"),
        };
        Self { status: 200, content_type: "text/event-stream", body: frames.iter().map(frame).collect() }
    }
}

/// Listens until it is dropped.
pub struct Server {
    pub address: SocketAddr,
    closed: Arc<AtomicBool>,
}

impl Server {
    pub fn start(answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = listener.local_addr()?;
        // Binding can succeed in a network namespace whose loopback is down.
        TcpStream::connect(address)?;
        let (answer, closed) = (Arc::new(answer), Arc::new(AtomicBool::new(false)));
        let server = Self { address, closed: closed.clone() };
        thread::spawn(move || {
            for stream in listener.incoming().take_while(|_| !closed.load(Ordering::SeqCst)).flatten() {
                let answer = answer.clone();
                // A host may hang up at any point, and that shows in what it has or has not sent.
                thread::spawn(move || serve(&stream, &*answer));
            }
        });
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::SeqCst);
        // Wakes the thread that is waiting to accept.
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(mut stream: &TcpStream, answer: &dyn Fn(&Request) -> Response) -> io::Result<()> {
    stream.set_read_timeout(Some(PATIENCE))?;
    let Response { status, content_type, body } = match read(&mut BufReader::new(stream))? {
        Ok(request) => answer(&request),
        Err(refusal) => refusal,
    };
    let head = format!("content-type: {content_type}\r\ncontent-length: {}\r\nconnection: close", body.len());
    stream.write_all(format!("HTTP/1.1 {status} Scripted\r\n{head}\r\n\r\n{body}").as_bytes())
}

fn read(reader: &mut impl BufRead) -> io::Result<Result<Request, Response>> {
    let mut head = Vec::new();
    let mut limited = reader.by_ref().take(MAX_HEAD);
    while !head.ends_with(b"\r\n\r\n") && limited.read_until(b'\n', &mut head)? > 0 {}
    let mut headers = [httparse::EMPTY_HEADER; 128];
    let mut parsed = httparse::Request::new(&mut headers);
    if !parsed.parse(&head).is_ok_and(|status| status.is_complete()) {
        return Ok(Err(Response::error(400, "not an HTTP request")));
    }
    let header = |header: &httparse::Header| (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into());
    let mut request = Request {
        path: parsed.path.and_then(|target| target.split('?').next()).unwrap_or_default().to_owned(),
        headers: parsed.headers.iter().map(header).collect(),
        body: Value::Null,
    };
    let Some(length) = request.header("content-length").and_then(|length| length.trim().parse().ok()) else {
        return Ok(Err(Response::error(411, "the scripted model needs a content-length")));
    };
    if length > MAX_BODY {
        return Ok(Err(Response::error(413, "the request is too large")));
    }
    let mut body = vec![0; length];
    reader.read_exact(&mut body)?;
    match serde_json::from_slice(&body) {
        Ok(body) => request.body = body,
        Err(_) => return Ok(Err(Response::error(400, "the body is not JSON"))),
    }
    Ok(Ok(request))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_read_whole() {
        let text = "POST /v1/messages?beta=true HTTP/1.1\r\nX-Api-Key: k\r\nContent-Length: 7\r\n\r\n{\"a\":1}";
        let request = read(&mut text.as_bytes()).unwrap().unwrap();
        assert_eq!((&*request.path, request.header("x-api-key")), ("/v1/messages", Some("k")));
        assert_eq!(request.body["a"], 1);
    }

    #[test]
    fn a_bad_request_is_refused_with_its_cause() {
        let endless = format!("POST / HTTP/1.1\r\nx: {}", "a".repeat(100_000));
        for (text, status) in [
            ("", 400),
            ("\x16\x03\x01 tls\r\n\r\n", 400),
            (&endless, 400),
            ("POST / HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n", 411),
            ("POST / HTTP/1.1\r\ncontent-length: 99999999999\r\n\r\n", 413),
            ("POST / HTTP/1.1\r\ncontent-length: 2\r\n\r\nno", 400),
        ] {
            assert_eq!(read(&mut text.as_bytes()).unwrap().unwrap_err().status, status, "{text:.60}");
        }
    }
}
