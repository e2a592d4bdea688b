// Runs first in the view, in one function with the other parts. It tells host.js what the page does, and answers its
// questions, over a channel of their own so that the page hears nothing of it.
const { port1: port, port2: hostPort } = new MessageChannel();
const tell = (kind, fields) => port.postMessage({ sighting: { kind, ...fields } });
const here = () => ({ stack: new Error().stack });
// The frame's name is the one thing that every kind of mount hands over before the page's scripts run.
const setup = JSON.parse(window.name || "{}");
const LOADERS = { script: "script-src", link: "style-src", img: "img-src", image: "img-src", iframe: "frame-src" };
const STOPPED_NAVIGATION = /^mcpfold: stopped a navigation to (.*), which/s;
const LARGEST_PROBE = 512;
const refusedModules = [];
let beforeSample;

function describe(thrown) {
  if (thrown instanceof Event) return `${thrown.type} event of ${thrown.target?.localName ?? thrown.target}`;
  if (thrown?.message) return `${thrown.name ?? "Error"}: ${thrown.message}`;
  try {
    return thrown instanceof Error || (thrown && typeof thrown === "string") ? String(thrown) : (JSON.stringify(thrown) ?? String(thrown));
  } catch {
    return Object.prototype.toString.call(thrown);
  }
}

function onViolation({ effectiveDirective: directive, blockedURI: url, sample, sourceFile, lineNumber, columnNumber }) {
  const call = (url === "wasm-eval" && refusedModules.shift()) || { file: sourceFile, line: lineNumber, column: columnNumber };
  tell("blocked", { directive, url, sample, ...call });
}

// A library tests for WebAssembly by compiling a few bytes, and the violation does not say how many there were.
function watchWebAssembly() {
  WebAssembly.Module = new Proxy(WebAssembly.Module, {
    construct(native, args, subclass) {
      try {
        return Reflect.construct(native, args, subclass);
      } catch (error) {
        if (/Content Security/i.test(error.message)) refusedModules.push({ ...here(), isProbe: args[0].byteLength <= LARGEST_PROBE });
        throw error;
      }
    },
  });
}

function onError(event) {
  const { target, error, message, filename: file, lineno: line, colno: column } = event;
  if (target instanceof Element) {
    const written = target.currentSrc || target.getAttribute("src") || target.getAttribute("href");
    const url = written && URL.parse(written, document.baseURI)?.href;
    if (url?.startsWith("http")) tell("failed", { url, directive: LOADERS[target.localName] ?? "media-src" });
  } else if (message && !message.startsWith("ResizeObserver loop")) {
    const detail = error === null ? message.replace(/^Uncaught /, "") : describe(error);
    tell("thrown", { detail, file, line, column, stack: error?.stack });
  }
}

// This is the only sign that the page gets of a fetch that was answered with an error.
function onResources(list) {
  for (const { name: url, responseStatus, initiatorType } of list.getEntries()) {
    const directive = LOADERS[initiatorType] ?? (initiatorType === "css" ? "img-src" : "connect-src");
    if (responseStatus >= 400) tell("failed", { url, directive, reason: `HTTP ${responseStatus}` });
  }
}

function onMessage(event) {
  const { data, origin, source } = event;
  if (source !== parent) return;
  const isSample = data?.method === "ui/notifications/tool-result" || Object.keys(data?.params?.arguments ?? {}).length;
  if (isSample) beforeSample ??= fingerprint();
  if (data?.result?.hostInfo) Object.defineProperty(event, "origin", { get: () => (tell("read-origin"), origin) });
}

function watchDownloads() {
  function onClick(event) {
    const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
    const place = here();
    if (link?.href && link.hasAttribute("download")) later(() => event.defaultPrevented || tell("download", { detail: link.download, ...place }));
  }
  addEventListener("click", onClick, true);
  // A link that is made only to be clicked is in no document, so its click does not reach the window.
  for (const name of ["click", "dispatchEvent"]) {
    intercept(HTMLElement.prototype, name, (native, args, link) => {
      if (link instanceof HTMLAnchorElement && !link.isConnected) link.addEventListener("click", onClick);
      return native(...args);
    });
  }
}

function watchLeaving() {
  let leaving = {};
  addEventListener("beforeunload", () => (leaving = here()));
  addEventListener("pagehide", () => tell("left", leaving));
  // The helper in a built page stops such a navigation, and says so on the console.
  intercept(console, "warn", (native, args) => {
    const detail = typeof args[0] === "string" && args[0].match(STOPPED_NAVIGATION)?.[1];
    if (detail) tell("stopped", { detail });
    return native(...args);
  });
}

const requests = new Map();
function request(method, params) {
  const id = `openai-${requests.size}`;
  port.postMessage({ message: { jsonrpc: "2.0", id, method, params } });
  return new Promise((resolve, reject) => requests.set(id, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result))));
}

const questions = {
  rest,
  aim,
  faintText,
  changeGlobals: setup.openai ? provideOpenai(setup.openai, request, () => tell("read-openai")) : () => {},
  look() {
    if (beforeSample && beforeSample !== fingerprint()) beforeSample = "";
    return { reach: reach(), isUnchanged: Boolean(beforeSample), isOpaque: isOpaque() };
  },
};

port.onmessage = async ({ data: { reply, ticket, question, args } }) => {
  if (reply) return requests.get(reply.id)(reply);
  // A question that throws, as a selector with a syntax error does, has no answer.
  const answer = await Promise.resolve().then(() => questions[question](...args)).catch(() => null);
  port.postMessage({ ticket, answer });
};

function listen() {
  addEventListener("securitypolicyviolation", onViolation, true);
  addEventListener("error", onError, true);
  addEventListener("unhandledrejection", ({ reason }) => tell("thrown", { detail: describe(reason), stack: reason?.stack }));
  addEventListener("message", onMessage, true);
  new PerformanceObserver(onResources).observe({ type: "resource" });
}

window.name = "";
document.currentScript.remove();
setup.stubbedStorage?.forEach(stubStorage);
listen();
watchActivity();
watchDrawing();
watchDownloads();
watchWebAssembly();
watchLeaving();
top.postMessage({ mcpfoldWitness: setup.token }, "*", [hostPort]);
