import { LRUCache } from 'lru-cache';
import { createEnvelope, hasCode, type ActionEnvelope, type Decision, type Mandate } from '#hacp';
import type { ActionCall } from '#receiver';
import { hasTotals, type Usage } from '#rules';
import type { Action, GuardedTool } from '../tools/guarded-tool.js';
import type { AgentContext } from './agent-context.js';
import { denialsOf, fitsWhatIsLeft } from './fit.js';

/** The newest Mandates that are read in one search, and the most of those that are tried for one call. */
const MAX_READ = 5000;
const MAX_TRIED = 100;

export interface Held {
  decision: Decision;
  mandate: Mandate;
}

/** Why a Mandate that is about a call does not allow it. */
export type Shortfall = Held &
  (
    | { kind: 'revoked'; at: string }
    | { kind: 'limit'; reasonCodes: string[] }
    | { kind: 'total'; left?: Usage['left'] }
    | { kind: 'denied'; reasonCodes: string[] }
  );

export interface Wanted {
  tool: GuardedTool;
  action: Action;
  /** Mandates that the ledger has just refused for lack of room. A total further up a chain is hidden from this agent. */
  full: ReadonlySet<string>;
}

/** Finds the agent's Mandate for a call. It only chooses: the receiver judges the envelope like any other. */
export class Mandates {
  private readonly lastUsed = new Map<GuardedTool, Held>();
  private readonly decisions = new LRUCache<string, Decision>({ max: 1000 });

  constructor(private readonly agent: AgentContext) {}

  callOf({ tool, action }: Pick<Wanted, 'tool' | 'action'>, envelope: ActionEnvelope): ActionCall {
    const authenticatedAgent = this.agent.key.controller;
    return { envelope, authenticatedAgent, target: tool.target, policy: tool.policyFor(action) };
  }

  /** Signs under the Mandate that served this tool last. With a mirror and no total, that needs no ledger. */
  async signAsBefore(wanted: Wanted): Promise<ActionEnvelope | undefined> {
    const held = this.lastUsed.get(wanted.tool);
    if (!held || !isCurrent(held.mandate)) return undefined;
    try {
      if (await this.shortfallOf(held, wanted)) return undefined;
    } catch (error) {
      // The ledger has erased that Mandate since.
      if (hasCode(error, 'NOT_FOUND', 'ERASED')) return undefined;
      throw error;
    }
    const { envelope, verdict } = await this.trySigning(held, wanted);
    return verdict === 'DENY' ? undefined : envelope;
  }

  /** Signs under the newest Mandate that allows the call, or else under the newest that leads to a review. */
  async sign(wanted: Wanted): Promise<{ envelope?: ActionEnvelope; shortfalls: Shortfall[] }> {
    const { fitting, shortfalls } = await this.survey(wanted);
    let chosen: { held: Held; envelope: ActionEnvelope } | undefined;
    for (const held of fitting) {
      const { envelope, verdict, reasonCodes } = await this.trySigning(held, wanted);
      if (verdict === 'DENY') shortfalls.unshift({ ...held, kind: 'denied', reasonCodes });
      else if (verdict === 'ALLOW' || !chosen) chosen = { held, envelope };
      if (verdict === 'ALLOW') break;
    }
    if (chosen) this.lastUsed.set(wanted.tool, chosen.held);
    else this.lastUsed.delete(wanted.tool);
    return { envelope: chosen?.envelope, shortfalls };
  }

  /** Sorts the agent's Mandates for this tool, newest first, by whether the call fits them. It signs nothing. */
  async survey(wanted: Wanted): Promise<{ fitting: Held[]; shortfalls: Shortfall[] }> {
    const candidates = await this.candidatesFor(wanted);
    const statuses = await this.agent.ledger.statuses(candidates.map(({ mandate }) => mandate.id));
    const judged = await Promise.all(
      candidates.map(async (held, i): Promise<Shortfall | undefined> => {
        const { status, revocation } = statuses[i] ?? {};
        if (status !== 'REVOKED') return this.shortfallOf(held, wanted);
        return { ...held, kind: 'revoked', at: revocation?.effectiveAt ?? held.mandate.proof.createdAt };
      }),
    );
    return {
      fitting: candidates.filter((_, i) => !judged[i]),
      shortfalls: judged.filter((shortfall) => shortfall !== undefined),
    };
  }

  private async shortfallOf(held: Held, { action, full }: Wanted): Promise<Shortfall | undefined> {
    const reasonCodes = denialsOf(held, action);
    if (reasonCodes.length > 0) return { ...held, kind: 'limit', reasonCodes };
    if (!hasTotals(held.mandate)) return undefined;
    const { left } = await this.agent.ledger.usage(held.mandate.id);
    if (!fitsWhatIsLeft(left, action)) return { ...held, kind: 'total', left };
    return full.has(held.mandate.id) ? { ...held, kind: 'total' } : undefined;
  }

  private async trySigning({ mandate }: Held, wanted: Wanted) {
    const envelope = await createEnvelope(mandate, { action: wanted.action }, this.agent.key);
    return { envelope, ...(await this.agent.core.receiver.preview(this.callOf(wanted, envelope))) };
  }

  private async candidatesFor({ action }: Wanted): Promise<Held[]> {
    const { core, config, key } = this.agent;
    const candidates: Held[] = [];
    for await (const mandate of this.search()) {
      const isForThis =
        mandate.subject === key.controller &&
        mandate.audience.includes(core.config.audience) &&
        mandate.permissions.includes(action.type) &&
        isCurrent(mandate);
      const decision = isForThis ? await this.decisionOf(mandate) : undefined;
      if (decision?.principal.id !== config.principal) continue;
      if (denialsOf({ decision, mandate }, action).some(isAboutSomethingElse)) continue;
      if (candidates.push({ decision, mandate }) === MAX_TRIED) break;
    }
    return candidates;
  }

  private async *search(): AsyncGenerator<Mandate> {
    const { ledger, config, key } = this.agent;
    const query = {
      kind: 'mandate',
      agent: key.controller,
      principal: config.principal,
      order: 'desc',
    } as const;
    for (let read = 0, cursor: string | undefined; read < MAX_READ;) {
      const { items, next } = await ledger.search({ ...query, limit: 200, cursor });
      for (const { record } of items) yield record as Mandate;
      if (!next) return;
      [read, cursor] = [read + items.length, next];
    }
  }

  private async decisionOf({ id, decisionRef }: Mandate): Promise<Decision | undefined> {
    const decision =
      this.decisions.get(decisionRef) ?? (await this.agent.ledger.chain(id)).decision ?? undefined;
    if (decision) this.decisions.set(decisionRef, decision);
    return decision;
  }
}

const isCurrent = ({ notAfter }: Mandate): boolean => Date.parse(notAfter) > Date.now();

/** A Mandate for another tool or recipient, or one that has ended, says nothing of what the person wants for this call. */
const isAboutSomethingElse = (reasonCode: string): boolean =>
  /^(INTENT_|CONSTRAINT_VIOLATION:(allowedTargets|notAfter)$)/.test(reasonCode);
