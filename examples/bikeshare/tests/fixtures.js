import { test as base } from '@playwright/test';

export { expect } from '@playwright/test';

export const test = base.extend({
  // The headers of a rider who has logged in.
  headers: async ({ request }, use) => {
    const response = await request.post('/api/login', { data: { email: 'mara@example.com', password: 'pedal-power' } });
    await use({ authorization: `Bearer ${(await response.json()).token}` });
  },
});
