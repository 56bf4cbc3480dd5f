import { randomBytes, randomUUID } from 'node:crypto';
import { test as base, expect } from '@playwright/test';

const unique = (prefix) => `${prefix}_${randomBytes(3).toString('hex')}`;

async function json(pending, status = 200) {
  const response = await pending;
  expect(response.status()).toBe(status);
  return response.json();
}

async function logIn(playwright, username, password) {
  const baseURL = process.env.BASE_URL;
  const guest = await playwright.request.newContext({ baseURL });
  const { token } = await json(guest.post('/api/token/', { data: { username, password } }));
  await guest.dispose();
  return playwright.request.newContext({ baseURL, extraHTTPHeaders: { authorization: `Token ${token}` } });
}

const test = base.extend({
  librarian: [
    async ({ playwright }, use) => {
      const api = await logIn(playwright, 'librarian', 'quiet-please');
      await use(api);
      await api.dispose();
    },
    { scope: 'worker' },
  ],
  member: async ({ playwright, request }, use) => {
    const username = unique('reader');
    const data = { username, email: `${username}@example.com`, password: randomUUID() };
    await json(request.post('/api/members/', { data }), 201);
    const api = await logIn(playwright, username, data.password);
    await use(api);
    await api.dispose();
  },
});

test.describe('catalogue', () => {
  test('links its resources', async ({ request }) => {
    const root = await json(request.get('/api/'));
    const [austen] = (await json(request.get(root.authors))).results;
    const books = await Promise.all(austen.books.map((url) => json(request.get(url))));
    expect(books.map((book) => book.title)).toContain('Emma');
  });

  test('pages through books', async ({ request }) => {
    const first = await json(request.get('/api/books/'));
    const second = await json(request.get(first.next));
    expect(second.results).toHaveLength(5);
    await json(request.get('/api/books/?page=99'), 404);
  });

  test('searches and orders', async ({ request }) => {
    const { results } = await json(request.get('/api/books/?search=shelley&ordering=title'));
    expect(results[0].title).toBe('Frankenstein');
  });

  test('creates, edits and deletes a book', async ({ librarian }) => {
    const data = { author: 2, title: unique('Voyage'), price: '14.50' };
    const { url } = await json(librarian.post('/api/books/', { data }), 201);
    await json(librarian.patch(url, { data: { price: '12.00' } }));
    expect((await json(librarian.get(url))).price).toBe('12.00');
    expect((await librarian.delete(url)).status()).toBe(204);
    await json(librarian.get(url), 404);
  });

  test('adds an author with several books', async ({ librarian }) => {
    const author = await json(librarian.post('/api/authors/', { data: { name: unique('Anon') } }), 201);
    const add = (title) => json(librarian.post('/api/books/', { data: { author: author.id, title, price: 9 } }), 201);
    await Promise.all(['Spring', 'Summer', 'Autumn'].map(add));
    expect((await json(librarian.get(author.url))).books).toHaveLength(3);
  });

  test('validates input', async ({ librarian }) => {
    const errors = await json(librarian.post('/api/books/', { data: { author: 999, price: 'cheap' } }), 400);
    expect(Object.keys(errors).sort()).toEqual(['author', 'price', 'title']);
    await json(librarian.post('/api/authors/', { data: { name: 'Jane Austen' } }), 400);
  });
});

test.describe('loans', () => {
  test('need a login', async ({ request }) => {
    await json(request.get('/api/loans/'), 401);
    await json(request.post('/api/token/', { data: { username: 'librarian', password: 'wrong' } }), 400);
  });

  test('are taken out and returned', async ({ member }) => {
    const loan = await json(member.post('/api/loans/', { data: { book: 1 } }), 201);
    expect(loan.returned).toBeNull();
    await json(member.post(`/api/loans/${loan.id}/return/`));
    expect((await json(member.get(`/api/loans/${loan.id}/`))).returned).not.toBeNull();
  });

  test('are paged by cursor', async ({ member }) => {
    for (let book = 1; book <= 7; book++) await json(member.post('/api/loans/', { data: { book } }), 201);
    const first = await json(member.get('/api/loans/'));
    expect((await json(member.get(first.next))).results).toHaveLength(2);
  });

  test('are private', async ({ member, librarian }) => {
    const loan = await json(member.post('/api/loans/', { data: { book: 5 } }), 201);
    await json(librarian.get(`/api/loans/${loan.id}/`), 404);
  });
});
