/** Every option, and whether leaving it out can allow an action that it would have stopped. */
const IS_CHECK = {
  trust: true,
  minAssurance: true,
  policy: true,
  evaluateConstraints: true,
  evaluateIntent: true,
  isConstraintSetNarrower: true,
  maxEnvelopeAgeMs: true,
  ledger: false,
  audience: false,
  key: false,
  store: false,
  authenticate: false,
  revocation: false,
  targetOf: false,
  idempotent: false,
  retryWaitMs: false,
  keepResultsMs: false,
  maxResultBytes: false,
  leaseMs: false,
  reportOutcomes: false,
  onError: false,
};
const CHECKS = Object.entries(IS_CHECK).flatMap(([name, isCheck]) => (isCheck ? name : []));

/** Options with a name that the table lacks do not compile, so a new option cannot be forgotten there. */
type Listed<Options> = Options & Record<Exclude<keyof Options, keyof typeof IS_CHECK>, never>;

const stemOf = (name: string): string => name.toLowerCase().replace(/(ies|s|y)$/, '');

/**
 * A mistyped option, such as `trusts`, would leave its check off. So a name that differs from a missing check only in
 * case or number is refused. Any other unknown name gets a warning, since programs may pass a larger object.
 */
export function checkOptionNames<Options extends { revocation?: object }>(options: Listed<Options>): void {
  const { revocation } = options;
  if (revocation && !('mirror' in revocation || 'stapledMaxAgeMs' in revocation))
    console.warn(
      'Receiver: revocation has neither mirror nor stapledMaxAgeMs, so the ledger is asked for each action',
    );
  // An instance of a class has members of its own.
  if (Object.getPrototypeOf(options) !== Object.prototype) return;
  const unknown = Object.keys(options).filter((name) => !Object.hasOwn(IS_CHECK, name));
  for (const name of unknown) {
    const meant = CHECKS.find((check) => !(check in options) && stemOf(check) === stemOf(name));
    if (meant) throw new TypeError(`Receiver: there is no option ${name}. Did you mean ${meant}?`);
  }
  if (unknown.length > 0) console.warn(`Receiver: unknown options are ignored: ${unknown.join(', ')}`);
}
