// A script element with no source waits, and runs as soon as it is given its text.
const inlinedScript = (key) =>
  [...document.scripts].find((script) => script.text && keyOf(writtenUrl(script, "src") ?? "") === key);

// The remote scripts that the page has made, each with a promise that it has loaded or failed.
const remoteScripts = new Map();

function watchRemote(script) {
  const watch = (done) => {
    // A listener that is added during the capture phase comes after the page's own, unless they stop the event.
    const listenLast = (event) => {
      script.addEventListener(event.type, done);
      setTimeout(done);
    };
    for (const type of ["load", "error"]) script.addEventListener(type, listenLast, true);
  };
  if (!script.isConnected) remoteScripts.set(script, new Promise(watch));
}

// Scripts with `async = false` run in the order in which they were added. One that is never fetched holds up none.
const keepsOrder = (script) =>
  script.isConnected && !script.async && !script.noModule && /^(module|.*script|)$/i.test(script.type);

handlers.script = (url, script) => {
  const key = keyOf(url);
  const file = files.get(key);
  const inlined = key && inlinedScript(key);
  if (!script) return;
  if (!(file || inlined || settings.modules.includes(key))) return watchRemote(script);
  const earlier = [...remoteScripts];
  whenConnected(script, async () => {
    for (const [remote, settled] of earlier) if (keepsOrder(script) && keepsOrder(remote)) await settled;
    // A browser runs a classic script again for each tag, and a module only once.
    if (file) script.text = textOf(file);
    else if (inlined && inlined.type !== "module") script.text = inlined.text;
    else await Promise.resolve(optional.importModule?.(key)).catch(reportError);
    script.dispatchEvent(new Event("load"));
  });
  return null;
};

// The window's `load` waits for the scripts that a page has added by then. This listener comes before the page's own.
addEventListener("load", runConnected, true);

// A script in markup gets its text at once. One that document.write adds has to run before the parser goes on.
optional.withScripts = (html) =>
  html.replace(/<script\b([^>]*?)\ssrc=["']?([^"'\s>]+)["']?([^>]*)>/gi, (tag, before, url, after) => {
    const file = fileAt(url);
    return file ? `<script${before} ${markOf("src")}="${url}"${after}>${textOf(file)}` : tag;
  });
