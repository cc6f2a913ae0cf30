//! Carries JSON-RPC over standard input and output, one message a line.
//!
//! rmcp's own transport ignores a line that is no JSON, and has no batches. JSON-RPC wants error -32700 for the first,
//! and MCP's revision 2025-03-26 requires the second.

use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, Sender};
use std::thread;

use rmcp::RoleServer;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

const MAX_LINE_BYTES: u64 = 16 << 20;
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

type Incoming = RxJsonRpcMessage<RoleServer>;

/// What the thread that owns standard output is asked to do.
enum Output {
    /// Write a message, or hold it if it answers a request of a batch, and then report.
    Message(Value, oneshot::Sender<io::Result<()>>),
    /// Collect the responses to a batch's requests, and write them as one array.
    Batch(Batch),
    /// The request with this id is cancelled, and will get no response.
    Cancelled(Value),
}

#[derive(Default)]
struct Batch {
    unanswered: Vec<Value>,
    responses: Vec<Value>,
}

pub struct Stdio {
    incoming: UnboundedReceiver<Incoming>,
    output: Sender<Output>,
}

impl Stdio {
    /// Starts the threads that read standard input and write standard output.
    #[expect(clippy::disallowed_methods, reason = "standard output carries the protocol")]
    pub fn start() -> Self {
        let ((sender, incoming), (output, queue)) = (unbounded_channel(), mpsc::channel());
        let reader = Reader { incoming: sender, output: output.clone() };
        thread::spawn(move || reader.read_lines(io::stdin().lock()));
        thread::spawn(move || write_messages(queue, io::stdout()));
        Self { incoming, output }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: TxJsonRpcMessage<RoleServer>) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let (report, outcome) = oneshot::channel();
        let queued =
            serde_json::to_value(message).map(|message| self.output.send(Output::Message(message, report)).is_ok());
        async move {
            queued?;
            outcome.await.map_err(io::Error::other)?
        }
    }

    async fn receive(&mut self) -> Option<Incoming> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_messages(queue: mpsc::Receiver<Output>, mut out: impl Write) {
    let mut write = |message: Value| out.write_all(format!("{message}\n").as_bytes()).and_then(|()| out.flush());
    let mut batches: Vec<Batch> = Vec::new();
    for output in queue {
        let mut finished = None;
        match output {
            Output::Batch(batch) => batches.push(batch),
            Output::Cancelled(id) => batches.iter_mut().for_each(|batch| batch.unanswered.retain(|other| *other != id)),
            Output::Message(message, report) => {
                let is_response = message.get("method").is_none();
                match batches.iter_mut().find(|batch| is_response && batch.unanswered.contains(&message["id"])) {
                    Some(batch) => {
                        batch.unanswered.retain(|id| *id != message["id"]);
                        batch.responses.push(message);
                        finished = Some((report, Ok(())));
                    }
                    None => finished = Some((report, write(message))),
                }
            }
        }
        for batch in batches.extract_if(.., |batch| batch.unanswered.is_empty()) {
            if !batch.responses.is_empty() {
                // If the client has gone, the end of the input stops the server.
                let _ = write(batch.responses.into());
            }
        }
        if let Some((report, outcome)) = finished {
            let _ = report.send(outcome);
        }
    }
}

fn error_response(id: Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

/// Returns `None` for a notification or a response that is not understood, since neither may be answered. The error
/// is the response to anything else that is no request.
fn decode(message: &Value) -> Result<Option<Incoming>, Value> {
    let is_notification = message["method"].is_string() && message.get("id").is_none();
    let is_response = message.get("result").or(message.get("error")).is_some();
    match Incoming::deserialize(message) {
        Ok(incoming) => Ok(Some(incoming)),
        Err(_) if is_notification || is_response => Ok(None),
        Err(_) => Err(error_response(message["id"].clone(), INVALID_REQUEST, "Invalid Request")),
    }
}

struct Reader {
    incoming: UnboundedSender<Incoming>,
    output: Sender<Output>,
}

impl Reader {
    fn read_lines(&self, mut input: impl BufRead) -> io::Result<()> {
        loop {
            let mut line = Vec::new();
            if input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
                return Ok(());
            }
            if line.len() as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
                let message = format!("the line is longer than {} MiB", MAX_LINE_BYTES >> 20);
                self.refuse(error_response(leading_id(&line), INVALID_REQUEST, &message));
            } else {
                self.take_line(crate::repo::text::strip_bom(&line).trim_ascii());
            }
        }
    }

    fn take_line(&self, line: &[u8]) {
        match serde_json::from_slice(line) {
            Err(_) if line.is_empty() => {}
            Err(error) => self.refuse(error_response(leading_id(line), PARSE_ERROR, &format!("Parse error: {error}"))),
            Ok(Value::Array(messages)) if !messages.is_empty() => self.take_batch(messages),
            Ok(message) => match decode(&message) {
                Ok(Some(incoming)) => self.forward(&message, incoming),
                Ok(None) => {}
                Err(response) => self.refuse(response),
            },
        }
    }

    fn take_batch(&self, messages: Vec<Value>) {
        let (mut batch, mut accepted) = (Batch::default(), Vec::new());
        for message in messages {
            match decode(&message) {
                Ok(incoming) => {
                    if matches!(incoming, Some(Incoming::Request(_))) {
                        batch.unanswered.push(message["id"].clone());
                    }
                    accepted.extend(incoming.map(|incoming| (message, incoming)));
                }
                Err(response) => batch.responses.push(response),
            }
        }
        let _ = self.output.send(Output::Batch(batch));
        for (message, incoming) in accepted {
            self.forward(&message, incoming);
        }
    }

    /// Hands a message to the server. `incoming` is the decoded `message`.
    fn forward(&self, message: &Value, incoming: Incoming) {
        if message["method"] == "notifications/cancelled" {
            let _ = self.output.send(Output::Cancelled(message["params"]["requestId"].clone()));
        }
        let _ = self.incoming.send(incoming);
    }

    /// Writes an error response, and waits for that, so that the end of the input cannot overtake it.
    fn refuse(&self, response: Value) {
        let (report, outcome) = oneshot::channel();
        let _ = self.output.send(Output::Message(response, report));
        let _ = outcome.blocking_recv();
    }
}

/// Returns the id of a request that does not parse, if its text is well-formed as far as the id, and otherwise null.
/// With the id, the client's call fails at once and does not wait for its time limit.
fn leading_id(line: &[u8]) -> Value {
    struct FindId<'a>(&'a mut Value);

    impl<'de> serde::de::Visitor<'de> for FindId<'_> {
        type Value = ();

        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("a request")
        }

        fn visit_map<A: serde::de::MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
            while let Some(key) = map.next_key::<String>()? {
                if key == "id" {
                    *self.0 = map.next_value()?;
                } else {
                    map.next_value::<serde::de::IgnoredAny>()?;
                }
            }
            Ok(())
        }
    }

    let mut id = Value::Null;
    let _ = serde::Deserializer::deserialize_map(&mut serde_json::Deserializer::from_slice(line), FindId(&mut id));
    id
}
