// Runs first in the app's frame, and tells the host's page what the browser refused or the app threw.
// It is joined into one line, so every statement ends in a semicolon.
(() => {
  const host = top;
  const tell = (seen) => host.postMessage({ mcpfoldWitness: seen }, "*");
  addEventListener("securitypolicyviolation", (event) => tell({
    what: "violation",
    directive: event.effectiveDirective,
    url: event.blockedURI,
    sample: event.sample,
    file: event.sourceFile,
    line: event.lineNumber,
    column: event.columnNumber,
  }), true);
  addEventListener("error", (event) => {
    if (event.message && !event.message.startsWith("ResizeObserver loop")) {
      tell({ what: "error", message: event.message, file: event.filename, line: event.lineno, column: event.colno });
    }
  });
  addEventListener("unhandledrejection", (event) => tell({ what: "error", message: String(event.reason) }));
  document.currentScript?.remove();
})();
