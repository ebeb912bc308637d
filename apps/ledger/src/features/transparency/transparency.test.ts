import { openFeatures } from '../../../../../test/support/feature.js';
import { GetTile } from './tile.query.js';
import { TransparencyModule } from './transparency.module.js';

const { query } = await openFeatures(TransparencyModule);

test('GetTile gives the hashes of the leaves that there are, and nothing beyond them', async () => {
  expect(await query(new GetTile({ level: 0, n: 0, width: 8 }))).toHaveLength(8 * 32);
  await expect(query(new GetTile({ level: 0, n: 0, width: 9 }))).rejects.toMatchObject({ code: 'NOT_FOUND' });
});
