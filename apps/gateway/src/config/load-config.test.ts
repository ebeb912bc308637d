import { dirname, join } from 'node:path';
import { tempFile } from '../../../../test/support/processes.js';
import { loadConfig } from './load-config.js';

const EXAMPLE = `audience: https://shop.example
keyFile: shop.key.json
store: gateway.db                  # or a postgres:// URL
mode: enforce
trust: { principals: ['did:web:acme.example:users:*'], minAssurance: HACP_L2 }
authenticate:
  apiKeys: { '\${BUYER_KEY}': 'did:web:acme.example:agents:buyer' }
routes:
  - { method: POST, path: /orders/:id, action: order.place, upstream: 'http://127.0.0.1:9000',
      amount: { value: /total, currency: USD }, reviewAbove: { currency: USD, value: '5000' } }
mcp:
  command: [node, server.js]       # or url:
  agent: { keyFile: buyer.key.json, principal: 'did:web:acme.example:users:alice', approvals: 'http://localhost:8471', token: '\${AGENT_TOKEN}' }
  tools:
    place_order: { action: order.place, amount: { value: /total, currency: USD }, quantity: /count }
    list_products: pass
`;
const SECRET = 's3cret-0f-the-buyer';
const ENV = { BUYER_KEY: SECRET, AGENT_TOKEN: 'token', EMPTY: '' };

const load = (text, env = ENV) => loadConfig(tempFile(text, 'g.yaml'), env);
const settingsOf = (text) => ({ ...load(text), file: undefined, store: undefined });

function faultOf(text, env) {
  try {
    load(text, env);
  } catch (error) {
    expect(error.code).toBe('BAD_SETTING');
    expect(error.message).not.toContain(SECRET);
    return error.message.replace(/\S*g\.yaml:?/g, '');
  }
}

test('the example loads, with its paths beside the file', () => {
  const config = load(EXAMPLE);
  expect(config).toMatchObject({
    store: join(dirname(config.file.name), 'gateway.db'),
    revocation: 'mirror',
    authenticate: { apiKeys: { [SECRET]: 'did:web:acme.example:agents:buyer' } },
    routes: [{ upstream: { url: 'http://127.0.0.1:9000' }, reviewAbove: { currency: 'USD', value: '5000' } }],
  });
});

test.each([
  ['a byte order mark and CRLF', `\ufeff${EXAMPLE.replaceAll('\n', '\r\n')}`],
  ['a bare number and a method in lower case', EXAMPLE.replace("'5000'", '5000').replace('POST', 'post')],
  ['CR alone', EXAMPLE.replaceAll('\n', '\r')],
  ['a merge key', EXAMPLE.replace('method: POST,', '<<: { method: POST },')],
])('it is the same with %s', (_, text) => expect(settingsOf(text)).toEqual(settingsOf(EXAMPLE)));

test("a variable's value is only ever text, and is not searched for variables", () => {
  const value = "x'\nmode: observe\n#${BUYER_KEY}$&";
  const text = `${EXAMPLE}metricsToken: '\${V} $\${V}'\nlimits: { timeoutMs: '\${MS}' }`;
  expect(load(text, { ...ENV, V: value, MS: '70' })).toMatchObject({
    mode: 'enforce',
    metricsToken: `${value} \${V}`,
    limits: { timeoutMs: 70 },
  });
});

test('a key that looks like a number keeps its digits', () => {
  expect(Object.keys(load(EXAMPLE.replace("'${BUYER_KEY}'", '0012')).authenticate.apiKeys)).toEqual(['0012']);
});

test.each(['007', '1.10', '12345678901234567891', '0x1F', '1e3', '42'])(
  'the value %s reaches the upstream as it is written',
  (digits) => {
    const upstream = `{ url: 'http://a', query: { v: ${digits} }, headers: { V: ${digits} } }`;
    expect(load(EXAMPLE.replace("'http://127.0.0.1:9000'", upstream)).routes[0].upstream).toMatchObject({
      query: { v: digits },
      headers: { V: digits },
    });
  },
);

test.each([
  ['trust:', 'trusts:', '5: trusts: there is no such key; 1: trust: it is required'],
  ['enforce', 'watch', '4: mode: expected enforce or observe'],
  ['shop.example', 'shop.example/', '1: audience: expected an http(s) URL as a browser would write it'],
  ['gateway.db', `mysql://root:${SECRET}@db/x`, "3: store: expected a file's path or a postgres:// URL"],
  ['users:*', '*:alice', '5: trust.principals[0]: a * may stand only at the end'],
  ['BUYER_KEY', 'OTHER', '7: authenticate.apiKeys.${OTHER}: the variable OTHER is not set'],
  ...['$BUYER_KEY', '%BUYER_KEY%', '{{BUYER_KEY}}', '$(BUYER_KEY)', '$env:BUYER_KEY', 'BUYER_KEY'].map(
    (slip) => ['${BUYER_KEY}', slip, '7: authenticate.apiKeys.(not shown): this is the name of a variable'],
  ),
  ['mode: enforce', 'metricsToken: $METRICS', '4: metricsToken: this is the name of a variable'],
  ['BUYER_KEY', 'EMPTY', '7: authenticate.apiKeys.${EMPTY}: the variable EMPTY is empty'],
  ['BUYER_KEY', 'BUYER_KEY:-x', '7: authenticate.apiKeys.(not shown): write a variable as ${NAME}'],
  ["'${BUYER_KEY}'", '${BUYER_KEY}', '7: not valid YAML or JSON: inside brackets, a variable needs quotes'],
  ["'did:web:acme.example:agents:buyer'", '7', '7: authenticate.apiKeys.${BUYER_KEY}: expected text'],
  [
    'apiKeys: {',
    `apiKeys: { ${SECRET}: a,`,
    '7: authenticate.apiKeys.${BUYER_KEY}: with its variable filled in',
  ],
  ["'${BUYER_KEY}':", `${SECRET}: [], b:`, '7: authenticate.apiKeys.(not shown): expected text'],
  ['  apiKeys:', `  ${SECRET}:`, '7: authenticate.(not shown): there is no such key'],
  [
    'mode: enforce',
    `mode: !${SECRET} x`,
    '4: not valid YAML or JSON: a value that starts with ! needs quotes',
  ],
  ['mode: enforce', `mode: *${SECRET}`, '4: a value that starts with * must name an earlier anchor'],
  ['mode: enforce', 'mode: &a [*a]', '4: a value that starts with * must name an earlier anchor'],
  ['mode: enforce', 'store: other.db', '4: not valid YAML or JSON: a key appears twice'],
  ['  apiKeys', '\tapiKeys', '7: not valid YAML or JSON: it is indented with a tab'],
  [/authenticate:\n.*\n/, '', '1: authenticate: routes need apiKeys or jwt'],
  [
    'apiKeys:',
    "jwt: { issuer: 'http://idp.example', audience: a }\n  apiKeys:",
    '7: authenticate.jwt.issuer: with no jwksUrl',
  ],
  ['POST', 'GET', '9: routes[0].method: expected POST, PUT, PATCH or DELETE'],
  ['/orders/:id', '/orders/../x', '9: routes[0].path: expected a path such as /orders/:id'],
  ['/orders/:id', '/metrics', '9: routes[0].path: the gateway answers this path itself'],
  ['action:', 'where: { sku: a }, action:', '9: routes[0].where.sku: the path has no such parameter'],
  ['127.0.0.1', `me:${SECRET}@127.0.0.1`, '9: routes[0].upstream: expected no login'],
  ["'http://127.0.0.1:9000'", '{ mehtod: PUT }', '9: routes[0].upstream.mehtod: there is no such key'],
  ["'http://127.0.0.1:9000'", '{}', '9: routes[0].upstream: give a URL here'],
  [
    "'http://127.0.0.1:9000'",
    "{ url: 'http://a', body: /order }",
    '10: routes[0].amount.value: the upstream is not sent',
  ],
  [
    "'http://127.0.0.1:9000'",
    '{ headers: { Content-Length: 1 } }',
    '9: routes[0].upstream.headers.Content-Length: the gateway sets',
  ],
  ['/total', 'total', '10: routes[0].amount.value: expected a JSON Pointer'],
  ["'5000'", "'5,000'", '10: routes[0].reviewAbove.value: expected plain digits'],
  [
    'amount: { value: /total, currency: USD }, review',
    'review',
    '10: routes[0].reviewAbove: it needs amount',
  ],
  [
    'mcp:',
    '  - { method: POST, path: /orders/:n, action: a }\nmcp:',
    '11: routes[1].path: routes[0] has the same',
  ],
])('with %s as %s, the fault is named by line and key', (from, to, expected) => {
  expect(faultOf(EXAMPLE.replace(from, () => to)).slice(0, expected.length)).toBe(expected);
});

test('JSON has lines too, and other encodings are named', () => {
  expect(faultOf('{\n\t"audience": "https://a.example",\n\t"keyFile": 3\n}')).toMatch(
    /^3: keyFile: expected text/,
  );
  expect(faultOf('// mine\n{\n"a": 1}')).toBe('1: not valid YAML or JSON: a comment starts with #');
  expect(faultOf('# nothing')).toContain('is empty');
  expect(faultOf(Buffer.from(`\ufeff${EXAMPLE}`, 'utf16le'))).toContain('is not UTF-8');
});
