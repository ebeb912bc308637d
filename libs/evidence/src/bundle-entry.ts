import { canonicalForms, canonicalJson, HacpRecord, type CanonicalForms } from '#hacp';
import { contentOf, parseContent, type Content } from '#rules';
import type { TreeHead } from '#tlog';
import type { EntryLine } from './bundle-format.js';
import { bodyJson, checkBody } from './leaf.js';
import { checkBodyJson, leafProofChecker } from './leaf-proof.js';
import { shapeTest } from './shape-test.js';

const isHacpRecord = shapeTest(HacpRecord);

/** An entry line whose leaf is proved to be in the log, and whose body is the one that the leaf commits to. */
export interface ProvenEntry {
  line: EntryLine;
  /** The line's canonical JSON. */
  json: string;
  /** Present if the body holds a well-formed HACP record. */
  forms?: CanonicalForms;
}

/**
 * Makes a function that proves entry lines against a tree. Canonical JSON is the largest cost after signatures, so the
 * record and the leaf are each canonicalised once, and the texts of the body and the line are put together from those.
 */
export function entryProver(): (line: EntryLine, tree: TreeHead) => ProvenEntry {
  const checkLeaf = leafProofChecker();
  return (line, tree) => {
    const leafJson = canonicalJson(line.leaf);
    checkLeaf(leafJson, line, tree);
    if (line.body?.record === undefined) {
      if (line.body) checkBody(line.body, line);
      return { line, json: canonicalJson(line) };
    }
    const { record, submitter, salt } = line.body;
    const forms = isHacpRecord(record) ? canonicalForms(record) : undefined;
    const body = bodyJson(forms?.json ?? canonicalJson(record), submitter, salt);
    checkBodyJson(body, line);
    return { line, json: lineJson(line, body, leafJson), forms };
  };
}

/** What an entry with a body says. It throws if the record lacks the shape that its kind demands. */
export function contentIn({ line: { leaf, body }, forms }: ProvenEntry): Content {
  const checked = forms && (body?.record as HacpRecord);
  return checked?.type === leaf.kind ? contentOf(checked) : parseContent(leaf.kind, body?.record);
}

function lineJson(line: EntryLine, body: string, leaf: string): string {
  // A later release may add members to a line, and the bundle's digest covers those too.
  if (Object.keys(line).length !== 6 || Object.keys(line.body ?? {}).length !== 3) return canonicalJson(line);
  const { inclusion, index, selected } = line;
  // Base64 needs no escaping.
  const hashes = inclusion.length === 0 ? '' : `"${inclusion.join('","')}"`;
  return `{"body":${body},"inclusion":[${hashes}],"index":${index},"leaf":${leaf},"selected":${selected},"type":"entry"}`;
}
