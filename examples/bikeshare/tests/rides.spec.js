import { expect, test } from './fixtures.js';

const start = (request, headers) => request.post('/api/rides', { headers, data: { station: 'canal-street' } });

test('starts a ride', async ({ request, headers }) => {
  const { id } = await (await start(request, headers)).json();

  const ride = await (await request.get(`/api/rides/${id}`, { headers })).json();
  expect(ride.status).toBe('riding');
  expect(Date.parse(ride.startedAt)).not.toBeNaN();
});

test('ends a ride with a receipt', async ({ request, headers }) => {
  const { id } = await (await start(request, headers)).json();

  const response = await request.post(`/api/rides/${id}/end`, { headers, data: { station: 'west-park', minutes: 23 } });
  const receipt = await response.json();
  expect(receipt.rideId).toBe(id);
  expect(receipt.lines).toHaveLength(2);
  expect(receipt.total).toBeGreaterThan(0);
});

test('needs a login', async ({ request }) => {
  expect((await start(request)).status()).toBe(401);
});
