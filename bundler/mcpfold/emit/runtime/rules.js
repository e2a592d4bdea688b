// A rule such as img[src$=".svg"] tests the URL as it was written.
const adjustedSheets = new WeakSet();

function adjustRules(holder) {
  for (const rule of holder.cssRules ?? []) {
    if (/\[(src|srcset|poster)\b/.test(rule.selectorText)) rule.selectorText = testingWrittenUrls(rule.selectorText);
    adjustRules(rule);
  }
}

// The rules of a remote sheet cannot be read, so only those in a <style> are adjusted.
function adjustSheets() {
  for (const { sheet } of document.querySelectorAll("style")) {
    if (!sheet || adjustedSheets.has(sheet)) continue;
    adjustedSheets.add(sheet);
    adjustRules(sheet);
  }
}

whenParsed(adjustSheets);
document.addEventListener("load", (event) => event.target.localName === "style" && adjustSheets(), true);
