import { Inject } from '@nestjs/common';
import { Command, CommandBus, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Logger } from 'pino';
import type { Offboarding, OffboardingRequest, TokenInfo } from '#api';
import type { KeyState } from '#rules';
import { LOGGER } from '#service';
import { Blocks, SIGN_IN, Tokens, type OptionalSignIn } from '../../access/index.js';
import { Ledger, type KeyHistory } from '../../core/index.js';
import { Administer } from './administer.command.js';
import { Offboarded } from './offboarded.js';

/** Ends a party's chains, keys and tokens. It gives what was left to do, and with `dryRun` does none of it. */
export class Offboard extends Command<Offboarding> {
  constructor(
    readonly request: OffboardingRequest,
    readonly submitter: string,
  ) {
    super();
  }
}

@CommandHandler(Offboard)
export class OffboardHandler implements ICommandHandler<Offboard> {
  constructor(
    private readonly ledger: Ledger,
    private readonly commands: CommandBus,
    private readonly tokens: Tokens,
    private readonly offboarded: Offboarded,
    private readonly blocks: Blocks,
    @Inject(SIGN_IN) private readonly signIn: OptionalSignIn,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  async execute({ request, submitter }: Offboard): Promise<Offboarding> {
    const first = await this.plan(request);
    if (request.dryRun) return first;
    // Each plan is made from what still stands, so after a crash at any step the same request does the rest.
    if (first.revokesParty) await this.revokeParty(request, submitter);
    await this.offboarded.add(request.party);
    await this.blocks.place({ identity: request.party }, submitter);
    // A key or a token may have been added meanwhile.
    const done: Offboarding = { ...first, keys: [], tokens: [] };
    for (;;) {
      const { keys, tokens } = await this.plan(request);
      if (keys.length + tokens.length === 0) return done;
      for (const id of keys) await this.endKey(id, request, submitter);
      for (const { id } of tokens)
        if (await this.tokens.delete(id)) this.logger.info({ tokenId: id, by: submitter }, 'token deleted');
      done.keys.push(...keys);
      done.tokens.push(...tokens);
    }
  }

  private async plan({ party, compromise }: OffboardingRequest): Promise<Offboarding> {
    const tokens = (await this.tokens.list()).filter(({ parties }) => parties?.includes(party));
    const isOwn = ({ parties = [] }: TokenInfo) => parties.every((each) => each === party);
    return this.ledger.read(async ({ snapshot: { facts } }) => {
      const own = statesOf(await facts.keysBy('controller', [party]));
      const sameKeys = statesOf(
        await facts.keysBy(
          'material',
          own.map(({ publicKeyJwk }) => publicKeyJwk.x),
        ),
      );
      const stands = ({ compromisedSince, retiredAt }: KeyState) =>
        !compromisedSince && (compromise === true || !retiredAt || Date.parse(retiredAt) > this.ledger.now());
      const attesting = own.filter((key) => !key.personal && !key.compromisedSince);
      return {
        party,
        revokesParty: (await facts.partyRevocations([party])).length === 0,
        keys: own.filter(stands).map(({ verificationMethod }) => verificationMethod),
        tokens: tokens.filter(isOwn),
        sharedTokens: tokens.filter((token) => !isOwn(token)),
        sharedKeys: sameKeys
          .filter((key) => key.controller !== party && stands(key))
          .map(({ verificationMethod }) => verificationMethod),
        signIn: this.signIn ? (this.signIn.mapping.identity === undefined ? 'party' : 'person') : undefined,
        isOrganization:
          attesting.some(({ attestsFor }) => attestsFor?.length) ||
          (attesting.length > 0 && (await facts.mentioning('organization', [party])).of(party).length > 0),
      };
    });
  }

  private async revokeParty({ party, reason }: OffboardingRequest, submitter: string): Promise<void> {
    const record = { party, reason, effectiveAt: this.now() };
    await this.commands.execute(new Administer({ kind: 'party-revocation', record }, submitter));
  }

  /** A compromise would put every action that the key ever led to in doubt, so it is not the default. */
  private async endKey(
    id: string,
    { reason, compromise }: OffboardingRequest,
    submitter: string,
  ): Promise<void> {
    const change = compromise ? 'compromised' : 'retired';
    const record = { verificationMethod: id, change, reason, effectiveAt: this.now() } as const;
    await this.commands.execute(new Administer({ kind: 'key-change', record }, submitter));
  }

  private now(): string {
    return new Date(this.ledger.now()).toISOString();
  }
}

const statesOf = (keys: Map<string, KeyHistory>): KeyState[] => [...keys.values()].map(({ state }) => state);
