import { verifySignature } from '#ed25519';
import { keyPair } from '#key-pair';
import {
  leafHash,
  openCheckpoint,
  parseVerifierKey,
  parseWitnessKey,
  signCheckpoint,
  signNote,
  verifierKey,
} from './index.js';

const [ours, theirs] = [keyPair(), keyPair()];
const key = verifierKey('log.example/a', ours.publicKey);
const otherKey = verifierKey('log.example/a', theirs.publicKey);
const head = { size: 5, root: leafHash('root') };
const { note } = await signCheckpoint(head, key, ours.sign);
const foreign = (await signCheckpoint(head, otherKey, theirs.sign)).note;
const root = Buffer.from(head.root).toString('base64');
const open = (text) => openCheckpoint(text, [parseVerifierKey(key.text)], verifySignature);

test("a checkpoint opens under its key, past other signers' lines", async () => {
  expect(note).toMatch(new RegExp(`^log.example/a\n5\n\\S{44}\n\n— log.example/a \\S{92}\n$`));
  expect(await open(`${foreign}${note.split('\n').at(-2)}\n`)).toMatchObject(head);
});

test.each([
  ['NOTE_SIGNATURE_INVALID', note.replace('\n5\n', '\n6\n')],
  ['NOTE_KEY_UNKNOWN', foreign],
  ['NOTE_MALFORMED', note.trimEnd()],
  ['NOTE_MALFORMED', note.replaceAll('\n', '\r\n')],
  ['NOTE_MALFORMED', note.replace('—', '-')],
  ['NOTE_MALFORMED', note + `${note.split('\n').at(-2)}\n`.repeat(100)],
  ['CHECKPOINT_MALFORMED', await signNote(`log.example/a\n05\n${root}\n`, key, ours.sign)],
  ['CHECKPOINT_MALFORMED', await signNote(`log.example/a\n9007199254740993\n${root}\n`, key, ours.sign)],
  ['CHECKPOINT_ORIGIN_MISMATCH', await signNote(`log.example/b\n5\n${root}\n`, key, ours.sign)],
])('%s (%#)', async (code, text) => {
  await expect(open(text)).rejects.toMatchObject({ code });
});

test.each(['', 'name', key.text.replace('/a', '/b'), key.text.slice(0, -4)])(
  '%j is no verifier key',
  (text) => {
    expect(() => parseVerifierKey(text)).toThrow(expect.objectContaining({ code: 'VERIFIER_KEY_MALFORMED' }));
  },
);

test("a ledger's key that is given as a witness's is refused as that", () => {
  expect(() => parseWitnessKey(key.text)).toThrow('a witness key is name+id+key');
});
