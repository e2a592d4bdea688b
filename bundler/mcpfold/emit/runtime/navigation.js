// A view is one document. A link or form that loads another would end it, and so would "#x" in a srcdoc frame.
const documentOf = (url) => url.origin + url.pathname.replace(/\/index\.html?$/, "/") + url.search;

const isScript = (url) => /^\s*javascript:/i.test(url);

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
      const isOver =
        event.cancelBubble || (event.currentTarget === window && event.eventPhase === Event.BUBBLING_PHASE);
      if (current === event && isOver && !event.defaultPrevented) callback(event, path);
    };
    for (const node of path) {
      for (const capture of [true, false]) node.addEventListener(type, settle, { capture, signal: listening.signal });
    }
    setTimeout(() => listening.abort());
  };
  addEventListener(type, listenLast, true);
}

function followLink(event, path) {
  const link = path.find((node) => node.matches?.("a[*|href],area[href]"));
  if (!link || link.isContentEditable) return;
  const url = link.href.baseVal ?? link.getAttribute("href");
  optional.offerDownload?.(link);
  // A browser downloads only what the page holds itself. It navigates to anything else.
  const isDownload = link.hasAttribute("download") && /^(data|blob):/i.test(link.attributes.href?.value);
  if (isDownload || isScript(url) || !opensHere(link.getAttribute("target"))) return;
  event.preventDefault();
  navigate(url);
}
beforeDefault("click", followLink);

// A link that a script makes for one click is often in no document, so the window never hears of it.
HTMLAnchorElement.prototype.click = function () {
  const settle = (event) => event.defaultPrevented || followLink(event, [this]);
  if (!this.isConnected) this.addEventListener("click", settle, { once: true });
  HTMLElement.prototype.click.call(this);
};

// Says whether the form was stopped. Attributes are read, since a field named "action" hides the property.
function stopForm(form, submitter) {
  const setting = (name) => submitter?.getAttribute(`form${name}`) ?? form.getAttribute(name);
  const url = setting("action") ?? "";
  if (/^dialog$/i.test(setting("method")) || isScript(url) || !opensHere(setting("target"))) return false;
  stop(resolve(url));
  return true;
}
beforeDefault("submit", (event, [form]) => {
  if (event.isTrusted && stopForm(form, event.submitter)) event.preventDefault();
});
wrap(HTMLFormElement.prototype, "submit", function (submit) {
  if (!stopForm(this)) submit();
});

wrap(window, "open", (open, ...given) => {
  const [url, target] = given;
  if (!url || target !== "_self") return open(...given);
  navigate(url);
  return window;
});

// Where the browser announces navigations, this also catches those of scripts that were not rewritten.
globalThis.navigation?.addEventListener("navigate", (event) => {
  const { destination, navigationType } = event;
  const isSafe =
    destination.sameDocument || event.downloadRequest !== null || destination.url.startsWith("about:srcdoc");
  if (isSafe || !event.cancelable) return;
  event.preventDefault();
  setTimeout(() =>
    navigationType === "reload" ? stop(address) : navigate(destination.url, navigationType === "replace"),
  );
});
