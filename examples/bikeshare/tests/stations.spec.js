import { expect, test } from './fixtures.js';

test('finds a station', async ({ request }) => {
  const { stations } = await (await request.get('/api/stations')).json();
  expect(stations).toHaveLength(3);

  const station = await (await request.get(`/api/stations/${stations[0].slug}`)).json();
  expect(station.name).toBe('Canal Street');
  expect((await request.get('/api/stations/atlantis')).status()).toBe(404);
});
