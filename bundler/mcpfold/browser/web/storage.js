// Some hosts whose sandbox makes storage throw put stand-ins in its place, which last as long as the view.
function stubStorage(name) {
  if (name === "cookie") return Object.defineProperty(document, name, { get: () => "", set() {} });
  const items = new Map();
  const value = {
    getItem: (key) => items.get(String(key)) ?? null,
    setItem: (key, text) => void items.set(String(key), String(text)),
    removeItem: (key) => void items.delete(String(key)),
    clear: () => items.clear(),
    key: (index) => [...items.keys()][index] ?? null,
    get length() {
      return items.size;
    },
  };
  Object.defineProperty(window, name, { value, configurable: true });
}
