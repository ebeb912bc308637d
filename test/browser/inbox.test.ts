import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Agent } from 'hacp-ledger/agent';
import { readConfirmation } from '#approvals';
import { digestOf } from '#hacp';
import { airline } from '../support/airline.js';
import { coopSessionOf, sampleMessage, sampleProposal, startService } from '../support/approvals.js';
import { AUDIENCE, fromNow, HOUR, party, usd } from '../support/cast.js';
import { linesOf } from '../support/ledger.js';
import { atEnd, eventually } from '../support/processes.js';
import { reviewScene } from '../support/reviews.js';
import { spentBudget } from '../support/spent-budget.js';
import { inviteFor, newDevice, newPerson } from './inbox-driver.js';

const service = await startService({ sentPerMinute: 1000 });
const { ledger } = service;
const agent = await service.agent('buyer', ['agent', 'status', 'writer']);
const alice = newPerson();
const phone = await newDevice();
const { page, tap, field, sees } = phone;

/** Alice's other client, which has a key file. */
const terminal = party('alice', {}, alice.id);

await phone.setUp(await inviteFor(service, alice));
await sees('Nothing is waiting');
await ledger.register([terminal]);

let sent = 0;
const propose = (more) =>
  agent.approvals.propose(sampleProposal(alice, { rationale: `Reason ${++sent}.`, ...more }));
const ask = (message, more) => agent.approvals.ask({ person: alice.id, session: 'chat', message, ...more });
const offerOf = (shape) => ({
  ...sampleMessage(`q${++sent}`, shape, { direction: 'OFFER' }),
  method: 'hcp/offer',
});

async function open(request, title) {
  await page.goto(request.url);
  await page.getByRole('heading', { name: title, exact: true }).waitFor();
  return request;
}
const question = async (shape, atom) =>
  open(await ask(sampleMessage(`q${++sent}`, shape, atom)), 'A question');

/** Sends the answer, and gives what the agent receives. */
async function resultOf({ id }, action = 'Send answer') {
  await tap(action);
  await sees('Answer sent');
  return (await agent.approvals.question(id)).response.result;
}

async function approve({ field, tap, sees } = phone) {
  await field('Yes, that is what I want').check();
  await tap('Approve and sign');
  await sees('Approved and signed');
}

test('an MCP client proposes, the person lowers the limit and signs, the agent acts, and verify ties it to the confirmation', async () => {
  const [alice, phone] = [newPerson(), await newDevice()];
  const { page, tap, field, sees } = phone;
  const term = (path) => page.locator(`[data-path="${path}"]`).innerText();
  const [air, sub] = [party('air', { audiences: [AUDIENCE] }), party('courier')];
  await ledger.register([air, sub]);
  const starting = airline(ledger, { airline: air, agent, sub });
  const mcp = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${agent.token}` } };
  await mcp.connect(new StreamableHTTPClientTransport(new URL('/mcp', service.url), { requestInit }));
  atEnd(() => mcp.close());
  const call = async (name, given) => (await mcp.callTool({ name, arguments: given })).structuredContent;
  const pending = await call('request_authority', {
    principal: { id: alice.id, type: 'HUMAN' },
    communication: 'order 20 laptops, under 30,000',
    rationale: 'The new team starts on Monday, and the supplier needs two days to deliver.',
    intent: { type: 'purchase.order', statement: 'Order 20 laptops for the new team' },
    constraints: { maxAmount: usd('30000.00'), maxQuantity: 20 },
    fieldSources: [
      { path: '/constraints/maxAmount', basis: 'ASSERTED', quote: 'under 30,000' },
      { path: '/constraints/maxQuantity', basis: 'ASSERTED', quote: '20 laptops' },
    ],
    mandate: { audience: [AUDIENCE], notAfter: fromNow(48 * HOUR), maxDelegationDepth: 1 },
    wait: 0,
  });
  expect(pending.state).toBe('PENDING');

  await page.goto(pending.url);
  await sees('This browser is not set up');
  expect(await phone.text()).not.toMatch(/laptops|buyer/);
  await phone.isUsable('not-enrolled');

  // One tap leads from the invite to the request.
  await phone.setUp(await inviteFor(service, alice));
  await sees('Review and sign');
  expect(await term('/constraints/maxQuantity')).toMatch(/From your words\s+20\s+Read from “20 laptops”/);
  expect(await term('/mandate/audience')).toContain('Guessed');
  expect(await phone.button('Approve and sign').isDisabled()).toBe(true);
  await phone.isUsable('proposal');

  await tap('Change limits');
  await field('Most for each action').fill('25.000');
  await tap('Review the new terms');
  await sees('This can be read in two ways');
  await phone.isUsable('limits');
  await tap('25000');
  await tap('Review the new terms');
  await sees('Set by you');
  expect(await term('/constraints/maxAmount')).toContain('USD 25,000.00');
  await approve(phone);
  await phone.isUsable('approved');

  const approved = await call('check_request', { id: pending.id });
  expect(approved).toMatchObject({
    state: 'APPROVED',
    changes: [{ path: '/constraints/maxAmount', to: usd('25000') }],
  });
  const kit = new Agent({
    key: { ...agent, controller: agent.id },
    token: agent.token,
    verifierKey: ledger.verifierKey,
    ledgerUrl: ledger.url,
    approvalsUrl: service.url,
  });
  const { decision, mandate } = await kit.waitForAuthority(pending.id);
  const url = `${(await starting).url}/flights/1`;
  const order = async (value) => {
    const action = { target: `${AUDIENCE}/flights/1`, parameters: { amount: usd(value), quantity: 20 } };
    return (await kit.act(mandate, action, { url, headers: { 'x-api-key': 'agent-key' } })).verdict;
  };
  expect([await order('28000.00'), await order('24000.00')]).toEqual(['DENY', 'ALLOW']);
  await eventually(async () =>
    expect((await ledger.client.search({ decision: decision.id, kind: 'receipt' })).items).toHaveLength(2),
  );

  const bundle = await ledger.bundle({ decision: decision.id, disclose: 'true' });
  const verified = await ledger.cli(['verify', '-', '--key', ledger.verifierKey, '--json'], {
    input: bundle,
  });
  expect([verified.code, verified.stdout.match(/EVIDENCE_\w+/g)]).toEqual([0, null]);
  const cited = decision.evidence.map(
    ({ digest }) => linesOf(bundle).find(({ leaf }) => leaf?.digest === digest).body.record.entry.payload,
  );
  expect(readConfirmation(cited[0]).terms.constraints).toEqual({ maxAmount: usd('25000'), maxQuantity: 20 });
  expect(cited[1].result).toMatchObject({ value: 'approve', context: { refId: cited[0].id } });

  const child = await kit.delegate(mandate, { subject: sub.id });
  await tap('See what your agents may do');
  await sees(sub.id);
  await page.getByText('What was done with it').click();
  await sees('Allowed');
  expect(await phone.text()).toMatch(/USD 24,000.00\s+Allowed[^]*USD 28,000.00\s+Denied/);
  await phone.isUsable('agents');
  await tap('Revoke this sub-agent');
  await tap('Revoke now');
  await sees(/^Revoked$/);
  expect([await ledger.statusOf(child), await ledger.statusOf(mandate)]).toEqual(['REVOKED', 'NOT_REVOKED']);
  await tap('Revoke');
  await tap('Revoke now');
  await page.getByText('In force').waitFor({ state: 'hidden' });
  expect(await ledger.statusOf(decision)).toBe('REVOKED');
});

describe('a proposal', () => {
  test('takes every kind of limit, and one that was missing', async () => {
    const mandate = {
      audience: [AUDIENCE, 'https://shop.example'],
      notAfter: fromNow(HOUR),
      maxDelegationDepth: 2,
    };
    const { id } = await open(
      await propose({ constraints: { notAfter: fromNow(HOUR) }, fieldSources: [], mandate }),
      'Review and sign',
    );
    await sees('Nothing limits the amount.');
    await tap('Change limits');
    await field('Most for each action').fill('1.234,50');
    await field('Most items in each action').fill('5');
    await field('Until').fill('2099-07-01T12:00');
    await field('No action after').fill('2099-01-01T12:00');
    await field('May pass it on').selectOption('No');
    await field(AUDIENCE).uncheck();
    await tap('Review the new terms');
    await sees('Name the currency');
    await field('Currency of: Most for each action').fill('eur');
    await tap('Review the new terms');
    await sees('Set by you');
    await approve();
    expect((await agent.approvals.proposal(id)).mandate).toMatchObject({
      constraints: {
        maxAmount: { currency: 'EUR', value: '1234.50' },
        maxQuantity: 5,
        notAfter: '2099-01-01T11:00:00.000Z',
      },
      audience: ['https://shop.example'],
      notAfter: '2099-07-01T10:00:00.000Z',
      maxDelegationDepth: 0,
    });
  });

  test('warns of a missing total, takes all three, and shows what was used before, as "My agents" does', async () => {
    const { decision, east } = await spentBudget(ledger, terminal);
    const { id } = await open(await propose({ supersedes: [decision.id] }), 'Review and sign');
    await sees('USD 17,500.00 of USD 30,000.00 used, USD 12,500.00 left');
    expect(await phone.text()).toMatch(/the count starts again[^]*can spend USD 30,000.00 again and again/);
    await phone.isUsable('superseding');
    await tap('Change limits');
    await field('Most for all actions together').fill('12500');
    await field('Most items in all actions together').fill('8');
    await field('Most actions altogether').fill('2');
    await tap('Review the new terms');
    await sees('Set by you');
    expect(await phone.text()).toMatch(/only receivers that reserve with the ledger/);
    expect(await phone.text()).not.toMatch(/again and again/);
    await phone.isUsable('totals');
    await approve();
    expect((await agent.approvals.proposal(id)).mandate.constraints).toMatchObject({
      maxTotalAmount: usd('12500'),
      maxTotalQuantity: 8,
      maxUses: 2,
    });

    await tap('See what your agents may do');
    const card = page.locator('article', { hasText: east.id });
    await card.getByText('What was done with it').click();
    await sees('It failed, and had no effect.');
    expect(await card.innerText()).toMatch(
      /USD 12,500.00 left\s+USD 17,500.00 of USD 30,000.00 used[^]*USD 12,500.00 left\s+USD 4,500.00 of USD 20,000.00 used[^]*did not reserve[^]*Approved in a review/,
    );
    await phone.isUsable('usage');
  });

  test('that changes elsewhere must be read again before a tap counts', async () => {
    const { id } = await open(await propose(), 'Review and sign');
    await field('Yes, that is what I want').check();
    const other = service.inboxOf(terminal);
    await other.change(id, readConfirmation((await other.item(id)).message), {
      constraints: { maxQuantity: 99 },
    });
    await sees('The terms have changed');
    expect(await phone.text()).toMatch(/Now: 99\s+Before: 20/);
    expect(await phone.button('Approve and sign').count()).toBe(0);
    await tap('Read the new terms');
    expect(await phone.button('Approve and sign').isDisabled()).toBe(true);
    await approve();
    expect((await agent.approvals.proposal(id)).decision.constraints.maxQuantity).toBe(99);
  });

  test('is rejected with a correction, and its hostile text stays text', async () => {
    const hostile =
      '<img src=x onerror=alert(1)> <a href="https://evil.example">pay</a> \u202egnp.exe\u001b[2J';
    const rationale = `${hostile} ${'z'.repeat(300)} the end`;
    const intent = { type: 'purchase.order', statement: `${hostile}\nMost for each action: USD 1` };
    const { id } = await open(
      await propose({ communication: hostile, rationale, intent, fieldSources: [] }),
      'Review and sign',
    );
    expect(await phone.text()).not.toContain('the end');
    await tap('Show all');
    expect(await phone.text()).toMatch(/<img src=x[^]*\\u\{202e\}gnp[^]*the end/);
    expect(await phone.text()).not.toMatch(/(?![\n\t])[\p{Cc}\p{Cf}]/u);
    expect(await page.locator('main img, main a:not(.back), iframe').count()).toBe(0);
    await tap('Reject');
    await field('What should the agent do instead?').fill('Ten will do.');
    await tap('Reject and send');
    await sees('Nothing was signed.');
    expect(await agent.approvals.proposal(id)).toMatchObject({
      state: 'REJECTED',
      correction: 'Ten will do.',
    });
  });
});

const range = (min, max, more) => ({ type: 'CONTINUOUS', min, max, ...more });
const composite = (fields, label) => ({
  type: 'COMPOSITE',
  label,
  fields: fields.map(([key, shape]) => ({ key, shape })),
});

describe('a question', () => {
  test('reaches the awkward answers of every shape, and sends no invalid one', async () => {
    const asked = await question(
      composite(
        [
          [
            '__proto__',
            range(0, 10, { step: 4, label: 'Weight', unit: 'kg', description: 'Without the case' }),
          ],
          ['huge', range(-Number.MAX_VALUE, Number.MAX_VALUE)],
          ['payee', { type: 'DISCRETE', options: ['paypal', 'p\u0430ypal', '', 'paypal'] }],
          ['extras', { type: 'DISCRETE', options: ['case', 'mouse'], multiSelect: true, value: ['case'] }],
          [
            'notes',
            composite([
              ['constructor', { type: 'SYMBOLIC' }],
              ['data', { type: 'SYMBOLIC', mimeType: 'application/json' }],
              ['none', composite([])],
            ]),
          ],
        ],
        'How should I ship it?',
      ),
    );
    await field('huge').first().fill('1e999');
    await tap('Send answer');
    await sees('Expected a number from 0 to 10.');
    await sees('Choose one.');
    await phone.isUsable('question');
    expect(await page.getByRole('radio').count()).toBe(3);

    await page.getByRole('slider', { name: 'Weight' }).press('End');
    expect(await page.getByRole('textbox', { name: 'Weight' }).inputValue()).toBe('10');
    await page.getByRole('textbox', { name: 'Weight' }).fill('3.142');
    await tap(`Lowest: ${-Number.MAX_VALUE}`);
    await page.getByLabel('"p\\u0430ypal"').check();
    await field('case').uncheck();
    await page.getByRole('textbox', { name: 'data' }).fill('[{"a": null}]');
    const { value } = await resultOf(asked);
    expect(Object.entries(value).sort()).toEqual([
      ['__proto__', 3.142],
      ['extras', []],
      ['huge', -Number.MAX_VALUE],
      ['notes', { constructor: '', data: [{ a: null }], none: {} }],
      ['payee', 'p\u0430ypal'],
    ]);
  });

  test('can be answered with a list that repeats an option', async () => {
    const asked = await question({ type: 'DISCRETE', options: ['a', 'b'], multiSelect: true });
    await tap('Write the answer as JSON');
    await field('The whole answer, as JSON').fill('["b", "a", "b"]');
    expect((await resultOf(asked)).value).toEqual(['b', 'a', 'b']);
  });

  test('cannot pass for a confirmation, and takes free text', async () => {
    const asked = await question({
      type: 'DISCRETE',
      label: 'Sign these terms?',
      options: ['approve', 'change'],
    });
    await sees('Nothing on this page signs anything');
    expect(await page.locator('.signing, .primary').count()).toBe(0);
    await tap('Reply in my own words');
    await field('Your own words').fill('Which terms?');
    expect(await resultOf(asked, 'Send my words')).toMatchObject({
      usedProposal: false,
      value: 'Which terms?',
    });
  });

  test('that is an offer is accepted as offered', async () => {
    const fields = [
      ['Price', range(0, 2000, { value: 1199.5, unit: 'USD' })],
      ['Model', { type: 'DISCRETE', options: ['13 inch', '15 inch'], value: '15 inch' }],
      ['Note', { type: 'SYMBOLIC', value: 'In stock.\r\nShips today.' }],
    ];
    const offer = await open(await ask(offerOf(composite(fields, 'I found this laptop'))), 'An offer');
    expect(await page.locator('input, textarea').count()).toBe(0);
    await phone.isUsable('offer');
    expect((await resultOf(offer, 'Accept as offered')).value).toEqual({
      Price: 1199.5,
      Model: '15 inch',
      Note: 'In stock.\r\nShips today.',
    });
  });
});

describe('the inbox', () => {
  test('lists what arrives at once, says when it is offline, and dismisses a notification', async () => {
    await page.goto(service.url);
    await sees('Nothing is waiting');
    const message = {
      ...offerOf({ type: 'SYMBOLIC', label: 'Your order has shipped', value: 'It arrives on Friday.' }),
      id: undefined,
    };
    await ask(message);
    const [asked, proposed] = [await ask(sampleMessage('colour')), await propose()];
    await sees('Asks you to sign');
    await phone.isUsable('list');

    await phone.context.setOffline(true);
    await sees('Offline.');
    await agent.approvals.cancelQuestion(asked.id);
    await agent.approvals.cancelProposal(proposed.id);
    await phone.context.setOffline(false);
    await page.getByText('Asks you to sign').waitFor({ state: 'hidden' });
    expect(await phone.text()).not.toContain('Offline');

    await page.getByText('Your order has shipped').click();
    await tap('Dismiss');
    await sees('Dismissed');
    expect((await service.inboxOf(terminal).list()).items).toEqual([]);
  });

  test.each([
    ['This request was withdrawn', ({ id }) => agent.approvals.cancelQuestion(id)],
    ['Already answered', ({ id }) => service.inboxOf(terminal).answer(id, { value: 'red' })],
    [
      'Its text has been erased',
      async (asked) => ledger.client.eraseSession(await coopSessionOf(agent.approvals, asked)),
    ],
  ])('replaces an open request with "%s"', async (expected, end) => {
    await end(await question());
    await sees(expected);
    expect(await phone.text()).not.toContain('Which colour?');
  });

  test('says that a request has expired, or is not there', async () => {
    await page.goto((await ask(sampleMessage('late'), { session: 'late', expiresInSeconds: 1 })).url);
    await sees('This request has expired');
    await page.goto(`${service.publicUrl}/inbox/#/requests/ques_%`);
    await sees('This request is not in your inbox');
  });
});

describe('a renderer', () => {
  const withRenderer = (html) =>
    composite(
      [
        ['view', { type: 'SYMBOLIC', mimeType: 'text/html', value: html }],
        ['x', range(0, 10, { value: 1 })],
      ],
      'Where should the arm go?',
    );
  const view = page.frameLocator('iframe').frameLocator('iframe');

  test('runs only once opened, and only fills our controls with valid values', async () => {
    const asked = await question(
      withRenderer(`<h1></h1>
        <button onclick="parent.postMessage({ type: 'hcp:value', value: { x: 7, view: { taps: 1 } } }, '*')">valid</button>
        <button onclick="top.postMessage({ type: 'hcp:value', value: { x: 2 } }, '*'); parent.postMessage({ type: 'hcp:value', value: { x: 11 } }, '*')">invalid</button>
        <script>onmessage = ({ data }) => (document.querySelector('h1').textContent = [data.type, data.value.x, origin].join(' '))</script>`),
    );
    expect(page.frames()).toHaveLength(1);
    await tap("Open the agent's view");
    await view.getByText('hcp:init 1 null').waitFor();
    await view.getByText('valid', { exact: true }).press('Enter');
    await sees('It has filled in the form');
    await view.getByText('invalid').press('Enter');
    await sees('Ignored what it sent: "x": expected a number from 0 to 10');
    await phone.isUsable('renderer');
    await tap('Done');
    await page.locator('iframe').waitFor({ state: 'detached' });
    expect((await agent.approvals.question(asked.id)).state).toBe('PENDING');
    expect((await resultOf(asked)).value).toEqual({ view: { taps: 1 }, x: 7 });
  });

  /** A server on loopback that notes each connection, whether or not a request follows. */
  async function listener() {
    const reached = new Set();
    const server = createServer((request, response) => (reached.add(request.url.slice(1)), response.end()));
    server
      .on('connection', () => reached.add('tcp'))
      .on('upgrade', (_, socket) => (reached.add('websocket'), socket.destroy()));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const udp = createSocket('udp4').on('message', () => reached.add('webrtc'));
    await once(udp.bind(0, '127.0.0.1'), 'listening');
    atEnd(() => [server.close().closeAllConnections(), udp.close()]);
    return {
      reached,
      host: `127.0.0.1:${server.address().port}`,
      turn: `turn:127.0.0.1:${udp.address().port}`,
    };
  }

  const escapes = ({ host, turn }) => `
    <link rel=preconnect href="http://${host}"><link rel=prefetch href="http://${host}/prefetch">
    <link rel=stylesheet href="http://${host}/stylesheet"><p style="background: url(http://${host}/css)">text</p>
    <img src="http://${host}/image"><iframe src="http://${host}/frame"></iframe><iframe name=sink></iframe>
    <iframe srcdoc="<script>location = 'http://${host}/nested-navigation'</script>"></iframe>
    <form action="http://${host}/form" method=post target=sink></form>
    <button onclick="window.open('http://${host}/popup'); location = 'http://${host}/navigation'">leave</button>
    <script src="http://${host}/script"></script>
    <script>
      const attempts = [
        () => fetch('http://${host}/fetch', { mode: 'no-cors' }),
        () => navigator.sendBeacon('http://${host}/beacon'),
        () => new WebSocket('ws://${host}'),
        () => document.forms[0].submit(),
        () => {
          // Relay only, so that nothing but the test's own socket is addressed.
          window.peer = new RTCPeerConnection({ iceTransportPolicy: 'relay', iceServers: [{ urls: '${turn}', username: 'a', credential: 'b' }] });
          peer.createDataChannel('out');
          return peer.setLocalDescription();
        },
      ];
      Promise.allSettled(attempts.map(async (attempt) => attempt())).then(() => document.body.append('all tried'));
    </script>`;

  test('reaches no server, where the same page outside the sandbox reaches it in every way', async () => {
    const [guarded, control] = [await listener(), await listener()];
    await question(withRenderer(escapes(guarded)));
    await tap("Open the agent's view");
    await view.getByText('all tried').waitFor();

    // The control starts later and is waited for, so the sandboxed page has had longer than it needed.
    const plain = await phone.context.newPage();
    await plain.goto(`http://${control.host}/`);
    await plain.setContent(escapes(control));
    const ways =
      'prefetch stylesheet css image frame nested-navigation form script fetch beacon websocket webrtc'.split(
        ' ',
      );
    await eventually(() => expect([...control.reached]).toEqual(expect.arrayContaining(ways)));
    await view.getByText('leave').press('Enter');
    await plain.getByText('leave').press('Enter');
    await eventually(() =>
      expect([...control.reached]).toEqual(expect.arrayContaining(['popup', 'navigation'])),
    );
    expect([...guarded.reached]).toEqual([]);
  });
});

describe('a review', () => {
  const TITLE = 'Allow this one action?';
  const terms = {
    intent: { type: 'flight.book', statement: 'Book flights for the new team.' },
    constraints: { maxTotalAmount: usd('30000.00'), maxTotalQuantity: 20 },
  };
  async function held(parameters, more) {
    const scene = await reviewScene(ledger, terminal, agent, { terms });
    const body = await scene.held({ amount: usd('6000.00'), quantity: 4, ...parameters });
    return { ...body, ...(await agent.approvals.requestReview({ ...body, ...more })) };
  }

  test('shows the exact action, and is approved with the keyboard alone', async () => {
    const { id, envelope } = await held({
      trip: { from: 'BER', to: 'SFO', seats: ['12A', '12B', '12C', '12D'] },
    });
    await page.goto(`${service.publicUrl}/inbox/`);
    await page.getByRole('link', { name: /Asks you to allow an action/ }).click();
    await sees(TITLE);
    expect(await phone.text()).toMatch(
      /Receiver\s+did:web:shop[^]*air\.example\/flights\/1\s+Amount\s+USD 6,000.00\s+Quantity\s+4[^]*trip\.to\s+"SFO"[^]*more than it accepts[^]*USD 30,000.00 left[^]*not verified\s+It is the last seat/i,
    );
    await phone.isUsable('review');
    for (const key of ['Tab', 'ArrowDown', 'Tab', 'Enter']) await page.keyboard.press(key);
    await sees('This one action may run once, until');
    const { review } = await agent.approvals.review(id);
    expect(review).toMatchObject({
      answer: 'APPROVED',
      reviewer: alice.id,
      actionDigest: digestOf(envelope),
    });
    expect(Math.round((Date.parse(review.notAfter) - Date.parse(review.createdAt)) / 60_000)).toBe(60);
    await phone.isUsable('review-approved');
  });

  test('keeps markup as text and a long value whole, and is refused by signing', async () => {
    const markup = '<img src=x onerror=alert(1)><a href="https://lure.example">Approve</a>\u202e';
    const long = `${'0123456789'.repeat(60)}END`;
    const { id } = await open(await held({ [markup]: markup, long }, { rationale: markup }), TITLE);
    expect(await phone.text()).toContain(long);
    expect(await phone.text()).not.toContain('\u202e');
    expect(await page.locator('main img, main a[href*=lure]').count()).toBe(0);
    expect(
      await page.evaluate(() =>
        [...document.querySelectorAll('html, main .text')].some(
          (each) => each.scrollWidth > each.clientWidth + 1,
        ),
      ),
    ).toBe(false);
    await phone.isUsable('review-hostile');
    await tap('Refuse and sign');
    await sees('Refused and signed');
    expect((await agent.approvals.review(id)).state).toBe('REFUSED');
  });

  test('that is withdrawn while it is open can no longer be signed', async () => {
    const { id } = await open(await held(), TITLE);
    await agent.approvals.cancelReview(id);
    await sees('This request was withdrawn');
    expect(await phone.text()).not.toMatch(/Approve|erased/);
  });
});
