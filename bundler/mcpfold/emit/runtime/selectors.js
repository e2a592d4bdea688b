// A selector such as script[src*="app"] tests the URL as it was written.
const ATTRIBUTE_SELECTOR = /\\.|\[\s*([\w-]+)((?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\\.|[^\]"'\\])*)\]/g;

// `:where` keeps the selector as specific as it was.
function testingWrittenUrls(selector) {
  return String(selector).replace(ATTRIBUTE_SELECTOR, (whole, name, test) =>
    URL_ATTRIBUTES.includes(name) ? `:is([${markOf(name)}${test}],${whole}:where(:not([${markOf(name)}])))` : whole,
  );
}

for (const { prototype } of [Document, DocumentFragment, Element]) {
  for (const name of ["querySelector", "querySelectorAll", "matches", "closest"]) {
    wrap(prototype, name, (native, selector) => native(testingWrittenUrls(selector)));
  }
}
