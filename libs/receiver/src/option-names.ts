import type { ReceiverOptions } from './options.js';

const NAMES = Object.keys({
  ledger: true,
  audience: true,
  key: true,
  store: true,
  authenticate: true,
  trust: true,
  minAssurance: true,
  policy: true,
  evaluateConstraints: true,
  evaluateIntent: true,
  isConstraintSetNarrower: true,
  revocation: true,
  targetOf: true,
  maxEnvelopeAgeMs: true,
  idempotent: true,
  retryWaitMs: true,
  keepResultsMs: true,
  maxResultBytes: true,
  leaseMs: true,
  reportOutcomes: true,
  onError: true,
} satisfies Record<keyof ReceiverOptions, true>);

const stemOf = (name: string): string => name.toLowerCase().replace(/(ies|s|y)$/, '');

/**
 * A mistyped option, such as `trusts`, would leave its check off. So a name that differs from a missing option only in
 * case or number is refused. Any other unknown name gets a warning, since programs may pass a larger object.
 */
export function checkOptionNames(options: ReceiverOptions): void {
  // An instance of a class has members of its own.
  if (Object.getPrototypeOf(options) !== Object.prototype) return;
  const unknown = Object.keys(options).filter((name) => !NAMES.includes(name));
  for (const name of unknown) {
    const meant = NAMES.find((known) => !(known in options) && stemOf(known) === stemOf(name));
    if (meant) throw new TypeError(`Receiver: there is no option ${name}. Did you mean ${meant}?`);
  }
  if (unknown.length > 0) console.warn(`Receiver: unknown options are ignored: ${unknown.join(', ')}`);
}
