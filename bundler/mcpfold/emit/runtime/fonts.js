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
  const { family, ...others } = descriptors;
  const unescaped = (_, hex, char) => char ?? String.fromCodePoint(parseInt(hex, 16));
  const name = family?.replace(/^(["'])(.*)\1$/, "$2").replace(/\\(?:([\da-f]{1,6})\s?|(.))/gi, unescaped);
  const face = new FontFace(name, bytesOf(file));
  // CSS ignores a descriptor that is not valid, such as `font-weight: regular`. The constructor would reject the font.
  for (const key in others) {
    try {
      face[key] = others[key];
    } catch {}
  }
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
