import { expect, test } from './fixtures.js';

test('shows stations and prices', async ({ page }) => {
  await page.goto('/');
  await expect(page.getByRole('list', { name: 'Stations' })).toContainText('Old Market: 24 docks');
  await expect(page.getByRole('list', { name: 'Passes' })).toContainText('Day pass: €4.50');
});
