use super::*;

/// `§` marks where the secret stands.
const SECRETS: &[&str] = &[
    "password=§",
    "DB_PASSWORD:  §\n",
    "      MYSQL_ROOT_PASSWORD:  §\n      MYSQL_HOST:  db\n",
    "login failed, password: § for user app",
    r#"{"user":"app","apiKey":"§","n":1}"#,
    r#"{"log":"{\"password\":\"§\"}"}"#,
    "host=db user=app password=§ sslmode=disable",
    "https://x.test/cb?access_token=§&page=2",
    "Server=db;Pwd=§;Database=shop",
    "- name: DB_PASS\n  value: §\n- name: PORT\n  value: \"80\"\n",
    "- name: API_TOKEN\n  value: \"§\"\n",
    r#"{"name":"API_TOKEN","value":"§"}"#,
    "{\n  \"name\": \"API_TOKEN\",\n  \"value\": \"§\"\n}",
    "redis://:§@cache:6379/0",
    "app:§@tcp(db:3306)/shop",
    "curl -H 'Authorization: Bearer §' api",
    "curl -u admin:§ api",
    "kubeadm join --token § --v=5",
    "mysql -h db -uroot -p§ shop",
    "redis-server --requirepass §",
    "ALTER USER app PASSWORD '§';",
    "-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----\n",
    "apiVersion: v1\ndata:\n  anything: §\nkind: Secret\nmetadata:\n  name: db\n",
    "items:\n- data:\n    a: §\n  kind: Secret\n- data:\n    a: plain\n  kind: ConfigMap\n",
    "kind: Secret\nstringData:\n  DB_PORT: \"3306\"\n  DB_USER: §\n",
    "data:\n  a: §\ntype: Opaque\n---\ndata:\n  a: plain\n",
    "{\n  \"data\": {\n    \"a\": \"§\"\n  },\n  \"kind\": \"Secret\"\n}\n",
    r#"{"apiVersion":"v1","data":{"a":"§","b":"§"},"kind":"Secret","metadata":{"name":"db"}}"#,
];

#[test]
fn a_secret_is_masked_and_nothing_else() {
    for form in SECRETS {
        let masked = mask(&form.replace('§', "hunter2Hunter2"));
        assert_eq!(masked, form.replace('§', MASK));
        assert_eq!(mask(&masked), masked, "masking twice");
    }
}

#[test]
fn tokens_are_known_by_their_form() {
    let jwt = ["eyJhbGciOiJub25lIn0", "eyJzdWIiOiJ4In0", "c2ln"].join(".");
    let key = format!("AKIA{}", "X".repeat(16));
    assert_eq!(mask(&format!("got {jwt} and {key}.")), "got <masked> and <masked>.");
}

#[test]
fn a_block_scalar_is_masked_whole() {
    let yaml = "kind: Secret\nstringData:\n  config: |\n    a: 1\n    b: 2\ntype: Opaque\n";
    assert_eq!(mask(yaml), "kind: Secret\nstringData:\n  config: <masked>\ntype: Opaque\n");
}

#[test]
fn json_stays_json() {
    assert_eq!(mask(r#"{"password": 1234,"a":1}"#), r#"{"password": "<masked>","a":1}"#);
}

#[test]
fn what_a_diagnosis_needs_stays() {
    for text in [
        "Access denied for user 'app'@'10.0.0.1' (using password: YES)",
        "FATAL: password authentication failed for user \"app\"",
        "failed to fetch anonymous token: unexpected status: 401 Unauthorized",
        "failed to fetch oauth token: 403 Forbidden",
        "failed to get secret: context deadline exceeded",
        "pull access denied, repository does not exist or may require authorization: server message",
        "Error: secret \"db-password\" not found",
        "couldn't find key password in Secret shop/db",
        "  DB_PASSWORD:  <set to the key 'password' in secret 'db'>  Optional: false",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: password\n",
        "secret:\n  secretName: tls\nautomountServiceAccountToken: false\n",
        "password:  16 bytes",
        "image: registry.test/external-secret:v1.2",
        "pod sk-worker-7d9f8b6c5d-x2x4z at http://cart:7070/ready",
        "kubectl logs db-0 -p",
        "no basic auth credentials",
    ] {
        assert_eq!(mask(text), text);
    }
}

#[test]
fn no_mixture_of_forms_panics() {
    let mut random = fastrand::Rng::with_seed(7);
    let forms: Vec<Vec<char>> = SECRETS.iter().map(|form| form.chars().collect()).collect();
    for _ in 0..3000 {
        let mut text = String::new();
        for _ in 0..3 {
            let form = &forms[random.usize(..forms.len())];
            let start = random.usize(..form.len());
            text.extend(&form[start..random.usize(start..=form.len())]);
        }
        assert!(mask(&text).lines().count() <= text.lines().count(), "{text}");
    }
}
