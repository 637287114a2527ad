//! The bounds on one message from a client, which are the same on stdio and over HTTP.

use std::io::Read;

use rmcp::ErrorData;
use rmcp::model::{RequestId, ServerJsonRpcMessage};
use serde::Deserialize;

pub(crate) const MOST_BYTES: usize = 16 << 20;
const DEEPEST: usize = 100;
/// Once parsed, a value of two bytes takes several hundred.
const MOST_VALUES: usize = 100_000;

/// Which bound `message` is past, if any. It need not be valid JSON.
pub(crate) fn excess(message: &[u8]) -> Option<String> {
    if message.len() > MOST_BYTES {
        return Some(too_large());
    }
    let (mut depth, mut values, mut is_in_string) = (0_usize, 0, false);
    let mut bytes = message.iter();
    while let Some(byte) = bytes.next() {
        match (byte, is_in_string) {
            (b'"', _) => is_in_string = !is_in_string,
            (b'\\', true) => drop(bytes.next()),
            (b'[' | b'{', false) => (depth, values) = (depth + 1, values + 1),
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            (b',', false) => values += 1,
            _ => {}
        }
        if depth > DEEPEST {
            return Some(format!("the request is nested more than {DEEPEST} deep"));
        }
        if values > MOST_VALUES {
            return Some(format!("the request holds more than {MOST_VALUES} values. Send it in several calls"));
        }
    }
    None
}

pub(crate) fn too_large() -> String {
    format!("the request is over {} MB. Send it in several calls, or name a file of the project", MOST_BYTES >> 20)
}

/// The id of a message that cannot be parsed whole. The rest is skipped over, which takes neither stack nor memory.
pub(crate) fn id(message: impl Read) -> Option<RequestId> {
    #[derive(Deserialize)]
    struct Envelope {
        id: RequestId,
    }
    serde_json::from_reader::<_, Envelope>(message).ok().map(|envelope| envelope.id)
}

pub(crate) fn refusal(reason: String, id: Option<RequestId>) -> ServerJsonRpcMessage {
    ServerJsonRpcMessage::error(ErrorData::invalid_request(reason, None), id)
}
