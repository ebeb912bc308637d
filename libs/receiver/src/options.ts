import type { LedgerClient, RevocationMirror } from '#client';
import type { NonceStore, Signer, VerifyOptions } from '#hacp';
import type { KeyRecord } from '#rules';
import type { OutboxStore } from './outbox.js';

/** An agent's identity, bare or in the reference SDK's form. */
type Caller = string | { id: string } | undefined | null;

export interface ReceiverOptions extends Pick<VerifyOptions, 'minAssurance' | 'maxEnvelopeAgeMs' | 'policy'> {
  /** Its token needs the roles `reader`, `status` and `writer`. */
  ledger: LedgerClient;
  /** This API's public origin, as Mandates name it. */
  audience: string;
  /** The key that signs Receipts. Its controller is the verifier. */
  key: Signer & Pick<KeyRecord, 'controller' | 'publicKeyJwk'>;
  store: NonceStore & OutboxStore;
  /** Whose Decisions count: ids, each perhaps with a final `*`. Without it, anyone's with a registered key. */
  trust?: { principals: readonly string[] };
  /** A retry of an allowed envelope gets the first Receipt, outcome and result, in place of `REPLAY_DETECTED`. */
  idempotent?: boolean;
  /** How long a retry waits for the first run to end before it gets `ACTION_IN_PROGRESS`. 5 s unless given. */
  retryWaitMs?: number;
  /** How long a result is kept for retries. 24 hours unless given. */
  keepResultsMs?: number;
  /** A result whose JSON is larger is not kept. 1 MiB unless given. */
  maxResultBytes?: number;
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

const SDK_HOOKS = ['evaluateConstraints', 'evaluateIntent', 'isConstraintSetNarrower'];

/** Refuses by name what would otherwise fail only later, for each request, or be ignored. */
export function checkOptions(options: ReceiverOptions): void {
  const { key, authenticate, policy, audience } = options as Partial<ReceiverOptions>;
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
      typeof authenticate === 'function' || (!authenticate && !('authenticateAgent' in options)),
      "authenticate must be a function. It is the reference SDK's authenticateAgent",
    ],
    [!policy || typeof policy.evaluate === 'function', 'policy.evaluate must be a function'],
    [typeof (policy?.version ?? '') === 'string', 'policy.version must be a string'],
    [typeof audience === 'string', "audience must be this API's public origin"],
    ...SDK_HOOKS.map((name): [boolean, string] => [
      Reflect.get(options, name) === undefined,
      `${name} is a hook of the reference SDK's: to keep it, use LedgerResolver inside the SDK`,
    ]),
  ];
  const [, fault] = demands.find(([holds]) => !holds) ?? [];
  if (fault) throw new TypeError(`Receiver: ${fault}`);
}
