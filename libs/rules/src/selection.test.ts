import { act, AUDIENCE, receipt, story } from '../../../test/support/cast.js';
import { digestOf } from '#hacp';
import { contentOf, linkOf, selectableOf, selects } from './index.js';

const { alice, agent, sub, airline, decision, root, child, chain } = await story();
const envelope = await act(child, sub, {}, { createdAt: '2026-01-01T00:00:00Z' });
const deny = await receipt(envelope, airline, { verdict: 'DENY', mandateRef: '' });
const records = { decision, root, child, envelope, deny };

function selected(filters, known = chain) {
  const find = (id) => known.map(linkOf).find((link) => link.id === id);
  const entryOf = (record) => ({ ...contentOf(record), index: 1, recordedAt: '2026-06-01T00:00:00Z' });
  const matches = (record) =>
    selects(
      filters,
      selectableOf(entryOf(record), record === deny ? { envelope } : { receivers: [airline.id] }),
      find,
    );
  return Object.keys(records)
    .filter((name) => matches(records[name]))
    .join(' ');
}

test.each([
  [{}, 'decision root child envelope deny'],
  [{ decision: decision.id }, 'decision root child envelope deny'],
  [{ mandate: root.id }, 'root'],
  [{ under: root.id }, 'root child envelope deny'],
  [{ under: root.id, verdict: 'DENY' }, 'deny'],
  [{ party: alice.id }, 'decision root'],
  [{ principal: alice.id }, 'decision root child envelope deny'],
  [{ principal: agent.id }, ''],
  [{ agent: agent.id }, 'root child'],
  [{ agent: sub.id }, 'child envelope deny'],
  [{ agent: sub.id, verdict: 'DENY' }, 'deny'],
  [{ receiver: airline.id }, 'envelope deny'],
  [{ receiver: sub.id }, ''],
  [{ action: 'flight.book' }, 'envelope deny'],
  [{ actionDigest: digestOf(envelope) }, 'envelope deny'],
  [{ actionDigest: digestOf(decision) }, ''],
  [{ party: AUDIENCE, kind: 'mandate' }, 'root child'],
  [{ id: envelope.id, to: '2026-06-01T00:00:00Z' }, ''],
  [{ id: envelope.id, from: '2026-06-01T00:00:00Z' }, 'envelope'],
  [{ id: envelope.id, to: '2026-02-01T00:00:00Z', clock: 'claimed' }, 'envelope'],
])('filter %#', (filters, names) => expect(selected(filters)).toBe(names));

test('no reference is followed through a record that is not known', () => {
  expect(selected({ decision: decision.id }, [decision, root])).toBe('decision root');
  expect(selected({ under: root.id }, [decision, root])).toBe('root');
});
