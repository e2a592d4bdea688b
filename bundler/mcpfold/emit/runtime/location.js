// `location` cannot be redefined. So code that reads it is rewritten to pass its owner through `__mcpfold.own`.
const URL_PARTS = ["href", "origin", "protocol", "host", "hostname", "port", "pathname", "search", "hash"];

function withPart(url, part, value) {
  const changed = new URL(url);
  // An emptied fragment keeps its "#".
  changed[part] = part === "hash" ? String(value).replace(/^#?/, "#") : value;
  return changed;
}

const ownLocation = Object.assign(Object.create(Location.prototype), {
  assign: (url) => navigate(url),
  replace: (url) => navigate(url, true),
  reload,
  toString: () => address.href,
  ancestorOrigins: location.ancestorOrigins,
});
for (const part of URL_PARTS) {
  const set = (value) => {
    if (part === "href") return navigate(value);
    const target = withPart(address, part, value);
    if (target[part] !== address[part]) navigate(target);
  };
  Object.defineProperty(ownLocation, part, { enumerable: true, get: () => address[part], set });
}

// Rewritten code only ever reads properties of this, or assigns to its `location`.
const ownerTraps = {
  get: (owner, name) => (name === "location" ? ownLocation : owner[name]),
  set: (owner, name, url) => Reflect.set(ownLocation, "href", url),
};
(globalThis.__mcpfold ??= {}).own = (value) => {
  if (value === window || value === document) return new Proxy(value, ownerTraps);
  return value === location ? ownLocation : value;
};

for (const name of ["URL", "documentURI"]) {
  wrapGetter(Document.prototype, name, function (get) {
    return this === document ? address.href : get();
  });
}
wrapGetter(Node.prototype, "baseURI", () => String(baseUrl()));

// Routers compare the parts of a link with those of the location.
for (const { prototype } of [HTMLAnchorElement, HTMLAreaElement]) {
  const targetOf = (link) => (link.hasAttribute("href") ? resolve(link.getAttribute("href")) : undefined);
  for (const part of URL_PARTS) {
    wrapGetter(prototype, part, function (get) {
      return targetOf(this)?.[part] ?? get();
    });
    wrap(prototype, part, function (set, value) {
      if (part !== "href" && targetOf(this)) this.href = targetOf(this);
      set(value);
    });
  }
  wrap(prototype, "toString", function () {
    return this.href;
  });
}
wrapGetter(HTMLFormElement.prototype, "action", function (get) {
  return resolve(this.getAttribute("action") || address)?.href ?? get();
});

// A page that sends messages to itself checks for its own origin. `postMessage` itself must not be wrapped:
// a host of the same origin would call the wrapper, and its messages would then come from the view.
wrapGetter(MessageEvent.prototype, "origin", function (get) {
  return this.isTrusted && this.source === window ? OWN : get();
});
