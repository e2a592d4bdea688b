// A font made from bytes is no load, so it works where a data: URL is blocked.
function addFace(file, css) {
  const descriptors = {};
  for (const [, name, value] of css.matchAll(/([\w-]+)\s*:\s*([^;]*[^;\s])/g)) {
    descriptors[
      name
        .toLowerCase()
        .replace(/^font-/, "")
        .replace(/-(.)/g, (_, letter) => letter.toUpperCase())
    ] = value;
  }
  const face = new FontFace(descriptors.family?.replace(/^(["'])(.*)\1$/, "$2"), bytesOf(file), descriptors);
  face.loaded.catch(() => {});
  document.fonts.add(face);
}

function fontIn(sources) {
  const urls = [...sources.matchAll(/url\(\s*(["']?)(.*?)\1\s*\)/g)].map((match) => match[2]);
  return urls
    .filter((url) => !/\.(eot|svg)\b/.test(url.slice(-80)))
    .map(contentAt)
    .find(Boolean);
}

for (const [key, css, conditions] of faces) {
  const holds = (rule) => (/^@m/i.test(rule) ? matchMedia(rule.slice(6)).matches : CSS.supports(rule.slice(9)));
  if (conditions.every(holds)) addFace(files.get(key), css);
}

wrapConstructor("FontFace", (family, source, descriptors) => {
  const file = typeof source === "string" && fontIn(source);
  return [family, file ? bytesOf(file) : source, descriptors];
});
