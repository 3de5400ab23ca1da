// Searching the notes, and showing one with its neighbours in time.

const notes = readData("notes-data"); // latest first
const stems = new Map(readData("stems-data"));
const PAGE_SIZE = 50;
const NEIGHBOURS = 2; // on each side
const UNSPACED = "\\u0e00-\\u109f\\u1780-\\u17ff\\u2e80-\\ua4cf\\uac00-\\ud7ff"; // scripts such as Thai and Japanese
const WORD = new RegExp(`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+`, "gu");
const MAX_ENDING = 4; // letters
let postings; // for each term, its weight in each note that has it; made at the first search
let matches = [];
let currentNote;

/** Return the stems of a text's words. A script without spaces has pairs of characters in their place. */
function terms(text) {
  return [...fold(text).matchAll(WORD)].flatMap(([word, unspaced]) => {
    if (unspaced?.length > 1) {
      return [...unspaced.slice(1)].map((character, at) => unspaced[at] + character);
    }
    return (stems.get(word) ?? word) || [];
  });
}

function indexNotes() {
  const index = new Map();
  for (const note of notes) {
    const rest = [note.id, note.file.split("/").pop(), note.values, note.text].join("\n");
    for (const [text, weight] of [[rest, 1], [note.title, 2]]) {
      for (const term of terms(text)) {
        index.set(term, (index.get(term) ?? new Map()).set(note, weight));
      }
    }
  }
  return index;
}

/** The page has no stemmer, so a word that no note has stands for its other forms, or is still being typed. */
function knownForms(term) {
  if (postings.has(term)) {
    return [term];
  }
  const isStem = (known) => known.length > 3 && term.length - known.length <= MAX_ENDING && term.startsWith(known);
  return [...postings.keys()].filter((known) => known.startsWith(term) || isStem(known));
}

/** Find the notes that have any of the words. As in `memory search`, a rare word counts most. */
function findNotes(query) {
  const wanted = terms(query);
  if (!wanted.length) {
    return notes.filter((note) => fold(note.title).includes(fold(query.trim())));
  }
  postings ??= indexNotes();
  const scores = new Map();
  for (const term of new Set(wanted.flatMap(knownForms))) {
    const rarity = Math.log(1 + notes.length / postings.get(term).size);
    for (const [note, weight] of postings.get(term)) {
      scores.set(note, (scores.get(note) ?? 0) + weight * rarity);
    }
  }
  return notes.filter((note) => scores.has(note)).sort((one, other) => scores.get(other) - scores.get(one));
}

function noteChoice(note) {
  return choice(note, [note.day, element("span", "", note.type)], showNote, byId("note"));
}

function neighbours(note) {
  const position = notes.indexOf(note);
  const near = notes.slice(Math.max(position - NEIGHBOURS, 0), position + NEIGHBOURS + 1).reverse();
  const list = element("ol", "choices neighbours", ...near.map(noteChoice));
  markCurrent(list, note);
  return list;
}

function showNote(note) {
  const tags = note.tags.flatMap((tag) => [" ", element("span", "badge", tag)]);
  const source = note.isCut ? `This is only its start. The rest is in ${note.file}` : note.file;
  byId("note").replaceChildren(
    element("h3", "", note.title),
    element("p", "hint", `${note.day} · ${note.type} · ${note.id} `, ...tags),
    element("p", "body", note.text),
    element("p", "hint", source),
    element("h4", "", "Before and after"),
    neighbours(note),
  );
  currentNote = note;
  markCurrent(byId("note-list"), note);
}

function listMoreNotes() {
  const list = byId("note-list");
  const next = matches.slice(list.children.length, list.children.length + PAGE_SIZE);
  list.append(...next.map(noteChoice));
  markCurrent(list, currentNote);
  const isComplete = list.children.length === matches.length;
  const shown = isComplete ? "" : `${number(list.children.length)} of `;
  const count = shown + counted(matches.length, "note");
  byId("note-count").textContent = matches.length ? count : "No note has any of these words.";
  byId("more-notes").hidden = isComplete;
}

/** List the notes that the search finds, and show the one with `id`, or else the first. */
function listNotes(id) {
  matches = findNotes(byId("note-search").value);
  byId("note-list").replaceChildren();
  listMoreNotes();
  const chosen = notes.find((note) => note.id === id) ?? matches[0];
  byId("note").hidden = !chosen;
  if (chosen) {
    showNote(chosen);
  }
  scrollToCurrent(byId("note-list"));
}

function searchNotes() {
  remember({ q: byId("note-search").value, id: "" });
  listNotes();
  scrollTo(0, 0);
}

function openNotes(choices) {
  byId("note-search").value = choices.get("q") ?? "";
  listNotes(choices.get("id"));
}

if (byId("note")) {
  openers.notes = openNotes;
  byId("note-search").addEventListener("input", searchNotes);
  byId("more-notes").addEventListener("click", listMoreNotes);
}
