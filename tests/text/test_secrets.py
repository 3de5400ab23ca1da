"""Taking secrets out of a text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from instroute.text.secrets import redacted


@pytest.mark.parametrize(
    "template",
    [
        "my password is {}",
        '{{"client_secret": "two {}"}}',
        "export AWS_SECRET_ACCESS_KEY={}",
        "postgres://app:{}@db/x",
        "postgres://me@corp:{}@host",
        "amqp://me@corp.example:a@b/{}@host/x",
        "redis://:a#{}@host",
        "my password:\n{}",
        "my password is\r\n\r\n  {}",
        "password: |\n  {}",
        "the token:\n```text\n{}\n```",
        "Password:\n- {}",
        "login --token \\\n  {}",
        "Authorization:\n  Basic {}",
        'password := "two {}"',
        'password: str = "{}"',
        'var password string = "{}"',
        'if password === "{}"',
        "TOKEN ?= {}",
        "password <- '{}'",
        "'password' => '{}'",
        'env["API_KEY"] = "{}"',
        'secret = """two {}"""',
        "<password>{}</password>",
        "Authorization: Basic {}",
        "login --token {}",
        "curl -u app:{}",
        "mysql -u app -p{}",
        "**Password:** {}",
        "密码是{}",
        "用ghp_{}aaaaaaaaaaaaaaaa",
        "use 9fQ2xL7p{}Zr8Kd3Vb1",
        "-----BEGIN RSA PRIVATE KEY-----\n{}",
    ],
)
def test_what_looks_like_a_secret_is_taken_out(template):
    assert "hunter2" not in redacted(template.format("hunter2"))


@pytest.mark.parametrize(
    "text",
    [
        "$password = ConvertTo-SecureString 'hunter' -AsPlainText",
        '$password = (ConvertTo-SecureString -String "hunter")',
        "Connect-Server -Password hunter",
        "setx API_KEY hunter",
        "password: Optional[str] = 'hunter'",
        "password: str | None = 'hunter'",
        "password: SecretStr = 'hunter'",
        'val password: String? = "hunter"',
        'PASSWORD="a\\"b hunter"',
        "password\xa0:\xa0hunter",
    ],
)
def test_a_secret_is_found_past_a_type_a_cmdlet_or_an_escaped_quote(text):
    assert "hunter" not in redacted(text)


def test_ordinary_words_and_paths_are_kept():
    text = "Count tokens in src/instroute/plugins/memory/api.py, then fix the password reset in AccountSettingsView2"
    assert redacted(text) == text


def test_a_url_with_a_port_and_no_password_is_kept():
    text = "Open http://localhost:3000/@vite/client and https://example.com/@ann"
    assert redacted(text) == text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("reset the box, the password is hunter2", "reset the box, the password is #"),
        ("the password is hunter2 and then restart it", "the password is # and then restart it"),
        ("the password for the staging box is swordfish", "the password for the staging box is #"),
        ("the password, by the way, is hunter2", "the password, by the way, is #"),
        ("The password I use on db.example.com: hunter2", "The password I use on db.example.com: #"),
        ("the wifi password's hunter2", "the wifi password's #"),
        ("the password is now hunter2", "the password is now #"),
        ("the password was changed to hunter2", "the password was changed to #"),
        ("change the admin password to swordfish", "change the admin password to #"),
        ("set the password for root to hunter2", "set the password for root to #"),
        ("use hunter2 as the password", "use # as the password"),
        ("the passwords are hunter2, tiger33 and lion444 today", "the passwords are # today"),
        ("ssh to the box, the pass is hunter2", "ssh to the box, the pass is #"),
        ("log in with pw hunter2", "log in with pw #"),
        ("the token for staging is abc123def, try it", "the token for staging is # try it"),
        ("the password is wrong, the password is hunter2", "the password is wrong, the password is #"),
        ("the password is wrong, it is hunter2", "the password is wrong, it is #"),
        ("my passphrase is correct horse battery staple", "my passphrase is #"),
        ("my passphrase is the quick brown fox. Unlock it.", "my passphrase is # Unlock it."),
        ("passphrase: salt and pepper mill\nuser: ann", "passphrase: #\nuser: ann"),
        ("PASSWORD=swordfish npm start", "PASSWORD=# npm start"),
        ("stripeKey = 'hunter'", "stripeKey = #"),
        ('{"dbPass": "hunter"}', '{"dbPass": #'),
        ("clientSecretProd: hunter", "clientSecretProd: #"),
        ("my openaiKey is hunter", "my openaiKey is #"),
        ("postgres://app:12345/x@db/main", "postgres://app:#@db/main"),
        ("redis://:6379/a@cache", "redis://:#@cache"),
        ("https://ann:8080@example.com", "https://ann:#@example.com"),
    ],
)
def test_the_secret_goes_and_the_rest_stays(text, left):
    assert redacted(text) == left.replace("#", "[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "the token is expired",
        "fix the password reset form",
        'it says "the password is wrong", why?',
        "the token is garbage",
        "the password reset form is ugly",
        "the password is stored in plain text",
        "check that the password is correct, then log in",
        "the password is not being hashed",
        "the password is hashed with argon2id",
        "the token for the API is missing",
        "the API key is in .env",
        "the passwords are hashed, and the second pass is slower",
        "the token count is 5000",
        "send the password to Ann",
        "add a password field to LoginForm.tsx",
        "move the token to localStorage",
        "primaryKey: id, sort_key: date, tokenCount = 5, monkey: 1",
        "see http://127.0.0.1:8080/users/ann@example.com",
        "revert commit 3f2a9c1d4e5b6a7f8091a2b3c4d5e6f708192a3b",
    ],
)
def test_talk_about_secrets_is_kept(text):
    assert redacted(text) == text


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["password", "token", " is ", " for ", ":", "=", " ", "\n", "\xa0", "'", "x", "."])))
def test_a_setting_is_redacted_after_any_text(parts):
    assert "hunter2" not in redacted("".join(parts) + "\n.\nAPI_KEY=hunter2")
