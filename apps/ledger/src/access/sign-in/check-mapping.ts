import type { Claims } from './claims.js';
import type { Mapping } from './mapping-file.js';
import type { Mapped } from './mapping.js';

/**
 * Reads a mapping file as the ledger would, and says what it grants to some claims. It throws the same refusals.
 *
 * @example
 * const { granted } = await checkMapping('sign-in.yaml', { sub: 'alice', groups: ['auditors'] });
 */
export async function checkMapping(file: string, claims?: Claims): Promise<Mapping & { granted?: Mapped }> {
  const { loadMapping } = await import('./mapping-file.js');
  const { applyMapping } = await import('./mapping.js');
  const mapping = loadMapping(file);
  return { ...mapping, granted: claims && applyMapping(mapping, claims) };
}
