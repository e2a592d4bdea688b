"""Which built-ins every current browser has, and which globals none has. Polyfills test for the first kind."""

_OBJECTS = {
    "": "window self globalThis document navigator location history console JSON Math Reflect Intl WebAssembly CSS "
    "crypto performance customElements",
    "document.": "documentElement fonts",
}
_FUNCTIONS = {
    "": "fetch Request Response Headers XMLHttpRequest WebSocket EventSource Worker URL URLSearchParams FormData Blob "
    "File FileReader AbortController AbortSignal ReadableStream WritableStream TransformStream TextEncoder TextDecoder "
    "Object Array Function String Number Promise Symbol Proxy Map Set WeakMap WeakSet WeakRef BigInt ArrayBuffer "
    "DataView Uint8Array Float32Array Float64Array IntersectionObserver ResizeObserver MutationObserver "
    "PerformanceObserver Event EventTarget CustomEvent PointerEvent MessageChannel BroadcastChannel DOMParser Node "
    "NodeList Element HTMLElement HTMLDialogElement HTMLTemplateElement HTMLPictureElement HTMLCanvasElement "
    "ShadowRoot SVGElement Path2D FontFace AudioContext addEventListener postMessage setTimeout requestAnimationFrame "
    "queueMicrotask structuredClone matchMedia getComputedStyle atob btoa",
    "JSON.": "parse stringify",
    "CSS.": "supports escape",
    "Intl.": "DateTimeFormat NumberFormat PluralRules RelativeTimeFormat ListFormat Locale DisplayNames Collator",
    "Object.": "assign create keys values entries fromEntries hasOwn is freeze defineProperty getPrototypeOf "
    "setPrototypeOf",
    "Array.": "from of isArray",
    "Number.": "isNaN isFinite isInteger",
    "Promise.": "all allSettled any race resolve",
    "Array.prototype.": "at every fill filter find findIndex findLast flat flatMap forEach includes indexOf map reduce "
    "some",
    "String.prototype.": "at endsWith includes matchAll normalize padEnd padStart repeat replaceAll startsWith trim",
    "Function.prototype.": "bind",
    "Promise.prototype.": "finally",
    "NodeList.prototype.": "forEach",
    "Element.prototype.": "after animate append attachShadow before closest matches prepend remove replaceChildren",
    "HTMLDialogElement.prototype.": "showModal",
    "document.": "addEventListener createElement querySelector querySelectorAll",
    "navigator.": "sendBeacon",
}
PRESENT = {
    owner + name: kind
    for kind, table in (("object", _OBJECTS), ("function", _FUNCTIONS))
    for owner, names in table.items()
    for name in names.split()
}
"""By dotted name, what `typeof` gives."""
PRESENT_ON_ELEMENTS = frozenset(
    {"HTMLScriptElement.prototype.noModule", "HTMLImageElement.prototype.loading", "HTMLElement.prototype.inert"}
    | {"HTMLImageElement.prototype.srcset", "HTMLElement.prototype.popover", "Element.prototype.classList"}
)
"""These can be tested only with `in`, since reading one from a prototype throws."""
ABSENT = frozenset(
    {"process", "Deno", "Bun", "importScripts", "WorkerGlobalScope", "ActiveXObject", "XDomainRequest", "attachEvent"}
    | {"MSInputMethodContext", "document.documentMode", "document.attachEvent"}
)
"""Of other runtimes, of workers and of Internet Explorer."""
