import { Command, CommandBus, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { notFound, type LoggedRecord } from '#api';
import { Refusal } from '#hacp';
import { Ledger } from '../../core/index.js';
import { sessionDigestOf, Sessions } from '../coop/index.js';
import { Administer } from '../registry/index.js';
import { HoldStore } from './holds/hold-store.js';
import { CitedSessions, heldBecause } from './plan/cited-sessions.js';
import { ErasureQueue } from './queue/erasure-queue.js';
import { readDespiteErasures } from './read-despite-erasures.js';

export class EraseSession extends Command<LoggedRecord> {
  constructor(
    readonly session: string,
    readonly submitter: string,
  ) {
    super();
  }
}

@CommandHandler(EraseSession)
export class EraseSessionHandler implements ICommandHandler<EraseSession> {
  constructor(
    private readonly ledger: Ledger,
    private readonly sessions: Sessions,
    private readonly cited: CitedSessions,
    private readonly holds: HoldStore,
    private readonly queue: ErasureQueue,
    private readonly commands: CommandBus,
  ) {}

  async execute({ session: id, submitter }: EraseSession): Promise<LoggedRecord> {
    const digest = sessionDigestOf(id);
    if (!(await this.sessions.exists(digest))) throw notFound('the session');
    await this.refuseIfHeld(digest);
    const sessions = [{ digest, targets: [], isNamed: true as const }];
    await this.queue.finish(await this.queue.add([{ reason: '', submitter, chains: [], sessions }]));
    if (!(await this.isErased(digest))) throw underHold('a legal hold was placed on it just now');
    // This is a repeat, and gives the entry's proof.
    const content = { kind: 'coop-erasure', record: { session: digest } } as const;
    return (await this.commands.execute(new Administer(content, submitter))).answer;
  }

  private async refuseIfHeld(digest: string): Promise<void> {
    const holds = await this.holds.inForce();
    if (holds.all.length === 0 || (await this.isErased(digest))) return;
    const session = await readDespiteErasures(this.ledger, ({ snapshot }) =>
      this.cited.load(snapshot, digest),
    );
    const held = heldBecause(session, holds);
    if (held) throw underHold(held.detail);
  }

  private isErased(digest: string): Promise<boolean> {
    return this.ledger.read(async ({ snapshot }) => (await snapshot.facts.erasedSessions([digest])).size > 0);
  }
}

const underHold = (why: string): Refusal => new Refusal('UNDER_HOLD', `the session cannot be erased: ${why}`);
