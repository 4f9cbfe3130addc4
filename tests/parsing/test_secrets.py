import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.parsing.secrets import MARKER, is_secret_name, redact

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


def test_names_of_secrets_are_told_from_lookalikes():
    secret = ["password", "DB_PASS", "apiKey", "x-api-key", "GITHUB_TOKEN", "Authorization", "client_secret"]
    harmless = ["max_tokens", "key", "sort_key", "password_file", "pwd", "next_token", "bypass", ""]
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
]
texts = st.lists(st.sampled_from(PIECES + SETTINGS) | st.text(max_size=3), max_size=12).map("".join)


@given(texts)
def test_redacting_keeps_the_lines_and_twice_is_once(text):
    once = redact(text)
    assert once.count("\n") == text.count("\n")
    assert redact(once) == once


@given(st.dictionaries(texts, texts, max_size=3))
def test_json_stays_valid(arguments):
    assert isinstance(json.loads(redact(json.dumps(arguments))), dict)
