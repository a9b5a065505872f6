import { test as base, expect } from "@playwright/test";
import { CanvasPage } from "./CanvasPage";
import { shopFiles } from "./shop";
import { startServer, type Server } from "./server";

export { expect };

export const test = base.extend<{ server: Server; canvas: CanvasPage }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  server: async ({}, use) => {
    const server = await startServer();
    server.write(shopFiles);
    await use(server);
    await server.stop();
  },
  canvas: async ({ page, server }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    await use(new CanvasPage(page, server));
    expect(faults).toEqual([]);
  },
});
