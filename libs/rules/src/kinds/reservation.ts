import type { Reservation } from '#hacp';
import type { KindDefinition } from './definition.js';
import { extensionKind } from './extension.js';

export const reservationKind: KindDefinition<Reservation> = {
  ...extensionKind('reservation'),
  limited: ({ audience, createdAt }) => ({ names: { audience }, times: { createdAt } }),
};
