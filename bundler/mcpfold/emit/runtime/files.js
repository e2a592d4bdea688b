// The embedded files, and the way from any spelling of a URL to one of them.
const OWN = "https://app.mcpfold.invalid";
const settings = JSON.parse(document.currentScript.dataset.mcpfold);
const base = new URL(settings.base, OWN);
const files = new Map();

for (const block of document.querySelectorAll('script[type="text/x-mcpfold"]')) {
  files.set(block.dataset.file, { ...block.dataset, content: block.text });
  block.remove();
}
document.currentScript.remove();

function keyOf(url, from = base) {
  try {
    url = String(url).trim();
    if (url.startsWith("data:,mcpfold/")) return decodeURIComponent(url.slice(14).split("#")[0]);
    if (!url || /^(#|data:|blob:)/.test(url)) return;
    // Code that builds URLs from the location gets the host's address, or "null".
    const [, origin, folder] = document.baseURI.match(/^(https?:\/\/[^/]+)([^?#]*\/)/) ?? [];
    if (base.origin === OWN) {
      if (origin && url.startsWith(origin + folder)) url = url.slice((origin + folder).length);
      else if (origin && url.startsWith(origin + "/")) url = url.slice(origin.length);
      else url = url.replace(/^null\//, "/");
    }
    const found = new URL(url, from);
    return found.origin === OWN ? decodeURIComponent(found.pathname) : found.href.split("#")[0];
  } catch {}
}

const fileAt = (url) => files.get(keyOf(url));
const urlOf = (key) => (key[0] === "/" ? new URL(key.replace(/[%?#]/g, encodeURIComponent), OWN).href : key);
const fromBase64 = (text) => Uint8Array.from(atob(text), (char) => char.charCodeAt(0));

function textOf(file) {
  if (file.encoding === "base64") return new TextDecoder().decode(fromBase64(file.content));
  return file.encoding ? JSON.parse(file.content) : file.content;
}

const bytesOf = (file) => (file.encoding === "base64" ? fromBase64(file.content) : new TextEncoder().encode(textOf(file)));

// An embedded file, or the content of a data: URL, which the policy would not let the page fetch.
function contentAt(url) {
  const [, type, base64, content] = String(url).match(/^data:(?!,mcpfold\/)([^,]*?)(;base64)?,([^#]*)/) ?? [];
  if (type == null) return fileAt(url);
  const binary = content.replace(/[^\0-\x7f]+/g, encodeURIComponent).replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
  return { type: type || "text/plain", encoding: "base64", content: base64 ? binary : btoa(binary) };
}

// Replaces a method or a setter. `change` gets the original, bound, and the arguments.
function wrap(owner, name, change) {
  const found = owner && Object.getOwnPropertyDescriptor(owner, name);
  const slot = found?.set ? "set" : "value";
  const native = found?.[slot];
  if (!native) return;
  found[slot] = function (...given) {
    return change.call(this, native.bind(this), ...given);
  };
  Object.defineProperty(owner, name, found);
}

// Parts of the helper that others use when they are present.
const optional = {};
