// A tag whose URL was replaced, or taken away, keeps it in a second attribute. Scripts are given that one.
const URL_ATTRIBUTES = ["src", "srcset", "href", "poster"];
const markOf = (name) => `data-mcpfold-${name}`;
const { getAttribute, removeAttribute } = Element.prototype;
const SRCSET_WORD = /[^\s,]\S*[^\s,]/g;

// Each URL in an attribute as it was written, with what the browser has in its place.
function replacements(element, name) {
  const [written, shown] = [markOf(name), name].map((attribute) => {
    const value = getAttribute.call(element, attribute) ?? "";
    return (name === "srcset" ? value.match(SRCSET_WORD) : value && [value]) || [];
  });
  return written.map((url, index) => [url, shown[index]]);
}

function writtenUrl(element, name) {
  const url = URL_ATTRIBUTES.includes(name) ? getAttribute.call(element, markOf(name)) : null;
  if (url !== null) optional.noteInlined?.(replacements(element, name));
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
    const sources = [this, ...(this.closest("picture") ?? this).children];
    const choices = sources.flatMap((source) => [...replacements(source, "src"), ...replacements(source, "srcset")]);
    const chosen = choices.find(([, shown]) => shown === get());
    optional.noteInlined?.(choices);
    return chosen ? resolve(chosen[0]).href : get();
  });
}
