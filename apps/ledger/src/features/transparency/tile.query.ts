import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { notFound } from '#api';
import { concat } from '#bytes';
import { slices } from '#sql';
import { encodeEntryBundle, sizeNeededFor, tileNodes, type Tile } from '#tlog';
import { Ledger } from '../../core/index.js';

export class GetTile extends Query<Uint8Array> {
  constructor(readonly tile: Tile) {
    super();
  }
}

@QueryHandler(GetTile)
export class GetTileHandler implements IQueryHandler<GetTile> {
  constructor(private readonly ledger: Ledger) {}

  async execute({ tile }: GetTile): Promise<Uint8Array> {
    const snapshot = await this.ledger.readSigned(sizeNeededFor(tile));
    if (snapshot.size < sizeNeededFor(tile)) throw notFound('the tile');
    const nodes = tileNodes(tile);
    if (tile.level !== 'entries') return concat(...(await snapshot.readNodes(nodes)));

    const leaves: Uint8Array[] = [];
    for (const some of slices(nodes, 32)) {
      for (const { leafBytes } of await snapshot.eventsOrErased(some.map(({ last }) => last)))
        leaves.push(Uint8Array.from(leafBytes));
    }
    return encodeEntryBundle(leaves);
  }
}
