// The tabs, and what the other scripts share. All of them are joined into one module.

/** Make an element. A child that is a string becomes a text node, so nothing is ever read as markup. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function byId(id) {
  return document.getElementById(id);
}

function readData(id) {
  return JSON.parse(byId(id).textContent);
}

function number(value) {
  return value.toLocaleString("en");
}

function counted(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** Drop case, and the accents of Latin and Greek letters. */
function fold(text) {
  const bare = text.toLowerCase().normalize("NFKD").replace(/(?<=[a-zα-ωе])[\u0300-\u036f]+/g, "");
  return bare.normalize("NFC");
}

/** Return the tab and the choices that the address names, as in "#conversations?id=a1&at=12". */
function place() {
  const [tab, choices] = location.hash.slice(1).split("?");
  return { tab, choices: new URLSearchParams(choices) };
}

/** Put choices in the address, so that a reload keeps them. An empty one is removed. */
function remember(changes) {
  const { tab, choices } = place();
  for (const [key, value] of Object.entries(changes)) {
    value ? choices.set(key, value) : choices.delete(key);
  }
  history.replaceState(null, "", `#${tab}?${choices}`);
}

/** Make a list's row, which shows `item` in the pane beside it. */
function choice(item, details, show, pane) {
  const button = element("button", "", element("span", "title", item.title), element("span", "hint", ...details));
  button.dataset.id = item.id;
  button.addEventListener("click", () => {
    show(item);
    remember({ id: item.id, at: "" });
    reveal(pane);
  });
  return element("li", "", button);
}

function markCurrent(list, item) {
  for (const button of list.querySelectorAll("button")) {
    button.setAttribute("aria-current", button.dataset.id === item?.id);
  }
}

/** Scroll a list, and not the page, to its chosen row. */
function scrollToCurrent(list) {
  const row = list.querySelector("[aria-current=true]");
  list.parentElement.scrollTop = (row?.offsetTop ?? 0) - list.offsetTop;
}

/** Give an element the keys, and bring its top into view: in a narrow window a pane is below its list. */
function reveal(target) {
  target.focus({ preventScroll: true });
  const top = target.getBoundingClientRect().top;
  if (top < 0 || top > innerHeight / 2) {
    target.scrollIntoView();
  }
}

// For each tab, a function that shows the choices in the address. The other scripts add theirs.
const openers = {
  library(choices) {
    const row = [...document.querySelectorAll("[data-rule]")].find((one) => one.dataset.rule === choices.get("rule"));
    row?.focus();
  },
};

function showPlace() {
  const { tab, choices } = place();
  const links = [...document.querySelectorAll("nav a")];
  const current = links.find((link) => link.hash === `#${tab}`) ?? links[0];
  for (const link of links) {
    link.setAttribute("aria-current", link === current ? "page" : "false");
  }
  for (const section of document.querySelectorAll("[data-tab]")) {
    section.hidden = `#${section.dataset.tab}` !== current.hash;
  }
  scrollTo(0, 0);
  openers[current.hash.slice(1)]?.(choices);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", showPlace);
addEventListener("DOMContentLoaded", showPlace);
