import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import type { z } from 'zod';

export type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** Where webhooks may go besides public addresses. */
export interface AllowList {
  ranges: [base: Address, bits: number][];
  /** Trusted whatever they resolve to. */
  hosts: string[];
}

/** The last label starts with a letter, so that a mistyped address is not taken for a name. */
const HOST = /^([\w-]+\.)*[a-z][\w-]*$/;

/** Addresses, CIDR ranges and host names, with commas. */
export function parseAllowList(text: string, context: Pick<z.RefinementCtx, 'addIssue'>): AllowList {
  const list: AllowList = { ranges: [], hosts: [] };
  for (const entry of text.split(',').map((each) => each.trim().toLowerCase())) {
    const range = rangeOf(entry);
    if (range) list.ranges.push(range);
    else if (HOST.test(entry)) list.hosts.push(entry);
    else
      context.addIssue(
        `expected addresses, ranges such as 10.0.0.0/8, or host names, with commas and no scheme or port; item ${list.ranges.length + list.hosts.length + 1} is none`,
      );
  }
  return list;
}

function rangeOf(entry: string): AllowList['ranges'][number] | undefined {
  const [, address = '', bits] = /^\[?([^/\]]+)\]?(?:\/(\d+))?$/.exec(entry) ?? [];
  // ipaddr.js alone would also read forms such as 10.1 and 012.0.0.1, which nobody means.
  const family = isIP(address);
  const cidr = `${address}/${bits ?? (family === 4 ? 32 : 128)}`;
  return family !== 0 && ipaddr.isValidCIDR(cidr) ? ipaddr.parseCIDR(cidr) : undefined;
}
