import { randomBytes } from 'node:crypto';
import { test as base, expect } from '@playwright/test';

export { expect };

export const test = base.extend({
  extraHTTPHeaders: { authorization: `token ${process.env.JUPYTER_TOKEN}` },
  // A folder of this test's own.
  folder: async ({ request }, use) => {
    const name = `e2e-${randomBytes(4).toString('hex')}`;
    await expect(await request.put(`/api/contents/${name}`, { data: { type: 'directory' } })).toBeOK();
    await use(name);
    await request.delete(`/api/contents/${name}`);
  },
});
