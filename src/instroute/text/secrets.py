"""Replacing whatever looks like a secret in a text with `[redacted]`. In doubt, it is replaced."""

import re

_REDACTED = "[redacted]"
_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|[_-]pass|pwd|secret|token|credentials?"
    r"|(?:api|access|private)[ _-]?key|[_-]key|密码|密碼|パスワード|пароль)"
)
_QUOTED = r"""(?:"(?:\\"|[^"\n])*"|'[^'\n]*'|`[^`\n]*`)"""
_TRIPLE_QUOTED = r"(?:\"{3}[^\"]{0,2000}\"{3}|'{3}[^']{0,2000}'{3}|`{3}[^`]{0,2000}`{3})"
_POWERSHELL_SECRET = r"(?:\(?ConvertTo-SecureString[ \t]+(?:-\w+[ \t]+){0,3})"
_VALUE = rf"{_POWERSHELL_SECRET}?(?:{_TRIPLE_QUOTED}|[bfru@]?{_QUOTED}\S*|\S+)"
_TYPE = r"(?::?[ \t]*+(?:&|Optional\[|Secret)?(?:str|string)[\]?]?(?: \| \w+)?[ \t]*+(?==))?"  # password: str = ...
# Up to a value, which may be on a later line: after YAML's | or >, a backslash, a bracket or a bullet.
_GAP = r"[ \t\xa0*]*+(?:(?:[|>][+-]?|[\\(])?[ \t]*+[\r\n]\s*+(?:[-*>][ \t]+)?)?"
_BLANKS = r"[^\S\r\n]*+"  # French has a no-break space before a colon
_EQUALS = r"(?::{0,2}=(?:==?|>)?|[?+]=|[:\uff1a]|<-|->|是|は|\bis\b:?)"
_KEY_PREFIX = r"(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|AIza|A[KS]IA|eyJ)"

# In each, group 1 is what leads up to the secret, and stays.
_PATTERNS = (
    # -----BEGIN RSA PRIVATE KEY-----
    re.compile(r"(?s)()-----BEGIN [A-Z ]{0,40}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z)"),
    # postgres://user:SECRET@host, where both may contain an @. Digits and a slash are a port.
    re.compile(r"(://[^\s/:]{0,200}:)(?!\d{1,5}/)\S{1,200}(?=@)"),
    # <password>SECRET</password>
    re.compile(rf"(?i)({_SECRET_NAME}>)[^<]{{1,2000}}(?=</)"),
    # Authorization: SECRET
    re.compile(r"(?i)(\b(?:authorization|cookie)[\"']?[ \t]*[:=]\s*)[^\n]+"),
    # Bearer SECRET
    re.compile(r"(?i)(\bbearer\s+)[\w.~+/=-]{8,}"),
    # API_KEY=SECRET, or "my password is SECRET"
    re.compile(rf"(?i)({_SECRET_NAME}(?:[_-]\w{{1,30}})?[\"'`*\]]{{0,3}}{_TYPE}{_BLANKS}{_EQUALS}{_GAP}){_VALUE}"),
    # --token SECRET, PowerShell's -Token SECRET, or setx API_KEY SECRET
    re.compile(rf"(?i)((?:--|\s-|\bsetx )[\w-]{{0,30}}{_SECRET_NAME}[ \t]+(?:\\\s+)?){_VALUE}"),
    # "set the password to SECRET", if that is quoted or has a digit
    re.compile(rf"(?i)(\bpass(?:word|phrase)[ \t]+(?:to[ \t]+)?)(?:(?=\S{{0,99}}\d)\S+|{_QUOTED})"),
    # curl -u user:SECRET, or mysql -pSECRET
    re.compile(r"(\s(?:-u|--user)[ \t]+[^\s:]{1,99}:|\b(?:mysql\w{0,9}|sshpass)\b[^\n]{0,200}? -p ?)\S+"),
    # ghp_SECRET
    re.compile(rf"(?a)()\b{_KEY_PREFIX}[\w.-]{{16,}}"),
)
_LONG_WORD = re.compile(r"[A-Za-z0-9+/_=-]{20,}")
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")


def redacted(text: str) -> str:
    for pattern in _PATTERNS:
        text = pattern.sub(rf"\1{_REDACTED}", text)
    return _LONG_WORD.sub(_redact_if_random, text)


def _redact_if_random(match: re.Match[str]) -> str:
    # Names and paths change between digits, capitals and small letters less often than keys do.
    word = match[0]
    changes = len(_CHANGE_OF_KIND.findall(word))
    if changes > len(word) / 5:
        return _REDACTED
    return word
