// ChatGPT's `window.openai`, on top of the standard bridge. Gives the function that applies the host's changes.
function provideOpenai(globals, request, onDataRead) {
  const openai = {
    callTool: (name, args) => (onDataRead(), request("tools/call", { name, arguments: args ?? {} })),
    sendFollowUpMessage: ({ prompt }) => request("ui/message", { role: "user", content: [{ type: "text", text: prompt }] }),
    openExternal: ({ href }) => request("ui/open-link", { url: href }),
    requestDisplayMode: ({ mode }) => request("ui/request-display-mode", { mode }),
    setWidgetState: async (widgetState) => change({ widgetState }),
    notifyIntrinsicHeight() {},
    setOpenInAppUrl() {},
    requestClose: async () => {},
    requestModal: async () => {},
  };
  for (const name of Object.keys(globals)) {
    const get = () => (name.startsWith("tool") && onDataRead(), globals[name]);
    Object.defineProperty(openai, name, { get, set: (value) => (globals[name] = value), enumerable: true });
  }
  function change(changes) {
    Object.assign(globals, changes);
    dispatchEvent(new CustomEvent("openai:set_globals", { detail: { globals: changes } }));
  }
  window.openai = openai;
  addEventListener("load", () => change({ ...globals }), { once: true });
  return change;
}
