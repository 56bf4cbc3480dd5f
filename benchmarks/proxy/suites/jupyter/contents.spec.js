import { randomUUID } from 'node:crypto';
import { expect, test } from './fixtures.js';

const save = (request, path, content) =>
  request.put(`/api/contents/${path}`, { data: { type: 'file', format: 'text', content } });

test('saves, renames and deletes a file', async ({ request, folder }) => {
  expect((await save(request, `${folder}/notes.txt`, 'first line\n')).status()).toBe(201);
  const file = await (await request.get(`/api/contents/${folder}/notes.txt?hash=1`)).json();
  expect(file.content).toBe('first line\n');

  const path = `${folder}/notes-${Date.now()}.md`;
  await expect(await request.patch(`/api/contents/${file.path}`, { data: { path } })).toBeOK();
  expect(await (await request.get(`/files/${path}`)).text()).toBe('first line\n');
  expect((await request.delete(`/api/contents/${path}`)).status()).toBe(204);
  expect((await request.get(`/api/contents/${path}`)).status()).toBe(404);
});

test('uploads files in parallel and lists them', async ({ request, folder }) => {
  const names = ['north.csv', 'south.csv', 'east.csv', 'west.csv'];
  await Promise.all(names.map((name, i) => save(request, `${folder}/${name}`, `region,sales\n${name},${i * 75}\n`)));
  const { content } = await (await request.get(`/api/contents/${folder}`)).json();
  expect(content.map((file) => file.name).sort()).toEqual(names.sort());
});

test('edits and copies a notebook', async ({ request, folder }) => {
  const { path } = await (await request.post(`/api/contents/${folder}`, { data: { type: 'notebook' } })).json();
  const { content } = await (await request.get(`/api/contents/${path}`)).json();
  content.cells.push({ id: randomUUID(), cell_type: 'markdown', metadata: {}, source: '# Results' });
  await expect(await request.put(`/api/contents/${path}`, { data: { type: 'notebook', content } })).toBeOK();

  const copy = await (await request.post(`/api/contents/${folder}`, { data: { copy_from: path } })).json();
  expect((await (await request.get(`/api/contents/${copy.path}`)).json()).content.cells).toHaveLength(1);
});

test('restores a checkpoint', async ({ request, folder }) => {
  const path = `${folder}/model.py`;
  await save(request, path, 'rate = 0.1\n');
  const { id } = await (await request.post(`/api/contents/${path}/checkpoints`)).json();
  await save(request, path, 'rate = 0.25\n');
  expect(await (await request.get(`/api/contents/${path}/checkpoints`)).json()).toHaveLength(1);
  expect((await request.post(`/api/contents/${path}/checkpoints/${id}`)).status()).toBe(204);
  expect((await (await request.get(`/api/contents/${path}`)).json()).content).toBe('rate = 0.1\n');
});

test('refuses bad requests', async ({ request, folder }) => {
  await save(request, `${folder}/a.txt`, 'a');
  await save(request, `${folder}/b.txt`, 'b');
  const rename = await request.patch(`/api/contents/${folder}/a.txt`, { data: { path: `${folder}/b.txt` } });
  expect(rename.status()).toBe(409);
  expect((await request.get(`/api/contents/${folder}/a.txt?type=directory`)).status()).toBe(400);
  expect((await request.get(`/api/kernels/${randomUUID()}`)).status()).toBe(404);
});
