import { Inject, Injectable } from '@nestjs/common';
import { digestOf, quote, Refusal } from '#hacp';
import { insertAll } from '#sql';
import { readBookmark, writeBookmark, type State } from '#storage';
import { STATE } from '../../config/state.js';

const PREFIX = 'offboarded ';

/** By digest, so that an identity may hold any character at any length. */
const nameOf = (identity: string): string => PREFIX + digestOf(identity);

/** The identities that were offboarded. An open invite or a rotation under way could otherwise give one a new key. */
@Injectable()
export class Offboarded {
  constructor(@Inject(STATE) private readonly state: State) {}

  add(identity: string): Promise<void> {
    return writeBookmark(this.state, nameOf(identity), true);
  }

  /** Throws if an identity that is to get a key is offboarded. */
  async refuse(identity: string): Promise<void> {
    if (await readBookmark(this.state, nameOf(identity)))
      throw new Refusal(
        'FORBIDDEN',
        `${quote(identity)} was offboarded, and gets no further key: use a new identity`,
      );
  }
}

/** For a copy of the state that leaves the other bookmarks behind. */
export async function copyOffboarded(source: State, target: State): Promise<void> {
  const rows = await source.selectFrom('bookmarks').selectAll().where('name', 'like', `${PREFIX}%`).execute();
  await insertAll(target, 'bookmarks', rows, 'on conflict do nothing');
}
