import ipaddr from 'ipaddr.js';
import type { Address, AllowList } from './allow-list.js';

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR('2000::/3');
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');
/** Azure serves each machine's settings here. Every other cloud's metadata address lies in a special range. */
const AZURE_PLATFORM = '168.63.129.16';

const WORDS: Partial<Record<string, string>> = {
  loopback: 'loopback',
  private: 'private',
  uniqueLocal: 'private',
  carrierGradeNat: 'private',
  linkLocal: 'link-local',
  multicast: 'multicast',
  ipv4Mapped: 'IPv4-mapped',
  rfc6052: 'NAT64',
};

/** What kind of address this is, if a webhook may not go there. Only public addresses and listed ones pass. */
export function forbiddenKind(text: string, ranges: AllowList['ranges']): string | undefined {
  if (!ipaddr.isValid(text)) return 'malformed';
  const address = ipaddr.parse(text);
  const kind = specialKind(address);
  if (kind === undefined) return undefined;
  if (!ranges.some(([base, bits]) => base.kind() === address.kind() && address.match(base, bits)))
    return kind;
  // Listing a translator's prefix must not open every private IPv4 address behind it.
  const inner = embeddedIPv4(address);
  return inner && forbiddenKind(inner.toString(), ranges);
}

function specialKind(address: Address): string | undefined {
  const range = address.range();
  if (range !== 'unicast') return WORDS[range] ?? 'reserved';
  if (address instanceof ipaddr.IPv6) return address.match(GLOBAL_UNICAST) ? undefined : 'reserved';
  return address.toString() === AZURE_PLATFORM ? 'metadata' : undefined;
}

const embeddedIPv4 = (address: Address): Address | undefined =>
  address instanceof ipaddr.IPv6 && (address.isIPv4MappedAddress() || address.match(NAT64))
    ? ipaddr.fromByteArray(address.toByteArray().slice(12))
    : undefined;
