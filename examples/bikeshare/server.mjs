// A bike-share API in the middle of a move from a document store to SQL. NEW_BACKEND=1 or on serves from the new one.
import { createHmac, randomBytes, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const VAT_PERCENT = 10;
const UNLOCK_CENTS = 125;
const MINUTE_CENTS = 15;

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const withVat = (cents) => Math.round((cents * (100 + VAT_PERCENT)) / 100);

const oldBackend = {
  row: (record) => record,
  price: (cents) => cents / 100,
  startedAt: (date) => date.toISOString(),
  total: (lineCents) => withVat(sum(lineCents)) / 100,
};

const newBackend = {
  // Harmless: keys come in another order.
  row: (record) => Object.fromEntries(Object.entries(record).sort(([a], [b]) => a.localeCompare(b))),
  // Bug 1: the driver hands a NUMERIC column over as a string.
  price: (cents) => (cents / 100).toFixed(2),
  // Bug 2: the column is TIMESTAMP, not TIMESTAMPTZ.
  startedAt: (date) => date.toISOString().replace('Z', ''),
  // Bug 3: VAT is rounded on each line, not once on the sum.
  total: (lineCents) => sum(lineCents.map(withVat)) / 100,
};

const backend = ['1', 'on'].includes(process.env.NEW_BACKEND) ? newBackend : oldBackend;

const rider = { id: randomUUID(), email: 'mara@example.com', name: 'Mara Lindqvist' };
const stations = [
  { slug: 'canal-street', name: 'Canal Street', lat: 52.3702, lon: 4.8952, docks: 18, charging: true },
  { slug: 'old-market', name: 'Old Market', lat: 52.3664, lon: 4.9011, docks: 24, charging: false },
  { slug: 'west-park', name: 'West Park', lat: 52.3868, lon: 4.8757, docks: 12, charging: true },
];
const plans = [
  { slug: 'day', name: 'Day pass', days: 1, cents: 450 },
  { slug: 'week', name: 'Week pass', days: 7, cents: 1290 },
  { slug: 'month', name: 'Month pass', days: 30, cents: 2995 },
];
const rides = [];
const tokens = new Set();
const signingKey = randomBytes(32);
const page = readFileSync(new URL('index.html', import.meta.url));

class HttpError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

function find(records, key, value) {
  const record = records.find((candidate) => candidate[key] === value);
  if (!record) throw new HttpError(404, `Nothing found for "${value}"`);
  return record;
}

const showPlan = ({ cents, ...plan }) => backend.row({ ...plan, price: backend.price(cents), currency: 'EUR' });
const showRide = (ride) => backend.row({ ...ride, startedAt: backend.startedAt(ride.startedAt) });

function logIn({ body }) {
  if (body.email !== rider.email || body.password !== 'pedal-power') throw new HttpError(401, 'Wrong email or password');
  const iat = Math.floor(Date.now() / 1000);
  const signed = [{ alg: 'HS256', typ: 'JWT' }, { sub: rider.id, role: 'rider', iat, exp: iat + 3600 }]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  const token = `${signed}.${createHmac('sha256', signingKey).update(signed).digest('base64url')}`;
  tokens.add(token);
  return { token, rider: backend.row(rider) };
}

function buyPass({ body }) {
  const plan = find(plans, 'slug', body.plan);
  return backend.row({
    id: `pass_${randomBytes(6).toString('hex')}`,
    riderId: rider.id,
    plan: plan.slug,
    price: backend.price(plan.cents),
    expiresAt: new Date(Date.now() + plan.days * 86_400_000),
  });
}

function startRide({ body }) {
  const from = find(stations, 'slug', body.station).slug;
  const ride = { id: randomUUID(), riderId: rider.id, status: 'riding', from, to: null, startedAt: new Date() };
  rides.push(ride);
  return showRide(ride);
}

function endRide({ id, body }) {
  const ride = find(rides, 'id', id);
  const to = find(stations, 'slug', body.station).slug;
  Object.assign(ride, { status: 'ended', to, minutes: body.minutes });
  const lines = [
    { label: 'Unlock', cents: UNLOCK_CENTS },
    { label: `${ride.minutes} minutes`, cents: ride.minutes * MINUTE_CENTS },
  ];
  return backend.row({
    id: `rcpt_${randomBytes(6).toString('hex')}`,
    rideId: ride.id,
    issuedAt: new Date(),
    lines: lines.map(({ label, cents }) => backend.row({ label, net: cents / 100 })),
    vatPercent: VAT_PERCENT,
    total: backend.total(lines.map(({ cents }) => cents)),
    currency: 'EUR',
  });
}

const routes = [
  { on: /^POST \/api\/login$/, handle: logIn },
  { on: /^GET \/api\/stations$/, handle: () => ({ stations: stations.map(backend.row), updatedAt: new Date() }) },
  { on: /^GET \/api\/stations\/([^/]+)$/, handle: ({ id }) => backend.row(find(stations, 'slug', id)) },
  { on: /^GET \/api\/plans$/, handle: () => ({ plans: plans.map(showPlan) }) },
  { on: /^GET \/api\/plans\/([^/]+)$/, handle: ({ id }) => showPlan(find(plans, 'slug', id)) },
  { on: /^POST \/api\/passes$/, handle: buyPass, status: 201, auth: true },
  { on: /^POST \/api\/rides$/, handle: startRide, status: 201, auth: true },
  { on: /^GET \/api\/rides\/([^/]+)$/, handle: ({ id }) => showRide(find(rides, 'id', id)), auth: true },
  { on: /^POST \/api\/rides\/([^/]+)\/end$/, handle: endRide, auth: true },
];

async function answer(request) {
  const call = `${request.method} ${request.url.split('?')[0]}`;
  const route = routes.find(({ on }) => on.test(call));
  if (!route) throw new HttpError(404, 'No such route');
  if (route.auth && !tokens.has(request.headers.authorization?.replace('Bearer ', ''))) {
    throw new HttpError(401, 'Log in first');
  }
  const body = JSON.parse((await text(request)) || '{}');
  return [route.status ?? 200, route.handle({ id: call.match(route.on)[1], body })];
}

createServer(async (request, response) => {
  if (request.url === '/') return response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(page);
  const requestId = randomUUID();
  const [status, body] = await answer(request).catch((error) => [
    error.status ?? 400,
    { error: error.message, requestId },
  ]);
  response.writeHead(status, { 'content-type': 'application/json', 'x-request-id': requestId });
  response.end(JSON.stringify(body));
}).listen(process.env.PORT ?? 4310, '127.0.0.1');
