// A script element with no source waits, and runs as soon as it is given its text.
const inlinedScript = (key) =>
  [...document.scripts].find((script) => script.text && keyOf(writtenUrl(script, "src") ?? "") === key);

handlers.script = (url, script) => {
  const key = keyOf(url);
  const file = files.get(key);
  const inlined = key && inlinedScript(key);
  if (!script || !(file || inlined || settings.modules.includes(key))) return;
  whenConnected(script, async () => {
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

// A script that document.write adds has to run before the parser goes on.
optional.withScripts = (html) =>
  html.replace(/<script\b([^>]*?)\ssrc=["']?([^"'\s>]+)["']?([^>]*)>/gi, (tag, before, url, after) => {
    const file = fileAt(url);
    return file ? `<script${before} ${markOf("src")}="${url}"${after}>${textOf(file)}` : tag;
  });
