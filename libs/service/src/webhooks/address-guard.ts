import type { LookupAddress } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import { Refusal } from '#hacp';
import type { AllowList } from './allow-list.js';
import { forbiddenKind } from './address-rule.js';
import { resolveHost } from './resolve.js';

export type Resolver = (host: string) => Promise<LookupAddress[]>;

/** Keeps webhooks from reaching into the service's own network (server-side request forgery). */
export class AddressGuard {
  private readonly resolving = new Map<string, Promise<LookupAddress[]>>();

  constructor(
    private readonly allowed: AllowList = { ranges: [], hosts: [] },
    private readonly resolver: Resolver = (host) => resolveHost(host, allowed.hosts.includes(host)),
    /** Where the operator lists what is allowed. A refusal names it. */
    private readonly setting = 'LEDGER_WEBHOOK_ALLOW',
  ) {}

  /** Those of a host's addresses that may be dialled. It throws if there are none. */
  async addressesOf(host: string): Promise<[LookupAddress, ...LookupAddress[]]> {
    const family = isIP(host);
    const found = family === 0 ? await this.resolve(host) : [{ address: host, family }];
    const kinds = found.map(({ address }) =>
      this.allowed.hosts.includes(host) ? undefined : forbiddenKind(address, this.allowed.ranges),
    );
    const [first, ...more] = found.filter((_, i) => kinds[i] === undefined);
    if (first) return [first, ...more];
    const what = `${found[0]?.address} (${kinds[0]})`;
    throw new Refusal(
      'ADDRESS_NOT_ALLOWED',
      `${family === 0 ? `${host} resolves to ${what}, which` : what} is not a public address, and ${this.setting} does not list it`,
    );
  }

  /** For a socket, which then dials the very addresses that were checked. Node.js does not call it for a literal address. */
  readonly lookup: LookupFunction = (host, { all }, answer) => {
    this.addressesOf(host).then(
      (addresses) =>
        all ? answer(null, addresses) : answer(null, addresses[0].address, addresses[0].family),
      (error: Error) => answer(error, ''),
    );
  };

  /** Concurrent look-ups of one name are merged, since one that hangs may occupy one of only a few threads. */
  private resolve(host: string): Promise<LookupAddress[]> {
    const answer = this.resolving.get(host) ?? this.resolver(host).finally(() => this.resolving.delete(host));
    this.resolving.set(host, answer);
    return answer;
  }
}

/** A URL's host as a socket takes it, with no brackets around an IPv6 address. */
export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[(.*)\]$/, '$1');
