const { expect, test } = require('@playwright/test');

test('fails on both sides', async ({ request }) => {
  expect((await request.get('/api/broken')).status()).toBe(200);
});
