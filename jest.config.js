const shared = {
  transform: {
    '\\.ts$': [
      '@swc/jest',
      {
        jsc: {
          target: 'es2022',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true, decoratorMetadata: true },
        },
      },
    ],
  },
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: {
    '^(\\.{1,2}/.*)\\.js$': '$1',
    '^@ahi-lab-hacp/(.*)$': '<rootDir>/test/support/sdk-model/$1.ts',
    '^hacp-ledger/(agent|client|extract|hcp|receiver)$': '<rootDir>/libs/$1/src/index.ts',
  },
  modulePathIgnorePatterns: ['<rootDir>/dist', '<rootDir>/.services'],
  testEnvironmentOptions: { customExportConditions: ['hacp-ledger-source', 'node'] },
};

const project = (displayName, folders, more = {}) => ({
  ...shared,
  displayName,
  testMatch: folders.map((folder) => `<rootDir>/${folder}/**/*.test.ts`),
  ...more,
});

const inQuickRun = (...names) => (process.env.TEST_QUICK ? names.map((name) => `e2e/${name}\\.test`) : []);

/** These test rules that are the same on every store, or SQL that other files run on Postgres, so a quick run does not repeat them there. */
const ON_SQLITE_ALONE = inQuickRun(
  ...['access', 'admission', 'against', 'audit', 'budget-bundles', 'bundle', 'confirmations', 'costs'],
  ...['gateway-mcp', 'gateway-mcp-faults', 'hidden', 'hostile', 'personal-keys', 'roles', 'service-tokens'],
  ...['approvals', 'erased-audit', 'erasure-requests', 'erasure-under-way', 'findings', 'gateway-crashes'],
  ...['key-rotation-faults', 'sequencer', 'sign-in'],
  'receiver/(keys|retries|reviews|rotations|totals)',
);

/** Other files use these features on SQLite, and no other does on Postgres, so a quick run takes only that store. */
const ON_POSTGRES_ALONE = inQuickRun(
  ...['approvals-operation', 'budget-findings', 'coop', 'gateway-mcp-agent', 'notifications', 'people'],
  ...['erasure-in-services', 'receiver/failures', 'reviews'],
);

export default {
  globalSetup: '<rootDir>/test/support/bundled-program.js',
  // Only there to end a test that hangs. A slow machine must not reach it.
  testTimeout: 240_000,
  maxWorkers: 2,
  projects: [
    project('unit', ['libs', 'apps']),
    project('e2e', ['test/e2e'], { testPathIgnorePatterns: ON_POSTGRES_ALONE }),
    project('e2e-postgres', ['test/e2e'], {
      globals: { BACKEND: 'postgres' },
      // These reach the stores only in ways that the other files cover.
      testPathIgnorePatterns: [
        '/embedded/',
        '/(airline|bad-input|cli|gateway-mcp-published|lying-ledger|vectors)\\.test',
        ...ON_SQLITE_ALONE,
      ],
    }),
    project('services', ['test/services']),
    project('python', ['test/python']),
    project('outside', ['test/outside', 'test/faults']),
    project('browser', ['test/browser']),
    project('conformance', ['test/conformance']),
    project('install', ['test/install']),
  ],
};
