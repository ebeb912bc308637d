import { confirmationMessage } from '#approvals';
import { AUDIENCE, decide, fromNow, HOUR, mandate, usd } from './cast.js';
import { accept, ask, cancel, chat, fail, logged, reject } from './coop.js';

// Confirmations, and the ways in which a Decision can cite one.

export const SECRET = 'words for no finding';

export const termsFor = (person, agent) => ({
  principal: { id: person.id, type: 'HUMAN' },
  intent: { type: 'flight.book', statement: SECRET },
  constraints: { maxAmount: usd('600.00') },
  mandate: { subject: agent.id, audience: [AUDIENCE], notAfter: fromNow(HOUR), maxDelegationDepth: 1 },
});

export const confirm = (refId, terms) =>
  logged(
    'Agent',
    confirmationMessage({ refId, terms, communication: SECRET, rationale: SECRET, fieldSources: [] }),
  );

export const approve = (refId) => accept(refId, 'approve');

export const decisionFrom = ({ mandate: _, ...terms }, person, digests, changes = {}) =>
  decide(person, {
    ...terms,
    evidence: digests.map((digest) => ({ digest, disclosure: 'DIGEST_ONLY', mediaType: 'application/json' })),
    ...changes,
  });

export const rootFrom = (terms, decision, issuer, changes = {}) =>
  mandate(decision, issuer, { id: terms.mandate.subject }, { ...terms.mandate, ...changes });

const more = (terms) => ({ ...terms, constraints: { maxAmount: usd('9000.00') } });
const uncited = (entry) => ({ entry, isUncited: true });
const elsewhere = (entry) => ({ entry, isElsewhere: true });

const withMembers = (entry, members) => ({ ...entry, payload: { ...entry.payload, ...members } });
const withParams = (entry, params) => withMembers(entry, { params: { ...entry.payload.params, ...params } });

function withDigestOf(entry, other) {
  entry.payload.params.hacp.termsDigest = other.payload.params.hacp.termsDigest;
  return entry;
}

const [UNAPPROVED, DIFFER, UNBOUND] = ['NOT_AN_ACCEPTANCE', 'TERMS_DIFFER', 'NOT_BOUND'].map(
  (code) => `EVIDENCE_${code}`,
);

/** Each has a name, its entries in log order, and the findings about a Decision that has the terms and cites them. */
export const EXCHANGES = [
  ['an approval', (t) => [confirm('r', t), approve('r')], []],
  [
    'an approval after a change',
    (t) => [uncited(confirm('q', more(t))), uncited(accept('q', 'change')), confirm('r', t), approve('r')],
    [],
  ],
  [
    'a confirmation and an approval that were sent twice',
    (t) => [uncited(confirm('r', t)), confirm('r', t), uncited(approve('r')), approve('r')],
    [],
  ],
  [
    'a confirmation that was sent again under a new JSON-RPC id',
    (t) => [confirm('r', t), uncited(withMembers(confirm('r', t), { id: 2 })), approve('r')],
    [],
  ],
  [
    'an approval that a refusal follows',
    (t) => [confirm('r', t), approve('r'), uncited(reject('r', SECRET))],
    [],
  ],
  ['no answer', (t) => [confirm('r', t)], [UNAPPROVED]],
  ['an approval that is not cited', (t) => [confirm('r', t), uncited(approve('r'))], [UNAPPROVED]],
  ['an approval of another refId', (t) => [confirm('r', t), approve('q')], [UNAPPROVED]],
  ['an approval in another session', (t) => [confirm('r', t), elsewhere(approve('r'))], [UNAPPROVED]],
  ['an approval from before the question', (t) => [approve('r'), confirm('r', t)], [UNAPPROVED]],
  [
    'an approval of an earlier question with the refId',
    (t) => [uncited(ask('r')), confirm('r', t), approve('r')],
    [UNAPPROVED],
  ],
  [
    'an approval of a later question with the refId',
    (t) => [confirm('r', t), uncited(confirm('r', more(t))), approve('r')],
    [UNAPPROVED],
  ],
  ['another answer', (t) => [confirm('r', t), accept('r', 'change')], [UNAPPROVED]],
  [
    '"approve" as free text',
    (t) => [confirm('r', t), reject('r', 'approve')],
    ['EVIDENCE_WAS_REJECTION', UNAPPROVED],
  ],
  ["the agent's own approval", (t) => [confirm('r', t), { ...approve('r'), actor: 'Agent' }], [UNAPPROVED]],
  [
    'an approval after a refusal',
    (t) => [confirm('r', t), uncited(chat('c', SECRET, ['r'])), approve('r')],
    [UNAPPROVED],
  ],
  [
    'an approval after an expiry',
    (t) => [confirm('r', t), uncited(fail('r', -32002)), approve('r')],
    [UNAPPROVED],
  ],
  [
    'an approval after a cancellation',
    (t) => [confirm('r', t), uncited(cancel('r')), approve('r')],
    [UNAPPROVED],
  ],
  ['other terms', (t) => [confirm('r', more(t)), approve('r')], [DIFFER]],
  [
    'the digest of other terms',
    (t) => [withDigestOf(confirm('r', t), confirm('r', more(t))), approve('r')],
    [DIFFER],
  ],
  ['terms that are malformed', (t) => [confirm('r', { ...t, mandate: null }), approve('r')], [DIFFER]],
  [
    'two confirmations, of which the other is approved',
    (t) => [confirm('q', more(t)), approve('q'), confirm('r', t)],
    [DIFFER, UNAPPROVED],
  ],
  ['an ordinary question', () => [ask('r'), accept('r', 600)], [UNBOUND]],
  [
    'a question that uses params.hacp for something else',
    (t) => [withParams(confirm('r', t), { hacp: { ticket: 7 } }), approve('r')],
    [UNBOUND],
  ],
  [
    'a notification that repeats the terms',
    (t) => [withMembers(confirm('r', t), { method: 'hcp/notify' })],
    [UNBOUND],
  ],
  ['an approval alone', (t) => [uncited(confirm('r', t)), approve('r')], [UNBOUND]],
];

/** Logs an exchange in a session, and gives the acknowledgements of the entries to cite. */
export async function logExchange(client, session, items) {
  const cited = [];
  for (const item of items) {
    const answer = await client.recordCoop(
      item.isElsewhere ? `${session}, other` : session,
      item.entry ?? item,
    );
    if (!item.isUncited) cited.push(answer);
  }
  return cited;
}

/** Logs some exchanges, and gives the Decisions, root Mandates and erasures that follow, in an order that the picks set. */
export async function confirmedStepsOf(client, picks, [person, other, agent]) {
  const steps = [];
  let earlier = [];
  for (const [i, numbers] of picks.entries()) {
    const pick = (n, items) => items[numbers[n] % items.length];
    const [terms, session] = [termsFor(person, agent), `${person.id} ${i}`];
    const [, entries] = pick(0, [EXCHANGES[0], pick(1, EXCHANGES)]);
    const cited = (await logExchange(client, session, entries(terms))).map(({ digest }) => digest);
    const decision = await decisionFrom(
      terms,
      person,
      [...cited, ...pick(2, [[], [], earlier])],
      pick(3, [{}, {}, { constraints: {} }]),
    );
    const own = [
      decision,
      await rootFrom(terms, decision, person, pick(4, [{}, { maxDelegationDepth: 2 }])),
      await rootFrom(terms, decision, pick(5, [person, other]), { subject: other.id }),
      ...pick(6, [[], [(to) => to.eraseSession(session)]]),
    ];
    for (const [n, step] of own.entries()) steps.splice((numbers[7] >> n) % (steps.length + 1), 0, step);
    earlier = cited;
  }
  return steps;
}
