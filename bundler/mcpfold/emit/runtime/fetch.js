// fetch answers from the embedded files, with no request.
const nativeFetch = fetch;

function respond(url, body, init) {
  return Promise.resolve(Object.defineProperty(new Response(body, init), "url", { value: withoutHash(resolve(url)) }));
}

// A router asks with HEAD whether a route is there before it fetches the route's data, which lies beside or under it.
function statusOfRoute(key) {
  const stem = key.replace(/\/$/, "");
  const isThere =
    key === keyOf(pageUrl) ||
    [...files.keys()].some((name) => name.startsWith(`${stem}.`) || name.startsWith(`${stem}/`));
  return isThere ? 200 : 404;
}

globalThis.fetch = function (input, options) {
  const url = input?.url ?? input;
  const file = contentAt(url);
  const isHead = /^head$/i.test(options?.method ?? input?.method);
  if (!file && !(isHead && keyOf(url)?.[0] === "/")) return nativeFetch(input, options);
  const signal = options?.signal ?? input.signal;
  if (signal?.aborted) return Promise.reject(signal.reason);
  if (!file) return respond(url, null, { status: statusOfRoute(keyOf(url)), headers: { "content-type": "text/html" } });
  const body = bytesOf(file);
  const headers = { "content-type": file.type, "content-length": body.length };
  return respond(url, isHead ? null : body, { headers, statusText: "OK" });
};

// A Request resolves its URL at once, against the host's page.
wrapConstructor("Request", (input, options) => [
  input?.url || URL.canParse(input) ? input : (resolve(input) ?? input),
  options,
]);
