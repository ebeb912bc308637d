/** This replica has a new signed checkpoint. Handlers hear of it at most once, so use a subscription for what must not be missed. */
export class LogAdvanced {
  constructor(
    readonly size: number,
    readonly feedCount: number,
  ) {}
}
