import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { notFound } from '#api';
import type { KeyState } from '#rules';
import { hasRole, type Caller } from '#service';
import { Ledger } from '../../core/index.js';
import { requireRevokerOfKey } from './revoker.js';

export class GetKey extends Query<KeyState> {
  constructor(
    readonly verificationMethod: string,
    readonly caller: Caller,
  ) {
    super();
  }
}

@QueryHandler(GetKey)
export class GetKeyHandler implements IQueryHandler<GetKey> {
  constructor(private readonly ledger: Ledger) {}

  async execute({ verificationMethod, caller }: GetKey): Promise<KeyState> {
    const key = (await this.ledger.read(({ snapshot }) => snapshot.facts.keys([verificationMethod]))).get(
      verificationMethod,
    );
    // The role status is not limited by party, and the role revoker is.
    if (!hasRole(caller, 'status')) requireRevokerOfKey(caller, verificationMethod, key?.state);
    if (!key) throw notFound('the key');
    return key.state;
  }
}
