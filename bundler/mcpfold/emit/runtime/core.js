// What the other parts share: the page's own address, and the means to stand in for the browser's functions.
const OWN = "https://app.mcpfold.invalid";
const settings = JSON.parse(document.currentScript.dataset.mcpfold);
document.currentScript.remove();

// A part puts here what others use when it is present.
const optional = {};

// Where a web server would have had the page. The history moves it.
let address = new URL(pageUrl);
const baseUrl = () => baseTagUrl ?? address;

// Where the host has it: about:srcdoc, a blob, or a page of the host's own.
const withoutHash = (url) => String(url).split("#")[0];
const hashOf = (url) => String(url).slice(withoutHash(url).length);
const mountUrl = withoutHash(location);
const mountBase = withoutHash(document.baseURI);

// A script from a CDN still sees the host's address, and builds URLs on it, or on the origin "null".
function withoutMount(url) {
  if (hashOf(url) && [mountUrl, mountBase].includes(withoutHash(url))) return hashOf(url);
  const [folder, origin] = mountBase.match(/^(https?:\/\/[^/]+)[^?]*\//) ?? [];
  if (folder && url.startsWith(folder)) return "./" + url.slice(folder.length);
  if (origin && url.startsWith(origin + "/")) return url.slice(origin.length);
  return url.replace(/^null\//, "/");
}

// The URL as the page would have understood it on a web server; undefined if it is not valid.
function resolve(url, from = baseUrl()) {
  try {
    return new URL(withoutMount(String(url).trim()), from);
  } catch {}
}

const whenParsed = (callback) => document.addEventListener("readystatechange", callback, { once: true });

function replaceSlot(owner, name, slot, change) {
  const descriptor = Object.getOwnPropertyDescriptor(owner, name);
  const native = descriptor?.[slot];
  if (!native) return;
  descriptor[slot] = function (...given) {
    return change.call(this, native.bind(this), ...given);
  };
  Object.defineProperty(owner, name, descriptor);
}

// Replaces a method or a setter, if the browser has it. `change` gets the original, bound, and the arguments.
function wrap(owner, name, change) {
  replaceSlot(owner, name, "value", change);
  replaceSlot(owner, name, "set", change);
}

function wrapGetter(owner, name, change) {
  replaceSlot(owner, name, "get", change);
}

// Replaces a class. `change` gets the arguments of `new`, and returns those to use.
function wrapConstructor(name, change) {
  globalThis[name] &&= new Proxy(globalThis[name], {
    construct: (native, given, target) => Reflect.construct(native, change(...given), target),
  });
}
