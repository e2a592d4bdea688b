// A tag whose URL was replaced, or taken away, keeps it in a second attribute. Scripts are given that one.
const URL_ATTRIBUTES = ["src", "srcset", "href", "poster"];
const markOf = (name) => `data-mcpfold-${name}`;
const { getAttribute, removeAttribute } = Element.prototype;

function writtenUrl(element, name) {
  const url = URL_ATTRIBUTES.includes(name) ? getAttribute.call(element, markOf(name)) : null;
  if (url !== null) optional.noteInlined?.(name, url, getAttribute.call(element, name));
  return url;
}

wrap(Element.prototype, "getAttribute", function (get, name) {
  return writtenUrl(this, name) ?? get(name);
});
wrap(Element.prototype, "hasAttribute", function (has, name) {
  return has(name) || writtenUrl(this, name) !== null;
});
wrap(Element.prototype, "removeAttribute", (remove, name) => {
  if (URL_ATTRIBUTES.includes(name)) remove(markOf(name));
  remove(name);
});

const URL_ELEMENTS = ["Image", "Source", "Media", "Video", "Track", "Input", "Script", "Link", "IFrame", "Base"];
const urlPrototypes = URL_ELEMENTS.map((kind) => globalThis[`HTML${kind}Element`].prototype);

for (const prototype of urlPrototypes) {
  for (const name of URL_ATTRIBUTES) {
    wrapGetter(prototype, name, function (get) {
      const url = writtenUrl(this, name);
      if (url === null) return get();
      return name === "srcset" ? url : (resolve(url, this.localName === "base" ? pageUrl : baseUrl())?.href ?? url);
    });
  }
  wrapGetter(prototype, "currentSrc", function (get) {
    const shown = get();
    return shown && shown === getAttribute.call(this, "src") ? this.src : shown;
  });
}
