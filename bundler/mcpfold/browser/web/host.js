// The host's side of the MCP Apps bridge, for both `verify` and `preview`.
const RELAYED = ["tools/call", "tools/list", "resources/read", "resources/list"];
const ACCEPTED = ["ping", "ui/open-link", "ui/message", "ui/update-model-context", "ui/download-file", "ui/set-view-state"];

// `options` has the page (html, url, sandbox, allow, mount), what to send it (toolInput, toolResult, theme)
// and the hooks askServer, onWitness, onMessage and onResize.
function mountApp(container, options) {
  const frame = document.createElement("iframe");
  const hasProxy = options.mount !== "url";
  const context = {
    theme: options.theme ?? "light",
    displayMode: "inline",
    availableDisplayModes: ["inline"],
    locale: navigator.language,
    platform: "web",
  };
  const dimensions = () => ({ containerDimensions: { width: container.clientWidth, maxHeight: 6000 } });

  function send(message) {
    const whole = { jsonrpc: "2.0", ...message };
    if (!message.method?.includes("sandbox-")) options.onMessage?.("host", whole);
    frame.contentWindow?.postMessage(whole, "*");
  }

  async function answer({ method, params }) {
    if (RELAYED.includes(method)) return options.askServer(method, params);
    if (ACCEPTED.includes(method)) return { result: {} };
    if (method === "ui/request-display-mode") return { result: { mode: "inline" } };
    if (method !== "ui/initialize") return { error: { code: -32601, message: `unknown method ${method}` } };
    app.stage = "initializing";
    const text = { text: {} };
    const hostCapabilities = { serverTools: {}, serverResources: {}, openLinks: {}, logging: {}, message: text, updateModelContext: text };
    const hostInfo = { name: "mcpfold", version: "1" };
    return { result: { protocolVersion: "2026-01-26", hostInfo, hostCapabilities, hostContext: { ...context, ...dimensions() } } };
  }

  async function receive({ source, data }) {
    if (data?.mcpfoldWitness) return source?.top === window && options.onWitness(data.mcpfoldWitness);
    if (source !== frame.contentWindow || data?.jsonrpc !== "2.0") return;
    if (data.method === "ui/notifications/sandbox-proxy-ready") {
      const { html, sandbox, allow, mount } = options;
      return send({ method: "ui/notifications/sandbox-resource-ready", params: { html, sandbox, allow, mount } });
    }
    options.onMessage?.("app", data);
    // The first request has the id 0.
    if ("id" in data && data.method) send({ id: data.id, ...(await answer(data)) });
    else if (data.method === "ui/notifications/size-changed") options.onResize?.(data.params);
    else if (data.method === "ui/notifications/initialized" && app.stage === "initializing") {
      app.stage = "connected";
      send({ method: "ui/notifications/tool-input", params: { arguments: options.toolInput ?? {} } });
      if (options.toolResult) app.sendResult(options.toolResult);
    }
  }

  const app = {
    stage: "mounted",
    sendResult(result) {
      options.toolResult = result;
      if (app.stage === "connected") send({ method: "ui/notifications/tool-result", params: { content: [], ...result } });
    },
    changeContext(changes) {
      Object.assign(context, changes);
      if (app.stage === "connected") send({ method: "ui/notifications/host-context-changed", params: { ...changes, ...dimensions() } });
    },
    unmount() {
      removeEventListener("message", receive);
      frame.remove();
    },
  };

  addEventListener("message", receive);
  frame.title = "The app";
  frame.sandbox = options.sandbox + (hasProxy ? " allow-same-origin" : "");
  frame.allow = options.allow;
  frame.src = options.url;
  container.append(frame);
  return app;
}
