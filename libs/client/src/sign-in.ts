import {
  PlacedSignInBlock,
  Pseudonym,
  SignInBlocks,
  type PseudonymRequest,
  type SignInBlock,
  type SignInBlockRequest,
} from '#api';
import { checkAs, Refusal } from '#hacp';
import type { Transport } from './transport.js';

/**
 * Manages those who sign in through the identity provider. It needs an admin token.
 *
 * @example
 * const submitter = await ledger.signIn.pseudonym({ subject: '00u1a2b3' });
 * await ledger.signIn.block({ identity: 'did:web:acme.example:alice' });
 */
export class SignInClient {
  constructor(private readonly transport: Transport) {}

  /** What the log has as the submitter of this subject's records. */
  async pseudonym(request: PseudonymRequest): Promise<string> {
    const answer = await this.transport.json('v1/sign-in/pseudonyms', { json: request });
    return checkAs(Pseudonym, answer, 'UNEXPECTED_ANSWER').pseudonym;
  }

  /** Refuses someone's tokens, those issued later too, until the block is lifted. Sending it again is safe. */
  async block(request: SignInBlockRequest): Promise<PlacedSignInBlock> {
    const answer = await this.transport.json('v1/sign-in/blocks', { json: request });
    return checkAs(PlacedSignInBlock, answer, 'UNEXPECTED_ANSWER');
  }

  async blocks(): Promise<SignInBlock[]> {
    return checkAs(SignInBlocks, await this.transport.json('v1/sign-in/blocks'), 'UNEXPECTED_ANSWER').items;
  }

  async unblock(id: string): Promise<void> {
    if (!/^\w+$/.test(id))
      throw new Refusal('WRONG_CALL', "expected a block's id, which starts with blk_ or oidc_");
    await this.transport.send(`v1/sign-in/blocks/${id}`, { method: 'DELETE' }, () => Promise.resolve());
  }
}
