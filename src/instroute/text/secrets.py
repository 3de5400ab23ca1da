"""Replacing whatever looks like a secret in a text with `[redacted]`. In doubt, it is replaced."""

import re

_REDACTED = "[redacted]"
_MARGIN = 2000  # characters to redact past a cut, since half of a secret may not look like one

# The names of secrets.
_PASSWORD = r"pass(?:word|wd|phrase|code)|\bpass phrase|\bpw\b|pwd|密码|密碼|パスワード|пароль|passwort|contraseña"
_OTHER_KEYS = "".join(rf"(?<!{kind})" for kind in ("primary", "foreign", "sort", "cache", "partition", "public"))
_SECRET_NAME = (
    rf"(?:{_PASSWORD}|secret|token|credentials?|(?:api|access|private|secret|license)[ _-]?key"
    rf"|(?:(?=[_-])|(?-i:(?<=[a-z0-9])(?=[KP]))){_OTHER_KEYS}[_-]?(?:key|pass))"  # DB_PASS or stripeKey
)
_ABOUT_A_SECRET = r"(?:count|limit|budget|length|file|path|name|type|field|reset|expir)"
_SUFFIX = rf"(?:(?:[_-]|(?-i:(?=[A-Z][a-z])))(?!{_ABOUT_A_SECRET})\w{{1,30}})?[\"'`*\]]{{0,3}}"  # as in tokenProd

# Values in code and settings.
_QUOTED = r"""(?:"(?:\\"|[^"\n])*"|'[^'\n]*'|`[^`\n]*`)"""
_TRIPLE_QUOTED = r"(?:\"{3}[^\"]{0,2000}\"{3}|'{3}[^']{0,2000}'{3}|`{3}[^`]{0,2000}`{3})"
_POWERSHELL_SECRET = r"(?:\(?ConvertTo-SecureString[ \t]+(?:-\w+[ \t]+){0,3})"
_VALUE = rf"{_POWERSHELL_SECRET}?(?:{_TRIPLE_QUOTED}|[bfru@]?{_QUOTED}\S*|\S+)"
_TYPE = r"(?::?[ \t]*+(?:&|Optional\[|Secret)?(?:str|string)[\]?]?(?: \| \w+)?[ \t]*+(?==))?"  # password: str = ...
# Up to a value, which may be on a later line: after YAML's | or >, a backslash, a bracket or a bullet.
_GAP = r"[ \t\xa0*]*+(?:(?:[|>][+-]?|[\\(])?[ \t]*+[\r\n]\s*+(?:[-*>][ \t]+)?)?"
_BLANKS = r"[^\S\r\n]*+"  # French has a no-break space before a colon
_EQUALS = r"(?::{0,2}=(?:==?|>)?|[?+]=|[:\uff1a]|<-|->|是|は)"

# Values in a sentence, which may be several words.
_CLAUSE = r"\S{1,500}+(?:(?<![.,;!?])[^\S\r\n]++\S{1,500}+){0,11}"
_WORDS_BETWEEN = r"(?:,?[^\S\r\n]++[^\s:=]{1,40}?(?<![.;!?])){0,8}?,?"
_IS = r"(?:[^\S\r\n]++(?:is|was|(?:will|should) be|ist|es|to)\b:?|['\u2019]s\b|[^\S\r\n]*+[:=]|[ ][-\u2013\u2014][ ])"
_SENTENCE = re.compile(
    rf"(?i)(?P<verb>\b(?:(?:re)?set|change|update)d? (?:\w{{1,20}} ){{0,3}})?(?P<name>{_SECRET_NAME}){_SUFFIX}"
    rf"(?P<between>{_WORDS_BETWEEN})(?P<link>{_IS})(?: (?:now|still|just|actually|set to|changed to)\b)?{_GAP}"
    rf"(?=(?P<value>{_TRIPLE_QUOTED}|{_QUOTED}|{_CLAUSE}))"
)
_SMALL_WORDS = (
    "a|an|the|this|that|it|its|my|your|our|i|we|you|in|on|at|of|for|from|to|by|with|as|and|or|but|so|then|if|when"
    "|because|after|before|not|no|never|too|only|also|always|already|again|what|which|please|being|about|over|under"
)
_SMALL_WORD = re.compile(rf"(?i)(?:{_SMALL_WORDS})")
_STATE = re.compile(  # what is said of a secret, as in "the token is expired"
    rf"(?i){_SMALL_WORDS}|[a-z]{{2,}}(?:ed|ing|ly|ble|al|ive)|(?:in)?(?:valid|correct|secure)|(?:un)?(?:set|safe|known)"
    "|wrong|right|empty|blank|null|none|weak|strong|short|long|old|new|stale|bad|good|fine|ok|gone|sent|kept|read|lost"
    "|shown|hidden|written|broken|present|absent|there|here|different|public|private|secret|reset|true|false|slow"
)
_UNQUOTED_WORDS = re.compile(r"[\w-]++(?: [\w-]++)++(?![^\S\r\n]*+[=|(])")  # unlike `str = "SECRET"`
_WHOSE = re.compile(r"(?i),|\s(?:for|of|on|at|to|in|i|we|you|that|which|here|there)\b")  # "the password for staging"
# Letters with digits or signs, but no file, path or name of an algorithm.
_ODD_WORD = (
    r"(?!\[redacted|(?i:sha|argon|base|oauth|utf|pbkdf|[hre]s)-?\d|\S{0,99}(?:/|\.[a-z]))"
    r"(?=\S{0,99}[A-Za-z])(?=\S{0,99}[\d@#$%^&])\S{6,}"
)

_PRIVATE_KEY = re.compile(r"(?s)-----BEGIN [A-Z ]{0,40}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z)")


def _rule(*, lead: str, secret: str) -> re.Pattern[str]:
    """Compile a rule that finds `secret` after `lead`. The lead stays in the text, and case counts only in `(?-i:)`."""
    return re.compile(f"(?P<lead>{lead})(?:{secret})", re.IGNORECASE)


# API_KEY=SECRET, or password: str = "SECRET"
_SETTING = _rule(lead=f"{_SECRET_NAME}{_SUFFIX}{_TYPE}{_BLANKS}{_EQUALS}{_GAP}", secret=_VALUE)

# --token SECRET, PowerShell's -Token SECRET, or setx API_KEY SECRET. A backslash may continue the line.
_OPTION = _rule(lead=rf"(?:--|\s-|\bsetx )[\w-]{{0,30}}{_SECRET_NAME}[ \t]+(?:\\\s+)?", secret=_VALUE)

# curl -u user:SECRET, or mysql -pSECRET. Their capitals are other options, such as a port.
_USER_OPTION = r"\s(?:-u|--user)[ \t]+[^\s:]{1,99}:"
_PASSWORD_OPTION = r"\b(?:mysql\w{0,9}|sshpass)\b[^\n]{0,200}? -p ?"
_LOGIN = _rule(lead=f"(?-i:{_USER_OPTION}|{_PASSWORD_OPTION})", secret=r"\S+")

# postgres://user:SECRET@host, where both may contain an @. In http://localhost:3000/@app, that is a port and a path.
_WEB_PORT = r"https?://(?:localhost|\[[\w:]{1,40}\]|[\w-]{1,63}\.[\w.-]{1,200}):\d{1,5}/"
_SCHEME_AND_USER = r"\b\w{1,30}://[^\s/:]{0,200}:"
_URL = _rule(lead=f"(?!{_WEB_PORT}){_SCHEME_AND_USER}", secret=r"(?!\d{1,5}/@)\S{1,200}(?=@)")

# <password>SECRET</password>
_ELEMENT = _rule(lead=f"{_SECRET_NAME}>", secret="[^<]{1,2000}(?=</)")

# Authorization: SECRET, to the end of the line. Elsewhere, Bearer SECRET.
_HEADER = _rule(lead=r"""\b(?:authorization|cookie)["']?[ \t]*[:=]\s*""", secret=r"[^\n]+")
_BEARER = _rule(lead=r"\bbearer\s+", secret=r"[\w.~+/=-]{8,}")

# "log in with password SECRET", if that has a digit or is quoted
_NEXT_WORD = _rule(lead=rf"\b(?:{_PASSWORD})[ \t]+", secret=rf"(?=\S{{0,99}}\d)\S+|{_QUOTED}")

# "the password was wrong, try SECRET"
_OFFERS = r"(?:\b(?:is|was|it's|try)|:) "
_LATER_WORD = _rule(lead=rf"(?:{_PASSWORD})[^\n]{{1,80}}?{_OFFERS}", secret=_ODD_WORD)

# "the passwords are SECRET and SECRET", or "the pass is SECRET"
_AND = ",? (?:and |or )?"
_LIST = _rule(lead=r"\b(?:passwords (?:are|were)|pass is):? ", secret=f"{_ODD_WORD}(?:{_AND}{_ODD_WORD})*")

# "use SECRET as the password"
_CALLED_A_PASSWORD = rf"\S{{6,99}} (?:is|as) (?:\w{{1,20}} ){{1,3}}(?:{_PASSWORD})"
_EARLIER_WORD = _rule(lead=rf"(?<!\S)(?={_CALLED_A_PASSWORD})", secret=_ODD_WORD)

# ghp_SECRET, and other keys that start with their issuer's mark. Chinese puts no space before one.
_ISSUER = "(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|AIza|A[KS]IA|eyJ)"
_ISSUED_KEY = _rule(lead="", secret=rf"(?a-i:\b{_ISSUER}[\w.-]{{16,}})")

# In the order in which they apply. A URL and a header come first, since a later rule would take only a part of them.
_RULES = (
    _URL,
    _ELEMENT,
    _HEADER,
    _BEARER,
    _SETTING,
    _OPTION,
    _NEXT_WORD,
    _LATER_WORD,
    _LIST,
    _EARLIER_WORD,
    _LOGIN,
    _ISSUED_KEY,
)

# A secret with no name or mark beside it is known by its randomness.
_LONG_WORD = re.compile(r"[A-Za-z0-9+/_=-]{20,}")
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")
_NAMED_HASH = re.compile(r"(?i)\b(?:commits?|sha\d*|hash|revision|blob|tree|uuid)\W{1,3}[0-9a-f-]{32,64}\b[\w/-]*$")


def redacted(text: str) -> str:
    text = _PRIVATE_KEY.sub(_REDACTED, text)
    text = _redact_sentences(text)
    for rule in _RULES:
        text = rule.sub(rf"\g<lead>{_REDACTED}", text)
    return _LONG_WORD.sub(_redact_if_random, text)


def redacted_start(text: str, length: int) -> str:
    """Return the first `length` characters of the redacted text, and an ellipsis if it has more."""
    clean = redacted(text[: length + _MARGIN])
    if len(clean) <= length:
        return clean
    return clean[:length] + "…"


def _redact_sentences(text: str) -> str:
    """Redact what a sentence gives as a secret, as in "the password for staging is SECRET"."""
    parts = []
    copied = 0
    for match in _SENTENCE.finditer(text):
        if match.end() >= copied and _gives_a_secret(match):
            parts += [text[copied : match.end()], _REDACTED]
            copied = match.end() + len(_secret_in(match))
    return "".join(parts) + text[copied:]


def _gives_a_secret(match: re.Match[str]) -> bool:
    value, between, link = match["value"], match["between"], match["link"].strip().lower()
    if not between and link in (":", "="):
        return _sets_several_words(match)
    if between and not _WHOSE.match(between):  # the subject is another, as in "the password form is ugly"
        return False
    if re.match(rf"{_ODD_WORD}|[\"'`]", value):
        return True
    if match["name"].lower() == "token" and re.match(r"[a-z]{1,11}\b", value):  # no token is an ordinary word
        return False
    says_what_it_is = link != "to" or match["verb"]  # unlike "send the password to Ann"
    return bool(says_what_it_is) and not _is_ordinary(value)


def _sets_several_words(match: re.Match[str]) -> bool:
    """Return whether a setting gives a password of several words. `_SETTING` would take only the first."""
    return _is_password(match) and bool(_UNQUOTED_WORDS.match(match["value"])) and not match[0].endswith("=")


def _is_password(match: re.Match[str]) -> bool:
    return bool(re.fullmatch(_PASSWORD, match["name"], re.IGNORECASE))


def _is_ordinary(clause: str) -> bool:
    """Return whether `clause` reads as "correct" or "stored in plain text", and not as "correct horse battery"."""
    first, *rest = clause.rstrip(".,;!?)\"'").split() or [""]
    return bool(_STATE.fullmatch(first)) and (len(rest) < 2 or any(map(_STATE.fullmatch, rest)))


def _secret_in(match: re.Match[str]) -> str:
    """Return the part of the value that is secret. A password of plain words goes on to the end of its clause."""
    value = match["value"]
    if value[0] in "\"'`":
        return value
    first, *rest = value.split()
    if not _is_password(match):
        return first
    if rest and not first.isalpha() and _SMALL_WORD.fullmatch(rest[0]):  # "hunter2 and then restart it"
        return first
    return value


def _redact_if_random(match: re.Match[str]) -> str:
    # Names and paths change between digits, capitals and small letters less often than keys do.
    word = match[0]
    changes = len(_CHANGE_OF_KIND.findall(word))
    with_label = match.string[max(0, match.start() - 12) : match.end()]
    if changes > len(word) / 5 and not _NAMED_HASH.search(with_label[:300]):
        return _REDACTED
    return word
