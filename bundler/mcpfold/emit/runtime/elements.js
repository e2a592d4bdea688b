// URLs that script puts on elements, by property, by attribute or in markup.
// A handler returns the value to set, null when it has dealt with it, or undefined to pass.
const handlers = {};

function dataUrl(url) {
  const file = fileAt(url);
  if (!file) return;
  // Written so that it is also safe in srcset and in an unquoted url().
  const escaped = () => encodeURIComponent(textOf(file)).replace(/['()]/g, escape);
  file.url ??= `data:${file.type}` + (file.encoding === "base64" ? `;base64,${file.content}` : `,${escaped()}`);
  return file.url + (/svg|audio|video/.test(file.type) ? (String(url).match(/#.*/)?.[0] ?? "") : "");
}

// <use> takes no data: URL, so the sprite's markup joins the page.
function spriteReference(url, element) {
  const file = fileAt(url);
  if (!file) return;
  queueMicrotask(() => {
    const root = element?.getRootNode().host ? element.getRootNode() : document.body ?? document.documentElement;
    if ((file.roots ??= new WeakSet()).has(root)) return;
    file.roots.add(root);
    const holder = document.createElement("div");
    holder.style.cssText = "position:absolute;width:0;height:0;overflow:hidden";
    holder.append(new DOMParser().parseFromString(textOf(file), "text/html").querySelector("svg"));
    root.append(holder);
  });
  return String(url).match(/#.*/)?.[0];
}

function rewritten(tag, name, value, element) {
  name = String(name).toLowerCase().replace("xlink:", "");
  if (name === "style") return optional.css?.(value);
  if (/^(image)?srcset$/.test(name)) return String(value).replace(/[^\s,]\S*[^\s,]/g, (url) => dataUrl(url) ?? url);
  if (!/^(src|href|poster|background)$/.test(name)) return;
  if (handlers[tag]) return element && handlers[tag](element, value);
  if (tag === "use") return spriteReference(value, element);
  if (/^(img|image|feimage|input|source|video|audio|track|body|table|td)$/.test(tag)) return dataUrl(value);
}

function setUrl(element, name, value, set) {
  const changed = rewritten(element.localName.toLowerCase(), name, value, element);
  if (changed !== null) set(changed ?? value);
}

for (const kind of ["Image", "Source", "Media", "Video", "Track", "Input", "Script", "Link"]) {
  for (const name of ["src", "srcset", "poster", "href"]) {
    wrap(globalThis[`HTML${kind}Element`].prototype, name, function (set, value) {
      setUrl(this, name, value, set);
    });
  }
}
wrap(Element.prototype, "setAttribute", function (set, name, value) {
  setUrl(this, name, value, (url) => set(name, url));
});
wrap(Element.prototype, "setAttributeNS", function (set, namespace, name, value) {
  setUrl(this, name, value, (url) => set(namespace, name, url));
});
wrap(SVGAnimatedString.prototype, "baseVal", (set, value) => set(dataUrl(value) ?? value));
globalThis.Audio = new Proxy(Audio, {
  construct: (native, given, target) => Reflect.construct(native, given.map((url) => dataUrl(url) ?? url), target),
});

function inMarkup(html) {
  if (typeof html !== "string") return html;
  const TAG = /(<style\b[^>]*>)([^]*?)(?=<\/style)|<([a-z][\w-]*)\s(?:"[^"]*"|'[^']*'|[^'">])*>/gi;
  const ATTRIBUTE = /([\w:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))/g;
  return html.replace(TAG, (whole, styleTag, css, tag) => {
    if (styleTag) return styleTag + (optional.css?.(css) ?? css);
    let sheet;
    const changed = whole.replace(ATTRIBUTE, (attribute, name, double, single, bare) => {
      const value = (double ?? single ?? bare).replaceAll("&quot;", '"').replaceAll("&amp;", "&");
      if (/^link href$/i.test(`${tag} ${name}`) && /stylesheet/i.test(whole)) sheet = optional.sheetText?.(value);
      const url = rewritten(tag.toLowerCase(), name, value);
      return url && url !== value ? `${name}="${url.replaceAll("&", "&amp;").replaceAll('"', "&quot;")}"` : attribute;
    });
    return sheet == null ? changed : `<style${whole.slice(5)}${sheet.replace(/<(?=\/style)/gi, "<\\")}</style>`;
  });
}

for (const owner of [Element, ShadowRoot, Range]) {
  for (const name of ["innerHTML", "outerHTML", "setHTMLUnsafe", "createContextualFragment"]) {
    wrap(owner.prototype, name, (set, html, ...rest) => set(inMarkup(html), ...rest));
  }
}
wrap(Element.prototype, "insertAdjacentHTML", (insert, where, html) => insert(where, inMarkup(html)));
wrap(Document.prototype, "write", (write, ...parts) => write(optional.written?.(inMarkup(parts.join(""))) ?? inMarkup(parts.join(""))));

// Calls back, in order, once each element is in a document. That is when a browser would fetch for it.
const waiting = new Map();
let watcher;

function whenConnected(element, callback) {
  const check = () => {
    for (const [each, run] of waiting) if (each.isConnected && waiting.delete(each)) run();
    if (!waiting.size) watcher.disconnect();
  };
  waiting.set(element, callback);
  (watcher ??= new MutationObserver(() => setTimeout(check))).observe(document, { childList: true, subtree: true });
  setTimeout(check);
}

// An element whose URL is held back still reports it.
const heldUrls = new WeakMap();

function reportUrl(owner, name, attribute) {
  const held = (element) => heldUrls.get(element) ?? (element.hasAttribute(attribute) && urlOf(element.getAttribute(attribute)));
  const found = Object.getOwnPropertyDescriptor(owner.prototype, name);
  Object.defineProperty(owner.prototype, name, {
    ...found,
    get() {
      const url = held(this);
      return url ? new URL(url, base).href : found.get.call(this);
    },
  });
  owner.prototype.getAttribute = function (wanted) {
    return (wanted === name && held(this)) || Element.prototype.getAttribute.call(this, wanted);
  };
}
