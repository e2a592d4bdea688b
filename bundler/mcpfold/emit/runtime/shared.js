// A large file that the markup and CSS use often is embedded once, and each use has a stand-in for its URL.
// The parser stops for observers before it runs a script, so the page never sees a stand-in.
const parsing = new MutationObserver(fillShared);
parsing.observe(document, { childList: true, characterData: true, subtree: true });
whenParsed(() => {
  fillShared();
  parsing.disconnect();
});

function fillShared() {
  for (const element of document.querySelectorAll("[data-mcpfold-set]")) {
    for (const [name, value] of Object.entries(JSON.parse(element.dataset.mcpfoldSet))) {
      if (name === "xlink:href") element.setAttribute("href", value);
      else element.setAttribute(name, /url\(/.test(value) ? css(value) : value);
    }
    delete element.dataset.mcpfoldSet;
    if (element.localName === "source") element.parentNode.load?.();
  }
  for (const { firstChild: text } of document.querySelectorAll("style")) {
    const filled = text?.data?.includes(STAND_IN) && css(text.data);
    if (filled && filled !== text.data) text.data = filled;
  }
}
