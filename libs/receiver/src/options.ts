import type { LedgerClient, RevocationMirror } from '#client';
import { isObject, type Evaluators, type NonceStore, type Signer, type VerifyOptions } from '#hacp';
import type { KeyRecord } from '#rules';
import type { ActionStore } from './actions/stored-action.js';
import { checkOptionNames } from './option-names.js';
import type { OutboxStore } from './outbox.js';

/** An agent's identity, bare or in the reference SDK's form. */
type Caller = string | { id: string } | undefined | null;

export interface ReceiverOptions
  extends Evaluators, Pick<VerifyOptions, 'minAssurance' | 'maxEnvelopeAgeMs' | 'policy' | 'trust'> {
  /** Its token needs the roles `reader`, `status` and `writer`. */
  ledger: LedgerClient;
  /** This API's public origin, as Mandates name it. */
  audience: string;
  /** The key that signs Receipts. Its controller is the verifier. */
  key: Signer & Pick<KeyRecord, 'controller' | 'publicKeyJwk'>;
  /** Totals, reviews, outcomes and `idempotent` need a `ReceiverStore`. */
  store: NonceStore & OutboxStore;
  /** A retry of an allowed envelope gets the first Receipt, outcome and result, in place of `REPLAY_DETECTED`. */
  idempotent?: boolean;
  /** How long a retry waits for the first run to end before it gets `ACTION_IN_PROGRESS`. 5 s unless given. */
  retryWaitMs?: number;
  /** How long a result is kept for retries. 24 hours unless given. */
  keepResultsMs?: number;
  /** A result whose JSON is larger is not kept. 1 MiB unless given. */
  maxResultBytes?: number;
  /** How long after a process dies its actions count as interrupted. 10 s unless given. */
  leaseMs?: number;
  /** Outcomes go to the ledger only under a total, unless this is `always`. */
  reportOutcomes?: 'under-totals' | 'always';
  /** For `protect`, your own authentication: the calling agent's identity, or nothing. */
  authenticate?: (request: Request) => Caller | Promise<Caller>;
  /** Without it, the ledger is asked for each action. */
  revocation?: { mirror: RevocationMirror } | { stapledMaxAgeMs: number };
  /** The URL that an envelope's `action.target` must be. Unless given, the audience with the request's path and query. */
  targetOf?: (request: Request) => string;
  onError?: (error: unknown) => void;
}

const DEFAULTS = {
  retryWaitMs: 5000,
  keepResultsMs: 24 * 3_600_000,
  maxResultBytes: 1024 * 1024,
  leaseMs: 10_000,
};

/** The options, with every default filled in. */
export type Settings = ReceiverOptions &
  typeof DEFAULTS & { evaluators: Evaluators; onError: (error: unknown) => void };

const EVALUATORS = ['evaluateConstraints', 'evaluateIntent', 'isConstraintSetNarrower'] as const;
const NUMBERS = Object.keys(DEFAULTS) as (keyof typeof DEFAULTS)[];

export function settingsOf(options: ReceiverOptions): Settings {
  checkOptions(options);
  checkOptionNames(options);
  const filled = Object.fromEntries(NUMBERS.map((name) => [name, options[name] ?? DEFAULTS[name]]));
  // Errors are reported from background work and after an action has run, where a throw would do more harm.
  const onError = (error: unknown) => {
    try {
      (options.onError ?? console.error)(error);
    } catch (failure) {
      console.error(error, failure);
    }
  };
  // The options may be an instance of a class, so they are inherited, and their methods keep it as their `this`.
  const evaluators = Object.fromEntries(EVALUATORS.map((name) => [name, options[name]?.bind(options)]));
  const authenticate = options.authenticate?.bind(options);
  return Object.setPrototypeOf({ ...filled, evaluators, authenticate, onError }, options) as Settings;
}

/** A `ReceiverStore` has this part, and a store of your own does not. */
export const actionStoreOf = (store?: object): ActionStore | undefined => {
  const { actions } = (store ?? {}) as { actions?: Partial<ActionStore> };
  return typeof actions?.commit === 'function' ? (actions as ActionStore) : undefined;
};

/** Refuses by name what would otherwise fail only later, for each request, or be ignored. */
function checkOptions(options: ReceiverOptions): void {
  const {
    ledger,
    revocation,
    key,
    authenticate,
    policy,
    audience,
    trust,
    store,
    idempotent,
    reportOutcomes,
  } = options as Partial<ReceiverOptions>;
  const demands: [holds: boolean, otherwise: string][] = [
    [
      key !== undefined,
      "key is missing. It is the reference SDK's receiptSigner, with controller and publicKeyJwk added",
    ],
    [
      typeof key?.sign === 'function',
      'key.sign must be a function. For a private key, take it from keyPair(privateKey) in hacp-ledger/key-pair',
    ],
    [typeof key?.verificationMethod === 'string', "key.verificationMethod must be the key's id"],
    [
      typeof key?.controller === 'string',
      "key.controller must be the receiver's identity, which the reference SDK calls verifier",
    ],
    [
      typeof authenticate === 'function' || (authenticate === undefined && !('authenticateAgent' in options)),
      "authenticate must be a function. It is the reference SDK's authenticateAgent",
    ],
    [!policy || typeof policy.evaluate === 'function', 'policy.evaluate must be a function'],
    [typeof (policy?.version ?? '') === 'string', 'policy.version must be a string'],
    [isObject(ledger), 'ledger must be a LedgerClient'],
    [typeof store?.consume === 'function', 'store must be a store, such as await ReceiverStore.open(place)'],
    [
      !revocation || isRevocation(revocation),
      'revocation must be { mirror }, with a RevocationMirror, or { stapledMaxAgeMs }, with a number',
    ],
    [typeof audience === 'string', "audience must be this API's public origin"],
    [
      trust === undefined || isTrust(trust),
      'trust must be { principals }: a list of ids, in which * may stand only at the end',
    ],
    [typeof (idempotent ?? false) === 'boolean', 'idempotent must be true or false'],
    [
      [undefined, 'under-totals', 'always'].includes(reportOutcomes),
      'reportOutcomes must be under-totals or always',
    ],
    [!idempotent || !!actionStoreOf(store), 'idempotent needs a ReceiverStore'],
    [reportOutcomes !== 'always' || !!actionStoreOf(store), 'reportOutcomes needs a ReceiverStore'],
    ...EVALUATORS.map((name): [boolean, string] => [
      options[name] === undefined || typeof options[name] === 'function',
      `${name} must be a function`,
    ]),
    ...NUMBERS.map((name): [boolean, string] => [
      options[name] === undefined || (Number.isSafeInteger(options[name]) && options[name] >= 0),
      `${name} must be a whole number, and not negative`,
    ]),
    [
      options.leaseMs === undefined || (options.leaseMs >= 100 && options.leaseMs <= 3_600_000),
      'leaseMs must be from 100 to 3600000',
    ],
  ];
  const [, fault] = demands.find(([holds]) => !holds) ?? [];
  if (fault) throw new TypeError(`Receiver: ${fault}`);
}

const isTrust = (trust: unknown): boolean =>
  isObject(trust) &&
  Object.keys(trust).length === 1 &&
  Array.isArray(trust.principals) &&
  trust.principals.every((id) => typeof id === 'string' && id !== '' && !id.slice(0, -1).includes('*'));

const isRevocation = (revocation: unknown): boolean =>
  isObject(revocation) &&
  ('mirror' in revocation
    ? isObject(revocation.mirror) && typeof revocation.mirror.check === 'function'
    : typeof (revocation.stapledMaxAgeMs ?? 0) === 'number');
