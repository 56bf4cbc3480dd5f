import { defineConfig } from '@playwright/test';

export default defineConfig({
  testDir: process.env.SERVER,
  workers: 2,
  fullyParallel: true,
  reporter: 'list',
  use: { baseURL: process.env.BASE_URL, trace: { mode: 'on', screenshots: false, sources: false } },
});
