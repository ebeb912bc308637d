import { Readable } from 'node:stream';
import { trustIn } from '#client';
import { verifyBundle } from '#evidence';
import { act, receipt } from '../../../../../test/support/cast.js';
import { all, openFeatures, OPERATOR, readerFor } from '../../../../../test/support/feature.js';
import { Ledger } from '../../core/ledger.js';
import { BundlesModule } from './bundles.module.js';
import { ExportBundle } from './export-bundle.query.js';

const { app, cast, given, query } = await openFeatures(BundlesModule);

test('ExportBundle gives a Receipt with all that it rests on', async () => {
  const envelope = await act(cast.child, cast.sub);
  await given(await receipt(envelope, cast.airline), envelope);
  const chunks = await all(await query(new ExportBundle({ kind: 'receipt' }, OPERATOR)));
  const report = await verifyBundle(
    Readable.from([Buffer.from(chunks.join(''))]),
    trustIn(app.get(Ledger).record.verifierKey),
  );
  expect(report).toMatchObject({ passed: true, summary: { selected: 1, allows: 1, replayed: 1 } });
});

test('ExportBundle discloses only for that role', async () => {
  await expect(query(new ExportBundle({ disclose: 'true' }, readerFor(cast.alice)))).rejects.toMatchObject({
    code: 'FORBIDDEN',
  });
});
