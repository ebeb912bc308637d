import { loadConfig } from '../../../../apps/ledger/src/config/config.js';
import { AddressGuard, hostOf } from './address-guard.js';
import { forbiddenKind } from './address-rule.js';
import { resolveHost } from './resolve.js';

// Nothing here opens a socket or asks a real resolver.

const allow = (text) => loadConfig({ LEDGER_WEBHOOK_ALLOW: text }).webhookAllow;
const entries = (addresses) =>
  addresses.map((address) => ({ address, family: address.includes(':') ? 6 : 4 }));

test.each([
  ['loopback', ['127.0.0.1', '127.9.9.9', '::1']],
  ['private', ['10.0.0.1', '172.31.255.255', '192.168.1.1', '100.100.100.200', 'fd00:ec2::254']],
  ['link-local', ['169.254.169.254', 'fe80::1', 'fe80::1%eth0']],
  ['metadata', ['168.63.129.16']],
  ['IPv4-mapped', ['::ffff:127.0.0.1', '::ffff:a9fe:a9fe', '::ffff:8.8.8.8']],
  ['NAT64', ['64:ff9b::7f00:1', '64:ff9b::808:808', '64:ff9b:1::1']],
  ['multicast', ['224.0.0.1', 'ff02::1']],
  [
    'reserved',
    ['0.0.0.0', '::', '255.255.255.255', '192.0.0.192', '::7f00:1', '2002:7f00:1::', '2001::1', 'fec0::1'],
  ],
  ['malformed', ['', 'example.com']],
  [undefined, ['8.8.8.8', '172.32.0.1', '2606:4700::1111']],
])('the kind is %s for %j', (kind, addresses) => {
  expect(addresses.map((address) => forbiddenKind(address, []))).toEqual(addresses.map(() => kind));
});

test.each([
  ['127.0.0.1', ['127.0.0.1'], ['127.0.0.2', '::1', '::ffff:127.0.0.1']],
  ['10.1.0.0/16, [::1], FD00::/8', ['10.1.2.3', '::1', 'fd12::1'], ['10.2.0.1', 'fc00::1']],
  ['64:ff9b::/96,10.0.0.7', ['64:ff9b::808:808', '64:ff9b::a00:7'], ['64:ff9b::a9fe:a9fe', '64:ff9b::a00:8']],
])('the list %s opens %j and no more', (list, opened, closed) => {
  const passing = [...opened, ...closed].filter((address) => !forbiddenKind(address, allow(list).ranges));
  expect(passing).toEqual(opened);
});

test.each(['10.1', '10.0.0.0/33', '012.0.0.1', 'http://siem', 'siem:8080', '*', 'siem,,other'])(
  'the list %s stops the start',
  (list) => expect(() => allow(list)).toThrow(/^LEDGER_WEBHOOK_ALLOW: expected addresses/),
);

test.each(['2130706433', '0x7f.1', '017700000001', '127.1', '[::ffff:127.0.0.1]', 'a.example@127.0.0.1'])(
  'the host %s is refused with no look-up',
  async (host) => {
    const guard = new AddressGuard(undefined, () => Promise.reject(new Error('looked up')));
    await expect(guard.addressesOf(hostOf(new URL(`http://${host}/`)))).rejects.toMatchObject({
      code: 'ADDRESS_NOT_ALLOWED',
    });
  },
);

test('a name is judged by what it resolves to each time, and only its allowed addresses are given', async () => {
  const answers = [['10.0.0.1', '8.8.8.8'], ['169.254.169.254']];
  const guard = new AddressGuard(undefined, async () => entries(answers.shift()));
  const merged = await Promise.all([guard.addressesOf('siem.example'), guard.addressesOf('siem.example')]);
  expect(merged).toEqual([entries(['8.8.8.8']), entries(['8.8.8.8'])]);
  await expect(guard.addressesOf('siem.example')).rejects.toThrow(
    'siem.example resolves to 169.254.169.254 (link-local)',
  );
});

test('a listed name may resolve to anything, and opens no other name', async () => {
  const guard = new AddressGuard(allow('SIEM.example'), async () => entries(['10.0.0.1']));
  expect(await guard.addressesOf('siem.example')).toEqual(entries(['10.0.0.1']));
  await expect(guard.addressesOf('x.siem.example')).rejects.toThrow('(private)');
});

test("a name whose name server hangs fails by itself, and is not handed to the system's look-up", async () => {
  const timeOut = () => Promise.reject(Object.assign(new Error('no answer'), { code: 'ETIMEOUT' }));
  await expect(resolveHost('siem.example', false, { resolve4: timeOut, resolve6: timeOut })).rejects.toThrow(
    'no answer',
  );
  expect(
    await resolveHost('siem.example', false, { resolve4: async () => ['8.8.8.8'], resolve6: timeOut }),
  ).toEqual(entries(['8.8.8.8']));
});
