// A page with a Socket.IO session, a plain WebSocket and a download. FLAG=on changes one price in each socket.
const { createServer } = require('node:http');
const { Server } = require('socket.io');
const { WebSocketServer } = require('ws');
const { chromium } = require('@playwright/test');

const on = process.env.FLAG === 'on';
const items = [{ sku: 'sencha', price: on ? 12.35 : 12.1 }];

const PAGE = `<!doctype html>
<title>Live teas</title>
<link rel="icon" href="data:,">
<a href="/teas.csv">Export</a>
<script src="/socket.io/socket.io.js"></script>
<script>
  const socket = io();
  const ask = () => socket.emit('stock', 'sencha', () => document.body.append(' asked'));
  socket.io.engine.once('upgrade', () => setTimeout(ask, 500));
  const plain = new WebSocket('ws://' + location.host + '/plain');
  plain.onopen = () => plain.send('{"watch":"prices"}');
  fetch('/never');
</script>`;

const server = createServer((request, response) => {
  if (request.url === '/') response.writeHead(200, { 'content-type': 'text/html' }).end(PAGE);
  if (request.url === '/teas.csv') {
    response.writeHead(200, { 'content-type': 'text/csv', 'content-disposition': 'attachment' }).end('sku\nsencha\n');
  }
});

// The sides differ in how often they ping, and in whether the prices go by a poll or by the WebSocket.
new Server(server, { pingInterval: on ? 150 : 25000, destroyUpgrade: false }).on('connection', (socket) => {
  const announce = () => socket.emit('prices', { items });
  if (on) socket.conn.once('upgrade', announce);
  else announce();
  socket.on('stock', (sku, answer) => answer({ sku, left: 7 }));
});
const plain = new WebSocketServer({ noServer: true });
server.on('upgrade', (request, connection, head) => {
  if (request.url !== '/plain') return;
  plain.handleUpgrade(request, connection, head, (socket) =>
    socket.on('message', () => {
      if (on) socket.send('{"type":"ping"}');
      socket.send(JSON.stringify({ items }));
      socket.send(Buffer.from([0, 255]));
    }),
  );
});

// Usage: node live.js FILE, which gets the trace.
server.listen(process.env.PORT, '127.0.0.1', async () => {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
  const context = await browser.newContext();
  await context.tracing.start({ snapshots: true, title: 'follows the prices' });
  const page = await context.newPage();
  await page.goto(process.env.BASE_URL);
  await page.getByText('asked').waitFor();
  await Promise.all([page.waitForEvent('download'), page.getByText('Export').click()]);
  await context.tracing.stop({ path: process.argv[2] });
  await browser.close();
  process.exit();
});
