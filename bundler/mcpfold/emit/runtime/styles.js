// CSS that script writes: rules, style properties, and the text of <style> elements.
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
for (const owner of [HTMLElement, SVGElement, CSSStyleRule]) {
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
  [Node, "insertBefore"],
  [Node, "replaceChild"],
  [Element, "innerHTML"],
  [Element, "append"],
  [Element, "prepend"],
  [Element, "replaceChildren"],
  [HTMLElement, "innerText"],
]) {
  wrap(owner.prototype, name, function (native, ...parts) {
    return native(...parts.map((part) => inStyle(this, part)));
  });
}
