"""Reading the files that users write: instructions, keymaps and config.yaml."""

from instroute.values import Value

SECTION_GAP = "\n\n"  # between the pieces of a reply; a section's token count includes one


class Section(Value):
    """A heading and its text."""

    text: str
    tokens: int
    digest: str  # "HEADING:TEXT", so that an edited section can be told from a new one
    under: str  # the headings above it
    under_tokens: int
    terms: str  # its stems, with a space on each side of each
    title_terms: str
