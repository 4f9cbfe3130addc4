"""Secrets that their own shape gives away, or their place in a URL, a command or a file.

The patterns are for RE2. Each group of one is a value, and is hidden if it has the look of its form.
"""

import re
from typing import NamedTuple

from codemem.parsing.secrets.values import Look


class Form(NamedTuple):
    pattern: str
    look: Look = Look.LITERAL
    only: re.Pattern[str] | None = None
    """Finds the values inside the group, where RE2 alone cannot."""


_VENDOR_KEYS = (
    r"sk-(?:ant|proj)-[\w-]{20,}",
    r"[sr]k_(?:live|test)_\w{16,}",
    r"(?:whsec|github_pat|gh[pousr])_\w{20,}",
    r"(?:glpat|GOCSPX|xapp-\d)-[\w-]{16,}",
    r"xox[abeoprs]-[\w-]{10,}",
    r"pypi-Ag[\w-]{30,}",
    r"(?:ya29|hv[sb]|dp\.[a-z]{2})\.[\w-]{20,}",
    r"A[KS]IA[A-Z0-9]{16}\b",
    r"AIza[\w-]{30,}",
    r"dapi[0-9a-f]{32}",
    r"\d{8,10}:AA[\w-]{33}",
    r"AGE-SECRET-KEY-1\w{50,}",
    r"SG\.[\w-]{20,}\.[\w-]{30,}",
    r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
)
# After these, a key may be shorter, or of one case.
_KEY_PREFIX = (
    r"(?:(?:[a-z]+[_-])?(?:sk|token|secret|api|pat|live)"
    r"|key|hf|npm|PMAK|shp\w\w|do._v1|(?:sk|xkey)\w*(?:-\w+)+)"
)
_ANY_PREFIX = r"(?:(?:[a-z][a-z0-9]{1,9}|[A-Z]{4,6})[_-]){1,3}"
# Checksums and the ids of calls have a prefix too, and a hash is of one case.
_ANY_VENDORS_KEY = re.compile(
    r"(?<![\w/])(?<![\w/+][+-])"
    r"(?!(?:sha\d*|md5|tool[a-z]*|call|fc|msg|req|resp|rs|run|chatcmpl|thread|asst)[_-])"
    rf"(?={_ANY_PREFIX}(?=[\w-]{{32}})(?:(?=[^\W_]{{32}})(?=[a-z\d]{{0,31}}[A-Z])(?=[A-Z\d]{{0,31}}[a-z])"
    r"|(?:[\w-]{0,12}?[a-z\d][A-Z]){6}+))([\w-]++)"
)
_COOKIE_VALUES = re.compile(r"(?<![\w.%-])(?!(?i:expires|path|domain)=)[\w.%-]++=([^\s;,\\`]{8,})")

# A command may be a line of shell, continued or not, or a list of strings.
_GAP = r"""(?:[ \t]+(?:\\?\r?\n(?: *\d+[\t→])?[+-]?[ \t]*)?|["'],\s*["'])"""
_ARGUMENTS = rf"""(?:\.exe)?(?:{_GAP}(?:[^\n|;&]|"[^"\n]*"|'[^'\n]*'|[\\, ]\r?\n)*?)?{_GAP}"""
_BARE = r"""[^\s"'`\\;|)]"""
_WORD = rf"""(?:'([^'"\r\n]*)'|"([^\s",:\]}}][^"\r\n]*)"|({_BARE}+))"""
_OTHER = r"""[^\s"',]+"""
_USER = r"""["']?[\w.@\\/-]*"""
# Programs whose password follows a flag of one letter, or stands in a fixed place.
_PASSWORD_AFTER = {
    r"mysql\w*|mariadb[\w-]*|7z[az]?|(?:un)?rar": "-p",
    rf"(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|az|oc|cf){_GAP}login": rf"-p(?:{_GAP}|=)?",
    rf"login{_ARGUMENTS}(?:-u|--user\w*)": rf"-p{_GAP}",
    r"mongo\w*|cqlsh|twine|cypher-shell|rabbitmqadmin|useradd": rf"-p{_GAP}",
    r"sqlcmd|bcp|isql|ipmitool|mosquitto_\w+|(?:un)?zip|ssh-keygen": rf"-P{_GAP}",
    r"ssh-keygen": rf"-N{_GAP}",
    r"(?:redis|valkey|keydb)-(?:cli|benchmark)": rf"(?:-a|AUTH|auth){_GAP}",
    r"ldap\w+|security add-[\w-]+": rf"-w{_GAP}",
    r"openssl": rf"(?:-k{_GAP}|pass:)",
    r"gh secret set": rf"(?:-b|--body){_GAP}",
    r"net use": rf"/user:\S+{_GAP}",
    r"lftp": rf"-u{_GAP}[\w.@-]+,",
    r"mysqladmin": rf"password{_GAP}",
    r"rabbitmqctl": rf"(?:add_user|change_password){_GAP}{_OTHER}{_GAP}",
    r"htpasswd": rf"-[a-mo-zA-Z]*b[a-mo-zA-Z]*(?:{_GAP}{_OTHER}){{2}}{_GAP}",
}
_ARGUMENT = r"""(?:"[^"\n]*"|'[^'\n]*'|[\w.]+), *(?:Some\()?"""
_TWO_STRINGS = r"(?i:basic_?auth|digestauth|credentials?(?:\.basic)?|\.login|getconnection|auth ?[=:] ?)"
_SQL = r"(?i:\bidentified (?:by|with \S+ (?:by|as))|\bset password(?: for \S+)? ?=)|\bPASSWORD\("
_PGPASS = r"(?:[a-z*]|\.\d+):(?:[56]\d{3}|\*):(?:[A-Za-z_][\w-]*|\*):[A-Za-z_*][\w.@-]*"
_USER_FLAG = r"(?:-[a-zA-Z]*u|-[aU]|--(?:proxy-)?user|--auth)"

FORMS = (
    # Keys
    Form(rf"\b({'|'.join(_VENDOR_KEYS)})"),
    Form(rf"\b({_ANY_PREFIX}[\w-]*[A-Za-z0-9]{{16}}[\w-]*)", Look.RANDOM, _ANY_VENDORS_KEY),
    Form(rf"\b({_KEY_PREFIX}[_-][A-Za-z0-9]{{20}}[\w-]*)", Look.RANDOM),
    # Headers
    Form(r"\bBearer ([\w.~+/-]{8,}=*)", Look.MIXED),
    Form(
        r"""(?i)authorization["'\]]* ?(?:[:=,]|=>)? ?["']?(?:basic|bearer|token|bot|apikey) ([\w.~+/-]+=*)""",
        only=re.compile(r"(?<= )(?![a-z_.]{1,15}$|[A-Z_]+$)(.+)"),  # Not a word.
    ),
    Form(
        r"""(?i:cookies?)["']?\]?(?:[:=] ?["']?|(?: =|,)? ?["']| )([\w.%-]+=[^\r\n"']+)""",
        Look.MIXED,
        _COOKIE_VALUES,
    ),
    Form(rf"""\bcurl{_ARGUMENTS}-b{_GAP}["']?([^\r\n"']+)""", Look.MIXED, _COOKIE_VALUES),
    Form(r"""cookies["']? ?[:=] ?(\{[^{}]*)""", Look.MIXED, re.compile(r""": ?["']([^\s"']++)["']""")),
    Form(r'\t(?:TRUE|FALSE)\t\d+\t[\w.-]+\t([^\s"\\]+)', Look.MIXED),  # A cookie jar.
    # URLs and connection strings. Only a database's URL may have a slash in its password.
    Form(r"""://[^\s:/@"'\\]*:([^\s/"'\\\[\]]+)@[\w\[$%{/]"""),
    Form(r"""\b(?:postgres|mysql|mongodb|redis|amqp)[\w+]*://[\w.-]*:([^\s\d"'\\][^\s"'\\,]*)@\w"""),
    Form(r"://([\w.~%-]+)(?::[\w-]*)?@[\w\[$%{]", Look.RANDOM),
    Form(r"[?&](?i:sig|(?:x-\w+-)?signature|code)=([\w%+/=.-]+)", Look.RANDOM),
    Form(r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})"),
    Form(r"""\w:([^\s:"'\\]+)@(?:tcp|unix)\("""),
    Form(r"""(?:oracle:thin:|\b(?:sqlplus|expdp|impdp) (?:-\w )?)\w+/([^\s@"'\\]+)"""),
    Form(rf"""(?m){_PGPASS}:([^\s:"'\\]+)(?:["'\r]|$)"""),
    # Code
    Form(rf"""(?:{_SQL}) ?(?:'([^'"\r\n]*)'|"(\w[^"\r\n]*)")"""),
    Form(r"\bIDENTIFIED BY ([\w#$!@]+)", Look.MIXED),
    Form(rf"""{_TWO_STRINGS}\((?:{_ARGUMENT}){{1,2}}["']([^\s"']+)["']\)"""),
    # Commands
    *(Form(rf"\b(?:{program}){_ARGUMENTS}{flag}{_WORD}") for program, flag in _PASSWORD_AFTER.items()),
    Form(rf"\b(?:sshpass{_GAP}-p{_GAP}?|ConvertTo-SecureString (?:-String )?){_WORD}"),
    Form(rf"\b(?:curl|https?|xh){_ARGUMENTS}{_USER_FLAG}(?:{_GAP}|=)?{_USER}:({_BARE}+)"),
    Form(rf"""\bcurl{_ARGUMENTS}{_USER_FLAG}{_GAP}["']?([\w-]+):""", Look.RANDOM),
    Form(rf"\b(?:smb|rpc)client{_ARGUMENTS}-U{_GAP}{_USER}%({_BARE}+)"),
    Form(rf"\b(?:echo|printf)(?: -n)? {_WORD} *\|(?:[^\n|;&]*(?:-stdin|--with-token)| *sudo -S)"),
    Form(rf"""\becho {_USER}:({_BARE}+)["']? *\| *(?:sudo )?chpasswd"""),
)
