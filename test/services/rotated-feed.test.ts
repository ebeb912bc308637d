import { randomUUID } from 'node:crypto';
import { RevocationMirror } from '#client';
import { kafkaFeed } from '#kafka';
import { keyPair } from '#key-pair';
import { finishKeyRotation, rotateKey } from '#ledger';
import { revoke, story } from '../support/cast.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';
import { required } from '../support/postgres.js';
import { atEnd, eventually } from '../support/processes.js';
import { loadTest } from '../support/quick.js';
import { nameOf } from '../support/rotation.js';

loadTest(
  'a mirror that has only Kafka follows a rotation, and a later one replays it under either key',
  async () => {
    const [brokers, prefix] = [required('TEST_KAFKA_BROKERS'), `test-${randomUUID()}`];
    const ledger = await start({
      ...(await newPlace()),
      LEDGER_KAFKA_BROKERS: brokers,
      LEDGER_KAFKA_PREFIX: prefix,
    });
    const cast = await story();
    await ledger.load(cast, await revoke({ id: 'other' }, cast.alice));
    const held = { decision: cast.decision, mandates: [cast.root] };
    function mirrorOf(verifierKey) {
      const source = kafkaFeed({ brokers: brokers.split(','), topic: `${prefix}.revocations` });
      const mirror = new RevocationMirror({ verifierKey, source }).start();
      atEnd(() => mirror.stop());
      return mirror.ready();
    }
    const mirror = await mirrorOf(ledger.verifierKey);
    const closures = new Set();
    const watch = setInterval(() => closures.add(mirror.closure), 1);
    atEnd(() => clearInterval(watch));

    const next = keyPair();
    await rotateKey(ledger.config, next);
    await finishKeyRotation(ledger.config);
    await eventually(() => expect(mirror.trust.follower.history.steps).toHaveLength(2));
    expect([[...closures], mirror.check(held).status]).toEqual([[undefined], 'NOT_REVOKED']);

    await ledger.load({}, await revoke(cast.root, cast.alice));
    const later = await Promise.all([ledger.verifierKey, nameOf(next, ledger)].map(mirrorOf));
    for (const each of [mirror, ...later])
      await eventually(() => expect(each.check(held).status).toBe('REVOKED'));
  },
);
