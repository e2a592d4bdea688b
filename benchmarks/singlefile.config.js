import react from "@vitejs/plugin-react";
import { viteSingleFile } from "vite-plugin-singlefile";

export default {
  plugins: [process.cwd().endsWith("react") && react(), viteSingleFile()],
  build: { outDir: "singlefile" },
  logLevel: "error",
};
