// A script element with no source waits, and runs as soon as it is given its text.
handlers.script = (script, url) => {
  const key = keyOf(url);
  const file = files.get(key);
  if (!file && !settings.modules.includes(key)) return;
  heldUrls.set(script, String(url));
  whenConnected(script, async () => {
    if (file) script.text = textOf(file);
    else await optional.importModule(key).catch(reportError);
    script.dispatchEvent(new Event("load"));
  });
  return null;
};

optional.written = (html) =>
  html.replace(/<script\b([^>]*?)\ssrc=["']?([^"'\s>]+)["']?([^>]*)>/gi, (tag, before, url, after) => {
    const file = fileAt(url);
    return file ? `<script${before}${after}>${textOf(file)}` : tag;
  });

reportUrl(HTMLScriptElement, "src", "data-mcpfold-src");
