// In a srcdoc frame, URLs resolve against the host's page. So "#x" leaves the view, and history refuses it.
const here = () => location.href.split("#")[0];

if (here() !== document.baseURI.split("#")[0] || location.protocol === "about:") {
  for (const name of ["pushState", "replaceState"]) {
    const native = history[name];
    history[name] = (state, title, url) => {
      const hash = String(url).match(/#.*/)?.[0] ?? "";
      native.call(history, state, title, url == null || url === "" ? undefined : here() + hash);
    };
  }

  addEventListener("click", (event) => {
    const link = event.composedPath().find((node) => node.matches?.("a[href],area[href]"));
    const href = link?.getAttribute("href").trim().replace(here(), "");
    if (href?.[0] === "#" && !event.defaultPrevented) {
      event.preventDefault();
      location.href = here() + href;
    }
  });

  // Routers resolve paths against the location, which about:srcdoc cannot be a base for.
  globalThis.URL = new Proxy(URL, {
    construct(native, given, target) {
      if (/^(about:|null$)/.test(given[1]) && !/^#/.test(given[0])) given[1] = "https://app.mcpfold.invalid/";
      return Reflect.construct(native, given, target);
    },
  });
}
