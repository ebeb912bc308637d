import { Refusal, type Reservation } from '#hacp';
import type { KindDefinition } from './definition.js';
import { extensionKind } from './extension.js';

export const reservationAlone = (): Refusal =>
  new Refusal(
    'TYPE_NOT_SUPPORTED',
    'a reservation is taken only with its envelope, by POST /v1/reservations',
  );

/** By itself it is never admitted. With its envelope and that envelope's chain, `decideReservation` judges it. */
export const reservationKind: KindDefinition<Reservation> = {
  ...extensionKind('reservation'),
  limited: ({ audience, createdAt }) => ({ names: { audience }, times: { createdAt } }),
  refusal: reservationAlone,
  refusesRepeats: true,
};
