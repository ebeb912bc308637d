import { z } from 'zod';

/** What a sign-in gives. Times are in milliseconds by this machine's clock, so it need not agree with the provider's. */
export const Credentials = z.object({
  accessToken: z.string(),
  refreshToken: z.string().optional(),
  refreshAt: z.number(),
  expiresAt: z.number(),
});
export type Credentials = z.infer<typeof Credentials>;

export const isFresh = ({ refreshAt }: Credentials): boolean => Date.now() < refreshAt;
