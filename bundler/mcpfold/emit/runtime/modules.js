// Modules that several scripts share, or that are imported by a computed name.
const loaders = {};
let markRegistered;
const registered = new Promise((resolve) => (markRegistered = resolve));
const importable = new Set(settings.modules);

optional.importModule = (key) => importable.has(key) && __mcpfold.run(key);

globalThis.__mcpfold = {
  register(table) {
    Object.assign(loaders, table);
    markRegistered();
  },
  // With no await before it, an entry has run by the time that the next script does.
  run: (key) => (loaders[key] ? loaders[key]() : registered.then(() => loaders[key]())),
  import(from, specifier, options) {
    const isPath = /^\.{0,2}\//.test(specifier);
    const mapped = isPath ? specifier : (mappedNames[specifier] ?? specifier);
    return optional.importModule(keyOf(mapped, from)) || import(isPath ? new URL(specifier, from).href : specifier, options);
  },
};
