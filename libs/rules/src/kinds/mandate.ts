import type { Mandate } from '#hacp';
import type { KindDefinition } from './definition.js';
import { linkKind, signedKind, signingKeyOf } from './signed.js';

export const mandateKind: KindDefinition<Mandate> = {
  ...signedKind('mandate'),
  ...linkKind,
  limited: ({
    subject,
    decisionRef,
    parentMandateRef,
    audience,
    permissions,
    constraints,
    validFrom,
    notAfter,
  }) => ({
    names: { subject, decisionRef, parentMandateRef, audience },
    lists: { audience, permissions, constraints: Object.keys(constraints) },
    times: { validFrom, notAfter },
  }),
  needs: (record) => ({
    keys: [signingKeyOf(record)],
    links: [record.id],
    parents: [record.decisionRef, record.parentMandateRef ?? record.decisionRef],
  }),
  indexed: (record) => ({
    mentions: [
      ['subject', record.subject],
      ...record.audience.map((name): ['audience', string] => ['audience', name]),
    ],
  }),
  claimedTime: (record) => record.proof.createdAt,
};
