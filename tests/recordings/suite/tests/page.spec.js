const { expect, test } = require('@playwright/test');

test('draws the page', async ({ page }) => {
  // The fake differs between the sides, so a reader that compares it shows a second difference.
  await page.route('**/api/banner', (route) => route.fulfill({ json: { text: `Faked, flag ${process.env.FLAG}` } }));
  await page.route('**/api/track', (route) => route.abort());
  await page.goto('/');
  await expect(page.locator('body')).toContainText('Sencha');
});
