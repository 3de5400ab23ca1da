// Searching the notes, and showing one with its neighbours in time.

const notes = readData("notes-data"); // latest first
const PAGE_SIZE = 50;
const NEIGHBOURS = 2; // on each side
let searchable; // made at the first search
let matches = []; // positions in `notes`
let currentNote;

/** Drop case and accents. */
function fold(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
}

function searchableNote(note) {
  const rest = [note.id, note.day, note.type, ...note.tags, note.text];
  return { title: fold(note.title), rest: fold(rest.join("\n")) };
}

/** Find the notes that contain every word. Those with them all in the title come first. */
function findNotes(query) {
  const words = fold(query).split(/\s+/).filter(Boolean);
  if (!words.length) {
    return [...notes.keys()];
  }
  searchable ??= notes.map(searchableNote);
  const inTitle = [];
  const elsewhere = [];
  searchable.forEach(({ title, rest }, position) => {
    const wanting = words.filter((word) => !title.includes(word));
    if (!wanting.length) {
      inTitle.push(position);
    } else if (wanting.every((word) => rest.includes(word))) {
      elsewhere.push(position);
    }
  });
  return [...inTitle, ...elsewhere];
}

function noteChoice(position, show) {
  const note = notes[position];
  return choice(position, note.title, [note.day, element("span", "", note.type)], show, byId("note"));
}

function showNeighbour(position) {
  showNote(position);
  byId("note").focus({ preventScroll: true }); // the button that had the focus is gone
}

function neighbours(position) {
  const list = element("ol", "choices neighbours");
  const oldest = Math.min(position + NEIGHBOURS, notes.length - 1);
  const latest = Math.max(position - NEIGHBOURS, 0);
  for (let other = oldest; other >= latest; other--) {
    list.append(noteChoice(other, showNeighbour));
  }
  markCurrent(list, position);
  return list;
}

function showNote(position) {
  const note = notes[position];
  const tags = note.tags.flatMap((tag) => [" ", element("span", "badge", tag)]);
  const source = note.isCut ? `This is only its start. The rest is in ${note.file}` : note.file;
  byId("note").replaceChildren(
    element("h3", "", note.title),
    element("p", "hint", `${note.day} · ${note.type} · ${note.id} `, ...tags),
    element("p", "body", note.text),
    element("p", "hint", source),
    element("h4", "", "Before and after"),
    neighbours(position),
  );
  currentNote = position;
  markCurrent(byId("note-list"), position);
}

function listMoreNotes() {
  const list = byId("note-list");
  const next = matches.slice(list.children.length, list.children.length + PAGE_SIZE);
  list.append(...next.map((position) => noteChoice(position, showNote)));
  markCurrent(list, currentNote);
  const isComplete = list.children.length === matches.length;
  const shown = isComplete ? "" : `${number(list.children.length)} of `;
  const count = shown + counted(matches.length, "note");
  byId("note-count").textContent = matches.length ? count : "No note has all these words. Try fewer.";
  byId("more-notes").hidden = isComplete;
}

function searchNotes() {
  matches = findNotes(byId("note-search").value);
  byId("note-list").replaceChildren();
  listMoreNotes();
  byId("note").hidden = !matches.length;
  if (matches.length) {
    showNote(matches[0]);
  }
}

if (byId("note")) {
  byId("note-search").addEventListener("input", searchNotes);
  byId("more-notes").addEventListener("click", listMoreNotes);
  searchNotes();
}
