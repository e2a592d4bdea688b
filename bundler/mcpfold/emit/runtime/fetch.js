// fetch and XMLHttpRequest answer from the embedded files, with no request.
const nativeFetch = fetch;
globalThis.fetch = function (input, options) {
  const file = contentAt(input?.url ?? input);
  if (!file) return nativeFetch(input, options);
  const signal = options?.signal ?? input.signal;
  if (signal?.aborted) return Promise.reject(signal.reason);
  const body = bytesOf(file);
  const headers = { "content-type": file.type, "content-length": body.length };
  const response = new Response(/head/i.test(options?.method ?? input.method) ? null : body, { headers, statusText: "OK" });
  return Promise.resolve(Object.defineProperty(response, "url", { value: file.file ? urlOf(file.file) : String(input) }));
};

// A Request resolves its URL at once, against the host's page.
globalThis.Request = new Proxy(Request, {
  construct(native, [input, options], target) {
    const file = !input?.url && fileAt(input);
    return Reflect.construct(native, [file ? urlOf(file.file) : input, options], target);
  },
});

const answers = new WeakMap();
const FAKED = ["readyState", "status", "statusText", "responseURL", "response", "responseText", "responseXML", "getResponseHeader", "getAllResponseHeaders"];

wrap(XMLHttpRequest.prototype, "open", function (open, method, url, ...rest) {
  const file = contentAt(url);
  for (const name of FAKED) delete this[name];
  answers.set(this, file && { file, isSync: rest.length && !rest[0] });
  open(method, file ? OWN : url, ...rest);
});

wrap(XMLHttpRequest.prototype, "abort", function (abort) {
  answers.delete(this);
  abort();
});

wrap(XMLHttpRequest.prototype, "send", function (send, body) {
  const answer = answers.get(this);
  if (!answer) return send(body);
  const { file } = answer;
  const finish = () => {
    if (answers.get(this) !== answer) return;
    const bytes = bytesOf(file);
    const text = new TextDecoder().decode(bytes);
    const parsed = () => new DOMParser().parseFromString(text, /html/.test(file.type) ? "text/html" : "text/xml");
    const json = () => {
      try {
        return JSON.parse(text);
      } catch {
        return null;
      }
    };
    const readers = { json, document: parsed, arraybuffer: () => bytes.buffer, blob: () => new Blob([bytes], file) };
    const values = [
      4,
      200,
      "OK",
      urlOf(file.file ?? ""),
      (readers[this.responseType] ?? (() => text))(),
      text,
      /xml/.test(file.type) ? parsed() : null,
      (name) => (/^content-type$/i.test(name) ? file.type : null),
      () => `content-type: ${file.type}\r\n`,
    ];
    FAKED.forEach((name, index) => Object.defineProperty(this, name, { value: values[index], configurable: true }));
    const progress = { lengthComputable: true, loaded: bytes.length, total: bytes.length };
    for (const type of ["loadstart", "progress", "readystatechange", "load", "loadend"]) this.dispatchEvent(new ProgressEvent(type, progress));
  };
  if (answer.isSync) finish();
  else setTimeout(finish);
});
