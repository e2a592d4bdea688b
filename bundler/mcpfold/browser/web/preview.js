// The preview's controls. Whatever comes from the app is only ever set as text.
const WIDTHS = { narrow: "380px", chat: "720px", full: "100%" };
const TONES = ["#5865e0", "#22a58a", "#e8a23c", "#d9608c", "#4aa8dd", "#8b93a5"];
const MOST_SHOWN = 300;
const byId = (id) => document.getElementById(id);
const chosen = { host: "", theme: matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light", width: "chat" };
let state, app, waiting, toolResult;
let seen = [];
let liveFindings = [];

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

const post = async (path, body) => (await fetch(path, { method: "POST", body: JSON.stringify(body) })).json();
const bytes = (count) => (count < 1e3 ? `${count} B` : count < 1e6 ? `${(count / 1e3).toFixed(1)} kB` : `${(count / 1e6).toFixed(2)} MB`);

function showSwitch(name, values) {
  const option = (value) => {
    const input = Object.assign(make("input", ""), { type: "radio", name, value, checked: value === chosen[name] });
    return make("label", "", input, value.split(/[\\/]/).pop());
  };
  byId(`${name}s`).replaceChildren(...values.map(option));
}

function showFindings() {
  const { failure } = state;
  const findings = failure ? [{ ...failure, severity: "error", rule: "cannot build" }] : [...state.findings, ...liveFindings];
  const card = (finding) =>
    make(
      "li",
      finding.severity,
      make("p", "rule", finding.rule + (liveFindings.includes(finding) ? " · live" : "")),
      make("p", "", finding.message),
      make("p", "place", finding.place ?? `${finding.path}:${finding.line}:${finding.column}`),
      ...(finding.fix ? [make("pre", "", finding.fix)] : []),
    );
  const errors = findings.filter((finding) => finding.severity === "error").length;
  const [count, tone] = errors ? [errors, "error"] : [findings.length, findings.length ? "warning" : "good"];
  byId("findings").replaceChildren(...(count ? findings.slice(0, MOST_SHOWN).map(card) : [make("li", tone, "Nothing is blocked.")]));
  Object.assign(byId("status"), { className: tone, textContent: count ? `${count} ${tone}${count > 1 ? "s" : ""}` : "passes" });
}

function showSize() {
  const sizes = new Map();
  for (const { path, size } of state.embedded ?? []) {
    const label = path.match(/.*node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? path;
    sizes.set(label, (sizes.get(label) ?? 0) + size);
  }
  const parts = [...sizes].sort((one, other) => other[1] - one[1]).slice(0, TONES.length - 1);
  const rest = state.size - parts.reduce((sum, [, size]) => sum + size, 0);
  if (rest > 0) parts.push([sizes.size > parts.length ? "everything else" : "markup and helper", rest]);
  const toned = (element, index) => (element.style.setProperty("--tone", TONES[index]), element);
  const slice = ([label, size]) => Object.assign(make("span", ""), { title: label, style: `flex: ${size}` });
  byId("total").textContent = state.size ? bytes(state.size) : "";
  byId("bar").replaceChildren(...parts.map(slice).map(toned));
  byId("parts").replaceChildren(...parts.map(([label, size]) => make("li", "", make("span", "label", label), bytes(size))).map(toned));
}

function showMessage(sender, message) {
  const list = byId("messages");
  const brief = JSON.stringify(message.params ?? message.result ?? message.error ?? {}).slice(0, 200);
  const arrow = make("span", sender, sender === "app" ? "app → host" : "host → app");
  const summary = make("summary", "", arrow, make("b", "", String(message.method ?? `reply ${message.id}`)), brief);
  list.append(make("li", "", make("details", "", summary, make("pre", "", JSON.stringify(message, null, 2).slice(0, 20000)))));
  if (list.children.length > MOST_SHOWN) list.firstChild.remove();
  list.scrollTop = list.scrollHeight;
}

async function onWitness(event) {
  if (seen.length >= MOST_SHOWN) return;
  const [asked, count] = [seen, seen.push(event)];
  const findings = await post("/seen", { host: chosen.host, seen });
  if (asked !== seen || count !== seen.length) return;
  liveFindings = findings;
  showFindings();
}

function applyLook() {
  document.documentElement.style.colorScheme = chosen.theme;
  byId("view").style.width = WIDTHS[chosen.width];
  app?.changeContext({ theme: chosen.theme });
}

function show() {
  chosen.host = state.host;
  [seen, liveFindings] = [[], []];
  byId("name").textContent = state.name;
  showSwitch("host", state.hosts);
  showFindings();
  showSize();
  app?.unmount();
  if (state.failure) return;
  toolResult ??= state.toolResult;
  byId("result").value ||= JSON.stringify(toolResult ?? { content: [], structuredContent: {} }, null, 2);
  byId("messages").replaceChildren();
  app = mountApp(byId("view"), {
    ...state.frame,
    url: `${state.frame.url}?${new URLSearchParams({ host: chosen.host })}`,
    theme: chosen.theme,
    toolInput: state.toolInput,
    toolResult,
    askServer: (method, params) => post("/server", { method, params }),
    onWitness,
    onMessage: showMessage,
    onResize: (size) => (byId("view").style.height = `${Math.min(Math.max(Number(size?.height) || 420, 60), 6000)}px`),
  });
}

// The server answers when the app has been rebuilt.
async function follow() {
  waiting?.abort();
  const { signal } = (waiting = new AbortController());
  for (let after = ""; !signal.aborted; ) {
    try {
      const answer = await (await fetch(`/state?${new URLSearchParams({ host: chosen.host, after })}`, { signal })).json();
      if (answer.unchanged) continue;
      [state, after] = [answer, answer.version];
      show();
    } catch {
      if (signal.aborted) return;
      Object.assign(byId("status"), { className: "warning", textContent: "stopped" });
      after = "";
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  }
}

byId("switches").onchange = ({ target }) => {
  chosen[target.name] = target.value;
  if (target.name === "host") follow();
  else applyLook();
};

byId("send").onclick = () => {
  try {
    toolResult = JSON.parse(byId("result").value);
    byId("result-problem").textContent = "";
    app?.sendResult(toolResult);
  } catch (error) {
    byId("result-problem").textContent = error.message;
  }
};

showSwitch("theme", ["light", "dark"]);
showSwitch("width", Object.keys(WIDTHS));
applyLook();
follow();
