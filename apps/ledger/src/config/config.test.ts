import { loadConfig, unknownVariables } from './config.js';

test('flags beat variables, and an empty variable is unset', () => {
  expect(loadConfig({ LEDGER_PORT: '1', LEDGER_HOST: '' }, { port: '2' })).toMatchObject({
    port: 2,
    host: '127.0.0.1',
  });
});

test.each([
  [{ LEDGER_PORT: '80a' }, 'LEDGER_PORT (--port): expected a whole number'],
  [{ LEDGER_ORIGIN: 'a b' }, 'LEDGER_ORIGIN'],
  [{ LEDGER_ADMIN_TOKEN: 'short' }, 'LEDGER_ADMIN_TOKEN: expected at least 16'],
  [{ LEDGER_SIGNING_KEY_FILE: 'absent.pem' }, 'LEDGER_SIGNING_KEY_FILE: cannot read absent.pem'],
  [
    { LEDGER_TLS_CERT: 'package.json' },
    'LEDGER_TLS_KEY (--tls-key): must be set together with LEDGER_TLS_CERT',
  ],
  [{ LEDGER_LOG_LEVEL: 'loud' }, 'LEDGER_LOG_LEVEL'],
])('%j is refused by name', (env, message) => {
  expect(() => loadConfig(env)).toThrow(message);
});

test('a mistyped variable is pointed out', () => {
  expect(unknownVariables({ LEDGER_DATADIR: 'x', LEDGER_DATA_DIR: 'x', LEDGER_URL: 'x', HOME: 'x' })).toEqual(
    ['LEDGER_DATADIR'],
  );
});
