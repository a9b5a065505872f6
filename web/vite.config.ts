import { defineConfig } from "vite";

export default defineConfig({
  build: {
    // The page comes from the same machine, so one bundle costs nothing.
    chunkSizeWarningLimit: 1500,
    rollupOptions: {
      onwarn(warning, warn) {
        // React Flow's "use client" means something only to a server that renders.
        if (warning.code !== "MODULE_LEVEL_DIRECTIVE") warn(warning);
      },
    },
  },
});
