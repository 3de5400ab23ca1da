import json

from instroute.storage.json_comments import blank_comments, blank_trailing_commas, find_comments

TEXT = '// top\r\n{/* a\nb */ "url": "http://x/*,]\\"", "list": [1, // last\n],}'


def test_comments_and_trailing_commas_go_and_strings_stay():
    plain = blank_trailing_commas(blank_comments(TEXT))
    assert json.loads(plain) == {"url": 'http://x/*,]"', "list": [1]}


def test_offsets_and_lines_stay():
    plain = blank_trailing_commas(blank_comments(TEXT))
    assert list(map(len, plain.split("\n"))) == list(map(len, TEXT.split("\n")))


def test_an_unclosed_comment_stays():
    assert blank_comments("{} /* a // b") == "{} /* a // b"


def test_comments_are_found_outside_strings():
    assert find_comments(TEXT) == ["// top", "/* a\nb */", "// last"]
