import { digestOf } from '#hacp';
import { ask } from '../support/coop.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';

// What the ledger gives a service such as approvals, and the agents that call that service.

const ledger = await start(await newPlace());
const get = async (path, token) => (await ledger.http(path, { token })).json;

test('/v1/me says whose any valid token is, and the role agent opens nothing else', async () => {
  const { id, token } = await ledger.client.createToken({ name: 'a', roles: ['agent'], parties: ['bot'] });
  expect(await get('/v1/me', token)).toEqual({ id, roles: ['agent'], parties: ['bot'] });
  expect(await ledger.client.me()).toEqual({ id: 'admin', roles: ['admin'] });
  for (const path of ['/v1/records', '/v1/status/x', '/v1/keys', '/v1/coop/erasures'])
    expect(await get(path, token)).toMatchObject({ code: 'FORBIDDEN' });
  await ledger.client.deleteToken(id);
  for (const bad of [token, '']) expect(await get('/v1/me', bad)).toMatchObject({ code: 'UNAUTHENTICATED' });
});

test.each([
  ['agent', undefined],
  ['agent', ['a', 'b']],
  ['registrar', undefined],
])('a token with the role %s cannot have the parties %j', async (role, parties) => {
  await expect(ledger.token(['writer', role], parties)).rejects.toMatchObject({ code: 'BAD_BODY' });
});

test("erasures are listed to the session's owner alone, and no cursor points at another's", async () => {
  const [ours, theirs] = [await ledger.token(['writer'], ['us']), await ledger.token(['writer'], ['them'])];
  const owners = { b: ours, x: theirs, a: ours, y: theirs };
  const erased = {};
  for (const [session, token] of Object.entries(owners)) {
    await ledger.http(`/v1/coop/${session}/entries`, { token, json: ask('q') });
    erased[session] = (await ledger.http(`/v1/coop/${session}`, { method: 'DELETE' })).json.index;
  }
  const itemsOf = (...sessions) => sessions.map((session) => ({ session: digestOf(session) }));
  const end = { next: null, cursor: String(await ledger.size()) };
  const page = (query) => get(`/v1/coop/erasures?${query}`, ours);

  const next = String(erased.a);
  expect(await page('limit=1')).toEqual({ items: itemsOf('b'), next, cursor: next });
  expect(await page(`limit=1&cursor=${next}`)).toEqual({ items: itemsOf('a'), ...end });
  expect(await page(`cursor=${end.cursor}`)).toEqual({ items: [], ...end });
  expect(await page('cursor=999999')).toEqual({ items: itemsOf('b', 'a'), ...end });
  expect((await ledger.client.erasedSessions()).items).toEqual(itemsOf('b', 'x', 'a', 'y'));
});
