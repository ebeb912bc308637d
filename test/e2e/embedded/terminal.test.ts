import { jest } from '@jest/globals';
import { Command } from 'commander';
import { digestOf } from '#hacp';
import { inbox as registerInbox } from '../../../apps/cli/src/commands/inbox.js';
import { sampleMessage, sampleProposal, startService } from '../../support/approvals.js';
import { act, AUDIENCE, party, receipt, usd } from '../../support/cast.js';
import { lyingRelay } from '../../support/lying-relay.js';
import { keyFileOf } from '../../support/key-file.js';
import { cli, tempFile } from '../../support/processes.js';
import { reviewScene } from '../../support/reviews.js';
import { spentBudget } from '../../support/spent-budget.js';
import { inTerminal } from '../../support/terminal.js';

// The client always reaches the service through a relay, which tells the truth unless a test says otherwise.

let service, ledger, relay, agent, alice;
const SIGN = 'Sign these terms? (yes, no, change, later): ';
const SEND = 'Send it? (yes, again, words, later): ';
const HOSTILE = `ok\x1b[2J\x1b]0;title\x07\x9b1A\rSigned it.\u202e${' '.repeat(70)}Signed it.\nSigned it.`;

const argsOf = (args, who = alice) => [
  'inbox',
  '--approvals',
  relay.url,
  '--key-file',
  keyFileOf(who),
  ...args,
];
const propose = async (more) => (await agent.approvals.propose(sampleProposal(alice, more))).id;
const proposal = (id) => agent.approvals.proposal(id);
const ask = async (shape, more) =>
  (
    await agent.approvals.ask({
      person: alice.id,
      session: 'test',
      message: { ...sampleMessage(crypto.randomUUID(), shape), ...more },
    })
  ).id;
const askAs = async (method, shape, { notification } = {}) => {
  const { id, ...message } = sampleMessage(crypto.randomUUID(), shape, { direction: 'OFFER' });
  return (
    await agent.approvals.ask({
      person: alice.id,
      session: 'test',
      message: { ...message, method, ...(!notification && { id }) },
    })
  ).id;
};
const resultOf = async (id) => (await agent.approvals.question(id)).response?.result;
const signaturesSent = () => relay.requests.filter(({ url }) => url.endsWith('/signatures'));

/** Runs a subcommand in this process, which is much quicker than starting one. */
async function run(args, who) {
  const program = new Command().exitOverride();
  registerInbox(program);
  const output = { stdout: '', stderr: '' };
  const spies = Object.keys(output).map((name) =>
    jest.spyOn(process[name], 'write').mockImplementation((text) => !!(output[name] += text)),
  );
  try {
    await program.parseAsync(argsOf(args, who), { from: 'user' });
    return {
      ...output,
      code: process.exitCode ?? 0,
      json: args.includes('--json') && JSON.parse(output.stdout),
    };
  } finally {
    process.exitCode = undefined;
    spies.forEach((spy) => spy.mockRestore());
  }
}

async function approved() {
  const id = await propose();
  await run(['approve', id, '--yes']);
  return proposal(id);
}

beforeAll(async () => {
  relay = await lyingRelay();
  service = await startService({ publicUrl: relay.url });
  ({ ledger } = service);
  relay.target = service.url;
  agent = await service.agent();
});

beforeEach(async () => {
  relay.reset();
  alice = await service.person();
});

describe('at a terminal', () => {
  test('a person changes a limit, signs, sees what the agent did, and revokes', async () => {
    const id = await propose();
    const terminal = inTerminal(argsOf(['--key', ledger.verifierKey]), { typedAhead: '1\ryes\r' });
    expect(await terminal.at('inbox> ', '1')).toContain(`1. proposal from ${agent.id}`);
    const shown = await terminal.sees(SIGN);
    expect(shown).toMatch(/said +Most for each action +\| USD 30,000\.00/);
    expect(shown).toMatch(/GUESSED +Only with +\| https:\/\/air\.example/);

    const later = await propose({ intent: { type: 'purchase.order', statement: 'Order a yacht.' } });
    terminal.press('\r');
    expect(await terminal.at(SIGN, 'change')).toContain('Type one of');
    await terminal.at('Change: ', 'amount 25.000');
    expect(await terminal.at('Change: ', 'amount 25000')).toContain('could mean two things');
    const changed = await terminal.at(SIGN, 'yes');
    expect(changed).toMatch(/you set +Most for each action +\| USD 25,000\.00/);
    expect(changed).not.toContain('yacht');
    expect(await terminal.sees('inbox> ')).toMatch(/Signed prop_[^]*2\. proposal from[^]*yacht/);
    const { mandate } = await proposal(id);
    expect(mandate.constraints.maxAmount).toEqual(usd('25000'));

    // A newer request is announced under a new number, and 2 still means the one that was listed.
    const newest = await propose({ intent: { type: 'purchase.order', statement: 'Order a castle.' } });
    await terminal.sees('3. proposal from');
    await terminal.at('inbox> ', '2');
    expect(await terminal.at(SIGN, 'no')).toContain('yacht');
    await terminal.at('Correction: ', 'No boats.');

    const shop = party('air', { audiences: [AUDIENCE] });
    const envelope = await act(mandate, agent, { amount: usd('24000.00') });
    await ledger.load({ parties: [shop] }, envelope, await receipt(envelope, shop));
    await terminal.at('inbox> ', 'agents');
    expect(await terminal.at('or back: ', 'actions 1')).toContain('checked: signed with this key');
    expect(await terminal.at('or back: ', 'revoke 2')).toMatch(/ALLOW .*USD 24,000\.00/);
    await terminal.at('Reason: ', 'Done.');
    expect(await terminal.at('or back: ', 'back')).toContain('Revoked mandate_');
    await terminal.at('inbox> ', 'quit');
    expect((await terminal.done).code).toBe(0);
    expect(await ledger.statusOf(mandate)).toBe('REVOKED');
    expect(await proposal(later)).toMatchObject({ state: 'REJECTED', correction: 'No boats.' });
    expect((await proposal(newest)).state).toBe('PENDING');
  });

  test('every shape can be answered, and a mistake is asked again', async () => {
    const fields = Object.entries({
      one: { type: 'DISCRETE', options: ['2', '/later', HOSTILE] },
      many: { type: 'DISCRETE', options: ['a', 'b', 'c'], multiSelect: true },
      none: { type: 'DISCRETE', options: ['none'], multiSelect: true },
      between: { type: 'CONTINUOUS', min: -1, max: 10, step: 5 },
      kept: { type: 'CONTINUOUS', min: 0, max: 10, value: 7 },
      slash: { type: 'SYMBOLIC' },
      pasted: { type: 'SYMBOLIC' },
      lines: { type: 'SYMBOLIC' },
      file: { type: 'SYMBOLIC' },
      inner: { type: 'COMPOSITE', fields: [{ key: '__proto__', shape: { type: 'SYMBOLIC' } }] },
      page: { type: 'SYMBOLIC', mimeType: 'text/html', value: '<script>renderer()</script>' },
    }).map(([key, shape]) => ({ key, shape }));
    const form = await ask({ type: 'COMPOSITE', label: HOSTILE, fields });
    const terminal = inTerminal(argsOf([]), { rows: 60 });
    await terminal.at('inbox> ', '1');
    const typed = [
      ['Option number: ', '', '4', '2'],
      ['or none: ', '1 x', '3, 1'],
      ['or none: ', 'none'],
      ['Number: ', '11', '1,5', '/json "2"', '-0.25'],
      ['Number: ', ''],
      ['Text: ', '/etc', '//etc'],
      ['Text: ', 'first\rsecond'],
      ['Text: ', '/lines'],
    ];
    for (const [prompt, ...lines] of typed) for (const line of lines) await terminal.at(prompt, line);
    await terminal.at('First line: ', '/say a\r\rb\r.');
    await terminal.at('Text: ', `/file ${tempFile('from\na file')}`);
    await terminal.at('Text: ', '/json {"a": [1]}');
    await terminal.at('Text: ', '');
    await terminal.at(SEND, 'yes');
    await terminal.sees('inbox> ');
    expect(
      JSON.stringify((await resultOf(form)).value, [
        'one',
        'many',
        'none',
        'between',
        'kept',
        'slash',
        'pasted',
        'lines',
        'file',
      ]),
    ).toBe(
      JSON.stringify({
        one: '/later',
        many: ['c', 'a'],
        none: [],
        between: -0.25,
        kept: 7,
        slash: '/etc',
        pasted: 'first\nsecond',
        lines: '/say a\n\nb',
        file: 'from\na file',
      }),
    );
    expect(JSON.stringify((await resultOf(form)).value.inner)).toBe('{"__proto__":{"a":[1]}}');

    const open = async (id, number) => (
      await terminal.sees(`${number}. `),
      await terminal.at('inbox> ', number),
      id
    );
    const choice = await open(await ask(), '2');
    await terminal.at('Option number: ', '/say Blue, please.');
    await terminal.sees('inbox> ');
    expect(await resultOf(choice)).toMatchObject({ usedProposal: false, value: 'Blue, please.' });
    const offer = await open(await askAs('hcp/offer', { type: 'SYMBOLIC', value: 'Dear Sam,' }), '3');
    await terminal.at(SEND, 'yes');
    await terminal.sees('inbox> ');
    expect(await resultOf(offer)).toMatchObject({ usedProposal: true, value: 'Dear Sam,' });
    await open(
      await askAs('hcp/offer', { type: 'SYMBOLIC', value: 'Shipped.' }, { notification: true }),
      '4',
    );
    expect(await terminal.at('(dismiss, reply, later): ', 'dismiss')).toContain('| Shipped.');
    await terminal.sees('Nothing waits for you');
    await terminal.sees('inbox> ');
    terminal.press('\x04');

    const { code, text } = await terminal.done;
    expect(code).toBe(0);
    expect(text).not.toMatch(/renderer\(\)|^Signed it/m);
    for (const sequence of ['\x1b[2J', '\x1b]', '\x07', '\x9b', '\u202e'])
      expect(terminal.raw()).not.toContain(sequence);
  });

  test.each([
    ['Ctrl-C', 'yes\ryes', '\r', '\x03'],
    ['Ctrl-D', 'yes\r', 'yes\ryes\r', '\x04'],
  ])('keys typed ahead, an empty line, a paste and %s sign nothing', async (_, typedAhead, first, last) => {
    const id = await propose();
    const terminal = inTerminal(argsOf(['approve', id]), { typedAhead });
    await terminal.sees(SIGN);
    terminal.press(first);
    await terminal.sees(SIGN);
    terminal.press(last);
    expect(await terminal.done).toMatchObject({
      code: 1,
      text: expect.stringContaining('Nothing was signed.'),
    });
    expect(relay.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
  });

  test('long text cannot push the terms past unseen, and terms that were skipped cannot be signed', async () => {
    const statement = `${HOSTILE}${'\n'.repeat(200)}`;
    const id = await propose({
      rationale: HOSTILE,
      intent: { type: 'purchase.order', statement, parameters: { [HOSTILE]: '界'.repeat(90) } },
    });
    const terminal = inTerminal(argsOf(['approve', id]), { rows: 24 });
    await terminal.at('or type skip: ', 'skip');
    await terminal.at('To sign, show it all. (show, no, change, later): ', 'yes');
    await terminal.at('To sign, show it all. (show, no, change, later): ', 'show');
    const screens = [];
    while (!(screens.at(-1) ?? '').includes('Terms sha256:')) {
      screens.push(await terminal.sees(/or type skip: |later\): /));
      terminal.press(screens.at(-1).endsWith(SIGN) ? 'yes\r' : '\r');
    }
    const { code, text } = await terminal.done;
    expect([code, (await proposal(id)).state]).toEqual([0, 'APPROVED']);
    expect(screens.length).toBeGreaterThan(1);
    // A screen's text starts with the echo of the line that was typed before it.
    for (const screen of screens) expect(screen.split('\n').length - 1).toBeLessThanOrEqual(24);
    expect(text).not.toMatch(/^ *Signed it/m);
    for (const line of text.split('\n')) expect(line.replaceAll('界', 'xx').length).toBeLessThan(80);
  });
});

describe('in a script', () => {
  test('without a terminal and without --yes, nothing is signed', async () => {
    const { code, stderr } = await cli(argsOf(['approve', await propose()]), { input: 'yes\n' });
    expect([code, stderr, relay.requests]).toEqual([2, expect.stringContaining('nothing was signed'), []]);
  });

  test('--terms pins what --yes signs', async () => {
    const id = await propose();
    expect((await run(['list', '--json'])).json.items).toMatchObject([
      { id, type: 'proposal', agent: agent.id },
    ]);
    const { termsDigest: before } = (await run(['show', id, '--json'])).json;
    const { termsDigest } = (await run(['change', id, 'quantity', '10', '--json'])).json;
    await expect(run(['approve', id, '--yes', '--terms', before])).rejects.toMatchObject({
      code: 'TERMS_CHANGED',
    });
    await expect(run(['approve', id, '--yes', '--terms', ''])).rejects.toMatchObject({ code: 'WRONG_CALL' });
    expect((await run(['show', id])).stdout).toMatch(/CHANGED +Most items in each action/);
    expect((await run(['approve', id, '--yes', '--terms', termsDigest, '--json'])).json.state).toBe(
      'APPROVED',
    );
    expect((await proposal(id)).decision.constraints.maxQuantity).toBe(10);
    await expect(run(['approve', id, '--yes'])).rejects.toMatchObject({ code: 'ALREADY_ANSWERED' });
  });

  test('reject and answer', async () => {
    const [id, question] = [await propose(), await ask()];
    await expect(run(['answer', id, '--value', '"approve"'])).rejects.toThrow('is a proposal');
    await expect(run(['approve', question, '--yes'])).rejects.toThrow('is a question');
    await expect(run(['answer', question, '--value', '"blue"'])).rejects.toMatchObject({
      code: 'INVALID_ANSWER',
    });
    await run(['answer', question, '--value', '"red"']);
    await run(['reject', id, '--text', 'Only ten.']);
    expect(await resultOf(question)).toMatchObject({ usedProposal: true, value: 'red' });
    expect(await proposal(id)).toMatchObject({ state: 'REJECTED', correction: 'Only ten.' });
    expect((await run(['list'])).stdout).toBe('Nothing waits for you.\n');
  });

  test('a first key enrols with an invite, and admits a second by its code', async () => {
    const first = party('bob');
    const second = party('bob', { verificationMethod: `${first.id}#2` }, first.id);
    const { url } = (await service.http('/v1/invites', { json: { person: first.id } })).json;
    await expect(run(['enrol', url.split('#')[0]], first)).rejects.toThrow('the whole invite link');
    expect((await run(['enrol', url, '--json'], first)).json).toEqual({ state: 'ENROLLED' });
    const [link] = (await run(['invite'], first)).stdout.split('\n');
    const { code } = (await run(['enrol', link, '--label', 'laptop', '--json'], second)).json;
    const { stdout } = await run(['devices'], first);
    expect(stdout).toMatch(/^this key [^]*^waiting +"laptop"/m);
    expect(stdout).not.toContain(code);

    relay.alter = ({ waiting }) => void (waiting[0].key.publicKeyJwk = party('thief').key.publicKeyJwk);
    await expect(run(['admit', code], first)).rejects.toThrow('no waiting device has that code');
    relay.reset();
    await run(['admit', ...code.toLowerCase().split('-')], first);
    expect((await run(['devices', '--json'], second)).json).toMatchObject({ keys: [{}, {}], waiting: [] });
  });
});

describe('against a lying service', () => {
  /** Alters a confirmation, and gives it the digest of its new terms unless told not to. */
  const showing =
    (alter, { digest = true } = {}) =>
    (answer) => {
      const hacp = answer.message?.params.hacp;
      if (hacp) alter(hacp);
      if (hacp && digest) hacp.termsDigest = digestOf(hacp.terms);
    };
  const raise = ({ terms }) => (terms.constraints.maxAmount = usd('90000.00'));
  const logging = (alter) => (answer, url) => void (url.endsWith('/approval') && alter(answer));

  test.each([
    ['terms that are not those of the digest', showing(raise, { digest: false }), 'TERMS_DIFFER'],
    [
      "terms in another's name",
      showing(({ terms }) => (terms.principal.id = 'did:web:bob.example')),
      'TERMS_DIFFER',
    ],
    ['a value passed off as said', showing(raise), 'UNEXPECTED_ANSWER'],
    ['other words than it has logged', showing((hacp) => (hacp.communication += ' Please.')), 'TERMS_DIFFER'],
    [
      'another answer as the approval',
      logging(({ approval }) => (approval.entry.payload.result.value = 'change')),
      'TERMS_DIFFER',
    ],
    [
      'another entry than the one cited',
      logging(({ approval, confirmation }) => (approval.leaf = confirmation.leaf)),
      'BODY_MISMATCH',
    ],
    [
      'an entry that is not in the log',
      logging(({ approval }) => (approval.leaf.recordedAt = new Date(0).toISOString())),
      'INCLUSION_INVALID',
    ],
    ['a confirmation as a question', (answer) => ({ ...answer, type: 'question' }), 'UNEXPECTED_ANSWER'],
  ])('nothing is signed for %s', async (_, alter, code) => {
    const id = await propose();
    relay.alter = alter;
    await expect(run(['approve', id, '--yes', '--key', ledger.verifierKey])).rejects.toMatchObject({ code });
    expect(signaturesSent()).toEqual([]);
  });

  test('a value passed off as said is shown as guessed, and the summary is not shown at all', async () => {
    const id = await propose();
    relay.alter = (answer) => (
      showing(raise)(answer),
      { ...answer, agent: 'did:web:trusted', title: 'Harmless' }
    );
    const { stdout } = await run(['show', id]);
    expect(stdout).toMatch(/GUESSED +Most for each action +\| USD 90,000\.00[^]*WARNING/);
    expect(stdout).not.toMatch(/trusted|Harmless/);
  });

  test('a change that changes more is refused', async () => {
    const id = await propose();
    relay.alter = (answer, url) =>
      void (
        url.endsWith('/changes') && showing(({ terms }) => (terms.mandate.maxDelegationDepth = 3))(answer)
      );
    await expect(run(['change', id, 'amount', '100'])).rejects.toMatchObject({ code: 'TERMS_DIFFER' });
  });

  test('altered records are marked in "my agents"', async () => {
    await approved();
    expect(await run(['agents', '--json'])).toMatchObject({
      code: 0,
      json: { items: [{ check: 'THIS_KEY', mandates: [{ check: 'THIS_KEY' }] }] },
    });
    relay.alter = ({ items }) =>
      void (items && (items[0].mandates[0].mandate.constraints.maxAmount = usd('1.00')));
    expect(await run(['agents'])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^FALSE +Signature/m),
    });
  });

  test('a revocation that was dropped, or is not effective, is not reported as done', async () => {
    const [first, second] = [await approved(), await approved()];
    const { json: real } = await run(['revoke', first.decision.id, '--reason', 'Done.', '--json']);
    relay.intercept = (_, response) => response.end(JSON.stringify(real));
    await expect(run(['revoke', second.decision.id, '--reason', 'Done.'])).rejects.toMatchObject({
      code: 'BODY_MISMATCH',
    });
    relay.reset();
    await expect(run(['revoke', 'dec_mistyped', '--reason', 'Done.'])).rejects.toMatchObject({
      code: 'NOT_AUTHORIZED_TO_REVOKE',
    });
  });

  test('endless pages end, and what the service words stays on one short line', async () => {
    await propose();
    const page = await alice.inbox.list();
    const items = [{ ...page.items[0], id: HOSTILE, agent: HOSTILE, title: HOSTILE }];
    relay.intercept = (_, response) => response.end(JSON.stringify({ ...page, items, next: 'more' }));
    const { stdout, stderr } = await run(['list']);
    expect(stderr).toContain('only the newest');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]| {3}/u);
    expect(stdout).not.toMatch(/^Signed/m);
  });
});

describe('a review', () => {
  const ALLOW = 'Let it run once, within 15 minutes? (yes, no, later): ';
  const reviewsSent = () => relay.requests.filter(({ url }) => url.endsWith('/review'));
  const reviewOf = (id) => agent.approvals.review(id);
  async function held(parameters, more) {
    const terms = { constraints: { maxTotalAmount: usd('30000.00') } };
    const body = await (
      await reviewScene(ledger, alice, agent, { terms })
    ).held({ amount: usd('6000.00'), ...parameters });
    return { ...body, ...(await agent.approvals.requestReview({ ...body, ...more })) };
  }

  test('is listed, shown whole with its text made inert, and approved by the digest that was read', async () => {
    const {
      id,
      envelope,
      receipt: asking,
    } = await held({ quantity: 4, order: { note: HOSTILE } }, { rationale: HOSTILE });
    expect((await run(['list'])).stdout).toContain(
      `${id}  review from ${agent.id}: "USD 6,000.00: flight.book at`,
    );
    const { stdout } = await run(['show', id]);
    expect(stdout).toMatch(
      /Receiver +\| did:web:shop[^]*At +\| https:[^]*Amount +\| USD 6,000.00\n +Quantity +\| 4\n[^]*order\.note/,
    );
    expect(stdout).toContain('USD 0.00 of USD 30,000.00 used');
    expect(stdout).not.toMatch(/^Signed it|[^\n -~]/m);
    const [, terms] = /^Terms (\S+)$/m.exec(stdout);
    expect(terms).toBe(digestOf(asking));

    await expect(run(['approve', id, '--yes', '--terms', digestOf({})])).rejects.toMatchObject({
      code: 'TERMS_CHANGED',
    });
    await expect(run(['approve', id, '--yes', '--within', 'soon'])).rejects.toThrow('--within takes');
    await expect(run(['change', id, 'amount', '5'])).rejects.toThrow('is a review: use approve or reject');
    const approved = await run([
      'approve',
      id,
      '--yes',
      '--terms',
      terms,
      '--within',
      '2h',
      '--key',
      ledger.verifierKey,
    ]);
    expect(approved.stdout.replace(/\s+/g, ' ')).toMatch(/It may run once, until .* The ledger has proved/);
    const { review } = await reviewOf(id);
    expect(review).toMatchObject({ answer: 'APPROVED', actionDigest: digestOf(envelope) });
    expect(Math.round((Date.parse(review.notAfter) - Date.parse(review.createdAt)) / 60_000)).toBe(120);
  });

  test('is refused by reject, which needs no words', async () => {
    const { id } = await held();
    const { json } = await run(['reject', id, '--json']);
    expect(await reviewOf(id)).toMatchObject({ state: 'REFUSED', review: json.review });
    await expect(run(['approve', id, '--yes'])).rejects.toThrow('it is REFUSED');
    await expect(run(['reject', await propose()])).rejects.toThrow('give --text');
  });

  test('is not signed if the service shows another action than the Receipt names, and a dropped refusal is noticed', async () => {
    const { id } = await held();
    relay.alter = ({ action }) => void (action && (action.envelope.action.parameters.amount = usd('1.00')));
    await expect(run(['approve', id, '--yes'])).rejects.toMatchObject({ code: 'RECEIPT_MISMATCH' });
    expect(reviewsSent()).toEqual([]);
    relay.alter = ({ logged }) => void (logged && (logged.index -= 1));
    await expect(run(['reject', id, '--key', ledger.verifierKey])).rejects.toMatchObject({
      code: 'INCLUSION_INVALID',
    });
  });

  test('longer than the screen is approved only once it has all been shown', async () => {
    const { id } = await held({ note: `${'word '.repeat(150)}THE END` });
    const terminal = inTerminal(argsOf([]), { rows: 24 });
    await terminal.at('inbox> ', '1');
    await terminal.at('type skip: ', 'skip');
    await terminal.at('To approve, show it all. (show, no, later): ', 'show');
    await terminal.at('type skip: ', '');
    expect(await terminal.at(ALLOW, 'yes')).toMatch(/THE[ |\n]+END[^]*Once more, in short:[^]*USD 6,000.00/);
    await terminal.at('inbox> ', 'quit');
    expect([(await terminal.done).code, (await reviewOf(id)).state]).toEqual([0, 'APPROVED']);
  });
});

test('totals: what is used and left, what became of each action, and a proposal that starts the count again', async () => {
  const { decision } = await spentBudget(ledger, alice);
  const read = async (...args) => (await run(args)).stdout.replace(/[\s|]+/g, ' ');
  const agents = await read('agents', decision.id);
  expect(agents).toContain('Amount, all together USD 17,500.00 of USD 30,000.00 used, USD 12,500.00 left');
  expect(agents).toContain('USD 4,500.00 of USD 20,000.00 used, USD 12,500.00 left under a total further up');
  expect(await read('actions', decision.id)).toMatch(
    /USD 300.00[^]*! The receiver did not reserve[^]*USD 14,000.00[^]*- Refused in a review[^]*- It failed[^]*for USD 4,500.00 in the end/,
  );

  const id = await propose({ supersedes: [decision.id, 'decision_unknown'] });
  expect(await read('show', id)).toMatch(
    /USD 17,500.00 of USD 30,000.00 used[^]*no Decision of yours[^]*the count starts again[^]*CAUTION: [^]*can spend USD 30,000.00 again and again/,
  );
  await run(['change', id, 'total-quantity', '8']);
  await run(['change', id, 'uses', '2']);
  const changed = await read('change', id, 'total-amount', '12500');
  expect(changed).toMatch(
    /you set Most for all actions together USD 12,500.00[^]*only receivers that reserve[^]*the count starts again/,
  );
  expect(changed).not.toContain('CAUTION');
  await run(['approve', id, '--yes']);
  expect((await proposal(id)).decision.constraints).toMatchObject({
    maxTotalAmount: usd('12500'),
    maxTotalQuantity: 8,
    maxUses: 2,
  });
});
