import { readFileSync } from 'node:fs';
import { expect, test } from '@playwright/test';

async function get(request, url, params) {
  const response = await request.get(url, { params });
  await expect(response).toBeOK();
  return response.json();
}

test('describes the instance', async ({ request }) => {
  const [versions, settings, databases, birds] = await Promise.all(
    ['/-/versions.json', '/-/settings.json', '/-/databases.json', '/birds.json'].map((url) => get(request, url)),
  );
  expect(versions.datasette.version).toMatch(/^0\.65/);
  expect(settings.default_page_size).toBe(100);
  expect(databases[0].name).toBe('birds');
  expect(birds.tables).toHaveLength(3);
});

test('pages through sightings', async ({ request }) => {
  const rows = [];
  for (let url = '/birds/sightings.json?_size=25&_sort_desc=seen_at&_shape=objects'; url; ) {
    const page = await get(request, url);
    rows.push(...page.rows);
    url = page.next_url;
  }
  expect(rows).toHaveLength(60);
});

test('filters and facets', async ({ request }) => {
  const page = await get(request, '/birds/sightings.json', { birds__gte: 8, _facet: 'site', _facet_array: 'tags' });
  expect(page.facet_results.site.results).toHaveLength(3);
  expect(await get(request, '/birds/species.json', { name__contains: 'tit', _shape: 'array' })).toHaveLength(2);
});

test('reads rows in parallel', async ({ request }) => {
  const pages = await Promise.all([1, 3, 6].map((id) => get(request, `/birds/species/${id}.json?_shape=objects`)));
  expect(pages.map((page) => page.rows[0].name)).toEqual(['Grey heron', 'Blue tit', 'Kingfisher']);
});

test('runs SQL and a canned query', async ({ request }) => {
  const sql = 'select site, avg(birds) as mean, max(seen_at) as latest from sightings group by site';
  expect((await get(request, '/birds.json', { sql })).rows).toHaveLength(3);
  expect((await get(request, '/birds/by_site.json', { site: 'Mill pond' })).columns).toEqual(['name', 'total']);
});

test('exports CSV', async ({ request }) => {
  const response = await request.get('/birds/sightings.csv?_labels=on&_size=10');
  expect(await response.text()).toContain('Little egret');
});

test('serves a table as HTML', async ({ request }) => {
  expect(await (await request.get('/birds/species')).text()).toContain('Barn owl');
});

test('adds, edits and deletes a note', async ({ request }) => {
  const author = `watcher-${Math.random().toString(36).slice(2, 8)}`;
  const write = async (query, data) => (await request.post(`/birds/${query}?_json=1`, { data })).json();
  const notes = () => get(request, '/birds/notes.json', { author, _shape: 'objects' });

  expect((await write('add_note', { author, body: 'Two herons at dawn' })).ok).toBe(true);
  const [{ id }] = (await notes()).rows;
  await write('edit_note', { id, body: `Three herons, checked ${new Date().toISOString()}` });
  expect((await notes()).rows[0].body).toContain('Three');
  await write('delete_note', { id });
  expect((await notes()).rows).toEqual([]);
});

test('explains errors', async ({ request }) => {
  expect((await request.get('/birds/species/99.json')).status()).toBe(404);
  expect((await request.get('/birds/nests.json')).status()).toBe(404);
  expect((await request.get('/birds.json', { params: { sql: 'select colour from species' } })).status()).toBe(400);
});

test('shows a private query after login', async ({ request }) => {
  expect((await request.get('/birds/owl_sites.json')).status()).toBe(403);
  // `datasette --root` prints a login link that works once.
  const [link] = readFileSync(process.env.SERVER_LOG, 'utf8').match(/\/-\/auth-token\?token=\w+/);
  expect((await request.get(link, { maxRedirects: 0 })).status()).toBe(302);
  expect((await get(request, '/-/actor.json')).actor.id).toBe('root');
  expect((await get(request, '/birds/owl_sites.json')).rows).not.toEqual([]);
});
