// url() in CSS that script writes, and in the page's own CSS where a file is shared.
const knownFaces = new Set();

function css(text) {
  if (typeof text !== "string" || !/url\(|@import/i.test(text)) return text;
  return text
    .replace(/@import\s+(?:url\()?["']?([^"')\s;]+)["']?\)?\s*;/gi, (rule, url) => optional.sheetText?.(url) ?? rule)
    .replace(/@font-face\s*\{([^}]*)\}/gi, (rule, body) => {
      const file = fontIn(body);
      if (!file) return rule;
      if (!knownFaces.has(body)) addFace(file, body.replace(/url\([^)]*\)/g, ""));
      knownFaces.add(body);
      return "";
    })
    .replace(/url\(\s*(?:"([^"]*)"|'([^']*)'|([^)\s]*))\s*\)/gi, (token, double, single, bare) => {
      const url = dataUrl(double ?? single ?? bare);
      return url ? `url("${url}")` : token;
    });
}
optional.css = css;

for (const name of ["insertRule", "replace", "replaceSync"]) {
  wrap(CSSStyleSheet.prototype, name, (native, text, ...rest) => native(css(text) || "*{}", ...rest));
}
wrap(CSSStyleDeclaration.prototype, "setProperty", (set, name, value, priority) => set(name, css(value), priority));

// A style's properties have no setters to replace, so each is handed out behind a proxy.
const proxies = new WeakMap();
const styleTraps = {
  get: (style, name) =>
    typeof style[name] === "function" && name !== "constructor" ? style[name].bind(style) : style[name],
  set: (style, name, value) => Reflect.set(style, name, css(value)),
};
for (const owner of [HTMLElement, SVGElement]) {
  wrapGetter(owner.prototype, "style", (get) => {
    const style = get();
    if (!proxies.has(style)) proxies.set(style, new Proxy(style, styleTraps));
    return proxies.get(style);
  });
}

const inStyle = (node, part) => {
  if (node.localName === "style" && part instanceof Text) part.data = css(part.data);
  return node.localName === "style" ? css(part) : part;
};
for (const [owner, name] of [
  [Node, "textContent"],
  [Node, "appendChild"],
  [Element, "innerHTML"],
  [Element, "append"],
  [HTMLElement, "innerText"],
]) {
  wrap(owner.prototype, name, function (native, ...parts) {
    return native(...parts.map((part) => inStyle(this, part)));
  });
}

// The parser stops for observers before it runs a script, so the page never sees a stand-in.
const parsing = new MutationObserver(fillShared);
parsing.observe(document, { childList: true, characterData: true, subtree: true });
whenParsed(() => {
  fillShared();
  parsing.disconnect();
});

function fillShared() {
  for (const element of document.querySelectorAll("[data-mcpfold-set]")) {
    for (const [name, value] of Object.entries(JSON.parse(element.dataset.mcpfoldSet))) {
      if (name === "xlink:href") element.setAttribute("href", value);
      else element.setAttribute(name, /url\(/.test(value) ? css(value) : value);
    }
    delete element.dataset.mcpfoldSet;
    if (element.localName === "source") element.parentNode.load?.();
  }
  for (const { firstChild: text } of document.querySelectorAll("style")) {
    const filled = text?.data?.includes(STAND_IN) && css(text.data);
    if (filled && filled !== text.data) text.data = filled;
  }
}
