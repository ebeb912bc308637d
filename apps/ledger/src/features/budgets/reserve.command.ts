import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { isOutage, Refusal, type ActionEnvelope } from '#hacp';
import { ActionDenied, ChainRevoked } from '#kinds';
import { coalesce } from '#scheduling';
import { ConcurrencyLimit, HttpRefusal } from '#service';
import { acknowledge, Ledger, type Submission, type Written } from '../../core/index.js';
import {
  Checker,
  CHECKED_TOGETHER,
  incoming,
  MIN_WEIGHT,
  shortAnswer,
  type Incoming,
} from '../ingest/index.js';
import { RecordedChains } from './recorded-chains.js';
import { ReservationCounts } from './reservation-counts.js';

/** `bytes` is the JSON of `{envelope, reservation}`. */
export class Reserve extends Command<Written> {
  constructor(
    readonly bytes: Uint8Array,
    readonly submitter: string,
  ) {
    super();
  }
}

@CommandHandler(Reserve)
export class ReserveHandler implements ICommandHandler<Reserve> {
  /** Room of their own, since an action waits for each, and a flood of Receipts should not hold it up. */
  private readonly requests = new ConcurrencyLimit(2048 * MIN_WEIGHT, 'reservations');
  private readonly chainBytes = new ConcurrencyLimit(4096 * MIN_WEIGHT, 'reservations under large chains');
  private readonly check = coalesce(
    (requests: Incoming[], submitter) => this.checker.checkReservations(requests, submitter),
    { max: CHECKED_TOGETHER / 2 },
  );

  constructor(
    private readonly checker: Checker,
    private readonly chains: RecordedChains,
    private readonly counts: ReservationCounts,
    private readonly ledger: Ledger,
  ) {}

  async execute({ bytes, submitter }: Reserve): Promise<Written> {
    try {
      const written = await this.requests.hold(
        () => this.reserve(bytes, submitter),
        Math.max(MIN_WEIGHT, bytes.length),
      );
      this.counts[written.created ? 'granted' : 'repeated']++;
      return written;
    } catch (error) {
      if (error instanceof Refusal && !isOutage(error)) this.counts.refused++;
      if (!(error instanceof ActionDenied)) throw error;
      throw new HttpRefusal(error.code, error.message, { reasonCodes: error.reasonCodes });
    }
  }

  private async reserve(bytes: Uint8Array, submitter: string): Promise<Written> {
    const request = incoming(bytes);
    const checked = request instanceof Refusal ? request : await this.check(submitter, request);
    if (checked instanceof Refusal) throw checked;
    const { envelope, reservation } = checked;
    const chain = await this.chains.of((envelope.content.record as ActionEnvelope).mandateRef);
    reservation.reserves = { envelope, ...chain };
    return this.chainBytes.hold(() => this.append(reservation), chain.authorityBytes);
  }

  private async append(reservation: Submission): Promise<Written> {
    const appended = await this.ledger.append(reservation);
    if (!(appended instanceof Refusal))
      return shortAnswer(reservation, await acknowledge(reservation, appended));
    const dueAt = appended instanceof ChainRevoked ? appended.dueAt : undefined;
    if (dueAt !== undefined) await this.ledger.read((view) => view.raiseHighWaterMark(dueAt));
    throw appended;
  }
}
