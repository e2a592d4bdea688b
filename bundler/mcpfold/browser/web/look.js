// Judges what the page shows from its DOM, since the preview cannot take a picture of it.
const SELF_DRAWING = "img, svg, video, audio, iframe, object, embed, input, select, textarea, button, progress, meter, hr";
const MOST_TEXTS_JUDGED = 300;
// Below this luminance, text has less than twice the contrast of a dark host's background.
const FAINT_LUMINANCE = 0.075;
const canvasKinds = new WeakMap();
const shadowRoots = new WeakMap();
const darkScheme = new CSSStyleSheet();

function watchDrawing() {
  for (const name of ["getContext", "transferControlToOffscreen"]) {
    intercept(HTMLCanvasElement.prototype, name, (native, args, canvas) => {
      const made = native(...args);
      if (made) canvasKinds.set(canvas, args[0]);
      return made;
    });
  }
  intercept(Element.prototype, "attachShadow", (native, args, host) => shadowRoots.set(host, native(...args)).get(host));
}

const shadowOf = (element) => element.shadowRoot ?? shadowRoots.get(element);
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;

function* nodesIn(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    yield walker.currentNode;
    if (shadowOf(walker.currentNode)) yield* nodesIn(shadowOf(walker.currentNode));
  }
}

function isVisible(element) {
  while (element && getComputedStyle(element).display === "contents") element = parentOf(element);
  return element?.checkVisibility?.({ visibilityProperty: true }) ?? Boolean(element);
}

// The box that a node takes up on screen, or null.
function boxOf(node) {
  const isText = node.nodeType === Node.TEXT_NODE;
  if ((isText && !node.data.trim()) || !isVisible(isText ? parentOf(node) : node)) return null;
  const range = new Range();
  if (isText) range.selectNodeContents(node);
  const box = (isText ? range : node).getBoundingClientRect();
  return box.width && box.height ? box : null;
}

// A canvas turns any CSS colour into red, green, blue and alpha.
const colours = new Map();
function channelsOf(colour) {
  if (!colours.has(colour)) {
    const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    pen.fillStyle = "transparent";
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    colours.set(colour, [...pen.getImageData(0, 0, 1, 1).data].map((channel) => channel / 255));
  }
  return colours.get(colour);
}

function hasBackground(element) {
  const style = getComputedStyle(element);
  return style.backgroundImage !== "none" || channelsOf(style.backgroundColor)[3] > 0.5;
}

function draws(element) {
  if (element.localName === "canvas") return canvasKinds.has(element);
  if (element.matches(SELF_DRAWING)) return true;
  const style = getComputedStyle(element);
  const hasOwnContent = ["::before", "::after"].some((part) => getComputedStyle(element, part).content !== "none");
  // One colour all over the view shows nothing.
  const { width, height } = element.getBoundingClientRect();
  const isBackdrop = element.matches("html, body") || (width >= window.innerWidth && height >= window.innerHeight);
  const isPainted = channelsOf(style.backgroundColor)[3] > 0 || parseFloat(style.borderTopWidth) > 0;
  return hasOwnContent || style.backgroundImage !== "none" || (isPainted && !isBackdrop);
}

// How far down the first things that the page shows reach: 0 if it shows nothing.
function reach() {
  let [lowest, count] = [0, 0];
  for (const node of nodesIn(document)) {
    const box = boxOf(node);
    if (!box || (node.nodeType === Node.ELEMENT_NODE && !draws(node))) continue;
    lowest = Math.max(lowest, box.bottom + window.scrollY, 1);
    if (++count >= MOST_TEXTS_JUDGED) break;
  }
  return lowest;
}

// Text that differs whenever the page may look different. What cannot be read back counts as changed.
function fingerprint() {
  const parts = [];
  for (const node of nodesIn(document)) {
    if (node.nodeType === Node.TEXT_NODE) parts.push(node.parentNode.localName === "script" ? "" : node.data);
    else parts.push(node.localName, node.value, node.checked, ...[...node.attributes].map((attribute) => attribute.value));
    if (node.localName === "iframe") parts.push(clock());
    if (!canvasKinds.has(node)) continue;
    try {
      parts.push(canvasKinds.get(node) === "2d" ? node.toDataURL() : clock());
    } catch {
      parts.push(clock());
    }
  }
  return parts.join("\n");
}

function isFaint(text, box) {
  const holder = parentOf(text);
  const style = getComputedStyle(holder);
  const [red, green, blue, alpha] = channelsOf(holder instanceof SVGElement ? style.fill : style.webkitTextFillColor);
  const luminance = 0.2126 * red ** 2.2 + 0.7152 * green ** 2.2 + 0.0722 * blue ** 2.2;
  if (luminance > FAINT_LUMINANCE || !alpha || style.textShadow !== "none") return false;
  for (let element = holder; element; element = parentOf(element)) {
    const { opacity, clip, clipPath, filter } = getComputedStyle(element);
    const isHiddenOrTinted = opacity === "0" || clip !== "auto" || clipPath !== "none" || filter !== "none";
    if (isHiddenOrTinted || hasBackground(element)) return false;
  }
  // Text that is placed freely may lie on something that is not its ancestor. Out of view, that cannot be told.
  const stack = holder.getRootNode().elementsFromPoint(box.left + box.width / 2, box.top + box.height / 2);
  const isPicture = (element) => element.matches("img, canvas, video, rect, path, circle, ellipse, polygon, image");
  return stack.length > 0 && !stack.some((element) => isPicture(element) || hasBackground(element));
}

// The first text that would be lost on a dark host. Such a host gives the frame a dark colour scheme, which turns
// text of the default colour light, and shows its own background wherever the page has none.
function faintText(keepsScheme) {
  const others = document.adoptedStyleSheets.filter((sheet) => sheet !== darkScheme);
  darkScheme.replaceSync(":where(html) { color-scheme: dark } * { transition: none !important }");
  document.adoptedStyleSheets = [darkScheme, ...others];
  const declared = document.querySelector('meta[name="color-scheme"]')?.content ?? "dark";
  // The browser puts white behind a page that asks to stay light.
  const showsThrough = declared.includes("dark") && getComputedStyle(document.documentElement).colorScheme.includes("dark");
  let [found, count] = ["", 0];
  for (const node of showsThrough && !hasBackground(document.body ?? document.documentElement) ? nodesIn(document) : []) {
    const box = node.nodeType === Node.TEXT_NODE && boxOf(node);
    if (box && isFaint(node, box)) found = node.data.trim().slice(0, 60);
    if (found || (box && ++count >= MOST_TEXTS_JUDGED)) break;
  }
  if (found && keepsScheme) return found;
  // The colours must be back before transitions are, or the page would be seen to fade.
  darkScheme.replaceSync("* { transition: none !important }");
  document.documentElement.getBoundingClientRect();
  document.adoptedStyleSheets = others;
  return found;
}

const isOpaque = () => [document.documentElement, document.body].some((element) => element && hasBackground(element));

function elementFor(selector) {
  const text = selector.match(/^text=(["']?)(.*)\1$/s)?.[2].toLowerCase();
  for (const node of nodesIn(document)) {
    const isMatch = text ? node.data?.toLowerCase().includes(text) : node.matches?.(selector.replace(/^css=/, ""));
    if (isMatch && boxOf(node)) return text ? parentOf(node) : node;
  }
}

// The point at which a click reaches the first visible match, or null.
function aim(selector) {
  const element = elementFor(selector);
  if (!element || element.matches(":disabled")) return null;
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
  const x = (Math.max(box.left, 0) + Math.min(box.right, window.innerWidth)) / 2;
  const y = (Math.max(box.top, 0) + Math.min(box.bottom, window.innerHeight)) / 2;
  const hit = element.getRootNode().elementFromPoint(x, y);
  for (let inner = hit; inner; inner = parentOf(inner)) if (inner === element || inner.control === element) return { x, y };
  return hit && element.closest("button, a, label") === hit ? { x, y } : null;
}
