// The CSS variables that a host offers its apps. With some versions of zod, the SDK refuses a set that lacks any.
// Each pair of colours is the light one, then the dark one.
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
const RINGS = ["primary", "secondary", "inverse", "info", "danger", "success", "warning"];
const FONT_SIZES = {
  text: { xs: 12, sm: 14, md: 16, lg: 18 },
  heading: { xs: 12, sm: 14, md: 16, lg: 20, xl: 24, "2xl": 28, "3xl": 36 },
};
const IN_ANY_THEME = {
  "font": { sans: "system-ui, sans-serif", mono: "ui-monospace, monospace" },
  "font-weight": { normal: "400", medium: "500", semibold: "600", bold: "700" },
  "border-radius": { xs: "2px", sm: "4px", md: "6px", lg: "8px", xl: "12px", full: "9999px" },
  "border-width": { regular: "1px" },
  "shadow": { hairline: "0 0 0 1px #0001", sm: "0 1px 3px #0002", md: "0 4px 8px #0002", lg: "0 10px 20px #0002" },
};

function stylesFor(theme) {
  const variables = {};
  for (const [group, values] of Object.entries(IN_ANY_THEME)) {
    for (const [name, value] of Object.entries(values)) variables[`--${group}-${name}`] = value;
  }
  for (const [use, sizes] of Object.entries(FONT_SIZES)) {
    for (const [name, pixels] of Object.entries(sizes)) {
      variables[`--font-${use}-${name}-size`] = `${pixels}px`;
      variables[`--font-${use}-${name}-line-height`] = "1.4";
    }
  }
  for (const [role, parts] of Object.entries(PALETTE)) {
    for (const [part, [light, dark]] of Object.entries(parts)) variables[`--color-${part}-${role}`] = theme === "dark" ? dark : light;
  }
  for (const role of RINGS) variables[`--color-ring-${role}`] = variables[`--color-text-${role}`];
  return { variables };
}
