// FLAG=on changes one price, and makes the first answer of /api/stock stale.
const { randomUUID } = require('node:crypto');
const { createServer } = require('node:http');

const on = process.env.FLAG === 'on';
let stockCalls = 0;

const PAGE = `<!doctype html>
<title>Teas</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/style.css">
<body>
<script>
  Promise.allSettled(['/api/items', '/api/banner', '/api/track'].map((url) => fetch(url).then((r) => r.json())))
    .then(([items]) => document.body.append(items.value.items[0].name));
</script>`;

const json = (body, status = 200) => [status, 'application/json', JSON.stringify(body)];

const routes = {
  'GET /': () => [200, 'text/html; charset=utf-8', PAGE],
  'GET /style.css': () => [200, 'text/css', 'body { color: teal }'],
  'GET /api/items': () =>
    json({
      items: [
        { sku: 'sencha', name: 'Sencha', price: on ? 12.35 : 12.1 },
        { sku: 'assam', name: 'Assam', price: 8.5 },
      ],
    }),
  'GET /api/banner': () => json({ text: 'Fresh harvest' }),
  'GET /api/track': () => json({ tracked: true }),
  'GET /api/stock': () => json({ count: on && stockCalls++ === 0 ? 0 : 7 }),
  'GET /api/broken': () => json({ error: 'out of order' }, 500),
  'POST /api/seed': () => json({ seeded: 2 }, 201),
  'DELETE /api/seed': () => json({ removed: 2 }),
  'GET /api/shelves/green': () => json({ shelf: 'green', teas: 1 }),
  'GET /api/shelves/black': () => json({ shelf: 'black', teas: 1 }),
  'GET /api/health': () => json({ ok: true }),
  'POST /api/login': () => json({ token: randomUUID() }),
  'POST /api/logout': () => json({ loggedOut: true }),
  'POST /api/cart': () => json({ id: randomUUID(), lines: [] }, 201),
  'GET /api/profile': () => json({ name: 'Ines' }),
  'GET /api/orders': () => json({ orders: [] }),
};

createServer((request, response) => {
  const [status, type, body] = routes[`${request.method} ${request.url}`]?.() ?? json({ error: 'not found' }, 404);
  response.writeHead(status, { 'content-type': type }).end(body);
}).listen(process.env.PORT, '127.0.0.1');
