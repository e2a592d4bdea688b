// The view keeps a history of its own. The browser's refuses paths in most mounts, and is shared with the host's page.
const entries = [{ url: address, state: null }];
let position = 0;
const replaceNativeState = history.replaceState.bind(history);

function moveTo(index) {
  if (index !== position) entries[position].scroll = [scrollX, scrollY];
  position = index;
  address = entries[index].url;
}

function addEntry(url, state, replaces) {
  const index = replaces ? position : position + 1;
  entries.splice(index, replaces ? 1 : Infinity, { url, state });
  moveTo(index);
}

// The real address keeps the same fragment, for scripts that were not rewritten.
function copyFragment() {
  if (location.hash !== address.hash) replaceNativeState(null, "", mountUrl + address.hash);
}

// Only a real navigation scrolls to the fragment and moves `:target`.
const showFragment = () => location.replace(mountUrl + (address.hash || "#"));

const differsInFragment = (old) => withoutHash(old) === withoutHash(address) && old.href !== address.href;

function announce(old) {
  const change = differsInFragment(old) && { oldURL: old.href, newURL: address.href };
  dispatchEvent(new PopStateEvent("popstate", { state: history.state }));
  if (change) setTimeout(() => dispatchEvent(new HashChangeEvent("hashchange", change)));
}

optional.goToFragment = (hash, replaces) => {
  const old = address;
  const url = new URL(withoutHash(old) + hash);
  const isSame = url.href === old.href;
  addEntry(url, isSame ? history.state : null, replaces || isSame);
  showFragment();
  announce(old);
};

// Only a srcdoc frame gets its page again. In other mounts the frame would load the host's page, or nothing.
const reload = () => (mountUrl === "about:srcdoc" ? location.reload() : stop(address));

function traverse(steps) {
  const old = address;
  const entry = entries[position + steps];
  if (!entry) return;
  moveTo(position + steps);
  if (differsInFragment(old)) showFragment();
  else copyFragment();
  if (history.scrollRestoration === "auto") scrollTo(...entry.scroll);
  announce(old);
}

for (const name of ["pushState", "replaceState"]) {
  wrap(History.prototype, name, (native, state, title, url) => {
    const target = url == null || url === "" ? address : resolve(url);
    if (target?.origin !== address.origin) {
      throw new DOMException(`A history entry for ${url} cannot be made in a page at ${address}.`, "SecurityError");
    }
    addEntry(target, structuredClone(state ?? null), name === "replaceState");
    copyFragment();
  });
}
wrap(History.prototype, "go", (native, steps) => void (steps | 0 ? setTimeout(traverse, 0, steps | 0) : reload()));
wrap(History.prototype, "back", () => void setTimeout(traverse, 0, -1));
wrap(History.prototype, "forward", () => void setTimeout(traverse, 0, 1));
wrapGetter(History.prototype, "state", () => entries[position].state);
wrapGetter(History.prototype, "length", () => entries.length);

// The browser's own events tell of the real address. If something else moved that, the page's follows.
for (const type of ["popstate", "hashchange"]) {
  const intercept = (event) => {
    if (!event.isTrusted) return;
    event.stopImmediatePropagation();
    if (location.hash === address.hash) return;
    const old = address;
    addEntry(new URL(withoutHash(old) + location.hash), null);
    announce(old);
  };
  addEventListener(type, intercept, true);
}

// The Navigation API would tell of the real address too. Routers that miss it use `history`.
delete globalThis.navigation;

// A script that was not rewritten resolves paths against about:srcdoc, which cannot be a base.
wrapConstructor("URL", (...given) => (/^(about:srcdoc|null$)/.test(given[1]) ? [given[0], address] : given));
