"""Searching the index. A user's text reaches SQL only as a parameter.

FTS5 finds the candidates. They are then ranked more finely: by field, by word pairs, and by how early a word comes.
"""

import math
from typing import NamedTuple

from instroute.plugins.memory.answers import NoteInfo
from instroute.plugins.memory.note_index import NoteIndex, Stems
from instroute.plugins.memory.queries import select_notes
from instroute.text.words import pairs, terms

_BM25 = "bm25(terms, 3, 3, 0.5, 0.25)"  # title, about, headings, body
_CANDIDATES = 30
_QUERY_CHARACTERS = 10_000
_QUERY_TERMS = 128
_MIN_MATCHED_TERMS = 2
_MAX_MATCHED_TERMS = 32
_POSTINGS_BUDGET = 8000  # ranking takes time for each note that has a term, so the commonest terms are left out
_TEMPLATES = ("tag", "type:template")
# The value itself, or one under it. "0" is the character after "/", and the range lets SQLite use its index.
_HAS_ATTRIBUTE = """
number IN (
    SELECT number FROM marks
    WHERE kind = ? AND value >= ? AND value < ? || '0' AND (value = ? OR value >= ? || '/')
)
"""
_PAIR_WEIGHT = 0.4
_EARLY_BONUS = 0.25
_EARLY_CHARACTERS = 600


class Filters(NamedTuple):
    attributes: list[tuple[str, str]]  # kinds and values; a note must have each, or something under it
    since: str  # a day, or empty


def search_notes(index: NoteIndex, query: str, filters: Filters, limit: int) -> list[NoteInfo]:
    query_terms = terms(query[:_QUERY_CHARACTERS])[:_QUERY_TERMS]
    frequencies = _document_frequencies(index, query_terms)
    if not frequencies:
        return _match_id_or_title(index, query, filters, limit)
    candidates = _match_terms(index, _rarest_terms(frequencies), filters, max(limit, _CANDIDATES))
    (note_count,) = index.db.execute("SELECT count(*) FROM notes").fetchone()
    ranked = _rerank(index, candidates, _phrase_weights(query_terms, frequencies, note_count))
    return sorted(ranked[:limit], key=lambda note: note.status == "replaced")


def _document_frequencies(index: NoteIndex, query_terms: list[str]) -> dict[str, int]:
    """Count the notes that have each term. A term that none has is left out."""
    frequencies = {}
    for term in sorted(set(query_terms)):
        row = index.db.execute("SELECT doc FROM vocabulary WHERE term = ?", (term,)).fetchone()
        if row:
            frequencies[term] = row[0]
    return frequencies


def _rarest_terms(frequencies: dict[str, int]) -> list[str]:
    rarest_first = sorted(frequencies, key=lambda term: frequencies[term])
    kept: list[str] = []
    postings = 0
    for term in rarest_first[:_MAX_MATCHED_TERMS]:
        postings += frequencies[term]
        if postings > _POSTINGS_BUDGET and len(kept) >= _MIN_MATCHED_TERMS:
            break
        kept.append(term)
    return kept


def _match_id_or_title(index: NoteIndex, query: str, filters: Filters, limit: int) -> list[NoteInfo]:
    """Search for a query with no indexed word: an id, symbols or small words. An empty one lists the latest notes."""
    text = query.strip().encode("utf-8", "replace").decode()  # SQLite refuses a lone surrogate
    condition, parameters = _condition_for(filters)
    source = f"""
        notes WHERE {condition} AND (id = ? OR instr(lower(title), lower(?)))
        ORDER BY date DESC, id LIMIT ?
    """
    return select_notes(index, source, *parameters, text, text, limit)


def _match_terms(index: NoteIndex, wanted: list[str], filters: Filters, limit: int) -> list[NoteInfo]:
    """Return FTS5's best notes with any of the terms."""
    expression = " OR ".join(f'"{term}"' for term in wanted)
    matches = f"SELECT rowid AS number, {_BM25} AS score FROM terms WHERE terms MATCH ?"
    if not filters.attributes and not filters.since:
        matches += " AND +rowid NOT IN (SELECT number FROM notes WHERE is_template)"
        matches += f" ORDER BY score LIMIT {int(limit)}"  # so that only the best are joined
    condition, parameters = _condition_for(filters)
    source = f"""
        ({matches}) CROSS JOIN notes USING (number) WHERE {condition}
        ORDER BY score, date DESC LIMIT ?
    """
    return select_notes(index, source, expression, *parameters, limit)


def _condition_for(filters: Filters) -> tuple[str, list[str]]:
    """Return the SQL condition for the filters, and its parameters."""
    sql = "id IS NOT NULL AND date >= ?"
    parameters = [filters.since]
    if _TEMPLATES not in filters.attributes:
        sql += " AND NOT is_template"
    for kind, value in filters.attributes:
        if (kind, value) == _TEMPLATES:
            sql += f" AND (is_template OR {_HAS_ATTRIBUTE})"
        else:
            sql += f" AND {_HAS_ATTRIBUTE}"
        parameters += [kind, value, value, value, value]
    return sql, parameters


def _rerank(index: NoteIndex, candidates: list[NoteInfo], weights: dict[str, float]) -> list[NoteInfo]:
    if not candidates:
        return []
    select = "SELECT terms.* FROM notes JOIN terms ON terms.rowid = number WHERE id = ?"
    stems = {}
    for note in candidates:
        row = index.db.execute(select, (note.id,)).fetchone() or ()  # another process may have just removed it
        stems[note] = Stems(*row)
    mean_length = sum(len(one.body) for one in stems.values()) / len(stems) + 1
    return sorted(candidates, key=lambda note: -_score(stems[note], weights, mean_length))


def _phrase_weights(query_terms: list[str], frequencies: dict[str, int], note_count: int) -> dict[str, float]:
    """Weigh each term, and each pair of neighbouring terms, by rarity. Spaces around a key make it match whole."""
    rarity = {}
    weights = {}
    for term, frequency in frequencies.items():
        rarity[term] = math.log((note_count + 1) / (frequency + 0.5)) + 0.2
        weights[f" {term} "] = rarity[term]
    for pair in pairs(query_terms):
        first, second = pair.split()
        if first in rarity and second in rarity:
            weights[f" {pair} "] = _PAIR_WEIGHT * (rarity[first] + rarity[second])
    return weights


def _score(candidate: Stems, weights: dict[str, float], mean_length: float) -> float:
    body = f" {candidate.body} "
    length_factor = 0.4 + 0.6 * len(body) / mean_length
    # Each field has its text, its weight, and its saturation: the count at which a term gets half of that weight.
    fields = (
        (f" {candidate.title} ", 0.5, 0.3),
        (f" {candidate.about} ", 1, 0.5),
        (f" {candidate.headings} ", 0.15, 1),
        (body, 1, 2 * length_factor),
    )
    opening = body[:_EARLY_CHARACTERS]
    score = 0.0
    for phrase, weight in weights.items():
        strength = 0.0
        for text, field_weight, saturation in fields:
            count = text.count(phrase)
            strength += field_weight * count / (count + saturation)
        if phrase in opening:
            strength += _EARLY_BONUS
        score += weight * strength
    return score
