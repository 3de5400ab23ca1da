// The list of conversations, and the timeline of the chosen one.

const conversations = readData("conversations-data");
const KINDS = { start: "Start", prompt: "Prompt", call: "Call", compaction: "Compaction", turn_end: "End of turn" };
const timeFormat = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });

function startTime(conversation) {
  const date = new Date(conversation.started * 1000);
  return date > 0 ? timeFormat.format(date) : "No date";
}

function tokenChange({ tokensSaved }) {
  if (tokensSaved < 0) {
    return element("span", "cost", `${counted(-tokensSaved, "token")} more`);
  }
  if (!tokensSaved) {
    return element("span", "", "No change");
  }
  return element("span", "saving", `${counted(tokensSaved, "token")} fewer`);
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

function timelineLine(moment) {
  if (moment.kind === "gap") {
    return element("li", "gap hint", moment.text);
  }
  const line = element("li", moment.kind, momentHeading(moment));
  line.classList.toggle("sent", moment.sent.length > 0);
  line.classList.toggle("held", moment.held);
  if (moment.text) {
    line.append(element("p", "text", moment.text));
  }
  for (const [name, why] of moment.sent) {
    line.append(element("p", "reason", element("span", "badge", name), ` trigger: ${why}`));
  }
  for (const [name, commands] of moment.missing) {
    const listed = commands.flatMap((command) => [" ", element("code", "", command)]);
    line.append(element("p", "reason", element("span", "badge cost", name), " had not run", ...listed));
  }
  return line;
}

function holdLine({ name, call, why }) {
  const subject = call ? element("code", "", call) : "the end of a turn";
  return element("p", "reason", element("span", "badge cost", name), " held ", subject, `: ${why}`);
}

function showConversation(position) {
  const conversation = conversations[position];
  const facts = [
    startTime(conversation),
    conversation.host,
    counted(conversation.prompts, "prompt"),
    counted(conversation.requests, "request"),
  ];
  const tokens = `${number(conversation.tokensWith)} with instroute, ${number(conversation.tokensWithout)} without`;
  byId("conversation").replaceChildren(
    element("h3", "", conversation.title),
    element("p", "hint", facts.filter(Boolean).join(" · ")),
    element("p", "hint", tokenChange(conversation), ` in the mean request: ${tokens}`),
    ...conversation.holds.map(holdLine),
    element("ol", "timeline", ...conversation.timeline.map(timelineLine)),
  );
  markCurrent(byId("conversation-list"), position);
}

function conversationChoice(conversation, position) {
  const details = [startTime(conversation), tokenChange(conversation)];
  return choice(position, conversation.title, details, showConversation, byId("conversation"));
}

if (byId("conversation")) {
  byId("conversation-list").append(...conversations.map(conversationChoice));
  showConversation(0);
}
