//! Running the `throughline` command.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

pub struct Run {
    pub code: i32,
    pub bytes: Vec<u8>,
    pub out: String,
    pub log: String,
}

pub fn shop() -> String {
    throughline_tests::workspace().join("tests/shop").to_str().unwrap().to_owned()
}

/// With an empty environment, so that no key, address or PATH of the machine plays a part.
pub fn throughline(arguments: &[&str]) -> Command {
    let mut command = throughline_tests::server_command("throughline");
    command.env_clear().args(arguments);
    command
}

pub fn run(arguments: &[&str]) -> Run {
    Run::of(&mut throughline(arguments), "")
}

impl Run {
    pub fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [out, log] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        Self { code: output.status.code().expect("no signal ended it"), bytes: output.stdout, out, log }
    }

    #[track_caller]
    pub fn ending(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.out, self.log);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).expect("stdout is one JSON document")
    }
}
