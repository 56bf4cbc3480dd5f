// Usage: node har.js FILE. Playwright picks the format from the file's extension.
const { chromium } = require('@playwright/test');

(async () => {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
  const context = await browser.newContext({ recordHar: { path: process.argv[2] } });
  const page = await context.newPage();
  await page.goto(process.env.BASE_URL);
  await page.getByText('Sencha').waitFor();
  await context.close();
  await browser.close();
})();
