// A view is one document. A link or form that loads another would end it, and so would "#x" in a srcdoc frame.
const documentOf = (url) => url.origin + url.pathname.replace(/\/index\.html?$/, "/") + url.search;

function stop(url) {
  console.warn(`mcpfold: stopped a navigation to ${url}, which would end the view`);
}

function navigate(url, replaces) {
  const target = resolve(url, String(url).trim().startsWith("#") ? address : baseUrl());
  if (!target || documentOf(target) !== documentOf(address)) return stop(target ?? url);
  if (optional.goToFragment) optional.goToFragment(hashOf(target), replaces);
  else location.href = mountUrl + (hashOf(target) || "#");
}

function opensHere(target) {
  const name = target ?? document.querySelector("base[target]")?.target;
  return !name || name.toLowerCase() === "_self";
}

// Calls back when the page's own listeners have all had the event, unless one of them took it.
function beforeDefault(type, callback) {
  const listenLast = (event) => {
    const path = event.composedPath();
    const listening = new AbortController();
    const settle = (current) => {
      const isOver = event.cancelBubble || (event.currentTarget === window && event.eventPhase === Event.BUBBLING_PHASE);
      if (current === event && isOver && !event.defaultPrevented) callback(event, path);
    };
    for (const node of path) {
      for (const capture of [true, false]) node.addEventListener(type, settle, { capture, signal: listening.signal });
    }
    setTimeout(() => listening.abort());
  };
  addEventListener(type, listenLast, true);
}

beforeDefault("click", (event, path) => {
  const link = path.find((node) => node.matches?.("a[*|href],area[href]"));
  if (!link || link.isContentEditable || !opensHere(link.getAttribute("target"))) return;
  const url = link.href.baseVal ?? link.getAttribute("href");
  const isDownload = link.hasAttribute("download") && /^(data|blob):/i.test(link.attributes.href?.value);
  if (isDownload || /^\s*javascript:/i.test(url)) return;
  event.preventDefault();
  navigate(url);
});

beforeDefault("submit", (event, [form]) => {
  const setting = (name) => event.submitter?.getAttribute(`form${name}`) ?? form.getAttribute(name);
  const url = setting("action") ?? "";
  if (!event.isTrusted || /^dialog$/i.test(setting("method")) || /^\s*javascript:/i.test(url)) return;
  if (!opensHere(setting("target"))) return;
  event.preventDefault();
  stop(resolve(url));
});

// Where the browser announces navigations, this also catches those of scripts that were not rewritten.
globalThis.navigation?.addEventListener("navigate", (event) => {
  const { destination, navigationType } = event;
  const isSafe = destination.sameDocument || event.downloadRequest !== null || destination.url.startsWith("about:srcdoc");
  if (isSafe || !event.cancelable) return;
  event.preventDefault();
  setTimeout(() => (navigationType === "reload" ? stop(address) : navigate(destination.url, navigationType === "replace")));
});
