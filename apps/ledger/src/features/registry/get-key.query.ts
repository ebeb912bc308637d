import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { notFound } from '#api';
import type { KeyState } from '#rules';
import { Ledger } from '../../core/index.js';

export class GetKey extends Query<KeyState> {
  constructor(readonly verificationMethod: string) {
    super();
  }
}

@QueryHandler(GetKey)
export class GetKeyHandler implements IQueryHandler<GetKey> {
  constructor(private readonly ledger: Ledger) {}

  async execute({ verificationMethod }: GetKey): Promise<KeyState> {
    const key = (await this.ledger.read(({ snapshot }) => snapshot.facts.keys([verificationMethod]))).get(
      verificationMethod,
    );
    if (!key) throw notFound('the key');
    return key.state;
  }
}
