const { expect, test } = require('@playwright/test');

test('lists items', async ({ request }) => {
  expect((await (await request.get('/api/items')).json()).items).toHaveLength(2);
});
