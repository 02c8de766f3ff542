//! The verifier, against stand-ins for each provider.

use super::*;
use serde_json::json;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

const KEY: &str = "made-up-key-0123456789";
const PASS: &str = r#"{"verdicts": [{"id": "AC-1", "reason": "it prints hello", "pass": true}]}"#;

/// A status with any headers, and a body.
type Reply = (&'static str, Value);

/// Answers one request with each reply, on loopback. Gives its URL, and each request's head and body.
fn serve(replies: Vec<Reply>) -> (String, Receiver<(String, Value)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (sender, requests)) = (format!("http://{}", listener.local_addr().unwrap()), channel());
    std::thread::spawn(move || {
        for (status, reply) in replies {
            let (mut stream, mut head) = (BufReader::new(listener.accept().unwrap().0), String::new());
            while stream.read_line(&mut head).unwrap() > 2 {}
            let head = head.to_lowercase();
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            let mut body = vec![0; length.parse().unwrap()];
            stream.read_exact(&mut body).unwrap();
            let _ = sender.send((head, serde_json::from_slice(&body).unwrap()));
            let reply = reply.to_string();
            write!(
                stream.get_mut(),
                "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{reply}",
                reply.len()
            )
            .unwrap();
        }
    });
    (url, requests)
}

fn message(text: &str, stop_reason: &str) -> Reply {
    let content = json!([{"type": "thinking", "thinking": "..."}, {"type": "text", "text": text}]);
    let usage = json!({"input_tokens": 100, "cache_read_input_tokens": 20, "output_tokens": 7});
    (
        "200 OK",
        json!({"type": "message", "model": "m-1", "content": content, "stop_reason": stop_reason, "usage": usage}),
    )
}

fn completion(message: Value, finish_reason: &str) -> Reply {
    let usage = json!({"prompt_tokens": 50, "completion_tokens": 5});
    (
        "200 OK",
        json!({"model": "m-2", "choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}),
    )
}

fn error(status: &'static str, kind: &str) -> Reply {
    (status, json!({"type": "error", "error": {"type": kind, "code": kind, "message": format!("{kind} for {KEY}")}}))
}

fn consulting(provider: &str, url: &str, draft: &str) -> Scratch {
    built(
        &format!(
            "[verifier]\nprovider = \"{provider}\"\nmodel = \"m\"\nbase_url = \"{url}\"\napi_key_env = \"MY_KEY\""
        ),
        draft,
    )
}

fn settle(world: &Scratch) -> crate::support::Ran {
    world.sh_with("smtw settle --verifier", &[("MY_KEY", KEY)])
}

#[test]
fn anthropic_sees_committed_and_untracked_work_and_no_secret() {
    let (url, requests) = serve(vec![message(PASS, "end_turn")]);
    let world = consulting("anthropic", &url, GREETS);
    world.ok("git commit -qam greet");
    let token = format!("ghp_{}", "a1B2".repeat(9));
    world.put("untracked.sh", &format!("echo new {token} {KEY}\n"));
    world.put(".env.local", "DSN=hunter2\n");
    world.put("db.py", "DB_PASSWORD: str = \"plum-tree\"\nrow = Column(Integer, primary_key=True)\n");
    assert_eq!(settle(&world).code, 0);

    let (head, body) = requests.recv().unwrap();
    assert!(
        head.starts_with("post /v1/messages ")
            && head.contains(&format!("x-api-key: {KEY}"))
            && head.contains("anthropic-version: 2023-06-01")
    );
    assert!(body["model"] == "m" && body["max_tokens"].is_u64() && body["system"].is_string());
    let brief = body["messages"][0]["content"].as_str().unwrap();
    assert!(
        ["it says hello", "+echo hello", "+echo new", ".env.local changed", "primary_key=True)"]
            .iter()
            .all(|text| brief.contains(text)),
        "{brief}"
    );
    assert!([&*token, KEY, "hunter2", "plum-tree"].iter().all(|secret| !brief.contains(secret)), "{brief}");
    let summary: Value = world.json(&format!("cat {PHASE}/SUMMARY.json"));
    assert_eq!((&summary["tokens"], &summary["verifier"]["model"]), (&json!(127), &json!("m-1")));
    assert_eq!(summary["criteria"][0]["verifier"], "it prints hello");
}

#[test]
fn a_busy_server_is_asked_again() {
    let replies = vec![
        error("529 Overloaded", "overloaded_error"),
        error("429 Too Many Requests\r\nretry-after: 0", "rate_limit_error"),
        completion(json!({"content": PASS}), "stop"),
    ];
    let (url, requests) = serve(replies);
    assert_eq!(settle(&consulting("openai", &format!("{url}/v1/"), GREETS)).code, 0);
    let (head, body) = requests.try_iter().nth(2).unwrap();
    assert!(head.starts_with("post /v1/chat/completions ") && head.contains(&format!("authorization: bearer {KEY}")));
    assert_eq!(body["messages"][0]["role"], "system");
}

#[test]
fn nothing_but_a_whole_pass_settles_and_what_cannot_get_better_is_not_retried() {
    let anthropic = vec![
        (message(&PASS.replace("true", "false"), "end_turn"), "the verifier refuses it: it prints hello"),
        (message(r#"{"verdicts": []}"#, "end_turn"), "unverified: the reply has no verdict"),
        (message("Looks good to me.", "end_turn"), "unverified: the reply holds no list"),
        (message(PASS, "max_tokens"), "unverified: the reply stopped on \"max_tokens\""),
        (message(PASS, "refusal"), "unverified"),
        (error("401 Unauthorized", "authentication_error"), "HTTP 401: authentication_error for [redacted]"),
        (error("500 Oops\r\nx-should-retry: false", "api_error"), "HTTP 500"),
        (error("429 Too Many Requests\r\nretry-after: 9000", "rate_limit_error"), "HTTP 429"),
        (("307 Moved\r\nlocation: /elsewhere", json!({})), "HTTP 307"),
    ];
    let openai = vec![
        (completion(json!({"content": PASS}), "length"), "unverified: the reply stopped on \"length\""),
        (completion(json!({"content": null, "refusal": "I will not"}), "stop"), "the model declined"),
        (error("429 Too Many Requests", "insufficient_quota"), "insufficient_quota"),
        (error("200 OK", "upstream_error"), "upstream_error"),
        (("200 OK", json!({"choices": []})), "unverified"),
    ];
    for (provider, cases) in [("anthropic", anthropic), ("openai", openai)] {
        let (url, requests) = serve(cases.iter().map(|(reply, _)| reply.clone()).collect());
        let world = consulting(provider, &url, GREETS);
        for (_, says) in cases {
            let ran = settle(&world);
            assert!(ran.code == 1 && ran.output.contains(says), "{says}: {ran:?}");
            assert_eq!(requests.try_iter().count(), 1, "{says}");
        }
        world.exits(1, &format!("grep -r {KEY} ."));
    }
}

#[test]
fn a_verdict_on_only_some_criteria_leaves_the_rest_unverified() {
    let (url, _) = serve(vec![message(PASS, "end_turn")]);
    let ran = settle(&consulting(
        "anthropic",
        &url,
        &format!("{GREETS}\n### AC-2: it exists\ncheck: test -f greet.sh\nkeeps: true\n"),
    ));
    assert!(ran.code == 1 && ran.output.contains("AC-2: unverified") && !ran.output.contains("AC-1"), "{ran:?}");
}

#[test]
fn it_is_not_asked_to_rescue_a_failure_or_to_pass_what_it_cannot_see() {
    let (url, requests) = serve(vec![message(PASS, "end_turn")]);
    let world = consulting("anthropic", &url, GREETS);
    world.refuses("--verifier", &["MY_KEY is not set"]);
    for (setup, says) in [
        ("echo 'echo bye' > greet.sh", "did not pass"),
        ("echo 'echo hello' > greet.sh; seq 100000 > numbers.md", "max_diff_bytes"),
        ("rm numbers.md; git commit -qam greet; smtw draft approve --base HEAD", "nothing has changed"),
    ] {
        world.ok(setup);
        let ran = settle(&world);
        assert!(ran.code == 1 && ran.output.contains(says), "{ran:?}");
    }
    assert_eq!(requests.try_iter().count(), 0);
}

#[test]
fn with_none_configured_nothing_stands_in_for_it() {
    let complex = tiered("complex", GREETS);
    let world = built("", &complex);
    world.refuses("--verifier", &["none is configured"]);
    world.settles("");
    assert!(world.summary_page().contains("Skipped `verifier`: none is configured"));

    let strict = built("profile = \"strict\"", &complex);
    strict.refuses("", &["a verifier is required"]);
    assert_eq!(strict.settles("--waive verifier --reason offline")["waivers"][0]["target"], "verifier");

    world.put(".smtw.toml", &format!("{CONFIG}[verifier]\nprovider = \"mock\"\n"));
    assert!(world.exits(2, "smtw draft check 1").contains("unknown variant `mock`"));
}

#[test]
fn a_host_cli_is_given_the_brief_outside_the_project() {
    let claude = |is_error: bool| {
        let usage = json!({"input_tokens": 8, "output_tokens": 1});
        json!({"type": "result", "subtype": "success", "is_error": is_error, "result": PASS, "usage": usage})
            .to_string()
    };
    let said = json!({"type": "item.completed", "item": {"type": "agent_message", "text": PASS}});
    let completed = json!({"type": "turn.completed", "usage": {"input_tokens": 8, "output_tokens": 1}});
    let failed = json!({"type": "turn.failed", "error": {"message": "no credit"}});
    for (provider, program, bad, good) in [
        ("claude_code", "claude", claude(true), claude(false)),
        ("codex", "codex", format!("{said}\n{failed}"), format!("{said}\n{completed}")),
    ] {
        let world = built(&format!("[verifier]\nprovider = \"{provider}\"\nprogram = \"../home/{program}\""), GREETS);
        world.refuses("--verifier", &["is not installed"]);
        world.put(
            &format!("../home/{program}"),
            "#!/bin/sh\nprintf %s \"$*\" > ~/arguments; cat > ~/input; ls -A > ~/beside; cat ~/reply\n",
        );
        world.ok(&format!("chmod +x ~/{program}"));
        world.put("../home/reply", &bad);
        world.refuses("--verifier", &["did not finish"]);
        world.put("../home/reply", &good);
        assert_eq!(world.settles("--verifier")["verifier"]["input_tokens"], 8);
        assert!(world.read("../home/input").contains("+echo hello") && world.read("../home/beside").is_empty());
        // A `.cmd` file cannot be given one.
        assert!(!world.read("../home/arguments").contains('\n'));
    }
}

#[test]
fn the_shells_gateway_gets_the_request_and_its_token() {
    let (url, requests) = serve(vec![message(PASS, "end_turn")]);
    let world = built("[verifier]\nprovider = \"anthropic\"\nmodel = \"m\"\nmax_tokens = 40000", GREETS);
    let ran = world.sh_with("smtw settle --verifier", &[("ANTHROPIC_BASE_URL", &url), ("ANTHROPIC_AUTH_TOKEN", KEY)]);
    assert_eq!(ran.code, 0, "{ran:?}");
    let (head, body) = requests.recv().unwrap();
    assert!(head.contains(&format!("authorization: bearer {KEY}")) && !head.contains("x-api-key"), "{head}");
    assert_eq!(body["max_tokens"], 40000);
}

#[test]
fn what_another_try_cannot_mend_gets_its_own_advice() {
    let too_long = ("400 Bad Request", json!({"error": {"message": "prompt is too long: 250000 tokens"}}));
    let mut cut_to_fit = message(PASS, "end_turn");
    cut_to_fit.1["usage"] = json!({"input_tokens": 2048, "output_tokens": 7});
    let cases = [
        (message(PASS, "max_tokens"), "raise `[verifier] max_tokens`"),
        (message(PASS, "refusal"), "the same answer"),
        (too_long, "split the phase"),
        (cut_to_fit, "the model read only 2048 tokens"),
    ];
    let (url, _requests) = serve(cases.iter().map(|(reply, _)| reply.clone()).collect());
    let world = consulting("anthropic", &url, GREETS);
    world.ok("seq 5000 > numbers.md");
    for (_, says) in cases {
        let ran = settle(&world);
        assert!(ran.code == 1 && ran.output.contains(says) && !ran.output.contains("try again"), "{ran:?}");
    }
}

#[test]
fn the_request_goes_to_the_proxy_for_its_scheme_and_never_round_it() {
    let [wanted, other] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [https, socks] = [("http", &wanted), ("socks5", &other)]
        .map(|(scheme, proxy)| format!("{scheme}://{}", proxy.local_addr().unwrap()));
    let (sender, asked) = channel();
    std::thread::spawn(move || {
        for stream in wanted.incoming() {
            let _ = sender.send(BufReader::new(stream.unwrap()).lines().next().unwrap().unwrap());
        }
    });
    let world = consulting("anthropic", "https://gateway.invalid", GREETS);
    let ran =
        world.sh_with("smtw settle --verifier", &[("MY_KEY", KEY), ("https_proxy", &https), ("all_proxy", &socks)]);
    assert!(ran.code == 1 && asked.try_recv().unwrap().starts_with("CONNECT gateway.invalid:443 "), "{ran:?}");
    other.set_nonblocking(true).unwrap();
    assert!(other.accept().is_err());
}

#[test]
fn a_server_that_takes_too_long_is_not_asked_again_and_the_limit_is_named() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let world = consulting("anthropic", &format!("http://{}", silent.local_addr().unwrap()), GREETS);
    world.put(".smtw.toml", &world.read(".smtw.toml").replace("model =", "timeout_seconds = 1\nmodel ="));
    let ran = settle(&world);
    assert!(ran.code == 1 && ran.output.contains("(attempt 1)") && ran.output.contains("timeout_seconds"), "{ran:?}");
}

const TLS_SERVER: &str = r#"
import http.server, ssl, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.send_header("content-length", str(len(sys.argv[1])))
        self.end_headers()
        self.wfile.write(sys.argv[1].encode())
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("cert.pem", "key.pem")
server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
"#;

#[test]
#[ignore = "needs python3 and openssl"]
fn a_server_under_a_companys_own_authority_is_trusted_once_that_is_named() {
    let keys = Scratch::with(&[]);
    keys.ok("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem \
        -subj /CN=gateway -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE");
    let mut server = keys.command("python3");
    server.args(["-c", TLS_SERVER, &message(PASS, "end_turn").1.to_string()]);
    let mut server = server.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::null()).spawn().unwrap();
    let mut port = String::new();
    BufReader::new(server.stdout.take().unwrap()).read_line(&mut port).unwrap();

    let world = consulting("anthropic", &format!("https://127.0.0.1:{}", port.trim()), GREETS);
    let untrusted = settle(&world);
    let authority = keys.root.join("cert.pem");
    let trusted = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"].map(|name| {
        let line = format!("rm -f {PHASE}/SUMMARY.*; smtw settle --verifier");
        world.sh_with(&line, &[("MY_KEY", KEY), (name, authority.to_str().unwrap())])
    });
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(untrusted.output.contains("SSL_CERT_FILE") && untrusted.output.contains("(attempt 1)"), "{untrusted:?}");
    assert!(trusted.iter().all(|ran| ran.code == 0), "{trusted:?}");
}
