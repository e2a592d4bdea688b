// Gives the frame the height that the view asks for, and notices when that never ends.
const MAX_HEIGHT = 6000;
const COLLAPSED_HEIGHT = 40;
const RISES_WITHOUT_END = 7;
const SLACK = 50;

// A view that is as high as its frame plus a margin asks for more after every resize. So does one that is still
// filling up, or unfolding. To tell them apart, a view that keeps asking is given more than it asked for: only the
// first kind then wants as much extra as before.
function followHeight(frame) {
  let lastExtra = 0;
  const sizing = {
    height: undefined,
    rises: 0,
    growsForever: false,
    ask(height) {
      if (!Number.isFinite(height) || sizing.growsForever) return;
      const extra = height - frame.offsetHeight;
      sizing.height = Math.round(height);
      sizing.rises = extra > 0 && extra >= lastExtra - 1 ? sizing.rises + 1 : 0;
      sizing.growsForever = sizing.rises >= RISES_WITHOUT_END;
      lastExtra = extra;
      // A collapsed frame stays open, so that the rest of the page can still be judged and clicked.
      if (height < COLLAPSED_HEIGHT) return;
      const isTested = sizing.rises > 2 && !sizing.growsForever;
      frame.style.height = `${isTested ? height + SLACK : Math.min(height, MAX_HEIGHT)}px`;
    },
  };
  return sizing;
}
