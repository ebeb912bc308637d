import {
  keyStandingFault,
  parseSignedRecord,
  proofOf,
  quote,
  Refusal,
  signerOf,
  type Decision,
  type SignedRecord,
  type SignedType,
  type Mandate,
} from '#hacp';
import { unknownKey } from '../admission.js';
import { linkOf, type Link } from '../chain.js';
import { personalUseFault } from '../personal-use.js';
import type { KindDefinition } from './definition.js';
import type { LogState } from './log-state.js';

// What the kinds that a party signs have in common.

type Signed<T extends SignedType> = Extract<SignedRecord, { type: T }>;

export const signingKeyOf = (record: SignedRecord): string => proofOf(record).verificationMethod;

/** A worker has checked the signature. Whether its key may still sign depends on the log, so that is decided here. */
export function keyRefusal(record: SignedRecord, log: LogState): Refusal | undefined {
  const key = log.keys.get(signingKeyOf(record));
  if (!key) return unknownKey(signingKeyOf(record));
  return (
    keyStandingFault(record, key) ??
    (key.personal && personalUseFault(record, (id) => log.links.get(id), log.erasedIds))
  );
}

export const signedKind = <T extends SignedType>(type: T) =>
  ({
    parse(value) {
      const record = parseSignedRecord(value);
      if (record.type === type) return record as Signed<T>;
      throw new Refusal('MALFORMED_RECORD', `the leaf says ${type}, and the record is a ${record.type}`);
    },
    needs: (record: SignedRecord) => ({ keys: [signingKeyOf(record)] }),
    refusal: keyRefusal,
    id: (record: SignedRecord) => record.id,
    party: signerOf,
  }) satisfies Partial<KindDefinition<Signed<T>>>;

/** Making a link hashes the whole record, and both admission and indexing need it. */
const links = new WeakMap<Decision | Mandate, Link>();

function cachedLinkOf(record: Decision | Mandate): Link {
  const link = links.get(record) ?? linkOf(record);
  links.set(record, link);
  return link;
}

/** Decisions and Mandates share one space of ids, in which the first record keeps an id for good. */
export const linkKind = {
  link: cachedLinkOf,
  chainRef: (record) => record.id,
  endsWith: (record) =>
    record.type === 'decision'
      ? [record.id]
      : [record.id, record.decisionRef, record.parentMandateRef ?? record.id],
  /** Copies that differ only in members outside the signature are the same record. */
  repeatOf(record, log) {
    const holder = log.links.get(record.id);
    return holder && holder.digest === cachedLinkOf(record).digest ? holder.index : undefined;
  },
  refusal: (record, log) =>
    log.links.has(record.id)
      ? new Refusal('ID_CONFLICT', `another Decision or Mandate has the id ${quote(record.id)}`)
      : keyRefusal(record, log),
  evolve: (log, record, index) => void log.links.set(record.id, { ...cachedLinkOf(record), index }),
} satisfies Partial<KindDefinition<Decision | Mandate>>;
