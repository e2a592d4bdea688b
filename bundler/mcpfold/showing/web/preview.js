// The preview's controls: shows the app, asks the server what its sightings amount to, and follows saves.
const WIDTHS = { narrow: "380px", chat: "720px", full: "100%" };
const LOOK_EVERY_MS = 1000;
const chosen = JSON.parse(sessionStorage.chosen ?? "{}");
const shown = {};
let state, app;
let showsAsked = 0;

function choose(changes) {
  sessionStorage.chosen = JSON.stringify(Object.assign(chosen, changes));
}

async function post(path, body) {
  const response = await fetch(path, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// What the person chose comes first, then the command line, then the system.
function applyLook() {
  const { isDark, width } = state?.asked ?? {};
  if (width) WIDTHS[width] = `${width}px`;
  shown.theme = chosen.theme ?? (isDark || matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  shown.width = chosen.width in WIDTHS ? chosen.width : String(width || "chat");
  showSwitch("theme", ["light", "dark"], shown.theme);
  showSwitch("width", Object.keys(WIDTHS), shown.width);
  document.documentElement.style.colorScheme = shown.theme;
  byId("view").style.width = WIDTHS[shown.width];
  byId("view").style.background = stylesFor(shown.theme).variables["--color-background-primary"];
  app?.refresh(shown.theme);
}

// Mounts the app and takes the steps that `verify` takes, but the last again and again, since a person may be using it.
async function run({ showing, timeout, app: description }) {
  const sightings = [];
  let [ending, look, queue, isQueued] = ["UNDER_WAY", null, Promise.resolve(), false];
  const isShown = () => state.showing === showing;

  // One question at a time, however many sightings arrive meanwhile.
  function judgeSightings() {
    if (isQueued) return;
    isQueued = true;
    queue = queue.then(async () => {
      isQueued = false;
      const question = { showing, ending, sightings: look ? [...sightings, look] : sightings };
      const answer = await post("/findings", question).catch(() => null);
      if (!answer || !isShown()) return;
      showFindings(answer.findings, question.ending !== "UNDER_WAY");
      showStderr(answer.stderr);
    });
  }

  // The browser slows a hidden tab down, which is no fault of the app.
  async function step(work) {
    const overdue = setTimeout(() => document.hidden || ((ending = "HUNG"), judgeSightings()), 1000 * timeout);
    return work.finally(() => clearTimeout(overdue));
  }

  const mounted = (app = mountApp(byId("view"), {
    ...description,
    theme: shown.theme,
    judge: (message) => post("/message", message),
    onSighting: (sighting) => (sightings.push(sighting), judgeSightings()),
    onMessage: showMessage,
  }));
  judgeSightings();
  await step(mounted.rest());
  if (await mounted.connectsLate()) await step(mounted.rest());
  while (isShown()) {
    [look, ending] = [await step(mounted.examine()), "FINISHED"];
    judgeSightings();
    await pause(LOOK_EVERY_MS);
  }
}

// A host sends a view one result, so a new result gets a new view, with no findings left from the old.
async function show() {
  const ticket = ++showsAsked;
  const answer = await post("/show", chosen);
  if (ticket !== showsAsked) return;
  state = answer;
  app?.unmount();
  app = null;
  byId("messages").replaceChildren();
  applyLook();
  choose({ host: state.host });
  showSwitch("host", state.hosts, state.host);
  showSize(state.size, state.embedded);
  showStderr(state.stderr);
  if (state.failure) return showFindings([{ ...state.failure, severity: "error", rule: "cannot show the app" }], true);
  if (JSON.stringify(chosen.typedOver) !== JSON.stringify(state.sample)) choose({ typed: null, draft: null, typedOver: state.sample });
  byId("result").value = chosen.draft ?? JSON.stringify(state.sample ?? { content: [], structuredContent: {} }, null, 2);
  showViews(state.views, state.view);
  showFindings([], false);
  run(state);
}

// The server answers when a file has changed. A version is the name of the server's process, then a count.
async function follow() {
  for (let known = ""; ; ) {
    try {
      const version = await (await fetch(`/changes?${new URLSearchParams({ after: known })}`)).json();
      // A restarted server has its sandbox on a new port, which this page's own policy does not allow.
      if (state && version.split(" ")[0] !== state.version.split(" ")[0]) return location.reload();
      if (version !== known) await show();
      known = version;
    } catch {
      showStatus("warning", "stopped");
      known = "";
      await pause(500);
    }
  }
}

byId("switches").onchange = ({ target }) => {
  choose({ [target.name]: target.value });
  if (target.name === "host" || target.name === "view") show();
  else applyLook();
};

byId("result").oninput = ({ target }) => choose({ draft: target.value });

byId("send").onclick = () => {
  try {
    const typed = JSON.parse(byId("result").value);
    if (typed?.constructor !== Object) throw new Error("A tool result must be a JSON object.");
    byId("result-problem").textContent = "";
    choose({ typed });
    show();
  } catch (error) {
    byId("result-problem").textContent = error.message;
  }
};

let lastWidth;
new ResizeObserver(([{ target }]) => {
  if (target.clientWidth !== lastWidth) app?.refresh();
  lastWidth = target.clientWidth;
}).observe(byId("view"));

applyLook();
follow();
