// A <link> to one of the page's stylesheets has no href. It holds the sheet as a <style> child instead,
// so that the sheet keeps the link's place in the cascade, and moves and goes with it.
const isSheet = (link) => link.relList.contains("stylesheet");
const switchedByScript = new WeakSet();
let preferredTitle;

optional.sheetText = (url) => {
  const file = fileAt(url);
  return file && (optional.css?.(textOf(file)) ?? textOf(file));
};

// Of the sheets with a title, only the first set applies, until a script switches another on.
function applies(link) {
  const isAlternate = link.relList.contains("alternate");
  if (!isAlternate) preferredTitle ||= link.title;
  return switchedByScript.has(link) || (link.title ? link.title === preferredTitle : !isAlternate);
}

// The handler is an attribute, so that it is cloned with a template.
function passEventsOn(style) {
  for (const type of ["load", "error"]) {
    style.setAttribute(`on${type}`, "onload=onerror=null;parentNode?.dispatchEvent(new Event(event.type))");
  }
}

function loadInto(link, url) {
  const text = url && optional.sheetText(url);
  link.replaceChildren();
  if (text == null) return;
  const style = document.createElement("style");
  style.dataset.mcpfoldSheet = url;
  style.textContent = text;
  passEventsOn(style);
  link.append(style);
}

// Brings the sheet in line with the link's attributes.
function refresh(link) {
  const url = (isSheet(link) && !link.disabled && writtenUrl(link, "href")) || undefined;
  if (url !== link.firstElementChild?.dataset.mcpfoldSheet) loadInto(link, url);
  for (const style of link.children) style.media = applies(link) ? link.media : "not all";
}

function onChanges(records) {
  for (const { target, attributeName } of records) {
    if (attributeName === "disabled") switchedByScript.add(target);
    refresh(target);
  }
}
const linkChanges = new MutationObserver(onChanges);

function adopt(link) {
  linkChanges.observe(link, { attributes: true });
  refresh(link);
  // A sheet announces itself. A preload has nothing to do, and a sheet that is not in the page has failed.
  whenConnected(link, () => {
    if (writtenUrl(link, "href") === null || link.firstElementChild || link.disabled) return;
    link.dispatchEvent(new Event(isSheet(link) ? "error" : "load"));
  });
}

handlers.link = (url, link) => {
  const key = keyOf(url);
  if (key?.[0] !== "/" && !files.has(key)) return;
  if (link) adopt(link);
  return null;
};

optional.showLinks = (root) => {
  for (const link of root.querySelectorAll(`link[${markOf("href")}]:empty`)) adopt(link);
};

// A copy of a link would load the sheet too, though it is not a deep copy.
HTMLLinkElement.prototype.cloneNode = function () {
  const copy = Node.prototype.cloneNode.call(this, true);
  if (writtenUrl(copy, "href")) adopt(copy);
  return copy;
};

// A browser switches a sheet that it has at once, and an observer is told later.
for (const name of ["disabled", "media"]) {
  wrap(HTMLLinkElement.prototype, name, (set, value) => {
    set(value);
    onChanges(linkChanges.takeRecords());
  });
}

// Markup cannot nest in a <link>, so there a sheet follows its link, as one <style> or several.
function takeIn(style) {
  const link = style.previousElementSibling;
  style.dataset.mcpfoldSheet = writtenUrl(link, "href");
  if (!link.firstElementChild) passEventsOn(style);
  link.append(style);
  const pieces = [...link.children];
  const key = keyOf(style.dataset.mcpfoldSheet);
  // Another link may ask for the same sheet. The parser may not have reached the end of its text yet.
  const sheet = {
    type: "text/css",
    get content() {
      return pieces.map((piece) => piece.textContent).join("");
    },
  };
  if (!files.get(key)?.file) files.set(key, sheet);
  return link;
}

// The parser stops for observers before it runs a script, so the page never sees the two side by side.
function onParsed(records) {
  const added = new Set(records.flatMap((record) => [...record.addedNodes]));
  const styles = [...added].filter((node) => node.dataset?.mcpfoldSheet === "");
  styles.map(takeIn).forEach(adopt);
}
const parsedLinks = new MutationObserver(onParsed);
parsedLinks.observe(document, { childList: true, subtree: true });
whenParsed(() => {
  onParsed(parsedLinks.takeRecords());
  parsedLinks.disconnect();
});

const linkOf = (style) => (style?.dataset?.mcpfoldSheet ? style.parentNode : null);

wrapGetter(HTMLLinkElement.prototype, "sheet", function (get) {
  return this.firstElementChild?.sheet ?? get();
});
wrapGetter(StyleSheet.prototype, "ownerNode", (get) => linkOf(get()) ?? get());
for (const name of ["href", "title"]) {
  wrapGetter(StyleSheet.prototype, name, function (get) {
    return get() ?? (this.ownerNode?.[name] || null);
  });
}
// React would take the child for a mismatch when it hydrates the link.
Object.defineProperty(HTMLLinkElement.prototype, "firstChild", { value: null });
