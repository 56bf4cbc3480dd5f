const on = process.env.FLAG === 'on';

module.exports = {
  testDir: 'tests',
  // Hooks and worker-scoped fixtures run once on the off side and twice on the on side.
  workers: on ? 2 : 1,
  fullyParallel: on,
  reporter: [['list'], ['blob'], ['html', { open: 'never' }]],
  use: {
    baseURL: process.env.BASE_URL,
    trace: { mode: 'on', screenshots: false, sources: false, snapshots: process.env.SNAPSHOTS !== 'off' },
    launchOptions: { executablePath: process.env.CHROMIUM },
  },
  projects: [{ name: 'main' }, { name: 'second', testMatch: 'items.spec.js' }],
};
