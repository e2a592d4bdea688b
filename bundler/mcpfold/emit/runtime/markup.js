// URLs in markup that script has the browser parse. They are changed in the text, before anything is requested.
const STYLE_OR_TAG = /(<style\b[^>]*>)([^]*?)(?=<\/style)|<([a-z][\w-]*)\s(?:"[^"]*"|'[^']*'|[^'">])*>/gi;
const ATTRIBUTE = /([\w:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))/g;
const quoted = (value) => `"${value.replaceAll("&", "&amp;").replaceAll('"', "&quot;")}"`;

function inTag(text, tag) {
  return text.replace(ATTRIBUTE, (attribute, name, double, single, bare) => {
    const value = (double ?? single ?? bare).replaceAll("&quot;", '"').replaceAll("&amp;", "&");
    const changed = rewritten(tag.toLowerCase(), name, value);
    if (changed === undefined || changed === value) return attribute;
    const mark = URL_ATTRIBUTES.includes(name.toLowerCase()) ? `${markOf(name)}=${quoted(value)}` : "";
    return changed === null ? mark : `${name}=${quoted(changed)} ${mark}`;
  });
}

function inMarkup(html) {
  if (typeof html !== "string") return html;
  return html.replace(STYLE_OR_TAG, (text, styleTag, css, tag) =>
    styleTag ? styleTag + (optional.css?.(css) ?? css) : inTag(text, tag),
  );
}

// `parse` returns the new nodes, or puts them in the tree that holds `target`.
function parseMarkup(html, parse, target) {
  const root = target?.content?.nodeType ? target.content : target?.getRootNode?.();
  const result = parse(inMarkup(html));
  if (optional.showLinks && /<link\b/i.test(html)) optional.showLinks(result ?? root);
  return result;
}

for (const owner of [Element.prototype, ShadowRoot.prototype, Range.prototype, Document]) {
  for (const name of ["innerHTML", "outerHTML", "setHTMLUnsafe", "createContextualFragment", "parseHTMLUnsafe"]) {
    wrap(owner, name, function (native, html, ...rest) {
      // Of these, only a range gives scripts that will run.
      const withScripts = (text) => (this instanceof Range && optional.withScripts?.(String(text))) || text;
      return parseMarkup(html, (text) => native(withScripts(text), ...rest), this);
    });
  }
}
wrap(Element.prototype, "insertAdjacentHTML", function (insert, where, html) {
  parseMarkup(html, (text) => insert(where, text), this);
});
// Other XML is data, in which nothing loads.
wrap(DOMParser.prototype, "parseFromString", (parse, text, type) =>
  /html|svg/.test(type) ? parseMarkup(text, (changed) => parse(changed, type)) : parse(text, type),
);
for (const name of ["write", "writeln"]) {
  wrap(Document.prototype, name, function (write, ...parts) {
    parseMarkup(parts.join(""), (text) => write(optional.withScripts?.(text) ?? text), this);
  });
}
