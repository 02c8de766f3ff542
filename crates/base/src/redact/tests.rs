use super::*;

/// In each form, `@@` stands for the secret.
fn leaks<'a>(forms: &[&'a str], secret: &str, hide: impl Fn(&str) -> String) -> Vec<&'a str> {
    let is_hidden = |form: &str| hide(&form.replace("@@", secret)) == form.replace("@@", MASK);
    forms.iter().copied().filter(|form| !is_hidden(form)).collect()
}

#[test]
fn secrets_in_commands_and_prose_are_masked_and_nothing_else() {
    let forms = [
        "API_TOKEN=@@ make deploy",
        "export NPM_TOKEN_CI=@@",
        "PGPASSWORD=@@ psql",
        "SHOP_KEY=@@",
        "export DB_PASSWORD='@@'",
        "curl -H 'Authorization: Bearer @@' localhost",
        "curl -H 'AUTHORIZATION: token @@' localhost",
        "curl -H \"x-api-key: @@\" localhost",
        r#"http post --raw "{\"client_secret\": \"@@\"}""#,
        "curl -u me:@@ localhost",
        "curl 'localhost/?a=1&access_token=@@&b=2'",
        "psql postgres://me:@@@localhost/db",
        "mysql -u root -p@@",
        "podman login registry -p @@",
        "redis-cli -a @@ ping",
        "tool --password @@",
        "gh secret set x --client-secret=@@",
        "npm config set auth_token @@",
        "ALTER ROLE me PASSWORD '@@';",
        "CREATE USER me IDENTIFIED BY '@@';",
        "Host=db;Password=@@;Pooling=true",
        "{\"client_secret\": \"@@\"}",
        "my password is @@, 그걸 써 주세요",
        "the access key is @@",
        "DB 패스워드는 @@입니다",
        "토큰: @@",
    ];
    assert_eq!(leaks(&forms, "s3cr3tV4lue", |text| redact(text).into()), [""; 0]);
    for odd in ["a,b", "a[b", "a/b", "a@b"] {
        assert_eq!(
            leaks(&["MY_SECRET=@@ run", "amqp://me:@@@host/a"], odd, |text| redact(text).into()),
            [""; 0],
            "{odd}"
        );
    }
    let key = |body: &str| format!("-----BEGIN RSA PRIVATE KEY-----{body}-----END RSA PRIVATE KEY-----");
    assert_eq!([redact(&key("\nbody\n")), redact(&key("body"))], [key(MASK), key(MASK)]);
    assert_eq!(redact("키는 ghp_s3cr3tAAAABBBBCCCCDDDD 입니다"), "키는 [redacted] 입니다");
}

#[test]
fn ordinary_text_is_kept() {
    for text in [
        "pytest tests/test_token.py::test_password -k token",
        "fn refresh(token: Token) { let token = read_token(); if token == other {} }",
        "TOKEN=$TOKEN PWD=/srv git push -u origin main",
        "the token is expired; see https://example.invalid:8080/a@b",
        "The password form broke in 9a1b2c3d4e, see the secret handshake",
        "pip install sk-learn && mkdir -p secrets && ssh -p 2222 host",
        "tool --password-file pw2.txt --max-tokens 4096 --sort-key name",
        "tests::token::parses",
        "test_password_reset PASSED",
    ] {
        assert_eq!(redact(text), text);
    }
}

#[test]
fn literals_in_source_are_masked_whatever_stands_before_them() {
    let code = [
        "DB_PASSWORD: str = \"@@\"",
        "const apiKey: string = '@@';",
        "const API_KEY: &'static str = \"@@\";",
        "password := \"@@\"",
        "var secret string = `@@`",
        "['password' => '@@', 'user' => 'me']",
        "SECRET = b\"@@\"",
        "os.getenv(\"DB_PASSWORD\", \"@@\")",
        "os.environ['API_KEY'] = '@@'",
        "process.env.JWT_SECRET || '@@'",
        "connect(user='me', password='@@')",
        "if password == \"@@\":",
        "source.setPassword(\"@@\");",
        "#define API_KEY \"@@\"",
        "url = \"AccountName=a;AccountKey=@@;Suffix=b\"",
    ];
    assert_eq!(leaks(&code, "plainwords", |text| file("a.py", text).into()), [""; 0]);
    assert_eq!(leaks(&code, "plainwords", |text| source(text).into()), [""; 0]);
    let settings = [
        "db:\n  password: @@\n",
        "+  secret_key_base: @@",
        "-DB_PASSWORD=@@",
        "spring.datasource.password=@@",
        "- name: DB_PASSWORD\n  value: @@",
        "<password>@@</password>",
        "<add key=\"ApiKey\" value=\"@@\" />",
        "run ${DB_PASSWORD:-@@}",
    ];
    assert_eq!(leaks(&settings, "plainwords", |text| file("a.yml", text).into()), [""; 0]);
}

#[test]
fn code_about_secrets_stays_whole() {
    for code in [
        "id = Column(Integer, primary_key=True)",
        "fetch(sort_key=\"name\", token=token)",
        "login(\n    password=password,\n    api_key=settings.key2\n)",
        "password: Secret\ntoken = tokens[0]\nsecret = load(\"a\")",
        "if token == \"while\": fields = (\"password\", \"email\")",
        "headers = {\"Authorization\": token}; password = \"\"",
        "PASSWORD_FIELD = \"password\"",
    ] {
        assert_eq!(file("a.py", code), code);
        let diff = format!("--- a/a.py\n+++ b/a.py\n@@ -0,0 +1 @@\n+{code}\n");
        assert_eq!(source(&diff), diff);
    }
}

#[test]
fn a_key_in_a_diff_leaves_its_lines() {
    let diff = "+-----BEGIN PGP PRIVATE KEY BLOCK-----\n+abc\n+def\n+-----END PGP PRIVATE KEY BLOCK-----\n";
    assert_eq!(
        source(diff),
        "+-----BEGIN PGP PRIVATE KEY BLOCK-----[redacted]\n+\n+\n+-----END PGP PRIVATE KEY BLOCK-----\n"
    );
    assert_eq!(source(&format!("@@\n-{}\n", "aB3/".repeat(16))), "@@\n-[redacted]\n");
}

#[test]
fn files_of_secrets_are_known_by_name() {
    let secret = [".env", "api/.env.local", "prod.env", "tls/server.KEY", "id_ed25519", "config/secrets.yml"];
    let plain = [".env.example", "id_rsa.pub", "secrets.py", "environment.yml", "keys.rs", "secrets.sample.json"];
    assert_eq!((secret.map(is_secret_file), plain.map(is_secret_file)), ([true; 6], [false; 6]));
}
