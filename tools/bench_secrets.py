"""Both error rates of redaction: `python tools/bench_secrets.py [REPOSITORY ...]`.

Plants invented secrets in many forms, each shown in the ways of a transcript, and counts those that are left.
Then prints every line of the repositories that redaction changes, to be read and labelled.
"""

import argparse
import json
import random
import re
import string
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from codemem.model.episodes import Hunk
from codemem.parsing.secrets import MARKER, redact
from codemem.sources.cleaning import cleaned

DRAWS = 5
_MAX_FILE_BYTES = 2_000_000
_SLOT = re.compile(r"<([\w.%-]*)([PKH])>")
_ALPHANUMERIC = string.ascii_letters + string.digits

# `<P>` is a password, `<K>` a key of letters and digits, `<H>` a hexadecimal one, and `⏎` a line break.
# `<m0-K>` is a key with a prefix.
FORMS = r"""
API_KEY_PROD=<K>
DB_PASSWORD_REPLICA=<P>
STRIPE_KEY=<K>
export MAPS_KEY="<H>"
GITHUB_PAT=<K>
openaiKey: '<K>',
<ESC>[32mDB_PASSWORD<ESC>[0m=<ESC>[1;33m<P><ESC>[0m
DB_<ESC>[01;31m<ESC>[KPASS<ESC>[m<ESC>[KWORD=<P>
<ESC>[34;1m"token"<ESC>[0m: <ESC>[0;32m"<K>"<ESC>[0m
mysql -u root -p<P> shop
mysqldump -h db -uroot -p'<P>' shop
mysql -h db \⏎  -p<P> shop
docker login -u ann -p <P> registry.test
az login --service-principal -u app -p "<P>"
echo <P> | docker login -u ann --password-stdin
echo '<P>' | sudo -S ls
sshpass -p <P> ssh -p 2222 ann@host
redis-cli -h cache -a <P> ping
mongosh -u ann -p <P>
sqlcmd -S db -U sa -P '<P>'
ldapsearch -D cn=admin -w <P>
htpasswd -bc users ann <P>
openssl rsa -in a.pem -passin pass:<P>
keytool -list -storepass <P>
smbclient //host/share -U ann%<P>
curl -u ann:<P> https://shop.test
curl -u <K>: https://shop.test
deploy --password <P> --verbose
gh secret set DEPLOY --body <K>
subprocess.run(["mysql", "-u", "root", "-p<P>"])
args: ["--password", "<P>"]
aws configure set aws_secret_access_key <K>
npm config set //registry.test/:_authToken <K>
git clone https://<H>@git.test/shop.git
https://<K>:x-oauth-basic@git.test/shop.git
postgres://ann:<P>@db/shop
ann:<P>@tcp(db:3306)/shop
jdbc:oracle:thin:ann/<P>@db:1521/shop
Server=db;Uid=ann;Pwd=<P>;
host=db user=ann password=<P> sslmode=require
https://files.test/a?sv=2020&sig=<K>
https://maps.test/?key=<K>&q=x
Cookie: theme=dark; sessionid=<H>
< Set-Cookie: sid=<K>; Path=/; HttpOnly
curl -b 'session=<K>' https://shop.test
curl -H "X-Api-Key: <K>" https://shop.test
- name: DB_PASSWORD⏎  value: <P>
- name: API_TOKEN⏎  value: "<K>"
{"name": "DB_PASSWORD", "value": "<P>"}
variable "db_password" {⏎  type = string⏎  default = "<P>"
password: |⏎  <P>
ENV DB_PASSWORD <P>
set -x API_TOKEN <K>
requirepass <P>
os.environ.get("DB_PASSWORD", "<P>")
SECRET_KEY = os.getenv("SK", default="<K>")
const secret = process.env.JWT_SECRET || "<P>";
connect(process.env["DB_PASSWORD"] ?? '<P>')
ENV.fetch("API_KEY", "<K>")
env::var("DB_PASSWORD").unwrap_or("<P>".into())
PASSWORD=${DB_PASSWORD:-<P>}
define('DB_PASSWORD', '<P>');
source.setPassword("<P>");
api_key: SecretStr = SecretStr("<K>")
const API_KEY: &'static str = "<K>";
var apiKey string = "<K>"
requests.get(url, auth=("ann", "<P>"))
CREATE USER ann WITH PASSWORD '<P>';
CREATE USER 'ann'@'%' IDENTIFIED BY '<P>';
machine git.test login ann password <P>
machine git.test⏎  login ann⏎  password <P>
{"auths": {"registry.test": {"auth": "<K>"}}}
//registry.test/:_authToken=<K>
_auth=<K>
db.test:5432:shop:ann:<P>
<password><P></password>
<add key="ApiKey" value="<K>" />
<property name="db.password"><P></property>
client-key-data: <K>
use <m0-K> for it
<shpat_H>
the password is <P>
"""

# Written when the rules were finished. Only their first run says how unforeseen forms fare.
LATER_FORMS = r"""
SENDGRID_KEY_EU=<K>
TWILIO_AUTH=<H>
export JWT_SIGNING_SECRET_V2='<P>'
$env:AZURE_CLIENT_SECRET = "<K>"
setx OPENAI_KEY "<K>"
DB_PASSWORD ?= <P>
Environment="SMTP_PASS=<P>"
fastcgi_param DB_PASSWORD <P>;
heroku config:set MAILER_TOKEN=<K> -a shop
helm install db chart --set auth.rootPassword=<P>
terraform apply -var 'db_password=<P>'
mvn deploy -Dgpg.passphrase=<P>
docker run -e MYSQL_ROOT_PASSWORD=<P> mysql:8
<ESC>[1mpassword:<ESC>[22m <ESC>[38;5;208m<P><ESC>[39m
<ESC>[33m'apiSecret'<ESC>(B<ESC>[m: '<K>'
mariadb-dump --all-databases -uroot -p<P> > all.sql
kubectl exec db-0 -- mysql -p"<P>" -e 'select 1'
podman login quay.test -u ann -p <P>
helm registry login reg.test --username ann -p <P>
wget --http-password=<P> https://shop.test
lftp -u ann,<P> ftp.test
influx -username ann -password <P>
mosquitto_pub -h broker -u ann -P <P> -t a
unzip -P <P> backup.zip
vault login <hvs.K>
ngrok config add-authtoken <K>
gpg --batch --passphrase <P> -d a.gpg
net use Z: \\host\share /user:ann <P>
ConvertTo-SecureString "<P>" -AsPlainText -Force
exec.Command("redis-cli", "-a", "<P>", "ping")
command: [redis-server, --requirepass, <P>]
pip install --index-url https://<K>@pypi.test/simple shop
SENTRY_DSN=https://<H>@o1.ingest.test/42
amqps://ann:<P>@mq.test:5671/shop
jdbc:postgresql://db/shop?user=ann&password=<P>
AccountName=shop;AccountKey=<K>;EndpointSuffix=core.test
Endpoint=sb://bus.test/;SharedAccessKeyName=root;SharedAccessKey=<K>
curl -H 'cookie: _ga=1; connect.sid=<s%3AK>' https://shop.test
set-cookie: remember_me=<H>; Max-Age=3600; Secure
cookies={"session": "<K>"}
curl -H "PRIVATE-TOKEN: <K>" https://git.test
curl -d 'grant_type=password&client_secret=<K>' https://shop.test
- name: "REDIS_AUTH"⏎  value: '<P>'
{"ParameterKey": "DBPassword", "ParameterValue": "<P>"}
- name: SMTP_PASSWORD⏎  # for staging⏎  value: <P>
.dockerconfigjson: <eyJK>
ENV API_SECRET <K>
Deno.env.get("API_KEY") ?? "<K>"
getEnv("DB_PASSWORD", "<P>")
@Value("${db.password:<P>}")
Environment.GetEnvironmentVariable("DB_PASSWORD") ?? "<P>";
System.get_env("SECRET_KEY_BASE") || "<K>"
const { API_TOKEN = "<K>" } = process.env;
#define WIFI_PASSWORD "<P>"
private static final String CLIENT_SECRET =⏎    "<K>";
val apiKey: String = "<K>"
DriverManager.getConnection(url, "ann", "<P>")
smtp.login("ann@shop.test", "<P>")
client = Stripe("<sk_live_K>")
ALTER ROLE ann WITH LOGIN PASSWORD '<P>' VALID UNTIL 'infinity';
GRANT ALL ON shop.* TO ann IDENTIFIED WITH mysql_native_password BY '<P>';
db.createUser({user: "ann", pwd: "<P>"})
machine api.test⏎login ann@shop.test⏎password <H>
"identitytoken": "<K>"
npmAuthToken: <K>
10.0.0.5:5432:*:postgres:<P>
<wsse:Password Type="text"><P></wsse:Password>
<entry key="mail.smtp.password" value="<P>"/>
psk="<P>"
bindpw <P>
use <pplx-K> as before
<lin_api_K>
<tvly-dev-K>
<dp.pt.K>
<PMAK-K>
log in as ann with password <P>
"""

VIEWS: dict[str, Callable[[list[str]], Any]] = {
    "plain": "\n".join,
    "CRLF": lambda lines: "".join(f"{line}\r\n" for line in lines),
    "diff": lambda lines: "".join(f"+{line}\n" for line in lines),
    "cat -n": lambda lines: "".join(f"{n:6}\t{line}\n" for n, line in enumerate(lines, 9)),
    "grep": lambda lines: "".join(f"app/a.txt:{n}:{line}\n" for n, line in enumerate(lines, 9)),
    "JSON": lambda lines: json.dumps({"content": "\n".join(["first", *lines]), "path": "a.txt"}),
    "JSON twice": lambda lines: json.dumps([json.dumps("\r\n".join(["first", *lines, ""]))]),
    "hunk": lambda lines: Hunk(1, 1, (" first", *(f"+{line}" for line in lines))),
}


def invented(kind: str, rng: random.Random) -> str:
    if kind == "K":
        return "".join(rng.choices(_ALPHANUMERIC, k=rng.choice((32, 40, 48))))
    if kind == "H":
        return "".join(rng.choices("0123456789abcdef", k=rng.choice((32, 40))))
    word = rng.choice(("Fake", "madeup", "NotReal", "inv3nted")) + rng.choice(("", "_", "-")) + "pw"
    return rng.choice(
        (f"{word}{rng.randrange(70, 99)}", f"{word}7!", "".join(rng.sample(_ALPHANUMERIC, 13)) + "7")
    )


def cases(form: str, rng: random.Random) -> Iterator[tuple[str, Any, Any]]:
    """For each view: its name, the form with a secret, and the form with the marker."""
    before, prefix, kind, after = _SLOT.split(form.replace("<ESC>", "\x1b"))
    secret = prefix + invented(kind, rng)
    for name, view in VIEWS.items():
        yield name, *(view(f"{before}{value}{after}".split("⏎")) for value in (secret, MARKER))


def report_misses(title: str, forms: str) -> None:
    missed = total = 0
    for form in forms.strip().splitlines():
        left = []
        for draw in range(DRAWS):
            seed = f"{form}{draw}"
            secret = invented(_SLOT.split(form)[2], random.Random(seed))
            for view, given, _ in cases(form, random.Random(seed)):
                total += 1
                shown = str(cleaned(given))
                left += [view] if secret[:6] in shown or secret[-6:] in shown else []
        if left:
            print(f"missed {len(left):3} of {DRAWS * len(VIEWS)}  {form}  ({', '.join(dict.fromkeys(left))})")
        missed += len(left)
    print(f"{title}: {missed} of {total} missed ({missed / total:.1%})")


def report_changes(repository: Path) -> None:
    scanned = changed = 0
    for path in sorted(repository.rglob("*")):
        if ".git" in path.parts or not path.is_file() or path.stat().st_size > _MAX_FILE_BYTES:
            continue
        if "\0" in (text := path.read_text(errors="replace")):
            continue
        scanned += text.count("\n")
        for number, (old, new) in enumerate(zip(text.split("\n"), redact(text).split("\n"), strict=True), 1):
            if old != new:
                changed += 1
                start = max(new.find(MARKER) - 60, 0)
                print(f"{path.relative_to(repository)}:{number}: {old[start : start + 120].strip()}")
    print(f"{repository.name}: {changed} of {scanned} lines changed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repositories", nargs="*", type=Path)
    repositories = parser.parse_args().repositories
    report_misses("forms", FORMS)
    report_misses("later forms", LATER_FORMS)
    for repository in repositories:
        report_changes(repository)


if __name__ == "__main__":
    main()
