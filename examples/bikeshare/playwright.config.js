import { defineConfig } from '@playwright/test';

const baseURL = `http://127.0.0.1:${process.env.PORT ?? 4310}`;

export default defineConfig({
  testDir: 'tests',
  reporter: 'list',
  webServer: { command: 'python3 server.py', url: baseURL },
  use: {
    baseURL,
    // Leave `snapshots` on: without it a trace holds no traffic.
    trace: { mode: 'on', screenshots: false, sources: false },
    launchOptions: { executablePath: process.env.CHROMIUM || undefined },
  },
});
