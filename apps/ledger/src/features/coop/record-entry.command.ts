import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { CoopAcknowledgement } from '#api';
import { Refusal } from '#hacp';
import type { Flag } from '#hcp';
import { sessionErased } from '#kinds';
import { ConcurrencyLimit, type Caller } from '#service';
import { Ledger, type Written } from '../../core/index.js';
import { encryptEntry, parseEntry, sessionDigestOf } from './encrypt-entry.js';
import { Interactions } from './interactions.js';
import { Sessions } from './sessions.js';

export class RecordEntry extends Command<Written<CoopAcknowledgement>> {
  constructor(
    readonly session: string,
    readonly bytes: Uint8Array,
    readonly caller: Caller,
  ) {
    super();
  }
}

@CommandHandler(RecordEntry)
export class RecordEntryHandler implements ICommandHandler<RecordEntry> {
  private readonly slots = new ConcurrencyLimit(128, 'Co-Op writes');

  constructor(
    private readonly sessions: Sessions,
    private readonly interactions: Interactions,
    private readonly ledger: Ledger,
  ) {}

  execute({ session, bytes, caller }: RecordEntry): Promise<Written<CoopAcknowledgement>> {
    return this.slots.hold(async () => {
      const entry = parseEntry(bytes);
      const cipher = await this.sessions.openForWriting(sessionDigestOf(session), caller);
      const appended = await this.ledger.append(encryptEntry(session, entry, cipher, caller.tokenId));
      if (appended instanceof Refusal) throw appended;

      // Read back, since a repeat is answered with the first entry's submitter and salt.
      const { index, snapshot } = appended;
      const [event] = await snapshot.provenEvents([index]);
      const body = event && (await this.sessions.decrypt(snapshot, [event], caller)).get(index);
      if (!body) throw sessionErased();
      const flags = new Set<Flag>();
      for await (const { item } of this.interactions.threadsIn(snapshot, caller).around(index))
        for (const flag of item.flags) flags.add(flag);
      const { leaf, inclusion } = event;
      const proof = {
        index,
        submitter: body.submitter,
        salt: body.salt,
        leaf,
        inclusion,
        checkpoint: snapshot.checkpoint.note,
      };
      return {
        created: appended.leaf !== undefined,
        answer: { id: session, digest: leaf.digest, flags: [...flags], ...proof },
      };
    });
  }
}
