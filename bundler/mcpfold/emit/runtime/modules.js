// Modules that several scripts share, or that are imported by a computed name.
const loaders = {};
let markRegistered;
const registered = new Promise((resolve) => (markRegistered = resolve));
const importable = new Set(settings.modules);

optional.importModule = (key) => importable.has(key) && __mcpfold.run(key);

// The URL that a specifier stands for. A bare name that the import map does not list stays as it is.
function resolveSpecifier(from, specifier) {
  return /^\.{0,2}\//.test(specifier) ? new URL(specifier, from).href : String(mappedNames[specifier] ?? specifier);
}

Object.assign((globalThis.__mcpfold ??= {}), {
  register(table) {
    Object.assign(loaders, table);
    markRegistered();
  },
  // With no await before it, an entry has run by the time that the next script does.
  run: (key) => (loaders[key] ? loaders[key]() : registered.then(() => loaders[key]())),
  resolve: resolveSpecifier,
  import(from, specifier, options) {
    const url = resolveSpecifier(from, specifier);
    return optional.importModule(keyOf(url, from)) || import(url, options);
  },
});
