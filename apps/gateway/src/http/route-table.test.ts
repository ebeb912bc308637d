import fc from 'fast-check';
import { RouteConfig } from './config.js';
import { RouteTable } from './route-table.js';
import { upstreamRequest } from './upstream-request.js';

const route = (path, more) => RouteConfig.parse({ method: 'POST', path, action: 'a', ...more });
const table = new RouteTable([
  route('/orders/:id'),
  route('/orders/bulk'),
  route('/carts/'),
  route('/users/:id', { where: { id: '[0-9]+|me' } }),
]);

function routeOf(path) {
  try {
    const { route, values } = table.match('POST', path);
    return [route.path, ...values.values()].join(' ');
  } catch (error) {
    return error.code;
  }
}

test.each([
  ['/orders/a%20b.c', '/orders/:id a b.c'],
  ['/orders/bulk', '/orders/bulk'],
  ['/orders/%62ulk', '/orders/bulk'],
  ['/carts/', '/carts/'],
  ['/users/12', '/users/:id 12'],
  ...['/carts', '/orders/', '/orders/1/x', '/Orders/1', '/users/12x', '/users/some'].map((path) => [
    path,
    'ROUTE_NOT_LISTED',
  ]),
])('%s is %s', (path, expected) => expect(routeOf(path)).toBe(expected));

test.each([
  ...[
    '..',
    '.',
    '%2e%2E',
    '..;x',
    '..%20',
    '%EF%BC%8E%EF%BC%8E',
    'a%2Fb',
    'a%5cb',
    'a\\b',
    '%252e',
    'a%00',
    'a%0d%0a',
    '%c0%af',
    '/1',
    '1#x',
  ],
  ...['BULK', 'bulk.json', 'bulk;v=1'],
])('/orders/%s is refused, since an upstream might read another path', (rest) => {
  expect(routeOf(`/orders/${rest}`)).toBe('PATH_NOT_ALLOWED');
});

test("whatever a parameter holds, the upstream's path and query keep their shape", () => {
  const upstream = { path: '/a/:x/b', query: { q: { from: '/x' } } };
  const match = { route: route('/r', { upstream }), values: new Map() };
  const unit = fc.constantFrom(...'./\\%2eEfF?#&=;+ \n\0aé．／', '\ud800');
  let built = 0;
  const property = fc.property(fc.string({ unit, maxLength: 4 }), (x) => {
    let path;
    try {
      ({ path } = upstreamRequest(match, {
        envelope: { agent: 'a', action: { parameters: { x } } },
        decision: { principal: { id: 'p' } },
      }));
    } catch (error) {
      return expect(error.reasonCode).toBe('PARAMETER_MALFORMED:x');
    }
    built++;
    const url = new URL(path, 'http://upstream.example');
    expect(decodeURIComponent(url.pathname).split('/')).toEqual(['', 'a', x, 'b']);
    expect([...url.searchParams]).toEqual([['q', x]]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
  expect(built).toBeGreaterThan(50);
});
