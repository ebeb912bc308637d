import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { concat } from '#bytes';
import { slices } from '#storage';
import { encodeEntryBundle, sizeNeededFor, tileNodes, type Tile } from '#tlog';
import { notFound } from '../http/problem.js';
import { Log } from '../log/log.js';

export class GetTile extends Query<Uint8Array> {
  constructor(readonly tile: Tile) {
    super();
  }
}

@QueryHandler(GetTile)
export class GetTileHandler implements IQueryHandler<GetTile> {
  constructor(private readonly log: Log) {}

  async execute({ tile }: GetTile): Promise<Uint8Array> {
    const snapshot = await this.log.reaching(sizeNeededFor(tile));
    if (!snapshot) throw notFound('the tile');
    const nodes = tileNodes(tile);
    if (tile.level !== 'entries') return concat(...(await snapshot.readNodes(nodes)));

    const leaves: Uint8Array[] = [];
    for (const some of slices(nodes, 32)) {
      for (const { leafBytes } of await snapshot.events(some.map(({ last }) => last)))
        leaves.push(Uint8Array.from(leafBytes));
    }
    return encodeEntryBundle(leaves);
  }
}
