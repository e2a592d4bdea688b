// The embedded files, and the way from any spelling of a URL to one of them.
const STAND_IN = "data:,mcpfold/";
const files = new Map();

for (const block of document.querySelectorAll('script[type="text/x-mcpfold"]')) {
  files.set(block.dataset.file, { ...block.dataset, content: block.text });
  block.remove();
}

// A file's name in the page: its decoded path, or the URL of a vendored file.
function keyOf(url, from) {
  try {
    url = String(url).trim();
    if (url.startsWith(STAND_IN)) return decodeURIComponent(withoutHash(url.slice(STAND_IN.length)));
    if (!url || /^(#|data:|blob:)/.test(url)) return;
    let found = resolve(url, from);
    // The build was made for an asset server, whose files are here under the root.
    const { assetBase } = settings;
    if (assetBase && found.href.startsWith(assetBase)) found = new URL(`${OWN}/${found.href.slice(assetBase.length)}`);
    return found.origin === OWN ? decodeURIComponent(found.pathname) : withoutHash(found);
  } catch {}
}

const fileAt = (url) => files.get(keyOf(url));
const urlOf = (key) => (key[0] === "/" ? new URL(key.replace(/[%?#]/g, encodeURIComponent), OWN).href : key);
const fromBase64 = (text) => Uint8Array.from(atob(text), (char) => char.charCodeAt(0));

function textOf(file) {
  if (file.encoding === "base64") return new TextDecoder().decode(fromBase64(file.content));
  return file.encoding ? JSON.parse(file.content) : file.content;
}

const bytesOf = (file) =>
  file.encoding === "base64" ? fromBase64(file.content) : new TextEncoder().encode(textOf(file));

// An embedded file, or the content of a data: URL, which the policy would not let the page fetch.
function contentAt(url) {
  const [, type, base64, content] = String(url).match(/^data:(?!,mcpfold\/)([^,]*?)(;base64)?,([^#]*)/) ?? [];
  if (type == null) return fileAt(url);
  const binary = content
    .replace(/[^\0-\x7f]+/g, encodeURIComponent)
    .replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
  return { type: type || "text/plain", encoding: "base64", content: base64 ? binary : btoa(binary) };
}
