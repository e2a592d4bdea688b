// The page may declare a `Node` or a `parent` of its own, so the parts of the witness keep the browser's.
const { Element, Event, Node, Promise, Range, getComputedStyle, parent } = window;
const { setTimeout: later, requestAnimationFrame: nextFrame } = window;
const clock = performance.now.bind(performance);

// A proxy keeps the function's name and its native look.
function intercept(owner, name, apply) {
  owner[name] = new Proxy(owner[name], { apply: (native, self, args) => apply(native.bind(self), args, self) });
}
