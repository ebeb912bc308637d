import fc from 'fast-check';
import { isUnderParties } from '#rules';
import { tempFile } from '../../../../../test/support/processes.js';
import { loadMapping } from './mapping-file.js';
import { applyMapping } from './mapping.js';

const load = (text) => loadMapping(tempFile(text, 'map.yaml'));
const rule = (when, roles = 'reader', parties = 'all') =>
  `  - when: ${when}\n    roles: ${roles}\n    parties: ${parties}\n`;
const mappingOf = (...rules) => load(`rules:\n${rules.join('')}`);
function outcome(mapping, claims) {
  try {
    return applyMapping(mapping, claims);
  } catch (error) {
    expect(error.code).toBe('FORBIDDEN');
    return error.message;
  }
}

test.each([
  ['{ groups: a }', { groups: ['b', 'a'] }, true],
  ['{ groups: a }', { groups: 'a' }, true],
  ['{ groups: a }', { groups: 'a b' }, false],
  ['{ groups: a }', { groups: ['A', 'aa', ['a'], { a: true }] }, false],
  ['{ groups: [a, b] }', { groups: ['b'] }, true],
  ['{ groups: { all: [a, b] } }', { groups: ['b'] }, false],
  ['{ groups: { all: [a, b] } }', { groups: ['b', 'a'] }, true],
  ['{ groups: a, team: t }', { groups: ['a'] }, false],
  ['{ scope: read }', { scope: 'openid read' }, true],
  ['{ realm_access.roles: a }', { realm_access: { roles: ['a'] } }, true],
  ["{ 'https://acme.example/groups': a }", { 'https://acme.example/groups': ['a'] }, true],
  ['{ constructor.name: Object }', {}, false],
  ['{ groups.length: 1 }', { groups: ['a'] }, false],
  ['{ staff: true }', { staff: true }, true],
  ['{ staff: true }', { staff: false }, false],
  ['{ sub: 007 }', { sub: '7' }, false],
  ['{ sub: 007 }', { sub: '007' }, true],
  ['{ sub: 110169484474386276334 }', { sub: '110169484474386276334' }, true],
  ['anyone', {}, true],
])('when: %s, for %j, is %s', (when, claims, isMatch) => {
  expect(outcome(mappingOf(rule(when)), claims)).toEqual(
    isMatch ? { rule: 1, roles: ['reader'] } : expect.stringContaining('no rule of the mapping matches'),
  );
});

test('several matching rules grant exactly what the first of them grants', () => {
  const rules = [
    rule('{ groups: a }', 'reader', '[did:web:a]'),
    rule('{ groups: b }', '[reader, disclose]', '[did:web:b]'),
    rule('{ groups: c }', 'registrar', '[did:web:a]'),
    rule('{ groups: d }', 'writer'),
    rule('{ groups: e }', 'admin'),
  ];
  const mapping = mappingOf(...rules);
  fc.assert(
    fc.property(fc.shuffledSubarray([...'abcde'], { minLength: 2 }), (groups) => {
      const { roles, parties } = mapping.rules['abcde'.indexOf(groups.toSorted()[0])];
      expect(applyMapping(mapping, { groups })).toEqual({ rule: expect.any(Number), roles, parties });
    }),
    { seed: 1 },
  );
});

test('a rule that cannot be applied refuses the token, and does not leave it to a wider rule', () => {
  const mapping = mappingOf(rule('{ groups: suppliers }', 'reader', "['did:web:{org}']"), rule('anyone'));
  expect(outcome(mapping, { groups: ['suppliers'] })).toContain('claim org, which is missing');
  expect(outcome(mapping, { groups: ['suppliers'], org: [] })).toContain('claim org, which is missing');
});

test.each([rule('{ email: a@b.example }'), rule('anyone', 'reader', "['mailto:{email}']")])(
  'an address counts only once it is verified: %s',
  (text) => {
    const mapping = mappingOf(text);
    for (const verified of [undefined, false, 'false', 1, [true, false]])
      expect(outcome(mapping, { email: 'a@b.example', email_verified: verified })).toContain(
        'email_verified',
      );
    expect(outcome(mapping, { email: 'a@b.example', email_verified: true })).toMatchObject({ rule: 1 });
  },
);

const registrar = mappingOf(rule('anyone', 'registrar', "['did:web:acme.example:{org}:{name}']"));

test.each([
  '',
  '.',
  '..',
  '*',
  'a:b',
  'a/b',
  'a\\b',
  '%2e',
  'a#b',
  'a?b',
  'a b',
  'a\n',
  'a\u202e',
  'a\u3164',
  '{org}',
  'a'.repeat(256),
])('the value %j goes into no party', (name) =>
  expect(outcome(registrar, { org: 'o', name })).toContain('may go into an identity'),
);

test("no claims give a party under another person's", () => {
  const value = fc.string({ unit: fc.constantFrom(...'aab.:/@-'), maxLength: 3 });
  const claims = fc.record({ org: value, name: value });
  let compared = 0;
  fc.assert(
    fc.property(claims, claims, (one, other) => {
      const [mine, theirs] = [one, other].map((each) => outcome(registrar, each).parties);
      if (!mine || !theirs) return;
      compared++;
      expect(isUnderParties(theirs[0], mine)).toBe(one.org === other.org && one.name === other.name);
    }),
    { seed: 1, numRuns: 2000 },
  );
  expect(compared).toBeGreaterThan(20);
});

test('a list gives a party for each value, within the rules for a token', () => {
  const [reader, agent] = ['reader', 'agent'].map((role) =>
    mappingOf(rule('anyone', role, "['did:web:{orgs}']")),
  );
  expect(outcome(reader, { orgs: ['a', 'b', 'a'] }).parties).toEqual(['did:web:a', 'did:web:b']);
  expect(outcome(agent, { orgs: ['a', 'b'] })).toContain('exactly one party');
  expect(outcome(reader, { orgs: Array.from({ length: 101 }, (_, i) => i) })).toContain('more parties');
});

test('a token that gives no single identity is refused, since no block could find it', () => {
  const mapping = load(`identity: did:web:acme.example:{name}\nrules:\n${rule('anyone')}`);
  expect(outcome(mapping, { name: 'ada' }).identity).toBe('did:web:acme.example:ada');
  expect(outcome(mapping, {})).toContain('claim name');
  expect(outcome(mapping, { name: ['a', 'b'] })).toContain('more than one identity');
});

test.each([
  [rule('anyone', 'admin', '[did:web:a]'), ':4: rules[0].parties: an admin can do everything'],
  [rule('anyone', 'agent'), 'exactly one party'],
  [rule('anyone', 'agent', '[did:web:a, did:web:b]'), 'exactly one party'],
  [rule('anyone', 'registrar'), "a registrar's token needs the parties"],
  [rule('anyone', 'raeder'), ':3: rules[0].roles[0]: expected admin or writer'],
  [rule('anyone', '[]'), 'roles: it is empty'],
  [rule(''), 'when: expected claims with their values, or the word anyone'],
  [rule('{}'), 'when: it is empty'],
  [rule('{ groups: }'), 'when.groups: expected text'],
  [rule('{ groups: { all: [] } }'), 'it is empty'],
  [rule("{ email: '*@acme.example' }"), 'no wildcard'],
  [rule('anyone', 'reader', ''), 'parties: expected a list of identities, or the word all'],
  [rule('anyone', 'reader', '[]'), 'parties: it is empty'],
  [rule('anyone', 'reader', '[all]'), 'without brackets'],
  [rule('anyone').replace(/ +parties.*/, ''), 'parties: expected a list of identities, or the word all'],
  [rule('anyone').replace('parties', 'party'), 'party: there is no such key'],
  [rule('anyone', 'reader', "['did:web:*']"), 'no wildcard'],
  [rule('anyone', 'reader', '[did:web:{org}]'), 'needs quotes'],
  ...[
    '{sub}',
    'did:web:a{sub}',
    'did:web:{a}-{b}',
    'did:{a}{b}',
    'https://{host}/a',
    'https://a.example:{port}',
    'did:web:{sub',
  ].map((party) => [rule('anyone', 'reader', `['${party}']`), 'must be a whole segment']),
  [rule('anyone') + rule('{ groups: a }'), ':5: rules[1]: it can never apply'],
])('%s is refused: %s', (rules, message) => expect(() => mappingOf(rules)).toThrow(message));
