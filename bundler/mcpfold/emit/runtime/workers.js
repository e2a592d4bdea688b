// A worker starts from a blob, with the files that it loads in turn.
function inWorker(address, carried) {
  const find = (url) => {
    const found = new URL(url?.url ?? url, address);
    const file = carried[found.origin === new URL(address).origin ? decodeURIComponent(found.pathname) : found.href];
    return file && new Blob([Uint8Array.from(atob(file[1]), (char) => char.charCodeAt(0))], { type: file[0] });
  };
  const { fetch, importScripts } = self;
  self.importScripts = (...urls) =>
    importScripts(...urls.map((url) => (find(url) ? URL.createObjectURL(find(url)) : url)));
  self.fetch = async (url, options) => (find(url) ? new Response(find(url)) : fetch(url, options));
}

function toBase64(file) {
  if (file.encoding === "base64") return file.content;
  return btoa(Array.from(bytesOf(file), (byte) => String.fromCharCode(byte)).join(""));
}

function workerUrl(file) {
  const carried = workerFiles
    .filter((key) => files.has(key))
    .map((key) => [key, [files.get(key).type, toBase64(files.get(key))]]);
  const setup = `(${inWorker})(${JSON.stringify(urlOf(file.file))},${JSON.stringify(Object.fromEntries(carried))});\n`;
  return URL.createObjectURL(new Blob([carried.length ? setup : "", textOf(file)], { type: "text/javascript" }));
}

for (const name of ["Worker", "SharedWorker"]) {
  wrapConstructor(name, (url, options) => {
    const file = fileAt(url);
    if (!file) return [url, options];
    file.url ??= workerUrl(file);
    return [file.url, typeof options === "string" ? options : { ...options, type: "classic" }];
  });
}
