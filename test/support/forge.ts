import { toBase64 } from '#bytes';
import { trustIn } from '#client';
import { signStatement, verifyBundle, writeBundle } from '#evidence';
import { canonicalJson, digestOf, EXTENSION_TYPES } from '#hacp';
import { keyPair } from '#key-pair';
import { chainDigestOf, contentOf, cutoffOf, groupBy, judge, linkOf, targetOf, walkChain } from '#rules';
import { Frontier, leafHash, signCheckpoint, StoredTree, verifierKey } from '#tlog';

// A ledger with no server, for tests of verifiers. It signs whatever it is told to.

const { publicKey, sign } = keyPair();
export const signer = { key: verifierKey('forge.example/log', publicKey), sign };
export const trust = trustIn(signer.key.text);

export const LEDGER = {
  kind: 'ledger',
  record: { origin: signer.key.name, verifierKey: signer.key.text, freshnessWindowSeconds: 30 },
};

/** An entry from a signed record, from a party of `cast.ts`, or from `{ kind, record }`. */
export const entryOf = (item, more) => ({
  ...(item.kind ? item : item.key ? { kind: 'key', record: item.key } : contentOf(item)),
  ...more,
});

/** The honest bundle of a whole log of these entries, as lines and the members of its statement. */
export async function wholeLog(items, { asOf = new Date().toISOString() } = {}) {
  const entries = [LEDGER, ...items].map((item, index) => ({ recordedAt: asOf, ...entryOf(item), index }));
  const bodies = entries.map(({ record, index, salt = `salt ${index}` }) => ({
    record,
    submitter: 'test',
    salt,
  }));
  const leaves = entries.map(({ v = 1, kind, recordedAt }, i) => ({
    v,
    kind,
    digest: digestOf(bodies[i]),
    recordedAt,
  }));
  const tree = new Frontier();
  const nodes = leaves.map((leaf) => tree.append(leafHash(canonicalJson(leaf))));
  const stored = new StoredTree(tree.size, async (wanted) =>
    wanted.map(({ level, last }) => nodes[last][level]),
  );
  const proofs = await stored.inclusionProofs(entries.map(({ index }) => index));
  const { note } = await signCheckpoint({ size: tree.size, root: tree.root() }, signer.key, sign);
  const lineOf = ({ index }) => ({
    ...{ type: 'entry', index, leaf: leaves[index], inclusion: proofs[index].map(toBase64) },
    ...{ selected: true, body: entries[index].isErased ? undefined : bodies[index] },
  });

  const of = (...kinds) => entries.filter(({ kind, isErased }) => kinds.includes(kind) && !isErased);
  const links = new Map(of('decision', 'mandate').map(({ record }) => [record.id, linkOf(record)]));
  const cutoffs = groupBy(
    entries.flatMap((entry) => (!entry.isErased && cutoffOf(entry)) || []),
    targetOf,
  );
  const statuses = [...links.keys()].map((objectRef) => {
    const chain = walkChain(objectRef, (id) => links.get(id));
    const { status, cutoff } = judge(chain, (target) => cutoffs.of(target), { at: Date.parse(asOf) });
    const { cause, effectiveAt, recordedAt, index } = cutoff ?? {};
    return signed({
      ...{
        type: 'status',
        objectRef,
        status,
        asOf,
        expiresAt: asOf,
        at: asOf,
        chainDigest: chainDigestOf(chain),
      },
      ...{
        size: tree.size,
        root: toBase64(tree.root()),
        revocation: cutoff && { cause, effectiveAt, recordedAt, index },
      },
    });
  });
  const actions = [...of('action-envelope'), ...of(...EXTENSION_TYPES), ...of('receipt')];
  const byEnvelope = groupBy(actions, ({ kind, record }) =>
    kind === 'action-envelope' ? digestOf(record) : record.actionDigest,
  );
  const lines = [
    { type: 'checkpoint', checkpoint: note },
    ...entries.filter((entry) => !actions.includes(entry)).map(lineOf),
    ...(await Promise.all(statuses)),
    ...[...byEnvelope.values()].flat().map(lineOf),
  ];
  return { lines, about: { query: {}, checkpoint: note, asOf } };
}

/** Signs a statement, or signs one again. */
export const signed = ({ proof, ...members }, by = signer) => signStatement(members, by, new Date());

export async function textOf({ lines, about }, by = signer) {
  let text = '';
  for await (const chunk of writeBundle([lines], about, by)) text += chunk;
  return text;
}

export const verifyText = (text, options, keys = trust) =>
  verifyBundle(
    (async function* () {
      yield Buffer.from(text);
    })(),
    keys,
    options,
  );

export const verifyForged = async (bundle, options) => verifyText(await textOf(bundle), options);

/** The report on the whole log of these entries. */
export const audit = async (items, options) => verifyForged(await wholeLog(items), options);

export const codesOf = ({ findings }) => findings.map(({ code }) => code);
