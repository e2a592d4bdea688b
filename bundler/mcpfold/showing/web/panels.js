// Draws the preview's panels. Whatever comes from the app or its server is only ever set as text.
const TONES = ["#5865e0", "#22a58a", "#e8a23c", "#d9608c", "#4aa8dd", "#8b93a5"];
const MOST_SHOWN = 300;
const byId = (id) => document.getElementById(id);
const bytes = (count) => (count < 1e3 ? `${count} B` : count < 1e6 ? `${(count / 1e3).toFixed(1)} kB` : `${(count / 1e6).toFixed(2)} MB`);

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

// What has not changed is left alone, so that it keeps the focus and any selected text.
const drawn = new Map();
function redraw(id, data, children) {
  if (drawn.get(id) === JSON.stringify(data)) return;
  drawn.set(id, JSON.stringify(data));
  byId(id).replaceChildren(...children());
}

function showSwitch(name, values, chosen) {
  const option = (value) => make("label", "", Object.assign(make("input", ""), { type: "radio", name, value }), value.split(/[\\/]/).pop());
  redraw(`${name}s`, values, () => values.map(option));
  for (const input of byId(`${name}s`).elements) input.checked = input.value === chosen;
}

function showViews(names, chosen) {
  redraw("views", names, () => names.map((name) => new Option(name)));
  Object.assign(byId("views"), { value: chosen, hidden: names.length < 2 });
  byId("name").textContent = names.length === 1 ? chosen : "";
}

const showStatus = (className, textContent) => Object.assign(byId("status"), { className, textContent });

function showFindings(findings, isFinal) {
  const card = (finding) =>
    make(
      "li",
      finding.severity,
      make("p", "rule", finding.rule + (finding.isLive ? " · live" : "")),
      make("p", "message", finding.message),
      make("p", "place", finding.place ?? `${finding.path}:${finding.line}:${finding.column}`),
      ...(finding.why ? [make("p", "why", finding.why)] : []),
      ...(finding.fix ? [make("pre", "", finding.fix)] : []),
    );
  const errors = findings.filter((finding) => finding.severity === "error").length;
  const [count, tone] = errors ? [errors, "error"] : [findings.length, findings.length ? "warning" : "good"];
  const nothing = () => (isFinal ? make("li", "good", "Nothing is wrong so far.") : make("li", "waiting", "The app is starting."));
  redraw("findings", [findings, isFinal], () => (count ? findings.slice(0, MOST_SHOWN).map(card) : [nothing()]));
  if (isFinal) showStatus(tone, count ? `${count} ${tone}${count > 1 ? "s" : ""}` : "passes");
  else showStatus("waiting", "running");
}

function showSize(total = 0, embedded = []) {
  const sizes = new Map();
  for (const { path, size } of embedded) {
    const label = path.match(/.*node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? path;
    sizes.set(label, (sizes.get(label) ?? 0) + size);
  }
  const parts = [...sizes].sort((one, other) => other[1] - one[1]).slice(0, TONES.length - 1);
  const rest = total - parts.reduce((sum, [, size]) => sum + size, 0);
  if (rest > 0) parts.push([sizes.size > parts.length ? "everything else" : sizes.size ? "markup and helper" : "the page", rest]);
  const toned = (element, index) => (element.style.setProperty("--tone", TONES[index]), element);
  const slice = ([label, size]) => Object.assign(make("span", ""), { title: label, style: `flex: ${size}` });
  byId("total").textContent = total ? bytes(total) : "";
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

function showStderr(text) {
  if (byId("stderr").textContent === text) return;
  byId("stderr-panel").hidden = !text;
  byId("stderr").textContent = text;
  byId("stderr").scrollTop = byId("stderr").scrollHeight;
}
