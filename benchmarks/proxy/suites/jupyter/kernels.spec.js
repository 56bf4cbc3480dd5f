import { expect, test } from './fixtures.js';

// These tests count the running kernels.
test.describe.configure({ mode: 'default' });

test('starts, restarts and stops a kernel', async ({ request }) => {
  const started = await request.post('/api/kernels', { data: { name: 'python3' } });
  expect(started.status()).toBe(201);
  const { id } = await started.json();
  await expect(await request.post(`/api/kernels/${id}/restart`)).toBeOK();
  expect((await (await request.get(`/api/kernels/${id}`)).json()).name).toBe('python3');
  expect((await request.delete(`/api/kernels/${id}`)).status()).toBe(204);
  await expect.poll(async () => (await request.get('/api/kernels')).json()).toEqual([]);
});

test('runs two kernels side by side', async ({ request }) => {
  await Promise.all([1, 2].map(() => request.post('/api/kernels', { data: { name: 'python3' } })));
  const kernels = await (await request.get('/api/kernels')).json();
  expect(kernels).toHaveLength(2);
  await Promise.all(kernels.map(({ id }) => request.delete(`/api/kernels/${id}`)));
});

test('opens, renames and closes a notebook session', async ({ request, folder }) => {
  const data = { path: `${folder}/analysis.ipynb`, name: 'analysis', type: 'notebook', kernel: { name: 'python3' } };
  const session = await (await request.post('/api/sessions', { data })).json();
  expect((await (await request.post('/api/sessions', { data })).json()).id).toBe(session.id);

  await request.patch(`/api/sessions/${session.id}`, { data: { path: `${folder}/final.ipynb`, name: 'final' } });
  expect(await (await request.get('/api/sessions')).json()).toMatchObject([{ name: 'final' }]);
  expect((await request.delete(`/api/sessions/${session.id}`)).status()).toBe(204);
  expect((await request.get(`/api/kernels/${session.kernel.id}`)).status()).toBe(404);
});
