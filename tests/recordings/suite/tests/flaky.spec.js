const { expect, test } = require('@playwright/test');

test.describe.configure({ retries: 1 });

test('counts the stock', async ({ request }) => {
  expect((await (await request.get('/api/stock')).json()).count).toBe(7);
});
