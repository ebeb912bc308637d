import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { KeyState } from '#rules';
import { notFound } from '../http/problem.js';
import { Log } from '../log/log.js';

export class GetKey extends Query<KeyState> {
  constructor(readonly verificationMethod: string) {
    super();
  }
}

@QueryHandler(GetKey)
export class GetKeyHandler implements IQueryHandler<GetKey> {
  constructor(private readonly log: Log) {}

  async execute({ verificationMethod }: GetKey): Promise<KeyState> {
    const key = (await this.log.read(({ snapshot }) => snapshot.facts.keys([verificationMethod]))).get(
      verificationMethod,
    );
    if (!key) throw notFound('the key');
    return key.state;
  }
}
