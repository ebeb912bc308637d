import { randomUUID } from 'node:crypto';
import { run } from '#sql';
import { writeBookmark, type State } from '#storage';

// A replica that writes without pause always appends before one that must first catch up. So a writer that keeps losing
// that race asks, through the state, for room: the others then hold their ordinary writes back.

export const ROOM_BOOKMARK = 'room for an append';
/** The longest that a replica holds back for one request. It is well below the time for which a writer waits. */
export const ROOM_MS = 4000;
/** Another writer may have replaced the request, and then withdrawn its own. */
const ASK_AGAIN_MS = 1000;

/** A sequencer's request for room. A failure of the state is ignored, since the append alone decides the outcome. */
export class RoomRequest {
  private asked?: { token: string; at: number };

  constructor(private readonly state: State) {}

  async ask(): Promise<void> {
    if (this.asked && performance.now() < this.asked.at + ASK_AGAIN_MS) return;
    this.asked = { token: randomUUID(), at: performance.now() };
    await writeBookmark(this.state, ROOM_BOOKMARK, this.asked.token).catch(() => undefined);
  }

  /** A request that a crash leaves behind holds each replica back only once. */
  async withdraw(): Promise<void> {
    if (!this.asked) return;
    const text = 'delete from bookmarks where name = $1 and value = $2';
    const value = JSON.stringify(this.asked.token);
    this.asked = undefined;
    await run(this.state, text, ROOM_BOOKMARK, value).catch(() => undefined);
  }
}
