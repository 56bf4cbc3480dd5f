import { randomUUID } from 'node:crypto';
import { expect, test } from '@playwright/test';

const suffix = () => Math.random().toString(36).slice(2, 8);

async function create(request, url, data) {
  const response = await request.post(url, { data });
  expect(response.status()).toBe(201);
  return response.json();
}

const newRecipe = (request) =>
  create(request, '/recipes', { title: `Stew ${suffix()}`, minutes: 60, cost: 5.5, createdAt: new Date() });

test('creates, edits and deletes a recipe', async ({ request }) => {
  const recipe = await newRecipe(request);
  const url = `/recipes/${recipe.id}`;
  expect((await (await request.patch(url, { data: { minutes: 75 } })).json()).minutes).toBe(75);
  await expect(await request.put(url, { data: { ...recipe, cost: 6.25, updatedAt: Date.now() } })).toBeOK();
  expect((await (await request.get(url)).json()).cost).toBe(6.25);
  await expect(await request.delete(url)).toBeOK();
});

test('rates a recipe in parallel', async ({ request }) => {
  const { id } = await newRecipe(request);
  await Promise.all([2, 4, 5].map((stars) => create(request, '/ratings', { recipeId: id, stars, text: suffix() })));
  expect((await (await request.get(`/recipes/${id}?_embed=ratings`)).json()).ratings).toHaveLength(3);
});

test('pages through recipes', async ({ request }) => {
  const first = await request.get('/recipes?_page=1&_limit=2');
  const [, next] = first.headers().link.match(/<([^>]+)>; rel="next"/);
  expect((await (await request.get(next)).json()).map((recipe) => recipe.id)).toEqual([3, 4]);
});

test('filters and sorts', async ({ request }) => {
  const recipes = await (await request.get('/recipes?vegan=true&minutes_lte=30&_sort=cost&_order=desc')).json();
  expect(recipes.map((recipe) => recipe.title)).toEqual(['Tomato salad', 'Flatbread']);
});

test('searches', async ({ request }) => {
  expect(await (await request.get('/recipes?q=soup')).json()).toHaveLength(2);
  const { title } = await newRecipe(request);
  expect(await (await request.get('/recipes', { params: { q: title } })).json()).toHaveLength(1);
});

test('expands relations', async ({ request }) => {
  const urls = ['/recipes/1?_expand=cook&_embed=ratings', '/cooks/2/recipes'];
  const [recipe, recipes] = await Promise.all(urls.map(async (url) => (await request.get(url)).json()));
  expect(recipe.cook.name).toBe('Noor Haddad');
  expect(recipes).toHaveLength(2);
});

test('signs up a cook', async ({ request }) => {
  const email = `cook+${Date.now()}@example.com`;
  await create(request, '/cooks', { name: `Cook ${suffix()}`, email, address: { city: 'Ghent' } });
  expect(await (await request.get('/cooks')).json()).toContainEqual(expect.objectContaining({ email }));
});

test('keeps shopping lists', async ({ request }) => {
  const generated = await create(request, '/lists', { name: 'Picnic', items: ['bread'] });
  const own = await create(request, '/lists', { id: randomUUID(), name: 'Party', items: [] });
  await request.patch(`/lists/${generated.id}`, { data: { items: ['bread', 'olives'] } });
  await request.delete(`/lists/${own.id}`);
  expect(await (await request.get('/lists')).json()).toHaveLength(2);
});

test('changes the settings', async ({ request }) => {
  await request.patch('/settings', { data: { servings: 2 } });
  expect(await (await request.get('/settings')).json()).toEqual({ units: 'metric', servings: 2 });
});

test('answers errors', async ({ request }) => {
  expect((await request.get('/recipes/9999')).status()).toBe(404);
  expect((await request.get('/menus')).status()).toBe(404);
  expect((await request.post('/cooks', { data: { id: 1, name: 'Duplicate' } })).status()).toBe(500);
});
