import { Refusal, sameJson, type ActionEnvelope, type Policy } from '#hacp';
import { lift, MappingFault, mappingPolicy } from '../../mapping/index.js';
import type { GuardedToolConfig } from '../config.js';

export type Action = ActionEnvelope['action'];
export type Arguments = Record<string, unknown>;

export const targetOf = (audience: string, name: string): string =>
  `${audience}/tools/${encodeURIComponent(name)}`;

/** How the metrics and the log name a tool of the config. */
export const routeOf = (name: string): string => `tool ${name}`;

export const argumentsOf = ({ action }: ActionEnvelope): Arguments =>
  action.parameters.arguments as Arguments;

/** A tool whose calls are HACP actions. */
export class GuardedTool {
  readonly target: string;
  private readonly mapped: Policy;

  constructor(
    readonly name: string,
    readonly config: GuardedToolConfig,
    audience: string,
  ) {
    this.target = targetOf(audience, name);
    this.mapped = mappingPolicy(config, { sourceOf: ({ envelope }) => argumentsOf(envelope) });
  }

  actionFor(args: Arguments): Action {
    try {
      const parameters = { ...lift(this.config, args), arguments: args };
      return { type: this.config.action, target: this.target, parameters };
    } catch (error) {
      throw error instanceof MappingFault
        ? new Refusal('MALFORMED_TOOL_CALL', `arguments: ${error.message}`)
        : error;
    }
  }

  /** Allows only an envelope for exactly this action. */
  policyFor(action: Action): Policy {
    const isAlwaysReviewed = this.config.review === 'always';
    return {
      version: this.mapped.version + (isAlwaysReviewed ? '.review' : ''),
      evaluate: async (authority) => {
        if (!sameJson(authority.envelope.action, action))
          return { verdict: 'DENY', reasonCodes: ['TOOL_CALL_MISMATCH'] };
        const decision = await this.mapped.evaluate(authority);
        return decision.verdict === 'ALLOW' && isAlwaysReviewed
          ? { verdict: 'REVIEW', reasonCodes: ['TOOL_ALWAYS_REVIEWED'] }
          : decision;
      },
    };
  }
}
