// XMLHttpRequest answers from the embedded files, with no request.
const answers = new WeakMap();
const overriddenTypes = new WeakMap();

// Older libraries read bytes as text, by asking for the charset "x-user-defined".
function decoded(bytes, type) {
  try {
    return new TextDecoder(type.match(/charset="?([\w-]+)/i)[1]).decode(bytes);
  } catch {
    return new TextDecoder().decode(bytes);
  }
}

function parsedJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

// The properties of a request that has finished.
function outcome(request, file, url) {
  const bytes = bytesOf(file);
  const text = decoded(bytes, request.responseType === "json" ? "" : overriddenTypes.get(request));
  const readers = {
    json: () => parsedJson(text),
    document: () => new DOMParser().parseFromString(text, /html/.test(file.type) ? "text/html" : "text/xml"),
    arraybuffer: () => bytes.buffer,
    blob: () => new Blob([bytes], file),
  };
  return {
    readyState: XMLHttpRequest.DONE,
    status: 200,
    statusText: "OK",
    responseURL: url,
    response: readers[request.responseType] ? readers[request.responseType]() : text,
    responseText: text,
    responseXML: /xml/.test(file.type) ? readers.document() : null,
    getResponseHeader: (name) => (/^content-type$/i.test(name) ? file.type : null),
    getAllResponseHeaders: () => `content-type: ${file.type}\r\n`,
  };
}

function forget(request) {
  for (const name in answers.get(request)?.properties) delete request[name];
  answers.delete(request);
}

wrap(XMLHttpRequest.prototype, "open", function (open, method, url, ...rest) {
  const file = contentAt(url);
  forget(this);
  if (file) answers.set(this, { file, url: withoutHash(resolve(url)), isSync: rest.length && !rest[0] });
  open(method, file ? OWN : url, ...rest);
});

wrap(XMLHttpRequest.prototype, "overrideMimeType", function (override, type) {
  override(type);
  overriddenTypes.set(this, type);
});

wrap(XMLHttpRequest.prototype, "abort", function (abort) {
  forget(this);
  abort();
});

wrap(XMLHttpRequest.prototype, "send", function (send, body) {
  const answer = answers.get(this);
  if (!answer) return send(body);
  const finish = () => {
    if (answers.get(this) !== answer) return;
    answer.properties = outcome(this, answer.file, answer.url);
    for (const [name, value] of Object.entries(answer.properties)) {
      Object.defineProperty(this, name, { value, configurable: true });
    }
    const size = bytesOf(answer.file).length;
    for (const type of ["loadstart", "progress", "readystatechange", "load", "loadend"]) {
      this.dispatchEvent(new ProgressEvent(type, { lengthComputable: true, loaded: size, total: size }));
    }
  };
  if (answer.isSync) finish();
  else setTimeout(finish);
});
