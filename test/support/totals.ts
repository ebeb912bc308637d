import { AUDIENCE, fromNow, party, story } from './cast.js';
import { audit } from './forge.js';

/** The cast of `story` under these constraints, with a second receiver for the same audience. */
export async function shops(constraints, audience = AUDIENCE) {
  const [cast, second] = [await story({ constraints }, audience), party('second', { audiences: [audience] })];
  return { ...cast, second, parties: [...cast.parties, second] };
}

export const compromise = ({ verificationMethod }, ms) => ({
  kind: 'key-change',
  record: { verificationMethod, change: 'compromised', effectiveAt: fromNow(ms), reason: 'Stolen.' },
});

/** The strict audit of a log that holds a cast and then these items. */
export async function judged(cast, items) {
  const report = await audit([...cast.parties, ...cast.chain, ...items], { strict: true });
  if (!report.authentic) throw new Error(report.error.message);
  const found = report.findings.map(({ code, recordId }) => [code, recordId]);
  return { ...report, found, codes: found.map(([code]) => code), usage: report.summary.usage };
}
