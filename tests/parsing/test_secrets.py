import json
import random
import time

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from codemem.model.episodes import Hunk
from codemem.model.records import ToolCall
from codemem.parsing.secrets import MARKER, is_secret_name, redact
from codemem.sources.cleaning import cleaned
from tools.bench_secrets import FORMS, LATER_FORMS, cases

JUMBLE = "q7Zx" * 9
KEY_LINES = ["MIIE" + "o9Kd/Wq+" * 7, "Zr4T" + "b2+Hs/Lm" * 7, "c8Vw=="]
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
KEY = [BEGIN, *KEY_LINES, END]

PREFIXES = [
    "sk-",
    "sk-ant-api03-",
    "sk_live_",
    "ghp_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "hf_",
    "npm_",
    "AIza",
]
TOKENS = [*(prefix + JUMBLE for prefix in PREFIXES), "AKIA" + "Q7ZX" * 4, f"eyJ{JUMBLE}.eyJ{JUMBLE}.{JUMBLE}"]
SETTINGS = [
    'password = "%s"',
    "connect(user='ann', passwd='%s')",
    'password: str = "%s"',
    'apiKey := "%s"',
    "'client_secret' => '%s',",
    '{"accessToken": "%s"}',
    'os.environ["API_KEY"] = "%s"',
    'token = "%s"',
    "export DB_PASSWORD=%s",
    "PGPASSWORD=%s psql",
    "AWS_SECRET_ACCESS_KEY=%s",
    "db:\n  password: %s\n",
    "password = %s",
    "login --password %s --verbose",
    "login --api-key=%s",
    "Server=db;Password=%s;",
    "<password>%s</password>",
    "https://shop.test/?access_token=%s&page=2",
    "postgres://ann:%s@db/shop",
    "redis://:%s@cache",
    "Authorization: Bearer %s",
    '{"authorization": "Basic %s"}',
    "curl -u ann:%s https://shop.test",
    "İİİ\npassword = '%s'",
]
CODE = [
    "token = get_token()",
    "login(password=password)",
    "password=password",
    "password = password1",
    "self.password = new_password",
    "def login(password: str, token: Optional[str] = None):",
    "    password: str\n",
    "  password: string;",
    "  secret: Uint8Array;",
    "    token: Option<String>,",
    'api_key = os.environ["API_KEY"]',
    "api_key = settings.API_KEY",
    "max_tokens=100",
    "PASSWORD=${SECRET}",
    "PASSWORD=$SECRET",
    "password: ${{ secrets.DB }}",
    'password = f"{prefix}{rest}"',
    'token = "("',
    'token = "identifier"',
    'eos_token = "<|end1|>"',
    'if password == "":',
    'PASSWORD_FIELD = "secret"',
    'url = "?password=" + password + "&next=1"',
    'input("Password: ") or print("none")',
    'kind = hidden ? "password" : "text"',
    '{"bad_password": "That password is wrong."}',
    '{"password": 12345678}',
    "PWD=/srv/shop",
    "postgres://ann:${PASSWORD}@db/shop",
    "http://localhost:8000/@ann",
    "the --password option is not safe",
    "Authorization: Bearer $TOKEN",
    "    secret: bytes\n",
    "    private_key: Ed25519PrivateKey\n",
    "    signing_key: Secp256k1SecretKey\n",
    "    SECRET_KEY: SecretStr\n",
    "    api_key: Optional[str] = None",
    "  privateKey: X509Certificate | null;",
    "  token?: OAuth2Token",
    "    pub secret: [u8; 32],",
    "    secret: &'a str,",
    "    password: secrecy::SecretString,",
    '\tPassword Base64String `json:"password"`',
    "\tAPIKey:   cfg.S3Key,",
    "key := sha256.Sum256(data)",
    '"registry-auth-token": "^5.0.2",',
    '"@shop/secret": "workspace:*",',
    '"gen-password": ">=1.2.0 <2",',
    "  registry-auth-token: 5.0.2\n",
    '    registry-auth-token "^5.0.1"',
    "  registry-auth-token: 5.0.2(typescript@5.1.0)\n",
    'secret = "0.4.1-beta2"',
    f'"integrity": "sha512-{JUMBLE}=="',
    f"[tool_use Bash toolu_{JUMBLE}]",
    f'PUBLIC_KEY = "{JUMBLE}"',
    'CACHE_KEY = "basket2024"',
    'STORAGE_KEY = "basket_v2"',
    'TOKEN_URL = "oauth2/token3"',
    'fields = ["password", "email", "password1", "password2"]',
    'password = form.get("password2")',
    'os.environ.get("DB_PASSWORD", "")',
    "--- PASS: TestParse/7_hex_chars (0.00s)",
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: password",
    "mysql -u root -p shop",
    "mysql -P3306 --protocol=tcp -p$PASSWORD",
    "mysql shop < a.sql && mkdir -p build",
    "docker login registry.test\ndocker run -p 8080:80 shop",
    "docker login --password-stdin registry.test",
    "sshpass -e ssh -p 2222 host",
    "  --password PASSWORD   the password to use",
    "ssh://git@git.test/shop.git",
    "http://user:password@host",
    "Set-Cookie: theme=dark; Expires=Wed, 21-Oct-2026 07:28:00 GMT; Path=/v1/shop2",
    "the login and password fields are required",
    "docker run --name mongo -p 27017:27017 mongo",
    "pytest tests/login -p no:cacheprovider",
    "find mysql -name x -print",
    "    token: IERC20Metadata\n",
    "\tSecret *corev1.Secret\n",
    "test_ParsesTheHeaderOfAVeryLongHttp2FrameWhenItIsCut",
    "checkpoint-" + "3f9a" * 10,
    '{"name": "DB_PASSWORD", "value": 12345678}',
    "password" + "1" * 40 + "_file = 'swordfish'",
    "task-runner-with-a-very-long-name-2000",
    f'if text.startswith("{BEGIN}"):\n    return parsePrivateKeyFromText(text)',
]


@pytest.mark.parametrize("token", TOKENS)
def test_a_vendor_token_goes_wherever_it_stands(token):
    assert redact(f"use {token} here") == f"use {MARKER} here"
    assert json.loads(redact(json.dumps(f"use\n{token}\n"))) == f"use\n{MARKER}\n"


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("escapes", [0, 1, 2])
def test_only_the_value_goes_also_inside_json(setting, escapes):
    text, expected = setting % "hunter2x", setting % MARKER
    for _ in range(escapes):
        text, expected = (json.dumps({"text": f"first\n{each}\n"}) for each in (text, expected))
    assert redact(text) == expected


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("DB_PASSWORD=%s", "swordfish"),
        ("  password: %s\n", "swordfish"),
        ("password: %s", "p@ss/w0rd!"),
        ('passphrase = "%s"', "green tea at five"),
        ('password = "%s"', 'with\\"quote'),
        ("mysql://ann:%s@db", "p@ss"),
    ],
)
def test_passwords_of_any_spelling_go(setting, value):
    assert redact(setting % value) == setting % MARKER


@pytest.mark.parametrize("code", CODE)
def test_code_stays_intact(code):
    assert redact(code) == code
    assert redact(json.dumps(code)) == json.dumps(code)


@pytest.mark.parametrize("layout", ["{line}", "+{line}", "-    {line}", "{n:6}\t{line}", "id.pem:{n}:{line}"])
@pytest.mark.parametrize("lines", [KEY, KEY[:3], KEY[1:]], ids=["whole", "no end", "no beginning"])
def test_a_private_key_goes_line_by_line(layout, lines):
    def shown(lines):
        return "\n".join(layout.format(n=n, line=line) for n, line in enumerate(lines, 1))

    expected = shown(MARKER if line in KEY_LINES else line for line in lines)
    assert redact(shown(lines)) == expected
    assert redact(json.dumps(shown(lines))) == json.dumps(expected)


@pytest.mark.parametrize("form", [form for form in (FORMS + LATER_FORMS).splitlines() if form])
def test_each_form_loses_its_secret_and_nothing_else_however_it_is_shown(form):
    for view, shown, expected in cases(form, random.Random(form)):
        assert cleaned(shown) == expected, view
        assert cleaned(expected) == expected, view


def test_a_note_loses_a_password_a_cookie_and_a_key_of_an_unknown_vendor():
    note = "Run mysql -u root -p%s shop and call it with Cookie: sessionid=%s and the key %s"
    secrets = (
        "NotARealPassw0rd42",
        "notarealsession0123456789abcdef01",
        "m0-NotARealKey0123456789" + "abcd" * 5,
    )
    assert redact(note % secrets) == note % ((MARKER,) * 3)


def test_the_lines_of_a_hunk_are_read_together():
    def hunk(old, new, key):
        lines = (
            " - name: DB_PASSWORD",
            f"-  value: {old}",
            f"+  value: {new}",
            *(f"+{line}" for line in key),
        )
        return Hunk(1, 1, lines)

    assert cleaned(hunk("swordfish", "hunter2x", KEY)) == hunk(MARKER, MARKER, [BEGIN, *[MARKER] * 3, END])


def test_a_continued_command_keeps_its_diff_signs():
    assert cleaned(("+redis-cli -a \\", "+hunter2x")) == ("+redis-cli -a \\", f"+{MARKER}")


def test_structured_arguments_lose_their_secrets_and_keep_versions_and_placeholders():
    def call(secret):
        arguments = {
            "command": ["docker", "login", "-p", secret, "registry.test"],
            "argv": ["deploy", "--password", secret],
            "lines": ["- name: DB_PASSWORD", f"  value: {secret}"],
            "env": [{"name": "DB_PASSWORD", "value": secret}, {"name": "DB_HOST", "value": "db2.test"}],
            "headers": {"Cookie": f"sid={secret}", "X-Api-Key": secret},
            "dependencies": {"registry-auth-token": "^5.0.2"},
            "password": "${DB_PASSWORD}",
            "api_key": "",
        }
        return ToolCall("run", arguments, id=f"call_{JUMBLE}")

    assert cleaned(call("hunter2x")) == call(MARKER)


def test_a_secret_of_any_length_goes_whole():
    assert redact(f"password={JUMBLE * 200} ok") == f"password={MARKER} ok"
    assert redact(f'token: "{JUMBLE * 200}" ok') == f'token: "{MARKER}" ok'


@pytest.mark.parametrize(
    "unit",
    [
        "key=",
        "password=$",
        'token:"',
        "\\",
        "\x1b[1m",
        "mysql ",
        "curl -u ",
        "echo a",
        "://a:",
        "a1-",
        "eyJ",
        "cookie: a=",
    ],
)
def test_time_is_linear_on_repeated_beginnings(unit):
    def seconds(chars):
        text, start = unit * (chars // len(unit)) + "\npassword=hunter2x", time.thread_time()
        redact(text)
        return time.thread_time() - start

    assert seconds(64_000) < 24 * max(seconds(8_000), 0.002)


def test_names_of_secrets_are_told_from_lookalikes():
    secret = ["password", "DB_PASS", "apiKey", "x-api-key", "GITHUB_TOKEN", "Authorization", "client_secret"]
    harmless = ["max_tokens", "key", "sort_key", "password_file", "OLDPWD", "next_token", "bypass", ""]
    assert [name for name in secret + harmless if is_secret_name(name)] == secret


PIECES = [
    *"\"'\\\n =:,@",
    "password",
    "token",
    "hunter2x",
    "://",
    "Bearer ",
    MARKER,
    *KEY,
    *TOKENS[:2],
    *CODE,
    *(
        form.replace("<P>", "hunter2x").replace("<K>", JUMBLE).replace("⏎", "\n")
        for form in FORMS.splitlines()
    ),
    "\x1b[0m",
    "\r\n",
]
texts = st.lists(st.sampled_from(PIECES + SETTINGS) | st.text(max_size=3), max_size=12).map("".join)


@seed(1)
@given(texts)
def test_redacting_keeps_the_lines_and_twice_is_once(text):
    once = redact(text)
    assert once.count("\n") == text.count("\n")
    assert redact(once) == once


@seed(1)
@given(st.lists(texts, max_size=5))
def test_a_list_keeps_its_length_and_twice_is_once(items):
    for once in (cleaned(items), cleaned(tuple(items))):
        assert len(once) == len(items)
        assert cleaned(once) == once


@seed(1)
@given(st.dictionaries(texts, texts, max_size=3))
def test_json_stays_valid(arguments):
    assert isinstance(json.loads(redact(json.dumps(arguments))), dict)
