import fc from 'fast-check';
import { readConfirmation } from '#approvals';
import { Refusal } from '#hacp';
import { interactionOf, messageOf } from '#hcp';
import { groupBy } from '#rules';
import { approve, cancel, changeLimits, expire, propose, refused, reject } from './index.js';

const terms = {
  principal: { id: 'alice', type: 'HUMAN' },
  intent: { type: 'order', statement: 'Laptops' },
  constraints: { maxQuantity: 20 },
  mandate: { subject: 'agent', audience: ['shop'], notAfter: '2100-01-01T00:00:00Z', maxDelegationDepth: 0 },
};
const seen = ({ content }) => readConfirmation(content.message);
const STEPS = {
  approve: (request, now) => approve(request, seen(request), now),
  change: (request, now) =>
    changeLimits(request, { ...seen(request), changes: { constraints: { maxQuantity: now } } }, now),
  reject: (request, now) => reject(request, { text: 'No.' }, now),
  refuse: (request, now) =>
    request.listed && request.content.proposal.approval ? refused(request, now) : undefined,
  cancel,
  expire,
};

test("whatever happens to a proposal, and however the replicas' clocks differ, its log is valid HCP", () => {
  const step = fc.tuple(
    fc.constantFrom('approve', 'approve', 'change', 'change', ...Object.keys(STEPS)),
    fc.nat(2000),
  );
  fc.assert(
    fc.property(fc.array(step, { maxLength: 8 }), (steps) => {
      const first = propose({ terms, communication: '', rationale: '', fieldSources: [] }, 5000, 1000);
      let request = { type: 'proposal', listed: 1, unrecorded: null, ...first.set };
      const log = [...first.entries];
      for (const [name, now] of steps) {
        try {
          const { set, entries = [] } = STEPS[name](request, now) ?? {};
          request = { ...request, ...set };
          log.push(...entries);
        } catch (error) {
          if (!(error instanceof Refusal && error.code === 'ALREADY_ANSWERED' && !request.listed))
            throw error;
        }
      }
      const byRefId = groupBy(log, (entry) => messageOf(entry).refIds[0]);
      const refIds = [...new Set(log.map((entry) => messageOf(entry).refIds[0]))];
      const interactions = refIds.map((refId) => interactionOf(refId, byRefId.of(refId)));
      const times = log.map(({ timestamp }) => timestamp);
      expect(times).toEqual([...new Set(times)].sort());
      expect(interactions.flatMap(({ flags }) => flags)).toEqual([]);
      const isApproved = request.content.proposal.approval !== undefined;
      expect(interactions.map(({ outcome }) => outcome)).toEqual([
        ...Array(interactions.length - 1).fill('ACCEPTED'),
        isApproved ? 'ACCEPTED' : request.state,
      ]);
    }),
    { seed: 1, numRuns: 100 },
  );
});
