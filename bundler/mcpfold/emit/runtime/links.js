// A <link> to an embedded stylesheet gets a <style> beside it. A preload of a local file has nothing to do.
const sheetInPage = (key) => document.querySelector(`style[data-mcpfold-href="${CSS.escape(key)}"]`);
const firstTexts = new Map();
const companions = new WeakMap();

optional.sheetText = (url) => {
  const key = keyOf(url);
  const text = files.has(key) ? textOf(files.get(key)) : key && (firstTexts.get(key) ?? sheetInPage(key)?.textContent);
  return optional.css?.(text) ?? text;
};

handlers.link = (link, url) => {
  const key = keyOf(url);
  if (!key || (key[0] !== "/" && !files.has(key))) {
    heldUrls.delete(link);
    companions.get(link)?.remove();
    return;
  }
  heldUrls.set(link, String(url));
  whenConnected(link, () => {
    const isSheet = link.relList.contains("stylesheet");
    const text = isSheet ? optional.sheetText(url) : "";
    // Loaders skip a sheet that the page already links; they cannot see that it is a <style> now.
    const isApplied = link.getRootNode() === document && sheetInPage(key) && !companions.has(link);
    if (text && !isApplied) showBeside(link, text);
    link.dispatchEvent(new Event(text == null ? "error" : "load"));
  });
  return null;
};

function showBeside(link, text) {
  if (!companions.has(link)) {
    const style = document.createElement("style");
    const follow = () => {
      style.media = link.disabled ? "not all" : link.media;
      if (!link.isConnected) style.remove();
    };
    const observer = new MutationObserver(follow);
    observer.observe(link, { attributes: true });
    observer.observe(link.parentNode, { childList: true });
    companions.set(link, style);
    follow();
  }
  companions.get(link).textContent = text;
  link.after(companions.get(link));
}

reportUrl(HTMLLinkElement, "href", "data-mcpfold-href");

// A <style> that was a <link> can still be switched by `href` and `disabled`.
handlers.style = (style, url) => {
  const text = optional.sheetText(url);
  if (text == null) return;
  if (style.dataset.mcpfoldHref) firstTexts.set(style.dataset.mcpfoldHref, style.textContent);
  style.dataset.mcpfoldHref = keyOf(url);
  style.textContent = text;
  return null;
};
const nativeDisabled = Object.getOwnPropertyDescriptor(HTMLStyleElement.prototype, "disabled");
Object.defineProperties(HTMLStyleElement.prototype, {
  href: {
    get() {
      return this.dataset.mcpfoldHref && urlOf(this.dataset.mcpfoldHref);
    },
    set(url) {
      handlers.style(this, url);
    },
  },
  disabled: {
    get() {
      return "mcpfoldOff" in this.dataset || nativeDisabled.get.call(this);
    },
    set(off) {
      if (!off && "mcpfoldOff" in this.dataset) {
        this.media = this.dataset.mcpfoldOff;
        delete this.dataset.mcpfoldOff;
      }
      nativeDisabled.set.call(this, off);
    },
  },
});
