use super::script::MAX_OVERRUN;
use super::*;
use crate::scenario::{Action, Turn, Verdict};
use serde_json::json;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;

fn post(model: &ScriptedModel, path: &str, key: &str, body: &Value) -> String {
    let mut stream = TcpStream::connect(model.server.address).unwrap();
    let body = body.to_string();
    let head = format!("POST {path} HTTP/1.1\r\nauthorization: Bearer {key}\r\ncontent-length: {}", body.len());
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

fn say(text: &str) -> Step {
    Reply::Text(text.into()).into()
}

fn script(steps: Vec<Step>) -> Script {
    Script::new(steps.into_iter().map(|step| (Action::Say(String::new()).into(), Some(step))).collect(), None, || 0)
}

fn messages(text: &str) -> Value {
    json!({"tools": [{}], "messages": [{"role": "user", "content": text}]})
}

#[test]
fn each_protocol_plays_the_script_and_hears_only_the_host() {
    let user = json!({"role": "user", "content": "PROMPT"});
    let prose = json!({"role": "assistant", "content": "PROSE"});
    let system = json!({"role": "system", "content": "RULES"});
    let part = json!({"role": "user", "parts": [{"text": "PROMPT"}]});
    let result =
        json!({"role": "user", "parts": [{"functionResponse": {"name": "sh", "response": {"error": "RESULT"}}}]});
    let cases: [(&'static dyn Protocol, &str, Value, Value); 4] = [
        (
            &Anthropic,
            "/v1/messages?beta=true",
            json!({"stream": true, "tools": [{}], "system": [{"type": "text", "text": "RULES"}], "messages": [user]}),
            json!({"tools": [{}], "system": "RULES", "messages": [user, prose,
                {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "RESULT"}]}]}),
        ),
        (
            &Responses,
            "/v1/responses",
            json!({"instructions": "RULES", "input": [user]}),
            json!({"input": [user, prose, {"type": "function_call", "arguments": "PROSE"},
                {"type": "function_call_output", "output": "RESULT"}]}),
        ),
        (
            &GenerateContent,
            "/v1beta/models/m:streamGenerateContent?alt=sse",
            json!({"systemInstruction": {"parts": [{"text": "RULES"}]}, "contents": [part]}),
            json!({"contents": [part, {"role": "model", "parts": [{"text": "PROSE"}]}, result]}),
        ),
        (
            &ChatCompletions,
            "/v1/chat/completions",
            json!({"stream": true, "tools": [{}], "messages": [system, user]}),
            json!({"tools": [{}], "messages": [system, user, prose, {"role": "tool", "content": "RESULT"}]}),
        ),
    ];
    for (protocol, path, first, second) in cases {
        let steps = vec![Reply::call("the_tool", json!({"command": "the command"})).into(), say("the end")];
        let model = ScriptedModel::start(protocol, script(steps)).unwrap();
        let call = post(&model, path, KEY, &first);
        assert!(["text/event-stream", "the_tool", "the command"].iter().all(|text| call.contains(text)), "{call}");
        assert!(post(&model, path, KEY, &second).contains("the end"), "{path}");
        let traffic = model.finish();
        let heard = [traffic.opening.as_deref(), traffic.answer(0), traffic.answer(1)];
        assert_eq!((heard, traffic.overrun), ([Some("RULES\nPROMPT\n"), Some("RESULT\n"), None], None), "{path}");
    }
}

#[test]
fn strangers_and_side_requests_use_up_no_turn() {
    let model = ScriptedModel::start(&Anthropic, script(vec![say("first")])).unwrap();
    assert!(post(&model, "/v1/messages", "another key", &messages("a")).starts_with("HTTP/1.1 401"));
    assert!(post(&model, "/v1/other", KEY, &messages("a")).starts_with("HTTP/1.1 404"));
    assert!(post(&model, "/v1/messages", KEY, &json!({"messages": []})).starts_with("HTTP/1.1 200"));
    assert_eq!(model.finish(), Traffic::default());
}

#[test]
fn a_host_that_never_stops_asking_ends_up_with_errors() {
    let model = ScriptedModel::start(&Anthropic, script(vec![say("only")])).unwrap();
    let answered =
        (0..20).filter(|_| post(&model, "/v1/messages", KEY, &messages("again")).starts_with("HTTP/1.1 200"));
    assert_eq!(answered.count(), 1 + MAX_OVERRUN);
    assert_eq!(model.finish().overrun, Some(Some(0)));
}

#[test]
fn a_prelude_is_played_only_for_a_file_that_exists() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let step = |path: PathBuf| Step::after_reading(&path, Reply::Text("read".into()), Reply::Text("write".into()));
    let mut script = script(vec![step(file.path().into()), step("absent".into())]);
    assert_eq!(
        [(); 3].map(|()| script.next(None, "").unwrap()),
        ["read", "write", "write"].map(|text| Reply::Text(text.into()))
    );
    assert_eq!(script.traffic.turns.len(), 2);
}

#[test]
fn a_subagent_and_the_person_have_their_own_turns() {
    let says = |text: &str, within| (Turn { within, ..Action::Say(text.into()).into() }, Some(say(text)));
    let delegates = (Action::Agent { kind: "a".into(), prompt: "p".into() }.into(), Some(say("delegate")));
    let turns = vec![
        delegates,
        says("inner", Some(0)),
        says("skipped", None),
        (Action::Compact.into(), None),
        says("last", None),
    ];
    let mut script = Script::new(turns, None, || 0);
    let mut next = |within, news| script.next(within, news).unwrap();
    assert_eq!([next(None, "go"), next(Some(0), "brief")], ["delegate", "inner"].map(|text| Reply::Text(text.into())));
    script.hand_over(3);
    assert_eq!(script.next(None, "again"), Some(Reply::Text("last".into())));
    let traffic = script.traffic;
    assert_eq!(traffic.turns.keys().collect::<Vec<_>>(), [&0, &1, &3, &4]);
    assert_eq!((&*traffic.turns[&0].briefing, traffic.answer(3), traffic.overrun), ("brief", Some("again"), None));
}

#[test]
fn a_prompt_hook_gets_the_scripted_verdict_and_uses_up_no_turn() {
    let verdict = Verdict { ok: false, reason: "not yet".into() };
    let model = ScriptedModel::start(&Anthropic, Script::new(Vec::new(), Some(verdict), || 0)).unwrap();
    let format = json!({"format": {"schema": {"properties": {"ok": {}}}}});
    let asked = json!({"output_config": format, "messages": [{"role": "user", "content": "Done?"}]});
    assert!(post(&model, "/v1/messages", KEY, &asked).contains(r#"{\"ok\":false,\"reason\":\"not yet\"}"#));
    let questions = vec![Question { text: "Done?\n".into(), refusal: Some("not yet".into()) }];
    assert_eq!(model.finish(), Traffic { questions, ..Traffic::default() });
}
