import { Controller } from '@nestjs/common';
import { fetchRotations, LedgerClient } from '#client';
import { RotationList, ROTATIONS_PATH } from '#evidence';
import { Route, shared } from '#service';

/** A person's client reaches only this service, and checks each step against its own pin. */
@Controller()
export class RotationsController {
  /** Anyone may ask, so those who ask together share one request. */
  private readonly fetch = shared(() => fetchRotations(this.ledger.transport));

  constructor(private readonly ledger: LedgerClient) {}

  @Route({
    method: 'GET',
    path: ROTATIONS_PATH,
    role: 'public',
    summary: "The rotations of the ledger's key, as the ledger lists them",
    answers: [[200, RotationList]],
  })
  async list(): Promise<object> {
    return { rotations: await this.fetch() };
  }
}
