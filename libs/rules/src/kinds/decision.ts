import type { Decision } from '#hacp';
import type { KindDefinition } from './definition.js';
import { linkKind, signedKind, signingKeyOf } from './signed.js';

export const decisionKind: KindDefinition<Decision> = {
  ...signedKind('decision'),
  ...linkKind,
  limited: ({ principal, supersedes, evidence, constraints, intent, createdAt }) => ({
    names: { 'principal.id': principal.id, 'principal.organization': principal.organization, supersedes },
    lists: {
      supersedes,
      evidence,
      constraints: Object.keys(constraints),
      'intent.parameters': Object.keys(intent.parameters ?? {}),
    },
    times: { createdAt },
  }),
  needs: (record) => ({ keys: [signingKeyOf(record)], links: [record.id] }),
  indexed: (record) => ({
    mentions: [
      ['principal', record.principal.id],
      ['organization', record.principal.organization],
    ],
    supersedes: record.supersedes,
  }),
  claimedTime: (record) => record.createdAt,
};
