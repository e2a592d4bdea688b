// Points the URLs in CSS at the embedded files. A font leaves the text, and is added as a FontFace.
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
