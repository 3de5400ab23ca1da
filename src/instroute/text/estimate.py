"""Estimating tokens in the hook, where loading the tokenizer would be too slow."""

_MARKS = b"0123456789.,:;/\\-_()[]{}\"'`\n"
_TYPICAL_EXCESS = 1.3  # of the estimate over cl100k_base: the median on 45 large code files


def estimate_tokens(text: str) -> int:
    """Estimate the tokens in `text`. The estimate errs high on prose and code, in any script."""
    ascii_part = text.encode("ascii", "ignore")
    ascii_count = len(ascii_part)
    other_count = len(text) - ascii_count
    mark_count = ascii_count - len(ascii_part.translate(None, _MARKS))
    # Four letters make a token. A digit or a mark counts as three letters, and any other script's character as eight.
    return (ascii_count + mark_count * 2) // 4 + other_count * 2 + 1


def likely_tokens(text: str) -> int:
    """Estimate the tokens in `text` without erring high. Use this to report a saving, and not to keep to a budget."""
    return round(estimate_tokens(text) / _TYPICAL_EXCESS)
