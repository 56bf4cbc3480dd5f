const { expect, test } = require('@playwright/test');

test.describe('shelves', () => {
  let shared; // outlives each test

  test.beforeAll(async ({ playwright, request }) => {
    await request.post('/api/seed');
    shared = await playwright.request.newContext();
    await shared.get('/api/health');
  });

  test.afterAll(async ({ request }) => {
    await request.delete('/api/seed');
    await shared.dispose();
  });

  test('reads the green shelf', async () => {
    expect((await shared.get('/api/shelves/green')).status()).toBe(200);
  });

  test('reads the black shelf', async () => {
    expect((await shared.get('/api/shelves/black')).status()).toBe(200);
  });
});
