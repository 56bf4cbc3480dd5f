import { expect, test } from './fixtures.js';

test('buys a week pass', async ({ request, headers }) => {
  const plan = await (await request.get('/api/plans/week')).json();
  expect(plan.days).toBe(7);

  const response = await request.post('/api/passes', { headers, data: { plan: plan.slug } });
  expect(response.status()).toBe(201);
  expect((await response.json()).price).toBe(plan.price);
});
