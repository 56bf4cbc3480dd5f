const { mkdirSync, readdirSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { setTimeout } = require('node:timers/promises');
const { expect, test: base } = require('@playwright/test');

// Holds a worker until every other has arrived, so that one worker cannot take both tests.
async function meetOtherWorkers({ config, project, workerIndex }) {
  const folder = join(project.outputDir, '.workers');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, String(workerIndex)), '');
  while (readdirSync(folder).length < config.workers) await setTimeout(50);
}

const test = base.extend({
  account: [
    async ({ playwright }, use, workerInfo) => {
      await meetOtherWorkers(workerInfo);
      const api = await playwright.request.newContext({ baseURL: process.env.BASE_URL });
      const { token } = await (await api.post('/api/login', { data: { user: 'ines', password: 'oolong-42' } })).json();
      const headers = { authorization: `Bearer ${token}` };
      await use({ api, headers });
      await api.post('/api/logout', { headers });
      await api.dispose();
    },
    { scope: 'worker' },
  ],
  cart: async ({ request, account }, use) => {
    await use(await (await request.post('/api/cart', { headers: account.headers })).json());
  },
});

test('reads the profile', async ({ account: { api, headers }, cart }) => {
  expect(cart.lines).toEqual([]);
  expect((await api.get('/api/profile', { headers })).status()).toBe(200);
});

test('reads the orders', async ({ account: { api, headers }, cart }) => {
  expect(cart.lines).toEqual([]);
  expect((await api.get('/api/orders', { headers })).status()).toBe(200);
});
