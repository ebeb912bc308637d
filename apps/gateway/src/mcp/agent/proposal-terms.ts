import type { ProposalRequest } from '#agent';
import { canonicalJson, cut, withoutUndefined, type Decision, type Mandate } from '#hacp';
import type { AgentConfig } from '../config.js';
import type { Action, GuardedTool } from '../tools/guarded-tool.js';

/** For a tool with nothing to count but its calls. One call would look like consent to those arguments, which it is not. */
const DEFAULT_USES = 10;

const statementFor = ({ name }: GuardedTool): string =>
  `Call the tool "${name}" within these limits. The agent chooses its other arguments.`;

/** Whether the gateway proposed this Decision for this tool. */
export const isProposedFor = (tool: GuardedTool, { intent }: Decision): boolean =>
  intent.statement === statementFor(tool);

/** Whether what is proposed is just enough for one call, and so is no limit that anyone chose. */
export const isSizedToTheCall = ({ config: { propose, amount, quantity } }: GuardedTool): boolean =>
  !propose && (amount !== undefined || quantity !== undefined);

/** The config's limits or, with none, the call's own amount and quantity as totals. The person can change each. */
function limitsFor(tool: GuardedTool, { parameters: { amount, quantity } }: Action): Mandate['constraints'] {
  if (!isSizedToTheCall(tool)) return tool.config.propose ?? { maxUses: DEFAULT_USES };
  return {
    maxTotalAmount: amount,
    // An inbox edits a quantity as a whole number.
    maxTotalQuantity: quantity === undefined ? undefined : Math.ceil(Number(quantity)),
  };
}

/** Authority for one tool, and for the values that the config lifts from this call. None of the server's text is in it. */
export function proposalFor(
  { tool, action }: { tool: GuardedTool; action: Action },
  { audience, config, hasEarlier }: { audience: string; config: AgentConfig; hasEarlier: boolean },
): ProposalRequest {
  const named = Object.entries(action.parameters).filter(([name]) =>
    Object.hasOwn(tool.config.parameters ?? {}, name),
  );
  const why = hasEarlier
    ? 'What you signed earlier does not allow a call'
    : 'The agent has no authority for a call';
  const effect =
    tool.config.review === 'always'
      ? 'Signing sets its limits. The gateway then shows you each call before it runs, starting with this one'
      : 'Signing allows any call within the limits, and not only this one';
  return withoutUndefined({
    principal: { id: config.principal, type: 'HUMAN', organization: config.organization },
    communication: '',
    rationale: `${why} to ${tool.name}. ${effect}: ` + cut(canonicalJson(action.parameters.arguments), 1000),
    intent: {
      type: action.type,
      statement: statementFor(tool),
      parameters: named.length > 0 ? Object.fromEntries(named) : undefined,
    },
    constraints: { ...limitsFor(tool, action), allowedTargets: [tool.target] },
    mandate: {
      audience: [audience],
      notAfter: new Date(Date.now() + config.mandateSeconds * 1000).toISOString(),
    },
  });
}
