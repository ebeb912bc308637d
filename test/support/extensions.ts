import { createOutcome, createReservation, createReview, digestOf } from '#hacp';
import { fromNow, HOUR } from './cast.js';

// Extension records by the parties of `cast.ts`. Each signs whatever it is told to.

export const reservation = (envelope, verifier, terms = {}) =>
  createReservation(
    {
      ...{ verifier: verifier.id, actionDigest: digestOf(envelope) },
      ...{ audience: verifier.key.audiences?.[0] ?? verifier.id, ...terms },
    },
    verifier,
  );

export const outcome = (envelope, verifier, result = 'SUCCEEDED', amount = undefined) =>
  createOutcome({ verifier: verifier.id, actionDigest: digestOf(envelope), result, amount }, verifier);

export const review = (receipt, reviewer, answer = 'APPROVED') =>
  createReview(receipt, { reviewer: reviewer.id, answer, notAfter: fromNow(HOUR) }, reviewer);
