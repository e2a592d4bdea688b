// The host's side of the MCP Apps bridge, for both `verify` and `preview`. bridge.py judges each message first.
const FOR_SERVER = /^(tools|resources|prompts)\//;
const CONTENT = { text: {}, image: {}, audio: {}, resource: {}, resourceLink: {}, structuredContent: {} };
const CAPABILITIES = {
  ...{ serverTools: {}, serverResources: {}, openLinks: {}, downloadFile: {}, logging: {} },
  ...{ message: CONTENT, updateModelContext: CONTENT, viewState: { maxBytes: 65536 } },
};
const MOST_ALIKE = 100;
const POLL_MS = 50;
// How long a page gets to prove us wrong before we say that it never connects, or shows nothing.
const PATIENCE_MS = 2000;

const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

// The first truthy result, or the last one. A long task of the page uses up little of its time.
async function poll(ms, attempt) {
  for (let waited = 0; ; ) {
    const began = performance.now();
    const result = await attempt();
    if (result || waited >= ms) return result;
    await pause(POLL_MS);
    waited += Math.min(performance.now() - began, 6 * POLL_MS);
  }
}

// Passes each sighting on once, and only so many of one sort, so that a flood from one origin hides no other.
function withoutRepeats(onSighting) {
  const seenBySort = new Map();
  return (sighting) => {
    const sort = [sighting.kind, sighting.directive, URL.parse(sighting.url)?.origin ?? sighting.url].join();
    const seen = seenBySort.get(sort) ?? seenBySort.set(sort, new Set()).get(sort);
    const text = JSON.stringify(sighting);
    if (seen.size >= MOST_ALIKE || seen.has(text)) return;
    seen.add(text);
    onSighting(sighting);
  };
}

function openaiGlobals({ theme, toolInput, toolResult }) {
  return {
    ...{ theme, locale: navigator.language, displayMode: "inline", maxHeight: MAX_HEIGHT, widgetState: null },
    safeArea: { insets: { top: 0, right: 0, bottom: 0, left: 0 } },
    userAgent: { device: { type: "desktop" }, capabilities: { hover: true, touch: false } },
    toolInput: toolInput ?? {},
    toolOutput: toolResult?.structuredContent ?? null,
    toolResponseMetadata: toolResult?._meta ?? null,
  };
}

// The message as bridge.py should see it, or null if it is not meant for the bridge at all.
function asMessage(data) {
  try {
    const message = typeof data === "string" ? { ...JSON.parse(data), jsonrpc: null } : JSON.parse(JSON.stringify(data));
    return typeof message.method === "string" && (message.jsonrpc === "2.0" || /^(ui|tools)\//.test(message.method)) ? message : null;
  } catch {
    return null;
  }
}

// `options` has Mount.description(), the page's `html`, the sandbox's `url`, what to send (toolInput, toolResult, theme),
// and the hooks `judge`, `onSighting` and `onMessage`.
function mountApp(container, options) {
  const frame = document.createElement("iframe");
  const token = crypto.randomUUID();
  const setup = JSON.stringify({ token, stubbedStorage: options.stubbedStorage, openai: options.hasOpenai && openaiGlobals(options) });
  const sizing = followHeight(frame);
  const kindsSeen = new Set();
  const record = withoutRepeats(options.onSighting);
  const questions = new Map();
  const witness = Promise.withResolvers();
  const departure = Promise.withResolvers();
  let { theme } = options;
  let inOrder = Promise.resolve();
  let openCalls = 0;
  let hasAskedServer = false;
  let darkVerdict;
  let legibility = {};

  function see(sighting) {
    if (!frame.isConnected) return;
    kindsSeen.add(sighting.kind);
    record(sighting);
    if (sighting.kind === "left") departure.resolve(null);
  }

  // The witness's answer, or null once the view is gone.
  function ask(question, ...args) {
    const ticket = crypto.randomUUID();
    witness.promise.then((port) => port.postMessage({ ticket, question, args }));
    return Promise.race([departure.promise, new Promise((resolve) => questions.set(ticket, resolve))]);
  }

  function send(message, post = (whole) => frame.contentWindow.postMessage(whole, "*")) {
    if (!frame.isConnected) return;
    const whole = { jsonrpc: "2.0", ...message };
    options.onMessage?.("host", whole);
    post(whole);
  }

  const changingContext = () => ({ theme, styles: stylesFor(theme), containerDimensions: { width: container.clientWidth, maxHeight: MAX_HEIGHT } });

  function resultOf(method) {
    if (method === "ui/request-display-mode") return { mode: "inline" };
    if (method !== "ui/initialize") return {};
    const hostContext = {
      ...changingContext(),
      ...{ displayMode: "inline", availableDisplayModes: ["inline"], platform: "web", viewState: null },
      ...{ locale: navigator.language, timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone },
      toolInfo: { id: 1, tool: options.tool },
    };
    return { protocolVersion: "2026-01-26", hostInfo: { name: "mcpfold", version: "1" }, hostCapabilities: CAPABILITIES, hostContext };
  }

  function act(message, { reply, sighting }, post) {
    if (sighting) see(sighting);
    // The first request has the id 0.
    if ("id" in message && (reply || !sighting)) send({ id: message.id, ...(reply ?? { result: resultOf(message.method) }) }, post);
    if (sighting) return;
    if (message.method === "ui/initialize") see({ kind: "begun" });
    if (message.method !== "ui/notifications/initialized" || kindsSeen.has("connected")) return;
    if (kindsSeen.has("begun")) see({ kind: "connected" });
    send({ method: "ui/notifications/tool-input", params: { arguments: options.toolInput ?? {} } });
    if (options.toolResult) send({ method: "ui/notifications/tool-result", params: options.toolResult });
  }

  async function receive(message, post) {
    if (!message || kindsSeen.has("left")) return;
    options.onMessage?.("app", message);
    if (message.method === "ui/notifications/size-changed" && message.jsonrpc === "2.0") sizing.ask(message.params?.height);
    const verdict = options.judge(message);
    // The server may be slow, so only what the host answers itself keeps its order.
    if (!FOR_SERVER.test(message.method)) return (inOrder = inOrder.then(async () => act(message, await verdict, post)));
    openCalls++;
    hasAskedServer = true;
    act(message, await verdict.finally(() => openCalls--), post);
  }

  function onWitness({ data: { sighting, message, ticket, answer }, target: port }) {
    if (sighting) see(sighting);
    else if (message) receive(asMessage(message), (reply) => port.postMessage({ reply }));
    else questions.get(ticket)?.(answer);
    questions.delete(ticket);
  }

  function onWindowMessage({ source, data, ports: [port] }) {
    if (data?.mcpfoldWitness === token) {
      port.onmessage = onWitness;
      witness.resolve(port);
    } else if (source === frame.contentWindow && data?.method === "ui/notifications/sandbox-proxy-ready") {
      const params = { html: options.html, sandbox: options.sandbox, allow: options.allow, name: setup };
      if (!kindsSeen.has("left")) source.postMessage({ jsonrpc: "2.0", method: "ui/notifications/sandbox-resource-ready", params }, "*");
    } else if (source === frame.contentWindow) {
      receive(asMessage(data));
    }
  }

  // Text that is too dark now may be right when the page starts in a dark host, so an unseen copy is started in one.
  // It gets no server, since a tool must not be called twice.
  async function faintTextInTheDark() {
    const holder = Object.assign(document.createElement("div"), { inert: true });
    Object.assign(holder.style, { position: "fixed", inset: "0 auto auto 0", width: `${container.clientWidth}px`, height: "600px", opacity: 0 });
    document.body.append(holder);
    const judge = (message) => (FOR_SERVER.test(message.method) ? new Promise(() => {}) : options.judge(message));
    const copy = mountApp(holder, { ...options, theme: "dark", judge, onSighting() {}, onMessage: null });
    await copy.rest();
    const text = await copy.faintText();
    copy.unmount();
    holder.remove();
    return text;
  }

  // A page that asks the server for its data has no need of the result.
  const dependsOnResult = () => Boolean(options.toolResult) && !hasAskedServer;

  const app = {
    async rest() {
      const progress = () => [kindsSeen.has("begun"), kindsSeen.has("connected"), sizing.rises > 1 && sizing.rises].join();
      for (let before, tries = 0; before !== progress() && tries < RISES_WITHOUT_END; tries++) {
        before = progress();
        await ask("rest");
        await inOrder;
      }
    },
    async connectsLate() {
      const isExpected = (options.mayConnect || kindsSeen.has("begun")) && !["connected", "refused", "left"].some((kind) => kindsSeen.has(kind));
      return isExpected && poll(PATIENCE_MS, () => kindsSeen.has("connected"));
    },
    async faintText() {
      if (theme === "dark") return ask("faintText", true);
      const suspect = await ask("faintText", false);
      return suspect ? (darkVerdict ??= faintTextInTheDark()) : "";
    },
    // Gives the "look" sighting, which sums up what the page shows, or null if the view is gone.
    async examine() {
      let look;
      await poll(PATIENCE_MS, async () => !(look = await ask("look")) || (look.reach && !(look.isUnchanged && dependsOnResult())));
      if (!look) return null;
      const { height, growsForever } = sizing;
      // Judging the text restyles the page for a moment, so it is done again only when there is reason to.
      if (legibility.theme !== theme || legibility.reach !== look.reach) legibility = { theme, reach: look.reach, faintText: await app.faintText() };
      return {
        ...{ kind: "look", height, growsForever, isOpaque: look.isOpaque, faintText: legibility.faintText },
        isBlank: !look.reach && !openCalls,
        ignoredResult: look.isUnchanged && dependsOnResult(),
        isCollapsed: height < COLLAPSED_HEIGHT && look.reach > height + 8,
      };
    },
    // The point in this window at which a click reaches the selector, once it does.
    async aim(selector, ms) {
      const point = await Promise.race([departure.promise, poll(ms, () => ask("aim", selector))]);
      if (!point) return null;
      scrollBy(0, frame.getBoundingClientRect().top + point.y - innerHeight / 2);
      const { left, top } = frame.getBoundingClientRect();
      return { x: left + point.x, y: top + point.y };
    },
    // Tells the app the theme, and the width that its container now has.
    refresh(newTheme = theme) {
      if (newTheme !== theme) ask("changeGlobals", { theme: newTheme });
      frame.style.colorScheme = theme = newTheme;
      if (kindsSeen.has("connected")) send({ method: "ui/notifications/host-context-changed", params: changingContext() });
    },
    unmount() {
      removeEventListener("message", onWindowMessage);
      frame.remove();
      departure.resolve(null);
    },
  };

  addEventListener("message", onWindowMessage);
  const { hasProxy } = options;
  const sandbox = options.sandbox + (hasProxy ? " allow-same-origin" : "");
  Object.assign(frame, { title: "The app", name: hasProxy ? "" : setup, sandbox, allow: options.allow, src: options.url });
  Object.assign(frame.style, { display: "block", width: "100%", height: "600px", border: 0, colorScheme: theme });
  container.append(frame);
  if (options.toolInput || options.toolResult) see({ kind: "fed" });
  return app;
}
