//! A package index on loopback, which can be told to misbehave.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use sha2::{Digest, Sha256};

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
}

#[derive(Clone, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: BTreeMap<&'static str, String>,
    pub body: Vec<u8>,
    /// Only so many bytes of the body are sent.
    pub cut_at: Option<usize>,
    /// It then says nothing, until the client gives up.
    pub stalls: bool,
}

impl Reply {
    pub fn status(status: u16) -> Reply {
        Reply { status, ..Reply::default() }
    }

    pub fn ok(body: impl Into<Vec<u8>>) -> Reply {
        Reply { body: body.into(), ..Reply::status(200) }
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Reply {
        self.headers.insert(name, value.to_string());
        self
    }
}

/// Gets each request with the reply of an honest server.
type Conduct = Box<dyn FnMut(&Request, Reply) -> Reply + Send>;

#[derive(Default)]
struct State {
    files: BTreeMap<String, Vec<u8>>,
    /// The anchors on each project's page.
    pages: BTreeMap<String, String>,
    conduct: Option<Conduct>,
    requests: Vec<Request>,
    connections: usize,
    sent: usize,
}

/// It lasts until the tests end.
pub struct Server {
    /// `127.0.0.1:PORT`
    pub host: String,
    state: Arc<Mutex<State>>,
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Server {
    pub fn start() -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Server { host: listener.local_addr().unwrap().to_string(), state: Arc::default() };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                state.lock().unwrap().connections += 1;
                std::thread::spawn(move || serve(&stream, &state));
            }
        });
        server
    }

    pub fn index(&self) -> String {
        format!("http://{}/simple", self.host)
    }

    pub fn url(&self, file: &str) -> String {
        format!("http://{}/files/{file}", self.host)
    }

    pub fn publish(&self, file: &str, bytes: &[u8]) {
        self.publish_with(file, bytes, "");
    }

    /// `attributes` go into its anchor.
    pub fn publish_with(&self, file: &str, bytes: &[u8], attributes: &str) {
        let project = file.split('-').next().unwrap().replace('_', "-");
        let anchor = format!("<a href='/files/{file}#sha256={}' {attributes}>", sha256(bytes));
        let mut state = self.state.lock().unwrap();
        state.pages.entry(format!("/simple/{project}/")).or_default().push_str(&anchor);
        state.files.insert(format!("/files/{file}"), bytes.to_vec());
    }

    pub fn behave(&self, conduct: impl FnMut(&Request, Reply) -> Reply + Send + 'static) {
        self.state.lock().unwrap().conduct = Some(Box::new(conduct));
    }

    /// Changes only the replies for files.
    pub fn serve_files(&self, mut conduct: impl FnMut(Reply) -> Reply + Send + 'static) {
        self.behave(
            move |request, reply| {
                if request.path.starts_with("/files/") { conduct(reply) } else { reply }
            },
        );
    }

    /// Those since this was last asked.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }

    pub fn connections(&self) -> usize {
        self.state.lock().unwrap().connections
    }

    /// Bytes of bodies.
    pub fn sent(&self) -> usize {
        self.state.lock().unwrap().sent
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) -> Option<()> {
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    let path = lines.next()?.split(' ').nth(1)?.to_owned();
    let mut headers = BTreeMap::new();
    for line in lines.take_while(|line| !line.is_empty()) {
        let (name, value) = line.split_once(": ")?;
        headers.insert(name.to_lowercase(), value.to_owned());
    }
    let reply = state.lock().unwrap().answer(Request { path, headers });
    let mut head = format!("HTTP/1.1 {} X\r\nConnection: close\r\n", reply.status);
    head += &format!("Content-Length: {}\r\n", reply.body.len());
    for (name, value) in &reply.headers {
        head += &format!("{name}: {value}\r\n");
    }
    let length = reply.cut_at.unwrap_or(usize::MAX).min(reply.body.len());
    stream.write_all(&[head.as_bytes(), b"\r\n", &reply.body[..length]].concat()).ok()?;
    if reply.stalls {
        stream.read_exact(&mut [0]).ok()?;
    }
    Some(())
}

impl State {
    fn answer(&mut self, request: Request) -> Reply {
        let mut reply = self.honest_reply(&request);
        if let Some(conduct) = &mut self.conduct {
            reply = conduct(&request, reply);
        }
        self.sent += reply.body.len();
        self.requests.push(request);
        reply
    }

    fn honest_reply(&self, request: &Request) -> Reply {
        let path = request.path.split('?').next().unwrap();
        if let Some(page) = self.pages.get(path) {
            return Reply::ok(page.as_str()).header("Content-Type", "text/html");
        }
        let Some(file) = self.files.get(path) else { return Reply::status(404) };
        let Some(range) = request.headers.get("range") else { return Reply::ok(&file[..]) };
        let (first, last) = range.trim_start_matches("bytes=").split_once('-').unwrap();
        let (first, last) = (first.parse::<usize>().unwrap(), last.parse::<usize>().unwrap());
        let last = last.min(file.len() - 1);
        Reply { status: 206, ..Reply::ok(&file[first..=last]) }
            .header("Content-Range", format!("bytes {first}-{last}/{}", file.len()))
    }
}
