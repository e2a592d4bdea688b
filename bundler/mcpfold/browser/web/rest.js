// Tells when the page has come to rest. Time is counted in frames that the page let pass, not by the clock, so a busy
// machine or a heavy library makes the wait longer and never makes it end early.
const ROUND_MS = 35;
const CALM_ROUNDS = 3;
// A page that animates or polls is never calm, so there is a limit to how long its stirring and its timers count.
const STIRRING_MS = 600;
const TIMERS_MS = 1200;
const timersDue = new Map();
let stirrings = 0;
let framesAsked = 0;

function watchActivity() {
  const stir = () => stirrings++;
  new MutationObserver(stir).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  new PerformanceObserver(stir).observe({ type: "resource" });
  for (const type of ["message", "resize", "load"]) addEventListener(type, stir, true);
  for (const name of ["setTimeout", "setInterval"]) {
    intercept(window, name, (native, args) => {
      const [id, delay] = [native(...args), Number(args[1]) || 0];
      if (delay > TIMERS_MS) return id;
      timersDue.set(id, clock() + delay);
      later(() => timersDue.delete(id) && stir(), delay);
      return id;
    });
  }
  intercept(window, "requestAnimationFrame", (native, args) => (framesAsked++, native(...args)));
  for (const name of ["clearTimeout", "clearInterval"]) {
    intercept(window, name, (native, args) => (timersDue.delete(args[0]), native(...args)));
  }
}

// A frame that is out of sight gets no animation frames, hence the second timer.
const round = () => new Promise((resume) => (nextFrame(() => later(resume, ROUND_MS / 2)), later(resume, 500)));

async function rest() {
  for (let spent = 0, calm = 0, animated = 0; spent < TIMERS_MS; ) {
    const [began, before, framesBefore] = [clock(), stirrings, framesAsked];
    await round();
    if (document.readyState === "loading") continue;
    // Without a graphics card, each frame of a 3D scene can take a second, and waiting for more of them shows nothing new.
    animated = framesAsked > framesBefore ? animated + 1 : 0;
    spent += Math.min(clock() - began, animated > CALM_ROUNDS ? TIMERS_MS / CALM_ROUNDS : ROUND_MS);
    calm = stirrings === before || spent > STIRRING_MS ? calm + 1 : 0;
    const horizon = clock() + TIMERS_MS - spent;
    if (calm >= CALM_ROUNDS && ![...timersDue.values()].some((due) => due < horizon)) return;
  }
}
