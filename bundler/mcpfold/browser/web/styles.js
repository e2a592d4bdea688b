// The colours that a host offers its apps as CSS variables. Each row is the light value, then the dark one.
const PALETTE = {
  primary: { background: ["#ffffff", "#212121"], text: ["#1b1f2a", "#f2f3f6"], border: ["#c9cdd6", "#50545e"] },
  secondary: { background: ["#f4f5f8", "#2b2c30"], text: ["#4a5163", "#c3c7d1"], border: ["#dfe2e9", "#3e414a"] },
  tertiary: { background: ["#e9ebf0", "#35373c"], text: ["#626a7d", "#a2a8b6"], border: ["#e9ebf0", "#35373c"] },
  inverse: { background: ["#1b1f2a", "#f2f3f6"], text: ["#ffffff", "#1b1f2a"], border: ["#50545e", "#c9cdd6"] },
  ghost: { background: ["transparent", "transparent"], text: ["#626a7d", "#a2a8b6"], border: ["transparent", "transparent"] },
  disabled: { background: ["#f4f5f8", "#2b2c30"], text: ["#9aa0ae", "#7c8290"], border: ["#e9ebf0", "#35373c"] },
  info: { background: ["#e6edfd", "#22324f"], text: ["#2c55b8", "#93b2f7"], border: ["#93b2f7", "#2c55b8"] },
  danger: { background: ["#fde9eb", "#4d2429"], text: ["#c92a3c", "#ff8f9a"], border: ["#ff8f9a", "#c92a3c"] },
  success: { background: ["#e3f6ec", "#1d3d2d"], text: ["#17794a", "#6fd9a3"], border: ["#6fd9a3", "#17794a"] },
  warning: { background: ["#fcf1da", "#463715"], text: ["#9a6200", "#f0b64e"], border: ["#f0b64e", "#9a6200"] },
};

function stylesFor(theme) {
  const variables = {};
  for (const [role, parts] of Object.entries(PALETTE)) {
    for (const [part, [light, dark]] of Object.entries(parts)) variables[`--color-${part}-${role}`] = theme === "dark" ? dark : light;
  }
  return { variables };
}
