"""Taking secrets out of a text."""

import pytest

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
