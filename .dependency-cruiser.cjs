const PURE = '^libs/(hacp|hcp|tlog|rules|evidence|api|approvals)/';
const LEDGER = '^apps/ledger/src';

/** What each lib may import besides itself. */
const LAYERS = {
  crypto: [],
  hacp: ['crypto'],
  hcp: [],
  tlog: ['crypto'],
  rules: ['crypto', 'hacp', 'hcp'],
  evidence: ['crypto', 'hacp', 'hcp', 'tlog', 'rules'],
  api: ['hacp', 'hcp', 'rules', 'evidence'],
  client: ['crypto', 'hacp', 'hcp', 'tlog', 'rules', 'evidence', 'api'],
  service: ['hacp', 'rules', 'api', 'sql'],
  'sign-in': ['hacp', 'api', 'client'],
  kafka: ['client'],
  receiver: ['crypto', 'hacp', 'rules', 'evidence', 'client', 'sql', 'storage'],
  view: ['crypto', 'hacp', 'rules', 'evidence'],
  approvals: ['crypto', 'hacp', 'hcp', 'rules', 'evidence', 'api'],
  extract: ['hacp', 'rules', 'approvals'],
  inbox: ['crypto', 'hacp', 'hcp', 'tlog', 'rules', 'evidence', 'api', 'client', 'approvals', 'view'],
  agent: ['crypto', 'hacp', 'hcp', 'rules', 'evidence', 'api', 'client', 'approvals'],
  mcp: ['hacp', 'evidence', 'api'],
  sql: [],
  storage: ['sql'],
};

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

module.exports = {
  forbidden: [
    forbid('no-cycles', {}, { circular: true }),
    forbid('resolvable', {}, { couldNotResolve: true }),
    forbid('pure-libs-do-no-io', { path: PURE }, { pathNot: '^(libs|node_modules/(zod|canonicalize))/' }),
    forbid('pure-libs-are-handed-a-checker', { path: PURE }, { path: '^libs/crypto/src/ed25519\\.' }),
    ...Object.entries(LAYERS).map(([lib, below]) =>
      forbid(
        `${lib}-imports-downwards`,
        { path: `^libs/${lib}/` },
        { path: '^(libs|apps)/', pathNot: `^libs/(${[lib, ...below].join('|')})/` },
      ),
    ),
    forbid('ledger-imports-no-app', { path: '^apps/ledger/' }, { path: '^apps/(?!ledger/)' }),
    forbid(
      'approvals-is-a-client-of-the-ledger',
      { path: '^apps/approvals/' },
      { path: '^(apps/(?!approvals/)|libs/(storage|kafka))' },
    ),
    forbid(
      'gateway-is-a-client-of-the-ledger',
      { path: '^apps/gateway/' },
      { path: '^(apps/(?!gateway/)|libs/(storage|kafka))' },
    ),
    forbid(
      'gateway-transports-are-apart',
      { path: '^apps/gateway/src/(http|mcp)/' },
      { path: '^apps/gateway/src/(http|mcp)/', pathNot: '^apps/gateway/src/$1/' },
    ),
    forbid(
      'inbox-imports-no-app',
      { path: '^apps/inbox/src/' },
      { path: '^(apps/(?!inbox/)|libs/(storage|kafka|service|sql))' },
    ),
    forbid(
      'console-imports-no-app',
      { path: '^apps/console/src/' },
      { path: '^(apps/(?!console/)|libs/(storage|kafka))' },
    ),
    forbid(
      'cli-loads-the-servers-lazily',
      { path: '^apps/cli/' },
      { path: '^apps/(ledger|approvals|gateway)/', dependencyTypesNot: ['dynamic-import', 'type-only'] },
    ),
    forbid(
      'mcp-on-stdio-needs-no-nest',
      { path: '^apps/approvals/src/mcp/stdio\\.ts$' },
      { path: 'node_modules/(@nestjs|fastify)/', reachable: true },
    ),
    forbid(
      'the-verifier-reaches-no-network-and-no-store',
      { path: '^apps/verifier/src/' },
      { path: '^(apps/ledger|libs/(client|storage|sql|kafka|service))/|/signature-pool', reachable: true },
    ),
    forbid(
      'core-knows-no-feature-and-no-nest',
      { path: `${LEDGER}/core/` },
      {
        path: `${LEDGER}/(?!core/|config/)|^libs/service/src/(?!scheduling/)|node_modules/(@nestjs|fastify)/`,
      },
    ),
    forbid(
      'core-is-used-through-its-index',
      // A worker thread loads only the one file that it needs, so that it starts quickly.
      { path: `${LEDGER}/(?!core/|maintenance/)`, pathNot: '\\.worker\\.ts$' },
      { path: `${LEDGER}/core/(?!index\\.ts)` },
    ),
    forbid(
      'modules-are-used-through-their-index',
      { path: `${LEDGER}/(access|(?:features|adapters)/[^/]+|maintenance)/` },
      { path: `${LEDGER}/(access|(features|adapters)/[^/]+)/(?!index\\.ts)`, pathNot: `${LEDGER}/$1/` },
    ),
    {
      ...forbid(
        'no-cycles-among-modules',
        { path: `${LEDGER}/(features|adapters)/[^/]+$` },
        { circular: true },
      ),
      scope: 'folder',
    },
    forbid(
      'features-know-no-adapter',
      { path: `${LEDGER}/features/` },
      { path: `${LEDGER}/(adapters|maintenance)/` },
    ),
    forbid(
      'access-knows-no-feature',
      { path: `${LEDGER}/access/` },
      { path: `${LEDGER}/(features|adapters|maintenance)/` },
    ),
    forbid(
      'only-the-core-opens-the-read-models',
      { path: `${LEDGER}/`, pathNot: `${LEDGER}/(core/read-model|maintenance)/` },
      { path: 'node_modules/kysely/' },
    ),
    forbid(
      'the-decider-is-pure',
      { path: `${LEDGER}/core/sequence/decide\\.ts$` },
      { pathNot: '^libs/(hacp|rules)/', dependencyTypesNot: ['type-only'] },
    ),
  ],
  options: {
    exclude: '\\.test\\.ts$',
    doNotFollow: 'node_modules',
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['hacp-ledger-source', 'node', 'import', 'require', 'default'],
    },
  },
};
