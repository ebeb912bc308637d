import { z } from 'zod';
import { ActionEnvelope, Digest, Reservation } from '#hacp';
import { LoggedRecord } from './schemas.js';

// The HTTP contract of reservations and reviews. `Usage` is in `libs/rules`, since an audit gives one too.

export const ReservationRequest = z.strictObject({ envelope: ActionEnvelope, reservation: Reservation });

export const ReviewQuery = z.strictObject({ actionDigest: Digest });
export const LoggedReviews = z.object({
  items: z.array(LoggedRecord).describe('The reviews of that envelope that count, in log order'),
});
export type LoggedReviews = z.infer<typeof LoggedReviews>;
