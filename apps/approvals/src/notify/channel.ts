/** All that a notification may say of a request. The agent chooses none of it but whom it asks, and for how long. */
export interface WaitingRequest {
  id: string;
  type: 'proposal' | 'question' | 'review';
  person: string;
  /** From the agent's token, which an admin issued. */
  agent: string;
  url: string;
  createdAt: string;
  expiresAt: string;
}

/** How one attempt went. */
export type Delivery =
  | { result: 'delivered' }
  /** The person has no address on this channel. */
  | { result: 'skipped' }
  | {
      result: 'failed';
      /** Safe to log: it quotes no address, URL or secret. */
      error: string;
      /** Sending the same again cannot succeed. */
      isPermanent?: boolean;
      /** For how long the recipient has asked to be sent nothing. */
      pauseMs?: number;
    };

/** A way to tell a person that requests are waiting. */
export interface Channel {
  readonly name: 'mail' | 'webhook';
  /** How many of a person's requests one message may cover. */
  readonly requestsPerMessage: number;
  /** After a message, the person is sent no other for this long. */
  readonly quietMs: number;
  /** Makes one attempt, and ends within `ATTEMPT_MS`. */
  send(requests: [WaitingRequest, ...WaitingRequest[]]): Promise<Delivery>;
  /** Fails the attempts that are under way. */
  close(): void;
}

export const ATTEMPT_MS = 30_000;
