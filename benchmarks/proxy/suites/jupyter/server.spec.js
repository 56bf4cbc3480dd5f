import { expect, test } from './fixtures.js';

test('reports its version, status and user', async ({ request }) => {
  const [version, status, me] = await Promise.all(['/api', '/api/status', '/api/me'].map((url) => request.get(url)));
  expect((await version.json()).version).toMatch(/^2\./);
  expect(await status.json()).toHaveProperty('started');
  expect((await me.json()).identity.username).toBeTruthy();
});

test.describe('without a token', () => {
  test.use({ extraHTTPHeaders: {} });

  test('logs in through the form', async ({ request }) => {
    expect((await request.get('/api/kernelspecs')).status()).toBe(403);
    const [, _xsrf] = (await (await request.get('/login')).text()).match(/name="_xsrf" value="([^"]+)"/);
    const form = { _xsrf, password: process.env.JUPYTER_TOKEN };
    expect((await request.post('/login', { form, maxRedirects: 0 })).status()).toBe(302);
    expect((await (await request.get('/api/kernelspecs')).json()).default).toBe('python3');
  });
});
