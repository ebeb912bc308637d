import { canonicalJson, cut, withoutUndefined, type ErrorCode } from '#hacp';
import type { GuardedTool } from '../tools/guarded-tool.js';
import { reasonsOf } from '../tools/results.js';
import type { Held, Shortfall } from './mandates.js';
import { isProposedFor, isSizedToTheCall } from './proposal-terms.js';

/** Why there is no authority for a call, in words for the model. */
export interface Obstacle {
  code: ErrorCode;
  text: string;
  /** When the person last said no, or set this limit. Absent if it was no choice of theirs. */
  since?: number;
}

const wasChanged = ({ decision }: Held): boolean =>
  decision.fieldSources.some(({ method }) => method === 'person');

const json = (value: unknown): string => cut(canonicalJson(value), 600);

function limitsOf(held: Held): string {
  const limits = json(withoutUndefined({ ...held.mandate.constraints, allowedTargets: undefined }));
  return wasChanged(held)
    ? `The person changed the limits before signing, to ${limits}. That replaces what was asked for.`
    : `The signed limits are ${limits}.`;
}

export function obstacleOf(tool: GuardedTool, shortfall: Shortfall): Obstacle {
  const isTheirChoice =
    !isProposedFor(tool, shortfall.decision) || !isSizedToTheCall(tool) || wasChanged(shortfall);
  const since = isTheirChoice ? Date.parse(shortfall.mandate.proof.createdAt) : undefined;
  switch (shortfall.kind) {
    case 'revoked':
      return {
        code: 'MANDATE_REVOKED',
        text: 'The authority for this tool was revoked.',
        since: Date.parse(shortfall.at),
      };
    case 'limit': {
      const text = `This call is outside the signed limits (${reasonsOf(shortfall)}). ${limitsOf(shortfall)}`;
      return { code: 'ACTION_DENIED', text, since };
    }
    case 'total': {
      const left = shortfall.left
        ? `What is left is ${json(shortfall.left)}.`
        : 'The total is one that it shares with other agents.';
      const text = `A total is used up, or has too little left for this call. ${limitsOf(shortfall)} ${left}`;
      return { code: 'BUDGET_EXCEEDED', text, since };
    }
    case 'denied': {
      const text = `The gateway does not accept the signed authority for this tool (${reasonsOf(shortfall)}).`;
      // The same terms, signed again, would be denied again.
      return {
        code: 'ACTION_DENIED',
        text,
        since: isProposedFor(tool, shortfall.decision) ? Infinity : undefined,
      };
    }
  }
}

export const rejection = ({
  correction,
  closedAt,
}: {
  correction?: string;
  closedAt?: string;
}): Obstacle => ({
  code: 'AUTHORITY_REFUSED',
  text: `The person refused to allow this tool.${correction ? ` They wrote: ${json(correction)}.` : ''}`,
  since: closedAt === undefined ? undefined : Date.parse(closedAt),
});
