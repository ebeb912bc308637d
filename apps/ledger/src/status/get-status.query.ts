import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { StatusOptions } from '#client';
import type { StatusStatement } from '#evidence';
import { Slots } from '../http/slots.js';
import { Log, type Confirmed } from '../log/log.js';
import type { Question } from './findings.js';
import { Statuses } from './statuses.js';

interface Round {
  confirmation: Promise<Confirmed>;
  questions: Question[];
  answers: Promise<StatusStatement[]>;
}

export class GetStatus extends Query<StatusStatement[]> {
  constructor(
    readonly ids: readonly string[],
    readonly options: StatusOptions,
  ) {
    super();
  }
}

@QueryHandler(GetStatus)
export class GetStatusHandler implements IQueryHandler<GetStatus> {
  private round?: Round;
  private readonly slots = new Slots(16_384, 'status questions');

  constructor(
    private readonly log: Log,
    private readonly statuses: Statuses,
  ) {}

  execute({ ids, options }: GetStatus): Promise<StatusStatement[]> {
    return this.slots.hold(async () => {
      const round = this.roundOf(this.log.confirm());
      const end = round.questions.push(...ids.map((id) => ({ id, ...options })));
      return (await round.answers).slice(end - ids.length, end);
    }, ids.length);
  }

  /** Requests that share a confirmation share their reads too. None can join one that has begun. */
  private roundOf(confirmation: Promise<Confirmed>): Round {
    if (this.round?.confirmation === confirmation) return this.round;
    const questions: Question[] = [];
    return (this.round = {
      confirmation,
      questions,
      answers: confirmation.then((confirmed) => this.statuses.sign(confirmed, questions)),
    });
  }
}
