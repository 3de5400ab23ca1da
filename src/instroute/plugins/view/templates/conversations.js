// The list of conversations, and the timeline of the chosen one.

const conversations = readData("conversations-data");
const KINDS = { start: "Start", prompt: "Prompt", call: "Call", compaction: "Compaction", turn_end: "End of turn" };
const timeFormat = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });

function startTime(conversation) {
  const date = new Date(conversation.started * 1000);
  return date > 0 ? timeFormat.format(date) : "No date";
}

function change(conversation) {
  const tone = conversation.saved < 0 ? "cost" : "saving";
  return element("span", conversation.saved ? tone : "", conversation.change);
}

function momentHeading(moment) {
  const heading = element("p", "heading", element("b", "", KINDS[moment.kind]));
  if (moment.held) {
    heading.append(element("span", "badge cost", moment.kind === "call" ? "held" : "made to go on"));
  }
  const tokens = moment.tokens ? `${counted(moment.tokens, "token")} sent · ` : "";
  heading.append(element("span", "hint", `${tokens}request ${number(moment.request + 1)}`));
  return heading;
}

/** Make a line for each rule in `reasons`, which are pairs of a name and a reason. */
function reasonLines(reasons, tone, lead) {
  return reasons.map(([name, why]) => {
    const rule = element("a", `badge ${tone}`, name);
    rule.href = `#library?${new URLSearchParams({ rule: name })}`;
    return element("p", "reason", rule, ` ${lead} ${why}`);
  });
}

function unsentLines(moment) {
  const lines = reasonLines(moment.unsent, "neutral", "did not come, because");
  const rest = element("p", "reason", `${lines.length ? "The rest have less" : "They have nothing"} in common with this prompt.`);
  const summary = element("summary", "hint", "Why did other rules not come?");
  const details = element("details", "", summary, ...lines, rest);
  details.open = moment.unsent.some(([name]) => name === byId("rule-filter").value);
  return details;
}

function timelineLine(moment) {
  if (moment.kind === "gap") {
    return element("li", "gap hint", moment.text);
  }
  const line = element("li", moment.kind, momentHeading(moment));
  line.classList.toggle("sent", moment.sent.length > 0);
  line.classList.toggle("held", moment.held);
  line.dataset.request = moment.request;
  line.tabIndex = -1;
  if (moment.text) {
    line.append(element("p", "text", moment.text));
  }
  const holders = new Set(moment.holds.map(([name]) => name));
  line.append(
    ...reasonLines(moment.holds, "cost", "held the agent, because"),
    ...reasonLines(moment.sent.filter(([name]) => !holders.has(name)), "", "arrived, brought by"),
    ...reasonLines(moment.named, "neutral", "was only named, because"),
  );
  if (moment.kind === "prompt") {
    line.append(unsentLines(moment));
  }
  return line;
}

function showConversation(conversation) {
  const facts = [startTime(conversation), ...conversation.facts, conversation.id];
  byId("conversation").replaceChildren(
    element("h3", "", conversation.title),
    element("p", "hint", facts.filter(Boolean).join(" · ")),
    element("p", "hint", change(conversation), `. Instruction tokens in the mean request: ${conversation.tokens}.`),
    element("ol", "timeline", ...conversation.timeline.map(timelineLine)),
  );
  markCurrent(byId("conversation-list"), conversation);
}

function conversationChoice(conversation) {
  const holds = conversation.timeline.filter((moment) => moment.holds.length).length;
  const details = [startTime(conversation), holds ? counted(holds, "hold") : "", change(conversation)];
  return choice(conversation, details.map((one) => element("span", "", one)), showConversation, byId("conversation"));
}

function passesFilters({ id, timeline }, words, rule, held) {
  const text = fold([id, ...timeline.map((moment) => moment.text)].join(" "));
  const keys = held ? ["holds"] : ["holds", "sent", "named", "unsent"];
  const names = timeline.flatMap((moment) => keys.flatMap((key) => moment[key].map(([name]) => name)));
  const hasRule = rule ? names.includes(rule) : !held || names.length > 0;
  return hasRule && words.every((word) => text.includes(word));
}

/** List the conversations that pass the filters, and show the one with `id`, or else the first. */
function listConversations(id) {
  const words = fold(byId("conversation-search").value).split(/\s+/);
  const rule = byId("rule-filter").value;
  const held = byId("held-filter").checked;
  const found = conversations.filter((conversation) => passesFilters(conversation, words, rule, held));
  const list = byId("conversation-list");
  list.replaceChildren(...found.map(conversationChoice));
  byId("conversation-count").textContent = `${number(found.length)} of ${number(conversations.length)}`;
  byId("conversation").hidden = !found.length;
  if (found.length) {
    showConversation(found.find((conversation) => conversation.id === id) ?? found[0]);
  }
  scrollToCurrent(list);
}

function filterConversations() {
  const held = byId("held-filter").checked ? "1" : "";
  remember({ q: byId("conversation-search").value, rule: byId("rule-filter").value, held, id: "", at: "" });
  listConversations();
  scrollTo(0, 0);
}

function openConversations(choices) {
  byId("conversation-search").value = choices.get("q") ?? "";
  byId("rule-filter").value = choices.get("rule") ?? "";
  byId("held-filter").checked = choices.has("held");
  listConversations(choices.get("id"));
  const holds = [...byId("conversation").querySelectorAll(".held")];
  holds.find((line) => line.dataset.request === choices.get("at"))?.focus();
}

if (byId("conversation")) {
  openers.conversations = openConversations;
  byId("conversation-search").closest(".search").addEventListener("input", filterConversations);
}
