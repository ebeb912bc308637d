import { z } from 'zod';
import { digestOf, Proof, Refusal } from '#hacp';
import { MAX_ROTATION_STEPS, RotationStep } from '#rules';
import type { VerifySignature } from '#signature';
import { parseVerifierKey, type VerifierKey } from '#tlog';
import { invalidStep, openRotationStep } from './rotation-step.js';
import { checkProofs, methodOf } from './statement-proofs.js';
import { formatTooNew } from './too-new.js';

/** What a signature vouches for. */
export interface Claim {
  size?: number;
  asOf?: string;
  /** It is offered as an answer about the present. The thief of a key chooses `size` and `asOf`, so they excuse nothing. */
  current?: boolean;
}

/** Something is signed only by a key that has ended. */
export class KeyEnded extends Refusal {
  constructor(
    key: VerifierKey,
    end: RotationStep,
    /** Whether the ledger cannot have signed it. Otherwise it may just be old. */
    readonly isAfterEnd: boolean,
  ) {
    const why = isAfterEnd
      ? 'The ledger signs nothing later with it, so the key may be stolen'
      : 'It proves nothing about the present';
    super(
      'LEDGER_KEY_ENDED',
      `it is signed by ${methodOf(key)}, a key that ended at size ${end.size} and ${end.asOf}. ${why}`,
    );
  }
}

/** The same for a step whoever signed it last, and whenever: the old key alone can replace `proof`. */
export const stepDigestOf = ({ proof, nextProof, ...content }: RotationStep): string => digestOf(content);

/**
 * The keys that a verifier believes: its pins, and those that they have handed over to. A step is followed only
 * forwards, so that a key which comes before every pin counts for nothing. It never changes: `follow` gives another.
 *
 * @example
 * const history = await new KeyHistory([parseVerifierKey(pinned)]).follow(rotations, verifySignature);
 * const saved = JSON.stringify({ rotations: history.steps });
 */
export class KeyHistory {
  /** Give only `pins`: the rest comes from `follow`. */
  constructor(
    readonly pins: readonly VerifierKey[],
    /** The pins, and then each key that was followed. */
    readonly keys = pins,
    readonly steps: readonly RotationStep[] = [],
    /** Two steps that cannot both be the ledger's. They are among `steps`, so a saved history keeps its fork. */
    readonly fork?: readonly [RotationStep, RotationStep],
  ) {}

  /** Adds the steps that lead on from a believed key, in whatever order they come. Nobody need vouch for `values`. */
  async follow(values: readonly unknown[], verify: VerifySignature): Promise<KeyHistory> {
    const pending = new Set<RotationStep>();
    for (const value of values) {
      const step = RotationStep.safeParse(value).success ? (value as RotationStep) : undefined;
      if (!step) throw await this.whyUnreadable(value, verify);
      if (!this.has(step)) pending.add(step);
    }
    return this.extend(pending, verify);
  }

  believes(key: string): boolean {
    return this.keys.some(({ text }) => text === key);
  }

  /** The step after which a key counts no more. */
  endOf(key: string): RotationStep | undefined {
    const own = this.steps.filter(({ from }) => from === key);
    // A log finishes one rotation before it begins the next, so leaving an end out does not hide it.
    return own.find(({ step }) => step === 'end') ?? this.steps.find(({ from }) => from === own[0]?.to);
  }

  /** The pin from which a key was followed, or the key itself if it is a pin. */
  pinOf(key: string): string {
    const step = this.pins.some(({ text }) => text === key)
      ? undefined
      : this.steps.find(({ to }) => to === key);
    return step ? this.pinOf(step.from) : key;
  }

  /** Throws if a believed key has signed two histories of keys. */
  refuseFork(): void {
    if (!this.fork) return;
    const [one, other] = this.fork.map(({ step, to, size }) => `the ${step} to ${to} at size ${size}`);
    throw new Refusal(
      'ROTATION_FORKED',
      `the ledger's key ${methodOf(parseVerifierKey(this.fork[0].from))} has signed both ${one} and ${other}. It is stolen, or the log is forked: ask the operator for the present key, and pin only that`,
    );
  }

  /** Throws unless a believed key counts for this claim. */
  check(key: VerifierKey, { size = 0, asOf, current }: Claim): void {
    this.refuseFork();
    const end = this.endOf(key.text);
    if (!end) return;
    const isAfterEnd = size > end.size || (asOf !== undefined && !(Date.parse(asOf) <= Date.parse(end.asOf)));
    if (isAfterEnd || current) throw new KeyEnded(key, end, isAfterEnd);
  }

  /** Of the believed keys that signed one thing, the one to go by. Their order is not signed, so it does not decide. */
  newestOf(signers: readonly VerifierKey[]): VerifierKey | undefined {
    const isFollowed = ({ text }: VerifierKey) =>
      this.steps.some(({ from, to }) => from === text && signers.some((key) => key.text === to));
    return signers.findLast((key) => !isFollowed(key)) ?? signers[0];
  }

  private has(step: RotationStep): boolean {
    return this.steps.some(
      (known) =>
        known.from === step.from && known.step === step.step && stepDigestOf(known) === stepDigestOf(step),
    );
  }

  private async extend(pending: Set<RotationStep>, verify: VerifySignature): Promise<KeyHistory> {
    const step = [...pending].find(({ from }) => this.believes(from));
    if (!step || this.fork) return this;
    pending.delete(step);
    if (this.has(step)) return this.extend(pending, verify);
    await openRotationStep(step, verify);
    const rival = this.steps.find(
      (known) => known.from === step.from && (known.to !== step.to || known.step === step.step),
    );
    const keys = this.believes(step.to) ? this.keys : [...this.keys, parseVerifierKey(step.to)];
    // The limit is on new keys and spares a fork, so that a thief who has used it up cannot keep the true steps out.
    if (!rival && keys.length > (1 + MAX_ROTATION_STEPS / 2) * this.pins.length)
      throw invalidStep(`a log changes its key at most ${MAX_ROTATION_STEPS / 2} times`);
    return new KeyHistory(this.pins, keys, [...this.steps, step], rival && [rival, step]).extend(
      pending,
      verify,
    );
  }

  private async whyUnreadable(value: unknown, verify: VerifySignature): Promise<Refusal> {
    const isSigned =
      AnyStep.safeParse(value).success &&
      (await checkProofs(value as z.infer<typeof AnyStep>, this.keys, verify)).length > 0;
    return isSigned ? formatTooNew('a step of a rotation of its key') : invalidStep('it is malformed');
  }
}

const AnyStep = z.object({ type: z.literal('ledger-key'), proof: Proof, nextProof: Proof.optional() });
