// URLs that script puts on elements, by property or by attribute.
// A handler returns null when it has dealt with a URL, or undefined to let the browser have it.
const handlers = {};

function dataUrl(url) {
  const file = fileAt(url);
  if (!file) return;
  // Written so that it is also safe in srcset and in an unquoted url().
  const escaped = () => encodeURIComponent(textOf(file)).replace(/['()]/g, escape);
  file.url ??= `data:${file.type}` + (file.encoding === "base64" ? `;base64,${file.content}` : `,${escaped()}`);
  return file.url + (/svg|audio|video/.test(file.type) ? hashOf(url) : "");
}

// A script that has read a tag's URL may use it elsewhere, so the file that was inlined there joins the others.
optional.noteInlined = (replaced) => {
  for (const [written, shown] of replaced) {
    const key = shown?.startsWith("data:") && keyOf(written);
    if (key && !files.has(key)) files.set(key, { ...contentAt(shown), file: key });
  }
};

// <use> takes no data: URL, so the sprite's markup joins the page.
function spriteReference(url, element) {
  const file = fileAt(url);
  if (!file) return;
  queueMicrotask(() => {
    const root = element?.getRootNode().host ? element.getRootNode() : (document.body ?? document.documentElement);
    if ((file.roots ??= new WeakSet()).has(root)) return;
    file.roots.add(root);
    const holder = document.createElement("div");
    holder.style.cssText = "position:absolute;width:0;height:0;overflow:hidden";
    holder.append(new DOMParser().parseFromString(textOf(file), "text/html").querySelector("svg"));
    root.append(holder);
  });
  return hashOf(url) || undefined;
}

// What to set in place of an attribute's value: null for nothing, or undefined for the value itself.
function rewritten(tag, name, value, element) {
  name = String(name).toLowerCase().replace("xlink:", "");
  if (name === "style") return optional.css?.(value);
  if (/^(image)?srcset$/.test(name)) return String(value).replace(SRCSET_WORD, (url) => dataUrl(url) ?? url);
  if (!/^(src|href|poster|background)$/.test(name)) return;
  if (handlers[tag]) return handlers[tag](value, element);
  if (tag === "use") return spriteReference(value, element);
  if (tag === "a" || tag === "area") return element?.hasAttribute("download") ? dataUrl(value) : undefined;
  if (/^(img|image|feimage|input|source|video|audio|track|body|table|td)$/.test(tag)) return dataUrl(value);
}

const { setAttribute } = Element.prototype;

function setUrl(element, name, value, set) {
  const changed = rewritten(element.localName.toLowerCase(), name, value, element);
  // A stand-in comes from the helper itself, on a tag that is marked already.
  if (URL_ATTRIBUTES.includes(name) && !String(value).includes(STAND_IN)) {
    if (changed === undefined || changed === value) removeAttribute.call(element, markOf(name));
    else setAttribute.call(element, markOf(name), value);
  }
  if (changed === null) removeAttribute.call(element, name);
  else set(changed ?? value);
}

for (const prototype of [...urlPrototypes, HTMLAnchorElement.prototype]) {
  for (const name of URL_ATTRIBUTES) {
    wrap(prototype, name, function (set, value) {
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

// A link that downloads one of the page's files is given its content, under the file's own name.
optional.offerDownload = (link) => {
  const url = link.getAttribute("href");
  if (!link.hasAttribute("download") || !fileAt(url)) return;
  link.download ||= keyOf(url).split("/").pop();
  link.setAttribute("href", url);
};

// An SVG element's `href` is an object that does not tell whose it is.
const useOf = new WeakMap();
wrapGetter(SVGUseElement.prototype, "href", function (get) {
  useOf.set(get(), this);
  return get();
});
wrap(SVGAnimatedString.prototype, "baseVal", function (set, value) {
  set((useOf.has(this) ? spriteReference(value, useOf.get(this)) : dataUrl(value)) ?? value);
});
wrapConstructor("Audio", (...given) => given.map((url) => dataUrl(url) ?? url));

// Calls back, in order, once each element is in a document. That is when a browser would fetch for it.
const waiting = new Map();
const connections = new MutationObserver(() => setTimeout(runConnected));

function runConnected() {
  for (const [element, run] of waiting) if (element.isConnected && waiting.delete(element)) run();
  if (!waiting.size) connections.disconnect();
}

function whenConnected(element, callback) {
  waiting.set(element, callback);
  connections.observe(document, { childList: true, subtree: true });
  setTimeout(runConnected);
}
